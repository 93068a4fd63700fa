"""Lockstep with an autopilot that runs on a timer: `control_period`.

At the end of each period the node first takes all of its messages. Only then does /clock move,
so its timer fires once, on known inputs. The simulator waits for that one command.
"""

from collections.abc import Callable
from typing import Any

from quadsim_ros.errors import InputError
from quadsim_ros.kernel import NANOSECONDS, nanoseconds
from quadsim_ros.specs.settings import SimulatorSettings
from quadsim_ros.stack.lockstep.autopilot import LATE_AFTER, AutopilotParticipant, UserNode
from quadsim_ros.stack.lockstep.participant import PINGS_FOR_A_TIMER, SPARE_PINGS, Host

_GRACE = 0.02  # s of wall time for a first command: a C++ node takes /clock on another thread
_EXPLAIN_AFTER = NANOSECONDS  # of simulated time


class TimerAutopilot(AutopilotParticipant):
    """Picks the command of each period, and calls `pass_on` to make it act.

    For an autopilot that commands by attitude, `pass_on` gets the attitude, or None for a period
    that brought none, and is called again at each repeat. For motor commands it gets None.
    """

    delays_clock = True

    def __init__(
        self,
        host: Host,
        settings: SimulatorSettings,
        autopilot: UserNode,
        pass_on: Callable[[Any], None],
    ) -> None:
        super().__init__(host, settings, autopilot)
        if not self._clock.is_ours:
            raise InputError(
                f"control_period: your timer must run on this simulator's clock, but another node "
                f"publishes {self._clock.topic}. Fly the vehicles as one fleet, or remap /clock "
                "for this stack and its autopilot"
            )
        autopilot.on_newcomer, self._pass_on = self._on_newcomer, pass_on
        self._period = self._clock.period = nanoseconds(settings.control_period)

    def restart(self) -> None:
        """Forget the commands of the last flight."""
        super().restart()
        self._attitude = self._picked = None
        self._begun = self._delivered = self._clocked = self._done = -1  # stamps
        self._has_commanded = self._has_command = self._came_early = self._is_late = False
        self._has_ever_commanded = False  # a node that takes over does not start the flight again

    def before_first_tick(self) -> str:
        """Wait until the autopilot spins, and our nodes are connected to it."""
        autopilot = self._autopilot
        return autopilot.not_ready() or self._barrier.not_linked(autopilot.ready_names)

    def after_publishing(self) -> None:
        """Count one more message for the autopilot to take, and repeat a picked attitude."""
        self._autopilot.owe(1)
        if self._done == self._barrier.stamp and self._ends_period and self._by_attitude:
            self._pass_on(self._picked)

    def before_clock(self) -> str:
        """Wait until our nodes have published this tick, and the autopilot has taken it all."""
        stamp = self._barrier.stamp
        if self._clock.time < stamp:
            self._came_early = self._has_command
        if self._delivered == stamp:
            return ""
        if inputs := self._barrier.inputs_missing():
            return inputs[0]
        if self._begun != stamp:
            self._begun = stamp
            self._autopilot.owe(SPARE_PINGS * self._ends_period)
        if awaited := self._autopilot.not_caught_up():
            return awaited
        self._delivered = stamp
        return ""

    def after_clock(self) -> str:
        """At the end of a period, wait for its command and pass it on."""
        stamp = self._barrier.stamp
        if self._done == stamp or not self._ends_period:
            return ""
        if awaited := self._command_missing():
            return awaited
        # It stays at this tick until the reset, so that the node has fired equally often each time.
        self._is_late = self._has_command and not self.has_flight_begun
        if self._is_late:
            return "the flight to start again"
        start = self._barrier.start
        is_silent = not (self._has_command or self._has_ever_commanded)
        if is_silent and start is not None and stamp - start > LATE_AFTER:
            self._postpone_flight()
        self._done = stamp
        # No timer fires at the start of the first flight, and one after a reset must be like it.
        self._end_period(self._has_command and stamp > self._barrier.epoch)
        self._has_command = self._came_early = False
        return ""

    def needs_repeat(self) -> bool:
        """True only while a node of ours has yet to answer the tick."""
        return self._delivered != self._barrier.stamp and bool(self._barrier.inputs_missing())

    def hear_motors(self, stamp: int) -> None:
        """Take a motor command for this period's, unless the autopilot commands by attitude."""
        self._has_command |= not self._by_attitude

    def hear_attitude(self, attitude: Any) -> None:
        """Keep the newest attitude command, in whatever form `pass_on` takes."""
        self._attitude, self._has_command = attitude, True

    def housekeeping(self) -> None:
        """Start a postponed flight again once a command has come, or explain the silence."""
        self._autopilot.look()
        if self._is_late:
            self._start_again()
        elif not self._has_commanded and self._barrier.stamp - self._barrier.epoch > _EXPLAIN_AFTER:
            self._explain_silence()

    @property
    def _ends_period(self) -> bool:
        return self._barrier.stamp % self._period == 0

    def _command_missing(self) -> str:
        if self._clocked != self._barrier.stamp:
            self._clocked = self._barrier.stamp
            if self._came_early or not self._has_commanded:
                self._autopilot.owe(PINGS_FOR_A_TIMER)
            self._caught_up_at = 0.0
        if awaited := self._autopilot.not_caught_up():
            return awaited
        if self._has_command:
            return ""
        # Time runs until the first command, since the node may need a few samples before it.
        self._caught_up_at = self._caught_up_at or self._now()
        if not self._has_commanded and self._now() - self._caught_up_at >= _GRACE:
            return ""
        name, topic = self._autopilot.name, self._autopilot.topic
        return (
            f"this period's command on {topic}; {name} must send one at "
            f"every firing of a timer of {self._period / NANOSECONDS:g} s (control_period). If its "
            "timer is slower, even slightly, raise control_period"
        )

    def _check_repeatable(self) -> None:
        name = self._autopilot.name
        if mute := self._autopilot.without_services():
            cause = f"{mute} has no parameter services, by which to tell that it has its messages"
        elif not self._autopilot.uses_sim_time():
            cause = f"{name} does not set use_sim_time, as control_period needs"
        elif self._came_early:
            cause = (
                f"{name} sent a command between two steps of /clock; control_period needs "
                "one command for each firing of a timer on simulated time, not a wall timer"
            )
        else:
            return
        self._warn_not_repeatable(cause)

    def _end_period(self, has_command: bool) -> None:
        if has_command:
            self._has_commanded = self._has_ever_commanded = True
            self._check_repeatable()
        if self._by_attitude:
            self._picked = self._attitude if has_command else None
            self._pass_on(self._picked)
        elif has_command:
            self._pass_on(None)
            self._barrier.commanded_at = self._barrier.stamp

    def _on_newcomer(self, name: str) -> None:
        self._has_commanded = False
        if self._barrier.stamp > self._barrier.epoch and self.has_flight_begun:
            topic = self._autopilot.topic
            self._warn_not_repeatable(f"{name}, which publishes {topic}, joined in flight")
