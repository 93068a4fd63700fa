"""What the mission tells the controller, and how to read between a trajectory's points."""

from typing import Annotated, TypeAlias

from quadsim_ros.formats.schema import Vector
from quadsim_ros.kernel import NANOSECONDS, Record, Records, kernel, layout
from quadsim_ros.maths.quaternions import QUATERNION, heading, quaternion, wrapped
from quadsim_ros.maths.vectors import VECTOR, ZERO, add_scaled, scale, store, subtract, vector
from quadsim_ros.physics.state import PER_ROTOR

# One point of a MultiDOFJointTrajectory, in the world frame; its time is in ns since the reset.
POINT = layout(
    time="i8",
    position=VECTOR,
    orientation=QUATERNION,
    velocity=VECTOR,
    yaw_rate="f8",
    acceleration=VECTOR,
)
# mission/setpoint and mission/status of one stamp.
GUIDANCE = layout(
    now=POINT,
    next=POINT,
    armed="?",
    finished="?",
    failsafe="?",
    landing="?",
    level="i8",
    resumes="i8",  # how often an outside command has been told to hand back
    throttles=PER_ROTOR,
)
BY_POSITION, BY_ROTORS, BY_OTHERS = range(3)
GUIDANCE_LEVELS = ("position", "rotors", "none")
REFERENCE = layout(
    position=VECTOR, velocity=VECTOR, acceleration=VECTOR, jerk=VECTOR, yaw="f8", yaw_rate="f8"
)
Point: TypeAlias = Annotated[Record, POINT]
Points: TypeAlias = Annotated[Records, POINT]
Guidance: TypeAlias = Annotated[Record, GUIDANCE]
GuidanceArray: TypeAlias = Annotated[Records, GUIDANCE]
Reference: TypeAlias = Annotated[Record, REFERENCE]


@kernel
def _hermite(
    start: Vector, start_slope: Vector, end: Vector, end_slope: Vector, span: float, share: float
) -> Vector:
    rest = 1.0 - share
    value = add_scaled(start, subtract(end, start), share * share * (3.0 - 2.0 * share))
    value = add_scaled(value, start_slope, span * share * rest * rest)
    return add_scaled(value, end_slope, -span * share * share * rest)


@kernel
def position_between(first: Point, second: Point, time: int) -> Vector:
    """The position at a time in ns, on the cubic between two points; held beyond them."""
    if time >= second["time"]:
        return vector(second["position"])
    span = second["time"] - first["time"]
    start, end = vector(first["position"]), vector(second["position"])
    start_slope, end_slope = vector(first["velocity"]), vector(second["velocity"])
    share = max(time - first["time"], 0) / span
    return _hermite(start, start_slope, end, end_slope, span / NANOSECONDS, share)


@kernel
def hold_at(position: Vector, yaw: float, reference: Reference) -> None:
    """Make a reference stand still at a position in the world and a yaw in rad."""
    store(reference["position"], position)
    store(reference["velocity"], ZERO)
    store(reference["acceleration"], ZERO)
    store(reference["jerk"], ZERO)
    reference["yaw"], reference["yaw_rate"] = yaw, 0.0


@kernel
def sample_between(first: Point, second: Point, time: int, reference: Reference) -> None:
    """Interpolate two POINTs into a REFERENCE. Past the second, hold its place."""
    last_yaw = heading(quaternion(second["orientation"]))
    if time >= second["time"]:
        hold_at(vector(second["position"]), last_yaw, reference)
        return
    span = (second["time"] - first["time"]) / NANOSECONDS
    share = max(time - first["time"], 0) / (second["time"] - first["time"])
    start, end = vector(first["acceleration"]), vector(second["acceleration"])
    store(reference["position"], position_between(first, second, time))
    first_velocity, last_velocity = vector(first["velocity"]), vector(second["velocity"])
    store(reference["velocity"], _hermite(first_velocity, start, last_velocity, end, span, share))
    store(reference["acceleration"], add_scaled(start, subtract(end, start), share))
    store(reference["jerk"], scale(subtract(end, start), 1.0 / span))
    first_yaw = heading(quaternion(first["orientation"]))
    reference["yaw"] = first_yaw + share * wrapped(last_yaw - first_yaw)
    reference["yaw_rate"] = first["yaw_rate"] + share * (second["yaw_rate"] - first["yaw_rate"])
