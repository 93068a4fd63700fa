"""One step of the whole plant: conditions, drive, forces, motion, contact, heat and charge."""

from typing import TypeAlias

from quadsim_ros.events import ERROR, event_code
from quadsim_ros.formats.schema import Vector
from quadsim_ros.kernel import Record, Records, entry, kernel
from quadsim_ros.maths.quaternions import store_quaternion, to_body, to_world
from quadsim_ros.maths.vectors import (
    ZERO,
    add,
    add_scaled,
    cross,
    dot,
    norm,
    scale,
    store,
    subtract,
    vector,
)
from quadsim_ros.physics.air import body_drag, feel_ground
from quadsim_ros.physics.battery import discharge
from quadsim_ros.physics.conditions import follow_schedule
from quadsim_ros.physics.contact.ideal_ground import lifts_off, stop_at_ground
from quadsim_ros.physics.contact.response import bounce, constrain, meets_something
from quadsim_ros.physics.contact.touchdown import crash, note_touch, watch_for_liftoff
from quadsim_ros.physics.drive import drive_rotors, heat_escs
from quadsim_ros.physics.rigid_body import (
    Motion,
    Wrench,
    advanced,
    derivative,
    motion_of,
    store_motion,
)
from quadsim_ros.physics.rotors import hub_force, reaction_torque, speed_after, spin, static_thrust
from quadsim_ros.physics.wind import update_wind

# What has no fixed size: the queue of delayed commands, the shapes, and the schedule.
Tables: TypeAlias = tuple[Records, Records, Records]

_FASTEST = 1e4  # m/s
_FASTEST_TURN = 1.0  # rad per step
_SPEED_SLACK = 1.0  # m/s, for an acceleration that reverses within a step
_TOO_FAST = event_code("crash", ERROR, "the motion is too fast for physics_step, so it is stopped")


@kernel
def airspeed_of(plant: Record, motion: Motion) -> Vector:
    return to_body(motion[2], subtract(motion[1], vector(plant["wind"]["velocity"])))


@kernel
def _thrust_wrench(plant: Record, half_steps: int) -> Wrench:
    """A short cut with no air and no rotor inertia, which keeps an interpreted run in real time."""
    force, torque = ZERO, ZERO
    for index in range(plant["rotor_count"]):
        rotor = plant["rotors"][index]
        thrust = static_thrust(rotor, speed_after(rotor, rotor["target"], half_steps))
        force = add_scaled(force, vector(rotor["axis"]), thrust)
        torque = add_scaled(torque, vector(rotor["torque_per_newton"]), thrust)
    return force, torque


@kernel
def body_wrench(plant: Record, motion: Motion, half_steps: int) -> Wrench:
    """Everything but gravity and contact, 0, 1 or 2 half steps from now."""
    if plant["only_thrust"]:
        return _thrust_wrench(plant, half_steps)
    air, rates, airspeed = plant["air"], motion[3], airspeed_of(plant, motion)
    force, torque = body_drag(air, airspeed, rates)
    spin_momentum = ZERO
    for index in range(plant["rotor_count"]):
        rotor = plant["rotors"][index]
        hub, axis = vector(rotor["position"]), vector(rotor["axis"])
        speed = speed_after(rotor, rotor["target"], half_steps)
        push = hub_force(rotor, air, speed, add(airspeed, cross(rates, hub)))
        force = add(force, push)
        torque = add_scaled(add(torque, cross(hub, push)), axis, reaction_torque(rotor, speed))
        spin_momentum = add_scaled(
            spin_momentum, axis, rotor["handedness"] * rotor["inertia"] * speed
        )
    return force, subtract(torque, cross(rates, spin_momentum))


@kernel
def _runge_kutta(plant: Record, start: Motion) -> Motion:
    body, step = plant["body"], plant["step"]
    stage, end = start, start
    for half_steps, weight, reach in ((0, 1.0, 0.5), (1, 2.0, 0.5), (1, 2.0, 1.0), (2, 1.0, 0.0)):
        slope = derivative(body, stage, body_wrench(plant, stage, half_steps))
        end = advanced(end, slope, weight * step / 6.0)
        stage = advanced(start, slope, reach * step)
    return end


@kernel
def _is_sane(motion: Motion, step: float) -> bool:
    """False also of NaN."""
    _, velocity, q, rates = motion
    unit = abs(dot(vector(q), vector(q)) + q[3] * q[3] - 1.0) < 0.5
    return unit and norm(velocity) < _FASTEST and norm(rates) * step < _FASTEST_TURN


@kernel
def _is_stable(start: Motion, end: Motion, step: float) -> bool:
    """Whether the step's mean velocity lies between its first and its last.

    Contact goes by those two, so a step that overshoots them would pass through the ground.
    """
    mean = scale(subtract(end[0], start[0]), 1.0 / step)
    between = dot(subtract(mean, start[1]), subtract(mean, end[1]))
    return between < _SPEED_SLACK * _SPEED_SLACK


@kernel
def free_motion(plant: Record) -> Motion:
    """Where the step would end with nothing in the way."""
    start = motion_of(plant["body"])
    end = _runge_kutta(plant, start)
    if _is_sane(end, plant["step"]) and _is_stable(start, end, plant["step"]):
        return end
    crash(plant, _TOO_FAST, 0.0)
    return start[0], ZERO, start[2], ZERO


@kernel
def _stays_on_ideal_ground(plant: Record) -> bool:
    body, contact = plant["body"], plant["contact"]
    start = motion_of(body)
    if not contact["resting"] or start[0][2] != 0.0:
        return False
    force = body_wrench(plant, start, 0)[0]
    if lifts_off(body, force):
        return False
    note_touch(plant, 0.0, 1.0)
    support = add_scaled(
        (0.0, 0.0, body["gravity"]), to_world(start[2], force), -1.0 / body["mass"]
    )
    _count_contact(contact, scale(support, plant["step"]))
    return True


@kernel
def _count_contact(contact: Record, velocity_change: Vector) -> None:
    store(contact["velocity_change"], add(vector(contact["velocity_change"]), velocity_change))


@kernel
def _move(plant: Record, shapes: Records) -> None:
    body, contact, envelope = plant["body"], plant["contact"], plant["collider"]["envelope"]
    start, footless = motion_of(body), envelope["first_shape"] > 0
    contact["touching"] = False
    if footless and _stays_on_ideal_ground(plant):
        return
    free = free_motion(plant)
    meets = meets_something(plant, shapes, free)
    if meets and bounce(plant):
        _count_contact(contact, subtract(vector(body["velocity"]), start[1]))
        free = free_motion(plant)
        meets = meets_something(plant, shapes, free)
    end = constrain(plant, free) if meets else free
    if footless:
        end = stop_at_ground(plant, end)
    _count_contact(contact, subtract(end[1], free[1]))
    envelope["clearance"] -= norm(subtract(end[0], start[0]))
    contact["resting"] = contact["touching"] and norm(end[1]) + norm(end[3]) == 0.0
    contact["rested_all_tick"] = contact["rested_all_tick"] and contact["resting"]
    store_motion(body, end)
    if contact["resting"] and meets:  # normalising again could move the last bit
        store_quaternion(body["orientation"], start[2])


@kernel
def _delayed(plant: Record, command: Record, queue: Records) -> Record:
    """Pass a command through a ring that is one slot longer than the delay in steps."""
    step = plant["time"] // plant["step_ns"]
    newest = queue[step % len(queue)]
    newest["throttle"] = command["throttle"]
    for index in range(plant["rotor_count"]):
        newest["values"][index] = command["values"][index]
    oldest: Record = queue[(step + 1) % len(queue)]
    return oldest


@kernel
def sense_surroundings(plant: Record, schedule: Records) -> None:
    follow_schedule(plant, schedule)
    update_wind(plant["wind"], plant["time"])
    feel_ground(plant)


@entry
def advance(plants: Records, commands: Records, tables: Tables, steps: int) -> None:
    plant, command = plants[0], commands[0]
    queue, shapes, schedule = tables
    contact = plant["contact"]
    store(contact["velocity_change"], ZERO)
    contact["rested_all_tick"] = contact["resting"]
    plant["last_span"] = max(steps, 1) * plant["step"]
    for _ in range(steps):
        drive_rotors(plant, _delayed(plant, command, queue) if len(queue) > 1 else command)
        _move(plant, shapes)
        for index in range(plant["rotor_count"]):
            spin(plant["rotors"][index], plant["step"])
        plant["time"] += plant["step_ns"]
        if plant["drive"]["modelled"]:
            heat_escs(plant)
            discharge(plant)
        watch_for_liftoff(plant)
        sense_surroundings(plant, schedule)
