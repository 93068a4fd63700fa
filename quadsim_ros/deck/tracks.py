"""What the player plays: vehicles' motion, as arrays."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from quadsim_ros.bags.recording import SAME_INSTANT
from quadsim_ros.bags.worlds import WorldVersion
from quadsim_ros.deck.vehicle_view import Pose
from quadsim_ros.kernel import Floats
from quadsim_ros.specs.vehicle import Vehicle


def row_at(times: Floats, time: float) -> int:
    """The last row that is not later than `time`; -1 if there is none."""
    return int(np.searchsorted(times, time + SAME_INSTANT, side="right")) - 1


@dataclass(frozen=True, eq=False)
class Track:
    """One vehicle's unbroken motion. Each array has a row for each time, and at least one."""

    name: str
    vehicle: Vehicle
    time: Floats  # s, ascending
    position: Floats  # n x 3
    orientation: Floats  # n x 4: x, y, z, w
    rotor_speeds: Floats | None = None  # n x rotors, rad/s
    thrusts: Floats | None = None  # n x rotors, N; from the speeds, if left out
    plans: Sequence[tuple[float, Floats]] = ()  # each path, and the time from which it holds
    worlds: Sequence[WorldVersion] = (WorldVersion(),)
    jumps: Sequence[float] = ()  # the time of each sample to which it was moved
    # When a spawned vehicle comes and goes. Any other stands at its first or last sample.
    spawned_at: float = -math.inf
    gone_at: float = math.inf

    def exists_at(self, time: float) -> bool:
        """Whether the vehicle is in the world at that time."""
        return self.spawned_at <= time + SAME_INSTANT < self.gone_at

    def row(self, time: float) -> int:
        """The last row that is not later than `time`, or else the first."""
        return max(row_at(self.time, time), 0)

    def pose(self, time: float) -> Pose:
        """The last sample that is not later than `time`, without interpolation."""
        row = self.row(time)
        rotors = (None if part is None else part[row] for part in (self.rotor_speeds, self.thrusts))
        return Pose(float(self.time[row]), self.position[row], self.orientation[row], *rotors)

    def trail(self, start: float, end: float, most: int) -> Floats:
        """About `most` points of the path between two times, with a row of NaN at each jump."""
        first, last = self.row(start), self.row(end)
        stride = (last - first) // most + 1  # of fixed rows, or the trail would shimmer
        first -= first % stride
        after = np.searchsorted(self.time, self.jumps)
        after = after[(first < after) & (after <= last)]
        rows = np.unique(np.concatenate([np.arange(first, last, stride), after - 1, after, [last]]))
        points: Floats = np.insert(self.position[rows], np.searchsorted(rows, after), np.nan, 0)
        return points

    def plan(self, time: float) -> Floats | None:
        """The planned path, n x 3, that holds at `time`; None before the first."""
        made = (path for start, path in reversed(self.plans) if start <= time + SAME_INSTANT)
        return next(made, None)


class Tracks:
    """All that a player shows. Tracks of one name follow each other, as after a reset."""

    def __init__(self, tracks: Sequence[Track]) -> None:
        self.by_name: dict[str, list[Track]] = {}
        for track in tracks:
            self.by_name.setdefault(track.name, []).append(track)
        self.start = min(float(track.time[0]) for track in tracks)
        self.end = max(float(track.time[-1]) for track in tracks)

    def track_at(self, name: str, time: float) -> Track:
        """That vehicle's last track to start by `time`, or else its first."""
        tracks = self.by_name[name]
        return tracks[max(row_at(np.array([track.time[0] for track in tracks]), time), 0)]

    def ticks(self, name: str) -> Floats:
        """The times at which that vehicle has a sample; for a spawned one, at which any has."""
        if self.by_name[name][0].spawned_at == -math.inf:
            return np.concatenate([track.time for track in self.by_name[name]])
        return self._all_ticks

    @cached_property
    def _all_ticks(self) -> Floats:
        return np.unique(np.concatenate([t.time for each in self.by_name.values() for t in each]))
