"""The sense stage: every sensor in the registry, sampled on each tick whoever listens."""

from collections.abc import Callable
from typing import Annotated, Any, TypeAlias

from quadsim_ros.formats.schema import Vector
from quadsim_ros.kernel import Record, entry, kernel, layout
from quadsim_ros.maths.quaternions import to_body
from quadsim_ros.maths.vectors import add_scaled, vector
from quadsim_ros.physics.air import airspeed_of
from quadsim_ros.physics.forces import body_wrench
from quadsim_ros.physics.plant import Plant
from quadsim_ros.physics.rigid_body import Motion, motion_of, specific_force
from quadsim_ros.physics.sensor_faults import fault_rows
from quadsim_ros.physics.state import world_seconds
from quadsim_ros.sensors.description import Sensor, Setup, Truth
from quadsim_ros.sensors.faults import DROPOUT, Faults
from quadsim_ros.sensors.registry import SENSORS, Samples
from quadsim_ros.sensors.sampling import configure_sampler
from quadsim_ros.specs.vehicle import Vehicle
from quadsim_ros.specs.world import World

_STATES = {name: sensor.layouts[0] for name, sensor in SENSORS.items()}
SUITE = layout(first_span="f8", next_time="i8", **_STATES)
Suite: TypeAlias = Annotated[Record, SUITE]


def configure_suite(suite: Suite, vehicle: Vehicle, world: World, seed: int, tick: float) -> None:
    """Fill a blank SUITE. The tick, in s, is the span of the first sample."""
    suite["first_span"], hover_speed = tick, vehicle.hover_speed(World.gravity)
    setup = Setup(seed, world.origin.geodetic, world.magnetic_field_ut, hover_speed)
    for sensor in vehicle.sensors.simulated:
        state = suite[sensor.name]
        for key in state.dtype.names:
            if key == "sampler":
                configure_sampler(state[key], vars(sensor)["rate"], seed, sensor.name)
            elif hasattr(sensor, key):
                state[key] = getattr(sensor, key)
        sensor.configure(state, setup)


def _unrolled(sensor: type[Sensor], *others: type[Sensor]) -> Callable[..., None]:
    """A kernel that reads these sensors. Numba cannot loop over functions, so it is a chain."""
    name, read, (first, end) = sensor.name, sensor.read, fault_rows(sensor.name)
    read_others: Any = _unrolled(*others) if others else kernel(lambda *arguments: None)

    @kernel
    def read_sensors(suite: Suite, truth: Truth, faults: Faults, samples: Samples) -> None:
        fresh = read(suite[name], truth, faults[first:end], samples[name])
        for row in range(first, end):
            fresh = fresh and faults[row]["mode"] != DROPOUT
        samples[name]["fresh"] = fresh
        read_others(suite, truth, faults, samples)

    return read_sensors


_read_sensors = _unrolled(*SENSORS.values())


@kernel
def _specific_force(plant: Plant, motion: Motion) -> Vector:
    body, contact = plant.state["rigid_body"], plant.state["contact"]
    if contact["rested_all_tick"]:
        return to_body(motion.orientation, (0.0, 0.0, body["gravity"]))
    # Contact is averaged over the tick, so that even an impact integrates to the truth.
    contact_part = to_body(motion.orientation, vector(contact["velocity_change"]))
    free_part = specific_force(body, motion.rates, body_wrench(plant, motion, 0))
    return add_scaled(free_part, contact_part, 1.0 / plant.state["last_span"])


@entry
def sense(suite: Suite, plant: Plant, samples: Samples) -> None:
    """Read every sensor into `samples`. A second call at one time changes nothing."""
    state, time, count = plant.state, plant.state["time"], plant.model["rotor_count"]
    if time < suite["next_time"]:
        return
    suite["next_time"], motion = time + 1, motion_of(state["body"])
    truth = Truth(
        time,
        state["last_span"] if time > 0 else suite["first_span"],
        motion.position,
        motion.velocity,
        motion.orientation,
        motion.rates,
        _specific_force(plant, motion),
        airspeed_of(plant, motion),
        state["air"]["density"],
        state["rotors"][:count]["speed"],
        state["rotors"][:count]["angle"],
        plant.model["rotors"][:count]["handedness"],
        plant.scenery,
        world_seconds(state),
    )
    _read_sensors(suite, truth, state["faults"], samples)
