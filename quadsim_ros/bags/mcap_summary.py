"""The summary at the end of a finished MCAP file: a second copy of its topics, and its index."""

import contextlib
import mmap
import zlib
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import BinaryIO, TypeAlias

from mcap import records
from mcap.opcode import Opcode

from quadsim_ros.bags.mcap_records import HEAD, MAGIC, MALFORMED, mapped, parse

_FOOTER_LENGTH, _CRC_LENGTH = 20, 4
_DATA_END = HEAD.pack(Opcode.DATA_END, _CRC_LENGTH)
_STARTS_TRIED = 4

# Tells a chunk from its neighbours, wherever it lies in the file.
ChunkKey: TypeAlias = tuple[int, int, int]


def chunk_key(chunk: records.Chunk | records.ChunkIndex) -> ChunkKey:
    """A key that is the same for a chunk and for its entry in the index."""
    return chunk.message_start_time, chunk.message_end_time, chunk.uncompressed_size


@dataclass
class Summary:
    """What a file's summary holds; empty if it has none, or a damaged one."""

    has_footer: bool = False
    is_damaged: bool = False
    has_checksum: bool = False
    definitions: list[records.Schema | records.Channel] = field(default_factory=list)
    chunks: list[ChunkKey] = field(default_factory=list)
    first_chunks: dict[int, int] = field(default_factory=dict)  # by channel: the chunk's offset
    message_count: int | None = None


def read_summary(file: BinaryIO) -> Summary:
    """Read the summary of a file that is not empty, and check its checksum if it has one."""
    with mapped(file) as data:
        end = len(data) - len(MAGIC) - _FOOTER_LENGTH - HEAD.size
        if end < 0 or HEAD.unpack_from(data, end) != (Opcode.FOOTER, _FOOTER_LENGTH):
            return Summary()
        footer = parse(Opcode.FOOTER, data[end + HEAD.size : -len(MAGIC)])
        if not footer.summary_start:
            return Summary(has_footer=True)
        for start in _starts(data, footer.summary_start, end):
            with contextlib.suppress(*MALFORMED):
                return _parsed(data, start, end, footer.summary_crc)
    return Summary(has_footer=True, is_damaged=True)


def _starts(data: mmap.mmap, stated: int, end: int) -> Iterator[int]:
    """Where bytes are missing from the file, the summary is not where the footer says."""
    yield stated
    for _ in range(_STARTS_TRIED):
        if (end := data.rfind(_DATA_END, 0, end)) < 0:
            break
        yield end + len(_DATA_END) + _CRC_LENGTH


def _parsed(data: mmap.mmap, start: int, end: int, checksum: int) -> Summary:
    summary, offset = Summary(has_footer=True, has_checksum=bool(checksum)), start
    while offset < end:
        opcode, length = HEAD.unpack_from(data, offset)
        offset += HEAD.size + length
        if offset > end:
            break
        match record := parse(opcode, data[offset - length : offset]):
            case records.Schema() | records.Channel():
                summary.definitions.append(record)
            case records.ChunkIndex():
                summary.chunks.append(chunk_key(record))
                for channel in record.message_index_offsets:
                    summary.first_chunks.setdefault(channel, record.chunk_start_offset)
            case records.Statistics():
                summary.message_count = record.message_count
    if offset != end or start == end:
        raise ValueError("the summary does not end at the footer")
    if checksum and checksum != zlib.crc32(data[start : -len(MAGIC) - _CRC_LENGTH]):
        raise ValueError("the summary fails its checksum")
    return summary
