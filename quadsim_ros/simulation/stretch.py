"""The logged ticks of one vehicle, read back as if each were the present."""

from collections.abc import Callable, Mapping
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from quadsim_ros.control.reference import Points
from quadsim_ros.events import Event
from quadsim_ros.geometry.bodies import Bodies
from quadsim_ros.kernel import Indices, nanoseconds
from quadsim_ros.mission.guide import NEVER
from quadsim_ros.physics.plant import Plant, plant_of
from quadsim_ros.physics.readings import READINGS, ReadingsArray, read_truth
from quadsim_ros.simulation.simulation import Simulation
from quadsim_ros.simulation.tick_log import LOG_ROWS, LoggedTicks
from quadsim_ros.specs.settings import SimulatorSettings


class MissionStatus(NamedTuple):
    """What mission/status says besides the GUIDANCE."""

    state: str
    off_track: str
    in_command: str


class Stretch:
    """One slot's log since it was last emptied, with what happened in Python meanwhile.

    Its arrays are views, which hold only until the vehicle flies on. Times are in ns.
    """

    def __init__(self, simulation: Simulation, slot: int, settings: SimulatorSettings) -> None:
        self._settings, self._log = settings, simulation.data.logs[slot]
        self._simulation, self._slot, plants = simulation, slot, simulation.plants
        # Its slots are the ticks.
        self._plants = plants._replace(
            model_indices=np.full(LOG_ROWS, plants.model_indices[slot]),
            states=self._log["states"],
            inputs=self._log["inputs"],
            journals=np.zeros(LOG_ROWS, plants.journals.dtype),
        )
        self.controlled_until = NEVER  # a tick at which a hook has failed gets no command
        self.events: list[tuple[Event, str]] = []  # each with the node that would have told it
        self.paths: list[tuple[int, Points]] = []  # each new plan, with when it was made

    def close(self, last: int) -> None:
        """Offer all up to that time, for reading."""
        times = self._log["states"]["time"][: self._log["count"]]
        count = int(np.searchsorted(times, last, side="right"))
        self.times, self.states = times[:count], self._log["states"][:count]
        self.commands = self._log["inputs"]["command"][:count]
        self.ticks: LoggedTicks = self._log["ticks"][:count]
        self.events = [each for each in self.events if nanoseconds(each[0].time) <= last]
        self.paths = [each for each in self.paths if each[0] <= last]

    def empty(self) -> None:
        """Make room for the next stretch."""
        self._log["count"], self.events, self.paths = 0, [], []

    @property
    def telemetry_rows(self) -> Indices:
        """Those of the ticks that have the topics at `telemetry_rate`."""
        return np.flatnonzero(self._settings.has_telemetry_at(self.times))

    @property
    def has_setpoint(self) -> NDArray[np.bool_]:
        """Whether each tick has a new setpoint."""
        is_new: NDArray[np.bool_] = self.ticks["guidance"]["now"]["time"] == self.times
        return is_new

    def plant(self, row: int) -> Plant:
        """The vehicle as it was at one of the ticks."""
        return plant_of(self._plants, row)

    def others(self, row: int) -> Bodies:
        """The other vehicles of its fleet, where they were at one of the ticks."""
        logs = self._simulation.data.logs
        return self._simulation.others(
            self._slot, logs["count"] > row, logs["states"]["body"][:, row]
        )

    def readings(self, rows: Indices) -> ReadingsArray:
        """The READINGS of these ticks."""
        readings = np.zeros(len(rows), READINGS)
        for index, row in enumerate(rows.tolist()):
            read_truth(self._plants, row, readings[index : index + 1])
        return readings


# It is given the stretch of each vehicle, by namespace.
Listener: TypeAlias = Callable[[Mapping[str, Stretch]], None]
