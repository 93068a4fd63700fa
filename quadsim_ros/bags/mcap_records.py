"""Finds the records of an MCAP file, and the next sound one after damage.

The `mcap` library parses each record. Its own readers need the index at the end, which a killed
recording lacks, or they stop at the first fault.
"""

import contextlib
import io
import mmap
import re
import struct
import sys
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, BinaryIO

import lz4.frame
from mcap import records
from mcap.data_stream import ReadDataStream
from mcap.exceptions import McapError
from mcap.opcode import Opcode
from mcap.writer import MCAP0_MAGIC

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

MAGIC = MCAP0_MAGIC
HEAD = struct.Struct("<BQ")  # of every record: its opcode, and the length of the rest
MALFORMED = (McapError, struct.error, ValueError, KeyError, OverflowError)
_TYPES: dict[int, Any] = {
    opcode: getattr(records, opcode.name.title().replace("_", "")) for opcode in Opcode
}
_DECOMPRESSORS: dict[str, Any] = {
    "zstd": zstd.ZstdDecompressor,
    "lz4": lz4.frame.LZ4FrameDecompressor,
}
_LARGEST_RECORD = 2**30
_UNCHUNKED = (Opcode.SCHEMA, Opcode.CHANNEL, Opcode.MESSAGE)
_UNCHUNKED_AT_ONCE = 1000
_CHUNK_START = re.compile(
    rb"\x06(.{4}\0{4}).{20}\0{4}.{4}(?:\0{4}|\x04\0{3}zstd|\x03\0{3}lz4)(.{4}\0{4})", re.DOTALL
)
_LONGEST_CHUNK_START = 53
_MESSAGE_START = re.compile(rb"\x05(?=.{4}\0{4})", re.DOTALL)


@dataclass(frozen=True)
class Block:
    """The records inside a chunk, or a run of records that are in none."""

    data: bytes
    chunk: records.Chunk | None = None
    is_partial: bool = False  # the file ends within it

    def checksum_matches(self) -> bool | None:
        """Whether the chunk is intact; None if it has no checksum, or is cut short."""
        if self.is_partial or not self.chunk:
            return None
        if len(self.data) != self.chunk.uncompressed_size:
            return False
        expected = self.chunk.uncompressed_crc
        return zlib.crc32(self.data) == expected if expected else None


def parse(opcode: int, body: bytes) -> Any:
    """Parse any record but a message. Raises one of MALFORMED unless it fills `body` exactly."""
    stream = ReadDataStream(io.BytesIO(body + b"\0"))  # a field that is too long reads this byte
    if opcode == Opcode.MESSAGE:
        raise ValueError("a message out of place")
    record = _TYPES[opcode].read(stream)
    if stream.count != len(body):
        raise ValueError("a record of the wrong length")
    return record


def mapped(file: BinaryIO) -> mmap.mmap:
    """The whole file, mapped into memory to be searched."""
    return mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)


def _is_chunk(match: re.Match[bytes] | None) -> bool:
    """Whether the record's length agrees with that of the data in it."""
    if not match:
        return False
    whole, data = (int.from_bytes(length, "little") for length in match.groups())
    return HEAD.size + whole == len(match[0]) + data


def _starts_messages(data: mmap.mmap, offset: int) -> bool:
    """Whether three messages follow each other from here, or fewer and the end of the data."""
    for _ in range(3):
        if offset + HEAD.size > len(data):
            return False
        opcode, length = HEAD.unpack_from(data, offset)
        if opcode == Opcode.DATA_END and length == 4:
            break
        if opcode not in _UNCHUNKED or length < 22:
            return False
        offset += HEAD.size + length
    return True


def _unpacked(chunk: records.Chunk) -> bytes:
    """Decompress as much of a chunk as there is, since the last may be half written."""
    if not chunk.compression:
        return chunk.data
    with contextlib.suppress(RuntimeError, zstd.ZstdError):  # lz4 raises the first
        return bytes(_DECOMPRESSORS[chunk.compression]().decompress(chunk.data, _LARGEST_RECORD))
    return b""


class DataSection:
    """Walks through a file's messages from front to back."""

    def __init__(self, file: BinaryIO, has_footer: bool) -> None:
        self._file, self._has_footer = file, has_footer
        self.size = file.seek(0, io.SEEK_END)
        self.is_cut_short = False
        self._is_chunked: bool | None = None  # until the first message
        self._last_start = 0  # of the last chunk or unchunked message
        self._at_end = False  # whether the file ended within the last record

    def blocks(self, offset: int = len(MAGIC)) -> Iterator[Block | None]:
        """The blocks from that offset on, with None for each stretch that had to be skipped."""
        self._file.seek(offset)
        unchunked: list[bytes] = []
        while True:
            try:
                found = self._next()
            except MALFORMED:
                goes_on = self.skip_damage()
                if goes_on or self._has_footer or not self._at_end:
                    del unchunked[-1:]  # the damage may have begun inside it
                if unchunked:
                    yield Block(b"".join(unchunked))
                    unchunked.clear()
                if not (goes_on or self._has_footer):
                    self.is_cut_short = True
                    return
                yield None
                if not goes_on:
                    return
                continue
            if unchunked and (not isinstance(found, bytes) or len(unchunked) > _UNCHUNKED_AT_ONCE):
                yield Block(b"".join(unchunked))
                unchunked.clear()
            if found is None:
                return
            if isinstance(found, bytes):
                unchunked.append(found)
            else:
                yield found

    def skip_damage(self) -> bool:
        """Go to the next chunk or unchunked message; False, and stay, if there is none.

        The search starts inside the last one, since bytes may be missing from it.
        """
        start = self._last_start + 1
        with mapped(self._file) as data:
            offset = None
            if self._is_chunked is not False:
                chunks = filter(_is_chunk, _CHUNK_START.finditer(data, start))
                offset = next((match.start() for match in chunks), None)
                del chunks  # it holds the mapping open
            if offset is None and not self._is_chunked:
                starts = (match.start() for match in _MESSAGE_START.finditer(data, start))
                offset = next((each for each in starts if _starts_messages(data, each)), None)
                del starts
        if offset is not None:
            self._last_start = self._file.seek(offset)
        return offset is not None

    def _next(self) -> Block | bytes | None:
        """A chunk, or a record that could be in one, or None at the end of the data."""
        file = self._file
        while True:
            start, head = file.tell(), file.read(HEAD.size)
            self._at_end = len(head) < HEAD.size
            opcode, length = HEAD.unpack(head)
            if opcode not in _TYPES or length > _LARGEST_RECORD:
                raise ValueError("no record")
            body = file.read(min(length, self.size))
            self._at_end = len(body) < length
            if opcode == Opcode.CHUNK:
                return self._chunk(start, head, body)
            if self._at_end:
                raise ValueError("a record beyond the end")
            if opcode == Opcode.MESSAGE and not self._is_chunked:
                self._is_chunked, self._last_start = False, start
                return head + body
            if opcode == Opcode.MESSAGE_INDEX:  # as long as the messages, and of no use here
                if int.from_bytes(body[2:6], "little") != length - 6:
                    raise ValueError("an index of the wrong length")
                continue
            parse(opcode, body)
            if opcode in _UNCHUNKED:
                return head + body
            if opcode in (Opcode.DATA_END, Opcode.FOOTER):
                return None

    def _chunk(self, start: int, head: bytes, body: bytes) -> Block:
        if not _is_chunk(_CHUNK_START.match(head + body[:_LONGEST_CHUNK_START])):
            raise ValueError("a chunk of the wrong length")
        self._is_chunked, self._last_start = True, start
        if self._at_end and (self._has_footer or self.skip_damage()):
            self._last_start = start
            raise ValueError("a chunk that lacks bytes")
        chunk = records.Chunk.read(ReadDataStream(io.BytesIO(body)))
        return Block(_unpacked(chunk), chunk, self._at_end)
