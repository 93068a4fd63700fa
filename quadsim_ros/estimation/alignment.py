"""The first state: the stated start, and an attitude from gravity and the magnetic field."""

import math

from quadsim_ros.estimation import kalman
from quadsim_ros.estimation.aiding import observe_direction
from quadsim_ros.estimation.kalman import FilterState, add_variance, fuse
from quadsim_ros.estimation.model import FilterModel, Site
from quadsim_ros.formats.schema import Vector
from quadsim_ros.kernel import kernel
from quadsim_ros.maths.quaternions import (
    compose,
    from_yaw,
    inverse,
    store_quaternion,
    tilting_to,
    to_world,
)
from quadsim_ros.maths.vectors import norm, scale, vector

_START_ERROR = 0.002  # m, m/s and rad, of what the filter is told
_ROUGH_ATTITUDE = 0.3  # rad


def set_start(state: FilterState, model: FilterModel, site: Site) -> None:
    """Put a blank state at the site's start, with the first variance of each error."""
    state["position"], state["velocity"] = site.position, site.velocity
    state["orientation"], state["size"] = site.orientation, kalman.FRAMES
    deviations = {
        kalman.POSITION: _START_ERROR,
        kalman.VELOCITY: _START_ERROR,
        kalman.ATTITUDE: _START_ERROR,
        kalman.GYRO_BIAS: model["gyro"]["bias"],
        kalman.ACCEL_BIAS: model["accelerometer"]["bias"],
        kalman.FIELD_BIAS: model["field_bias"],
        kalman.GNSS_ERROR: model["gnss_wander"],
        kalman.PRESSURE_ERROR: model["pressure_wander"],
    }
    for start, deviation in deviations.items():
        indices = range(start, min(start + 3, kalman.SURFACE))
        state["covariance"][indices, indices] = deviation * deviation


@kernel
def align(
    state: FilterState, model: FilterModel, force: Vector, field: Vector, tick: float
) -> None:
    """Guess from the two directions; then fuse gravity, which ties the tilt to the bias."""
    if norm(force) == 0.0 or norm(field) == 0.0:
        return
    add_variance(state, kalman.ATTITUDE, _ROUGH_ATTITUDE * _ROUGH_ATTITUDE)
    level = inverse(tilting_to(scale(force, 1.0 / norm(force))))
    seen, known = to_world(level, field), vector(model["field"])
    yaw = math.atan2(known[1], known[0]) - math.atan2(seen[1], seen[0])
    store_quaternion(state["orientation"], compose(from_yaw(yaw), level))
    density = model["accelerometer"]["density"]
    up = (0.0, 0.0, model["gravity"])
    observe_direction(state, force, up, kalman.ACCEL_BIAS, density * density / tick)
    fuse(state, 3, math.inf)
