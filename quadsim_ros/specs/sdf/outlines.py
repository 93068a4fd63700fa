"""Where a shape lies: the points that bound a primitive, and the origin of a mesh."""

import itertools
import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from quadsim_ros.formats.mesh_file import load_mesh
from quadsim_ros.formats.schema import Vector
from quadsim_ros.specs.sdf.poses import Pose, moved
from quadsim_ros.specs.sdf.scene import Geometry

PRIMITIVES = ("box", "plane", "cylinder", "cone", "capsule", "sphere", "ellipsoid")
CORNERS = np.array(list(itertools.product((-0.5, 0.5), repeat=3)))  # of a cube of 1 m
_ANGLES = np.arange(16) * math.tau / 16
RIM = np.column_stack([np.cos(_ANGLES), np.sin(_ANGLES), np.zeros(16)]) / 2  # of a disc of 1 m
_END = np.array([0.0, 0.0, 0.5])


def outline(kind: str, extents: Vector, down: NDArray[np.float64]) -> Any:
    """Points of a primitive in its own frame, among them the farthest along the unit `down`."""
    size = np.abs(extents)
    if kind in ("box", "plane"):
        return CORNERS * size
    if kind in ("cylinder", "cone"):
        lowest = np.append(down[:2], 0.0) / (2 * max(math.hypot(*down[:2]), 1e-6))
        rim = np.vstack([RIM, lowest])
        return np.vstack([rim - _END, rim * (kind == "cylinder") + _END]) * size
    if kind == "capsule":
        return np.array([_END, -_END]) * (size[2] - size[0]) + down * size[0] / 2
    return np.array([size**2 * down / (2 * np.linalg.norm(size * down) or 1.0)])


def mesh_pose(pose: Pose, geometry: Geometry, file: str) -> Pose:
    """The pose of a mesh's origin, which differs from its shape's for a centred submesh."""
    if not (geometry.submesh and geometry.element.flag("submesh/center")):
        return pose
    return moved(pose, -load_mesh(file).bounds.mean(axis=0) * geometry.scale)
