"""From our frames (east, north, up; forward, left, up) to north, east, down and its body frame."""

import math

from quadsim_ros.formats.schema import Vector
from quadsim_ros.maths.quaternions import Quaternion

_ROOT_HALF = math.sqrt(0.5)


def to_ned(world: Vector) -> Vector:
    """A world vector, from east, north, up to north, east, down."""
    east, north, up = world
    return north, east, -up


def to_frd(body: Vector) -> Vector:
    """A body vector, from forward, left, up to forward, right, down."""
    forward, left, up = body
    return forward, -left, -up


def attitude_wxyz(orientation: Quaternion) -> tuple[float, float, float, float]:
    """The rotation from forward, right, down to north, east, down, with the scalar first."""
    x, y, z, w = (_ROOT_HALF * part for part in orientation)
    return w + z, x + y, x - y, w - z
