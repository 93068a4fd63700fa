"""Node `simulator` at the root of a fleet: its services, parameters, collisions and summary."""

import numpy as np

from quadsim_ros.errors import InputError
from quadsim_ros.kernel import nanoseconds
from quadsim_ros.nodes.sim.progress_log import ProgressLog
from quadsim_ros.nodes.sim.shared_simulator import SharedSimulator
from quadsim_ros.nodes.support.base import StackNode
from quadsim_ros.nodes.support.parameters import take_parameter, take_settings
from quadsim_ros.simulation.collisions import Collisions
from quadsim_ros.specs.settings import SimulatorSettings


class FleetNode(StackNode):
    """It has no vehicle of its own. A parameter set on it is set on every vehicle's node."""

    def __init__(self) -> None:
        super().__init__("simulator")
        awaited = take_parameter(self, "awaited")
        settings = take_settings(self, self._on_settings)
        self._tick = nanoseconds(settings.tick)
        self._shared = self.shared(SharedSimulator, self, settings)
        self._shared.serve_from(self)
        clock, announce = self._shared.clock, ProgressLog(self, settings.summary).conclude
        clock.ending.awaited, clock.ending.announce = list(awaited), announce
        clock.after_scoring = self._watch_collisions

    def _watch_collisions(self) -> None:
        vehicles = self._shared.vehicles
        if (time := next(iter(vehicles.values())).simulated.time) == 0:
            plants = {name: vehicle.simulated.plant for name, vehicle in vehicles.items()}
            self._collisions = Collisions(plants, self._tick)
        # Where each is, or where its flight ended.
        positions = [vehicle.scorecard.record["last_position"] for vehicle in vehicles.values()]
        for name, event in self._collisions.watch(time, np.array([positions])):
            vehicles[name].tell([event])

    def _on_settings(self, settings: SimulatorSettings, changed: set[str]) -> None:
        if refusals := self._shared.share(self, settings, changed):
            raise InputError("; ".join(refusals))
