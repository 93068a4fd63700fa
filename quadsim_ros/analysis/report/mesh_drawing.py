"""A mesh within what a page can hold: its sections, and fewer triangles."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy.spatial.transform import Rotation

from quadsim_ros.formats.mesh import MeshPart
from quadsim_ros.formats.schema import Vector
from quadsim_ros.kernel import Floats
from quadsim_ros.maths.vectors import ZERO
from quadsim_ros.specs.obstacle import Obstacle
from quadsim_ros.stack.drawing.colour_groups import colour_groups, joined
from quadsim_ros.stack.drawing.pieces import Piece, obstacle_pieces

_FINEST = 1024  # cells across, in the first grid that is tried


def plain_parts(piece: Piece, origin: Vector = ZERO) -> Iterator[MeshPart]:
    """Of a piece with a mesh, a part for each colour: scaled, turned and in its place."""
    assert not isinstance(piece.form, str)
    parts, turn = piece.form.parts, Rotation.from_quat(piece.orientation).as_matrix()
    for part in [joined(parts, piece.colour)] if piece.colour else colour_groups(parts):
        vertices = (part.vertices * piece.scale) @ turn.T + np.add(origin, piece.position)
        yield MeshPart(vertices=vertices, faces=part.faces, colour=part.colour)


def parts_in_world(obstacle: Obstacle) -> Iterator[MeshPart]:
    """Those of a mesh obstacle."""
    (piece,) = obstacle_pieces(obstacle)
    return plain_parts(piece, obstacle.position)


def mesh_trace(part: MeshPart, name: str, colour: str) -> dict[str, Any]:
    """For plotly's 3D figure. Traces of one name are hidden together."""
    return (
        {"type": "mesh3d", "name": name, "legendgroup": name, "hoverinfo": "skip"}
        | dict(zip("xyz", part.vertices.astype(np.float32).T, strict=True))
        | dict(zip("ijk", part.faces.T, strict=True))
        | {"color": colour, "flatshading": True}
    )


def section(part: MeshPart, axis: int, level: float) -> Floats:
    """Where the plane at that level of an axis cuts it: lines, n x 2 ends x 3."""
    is_beyond = (part.vertices[:, axis] > level)[part.faces]
    is_cut = is_beyond.any(axis=1) & ~is_beyond.all(axis=1)
    faces, is_beyond = part.faces[is_cut], is_beyond[is_cut]
    crosses = is_beyond != np.roll(is_beyond, -1, axis=1)  # two edges of each
    start, end = part.vertices[faces[crosses]], part.vertices[np.roll(faces, -1, axis=1)[crosses]]
    share = (level - start[:, axis]) / (end - start)[:, axis]
    lines: Floats = (start + share[:, None] * (end - start)).reshape(-1, 2, 3)
    return lines


def border(part: MeshPart) -> Floats:
    """The edges that only one triangle has, as lines."""
    vertices, numbers = np.unique(part.vertices, axis=0, return_inverse=True)
    edges = numbers.ravel()[part.faces[:, [0, 1, 1, 2, 2, 0]]].reshape(-1, 2)
    edges, counts = np.unique(np.sort(edges, axis=1), axis=0, return_counts=True)
    lines: Floats = vertices[edges[counts == 1]]
    return lines


def within(vertices: Floats, elements: Any, low: Floats, high: Floats) -> Any:
    """Those triangles or lines, as rows of `vertices`, that may reach into a box."""
    outside = np.packbits(np.hstack([vertices < low, vertices > high]), axis=1)[:, 0]
    return elements[np.bitwise_and.reduce(outside[elements], axis=1) == 0]


def thinned(vertices: Floats, elements: Any, most: int) -> tuple[Floats, Any]:
    """At most so many triangles or lines, by merging the vertices in each cell of a grid.

    Those that are few enough stay as they are. Unused vertices go.
    """
    vertices, elements = _used(vertices, elements)
    size = float(np.ptp(vertices, axis=0).max()) if len(vertices) else 0.0
    cells = float(_FINEST)
    weights: Any = np.ones(len(vertices))  # how many each stands for
    while len(elements) > most:
        grid = np.round((vertices - vertices.min(axis=0)) * (cells / (size or 1.0))).astype(int)
        keys = grid @ (_FINEST + 1) ** np.arange(vertices.shape[1])
        cell = np.unique(keys, return_inverse=True)[1]
        sums = [np.bincount(cell, weights * axis) for axis in vertices.T]
        weights = np.bincount(cell, weights)
        vertices, elements = np.column_stack(sums) / weights[:, None], cell[elements]
        ordered = np.sort(elements, axis=1)
        is_whole = np.diff(ordered, axis=1).all(axis=1)
        # As one number, which overflows only where a chance twin would not be missed.
        codes = ordered[is_whole] @ np.int64(len(vertices)) ** np.arange(elements.shape[1])
        elements = elements[is_whole][np.unique(codes, return_index=True)[1]]
        cells /= 2.0 if len(elements) > 4 * most else 1.3
    return _used(vertices, elements)


def _used(vertices: Floats, elements: Any) -> tuple[Floats, Any]:
    part = joined([MeshPart(vertices=vertices, faces=elements)])
    return part.vertices, part.faces
