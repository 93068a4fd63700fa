"""Rate loop: from body rates to torque."""

from quadsim_ros.formats.schema import Vector
from quadsim_ros.kernel import Record, kernel, layout
from quadsim_ros.maths.vectors import (
    MATRIX,
    VECTOR,
    add,
    cross,
    per_axis,
    subtract,
    transform,
    vector,
)

RATE_LOOP = layout(gains=VECTOR, inertia=MATRIX, yaw_lead="f8", yaw_torque="f8")


@kernel
def wanted_torque(loop: Record, target: Vector, rates: Vector, span: float) -> Vector:
    """The steady torque to allocate. `yaw_torque` must hold the last one that was met."""
    acceleration = per_axis(vector(loop["gains"]), subtract(target, rates))
    gyroscopic = cross(rates, transform(loop["inertia"], rates))
    roll, pitch, yaw = add(transform(loop["inertia"], acceleration), gyroscopic)
    # Speeding a rotor up twists the body too, often harder than its drag. This lag cancels that.
    share = span / (span + loop["yaw_lead"]) if loop["yaw_lead"] > 0.0 else 1.0
    return roll, pitch, loop["yaw_torque"] + share * (yaw - loop["yaw_torque"])
