"""What the world's schedule does to one camera, as a function of the world's time."""

import bisect
from collections.abc import Iterable

from quadsim_ros.kernel import nanoseconds
from quadsim_ros.specs.cameras import NamedCamera
from quadsim_ros.specs.world import Change

_NEVER = 2**62


class CameraFaults:
    """Times are in ns."""

    def __init__(self, camera: NamedCamera, schedule: Iterable[Change]) -> None:
        self._camera, self._times, self._modes = camera, list[int](), ["none"]
        for change in sorted(schedule, key=lambda change: change.time):
            if change.fault and change.fault.camera == camera.name.lower():
                self._times.append(nanoseconds(change.time))
                self._modes.append(change.fault.mode)
        self.ever_freezes = "freeze" in self._modes

    def mode_at(self, world_time: int) -> str:
        """One of "none", "dropout" and "freeze"."""
        return self._modes[bisect.bisect(self._times, world_time)]

    def next_frame(self, time: int, tick: int, started_at: int) -> int:
        """As the camera's own, but past any dropout. The flight began at that time of the world."""
        due = self._camera.next_frame(time, tick)
        while self.mode_at(started_at + due) == "dropout":
            following = bisect.bisect(self._times, started_at + due)
            if following == len(self._times):
                return _NEVER
            last_tick = (self._times[following] - started_at - 1) // tick * tick
            due = self._camera.next_frame(last_tick, tick)
        return due
