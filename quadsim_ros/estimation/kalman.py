"""The filter's state, the order of its errors, and the Kalman update.

The attitude's error is a small rotation about the world's axes: true = exp(error) * estimate.
"""

import math
from typing import Annotated, Any, TypeAlias

from quadsim_ros.estimation.ripple import RIPPLE
from quadsim_ros.formats.schema import Vector
from quadsim_ros.kernel import Record, entry, kernel, layout
from quadsim_ros.maths.quaternions import (
    QUATERNION,
    compose,
    from_angle_axis,
    normalised,
    quaternion,
    store_quaternion,
)
from quadsim_ros.maths.vectors import VECTOR, add, store, vector

# Where each part starts in the error state.
POSITION, VELOCITY, ATTITUDE, GYRO_BIAS = 0, 3, 6, 9
ACCEL_BIAS, FIELD_BIAS, GNSS_ERROR, PRESSURE_ERROR = 12, 15, 18, 21
SURFACE = 22  # under the range finder: its height, and its slopes east and north
FRAMES, FRAME_SIZE, FRAME_COUNT = 25, 4, 2  # of each drifting odometry: a position and a heading
SIZE = FRAMES + FRAME_COUNT * FRAME_SIZE

# One number that was measured: less its prediction, its noise, and its slope by each error.
_OBSERVATION = layout(residual="f8", variance="f8", slopes=("f8", (SIZE,)))
# Where the body is in an odometry's own frame, and how far the world is turned in that frame.
_FRAME = layout(active="?", position=VECTOR, yaw="f8", turn=QUATERNION, velocity=VECTOR)
STATE = layout(
    size="i8",  # of the errors in use, so that a frame costs nothing until it is active
    position=VECTOR,
    velocity=VECTOR,
    orientation=QUATERNION,
    gyro_bias=VECTOR,  # the IMU's biases are turned into the body frame
    accel_bias=VECTOR,
    field_bias=VECTOR,
    gnss_error=VECTOR,
    pressure_error="f8",
    surface=VECTOR,
    ripple=RIPPLE,  # an error of the velocity, besides those in the covariance
    frames=(_FRAME, (FRAME_COUNT,)),
    covariance=("f8", (SIZE, SIZE)),
    observations=(_OBSERVATION, (3,)),
    error=("f8", (SIZE,)),  # room to work in, since kernels cannot allocate
    shared=("f8", (SIZE,)),
)
Observation: TypeAlias = Annotated[Record, _OBSERVATION]
Frame: TypeAlias = Annotated[Record, _FRAME]
FilterState: TypeAlias = Annotated[Record, STATE]


@kernel
def part(values: Any, start: int) -> Vector:
    """The three values from index `start`."""
    return values[start], values[start + 1], values[start + 2]


@kernel
def set_part(values: Any, start: int, value: Vector) -> None:
    """Write the three values from index `start`."""
    values[start], values[start + 1], values[start + 2] = value


@kernel
def unit(axis: int) -> Vector:
    """The unit vector along axis 0, 1 or 2."""
    return 1.0 * (axis == 0), 1.0 * (axis == 1), 1.0 * (axis == 2)


@kernel
def add_variance(state: FilterState, start: int, variance: float) -> None:
    """Add to the variances of the three errors from index `start`."""
    for index in range(start, start + 3):
        state["covariance"][index, index] += variance


@kernel
def forget(state: FilterState, start: int, count: int, variance: float) -> None:
    """Give `count` errors from index `start` this variance, and no correlation with any other."""
    covariance = state["covariance"]
    for index in range(start, start + count):
        for other in range(state["size"]):
            covariance[index, other] = covariance[other, index] = 0.0
        covariance[index, index] = variance


@kernel
def observe(state: FilterState, index: int, residual: float, variance: float) -> Observation:
    """Begin an observation. Its slopes are all zero, for the caller to fill."""
    observation: Observation = state["observations"][index]
    observation["residual"], observation["variance"] = residual, variance
    for column in range(SIZE):
        observation["slopes"][column] = 0.0
    return observation


@kernel
def _expected_variance(state: FilterState, observation: Observation) -> float:
    """The residual's variance. Its covariance with each error is left in `shared`."""
    covariance, slopes, shared = state["covariance"], observation["slopes"], state["shared"]
    size = state["size"]
    for column in range(size):
        shared[column] = 0.0
    for row in range(size):
        if slopes[row] != 0.0:
            for column in range(size):
                shared[column] += slopes[row] * covariance[row, column]
    total = observation["variance"]
    for column in range(size):
        total += slopes[column] * shared[column]
    return float(total)


@kernel
def _correct(state: FilterState) -> None:
    error = state["error"]
    store(state["position"], add(vector(state["position"]), part(error, POSITION)))
    store(state["velocity"], add(vector(state["velocity"]), part(error, VELOCITY)))
    turned = compose(from_angle_axis(part(error, ATTITUDE)), quaternion(state["orientation"]))
    store_quaternion(state["orientation"], normalised(turned))
    store(state["gyro_bias"], add(vector(state["gyro_bias"]), part(error, GYRO_BIAS)))
    store(state["accel_bias"], add(vector(state["accel_bias"]), part(error, ACCEL_BIAS)))
    store(state["field_bias"], add(vector(state["field_bias"]), part(error, FIELD_BIAS)))
    store(state["gnss_error"], add(vector(state["gnss_error"]), part(error, GNSS_ERROR)))
    state["pressure_error"] += error[PRESSURE_ERROR]
    store(state["surface"], add(vector(state["surface"]), part(error, SURFACE)))
    for index in range(FRAME_COUNT):
        frame, start = state["frames"][index], FRAMES + index * FRAME_SIZE
        if frame["active"]:
            store(frame["position"], add(vector(frame["position"]), part(error, start)))
            frame["yaw"] += error[start + 3]


# These two are entries so that they are compiled once, and not into each of their many callers.
@entry
def misfit(state: FilterState, count: int) -> float:
    """How many deviations off the worst of the first `count` observations is."""
    worst = 0.0
    for index in range(count):
        observation = state["observations"][index]
        square = observation["residual"] ** 2 / _expected_variance(state, observation)
        if not square >= 0.0:  # NaN
            return math.inf
        worst = max(worst, square)
    return math.sqrt(worst)


@entry
def absorb(state: FilterState, count: int) -> None:
    """Correct the state and its covariance by the first `count` observations."""
    covariance, error, shared = state["covariance"], state["error"], state["shared"]
    size = state["size"]
    for row in range(size):
        error[row] = 0.0
    for index in range(count):
        observation = state["observations"][index]
        weight, residual = 1.0 / _expected_variance(state, observation), observation["residual"]
        for row in range(size):
            residual -= observation["slopes"][row] * error[row]
        for row in range(size):
            own, line = shared[row], covariance[row]
            error[row] += own * weight * residual
            for column in range(size):  # in this order, so that it stays exactly symmetric
                line[column] -= own * shared[column] * weight
    _correct(state)


@kernel
def fuse(state: FilterState, count: int, gate: float) -> bool:
    """Take in the first `count` observations, or none if one is over `gate` deviations off."""
    fits = misfit(state, count) < gate
    if fits:
        absorb(state, count)
    return fits
