"""The estimate as nav_msgs/Odometry carries it."""

from typing import Annotated, TypeAlias

from quadsim_ros.estimation.kalman import (
    ATTITUDE,
    GYRO_BIAS,
    POSITION,
    VELOCITY,
    FilterState,
    part,
    unit,
)
from quadsim_ros.formats.schema import Vector
from quadsim_ros.kernel import Record, kernel, layout
from quadsim_ros.maths.quaternions import quaternion, store_quaternion, to_body, to_world
from quadsim_ros.maths.vectors import cross, dot, store, subtract, vector
from quadsim_ros.physics.readings import ODOMETRY, read_variances

ESTIMATE = layout(odometry=ODOMETRY, pose_covariance=("f8", (36,)), twist_covariance=("f8", (36,)))
Estimate: TypeAlias = Annotated[Record, ESTIMATE]
_UNKNOWN = 1e6  # m^2, which by convention says that a value must not be used


@kernel
def _body_velocity_covariance(state: FilterState, first: int, second: int) -> float:
    """The velocity in the body frame is uncertain through the attitude too."""
    orientation, velocity = quaternion(state["orientation"]), vector(state["velocity"])
    a, b = to_world(orientation, unit(first)), to_world(orientation, unit(second))
    slopes, turned, total = a + cross(a, velocity), cross(b, velocity), 0.0
    for index in range(6):  # the attitude follows the velocity in the error state
        row = state["covariance"][VELOCITY + index]
        total += slopes[index] * (dot(part(row, VELOCITY), b) + dot(part(row, ATTITUDE), turned))
    return total


@kernel
def write_estimate(
    estimate: Estimate, state: FilterState, rates: Vector, rate_variance: float, is_lost: bool
) -> None:
    """Write the odometry and its covariances. `rates` are the gyro's, with its bias, in rad/s."""
    odometry = estimate["odometry"]
    orientation, covariance = quaternion(state["orientation"]), state["covariance"]
    store(odometry["position"], vector(state["position"]))
    store_quaternion(odometry["orientation"], orientation)
    store(odometry["velocity_body"], to_body(orientation, vector(state["velocity"])))
    store(odometry["rates"], subtract(rates, vector(state["gyro_bias"])))

    pose, twist = estimate["pose_covariance"], estimate["twist_covariance"]
    sources = (POSITION, POSITION + 1, POSITION + 2, ATTITUDE, ATTITUDE + 1, ATTITUDE + 2)
    for row in range(6):
        for column in range(6):
            pose[6 * row + column] = covariance[sources[row], sources[column]]
    for row in range(3):
        for column in range(row + 1):
            linear = _body_velocity_covariance(state, row, column)
            linear += state["ripple"]["variance"] if row == column else 0.0
            twist[6 * row + column] = twist[6 * column + row] = linear
            angular = covariance[GYRO_BIAS + row, GYRO_BIAS + column]
            angular += rate_variance if row == column else 0.0
            twist[6 * (row + 3) + column + 3] = twist[6 * (column + 3) + row + 3] = angular
    if is_lost:
        pose[0], pose[7] = max(pose[0], _UNKNOWN), max(pose[7], _UNKNOWN)
    read_variances(pose, twist, odometry)
