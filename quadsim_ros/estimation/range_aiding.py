"""The range finder measures the height above a surface, whose own height and slope are unknown.

So it shows how the height changes over one spot, and next to nothing while that spot moves on.
"""

import math
from typing import Annotated, TypeAlias

from quadsim_ros.estimation import kalman
from quadsim_ros.estimation.kalman import (
    SURFACE,
    FilterState,
    absorb,
    forget,
    misfit,
    observe,
    set_part,
    unit,
)
from quadsim_ros.formats.schema import Vector
from quadsim_ros.kernel import NANOSECONDS, Record, kernel, layout
from quadsim_ros.maths.quaternions import quaternion, to_world
from quadsim_ros.maths.vectors import VECTOR, add, add_scaled, cross, store, subtract, vector
from quadsim_ros.sensors.range_finder import RangeFinder

RANGING = layout(
    position=VECTOR,
    direction=VECTOR,
    noise="f8",
    is_tracking="?",
    spot=VECTOR,  # where the ray last met the surface
    time="i8",
)
Ranging: TypeAlias = Annotated[Record, RANGING]

_LEAST_NOISE = 0.005  # m
_LEAST_DOWN = 0.7  # the cosine of the ray's angle to the vertical
_GATE = 4.0  # deviations. It is narrow, since a step that it misses costs more than a false one
_ANY_HEIGHT = 100.0  # m^2
_SLOPE, _BENDING = 0.5, 1.0  # RMS of a new surface's slope, and of its change by the root of a m
_CREEP = 0.002  # m by the root of a s, so that the other sources prevail in the end
_GROUND = 0.1  # m from zero, besides three deviations


def configure_ranging(ranging: Ranging, sensor: RangeFinder) -> None:
    """Fill a blank RANGING."""
    ranging["position"], ranging["direction"] = sensor.position, sensor.direction
    ranging["noise"] = max(sensor.noise, _LEAST_NOISE)


@kernel
def _follow_surface(state: FilterState, step: Vector, span: float) -> None:
    """Carry the surface's height along its slope, to a spot that is `step` further on."""
    covariance, surface, (east, north, _) = state["covariance"], state["surface"], step
    length = math.hypot(east, north)
    for index in range(SURFACE + 1, SURFACE + 3):
        covariance[index, index] += _BENDING * _BENDING * length
    surface[0] += surface[1] * east + surface[2] * north
    for other in range(state["size"]):
        along = covariance[SURFACE + 1, other] * east + covariance[SURFACE + 2, other] * north
        covariance[SURFACE, other] += along
    along = covariance[SURFACE, SURFACE + 1] * east + covariance[SURFACE, SURFACE + 2] * north
    covariance[SURFACE, SURFACE] += along + _CREEP * _CREEP * span
    for other in range(state["size"]):
        covariance[other, SURFACE] = covariance[SURFACE, other]


@kernel
def _observe_spot(state: FilterState, arm: Vector, variance: float) -> None:
    """Observe that the end of `arm`, from the body and in the world's axes, is on the surface."""
    residual = state["surface"][0] - state["position"][2] - arm[2]
    slopes = observe(state, 0, residual, variance)["slopes"]
    slopes[kalman.POSITION + 2], slopes[SURFACE] = 1.0, -1.0
    set_part(slopes, kalman.ATTITUDE, cross(arm, unit(2)))


@kernel
def use_range(
    state: FilterState, ranging: Ranging, time: int, distance: float, has_other_height: bool
) -> None:
    """Fuse a distance in m. A raised surface may move, and serves only if nothing else does."""
    orientation = quaternion(state["orientation"])
    way = to_world(orientation, vector(ranging["direction"]))
    was_tracking, ranging["is_tracking"] = ranging["is_tracking"], False
    if not (math.isfinite(distance) and way[2] < -_LEAST_DOWN):
        return
    arm = add_scaled(to_world(orientation, vector(ranging["position"])), way, distance)
    spot, variance = add(vector(state["position"]), arm), ranging["noise"] * ranging["noise"]
    height_variance = state["covariance"][kalman.POSITION + 2, kalman.POSITION + 2]
    if has_other_height and abs(spot[2]) > _GROUND + 3.0 * math.sqrt(height_variance + variance):
        return
    if was_tracking:
        span = (time - ranging["time"]) / NANOSECONDS
        _follow_surface(state, subtract(spot, vector(ranging["spot"])), span)
        _observe_spot(state, arm, variance)
    if not (was_tracking and misfit(state, 1) < _GATE):  # it is another surface
        store(state["surface"], (spot[2], 0.0, 0.0))
        forget(state, SURFACE, 1, _ANY_HEIGHT)
        forget(state, SURFACE + 1, 2, _SLOPE * _SLOPE)
        _observe_spot(state, arm, variance)
    absorb(state, 1)
    ranging["is_tracking"], ranging["time"] = True, time
    store(ranging["spot"], add(vector(state["position"]), arm))
