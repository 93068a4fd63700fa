"""The sensors of a batch: each row's constants, their start from its seed, and their samples."""

import functools
from collections.abc import Sequence

import numpy as np

from quadsim_ros.api.blanks import Blanks, Memo, Sparse, distinct
from quadsim_ros.kernel import Indices
from quadsim_ros.sensors.measurements import BatchMeasurements, batch_measurements_from
from quadsim_ros.sensors.registry import SENSORS
from quadsim_ros.simulation.sensing import SUITE, configure_suite, start_suites
from quadsim_ros.simulation.simulation import Simulation, clear_rows
from quadsim_ros.simulation.tick import SENSING
from quadsim_ros.specs.sensors import Sensors
from quadsim_ros.specs.settings import SimulatorSettings
from quadsim_ros.specs.vehicle import Vehicle
from quadsim_ros.specs.world import World


class Suites:
    """The SUITE of each row."""

    def __init__(self, simulation: Simulation, vehicles: Sequence[Vehicle]) -> None:
        self._simulation, self._memo = simulation, Memo()
        kinds, row_of = distinct([vehicle.sensors for vehicle in vehicles])
        self._blanks = Blanks([self._blank(each) for each in kinds], row_of)
        self._hover_speeds = np.array(_hover_speeds(vehicles))
        self._shown_from = np.zeros(len(vehicles), np.int64)  # the oldest sample's time, in ns

    def set_vehicles(self, slots: Indices, vehicles: Sequence[Vehicle]) -> None:
        """Give these slots the sensors of other vehicles, from their next start."""
        sensors = (vehicle.sensors for vehicle in vehicles)
        blanks = [self._memo.get(functools.partial(self._blank, each), each) for each in sensors]
        self._blanks.replace(slots, blanks)
        self._hover_speeds[slots] = _hover_speeds(vehicles)

    def start(self, slots: Indices, seeds: Indices) -> None:
        """Power on the sensors of plants that have been started, with a seed for each."""
        data, states = self._simulation.data, self._simulation.plants.states
        self._blanks.restore(data.suites, slots)
        clear_rows(slots, data.samples)
        start_suites(data.suites, states, slots, seeds, self._hover_speeds[slots])
        self.forget_earlier(slots)

    def forget_earlier(self, slots: Indices | slice, also_now: bool = False) -> None:
        """Show no more of what these sent before the present instant."""
        self._shown_from[slots] = self._simulation.plants.states["time"][slots] + also_now

    def read(self) -> BatchMeasurements:
        """Each sensor's latest sample, unless that has been forgotten."""
        self._simulation.run_all(SENSING, 1, 1, 1)
        data = self._simulation.data
        fresh = {name: data.suites["sent_before"][name] > self._shown_from for name in SENSORS}
        return batch_measurements_from(data.samples, fresh)

    def _blank(self, sensors: Sensors) -> Sparse:
        # The first sample has no step before it, and takes the span that it has in a Simulator.
        records = np.zeros(1, SUITE)
        configure_suite(records[0], sensors, self._simulation.world, SimulatorSettings.tick)
        return Sparse.of(records)


def _hover_speeds(vehicles: Sequence[Vehicle]) -> list[float]:
    return [vehicle.hover_speed(World.gravity) for vehicle in vehicles]
