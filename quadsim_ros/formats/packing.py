"""A mesh or an image as bytes, for bags and for a sweep's workers. Reading them runs no code.

The bytes are the length of a JSON header, the header, and the arrays that it lists, little-endian
and through zlib. The digest is of the header and the plain arrays, so it holds with any zlib.
"""

import hashlib
import json
import math
import zlib
from collections.abc import Iterator
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from quadsim_ros.errors import InputError
from quadsim_ros.formats.limits import (
    MAX_DOCUMENT_BYTES,
    MAX_TEXTURE_PIXELS,
    MAX_TRIANGLES,
    MAX_WORLD_PIXELS,
)
from quadsim_ros.formats.mesh import Mesh, MeshPart

MeshOrImage: TypeAlias = Mesh | NDArray[np.uint8]

_FORMAT = 1
_DAMAGE = (ValueError, LookupError, TypeError, OverflowError, RecursionError, zlib.error)


def with_header(header: Any, body: bytes) -> bytes:
    """The header as JSON, after its length and before the body."""
    text = json.dumps(header).encode()
    return len(text).to_bytes(4, "little") + text + body


def split_header(data: bytes | memoryview) -> tuple[Any, memoryview]:
    """Undoes `with_header`. Raises ValueError."""
    view, length = memoryview(data), int.from_bytes(data[:4], "little")
    if length > MAX_DOCUMENT_BYTES:
        raise ValueError("its header is too long")
    return json.loads(bytes(view[4 : 4 + length])), view[4 + length :]


def digest_of(content: MeshOrImage) -> str:
    """SHA-256 in hex. It is the same for the same triangles and looks, from whatever file."""
    header, arrays = _laid_out(content)
    return _digest(header, arrays)


def pack(content: MeshOrImage) -> bytes:
    """Every value exactly."""
    (header, arrays), compressor = _laid_out(content), zlib.compressobj(1)
    pieces = [compressor.compress(array.data) for array in arrays]
    return with_header(header, b"".join([*pieces, compressor.flush()]))


def unpack(data: bytes | memoryview, digest: str, name: str) -> MeshOrImage:
    """Raises InputError about `name` if it is damaged, beyond the limits, or not of that digest."""
    try:
        header, body = split_header(data)
        if header["format"] != _FORMAT:
            raise InputError(f"{name}: it was stored by a later release")
        layouts = list(_layouts(header))
        _check_limits(header, name)
        sizes = [math.prod(shape) * np.dtype(kind).itemsize for kind, shape in layouts]
        plain = zlib.decompressobj().decompress(body, sum(sizes) + 1)
        if len(plain) != sum(sizes) or _digest(header, [plain]) != digest:
            raise ValueError("it does not match its digest")
        starts = np.cumsum([0, *sizes]).tolist()
        arrays = (
            np.frombuffer(plain, kind, math.prod(shape), start).reshape(shape)
            for (kind, shape), start in zip(layouts, starts, strict=False)
        )
        return _assembled(header, arrays)
    except InputError:
        raise
    except _DAMAGE as error:
        raise InputError(f"{name}: its stored copy is damaged ({str(error)[:100]})") from None


def _digest(header: Any, buffers: list[Any]) -> str:
    digest = hashlib.sha256(json.dumps(header).encode())
    for buffer in buffers:
        digest.update(buffer)
    return digest.hexdigest()


def _laid_out(content: MeshOrImage) -> tuple[dict[str, Any], list[NDArray[Any]]]:
    """An image alone is a mesh without parts."""
    parts, images = (
        (content.parts, content.images) if isinstance(content, Mesh) else ((), [content])
    )
    numbers = {id(image): number for number, image in enumerate(images)}
    # Steps from pixel to pixel compress better than the pixels.
    arrays: list[Any] = [np.diff(image, axis=1, prepend=np.uint8(0)) for image in images]
    described = []
    for part in parts:
        is_single = np.array_equal(part.vertices.astype(np.float32), part.vertices)
        described.append(
            {
                "vertices": len(part.vertices),
                "is_single": bool(is_single),
                "faces": len(part.faces),
                "colour": part.colour and [float(share) for share in part.colour],
                "vertex_colours": part.vertex_colours is not None,
                "uv": part.uv is not None,
                "image": numbers.get(id(part.image)),
            }
        )
        own = part.vertices, part.faces, part.vertex_colours, part.uv
        arrays += [array for array in own if array is not None]
    header = {"format": _FORMAT, "images": [each.shape[:2] for each in images], "parts": described}
    pairs = zip(arrays, _layouts(header), strict=True)
    return header, [np.ascontiguousarray(array, kind) for array, (kind, _) in pairs]


def _layouts(header: dict[str, Any]) -> Iterator[tuple[str, tuple[int, ...]]]:
    """The type and shape of each array."""
    for rows, columns in header["images"]:
        yield "u1", (_count(rows), _count(columns), 3)
    for part in header["parts"]:
        count = _count(part["vertices"])
        yield "<f4" if part["is_single"] else "<f8", (count, 3)
        yield "<i4", (_count(part["faces"]), 3)
        yield from [("u1", (count, 3))] * bool(part["vertex_colours"])
        yield from [("<f4", (count, 2))] * bool(part["uv"])


def _count(value: Any) -> int:
    if not isinstance(value, int) or value < 1:
        raise ValueError("an array is empty")
    return value


def _check_limits(header: dict[str, Any], name: str) -> None:
    pixels, parts = [math.prod(size) for size in header["images"]], header["parts"]
    for count, most, what in (
        (sum(part["faces"] for part in parts), MAX_TRIANGLES, "triangles"),
        (sum(part["vertices"] for part in parts), 3 * MAX_TRIANGLES, "vertices"),
        (max(pixels, default=0), MAX_TEXTURE_PIXELS, "pixels in an image"),
        (sum(pixels), MAX_WORLD_PIXELS, "pixels"),
    ):
        if count > most:
            raise InputError(f"{name}: its stored copy has more than the limit of {most:,} {what}")


def _assembled(header: dict[str, Any], arrays: Iterator[NDArray[Any]]) -> MeshOrImage:
    images = [np.cumsum(next(arrays), axis=1, dtype=np.uint8) for _ in header["images"]]
    for image in images:
        image.flags.writeable = False
    if not header["parts"]:
        (image,) = images
        return image
    return Mesh(tuple(_part(described, arrays, images) for described in header["parts"]))


def _part(described: dict[str, Any], arrays: Iterator[NDArray[Any]], images: list[Any]) -> MeshPart:
    vertices, faces = next(arrays).astype(np.float64), next(arrays).astype(np.int32)
    vertex_colours = next(arrays).copy() if described["vertex_colours"] else None
    uv = next(arrays).astype(np.float32) if described["uv"] else None
    # Compiled code trusts both.
    if faces.min() < 0 or faces.max() >= len(vertices):
        raise ValueError("a triangle has a corner that is not there")
    if not (np.isfinite(vertices).all() and (uv is None or np.isfinite(uv).all())):
        raise ValueError("a vertex is not finite")
    colour = None
    if described["colour"] is not None:
        red, green, blue = np.nan_to_num(np.array(described["colour"], float)).clip(0, 1).tolist()
        colour = red, green, blue
    image = None if described["image"] is None or uv is None else images[described["image"]]
    return MeshPart(
        vertices=vertices,
        faces=faces,
        colour=colour,
        vertex_colours=vertex_colours,
        uv=uv,
        image=image,
    )
