"""Turns the parts of a late pose into observations of the error state.

A pose is in the world, or in a drifting frame, whose position and heading are part of the state.
"""

from typing import NamedTuple

from quadsim_ros.estimation import kalman
from quadsim_ros.estimation.history import PastMotion
from quadsim_ros.estimation.kalman import FRAME_SIZE, FRAMES, FilterState, observe, set_part, unit
from quadsim_ros.estimation.pose_source import HEADING, MOCAP, POSITION, VELOCITY, PoseSample
from quadsim_ros.formats.schema import Vector
from quadsim_ros.kernel import kernel
from quadsim_ros.maths.quaternions import (
    IDENTITY,
    Quaternion,
    angle_axis,
    compose,
    from_yaw,
    heading,
    inverse,
    quaternion,
    to_body,
    to_world,
)
from quadsim_ros.maths.vectors import add, add_scaled, cross, dot, scale, subtract, vector


class PoseFrame(NamedTuple):
    """The frame that a source's poses are in."""

    start: int  # of the errors of the body's position in it
    position: Vector  # of the body, now
    turn: Quaternion  # from the world's axes to its own


@kernel
def frame_of(state: FilterState, source: int) -> PoseFrame:
    """The frame of VIO, EXTERNAL or MOCAP."""
    if source == MOCAP:
        return PoseFrame(kalman.POSITION, vector(state["position"]), IDENTITY)
    frame = state["frames"][source]
    return PoseFrame(
        FRAMES + source * FRAME_SIZE, vector(frame["position"]), from_yaw(frame["yaw"])
    )


@kernel
def sensor_place(sample: PoseSample, then: PastMotion) -> Vector:
    """Where in the world the sensor was."""
    return add(then.position, to_world(then.orientation, vector(sample["lever"])))


@kernel
def position_residual(
    state: FilterState, frame: PoseFrame, sample: PoseSample, then: PastMotion
) -> Vector:
    """The sample's position less the predicted one, in its frame."""
    behind = subtract(sensor_place(sample, then), vector(state["position"]))
    return subtract(vector(sample["position"]), add(frame.position, to_world(frame.turn, behind)))


@kernel
def attitude_residual(frame: PoseFrame, sample: PoseSample, then: PastMotion) -> Quaternion:
    """The rotation from the predicted orientation to the sample's, about its frame's axes."""
    predicted = compose(frame.turn, compose(then.orientation, quaternion(sample["mounting"])))
    return compose(quaternion(sample["orientation"]), inverse(predicted))


@kernel
def _observe_position(
    state: FilterState, frame: PoseFrame, sample: PoseSample, then: PastMotion, gravity: float
) -> None:
    residual, age = position_residual(state, frame, sample, then), then.age
    behind = subtract(sensor_place(sample, then), vector(state["position"]))
    # The lever, and what the specific force has added since: a wrong attitude has turned both.
    lever = subtract(sensor_place(sample, then), then.position)
    pushed = add_scaled(subtract(behind, lever), vector(state["velocity"]), age)
    pushed = add(pushed, (0.0, 0.0, 0.5 * gravity * age * age))
    by_gyro = scale(add_scaled(lever, pushed, 1.0 / 3.0), age)
    swing = cross(unit(2), to_world(frame.turn, behind))
    for axis in range(3):
        variance, way = sample["position_variance"][axis], to_body(frame.turn, unit(axis))
        slopes = observe(state, axis, dot(residual, unit(axis)), variance)["slopes"]
        slopes[frame.start + axis] = 1.0
        set_part(slopes, kalman.VELOCITY, scale(way, -age))
        set_part(slopes, kalman.ATTITUDE, cross(add(lever, pushed), way))
        set_part(slopes, kalman.GYRO_BIAS, to_body(then.orientation, cross(by_gyro, way)))
        set_part(slopes, kalman.ACCEL_BIAS, scale(to_body(then.orientation, way), -0.5 * age * age))
        if frame.start >= FRAMES:
            slopes[frame.start + 3] = dot(swing, unit(axis))


@kernel
def _observe_attitude(
    state: FilterState, frame: PoseFrame, sample: PoseSample, then: PastMotion, is_heading: bool
) -> int:
    turn = attitude_residual(frame, sample, then)
    yaw, count = heading(turn), 1 if is_heading else 2
    lean = angle_axis(compose(from_yaw(-yaw), turn))
    for index in range(count):
        axis = 2 if is_heading else index
        residual, way = (
            yaw if is_heading else dot(lean, unit(axis)),
            to_body(frame.turn, unit(axis)),
        )
        slopes = observe(state, index, residual, sample["attitude_variance"][axis])["slopes"]
        set_part(slopes, kalman.ATTITUDE, way)
        set_part(slopes, kalman.GYRO_BIAS, scale(to_body(then.orientation, way), then.age))
        if is_heading and frame.start >= FRAMES:
            slopes[frame.start + 3] = 1.0
    return count


@kernel
def _observe_velocity(
    state: FilterState, sample: PoseSample, then: PastMotion, gravity: float
) -> None:
    axes = compose(then.orientation, quaternion(sample["mounting"]))
    swing = to_world(then.orientation, cross(then.rates, vector(sample["lever"])))
    residual = subtract(vector(sample["velocity"]), to_body(axes, add(then.velocity, swing)))
    # The velocity then, and what the specific force has added since.
    turned = add(vector(state["velocity"]), (0.0, 0.0, gravity * then.age))
    by_gyro = scale(add(turned, then.velocity), 0.5 * then.age)
    for axis in range(3):
        variance, way = sample["velocity_variance"][axis], to_world(axes, unit(axis))
        slopes = observe(state, axis, dot(residual, unit(axis)), variance)["slopes"]
        set_part(slopes, kalman.VELOCITY, way)
        set_part(slopes, kalman.ATTITUDE, cross(way, turned))
        set_part(slopes, kalman.GYRO_BIAS, to_body(then.orientation, cross(way, by_gyro)))
        set_part(slopes, kalman.ACCEL_BIAS, scale(to_body(then.orientation, way), then.age))


@kernel
def observe_part(
    state: FilterState, source: int, sample: PoseSample, part: int, then: PastMotion, gravity: float
) -> int:
    """Observe its HEADING, POSITION, TILT or VELOCITY. Returns how many numbers that is."""
    if part == VELOCITY:
        _observe_velocity(state, sample, then, gravity)
    elif part == POSITION:
        _observe_position(state, frame_of(state, source), sample, then, gravity)
    else:
        return _observe_attitude(state, frame_of(state, source), sample, then, part == HEADING)
    return 3
