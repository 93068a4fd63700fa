"""What the cascade is to fly on this tick, and how it changes over from what it flew before."""

from typing import Annotated, TypeAlias

from quadsim_ros.control.easing import PACE, ease
from quadsim_ros.control.reference import POINT, REFERENCE, Reference, hold_at
from quadsim_ros.kernel import Record, kernel, layout
from quadsim_ros.maths.quaternions import QUATERNION, heading, quaternion, to_world, wrapped
from quadsim_ros.maths.vectors import VECTOR, ZERO, add_scaled, norm, store, subtract, vector
from quadsim_ros.physics.readings import OdometryRecord
from quadsim_ros.physics.state import PER_ROTOR

# The levels. MISSION stands for whatever the guidance asks, which is TRAJECTORY or THROTTLE.
MISSION, OFF, TRAJECTORY, VELOCITY, ATTITUDE, RATES, THROTTLE, SPEEDS = range(8)
LEVEL_NAMES = ("mission", "off", "position", "velocity", "attitude", "rates", "throttle", "speeds")

SETPOINT = layout(
    level="i8",
    changed="?",  # it does not go on from the last one, so the change must be smoothed
    first=POINT,
    second=POINT,
    velocity=VECTOR,
    orientation=QUATERNION,
    rates=VECTOR,  # at VELOCITY, only the yaw rate
    thrust="f8",  # m/s^2
    rotors=PER_ROTOR,  # shares at THROTTLE, rad/s at SPEEDS
    max_speed="f8",  # m/s, to which a velocity is held
)
# The reference is what is asked plus an offset, which takes up every jump and is then eased away.
SMOOTHING = layout(pace=PACE, asked=REFERENCE, offset=REFERENCE, is_easing="?")
SetpointRecord: TypeAlias = Annotated[Record, SETPOINT]
Smoothing: TypeAlias = Annotated[Record, SMOOTHING]

_MAX_LEAD = 1.0  # m that a velocity command may run ahead of a vehicle that is held back


@kernel
def _combine(result: Reference, a: Reference, b: Reference, sign: float) -> None:
    store(result["position"], add_scaled(vector(a["position"]), vector(b["position"]), sign))
    store(result["velocity"], add_scaled(vector(a["velocity"]), vector(b["velocity"]), sign))
    acceleration = add_scaled(vector(a["acceleration"]), vector(b["acceleration"]), sign)
    store(result["acceleration"], acceleration)
    store(result["jerk"], add_scaled(vector(a["jerk"]), vector(b["jerk"]), sign))
    result["yaw"] = wrapped(a["yaw"] + sign * b["yaw"])
    result["yaw_rate"] = a["yaw_rate"] + sign * b["yaw_rate"]


@kernel
def match_vehicle(reference: Reference, odometry: OdometryRecord) -> None:
    """Start a reference from where the vehicle is, and how it moves."""
    orientation = quaternion(odometry["orientation"])
    hold_at(vector(odometry["position"]), heading(orientation), reference)
    store(reference["velocity"], to_world(orientation, vector(odometry["velocity_body"])))


@kernel
def update_reference(
    reference: Reference,
    smoothing: Smoothing,
    setpoint: SetpointRecord,
    odometry: OdometryRecord,
    span: float,
) -> None:
    """Move the reference on by `span` s, to `smoothing["asked"]` plus the eased offset."""
    asked, offset = smoothing["asked"], smoothing["offset"]
    if setpoint["changed"]:
        # Both are taken a tick ago, where the reference still is; the easing then moves on from it.
        _combine(offset, reference, asked, -1.0)
        behind = add_scaled(vector(offset["position"]), vector(asked["velocity"]), span)
        store(offset["position"], behind)
        offset["yaw"] += asked["yaw_rate"] * span
        smoothing["is_easing"] = True
    if setpoint["level"] == VELOCITY:
        velocity, yaw_rate = vector(setpoint["velocity"]), setpoint["rates"][2]
        ease(offset, smoothing["pace"], velocity, yaw_rate, False, span)
        position = vector(odometry["position"])
        ahead = subtract(vector(offset["position"]), position)
        if norm(ahead) > _MAX_LEAD:
            store(offset["position"], add_scaled(position, ahead, _MAX_LEAD / norm(ahead)))
    elif smoothing["is_easing"]:
        ease(offset, smoothing["pace"], ZERO, 0.0, True, span)
        left = norm(vector(offset["position"])) + norm(vector(offset["velocity"]))
        smoothing["is_easing"] = left + abs(offset["yaw"]) + abs(offset["yaw_rate"]) > 1e-9
    _combine(reference, asked, offset, 1.0 if smoothing["is_easing"] else 0.0)
