"""The sense stage: every sensor in the registry, sampled on each tick whoever listens."""

from collections.abc import Callable
from typing import Annotated, Any, TypeAlias

from quadsim_ros.formats.schema import Vector
from quadsim_ros.geometry.bodies import Bodies
from quadsim_ros.kernel import (
    Floats,
    Indices,
    Record,
    Records,
    entry,
    fixed_entry,
    kernel,
    layout,
    nanoseconds,
)
from quadsim_ros.maths.quaternions import to_body
from quadsim_ros.maths.seeding import source_code, start_stream
from quadsim_ros.maths.vectors import add_scaled, vector
from quadsim_ros.physics.air import airspeed_of
from quadsim_ros.physics.forces import body_wrench
from quadsim_ros.physics.plant import Plant
from quadsim_ros.physics.rigid_body import Motion, motion_of, specific_force
from quadsim_ros.physics.sensor_faults import fault_rows
from quadsim_ros.physics.state import STATE, PlantState, world_seconds
from quadsim_ros.sensors.description import PowerOn, Sensor, Setup, Truth
from quadsim_ros.sensors.faults import DROPOUT, Faults
from quadsim_ros.sensors.registry import SENSORS, Samples
from quadsim_ros.sensors.sampling import SAMPLER
from quadsim_ros.specs.sensors import Sensors
from quadsim_ros.specs.world import World

_STATES = {name: sensor.layouts[0] for name, sensor in SENSORS.items()}
_WITH_A_SAMPLER = layout(sampler=SAMPLER)  # and any other fields
_SENT = layout(**dict.fromkeys(SENSORS, "i8"))  # 1 ns after its sample was sent; 0 if it was not
_PRESENT = layout(**dict.fromkeys(SENSORS, "?"))
SUITE = layout(first_span="f8", next_time="i8", present=_PRESENT, sent_before=_SENT, **_STATES)
Suite: TypeAlias = Annotated[Record, SUITE]


def configure_suite(suite: Suite, sensors: Sensors, world: World, tick: float) -> None:
    """Fill the constants of a blank SUITE. The tick, in s, is the span of the first sample."""
    suite["first_span"], setup = tick, Setup(world.origin.geodetic, world.magnetic_field_ut)
    for sensor in (each for each in sensors.simulated if each.present):
        state, suite["present"][sensor.name] = suite[sensor.name], True
        for key in state.dtype.names:
            if key == "sampler":
                state[key]["period"] = nanoseconds(1 / vars(sensor)["rate"])
            elif hasattr(sensor, key):
                state[key] = getattr(sensor, key)
        sensor.configure(state, setup)


@kernel
def _do_nothing(*arguments: Any) -> None:
    pass


@kernel
def _seed_sampler(state: Annotated[Record, _WITH_A_SAMPLER], seed: int, source: int) -> None:
    start_stream(state["sampler"]["stream"], seed, source)


def _unrolled_starts(sensor: type[Sensor], *others: type[Sensor]) -> Callable[..., None]:
    """A kernel that starts these sensors, as a chain like that of `_unrolled`."""
    name, start, source = sensor.name, sensor.start, source_code(sensor.name)
    seed: Any = _seed_sampler if "sampler" in sensor.layouts[0].names else _do_nothing
    start_others: Any = _unrolled_starts(*others) if others else _do_nothing

    @kernel
    def start_sensors(suite: Suite, power_on: PowerOn) -> None:
        if suite["present"][name]:
            seed(suite[name], power_on.seed, source)
            start(suite[name], power_on)
        start_others(suite, power_on)

    return start_sensors


_start_sensors = _unrolled_starts(*SENSORS.values())


@kernel
def start_suite(suite: Suite, state: PlantState, seed: int, hover_speed: float) -> None:
    """Seed a configured SUITE, and draw its biases. `hover_speed` is as in PowerOn."""
    _start_sensors(suite, PowerOn(seed, hover_speed, vector(state["body"]["rates"])))


@fixed_entry
def start_suites(
    suites: Annotated[Records, SUITE],
    states: Annotated[Records, STATE],
    slots: Indices,
    seeds: Indices,
    hover_speeds: Floats,
) -> None:
    """`start_suite` in these slots. There is a seed and a hover speed for each of them."""
    for index, slot in enumerate(slots):
        start_suite(suites[slot], states[slot], seeds[index], hover_speeds[index])


def _unrolled(sensor: type[Sensor], *others: type[Sensor]) -> Callable[..., None]:
    """A kernel that reads these sensors. Numba cannot loop over functions, so it is a chain."""
    name, read, (first, end) = sensor.name, sensor.read, fault_rows(sensor.name)
    read_others: Any = _unrolled(*others) if others else _do_nothing

    @kernel
    def read_sensors(suite: Suite, truth: Truth, faults: Faults, samples: Samples) -> None:
        if suite["present"][name]:
            fresh = is_due = read(suite[name], truth, faults[first:end], samples[name])
            for row in range(first, end):
                fresh = fresh and faults[row]["mode"] != DROPOUT
            samples[name]["fresh"] = fresh
            if is_due:
                suite["sent_before"][name] = truth.time + 1 if fresh else 0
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
def sense(suite: Suite, plant: Plant, bodies: Bodies, slot: int, samples: Samples) -> None:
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
        bodies,
        slot,
    )
    _read_sensors(suite, truth, state["faults"], samples)
