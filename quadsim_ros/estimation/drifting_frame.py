"""The frame of an odometry: where it begins, how it drifts, and how it is found after a jump."""

import math

from quadsim_ros.estimation import kalman
from quadsim_ros.estimation.history import PastMotion
from quadsim_ros.estimation.kalman import FRAME_SIZE, FRAMES, FilterState, add_variance, forget
from quadsim_ros.estimation.pose_observations import (
    attitude_residual,
    frame_of,
    position_residual,
    sensor_place,
)
from quadsim_ros.estimation.pose_source import UNMEASURED, PoseSample, PoseSource
from quadsim_ros.kernel import kernel
from quadsim_ros.maths.quaternions import (
    compose,
    heading,
    inverse,
    quaternion,
    store_quaternion,
    tilt,
    to_world,
)
from quadsim_ros.maths.vectors import add, norm, store, subtract, vector

_ANYWHERE, _ANY_HEADING = 100.0, 1.0  # m^2 and rad^2: far more than a sample's variances
_MOST_TILT = 0.04  # rad: a frame that leans more was not aligned with gravity


@kernel
def begin_as_world(state: FilterState, index: int) -> None:
    """Make a blank frame active, and equal to the world: its position has the very same error."""
    frame, start, covariance = (
        state["frames"][index],
        FRAMES + index * FRAME_SIZE,
        state["covariance"],
    )
    frame["active"], state["size"] = True, max(state["size"], start + FRAME_SIZE)
    store(frame["position"], vector(state["position"]))
    for axis in range(3):
        for other in range(state["size"]):
            covariance[start + axis, other] = covariance[kalman.POSITION + axis, other]
    for axis in range(3):
        for other in range(state["size"]):
            covariance[other, start + axis] = covariance[other, kalman.POSITION + axis]


@kernel
def find_levelling(state: FilterState, index: int, source: PoseSource, then: PastMotion) -> None:
    """From its first sample. Lidar odometry begins in the sensor's axes, however they lean."""
    sample = source["sample"]
    turn = attitude_residual(frame_of(state, index), sample, then)
    variance = max(sample["attitude_variance"][0], sample["attitude_variance"][1])
    if tilt(turn) > max(_MOST_TILT, 4.0 * math.sqrt(variance)):
        store_quaternion(source["levelling"], inverse(turn))


@kernel
def level(source: PoseSource) -> None:
    """Turn its sample into the upright frame."""
    sample, levelling = source["sample"], quaternion(source["levelling"])
    store(sample["position"], to_world(levelling, vector(sample["position"])))
    store_quaternion(sample["orientation"], compose(levelling, quaternion(sample["orientation"])))


@kernel
def align_frame(
    state: FilterState, index: int, sample: PoseSample, then: PastMotion, with_heading: bool
) -> None:
    """Move the frame to fit the sample, and forget it, so that fusing the sample fixes it anew."""
    frame, start = state["frames"][index], FRAMES + index * FRAME_SIZE
    if with_heading and sample["attitude_variance"][2] < UNMEASURED:
        frame["yaw"] += heading(attitude_residual(frame_of(state, index), sample, then))
        forget(state, start + 3, 1, _ANY_HEADING)
    residual = position_residual(state, frame_of(state, index), sample, then)
    store(frame["position"], add(vector(frame["position"]), residual))
    forget(state, start, 3, _ANYWHERE)


@kernel
def allow_for_drift(state: FilterState, index: int, source: PoseSource, then: PastMotion) -> None:
    """Widen the frame's errors by the distance that the sensor has moved since its last pose."""
    # The body's path counts through a gap, and the sensor's own step in a turn on the spot.
    step = norm(subtract(sensor_place(source["sample"], then), vector(source["last_place"])))
    distance, start = (
        max(step, then.distance - source["last_distance"]),
        FRAMES + index * FRAME_SIZE,
    )
    add_variance(state, start, source["drift"] * source["drift"] * distance)
    state["covariance"][start + 3, start + 3] += (
        source["yaw_drift"] * source["yaw_drift"] * distance
    )
