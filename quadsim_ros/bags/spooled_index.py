"""Keeps an MCAP file's index on disk while it is written. In memory it takes 18 MB an hour."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

from mcap.data_stream import RecordBuilder
from mcap.records import ChunkIndex
from mcap.writer import Writer


def spool_index(writer: Writer, folder: Path) -> None:
    """Make a writer keep its chunk index in a temporary file in `folder`."""
    vars(writer)["_Writer__chunk_indices"] = _SpooledIndex(folder)


class _SpooledIndex:
    """Stands in for the writer's private list, which it only appends to, and then writes out."""

    def __init__(self, folder: Path) -> None:
        self._file = tempfile.TemporaryFile(dir=folder)  # noqa: SIM115

    def append(self, index: ChunkIndex) -> None:
        builder = RecordBuilder()
        index.write(builder)
        self._file.write(builder.end())

    def __iter__(self) -> Iterator["_SpooledIndex"]:
        yield self

    def write(self, summary: RecordBuilder) -> None:
        with self._file as file:
            file.seek(0)
            summary.write(file.read())
