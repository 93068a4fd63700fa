"""STL, binary or text."""

import io
import re
from collections.abc import Iterable, Iterator

import numpy as np

from quadsim_ros.formats.meshes.source import Instance, Source, Surface

_HEADER, _RECORD = 84, 50  # bytes of a binary file
_BATCH = 2**23  # bytes of text. In one piece, trimesh needs five times the file's size.


def read_stl(source: Source) -> list[Instance]:
    """Its one surface, which has no colour and no name."""
    library = source.library("trimesh.exchange.stl")
    if not source.wants(""):
        return []
    with source.path.open("rb") as file:
        opening = file.read(512)
    pieces: Iterable[bytes]
    # Many binary files begin with "solid" too.
    if b"\0" not in opening and re.match(rb"(?i)(\xef\xbb\xbf)?\s*solid", opening):
        pieces = _text_batches(source)
        load = library.load_stl_ascii
    else:
        pieces = [_binary(source, opening)]
        load = library.load_stl_binary
    found = (load(io.BytesIO(piece)).get("vertices") for piece in pieces)
    corners = [vertices for vertices in found if vertices is not None]
    vertices = np.concatenate(corners) if corners else np.zeros((0, 3))
    faces = np.arange(len(vertices), dtype=np.int32).reshape(-1, 3)
    return [Instance(Surface(vertices=vertices, faces=faces))]


def _binary(source: Source, opening: bytes) -> bytes:
    if len(opening) < _HEADER or b"\0" not in opening:
        raise source.error('is no STL file: it has no binary header, and no "solid" at its start')
    count = int.from_bytes(opening[_HEADER - 4 : _HEADER], "little")
    held = (source.path.stat().st_size - _HEADER) // _RECORD
    if held < count:
        raise source.error(
            f"is cut short, or no STL file: it holds {held:,} of {count:,} triangles"
        )
    source.check_triangles(count)
    return source.read()[: _HEADER + count * _RECORD]


def _text_batches(source: Source) -> Iterator[bytes]:
    """The facets, as small files of one solid each."""
    data = source.read()
    if not re.search(rb"(?i)endsolid", data[-1024:]):
        raise source.error('is cut short: it does not end with "endsolid"')
    source.check_triangles(data.count(b"endfacet") + data.count(b"ENDFACET"))
    start = 0
    while start < len(data):
        cut = re.compile(rb"(?i)endfacet|\Z").search(data, start + _BATCH)
        end = cut.end() if cut else len(data)
        text = data[start:end].lower().replace(b"\r", b"\n")
        facets = re.sub(rb"solid[^\n]*", b"", text).decode("ascii", "ignore").encode()
        yield b"solid\n" + facets + b"\nendsolid\n"
        start = end
