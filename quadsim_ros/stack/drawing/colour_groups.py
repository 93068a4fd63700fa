"""A mesh as groups of triangles of one colour each, for viewers that can draw no more."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from quadsim_ros.formats.mesh import MeshPart
from quadsim_ros.formats.schema import Vector
from quadsim_ros.maths.vectors import vector

_LEVELS = 4  # of red, green and blue, by which the vertices' colours are grouped


def colour_groups(parts: Iterable[MeshPart]) -> list[MeshPart]:
    """A part for each `colour`, which may be None. An image counts as its mean colour."""
    groups: dict[Vector | None, list[MeshPart]] = {}
    for part in parts:
        for colour, faces in _by_colour(part):
            groups.setdefault(colour, []).append(MeshPart(vertices=part.vertices, faces=faces))
    return [joined(alike, colour) for colour, alike in groups.items()]


def joined(parts: Iterable[MeshPart], colour: Vector | None = None) -> MeshPart:
    """Their triangles as one part, without their looks."""
    vertices, faces, count = [], [], 0
    for part in parts:
        is_used = np.zeros(len(part.vertices), bool)
        is_used[part.faces] = True
        vertices.append(part.vertices[is_used])
        faces.append((np.cumsum(is_used, dtype=np.int32) + np.int32(count - 1))[part.faces])
        count += len(vertices[-1])
    return MeshPart(vertices=np.concatenate(vertices), faces=np.concatenate(faces), colour=colour)


def mean_colour(colours: Any) -> Vector:
    """From 0 to 1, of an image's or of vertices', which go to 255."""
    rows = colours.reshape(-1, 3)
    return vector((rows[:: len(rows) // 9973 + 1].mean(axis=0) / 255).tolist())


def _by_colour(part: MeshPart) -> Iterator[tuple[Vector | None, Any]]:
    if part.image is not None:
        yield mean_colour(part.image), part.faces
    elif part.vertex_colours is None:
        yield part.colour, part.faces
    else:
        colours = part.vertex_colours[part.faces].mean(axis=1)
        bins = (colours * _LEVELS // 256) @ (_LEVELS**2, _LEVELS, 1)
        for each in np.unique(bins):
            yield mean_colour(colours[bins == each]), part.faces[bins == each]
