"""The loops of a batch over its vehicles. The work is done by the single vehicle's kernels.

Each takes one vehicle through the whole call before the next, so that it stays in the cache.
"""

from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from quadsim_ros.control.cascade import CONTROLLER, control
from quadsim_ros.control.commands import (
    JUMP,
    carry_on,
    held_to_speed,
    set_attitude,
    set_velocity,
)
from quadsim_ros.control.reference import GUIDANCE
from quadsim_ros.control.setpoint import ATTITUDE, OFF, RATES, TRAJECTORY, VELOCITY
from quadsim_ros.kernel import Floats, Record, Records, entry, kernel, layout, threaded_entry
from quadsim_ros.maths.quaternions import (
    QUATERNION,
    as_unit,
    from_yaw,
    quaternion,
    store_quaternion,
)
from quadsim_ros.maths.vectors import VECTOR, ZERO, add_scaled, norm, store, subtract, vector
from quadsim_ros.physics.conditions import CHANGE, apply_change
from quadsim_ros.physics.geometry.shapes import SHAPE
from quadsim_ros.physics.plant import PLANT
from quadsim_ros.physics.rotors import MOTOR_COMMAND
from quadsim_ros.physics.starting import START, start_plant
from quadsim_ros.physics.stepping import Tables, advance, sense_surroundings
from quadsim_ros.sensors.truth import FEEDBACK, read_odometry, read_rotors

Indices: TypeAlias = NDArray[np.int64]

POSE = -1  # beside the controller's levels: a TRAJECTORY of one point that stands still
# Each level reads its own fields.
SETPOINT = layout(
    position=VECTOR,
    velocity=VECTOR,
    acceleration=VECTOR,
    yaw="f8",
    yaw_rate="f8",
    orientation=QUATERNION,
    body_rates=VECTOR,
    thrust="f8",
)
# What all vehicles share in one call. `horizon` is how long a moving point goes on, in s.
CALL = layout(level="i8", ticks="i8", steps_per_tick="i8", horizon="f8", max_speed="f8")

NO_GUIDANCE = np.zeros(1, GUIDANCE)


@entry
def start_plants(
    plants: Records, slots: Indices, starts: Records, air: Records, tables: Tables
) -> int:
    """Returns the first of `starts` that is inside an obstacle, or -1."""
    for index in range(len(slots)):
        if not start_plant(plants[slots[index]], starts[index], air[0], tables):
            return index
    return -1


@entry
def change_plants(plants: Records, slots: Indices, change: Records, schedule: Records) -> None:
    for slot in slots:
        apply_change(plants[slot], change[0])
        sense_surroundings(plants[slot], schedule)


@threaded_entry
def hold_motors(
    begin: int,
    end: int,
    command: Records,
    plants: Records,
    values: Floats,
    throttle: bool,
    tables: Tables,
    steps: int,
) -> None:
    """`command` is one MOTOR_COMMAND, for this thread to work in."""
    command[0]["throttle"] = throttle
    for index in range(begin, end):
        for rotor in range(plants[index]["rotor_count"]):
            command[0]["values"][rotor] = values[index, rotor]
        advance(plants[index : index + 1], command, tables, steps)


@kernel
def _jumps(order: Record, setpoint: Record, time: int) -> bool:
    first, second = order["first"], order["second"]
    start, span = vector(first["position"]), second["time"] - first["time"]
    share = min((time - first["time"]) / span, 1.0) if span > 0 else 1.0
    expected = add_scaled(start, subtract(vector(second["position"]), start), share)
    return norm(subtract(vector(setpoint["position"]), expected)) >= JUMP


@kernel
def _order_point(order: Record, setpoint: Record, call: Record, time: int) -> None:
    point, moves = order["first"], call["level"] == TRAJECTORY
    order["level"], point["time"] = TRAJECTORY, time
    store(point["position"], vector(setpoint["position"]))
    store_quaternion(point["orientation"], from_yaw(setpoint["yaw"]))
    store(point["velocity"], vector(setpoint["velocity"]) if moves else ZERO)
    store(point["acceleration"], vector(setpoint["acceleration"]) if moves else ZERO)
    point["yaw_rate"] = setpoint["yaw_rate"] if moves else 0.0
    if moves:
        carry_on(point, order["second"], call["horizon"])
    else:
        point["position"][2] = max(point["position"][2], 0.0)
        order["second"] = point


@kernel
def _take_setpoint(controller: Record, setpoint: Record, call: Record, time: int) -> None:
    """As the controller's node takes one message of that level."""
    order, level = controller["setpoint"], call["level"]
    if controller["level"] == OFF:  # its first tick, which may come after flight by other means
        controller["time"] = time
    order["changed"] = order["level"] != level
    if level == VELOCITY:
        velocity = held_to_speed(vector(setpoint["velocity"]), call["max_speed"])
        set_velocity(order, velocity, setpoint["yaw_rate"])
    elif level in (ATTITUDE, RATES):
        orientation, rates = quaternion(setpoint["orientation"]), vector(setpoint["body_rates"])
        set_attitude(order, level, as_unit(orientation), rates, setpoint["thrust"])
    else:
        order["changed"] = order["changed"] or _jumps(order, setpoint, controller["time"])
        _order_point(order, setpoint, call, time)


@threaded_entry
def hold_setpoints(
    begin: int,
    end: int,
    feedback: Records,
    command: Records,
    plants: Records,
    controllers: Records,
    setpoints: Records,
    calls: Records,
    guidance: Records,
    tables: Tables,
) -> None:
    """`feedback` is one FEEDBACK for this thread to work in, as `command` is one MOTOR_COMMAND."""
    call = calls[0]
    for index in range(begin, end):
        plant, one = plants[index], slice(index, index + 1)
        _take_setpoint(controllers[index], setpoints[index], call, plant["time"])
        for _ in range(call["ticks"]):
            read_odometry(plant, feedback[0]["odometry"])
            read_rotors(plant, feedback[0]["rotors"])
            control(controllers[one], plant["time"], feedback, guidance)
            command[0] = controllers[index]["command"]
            advance(plants[one], command, tables, call["steps_per_tick"])


def load_batch_kernels() -> None:
    """Call each on no vehicle at all."""
    plants, controllers = np.zeros(1, PLANT), np.zeros(1, CONTROLLER)
    command, change, slots = np.zeros(1, MOTOR_COMMAND), np.zeros(1, CHANGE), np.zeros(0, np.int64)
    tables = (command, np.zeros(1, SHAPE), change)
    start_plants(plants, slots, np.zeros(1, START), change, tables)
    change_plants(plants, slots, change, change)
    hold_motors(0, 0, command, plants, np.zeros((1, 1)), False, tables, 0)
    orders = np.zeros(1, SETPOINT), np.zeros(1, CALL), NO_GUIDANCE
    hold_setpoints(0, 0, np.zeros(1, FEEDBACK), command, plants, controllers, *orders, tables)
