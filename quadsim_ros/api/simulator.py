"""Simulator: the plant alone, stepped from Python."""

import math
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from quadsim_ros.errors import InputError
from quadsim_ros.events import Event
from quadsim_ros.formats.document import wrap
from quadsim_ros.formats.schema import convert, read, rules
from quadsim_ros.kernel import NANOSECONDS, Floats, nanoseconds
from quadsim_ros.maths.quaternions import IDENTITY, quaternion
from quadsim_ros.maths.vectors import ZERO, vector
from quadsim_ros.physics.plant import Plant, Start
from quadsim_ros.physics.rotors import MOTOR_COMMAND
from quadsim_ros.sensors.measurements import Measurements, measurements_from
from quadsim_ros.sensors.readings import TruthReader
from quadsim_ros.sensors.suite import SensorSuite
from quadsim_ros.simulation.warm_up import prepare_kernels
from quadsim_ros.specs.settings import Initial, SimulatorSettings, whole_periods
from quadsim_ros.specs.vehicle import Vehicle, load_vehicle
from quadsim_ros.specs.world import Conditions, World, load_world

_USUAL_STEP = SimulatorSettings.tick


@dataclass(frozen=True)
class State:
    position: Floats  # m; east, north, up
    velocity: Floats  # m/s, in the world
    orientation: Floats  # x, y, z, w; body to world
    body_rates: Floats  # rad/s; forward, left, up
    rotor_speeds: Floats  # rad/s


@dataclass(frozen=True)
class PowerState:
    voltage: float  # V at the terminals; 0 for an ideal supply
    current: float  # A drawn
    charge: float  # 0 to 1
    energy_wh: float  # drawn at the terminals so far
    esc_currents: Floats  # A
    esc_temperatures_c: Floats


class Wrench(NamedTuple):
    force: Floats  # N
    torque: Floats  # N m


class Simulator:
    def __init__(
        self,
        vehicle: str | Path | Vehicle = "rp1",
        *,
        world: str | Path | World = "empty",
        position: ArrayLike = ZERO,
        velocity: ArrayLike = ZERO,
        orientation: ArrayLike = IDENTITY,
        body_rates: ArrayLike = ZERO,
        rotor_speed: float = 0.0,
        charge: float = 1.0,
        seed: int = 0,
        physics_step: float = SimulatorSettings.physics_step,
    ) -> None:
        self.vehicle = vehicle if isinstance(vehicle, Vehicle) else load_vehicle(vehicle)
        self.world = load_world(world)
        self._start = Start(
            position=vector(_finite("position", position, 3)),
            velocity=vector(_finite("velocity", velocity, 3)),
            orientation=quaternion(_finite("orientation", orientation, 4)),
            body_rates=vector(_finite("body_rates", body_rates, 3)),
            rotor_speed=max(_finite("rotor_speed", [rotor_speed], 1)[0], 0.0),
            charge=_setting(Initial, "charge", charge),
            seed=_setting(SimulatorSettings, "seed", seed),
        )
        if math.hypot(*self._start.orientation) < 1e-6:
            raise InputError("orientation: must not be zero; level is (0, 0, 0, 1)")
        if self._start.position[2] < 0:
            raise InputError("position: z is below the ground; up is positive")
        self._physics_step = _setting(SimulatorSettings, "physics_step", physics_step)
        self._step_ns = nanoseconds(self._physics_step)
        self._command = np.zeros(1, MOTOR_COMMAND)
        self._truth = TruthReader()
        self.reset()
        prepare_kernels()

    def reset(self) -> None:
        self._plant = Plant(self.vehicle, self.world, self._start, self._physics_step)
        self._sensors = SensorSuite(self._plant, self.world, self._start.seed, _USUAL_STEP)
        self.events: list[Event] = []

    def step(self, rotor_speeds: ArrayLike, duration: float = _USUAL_STEP) -> None:
        """Hold a command, in rad/s per rotor, for a whole number of physics steps."""
        self._hold_motors("rotor_speeds", rotor_speeds, duration)

    def step_throttle(self, throttle: ArrayLike, duration: float = _USUAL_STEP) -> None:
        """The same, with 0 to 1 of each rotor's top speed at the present voltage."""
        self._hold_motors("throttle", throttle, duration)

    def set_conditions(self, **conditions: Any) -> None:
        """Change the `conditions` of a world file, such as wind=(3, 0, 0), until a reset."""
        self._plant.change(read(Conditions, wrap(conditions, "set_conditions")))

    def _hold_motors(self, name: str, values: ArrayLike, duration: float) -> None:
        count = len(self.vehicle.rotors)
        span = periods_in(duration, "physics_step", self._physics_step) * self._step_ns
        self._command["values"][0, :count] = _finite(name, values, count)
        self._command["throttle"] = name == "throttle"
        if span:
            self._sensors.update()  # so that the noise is the same whether or not it is read
            self.events += self._plant.update(self._plant.time + span, self._command)

    @property
    def time(self) -> float:
        return self._plant.time / NANOSECONDS

    @property
    def state(self) -> State:
        """A copy: later steps do not change it."""
        body, rotors = self._plant.record["body"], self._plant.record["rotors"]
        parts = (body[name].copy() for name in ("position", "velocity", "orientation", "rates"))
        position, velocity, orientation, rates = parts
        speeds = rotors["speed"][: len(self.vehicle.rotors)].copy()
        return State(position, velocity, orientation, rates, speeds)

    @property
    def power(self) -> PowerState:
        battery, escs = self._plant.record["battery"], self._plant.record["escs"]
        count = len(self.vehicle.rotors)
        return PowerState(
            voltage=float(battery["voltage"]),
            current=float(battery["current"]),
            charge=float(battery["charge"]),
            energy_wh=float(battery["energy"]) / 3600,
            esc_currents=escs["current"][:count].copy(),
            esc_temperatures_c=escs["temperature_c"][:count].copy(),
        )

    @property
    def sensors(self) -> Measurements:
        """Sensors are sampled once a step, so the step's duration is the IMU's period."""
        return measurements_from(self._sensors.update())

    @property
    def wind(self) -> Floats:
        return np.array(self._plant.record["wind"]["velocity"])

    def wrench(self) -> Wrench:
        """Force and torque in the body frame now, from everything but gravity and contact."""
        readings = self._truth.read(self._plant)
        return Wrench(readings["force"].copy(), readings["torque"].copy())


def periods_in(duration: float, name: str, period: float) -> int:
    """Both in s. `name` is the period's, for the refusal of anything but a whole number."""
    try:
        count = whole_periods(float(duration), period)
    except (TypeError, ValueError, OverflowError):
        count = None
    if count is None or not 0 <= count * nanoseconds(period) < 2**62:
        raise InputError(
            f"duration: {duration!r:.60} s is not a whole multiple of {name} ({period:g} s)"
        )
    return count


def _setting(spec: type, name: str, value: Any) -> Any:
    return convert(*rules(spec)[name], wrap(value, ""), name)


def _finite(name: str, given: ArrayLike, count: int) -> list[float]:
    try:
        values = np.asarray(given, dtype=float)
    except (TypeError, ValueError):
        values = np.empty(0)
    if values.shape != (count,) or not np.isfinite(values).all():
        raise InputError(f"{name}: expected {count} finite numbers, got {given!r}")
    numbers: list[float] = values.tolist()
    return numbers
