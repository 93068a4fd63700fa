"""An outside autopilot without `control_period`, which may yet run on a timer.

No time passes before the first command, and a timer on simulated time sends none before time
passes. So when a node has the first tick and stays silent, /clock runs a little ahead alone. At
the first command it stops, until the flight has caught up.
"""

import math

from quadsim_ros.kernel import nanoseconds
from quadsim_ros.specs.settings import SimulatorSettings
from quadsim_ros.stack.lockstep.autopilot import LATE_AFTER, AutopilotParticipant, UserNode
from quadsim_ros.stack.lockstep.participant import SPARE_PINGS, Host
from quadsim_ros.stack.lockstep.waiting import EXPLAIN_AFTER

_PROBED_TICK = 3  # counted from the first command, whose repeats have been answered by then
_PROBE_TIME = 0.05  # s of wall time
_LINK_PATIENCE = 6.0  # s of wall time; discovery can take 3 s to repeat what was lost
_ADVICE = "for a node on a timer, set control_period to its period"


class OutsideAutopilot(AutopilotParticipant):
    """`is_auto` says that the user did not ask for lockstep, though it may be on."""

    def __init__(self, host: Host, settings: SimulatorSettings, autopilot: UserNode, is_auto: bool):
        super().__init__(host, settings, autopilot)
        autopilot.on_newcomer = self._on_newcomer
        self._tick = nanoseconds(settings.tick)
        self._waits = settings.wait_for_autopilot
        self._may_lead = self._waits and (is_auto or not settings.in_lockstep)
        self._patience = settings.stall_timeout or math.inf
        self._links_due = 0.0

    def restart(self) -> None:
        """Forget the commands of the last flight, and wait for a first one again."""
        self._was_postponed = not self.has_flight_begun
        super().restart()
        self._first = -1  # the tick during which the first command came
        self._published = self._repeated = self._newest_stamp = -1
        self._is_on_a_timer = False
        self._pinged_at = 0.0
        self._barrier.waits_for_autopilot = self._waits

    def after_publishing(self) -> None:
        """Note a repeat, which a node may rightly answer twice."""
        stamp = self._barrier.stamp
        if stamp == self._published:
            self._repeated = stamp
        self._published = stamp

    def before_publishing(self) -> None:
        """In lockstep, one tick's state is held back for a moment.

        A node that answers odom then has nothing to answer, so a command shows a timer.
        """
        stamp, previous = self._barrier.stamp, self._barrier.stamp - self._tick
        is_due = self._first >= 0 and stamp == self._first + _PROBED_TICK * self._tick
        if not (is_due and self._barrier.lockstep) or self._by_attitude or stamp == self._published:
            return
        self._newest_stamp, deadline = -1, self._now() + _PROBE_TIME
        while (left := deadline - self._now()) > 0:
            self._host.receive(left)
        if self._newest_stamp >= (stamp if self._repeated == previous else previous):
            self._warn_not_repeatable(
                f"a command came that answers no odom, so its inputs vary; {_ADVICE}"
            )

    def hear_motors(self, stamp: int) -> None:
        """Take a motor command for the autopilot's, unless that commands by attitude."""
        if not self._by_attitude:
            self.hear_command(stamp)

    def hear_command(self, stamp: int) -> None:
        """Learn from a command's stamp whether the autopilot is late, or on a timer."""
        if (start := self._barrier.start) is None:
            return
        now = self._barrier.stamp
        self._newest_stamp = max(self._newest_stamp, stamp)
        self._is_on_a_timer |= now < stamp <= self._clock.time
        if self._first < 0:
            self._first = now
            # An awaited attitude is never late, though at first only the controller may hear it.
            was_missed = now > start and not self._barrier.waits_for_autopilot
            is_late = was_missed or (self._was_postponed and not self._is_on_a_timer)
            if self._barrier.lockstep and self.has_flight_begun and is_late:
                advice = f"; {_ADVICE}, and for any other lockstep:=true" * self._was_postponed
                self._warn_not_repeatable(f"time passed before the first command{advice}")

    def _on_newcomer(self, name: str) -> None:
        self._pinged_at = self._links_due = 0.0

    def housekeeping(self) -> None:
        """Run /clock ahead for a silent autopilot, and act on what that has shown."""
        barrier, clock = self._barrier, self._clock
        if not (clock.is_ours or self._autopilot.is_ready):
            self._autopilot.look()
            if self._autopilot.uses_sim_time():
                self._warn_of_another_clock(self._autopilot.name)
        if self._host.clock.paused or not (self._may_lead and clock.is_ours):
            return
        if self._barrier.lockstep and self._is_on_a_timer:
            self._leave_lockstep()
        # The recorder, too, must have heard a command before the flight begins.
        is_unrecorded = clock.time > barrier.stamp and not barrier.has_done("recorder", 0)
        if not self.has_flight_begun and self._first >= 0:
            self._start_again()
        elif not self.has_flight_begun:
            self._explain_silence()
        elif barrier.stamp == barrier.start and (barrier.awaits_command() or is_unrecorded):
            self._lead()
        elif self._was_postponed and barrier.lockstep and barrier.awaits_command():
            self._step_clock()  # a timer that fired at the reset looks like an answer at first

    def _leave_lockstep(self) -> None:
        cause = f"{self._autopilot.name} does not answer mission/setpoint, so lockstep is off"
        self._has_warned = False
        self._warn_not_repeatable(f"{cause}; {_ADVICE}")
        self._barrier.lockstep = False
        self._host.publish_settings()

    def _lead(self) -> None:
        self._autopilot.look()
        barrier, clock = self._barrier, self._clock
        if not (self._published >= 0 and self._autopilot.is_ready and clock.has_subscribers()):
            return
        if self._awaits_links():
            return
        # Halfway, so that the tick has come, and a node that spins only as time passes still does.
        if clock.time - barrier.stamp >= LATE_AFTER // 2 and not self._pinged_at:
            self._pinged_at = self._now()
            self._autopilot.owe(1 + SPARE_PINGS)
        is_busy = bool(self._autopilot.not_caught_up())
        if not self._step_clock() and barrier.waits_for_autopilot and self._needs_time(is_busy):
            self._let_time_pass()

    def _awaits_links(self) -> bool:
        """A node that our setpoints or estimates do not reach yet would look like a silent one."""
        now = self._now()
        self._links_due = self._links_due or now + _LINK_PATIENCE
        # Not for ever: a node that spins only as time passes cannot confirm a link.
        is_unlinked = bool(self._barrier.not_linked(self._autopilot.ready_names))
        return is_unlinked and self._first < 0 and now < self._links_due

    def _step_clock(self) -> bool:
        """False once /clock is as far ahead as it may be."""
        clock, stamp = self._clock, self._barrier.stamp
        if may_step := clock.time - stamp < LATE_AFTER:
            clock.publish(max(clock.time, stamp) + self._tick)
        return may_step

    def _needs_time(self, is_busy: bool) -> bool:
        """A node that is slow to answer its first tick must not be taken for one on a timer."""
        if self._first >= 0:
            return not (self._barrier.lockstep and self._newest_stamp == self._barrier.stamp)
        if not self._autopilot.follows_clock():
            return False
        # The callback may itself be waiting for simulated time.
        if not is_busy or (waited := self._now() - self._pinged_at) >= self._patience:
            return True
        if waited >= EXPLAIN_AFTER:
            self._host.warn_rarely(
                "busy",
                f"{self._autopilot.name} is busy in a callback; no time passes until that ends, "
                "or for stall_timeout",
            )
        return False

    def _let_time_pass(self) -> None:
        if self._first < 0:
            self._postpone_flight()
        if self._barrier.lockstep and self.has_flight_begun:
            self._leave_lockstep()
        self._barrier.waits_for_autopilot = False
        self._host.publish_settings()
