"""Batch: the plants of many vehicles, and the calls that start, step and read them."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from quadsim_ros.api.arguments import (
    Vehicles,
    check_models,
    chosen,
    numbers,
    orientations,
    periods_in,
    seeds,
    vehicle_list,
    whole_number,
)
from quadsim_ros.api.blanks import CHUNK, Blanks, distinct
from quadsim_ros.control.commands import COMMAND, ONCE, POSE
from quadsim_ros.control.controller import configure_controller
from quadsim_ros.control.gains import Timing
from quadsim_ros.control.setpoint import ATTITUDE, RATES, TRAJECTORY, VELOCITY
from quadsim_ros.control.state import CONTROLLER
from quadsim_ros.errors import InputError
from quadsim_ros.events import Event, take_events
from quadsim_ros.formats.document import wrap
from quadsim_ros.formats.schema import read
from quadsim_ros.kernel import NANOSECONDS, Floats, Indices, Records
from quadsim_ros.maths.quaternions import IDENTITY
from quadsim_ros.maths.vectors import ZERO
from quadsim_ros.physics.changes import change_records
from quadsim_ros.physics.conditions import change_plants
from quadsim_ros.physics.model import configure_model
from quadsim_ros.physics.placing import CLEAR
from quadsim_ros.physics.sensor_faults import check_faults
from quadsim_ros.physics.starting import START, first_conditions, inside, seed_starts, start_plants
from quadsim_ros.simulation.simulation import Simulation, clear_rows
from quadsim_ros.simulation.snapshots import State, power_of, state_of
from quadsim_ros.simulation.threads import usable_cores
from quadsim_ros.simulation.tick import CONTROLLING, ESTIMATING, INTEGRATING
from quadsim_ros.simulation.warm_up import prepare_kernels
from quadsim_ros.specs.controller_settings import ControllerSettings
from quadsim_ros.specs.settings import SimulatorSettings
from quadsim_ros.specs.vehicle import Vehicle
from quadsim_ros.specs.world import Conditions, World, load_world

_UNDER_CONTROL = ESTIMATING | CONTROLLING | INTEGRATING
_SHAPES = {name: COMMAND[name].shape for name in COMMAND.names or ()}


@dataclass(frozen=True)
class BatchPower:
    """As PowerState, with a row per vehicle."""

    voltage: Floats
    current: Floats
    charge: Floats
    energy_wh: Floats
    esc_currents: Floats
    esc_temperatures_c: Floats


class Batch:
    """Many vehicles that do not meet, stepped together from arrays.

    Any argument that describes a vehicle takes one value for all, or an array with one each.
    `model` is what each built-in controller takes its vehicle to be; by default, the truth.
    `controller` holds the parameters of the controller's node, such as {"max_tilt_deg": 45}.
    The other arguments are those of Simulator.
    """

    def __init__(
        self,
        vehicle: Vehicles = "rp1",
        count: int | None = None,
        *,
        world: str | Path | World = "empty",
        position: ArrayLike = ZERO,
        velocity: ArrayLike = ZERO,
        orientation: ArrayLike = IDENTITY,
        body_rates: ArrayLike = ZERO,
        rotor_speed: ArrayLike = 0.0,
        charge: ArrayLike = 1.0,
        seed: ArrayLike = 0,
        physics_step: float = SimulatorSettings.physics_step,
        tick: float = SimulatorSettings.tick,
        model: Vehicles | None = None,
        controller: Mapping[str, Any] | None = None,
        threads: int | None = None,
    ) -> None:
        count = None if count is None else whole_number("count", count)
        self.vehicles = tuple(vehicle_list("vehicle", vehicle, count))
        self.world = load_world(world)
        count = len(self.vehicles)
        self._models = self.vehicles if model is None else vehicle_list("model", model, count)
        check_models(self.vehicles, self._models)
        timing = read(SimulatorSettings, wrap({"tick": tick, "physics_step": physics_step}, ""))
        self._tick, self._step = timing.tick, timing.physics_step
        self._steps_per_tick = round(self._tick / self._step)
        self._settings = read(ControllerSettings, wrap(controller or {}, "controller"))
        threads = usable_cores() if threads is None else whole_number("threads", threads)
        self._threads = min(threads, count)

        kinds, model_indices = distinct(self.vehicles)
        self._rotor_counts = np.array([len(each.rotors) for each in kinds])[model_indices]
        fewest_rotors, self._most_rotors = self._rotor_counts.min(), int(self._rotor_counts.max())
        self._conditions = first_conditions(self.world, fewest_rotors)
        change_records(list(self.world.schedule), fewest_rotors)  # refuses a rotor that one lacks
        for sensors in {each.sensors for each in kinds if each.sensors.absent}:
            check_faults(self.world.schedule, sensors)
        self._simulation = Simulation(self.world, self._tick, count, _UNDER_CONTROL, len(kinds))
        self._plants, self._starts = self._simulation.plants, np.zeros(count, START)
        self._plants.model_indices[:] = model_indices
        for record, each in zip(self._plants.models, kinds, strict=True):
            configure_model(record, each, self.world.gravity, self._step)
        self._states, self._controllers = self._plants.states, self._simulation.data.controllers
        self._simulation.data.commands["orientation"] = IDENTITY
        # Controllers cost time and memory, so they are made for the first setpoint.
        self._blank_controllers: Blanks | None = None
        self._is_under_control = False
        self.reset(
            position=position,
            velocity=velocity,
            orientation=orientation,
            body_rates=body_rates,
            rotor_speed=rotor_speed,
            charge=charge,
            seed=seed,
        )

    def __len__(self) -> int:
        return len(self.vehicles)

    def reset(
        self,
        which: ArrayLike | slice | None = None,
        *,
        position: ArrayLike | None = None,
        velocity: ArrayLike | None = None,
        orientation: ArrayLike | None = None,
        body_rates: ArrayLike | None = None,
        rotor_speed: ArrayLike | None = None,
        charge: ArrayLike | None = None,
        seed: ArrayLike | None = None,
    ) -> None:
        """Start some vehicles again, by index or by mask, or else all.

        What is given, with a row for each of those, becomes their start from now on.
        """
        slots = chosen(which, len(self))
        starts, count = self._starts[slots], len(slots)
        vectors = {"position": position, "velocity": velocity, "body_rates": body_rates}
        for name, given in vectors.items():
            if given is not None:
                starts[name] = numbers(name, given, count, (3,))
        if orientation is not None:
            starts["orientation"] = orientations(orientation, count)
        if rotor_speed is not None:
            starts["rotor_speed"] = np.maximum(numbers("rotor_speed", rotor_speed, count, ()), 0.0)
        if charge is not None:
            starts["charge"] = numbers("charge", charge, count, (), 0, 1)
        if seed is not None:
            seed_starts(starts, seeds(seed, slots))
        if len(below := slots[starts["position"][:, 2] < 0]):
            raise InputError(f"position: vehicle {below[0]} is below the ground; up is positive")
        prepare_kernels(batch=True)
        if self.world.obstacles and (position is not None or orientation is not None):
            self._check_clear(slots, starts)
        self._starts[slots] = starts
        clear_rows(slots, self._states, self._plants.inputs)
        self._plants.journals["count"][slots] = 0
        start_plants(self._plants, slots, starts, self._conditions)
        if self._blank_controllers:
            self._blank_controllers.restore(self._controllers, slots)

    def step(self, rotor_speeds: ArrayLike, duration: float | None = None) -> None:
        """Hold a command, in rad/s per rotor, for a tick or any whole number of physics steps."""
        self._hold_motors("rotor_speeds", rotor_speeds, duration)

    def step_throttle(self, throttle: ArrayLike, duration: float | None = None) -> None:
        """The same, with 0 to 1 of each rotor's top speed at the present voltage."""
        self._hold_motors("throttle", throttle, duration)

    def step_pose(
        self, position: ArrayLike, duration: float | None = None, *, yaw: ArrayLike = 0.0
    ) -> None:
        """Go there smoothly and hold, under the built-in controller, for a number of ticks."""
        self._hold_setpoints(POSE, duration, position=position, yaw=yaw)

    def step_trajectory(
        self,
        position: ArrayLike,
        duration: float | None = None,
        *,
        velocity: ArrayLike = ZERO,
        acceleration: ArrayLike = ZERO,
        yaw: ArrayLike = 0.0,
        yaw_rate: ArrayLike = 0.0,
    ) -> None:
        """Track a point that is at `position` now, and moves on as the rest says."""
        motion = {"velocity": velocity, "acceleration": acceleration, "yaw_rate": yaw_rate}
        self._hold_setpoints(TRAJECTORY, duration, position=position, yaw=yaw, **motion)

    def step_velocity(
        self, velocity: ArrayLike, duration: float | None = None, *, yaw_rate: ArrayLike = 0.0
    ) -> None:
        """Hold a velocity in m/s in the world, and a yaw rate in rad/s."""
        self._hold_setpoints(VELOCITY, duration, velocity=velocity, yaw_rate=yaw_rate)

    def step_attitude(
        self,
        orientation: ArrayLike,
        thrust: ArrayLike,
        duration: float | None = None,
        *,
        body_rates: ArrayLike = ZERO,
    ) -> None:
        """Hold an orientation (x, y, z, w) and a thrust in m/s^2. `body_rates` are fed forward."""
        turn = {"orientation": orientations(orientation, len(self)), "body_rates": body_rates}
        self._hold_setpoints(ATTITUDE, duration, thrust=thrust, **turn)

    def step_rates(
        self, body_rates: ArrayLike, thrust: ArrayLike, duration: float | None = None
    ) -> None:
        """Hold body rates in rad/s and a thrust in m/s^2, under the built-in rate loop."""
        self._hold_setpoints(RATES, duration, thrust=thrust, body_rates=body_rates)

    def set_conditions(self, which: ArrayLike | slice | None = None, **conditions: Any) -> None:
        """Change the `conditions` of a world file for some vehicles, or all, until their reset."""
        slots = chosen(which, len(self))
        rotor_count = self._rotor_counts[slots].min(initial=self._most_rotors)
        change = change_records([read(Conditions, wrap(conditions, "set_conditions"))], rotor_count)
        change_plants(self._plants, slots, change)

    def apply(
        self,
        which: ArrayLike | slice | None = None,
        *,
        force: ArrayLike | None = None,
        torque: ArrayLike | None = None,
    ) -> None:
        """Push some vehicles, or all, until this is called again or they are reset.

        `force` is in N in the world, at the centre of mass, and `torque` in N m in the body frame:
        one for all, or a row for each of those. The one that is left out stays as it is.
        """
        if force is None and torque is None:
            raise InputError("apply: give force= or torque=; its first argument chooses vehicles")
        slots, given = chosen(which, len(self)), {"force": force, "torque": torque}
        checked = (
            v if v is None else numbers(name, v, len(slots), (3,)) for name, v in given.items()
        )
        self._simulation.apply(slots, *checked)

    def take_events(self) -> dict[int, list[Event]]:
        """What has happened to each vehicle since this was last called, or since its reset."""
        events: dict[int, list[Event]] = {}
        controllers = self._controllers if self._blank_controllers else self._controllers[:0]
        for journals in (self._plants.journals, controllers["journal"]):
            for index in np.flatnonzero(journals["count"]).tolist():
                taken = take_events(journals[index], self._simulation.shape_names)
                events.setdefault(index, []).extend(taken)
        return {index: sorted(events[index]) for index in sorted(events)}

    @property
    def time(self) -> Floats:
        """Seconds since each vehicle's reset."""
        return self._states["time"].astype(np.float64) / NANOSECONDS

    @property
    def state(self) -> State:
        """A copy, with a row per vehicle."""
        return state_of(self._states, self._most_rotors)

    @property
    def power(self) -> BatchPower:
        """The packs and the ESCs: a copy, with a row per vehicle."""
        return BatchPower(*power_of(self._states, self._most_rotors))

    @property
    def wind(self) -> Floats:
        """The wind at each vehicle, in m/s in the world."""
        return np.array(self._states["wind"]["velocity"])

    @property
    def crashed(self) -> NDArray[np.bool_]:
        """Whether each vehicle has crashed since its reset."""
        return np.array(self._states["contact"]["crashed"])

    def _check_clear(self, slots: Indices, starts: Records) -> None:
        """Try the starts in spare slots, so that a refusal leaves the batch as it was."""
        plants = self._plants
        for begin in range(0, len(slots), CHUNK):
            vehicles, tried = slots[begin : begin + CHUNK], starts[begin : begin + CHUNK]
            spares = plants._replace(
                model_indices=plants.model_indices[vehicles],
                states=np.zeros(len(tried), plants.states.dtype),
                inputs=plants.inputs[vehicles],
                journals=plants.journals[vehicles],
            )
            places = np.arange(len(tried), dtype=np.int64)
            stuck, shape = start_plants(spares, places, tried, self._conditions)
            if shape != CLEAR:
                raise InputError(
                    f"position: vehicle {vehicles[stuck]} is {inside(shape, self.world)}, "
                    f"at {tried[stuck]['position'].tolist()}"
                )

    def _hold_motors(self, name: str, given: ArrayLike, duration: float | None) -> None:
        steps = periods_in(self._tick if duration is None else duration, "physics_step", self._step)
        command, count = self._plants.inputs["command"], self._most_rotors
        command["values"][:, :count] = numbers(name, given, len(self), (count,))
        command["throttle"] = name == "throttle"
        if steps:
            self._is_under_control = False  # so the next setpoint starts the controllers afresh
            self._simulation.run_all(INTEGRATING, 1, steps, self._threads)

    def _hold_setpoints(self, level: int, duration: float | None, **parts: ArrayLike) -> None:
        ticks = periods_in(self._tick if duration is None else duration, "tick", self._tick)
        commands, count = self._simulation.data.commands, len(self)
        for name, given in parts.items():
            commands[name] = numbers(name, given, count, _SHAPES[name])
        if not ticks:
            return
        if not self._is_under_control:
            self._blank_controllers = self._blank_controllers or Blanks(self._models, self._blank)
            self._blank_controllers.restore(self._controllers, chosen(None, count))
            self._controllers["time"], self._is_under_control = self._states["time"], True
        commands["use"].fill(ONCE)
        commands["level"].fill(level)
        commands["horizon"].fill(max(self._settings.command_timeout, ticks * self._tick))
        self._simulation.run_all(_UNDER_CONTROL, ticks, self._steps_per_tick, self._threads)

    def _blank(self, model: Vehicle) -> Records:
        if len(model.rotors) < 4:
            raise InputError(
                f"{model.name} cannot follow setpoints: thrust, roll, pitch and yaw need 4 rotors, "
                f"and it has {len(model.rotors)}"
            )
        records, timing = np.zeros(1, CONTROLLER), Timing(tick=self._tick)
        configure_controller(records[0], model, self.world.gravity, self._settings, timing)
        return records
