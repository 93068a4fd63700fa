"""Attitude loop: from a direction of thrust and a heading to body rates."""

import math
from typing import Annotated, TypeAlias

from quadsim_ros.control.approach import approach_gain
from quadsim_ros.formats.schema import Vector
from quadsim_ros.kernel import Record, kernel, layout
from quadsim_ros.maths.quaternions import (
    Quaternion,
    angle_axis,
    compose,
    from_yaw,
    heading,
    inverse,
    tilting_to,
    to_body,
    wrapped,
)
from quadsim_ros.maths.vectors import add, clamp, cross, norm, scale

ATTITUDE_LOOP = layout(tilt_gain="f8", yaw_gain="f8", tilt_braking="f8", yaw_braking="f8")
AttitudeLoop: TypeAlias = Annotated[Record, ATTITUDE_LOOP]

_MAX_YAW_ERROR = 0.5  # rad: a larger heading error would bend the way back to level


@kernel
def attitude_for(force: Vector, yaw: float, orientation: Quaternion) -> Quaternion:
    """The orientation whose z is along a world force, turned only so far toward `yaw`."""
    present = heading(orientation)
    limited = present + clamp(wrapped(yaw - present), -_MAX_YAW_ERROR, _MAX_YAW_ERROR)
    return compose(tilting_to(scale(force, 1.0 / norm(force))), from_yaw(limited))


@kernel
def turning_for(force: Vector, jerk: Vector, yaw_rate: float) -> Vector:
    """World-frame rates at which the thrust must turn to follow the jerk, and the heading."""
    size = norm(force)
    direction = scale(force, 1.0 / size)
    return add(scale(cross(direction, jerk), 1.0 / size), scale(direction, yaw_rate))


@kernel
def wanted_rates(
    loop: AttitudeLoop, target: Quaternion, orientation: Quaternion, feed_forward: Vector
) -> Vector:
    """Body rates in rad/s that turn `orientation` toward `target`, plus a feed-forward."""
    roll, pitch, yaw = to_body(orientation, angle_axis(compose(target, inverse(orientation))))
    tilt_error = math.sqrt(roll * roll + pitch * pitch)
    tilt_gain = approach_gain(tilt_error, loop["tilt_gain"], loop["tilt_braking"])
    yaw_gain = approach_gain(abs(yaw), loop["yaw_gain"], loop["yaw_braking"])
    return add(feed_forward, (roll * tilt_gain, pitch * tilt_gain, yaw * yaw_gain))
