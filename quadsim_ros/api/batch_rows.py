"""All that a batch holds for each vehicle, and the calls that replace it: a reset, a restore."""

from collections.abc import Mapping, Sequence
from typing import Any

from numpy.typing import ArrayLike

from quadsim_ros.api.arguments import Vehicles, vehicle_list, whole_steps
from quadsim_ros.api.batch_controllers import Controllers
from quadsim_ros.api.batch_models import Models
from quadsim_ros.api.batch_sensors import Suites
from quadsim_ros.api.batch_starts import StoredStarts, change_starts, check_clear
from quadsim_ros.api.blanks import distinct
from quadsim_ros.api.snapshot import Snapshot, fitting, put, take
from quadsim_ros.formats.limits import MAX_ROTORS
from quadsim_ros.formats.schema import rules
from quadsim_ros.kernel import Indices
from quadsim_ros.physics.sensor_faults import silence_absent
from quadsim_ros.physics.starting import (
    Starts,
    first_conditions,
    start_plants,
)
from quadsim_ros.simulation.simulation import Simulation, clear_rows
from quadsim_ros.simulation.tick import CONTROLLING, ESTIMATING, INTEGRATING, SENSING
from quadsim_ros.simulation.warm_up import prepare_kernels
from quadsim_ros.specs.controller_settings import ControllerSettings
from quadsim_ros.specs.settings import SimulatorSettings
from quadsim_ros.specs.vehicle import Vehicle
from quadsim_ros.specs.world import World

_LONGEST_DELAY = rules(SimulatorSettings)["command_delay"][1].high
_PLACING = ("position", "orientation", "time")  # these can put a vehicle inside an obstacle


class Rows:
    """A Simulation, with each slot's model, controller, sensors and start. Reset them first."""

    def __init__(
        self,
        vehicles: Sequence[Vehicle],
        world: World,
        timing: SimulatorSettings,
        settings: ControllerSettings,
        has_sensors: bool,
    ) -> None:
        count, kinds, self.step = len(vehicles), distinct(vehicles)[0], timing.physics_step
        stages = ESTIMATING | CONTROLLING | INTEGRATING | SENSING * has_sensors
        self.simulation = Simulation(world, timing.tick, count, stages, len(kinds))
        self.models = Models(self.simulation, vehicles, self.step)
        self.controllers = Controllers(self.simulation, self.models, settings, self.step)
        self.suites = Suites(self.simulation, vehicles) if has_sensors else None
        self._starts = StoredStarts(count)
        self._conditions = first_conditions(world, MAX_ROTORS)
        self._lacks_sensors = any(each.sensors.removed for each in kinds)

    def reset(
        self,
        slots: Indices,
        start: Mapping[str, Any],
        vehicle: Vehicles | None,
        model: Vehicles | None,
        command_delay: ArrayLike | None,
    ) -> None:
        """As Batch.reset. Everything is checked before anything is changed."""
        count, rotor_counts = len(slots), self.models.rotor_counts
        vehicles = records = models = delays = None
        if vehicle is not None:
            vehicles = vehicle_list("vehicle", vehicle, count, "a reset of")
            records, rotor_counts = self.models.records(slots, vehicles), rotor_counts.copy()
            rotor_counts[slots] = [len(each.rotors) for each in vehicles]
        if model is not None:
            models = vehicle_list("model", model, count, "a reset of")
        if vehicles or models:
            self.controllers.check(slots, rotor_counts[slots], models)
        if command_delay is not None:
            delays = whole_steps("command_delay", command_delay, count, self.step, _LONGEST_DELAY)
        starts = self._starts.read(slots)
        change_starts(starts, start, slots, int(rotor_counts.max()), self.step)
        prepare_kernels(batch=True)
        if not count:
            return
        is_placed_anew = vehicles or any(start[name] is not None for name in _PLACING)
        if self.simulation.world.obstacles and is_placed_anew:
            check_clear(self.simulation, slots, starts, self._conditions, records)

        if vehicles and records:
            self.models.set_vehicles(slots, vehicles, records)
            self._lacks_sensors = self._lacks_sensors or any(v.sensors.removed for v in vehicles)
            if self.suites:
                self.suites.set_vehicles(slots, vehicles)
        if models:
            self.controllers.given_models[slots] = models
        if delays is not None:
            self.models.set_delays(slots, delays)
        self.controllers.stop(slots, bool(vehicles or models or delays is not None))
        self._start(slots, starts)

    def snapshot(self, slots: Indices) -> Snapshot:
        """As Batch.snapshot."""
        vehicles, controllers = self.models.vehicles[slots].tolist(), self.controllers.copy(slots)
        return take(self.simulation, slots, vehicles, controllers=controllers)

    def restore(self, snapshot: Snapshot, slots: Indices) -> None:
        """As Batch.restore."""
        contents = fitting(snapshot, self.simulation, slots, self.models.vehicles[slots].tolist())
        if contents.controllers:
            self.controllers.check_copy(contents.controllers, slots)
        if put(contents, self.simulation, slots) and self.suites:
            self.suites.start(slots, self._starts.read(slots)["seed"].copy())
        if self.suites:
            self.suites.forget_earlier(slots)
        self.controllers.restore(contents.controllers, slots)

    def _start(self, slots: Indices, starts: Starts) -> None:
        plants = self.simulation.plants
        self._starts.write(slots, starts, self.models.most_rotors)
        clear_rows(slots, plants.states, plants.inputs)
        plants.journals["count"][slots] = 0
        if self._lacks_sensors:
            faults = plants.states["faults"]
            for slot, vehicle in zip(slots.tolist(), self.models.vehicles[slots], strict=True):
                silence_absent(faults[slot], vehicle.sensors)
        start_plants(plants, slots, starts, self._conditions)
        if self.suites:
            self.suites.start(slots, starts["seed"].copy())
