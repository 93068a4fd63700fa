"""The world's obstacles as convex meshes."""

import itertools
import math
from typing import Any

import numpy as np
from scipy.spatial import ConvexHull
from transforms3d.euler import euler2mat

from quadsim_ros.kernel import Floats
from quadsim_ros.specs.obstacle import Obstacle

_AROUND = np.linspace(0, math.tau, 20, endpoint=False)
# Each fills a cube from -1 to 1.
_CORNERS = {
    "box": list(itertools.product((-1.0, 1.0), repeat=3)),
    "cylinder": [(math.cos(a), math.sin(a), z) for a in _AROUND for z in (-1.0, 1.0)],
    "sphere": [(0.0, 0.0, -1.0), (0.0, 0.0, 1.0)]
    + [
        (math.cos(a) * math.cos(up), math.sin(a) * math.cos(up), math.sin(up))
        for a in _AROUND
        for up in np.radians(np.linspace(-67.5, 67.5, 7))
    ],
}


def corners(obstacle: Obstacle) -> Floats:
    """The n x 3 vertices of an obstacle's mesh, in m in the world."""
    turn = euler2mat(*map(math.radians, obstacle.rpy_deg))
    own = np.array(_CORNERS[obstacle.shape]) * obstacle.extent / 2
    points: Floats = own @ turn.T + obstacle.position
    return points


def triangles(obstacle: Obstacle) -> Any:
    """An obstacle's faces, as indices into its corners, anticlockwise from outside."""
    points = np.array(_CORNERS[obstacle.shape])
    faces = ConvexHull(points).simplices
    inward = np.linalg.det(points[faces]) < 0
    faces[inward] = faces[inward, ::-1]
    return faces


def footprint(obstacle: Obstacle) -> Floats:
    """An obstacle's closed outline from above, n x 2."""
    flat = corners(obstacle)[:, :2]
    order = ConvexHull(flat, qhull_options="QJ").vertices
    return flat[[*order, order[0]]]
