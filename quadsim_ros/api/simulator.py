"""Simulator: the plant alone, stepped from Python."""

import math
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from quadsim_ros.api.arguments import periods_in, whole_steps
from quadsim_ros.errors import InputError
from quadsim_ros.events import Event
from quadsim_ros.formats.document import wrap
from quadsim_ros.formats.schema import convert, read, rules
from quadsim_ros.kernel import NANOSECONDS, Floats
from quadsim_ros.maths.quaternions import IDENTITY, quaternion
from quadsim_ros.maths.vectors import ZERO, vector
from quadsim_ros.physics.starting import Start, started_plant
from quadsim_ros.sensors.measurements import Measurements, measurements_from
from quadsim_ros.simulation.simulation import Simulation
from quadsim_ros.simulation.snapshots import PowerState, State, power_of, state_of
from quadsim_ros.simulation.tick import INTEGRATING, SENSING
from quadsim_ros.simulation.vehicle import SimulatedVehicle
from quadsim_ros.simulation.warm_up import prepare_kernels
from quadsim_ros.specs.settings import Initial, SimulatorSettings
from quadsim_ros.specs.vehicle import Vehicle, load_vehicle
from quadsim_ros.specs.world import Conditions, World, load_world

_USUAL_STEP = SimulatorSettings.tick


class Wrench(NamedTuple):
    """A force and a torque about the centre of mass, in the body frame."""

    force: Floats  # N
    torque: Floats  # N m


class Simulator:
    """One vehicle with no controller, stepped from Python.

    `vehicle` and `world` are presets, files or loaded objects. It starts at `position` (m; east,
    north, up) with `velocity` (m/s, in the world), `orientation` (x, y, z, w), `body_rates` and
    `rotor_speed` (rad/s), and `charge` (0 to 1). `seed` fixes the wind and the sensors' noise.
    `events` lists what has happened since the last reset.
    """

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
        command_delay: float = 0.0,
    ) -> None:
        self.vehicle = vehicle if isinstance(vehicle, Vehicle) else load_vehicle(vehicle)
        self.world = load_world(world)
        start = Start(
            position=vector(_finite("position", position, 3)),
            velocity=vector(_finite("velocity", velocity, 3)),
            orientation=quaternion(_finite("orientation", orientation, 4)),
            body_rates=vector(_finite("body_rates", body_rates, 3)),
            rotor_speed=max(_finite("rotor_speed", [rotor_speed], 1)[0], 0.0),
            charge=_setting(Initial, "charge", charge),
            seed=_setting(SimulatorSettings, "seed", seed),
        )
        if math.hypot(*start.orientation) < 1e-6:
            raise InputError("orientation: must not be zero; level is (0, 0, 0, 1)")
        if start.position[2] < 0:
            raise InputError("position: z is below the ground; up is positive")
        self._physics_step = _setting(SimulatorSettings, "physics_step", physics_step)
        delay = _setting(SimulatorSettings, "command_delay", command_delay)
        whole_steps("command_delay", delay, 1, self._physics_step, delay)
        self._first = started_plant(self.vehicle, self.world, start, self._physics_step, delay)
        self._seed, self._rotor_count = start.seed, len(self.vehicle.rotors)
        self._simulation = Simulation(self.world, _USUAL_STEP, stages=SENSING | INTEGRATING)
        self.reset()
        prepare_kernels()

    def reset(self) -> None:
        """Return to the start, with the world's conditions and nothing applied."""
        self._own = SimulatedVehicle(self._simulation, 0, self.vehicle, self._first, self._seed)
        self.events: list[Event] = []

    def step(self, rotor_speeds: ArrayLike, duration: float = _USUAL_STEP) -> None:
        """Hold a command, in rad/s per rotor, for a whole number of physics steps."""
        self._hold_motors("rotor_speeds", rotor_speeds, duration)

    def step_throttle(self, throttle: ArrayLike, duration: float = _USUAL_STEP) -> None:
        """The same, with 0 to 1 of each rotor's top speed at the present voltage."""
        self._hold_motors("throttle", throttle, duration)

    def set_conditions(self, **conditions: Any) -> None:
        """Change the `conditions` of a world file, such as wind=(3, 0, 0), until a reset."""
        self._own.change(read(Conditions, wrap(conditions, "set_conditions")))

    def apply(self, *, force: ArrayLike | None = None, torque: ArrayLike | None = None) -> None:
        """Push the vehicle, until this is called again or it is reset.

        `force` is in N in the world, at the centre of mass, and `torque` in N m in the body frame.
        The one that is left out stays as it is.
        """
        given = {"force": force, "torque": torque}
        checked = (each if each is None else _finite(name, each, 3) for name, each in given.items())
        self._simulation.apply(0, *checked)

    def _hold_motors(self, name: str, values: ArrayLike, duration: float) -> None:
        steps, command = periods_in(duration, "physics_step", self._physics_step), self._own.command
        command["values"][: self._rotor_count] = _finite(name, values, self._rotor_count)
        command["throttle"] = name == "throttle"
        if steps:  # the sensors run too, so that their noise is the same whether or not it is read
            self._own.run(SENSING | INTEGRATING, steps=steps)
            self.events += self._own.take_events()

    @property
    def time(self) -> float:
        """Seconds since the last reset."""
        return self._own.time / NANOSECONDS

    @property
    def state(self) -> State:
        """A copy: later steps do not change it."""
        return state_of(self._own.plant.state, self._rotor_count)

    @property
    def power(self) -> PowerState:
        """The pack and the ESCs, as a copy."""
        *pack, currents, temperatures = power_of(self._own.plant.state, self._rotor_count)
        voltage, current, charge, energy = map(float, pack)
        return PowerState(voltage, current, charge, energy, currents, temperatures)

    @property
    def sensors(self) -> Measurements:
        """Sensors are sampled once a step, so the step's duration is the IMU's period."""
        return measurements_from(self._own.sense())

    @property
    def wind(self) -> Floats:
        """The wind now, in m/s in the world."""
        return np.array(self._own.plant.state["wind"]["velocity"])

    def wrench(self) -> Wrench:
        """Force and torque in the body frame now, from everything but gravity and contact."""
        readings = self._own.read_truth()
        return Wrench(readings["force"].copy(), readings["torque"].copy())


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
