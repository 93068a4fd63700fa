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
    seeds,
    vehicle_list,
    whole_number,
)
from quadsim_ros.api.batch_controllers import Controllers
from quadsim_ros.api.simulator import State, periods_in
from quadsim_ros.control.setpoint import ATTITUDE, RATES, TRAJECTORY, VELOCITY
from quadsim_ros.errors import InputError
from quadsim_ros.events import Event, take_events
from quadsim_ros.formats.document import wrap
from quadsim_ros.formats.schema import read
from quadsim_ros.kernel import NANOSECONDS, Floats, Records
from quadsim_ros.maths.quaternions import IDENTITY
from quadsim_ros.maths.vectors import ZERO
from quadsim_ros.physics.conditions import change_records
from quadsim_ros.physics.geometry.shapes import shape_records
from quadsim_ros.physics.plant import PLANT, blank_plant
from quadsim_ros.physics.rotors import MOTOR_COMMAND
from quadsim_ros.physics.sensor_faults import check_faults
from quadsim_ros.physics.starting import START, seed_starts
from quadsim_ros.simulation.batch_stepping import (
    POSE,
    Indices,
    change_plants,
    hold_motors,
    start_plants,
)
from quadsim_ros.simulation.blanks import CHUNK, Blanks
from quadsim_ros.simulation.threads import share_out, usable_cores
from quadsim_ros.simulation.warm_up import prepare_kernels
from quadsim_ros.specs.settings import ControllerSettings, SimulatorSettings
from quadsim_ros.specs.world import STILL_AIR, Conditions, World, load_world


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
    """Any argument that describes a vehicle takes one value for all, or an array with one each.

    `model` is what each built-in controller takes its vehicle to be; by default, the truth.
    `controller` holds the parameters of the controller's node, such as {"max_tilt_deg": 45}.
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
        models = self.vehicles if model is None else vehicle_list("model", model, count)
        check_models(self.vehicles, models)
        timing = read(SimulatorSettings, wrap({"tick": tick, "physics_step": physics_step}, ""))
        self._tick, self._step = timing.tick, timing.physics_step
        settings = read(ControllerSettings, wrap(controller or {}, "controller"))
        self._threads = usable_cores() if threads is None else whole_number("threads", threads)
        self._threads = min(self._threads, count)

        rotor_counts = [len(each.rotors) for each in self.vehicles]
        self._fewest_rotors, self._most_rotors = min(rotor_counts), max(rotor_counts)
        self._air = change_records([self.world.conditions.over(STILL_AIR)], self._fewest_rotors)
        schedule = change_records(list(self.world.schedule), self._fewest_rotors)
        for sensors in {each.sensors for each in self.vehicles if each.sensors.absent}:
            check_faults(self.world.schedule, sensors)
        self._tables = (np.zeros(1, MOTOR_COMMAND), shape_records(self.world.obstacles), schedule)
        self._blank_plants = Blanks(
            self.vehicles, lambda each: blank_plant(each, self.world.gravity, self._step)
        )
        self._plants, self._starts = np.zeros(count, PLANT), np.zeros(count, START)
        self._controllers = Controllers(models, self.world.gravity, settings, timing, self._threads)
        self._motor_values = np.zeros((count, self._most_rotors))
        self._commands = [np.zeros(1, MOTOR_COMMAND) for _ in range(self._threads)]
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
        self._blank_plants.restore(self._plants, slots, slots)
        start_plants(self._plants, slots, starts, self._air, self._tables)
        self._controllers.reset(slots)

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
        """In the world frame."""
        self._hold_setpoints(VELOCITY, duration, velocity=velocity, yaw_rate=yaw_rate)

    def step_attitude(
        self,
        orientation: ArrayLike,
        thrust: ArrayLike,
        duration: float | None = None,
        *,
        body_rates: ArrayLike = ZERO,
    ) -> None:
        """`thrust` is in m/s^2, and `body_rates` are fed forward."""
        turn = {"orientation": orientations(orientation, len(self)), "body_rates": body_rates}
        self._hold_setpoints(ATTITUDE, duration, thrust=thrust, **turn)

    def step_rates(
        self, body_rates: ArrayLike, thrust: ArrayLike, duration: float | None = None
    ) -> None:
        self._hold_setpoints(RATES, duration, thrust=thrust, body_rates=body_rates)

    def set_conditions(self, which: ArrayLike | slice | None = None, **conditions: Any) -> None:
        """Change the `conditions` of a world file for some vehicles, or all, until their reset."""
        slots = chosen(which, len(self))
        rotor_count = self._plants["rotor_count"][slots].min(initial=self._most_rotors)
        change = change_records([read(Conditions, wrap(conditions, "set_conditions"))], rotor_count)
        change_plants(self._plants, slots, change, self._tables[2])

    def take_events(self) -> dict[int, list[Event]]:
        """What has happened to each vehicle since this was last called, or since its reset."""
        events: dict[int, list[Event]] = {}
        for journals in (self._plants["journal"], self._controllers.records["journal"]):
            for index in np.flatnonzero(journals["count"]).tolist():
                events.setdefault(index, []).extend(take_events(journals[index]))
        return {index: sorted(events[index]) for index in sorted(events)}

    @property
    def time(self) -> Floats:
        """Seconds since each vehicle's reset."""
        return self._plants["time"].astype(np.float64) / NANOSECONDS

    @property
    def state(self) -> State:
        """A copy, with a row per vehicle."""
        body = self._plants["body"]
        parts = (body[name].copy() for name in ("position", "velocity", "orientation", "rates"))
        position, velocity, orientation, rates = parts
        return State(position, velocity, orientation, rates, self._per_rotor("rotors", "speed"))

    @property
    def power(self) -> BatchPower:
        battery = self._plants["battery"]
        return BatchPower(
            voltage=np.array(battery["voltage"]),
            current=np.array(battery["current"]),
            charge=np.array(battery["charge"]),
            energy_wh=np.divide(battery["energy"], 3600),
            esc_currents=self._per_rotor("escs", "current"),
            esc_temperatures_c=self._per_rotor("escs", "temperature_c"),
        )

    @property
    def wind(self) -> Floats:
        return np.array(self._plants["wind"]["velocity"])

    @property
    def crashed(self) -> NDArray[np.bool_]:
        return np.array(self._plants["contact"]["crashed"])

    def _per_rotor(self, part: str, name: str) -> Floats:
        return np.array(self._plants[part][name][:, : self._most_rotors])

    def _check_clear(self, slots: Indices, starts: Records) -> None:
        """Try the starts on spare records, so that a refusal leaves the batch as it was."""
        spares = np.zeros(min(len(slots), CHUNK), PLANT)
        for begin in range(0, len(slots), CHUNK):
            vehicles, tried = slots[begin : begin + CHUNK], starts[begin : begin + CHUNK]
            places = np.arange(len(vehicles), dtype=np.int64)
            self._blank_plants.restore(spares, places, vehicles)
            if (stuck := start_plants(spares, places, tried, self._air, self._tables)) >= 0:
                raise InputError(
                    f"position: vehicle {vehicles[stuck]} is inside an obstacle, "
                    f"at {tried[stuck]['position'].tolist()}"
                )

    def _hold_motors(self, name: str, given: ArrayLike, duration: float | None) -> None:
        steps = periods_in(self._tick if duration is None else duration, "physics_step", self._step)
        self._motor_values[:] = numbers(name, given, len(self), (self._most_rotors,))
        shared = self._plants, self._motor_values, name == "throttle", self._tables, steps

        def work(thread: int, begin: int, end: int) -> None:
            hold_motors(begin, end, self._commands[thread], *shared)

        if steps:
            self._controllers.let_go()
            share_out(work, len(self), steps, self._threads)

    def _hold_setpoints(self, level: int, duration: float | None, **parts: ArrayLike) -> None:
        ticks = periods_in(self._tick if duration is None else duration, "tick", self._tick)
        self._controllers.fly(self._plants, self._tables, level, ticks, parts)
