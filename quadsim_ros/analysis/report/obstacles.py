"""The world's obstacles as convex meshes. Of a mesh obstacle, that is the box around it."""

import itertools
import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.spatial import ConvexHull
from transforms3d.euler import euler2mat

from quadsim_ros.kernel import Floats
from quadsim_ros.specs.obstacle import Obstacle

_AROUND = np.linspace(0, math.tau, 20, endpoint=False)
# Each fills a cube from -1 to 1.
_CORNERS: dict[str, Any] = {
    "box": list(itertools.product((-1.0, 1.0), repeat=3)),
    "cylinder": [(math.cos(a), math.sin(a), z) for a in _AROUND for z in (-1.0, 1.0)],
    "sphere": [(0.0, 0.0, -1.0), (0.0, 0.0, 1.0)]
    + [
        (math.cos(a) * math.cos(up), math.sin(a) * math.cos(up), math.sin(up))
        for a in _AROUND
        for up in np.radians(np.linspace(-67.5, 67.5, 7))
    ],
    "cone": [(0.0, 0.0, 1.0)] + [(math.cos(a), math.sin(a), -1.0) for a in _AROUND],
}
_CORNERS |= {"mesh": _CORNERS["box"], "ellipsoid": _CORNERS["sphere"]}
# A ball with two equators, which are drawn apart.
_CORNERS["capsule"] = [
    (x, y, side * max(z, 1e-3)) for x, y, z in _CORNERS["sphere"] if z > -1e-9 for side in (-1, 1)
]


def corners(obstacle: Obstacle) -> Floats:
    """The n x 3 vertices of an obstacle's mesh, in m in the world."""
    turn = euler2mat(*map(math.radians, obstacle.rpy_deg))
    unit, (across, _, height) = np.array(_CORNERS[obstacle.shape]), obstacle.extent
    if obstacle.shape == "capsule":
        own = (unit * across + np.sign(unit) * (0, 0, height - across)) / 2
    else:
        own = unit * obstacle.extent / 2 + obstacle.bounds.mean(axis=0)
    points: Floats = own @ turn.T + obstacle.position
    return points


def triangles(obstacle: Obstacle) -> Any:
    """An obstacle's faces, as indices into its corners, anticlockwise from outside."""
    points = np.array(_CORNERS[obstacle.shape])
    faces = ConvexHull(points).simplices
    inward = np.linalg.det(points[faces]) < 0
    faces[inward] = faces[inward, ::-1]
    return faces


def footprint(obstacle: Obstacle, axes: Sequence[int] = (0, 1)) -> Floats:
    """An obstacle's closed outline in two of the axes, n x 2."""
    flat = corners(obstacle)[:, list(axes)]
    order = ConvexHull(flat, qhull_options="QJ").vertices
    return flat[[*order, order[0]]]
