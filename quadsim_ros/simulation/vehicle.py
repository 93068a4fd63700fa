"""One vehicle in a slot of a simulation, with its sensors."""

from typing import Any

import numpy as np

from quadsim_ros.events import Event, take_events
from quadsim_ros.kernel import NANOSECONDS, Record
from quadsim_ros.physics.changes import change_records
from quadsim_ros.physics.conditions import change_conditions
from quadsim_ros.physics.plant import Plant, plant_of
from quadsim_ros.physics.readings import READINGS, read_truth
from quadsim_ros.simulation.score import TRACE_ROWS, Scorecard
from quadsim_ros.simulation.sensing import configure_suite
from quadsim_ros.simulation.setup.scene import Scene
from quadsim_ros.simulation.simulation import Simulation
from quadsim_ros.simulation.tick import IS_OVER, SCORING, SENSING, Estimators, run_ticks
from quadsim_ros.specs.vehicle import Vehicle
from quadsim_ros.specs.world import Conditions


class SimulatedVehicle:
    """It takes the slot over, as a copy of `start`. `seed` is that of its sensors."""

    def __init__(
        self, simulation: Simulation, slot: int, spec: Vehicle, start: Plant, seed: int
    ) -> None:
        self.simulation, self.slot, self.spec = simulation, slot, spec
        simulation.place(slot, start)
        tick = simulation.tick / NANOSECONDS
        configure_suite(simulation.data.suites[slot], spec, simulation.world, seed, tick)
        self._steps_per_tick = simulation.tick // int(start.model["step_ns"])
        self._estimators: Estimators | None = None
        self._readings = np.zeros(1, READINGS)
        self._make_views()

    def __setstate__(self, state: dict[str, Any]) -> None:
        """In a deep copy or a pickle, a view would no longer lead to its array."""
        vars(self).update(state)
        self._make_views()

    def _make_views(self) -> None:
        self.plant = plant_of(self.simulation.plants, self.slot)
        self.command: Record = self.plant.inputs["command"]
        self.samples: Record = self.simulation.data.samples[self.slot]
        self._reading: Record = self._readings[0]

    @property
    def time(self) -> int:
        """In ns since its start."""
        return int(self.plant.state["time"])

    def run(self, stages: int, ticks: int = 1, *, steps: int = 0, then: int = 0) -> int:
        """As `run_ticks`. `steps` replaces the number of physics steps in a tick."""
        plants, data, slot = self.simulation.plants, self.simulation.data, self.slot
        steps = steps or self._steps_per_tick
        return run_ticks(plants, data, self._estimators, slot, slot + 1, stages, ticks, steps, then)

    def sense(self) -> Record:
        """This tick's SAMPLES, which the next tick overwrites."""
        self.run(SENSING)
        return self.samples

    def read_truth(self) -> Record:
        """One READINGS record, which the next call overwrites."""
        read_truth(self.simulation.plants, self.slot, self._readings)
        return self._reading

    def change(self, conditions: Conditions) -> None:
        """Set those of the conditions that are not None, from now on."""
        change_conditions(self.plant, change_records([conditions], len(self.spec.rotors))[0])

    def restore_drag_area(self) -> None:
        """Undo a change of the condition `drag_area`."""
        self.plant.state["air"]["drag_area"] = self.plant.model["aerodynamics"]["drag_area"]

    def take_events(self) -> list[Event]:
        """What has happened to it since the last call."""
        return take_events(self.plant.journal)


class ScoredVehicle(SimulatedVehicle):
    """The vehicle of a scene, scored against the GUIDANCE in its slot."""

    def __init__(
        self, simulation: Simulation, slot: int, scene: Scene, keep_trace: bool = False
    ) -> None:
        settings, data = scene.settings, simulation.data
        spec, seed = scene.true_vehicle, settings.seed_of_sensors
        super().__init__(simulation, slot, spec, scene.at_start, seed)
        score, trace = data.scores[slot], data.traces[slot]
        self.scorecard = Scorecard(score, trace, self.plant, scene, keep_trace)

    def score(self) -> bool:
        """Score this tick. True if the flight ends with it."""
        if self.scorecard.record["rows"] == TRACE_ROWS:
            self.scorecard.empty_buffer()
        return self.run(SCORING) == IS_OVER
