"""Rotations as (x, y, z, w) tuples: ROS's order, inside and out, so nothing is ever reordered."""

import math
from typing import Any, TypeAlias

from quadsim_ros.formats.schema import Vector
from quadsim_ros.kernel import kernel
from quadsim_ros.maths.vectors import ZERO, add, add_scaled, clamp, cross, norm, scale

Quaternion: TypeAlias = tuple[float, float, float, float]

QUATERNION = ("f8", (4,))
IDENTITY: Quaternion = (0.0, 0.0, 0.0, 1.0)


@kernel
def quaternion(field: Any) -> Quaternion:
    """The first four values of an array or a sequence, as a tuple."""
    return field[0], field[1], field[2], field[3]


@kernel
def store_quaternion(field: Any, value: Quaternion) -> None:
    """Write a quaternion into the first four places of an array."""
    field[0], field[1], field[2], field[3] = value


@kernel
def compose(a: Quaternion, b: Quaternion) -> Quaternion:
    """The Hamilton product: b first, then a."""
    return (
        a[3] * b[0] + a[0] * b[3] + a[1] * b[2] - a[2] * b[1],
        a[3] * b[1] - a[0] * b[2] + a[1] * b[3] + a[2] * b[0],
        a[3] * b[2] + a[0] * b[1] - a[1] * b[0] + a[2] * b[3],
        a[3] * b[3] - a[0] * b[0] - a[1] * b[1] - a[2] * b[2],
    )


@kernel
def inverse(q: Quaternion) -> Quaternion:
    """The opposite rotation of a unit quaternion."""
    return -q[0], -q[1], -q[2], q[3]


@kernel
def normalised(q: Quaternion) -> Quaternion:
    """The quaternion scaled to unit length. It must not be zero."""
    length = math.sqrt(q[0] * q[0] + q[1] * q[1] + q[2] * q[2] + q[3] * q[3])
    return q[0] / length, q[1] / length, q[2] / length, q[3] / length


@kernel
def as_unit(q: Quaternion) -> Quaternion:
    """Like `normalised`, but a quaternion that has unit length already keeps its last bits."""
    square = q[0] * q[0] + q[1] * q[1] + q[2] * q[2] + q[3] * q[3]
    return q if abs(square - 1.0) < 2e-9 else normalised(q)


@kernel
def to_world(q: Quaternion, body: Vector) -> Vector:
    """A body-frame vector in the world, for a body with orientation `q`."""
    axis = (q[0], q[1], q[2])
    twice = scale(cross(axis, body), 2.0)
    return add(add_scaled(body, twice, q[3]), cross(axis, twice))


@kernel
def to_body(q: Quaternion, world: Vector) -> Vector:
    """A world vector in the frame of a body with orientation `q`."""
    return to_world(inverse(q), world)


@kernel
def from_yaw(yaw: float) -> Quaternion:
    """The rotation about z by an angle in rad."""
    return 0.0, 0.0, math.sin(0.5 * yaw), math.cos(0.5 * yaw)


@kernel
def heading(q: Quaternion) -> float:
    """The turn about the vertical that is left when the tilt is taken out, in (-pi, pi]."""
    return wrapped(2.0 * math.atan2(q[2], q[3]))


@kernel
def tilt(q: Quaternion) -> float:
    """The angle between the body's z and the world's, in rad from 0 to pi."""
    return 2.0 * math.asin(clamp(math.sqrt(q[0] * q[0] + q[1] * q[1]), 0.0, 1.0))


@kernel
def wrapped(angle: float) -> float:
    """The same angle in (-pi, pi]."""
    if -math.pi < angle <= math.pi:
        return angle
    return angle + math.tau * math.floor((math.pi - angle) / math.tau)


@kernel
def angle_axis(q: Quaternion) -> Vector:
    """The rotation vector, by the shorter way."""
    axis = (q[0], q[1], q[2])
    sine = norm(axis)
    if sine < 1e-150:
        return ZERO
    return scale(axis, math.copysign(2.0 * math.atan2(sine, abs(q[3])), q[3]) / sine)


@kernel
def tilting_to(direction: Vector) -> Quaternion:
    """The least rotation that takes z to a unit direction."""
    if direction[2] < -1.0 + 1e-12:
        return 1.0, 0.0, 0.0, 0.0
    return normalised((-direction[1], direction[0], 0.0, 1.0 + direction[2]))


@kernel
def from_angle_axis(rotation: Vector) -> Quaternion:
    """The rotation about a vector, by its length in rad."""
    angle = norm(rotation)
    x, y, z = scale(rotation, math.sin(0.5 * angle) / angle if angle > 0.0 else 0.5)
    return x, y, z, math.cos(0.5 * angle)


@kernel
def from_roll_pitch_yaw(roll: float, pitch: float, yaw: float) -> Quaternion:
    """About the fixed x, y and z, in that order, as in REP 103."""
    tilted = compose(from_angle_axis((0.0, pitch, 0.0)), from_angle_axis((roll, 0.0, 0.0)))
    return compose(from_yaw(yaw), tilted)


@kernel
def roll_pitch_yaw(q: Quaternion) -> Vector:
    """The angles in rad that `from_roll_pitch_yaw` takes, with the pitch within 90 degrees."""
    forward, up_in_body = to_world(q, (1.0, 0.0, 0.0)), to_body(q, (0.0, 0.0, 1.0))
    pitch = math.asin(clamp(-forward[2], -1.0, 1.0))
    return math.atan2(up_in_body[1], up_in_body[2]), pitch, math.atan2(forward[1], forward[0])
