"""Makes plants, and puts each at its start: on the ground or in the air, with wind and charge."""

import math
from dataclasses import dataclass
from typing import Annotated, TypeAlias

import numpy as np

from quadsim_ros.errors import InputError
from quadsim_ros.events import JOURNAL
from quadsim_ros.formats.schema import Vector
from quadsim_ros.geometry.distances import distance_to_mesh
from quadsim_ros.geometry.rays import meet_mesh
from quadsim_ros.geometry.shapes import MESH
from quadsim_ros.kernel import Indices, Record, Records, fixed_entry, kernel, layout
from quadsim_ros.maths.quaternions import IDENTITY, QUATERNION, Quaternion, quaternion
from quadsim_ros.maths.vectors import UP, VECTOR, ZERO, store, vector
from quadsim_ros.physics.battery import open_circuit_voltage
from quadsim_ros.physics.changes import ChangeRecord, Changes, change_records
from quadsim_ros.physics.conditions import catch_up, change_conditions
from quadsim_ros.physics.mesh_touches import add_mesh_touches
from quadsim_ros.physics.model import MODEL, configure_model
from quadsim_ros.physics.obstacles import scenery_of, shape_names
from quadsim_ros.physics.placing import CLEAR, place
from quadsim_ros.physics.plant import Plant, Plants, plant_of
from quadsim_ros.physics.rigid_body import Motion
from quadsim_ros.physics.sensor_faults import check_faults, silence_absent
from quadsim_ros.physics.state import INPUTS, MOTOR_COMMAND, PER_ROTOR, STATE, TOUCHES
from quadsim_ros.physics.wind import start_wind
from quadsim_ros.specs.vehicle import Vehicle
from quadsim_ros.specs.world import STILL_AIR, World

START = layout(
    position=VECTOR,
    velocity=VECTOR,
    orientation=QUATERNION,
    body_rates=VECTOR,
    rotor_speed=PER_ROTOR,
    charge="f8",
    energy_wh="f8",
    esc_temperatures_c=PER_ROTOR,
    seed="i8",
    time="i8",
    world_time="i8",
)
StartRecord: TypeAlias = Annotated[Record, START]
Starts: TypeAlias = Annotated[Records, START]


@dataclass(frozen=True, kw_only=True)
class Start:
    """One vehicle's state at its start, and the seed of its wind."""

    position: Vector = ZERO
    velocity: Vector = ZERO
    orientation: Quaternion = IDENTITY
    body_rates: Vector = ZERO
    rotor_speed: float | tuple[float, ...] = 0.0
    charge: float = 1.0
    energy_wh: float = 0.0
    esc_temperatures_c: float | tuple[float, ...] = math.nan  # NaN is the air's
    seed: int = 0
    time: int = 0  # ns on its own clock: a whole number of physics steps
    world_time: int = 0  # ns, for one that joins a world which is under way


def blank_plants(world: World, slots: int, models: int, rotor_count: int) -> Plants:
    """Empty slots in a world. Its schedule may name only the first `rotor_count` rotors."""
    return Plants(
        np.zeros(models, MODEL),
        np.zeros(slots, np.int64),
        np.zeros(slots, STATE),
        np.zeros(slots, INPUTS),
        np.zeros((slots, 0), MOTOR_COMMAND),
        np.zeros(slots, JOURNAL),
        np.zeros(1, TOUCHES),
        scenery_of(world.obstacles),
        change_records(list(world.schedule), rotor_count),
    )


def started_plant(
    vehicle: Vehicle, world: World, start: Start, step: float, command_delay: float = 0.0
) -> Plant:
    """One vehicle at its start, to look at or to put into a simulation. Only meshes compile."""
    check_faults(world.schedule, vehicle)
    plant = plant_of(blank_plants(world, 1, 1, len(vehicle.rotors)), 0)
    configure_model(plant.model, vehicle, world.gravity, step, command_delay)
    silence_absent(plant.state["faults"], vehicle.sensors)
    starts = start_records(start, 1, len(vehicle.rotors))
    shape = _start(plant, starts[0], first_conditions(world, len(vehicle.rotors))[0])
    if shape != CLEAR:
        raise InputError(f"initial.position: {list(start.position)} is {inside(shape, world)}")
    if len(plant.scenery.triangles):
        _compile_mesh_code(plant)
    return plant


def _compile_mesh_code(plant: Plant) -> None:
    """Now, so that the flight does not wait for it when it first comes near a mesh."""
    shapes = plant.scenery.shapes
    mesh = shapes[int(np.argmax(shapes["kind"] == MESH))]
    meet_mesh(plant.scenery, mesh, ZERO, UP, 0.0)
    distance_to_mesh(plant.scenery, mesh, ZERO, 0.0, 0.0)
    add_mesh_touches(plant, 0.0, True)


def start_records(start: Start, count: int, rotor_count: int) -> Starts:
    """`count` copies, for vehicles that have so many rotors."""
    starts = np.zeros(count, START)
    for name, value in vars(start).items():
        is_per_rotor = START[name] == np.dtype(PER_ROTOR) and isinstance(value, tuple)
        if is_per_rotor and len(value) != rotor_count:
            raise InputError(
                f"initial.{name}: {len(value)} given; give one for all, "
                f"or one for each of the {rotor_count} rotors"
            )
        (starts[name][:, :rotor_count] if is_per_rotor else starts[name])[:] = value
    return starts


def inside(shape: int, world: World) -> str:
    """Where a vehicle is, in words, given the number of the shape that it is inside."""
    name = shape_names(world.obstacles)[shape]
    return f"inside an obstacle, {name}" if shape else f"below {name}"


def first_conditions(world: World, rotor_count: int) -> Changes:
    """One change that sets every condition, as the world starts."""
    return change_records([world.conditions.over(STILL_AIR)], rotor_count)


@kernel
def _start(plant: Plant, start: StartRecord, conditions: ChangeRecord) -> int:
    """Fill a blank state. Returns the number of a shape that the vehicle is inside, or CLEAR."""
    model, state, battery = plant.model, plant.state, plant.state["battery"]
    plant.inputs["active"], state["last_span"], battery["charge"] = True, model["step"], 1.0
    state["rigid_body"], state["started_at"] = model["body"], start["world_time"]
    state["time"], battery["energy"] = start["time"], start["energy_wh"] * 3600.0
    store(state["air"]["drag_area"], vector(model["aerodynamics"]["drag_area"]))
    if model["drive"]["modelled"]:
        battery["charge"] = start["charge"]
        battery["voltage"] = open_circuit_voltage(model["battery"], battery["charge"])
    for index in range(model["rotor_count"]):
        rotor, top_speed = state["rotors"][index], model["rotors"][index]["top_speed"]
        rotor["speed"] = rotor["target"] = min(start["rotor_speed"][index], top_speed)
        plant.inputs["command"]["values"][index] = start["rotor_speed"][index]
        rotor["thrust_share"] = rotor["ground_gain"] = 1.0
    position, velocity = vector(start["position"]), vector(start["velocity"])
    orientation, rates = quaternion(start["orientation"]), vector(start["body_rates"])
    shape = place(plant, Motion(position, velocity, orientation, rates))
    state["time"], state["changes_done"] = 0, 0
    start_wind(state["wind"], start["seed"], start["world_time"])
    change_conditions(plant, conditions)
    if start["time"] > 0:
        catch_up(plant, start["time"])
    for index in range(model["rotor_count"]):
        given, air = start["esc_temperatures_c"][index], state["air"]["temperature_c"]
        state["escs"][index]["temperature_c"] = air if math.isnan(given) else given
    return shape


@fixed_entry
def start_plants(
    plants: Plants, slots: Indices, starts: Starts, conditions: Changes
) -> tuple[int, int]:
    """Fill the blank states of these slots. Returns the first start inside a shape, and that shape.

    The shape is CLEAR if there is no such start.
    """
    for index in range(len(slots)):
        plant = plant_of(plants, slots[index])
        shape = _start(plant, starts[index], conditions[0])
        for age in range(plants.queues.shape[1]):
            plants.queues[slots[index], age] = plant.inputs["command"]
        if shape != CLEAR:
            return index, shape
    return 0, CLEAR
