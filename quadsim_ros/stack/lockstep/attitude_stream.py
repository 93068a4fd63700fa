"""command/attitude as the autopilot: when its commands act, and when the controller waits."""

import time
from collections.abc import Callable

from quadsim_ros.control.arbiter import Arbiter
from quadsim_ros.control.outside_commands import Command
from quadsim_ros.kernel import NANOSECONDS
from quadsim_ros.stack.config import StackConfig
from quadsim_ros.stack.lockstep.pacing import WallClock
from quadsim_ros.stack.lockstep.waiting import EXPLAIN_AFTER

NO_COMMAND = "none"  # the frame_id on sim/attitude for a period that brought none
_KEPT = 16


class AttitudeStream:
    """In lockstep there is one command for each setpoint, with its stamp. Others are ignored.

    With `control_period` there is one for each period instead, which the simulator has picked.
    `config` returns the newest, since lockstep may be turned off in flight.
    """

    def __init__(
        self,
        config: Callable[[], StackConfig],
        arbiter: Arbiter,
        warn_rarely: Callable[[str, str], None],
        now: WallClock = time.monotonic,
    ) -> None:
        self._config, self._arbiter, self._warn, self._now = config, arbiter, warn_rarely, now
        self.is_the_autopilot = self._config().autopilot == "external_attitude"
        self._heard: dict[int, Command | None] = {}
        self._has_begun = False
        self._due, self._due_since = -1, 0.0
        if self.is_the_autopilot:
            arbiter.arm(False)  # so that the mission does not fly it meanwhile

    def hear(self, stamp: int, command: Command | None) -> None:
        """Keep a command until its tick; None stands for a period that brought none."""
        if not self._config().lockstep:
            self._heard.clear()
        self._heard.setdefault(stamp, command)
        if len(self._heard) > _KEPT:
            del self._heard[next(stale for stale in self._heard if stale != self._due)]

    def is_awaited(self, stamp: int, setpoint_stamp: int) -> bool:
        """Whether the controller must wait for a command before it answers that tick."""
        config = self._config()
        if period := config.control_period:
            self._due = stamp - stamp % period
            return stamp == self._due and stamp not in self._heard
        expected = self._has_begun or config.waits_for_autopilot
        if not self.is_the_autopilot or not (expected or self._heard):
            return False
        if not config.lockstep:
            return not (self._has_begun or self._heard)
        if stamp != setpoint_stamp:
            return False
        if stamp != self._due:
            self._due, self._due_since = stamp, self._now()
        if stamp not in self._heard and self._now() - self._due_since > EXPLAIN_AFTER:
            seen = ", ".join(f"{other / NANOSECONDS:.9g}" for other in list(self._heard)[-3:])
            self._warn(
                "attitude",
                f"waiting for command/attitude stamped {stamp / NANOSECONDS:.9g} s (stamps seen: "
                f"{seen or 'none'}); copy the stamp of each mission/setpoint, "
                "set control_period for a node on a timer, or turn lockstep off",
            )
        return stamp not in self._heard

    def pass_on(self, stamp: int) -> None:
        """Give the tick's command to the arbiter as the tick is answered. The first one arms."""
        if self._config().lockstep:
            command = self._heard.pop(stamp, None) if stamp == self._due else None
        else:
            command = self._heard.popitem()[1] if self._heard else None
            self._heard.clear()
        if command:
            self._arbiter.command(command)
        if command and not self._has_begun:
            self._has_begun = True
            self._arbiter.arm(True)
