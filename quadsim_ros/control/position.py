"""Position loop: from a reference to the specific force that the rotors should make."""

import math
from typing import Annotated, TypeAlias

from quadsim_ros.control.approach import approach_gain
from quadsim_ros.control.reference import Reference
from quadsim_ros.formats.schema import Vector
from quadsim_ros.kernel import Record, kernel, layout
from quadsim_ros.maths.vectors import VECTOR, add, add_scaled, clamp, norm, scale, subtract, vector

POSITION_LOOP = layout(
    position_gain="f8",
    velocity_gain="f8",
    integral_gain="f8",
    integral_limits=VECTOR,
    gravity="f8",
    max_tilt_tangent="f8",
    full_force="f8",  # m/s^2, with every rotor at its top speed
    max_force="f8",  # the most of that to ask for
    braking="f8",  # m/s^2
    lag="f8",  # s from a command to its thrust, less what is predicted
    integral=VECTOR,
    limited="?",  # the last force was cut, so the integral waits
)
PositionLoop: TypeAlias = Annotated[Record, POSITION_LOOP]

LEAST_LIFT = 0.2  # of gravity: some thrust must stay, or its direction means nothing


@kernel
def limit_force(loop: PositionLoop, force: Vector) -> Vector:
    """Keep the vertical part, and give the horizontal what tilt and thrust leave."""
    lift = clamp(force[2], LEAST_LIFT * loop["gravity"], loop["max_force"])
    spare = math.sqrt(max(loop["max_force"] ** 2 - lift * lift, 0.0))
    # At full thrust a little height is traded for staying in control sideways.
    allowed = min(lift * loop["max_tilt_tangent"], max(spare, 0.25 * lift))
    sideways = math.sqrt(force[0] * force[0] + force[1] * force[1])
    share = allowed / sideways if sideways > allowed else 1.0
    return force[0] * share, force[1] * share, lift


@kernel
def wanted_force(
    loop: PositionLoop, reference: Reference, position: Vector, velocity: Vector, span: float
) -> Vector:
    """Specific force in the world frame, m/s^2, before any limit."""
    error = subtract(vector(reference["position"]), position)
    nearby_gain = loop["position_gain"] / loop["velocity_gain"]
    closing = approach_gain(norm(error), nearby_gain, loop["braking"])
    velocity_error = add_scaled(subtract(vector(reference["velocity"]), velocity), error, closing)
    integral, limits = loop["integral"], loop["integral_limits"]
    for axis in range(0 if loop["limited"] else 3):
        # Far from the reference the error tells of distance, not of wind or a wrong mass.
        growth = loop["integral_gain"] * clamp(error[axis], -0.3, 0.3) * span
        integral[axis] = clamp(integral[axis] + growth, -limits[axis], limits[axis])
    feed_forward = add(vector(reference["acceleration"]), vector(integral))
    x, y, z = add_scaled(feed_forward, velocity_error, loop["velocity_gain"])
    return x, y, z + reference["jerk"][2] * loop["lag"] + loop["gravity"]


@kernel
def limit_jerk(loop: PositionLoop, force: Vector, jerk: Vector) -> Vector:
    """The part of the jerk that stays inside the limits, so that the turn slows before them."""
    horizon = 6.0 * loop["lag"]
    ahead = limit_force(loop, add_scaled(force, jerk, horizon))
    return scale(subtract(ahead, limit_force(loop, force)), 1.0 / horizon)
