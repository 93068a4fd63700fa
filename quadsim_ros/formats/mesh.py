"""Triangles and their looks, apart from the file that they came from."""

import functools
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from quadsim_ros.formats.schema import Vector


@dataclass(frozen=True, eq=False, kw_only=True)
class MeshPart:
    """Triangles of one material. An image wins over the vertices' colours, and they over one."""

    vertices: NDArray[np.float64]  # n x 3, in m
    faces: NDArray[np.int32]  # m x 3 rows of `vertices`
    colour: Vector | None = None  # red, green, blue, from 0 to 1
    vertex_colours: NDArray[np.uint8] | None = None  # n x 3
    uv: NDArray[np.float32] | None = None  # n x 2; (0, 0) is an image's lower left corner
    image: NDArray[np.uint8] | None = None  # rows x columns x 3, the top row first; it needs `uv`


@dataclass(frozen=True, eq=False)
class Mesh:
    """It never changes. Its triangles are numbered through one part after another."""

    parts: tuple[MeshPart, ...]
    notices: tuple[str, ...] = ()  # what its file lacked, such as a texture

    @property
    def triangle_count(self) -> int:
        """Of all its parts."""
        return sum(len(part.faces) for part in self.parts)

    @property
    def images(self) -> list[NDArray[np.uint8]]:
        """Of all its parts, each once."""
        return list({id(p.image): p.image for p in self.parts if p.image is not None}.values())

    @functools.cached_property
    def bounds(self) -> NDArray[np.float64]:
        """The least and the greatest x, y and z, 2 x 3."""
        ends = [end(part.vertices, axis=0) for part in self.parts for end in (np.min, np.max)]
        return np.array([np.min(ends, axis=0), np.max(ends, axis=0)])
