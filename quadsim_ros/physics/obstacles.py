"""A world's obstacles, as the shapes that contact and rays meet."""

import math
from collections.abc import Sequence

import numpy as np

from quadsim_ros.geometry.shapes import BOX, CYLINDER, SHAPE, SPHERE, Shapes
from quadsim_ros.maths.quaternions import from_roll_pitch_yaw
from quadsim_ros.maths.vectors import scale
from quadsim_ros.specs.world import Obstacle

_KINDS = {"box": BOX, "cylinder": CYLINDER, "sphere": SPHERE}


def shape_records(obstacles: Sequence[Obstacle]) -> Shapes:
    """The ground first, then each obstacle."""
    shapes = np.zeros(len(obstacles) + 1, SHAPE)
    for shape, obstacle in zip(shapes[1:], obstacles, strict=True):
        shape["kind"], shape["position"] = _KINDS[obstacle.shape], obstacle.position
        shape["orientation"] = from_roll_pitch_yaw(*map(math.radians, obstacle.rpy_deg))
        shape["half_size"] = scale(obstacle.extent, 0.5)
    return shapes
