"""Casts the sweeps of a vehicle's lidar. It only reads the simulation."""

from collections.abc import Sequence

import numpy as np

from quadsim_ros.geometry.bodies import BODY, Bodies
from quadsim_ros.kernel import NANOSECONDS, Floats, Records
from quadsim_ros.maths.randomness import STREAM
from quadsim_ros.sensors.lidar import Lidar
from quadsim_ros.sensors.lidar_patterns import BEAM, Beams
from quadsim_ros.sensors.lidar_sweep import ECHO, SWEEP, Sweep, Targets, cast_sweep
from quadsim_ros.simulation.simulation import Simulation
from quadsim_ros.specs.obstacle import Obstacle

# As Velodyne's driver packs them. `time` is in s from the start of the sweep.
POINT = np.dtype(
    [*((key, "f4") for key in ("x", "y", "z", "intensity")), ("ring", "u2"), ("time", "f4")]
)

_LUMA = (0.2126, 0.7152, 0.0722)
_GROUND, _UNCOLOURED, _BLACK = 0.3, 0.5, 0.05  # reflectivities


class Scan:
    """One sweep's beams and their ECHOes. `duration` is in s."""

    def __init__(self, beams: Beams, echoes: Records, duration: float) -> None:
        self.beams, self.echoes, self.duration = beams, echoes, duration

    def points(self) -> Records:
        """A POINT for each hit, in the lidar's frame as that was at the point's own time."""
        hits = np.flatnonzero(np.isfinite(self.echoes["range"]))
        points, ranges = np.zeros(len(hits), POINT), self.echoes["range"][hits]
        for axis, key in enumerate("xyz"):
            points[key] = self.beams["direction"][:, axis][hits] * ranges
        points["intensity"], points["ring"] = (
            self.echoes["intensity"][hits],
            self.beams["ring"][hits],
        )
        points["time"] = self.beams["phase"][hits] * self.duration
        return points


class Scanner:
    """For a vehicle's `effective` lidar, in one flight."""

    def __init__(self, simulation: Simulation, lidar: Lidar) -> None:
        self._simulation, self.lidar = simulation, lidar
        self._obstacles: Sequence[Obstacle] | None = None
        faults = (change.fault for change in simulation.world.schedule if change.fault)
        self.may_freeze = any((each.sensor, each.mode) == ("lidar", "freeze") for each in faults)
        self._sweep = b""
        self._scan: Scan | None = None

    def load_kernel(self) -> None:
        """So that the first sweep does not hold up a flight."""
        _cast(np.zeros(1, SWEEP), np.zeros(0, BEAM), self._targets_with(np.zeros(0, BODY)))

    def remember(self, sweep: Sweep, others: Bodies) -> None:
        """Keep what there is to see. If it `may_freeze`, call this for unwanted sweeps too."""
        if self._sweep != sweep.tobytes():
            self._sweep, self._scan = sweep.tobytes(), None
            self._targets = self._targets_with(others)

    def scan(self, sweep: Sweep, others: Bodies) -> Scan:
        """The same sweep again, as from a frozen lidar, gives the same scan."""
        self.remember(sweep, others)
        if not self._scan:
            beams = self.lidar.beams(int(sweep["start"]))
            echoes = _cast(np.array([sweep], SWEEP), beams, self._targets)
            self._scan = Scan(beams, echoes, sweep["duration"] / NANOSECONDS)
        return self._scan

    def _targets_with(self, others: Bodies) -> Targets:
        if self._obstacles is not self._simulation.world.obstacles:
            self._obstacles = self._simulation.world.obstacles
            self._reflectivities = _reflectivities(self._obstacles)
        return Targets(self._simulation.plants.scenery, self._reflectivities, others)


def _cast(sweeps: Records, beams: Beams, targets: Targets) -> Records:
    echoes = np.empty(len(beams), ECHO)
    cast_sweep(sweeps, beams, targets, np.zeros(1, STREAM), echoes)
    return echoes


def _reflectivities(obstacles: Sequence[Obstacle]) -> Floats:
    """Of the ground and of each obstacle: the lightness of its `colour`."""
    own = (np.dot(each.colour, _LUMA) if each.colour else _UNCOLOURED for each in obstacles)
    return np.maximum([_GROUND, *own], _BLACK)
