"""command/attitude as the autopilot: when its commands act, and when the controller waits."""

import time
from typing import Any

from quadsim_ros.control.arbiter import Arbiter
from quadsim_ros.control.commands import Command
from quadsim_ros.kernel import NANOSECONDS
from quadsim_ros.nodes.convert.commands import read_attitude
from quadsim_ros.nodes.support.follower import Follower, StackConfig
from quadsim_ros.nodes.support.messages import from_stamp

NO_COMMAND = "none"  # the frame_id on sim/attitude for a period that brought none
_KEPT = 16
_EXPLAIN_AFTER = 2.0  # s of wall time


class AttitudeStream:
    """In lockstep there is one command for each setpoint, with its stamp. Others are ignored.

    With `control_period` there is one for each period instead, which the simulator has picked.
    """

    def __init__(self, node: Follower, arbiter: Arbiter) -> None:
        self._node, self._arbiter = node, arbiter
        self.is_the_autopilot = self._config.autopilot == "external_attitude"
        self._heard: dict[int, Command | None] = {}
        self._has_begun = False
        self._due, self._due_since = -1, 0.0
        if self.is_the_autopilot:
            arbiter.arm(False)  # so that the mission does not fly it meanwhile

    @property
    def _config(self) -> StackConfig:
        """The newest, since lockstep may be turned off in flight."""
        assert self._node.config
        return self._node.config

    def hear(self, stamp: int, command: Command | None) -> None:
        if not self._config.lockstep:
            self._heard.clear()
        self._heard.setdefault(stamp, command)
        if len(self._heard) > _KEPT:
            del self._heard[next(stale for stale in self._heard if stale != self._due)]

    def hear_picked(self, message: Any) -> None:
        command = None if message.header.frame_id == NO_COMMAND else read_attitude(message)
        self.hear(from_stamp(message.header.stamp), command)

    def is_awaited(self, stamp: int, setpoint_stamp: int) -> bool:
        if period := self._config.control_period:
            self._due = stamp - stamp % period
            return stamp == self._due and stamp not in self._heard
        expected = self._has_begun or self._config.waits_for_autopilot
        if not self.is_the_autopilot or not (expected or self._heard):
            return False
        if not self._config.lockstep:
            return not (self._has_begun or self._heard)
        if stamp != setpoint_stamp:
            return False
        if stamp != self._due:
            self._due, self._due_since = stamp, time.monotonic()
        if stamp not in self._heard and time.monotonic() - self._due_since > _EXPLAIN_AFTER:
            seen = ", ".join(f"{other / NANOSECONDS:.9g}" for other in list(self._heard)[-3:])
            self._node.warn_rarely(
                "attitude",
                f"waiting for command/attitude stamped {stamp / NANOSECONDS:.9g} s (stamps seen: "
                f"{seen or 'none'}); copy the stamp of each mission/setpoint, "
                "set control_period for a node on a timer, or turn lockstep off",
            )
        return stamp not in self._heard

    def pass_on(self, stamp: int) -> None:
        """Call it as the tick is answered."""
        if self._config.lockstep:
            command = self._heard.pop(stamp, None) if stamp == self._due else None
        else:
            command = self._heard.popitem()[1] if self._heard else None
            self._heard.clear()
        if command:
            self._arbiter.command(command)
        if command and not self._has_begun:
            self._has_begun = True
            self._arbiter.arm(True)
