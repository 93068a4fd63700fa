"""Lockstep with an autopilot that runs on a timer: `control_period`.

At the end of each period the node first takes all of its messages. Only then does /clock move,
so its timer fires once, on known inputs. The simulator waits for that one command.
"""

import time
from typing import TYPE_CHECKING, Any

from sensor_msgs.msg import Imu

from quadsim_ros.kernel import NANOSECONDS, nanoseconds
from quadsim_ros.nodes.convert.commands import read_attitude
from quadsim_ros.nodes.support.messages import header
from quadsim_ros.specs.settings import SimulatorSettings
from quadsim_ros.stack.lockstep.attitude_stream import NO_COMMAND
from quadsim_ros.stack.lockstep.autopilot_participant import LATE_AFTER, AutopilotParticipant
from quadsim_ros.stack.lockstep.participant import PINGS_FOR_A_TIMER, SPARE_PINGS

if TYPE_CHECKING:
    from quadsim_ros.nodes.simulator import SimulatorNode

_GRACE = 0.02  # s of wall time for a first command: a C++ node takes /clock on another thread
_EXPLAIN_AFTER = NANOSECONDS  # of simulated time


class TimerAutopilot(AutopilotParticipant):
    delays_clock = True

    def __init__(self, node: "SimulatorNode", settings: SimulatorSettings) -> None:
        super().__init__(node, settings, self._on_newcomer)
        self._period = nanoseconds(settings.control_period)
        if self._by_attitude:
            node.publisher("sim/attitude")
            node.subscribe("command/attitude", self._on_attitude)

    def restart(self) -> None:
        super().restart()
        self._epoch: int = self.node.stamp
        self._attitude = Imu()
        self._begun = self._delivered = self._clocked = self._done = -1  # stamps
        self._has_commanded = self._has_command = self._came_early = self._is_late = False
        self._has_ever_commanded = False  # a node that takes over does not start the flight again

    def before_first_tick(self) -> str:
        return self._autopilot.not_ready() or self.node.barrier.not_linked(
            self._autopilot.ready_names
        )

    def after_publishing(self) -> None:
        self._autopilot.owe(1)
        if self._done == self.node.stamp and self._ends_period and self._by_attitude:
            self.node.publisher("sim/attitude").publish(self._passed_on)

    def before_clock(self) -> str:
        stamp = self.node.stamp
        if self.node.clock.time < stamp:
            self._came_early = self._has_command
        if self._delivered == stamp:
            return ""
        if inputs := self.node.inputs_missing():
            return inputs[0]
        if self._begun != stamp:
            self._begun = stamp
            self._autopilot.owe(SPARE_PINGS * self._ends_period)
        if awaited := self._autopilot.not_caught_up():
            return awaited
        self._delivered = stamp
        return ""

    def after_clock(self) -> str:
        stamp = self.node.stamp
        if self._done == stamp or not self._ends_period:
            return ""
        if awaited := self._command_missing():
            return awaited
        # It stays at this tick until the reset, so that the node has fired equally often each time.
        self._is_late = self._has_command and not self.has_flight_begun
        if self._is_late:
            return "the flight to start again"
        start = self.node.barrier.start
        is_silent = not (self._has_command or self._has_ever_commanded)
        if is_silent and start is not None and stamp - start > LATE_AFTER:
            self._postpone_flight()
        self._done = stamp
        # No timer fires at the start of the first flight, and one after a reset must be like it.
        self._pass_on(self._has_command and stamp > self._epoch)
        self._has_command = self._came_early = False
        return ""

    def needs_repeat(self) -> bool:
        return self._delivered != self.node.stamp and bool(self.node.inputs_missing())

    def hear_motors(self, stamp: int) -> None:
        self._has_command |= not self._by_attitude

    def housekeeping(self) -> None:
        self._autopilot.look()
        if self._is_late:
            self._start_again()
        elif not self._has_commanded and self.node.stamp - self._epoch > _EXPLAIN_AFTER:
            self._explain_silence()

    @property
    def _ends_period(self) -> bool:
        return self.node.stamp % self._period == 0

    def _command_missing(self) -> str:
        if self._clocked != self.node.stamp:
            self._clocked = self.node.stamp
            if self._came_early or not self._has_commanded:
                self._autopilot.owe(PINGS_FOR_A_TIMER)
            self._caught_up_at = 0.0
        if awaited := self._autopilot.not_caught_up():
            return awaited
        if self._has_command:
            return ""
        # Time runs until the first command, since the node may need a few samples before it.
        self._caught_up_at = self._caught_up_at or time.monotonic()
        if not self._has_commanded and time.monotonic() - self._caught_up_at >= _GRACE:
            return ""
        return (
            f"this period's command on {self._topic}; {self._autopilot.name} must send one at "
            f"every firing of a timer of {self._period / NANOSECONDS:g} s (control_period). If its "
            "timer is slower, even slightly, raise control_period"
        )

    def _check_repeatable(self) -> None:
        name = self._autopilot.name
        if mute := self._autopilot.without_services:
            cause = f"{mute} has no parameter services, by which to tell that it has its messages"
        elif not self._autopilot.uses_sim_time:
            cause = f"{name} does not set use_sim_time, as control_period needs"
        elif self._came_early:
            cause = (
                f"{name} sent a command between two steps of /clock; control_period needs "
                "one command for each firing of a timer on simulated time, not a wall timer"
            )
        else:
            return
        self.warn_not_repeatable(cause)

    def _pass_on(self, has_command: bool) -> None:
        if has_command:
            self._has_commanded = self._has_ever_commanded = True
            self._check_repeatable()
        if self._by_attitude:
            self._passed_on = self._attitude if has_command else Imu()
            self._passed_on.header = header(self.node.stamp, "" if has_command else NO_COMMAND)
            self.node.publisher("sim/attitude").publish(self._passed_on)
        elif has_command:
            self.node.apply_motor_command()

    def _on_attitude(self, message: Any) -> None:
        read_attitude(message)  # refuses a bad one here, where it can still be dropped
        self._attitude, self._has_command = message, True

    def _on_newcomer(self, name: str) -> None:
        self._has_commanded = False
        if self.node.stamp > self._epoch and self.has_flight_begun:
            self.warn_not_repeatable(f"{name}, which publishes {self._topic}, joined in flight")
