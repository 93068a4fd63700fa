"""Keeps simulated time in step with the wall clock."""

import time
from collections.abc import Callable

from quadsim_ros.kernel import NANOSECONDS

WallClock = Callable[[], float]  # returns monotonic wall time, in s
_LARGEST_DEBT = 0.25  # s: after a longer hold-up, carry on from now instead of racing to catch up


class Pacer:
    """Paces to a real-time factor; 0 is unlimited.

    Deadlines count from one anchor, so that late wake-ups do not add up to a drift.
    """

    def __init__(self, factor: float, sim_time: int = 0, now: WallClock = time.monotonic) -> None:
        self.factor, self._now = factor, now
        self.anchor(sim_time)

    def anchor(self, sim_time: int) -> None:
        """Take `sim_time` (ns) to be due at this moment."""
        self._sim_time, self._wall_time = sim_time, self._now()

    def wait_for(self, sim_time: int) -> float:
        """Seconds of wall time until `sim_time` (ns) is due."""
        if self.factor == 0:
            return 0.0
        due = self._wall_time + (sim_time - self._sim_time) / NANOSECONDS / self.factor
        remaining = due - self._now()
        if remaining < -_LARGEST_DEBT:
            self.anchor(sim_time)
        return max(remaining, 0.0)
