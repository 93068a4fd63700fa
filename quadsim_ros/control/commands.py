"""How a command at any level becomes the cascade's setpoint, whoever gives it."""

import math
from typing import Annotated, TypeAlias

from quadsim_ros.control import setpoint as levels
from quadsim_ros.control.reference import Point
from quadsim_ros.control.setpoint import SetpointRecord
from quadsim_ros.control.state import ControllerState
from quadsim_ros.formats.schema import Vector
from quadsim_ros.kernel import NANOSECONDS, Record, Records, kernel, layout
from quadsim_ros.maths.quaternions import (
    QUATERNION,
    Quaternion,
    as_unit,
    from_yaw,
    heading,
    quaternion,
    store_quaternion,
)
from quadsim_ros.maths.vectors import (
    VECTOR,
    ZERO,
    add_scaled,
    clamp,
    norm,
    scale,
    store,
    subtract,
    vector,
)
from quadsim_ros.physics.state import PER_ROTOR

POSE = -1  # beside the cascade's levels: a levels.TRAJECTORY of one point that stands still
# When a COMMAND is taken: never; once, and then held; or in place of the mission's path.
UNUSED, ONCE, FOR_THE_MISSION = range(3)
# Each level reads its own fields.
COMMAND = layout(
    use="i8",
    level="i8",
    horizon="f8",  # s for which a moving point goes on
    position=VECTOR,
    velocity=VECTOR,
    acceleration=VECTOR,
    yaw="f8",
    yaw_rate="f8",
    orientation=QUATERNION,
    body_rates=VECTOR,
    thrust="f8",  # m/s^2
    values=PER_ROTOR,
)
SHAPES = {name: COMMAND[name].shape for name in COMMAND.names or ()}
CommandRecord: TypeAlias = Annotated[Record, COMMAND]
CommandArray: TypeAlias = Annotated[Records, COMMAND]

_FASTEST_TURN = 35.0  # rad/s, a gyro's usual range
_FASTEST_YAW = 6.0  # rad/s at the level of velocity
_JUMP = 0.3  # m between one trajectory and the next, beyond which the change is eased


@kernel
def held_to_speed(velocity: Vector, max_speed: float) -> Vector:
    """The vector, shortened if it is longer than that."""
    return scale(velocity, 1 / max(norm(velocity) / max_speed, 1.0))


@kernel
def set_velocity(setpoint: SetpointRecord, velocity: Vector, yaw_rate: float) -> None:
    """Ask for a velocity in the world and a yaw rate, each within its limit."""
    setpoint["level"] = levels.VELOCITY
    store(setpoint["velocity"], held_to_speed(velocity, setpoint["max_speed"]))
    setpoint["rates"][2] = clamp(yaw_rate, -_FASTEST_YAW, _FASTEST_YAW)


@kernel
def set_attitude(
    setpoint: SetpointRecord, level: int, orientation: Quaternion, rates: Vector, thrust: float
) -> None:
    """Ask for a thrust in m/s^2 at ATTITUDE, or at RATES, which ignores the orientation."""
    setpoint["level"], setpoint["thrust"] = level, max(thrust, 0.0)
    store_quaternion(setpoint["orientation"], orientation)
    for axis in range(3):
        setpoint["rates"][axis] = clamp(rates[axis], -_FASTEST_TURN, _FASTEST_TURN)


@kernel
def carry_on(now: Point, then: Point, span: float) -> None:
    """Make `then` the POINT that `now` moves on to in `span` seconds."""
    velocity, acceleration = vector(now["velocity"]), vector(now["acceleration"])
    mean_velocity = add_scaled(velocity, acceleration, span / 2)
    turn = math.copysign(min(abs(now["yaw_rate"] * span), 3.0), now["yaw_rate"])
    then["time"], then["yaw_rate"] = now["time"] + round(span * NANOSECONDS), now["yaw_rate"]
    store(then["position"], add_scaled(vector(now["position"]), mean_velocity, span))
    store(then["velocity"], add_scaled(velocity, acceleration, span))
    store(then["acceleration"], acceleration)
    store_quaternion(then["orientation"], from_yaw(heading(quaternion(now["orientation"])) + turn))


@kernel
def jumps(setpoint: SetpointRecord, position: Vector, time: int) -> bool:
    """Whether a position is so far from the trajectory being flown that the change is eased."""
    first, second = setpoint["first"], setpoint["second"]
    start, span = vector(first["position"]), second["time"] - first["time"]
    share = clamp((time - first["time"]) / span, 0.0, 1.0) if span > 0 else 1.0
    expected = add_scaled(start, subtract(vector(second["position"]), start), share)
    return norm(subtract(position, expected)) >= _JUMP


@kernel
def _set_point(setpoint: SetpointRecord, command: CommandRecord, time: int) -> None:
    point, moves = setpoint["first"], command["level"] == levels.TRAJECTORY
    setpoint["level"], point["time"] = levels.TRAJECTORY, time
    store(point["position"], vector(command["position"]))
    store_quaternion(point["orientation"], from_yaw(command["yaw"]))
    store(point["velocity"], vector(command["velocity"]) if moves else ZERO)
    store(point["acceleration"], vector(command["acceleration"]) if moves else ZERO)
    point["yaw_rate"] = command["yaw_rate"] if moves else 0.0
    if moves:
        carry_on(point, setpoint["second"], command["horizon"])
    else:
        point["position"][2] = max(point["position"][2], 0.0)
        setpoint["second"] = point


@kernel
def take_command(controller: ControllerState, command: CommandRecord, time: int) -> None:
    """Write the controller's setpoint from a command of this tick."""
    setpoint, level = controller["setpoint"], command["level"]
    if level == levels.VELOCITY:
        set_velocity(setpoint, vector(command["velocity"]), command["yaw_rate"])
    elif level in (levels.ATTITUDE, levels.RATES):
        orientation = as_unit(quaternion(command["orientation"]))
        set_attitude(setpoint, level, orientation, vector(command["body_rates"]), command["thrust"])
    elif level in (levels.THROTTLE, levels.SPEEDS):
        setpoint["level"] = level
        for index in range(controller["allocation"]["count"]):
            setpoint["rotors"][index] = command["values"][index]
    else:
        is_far = jumps(setpoint, vector(command["position"]), controller["time"])
        setpoint["changed"] |= level == POSE or is_far
        _set_point(setpoint, command, time)
