"""How the simulator finds out what kind of autopilot the user has, and keeps in step with it."""

import pytest
from lockstep_rig import SECOND, TICK, Rig

from quadsim_ros.errors import InputError
from quadsim_ros.stack.lockstep.outside_autopilot import OutsideAutopilot
from quadsim_ros.stack.lockstep.timer_autopilot import TimerAutopilot

PERIOD = 5 * TICK


class User:
    """A UserNode that runs already, and answers its pings at once unless it is busy."""

    topic, name, is_ready, ready_names = "/command", "/mine", True, ("/mine",)
    on_sim_time, is_busy, mute, owed = True, False, "", 0

    def uses_sim_time(self):
        return self.on_sim_time

    follows_clock = uses_sim_time

    def without_services(self):
        return self.mute

    def look(self, at_once=False):
        pass

    def not_ready(self):
        return "" if self.is_ready else "a node that publishes /command"

    def owe(self, pings):
        self.owed += pings

    def not_caught_up(self):
        self.owed *= self.is_busy
        return "node /mine to take its messages" if self.owed else self.not_ready()


class Flight(Rig):
    def __init__(self, is_auto=True, **settings):
        super().__init__(**settings)
        self.user, self.passed_on, self._attitudes = User(), [], []
        given = self.vehicle, self.settings, self.user
        if self.settings.control_period:
            self.participant = TimerAutopilot(*given, self._pass_on)
        else:
            self.participant = OutsideAutopilot(*given, is_auto)
        self.vehicle.lockstep.add(self.participant)
        self.published.listeners.append(lambda stamp: None)
        self._by_attitude = self.settings.autopilot == "external_attitude"
        if self._by_attitude:
            self.vehicle.listeners.append(lambda stamp: self._control())
        self.start()

    def _pass_on(self, attitude):
        self.passed_on.append((self.vehicle.barrier.stamp, attitude))
        if self._by_attitude:
            self.vehicle.command(self.vehicle.barrier.stamp)

    def _control(self):
        """Our controller's part: in lockstep it answers only a tick that has its attitude."""
        barrier = self.vehicle.barrier
        if barrier.stamp in self._attitudes or (self._attitudes and not barrier.lockstep):
            self.vehicle.command(barrier.stamp)

    def command(self, stamp, delay=0.0):
        def arrive():
            if not self._by_attitude:
                self.vehicle.lockstep.admits(stamp)
            elif self.settings.control_period:
                self.participant.hear_attitude(f"attitude at {stamp}")
            else:
                self._attitudes.append(stamp)
                self.participant.hear_command(stamp)
                self._control()

        self.send(arrive, delay)

    def add_timer(self, period, silent_for=0):
        """On simulated time."""
        due = period

        def on_clock(stamp):
            nonlocal due
            if stamp >= due:
                due = (stamp // period + 1) * period
                if stamp >= silent_for:
                    self.command(stamp)

        self.published.listeners.append(on_clock)

    def add_wall_timer(self, period):
        """It copies the stamp of the last tick that it was sent."""

        def fire():
            if self.vehicle.published:
                self.command(self.vehicle.published[-1])
            self.send(fire, period)

        fire()

    def add_answers(self, silent_for=0):
        self.vehicle.listeners.append(
            lambda stamp: self.published.time >= silent_for and self.command(stamp)
        )

    def fly_to_the_end(self, ticks=50):
        self.vehicle.ends_after = ticks
        self.run(60)
        assert self.ending.exit_status == 0, self.log
        epoch = self.vehicle.epochs[-1]
        assert self.vehicle.scored == [epoch + tick * TICK for tick in range(ticks + 1)]
        assert self.published.sent == sorted(self.published.sent)
        return self.vehicle.warnings

    @property
    def started_again(self):
        assert self.log.has("the flight starts again") == (len(self.vehicle.epochs) == 2)
        return len(self.vehicle.epochs) == 2


def test_a_timer_gets_clock_ahead_of_the_first_tick_and_then_flies_without_a_reset():
    flight = Flight(lockstep=False)
    flight.add_timer(PERIOD)
    assert not flight.fly_to_the_end() and not flight.started_again


def test_a_timer_that_starts_late_gets_a_whole_flight():
    flight = Flight(lockstep=False, real_time_factor=1.0)
    flight.add_timer(PERIOD, silent_for=2 * SECOND)
    flight.fly_to_the_end(100)
    assert flight.started_again and flight.vehicle.epochs[1] > 2 * SECOND
    assert flight.log.has("waiting for the first command of /mine on /command; time passes")


def test_clock_does_not_run_ahead_where_the_user_asked_for_lockstep():
    flight = Flight(is_auto=False)
    flight.add_timer(PERIOD)
    flight.run(10)
    assert flight.published.time == 0 and flight.log.has("a node on a timer needs control_period")


def test_a_node_that_answers_late_still_flies_in_lockstep():
    flight = Flight(autopilot="external_attitude")
    flight.add_answers(silent_for=SECOND // 2)
    flight.vehicle.listeners.append(lambda stamp: answer_while_postponed(flight, stamp))
    (warning,) = flight.fly_to_the_end()
    assert flight.started_again and flight.vehicle.barrier.lockstep and "lockstep:=true" in warning


def answer_while_postponed(flight, stamp):
    """Our controller answers by itself while the simulator does not wait for the autopilot."""
    if not flight.vehicle.barrier.waits_for_autopilot:
        flight.vehicle.command(stamp)


def test_a_slow_first_answer_is_waited_for_and_not_taken_for_a_timer():
    flight = Flight(autopilot="external_attitude")
    flight.user.is_busy = True
    flight.run(5)
    assert flight.vehicle.ticks == 0 and flight.log.has("/mine is busy in a callback")
    flight.add_answers()
    flight.command(0)
    assert not flight.fly_to_the_end() and not flight.started_again


@pytest.mark.parametrize("waits", [True, False])
def test_a_first_attitude_that_only_the_controller_hears_is_late_only_if_unawaited(waits):
    flight = Flight(autopilot="external_attitude", wait_for_autopilot=waits)
    flight.add_answers(silent_for=TICK)
    flight.vehicle.listeners.append(lambda stamp: stamp == 0 and flight.vehicle.command(0))
    warnings = flight.fly_to_the_end()
    assert warnings == ([] if waits else ["time passed before the first command"])


def test_time_passes_for_a_callback_that_is_busy_for_longer_than_stall_timeout():
    flight = Flight(lockstep=False, stall_timeout=4, real_time_factor=1.0)
    flight.user.is_busy = True
    flight.run(4)
    assert flight.vehicle.ticks == 0
    flight.run(1)
    assert flight.vehicle.ticks > 0 and not flight.vehicle.scored


def test_no_time_passes_for_a_silent_node_on_wall_time():
    flight = Flight(lockstep=False)
    flight.user.on_sim_time = False
    flight.run(20)
    assert flight.vehicle.ticks == 0 and flight.log.has("the autopilot's first command")


@pytest.mark.parametrize(("period", "silent_for"), [(PERIOD, 0), (30_000_000, SECOND // 2)])
def test_an_attitude_timer_at_any_period_turns_lockstep_off(period, silent_for):
    flight = Flight(autopilot="external_attitude", real_time_factor=1.0)
    flight.add_timer(period, silent_for)
    flight.vehicle.listeners.append(lambda stamp: answer_while_postponed(flight, stamp))
    assert "lockstep is off" in flight.fly_to_the_end()[-1]
    assert flight.started_again == bool(silent_for) and not flight.vehicle.told_settings[-1][0]


def test_a_node_on_another_simulators_clock_is_warned_of_once():
    flight = Flight()
    flight.published.is_ours, flight.user.is_ready = False, False
    flight.run(1)
    assert [line.split(":")[0] for line in flight.log] == [
        "/mine uses simulated time, but /clock is not this simulator's"
    ]


def test_in_lockstep_a_node_that_answers_each_tick_is_not_warned_of():
    flight = Flight(is_auto=False)
    flight.add_answers()
    assert not flight.fly_to_the_end()


@pytest.mark.parametrize(
    ("settings", "cause"),
    [({"is_auto": False}, "answers no odom"), ({"control_period": 0.02}, "not a wall timer")],
)
def test_a_wall_timer_in_lockstep_is_said_not_to_repeat(settings, cause):
    flight = Flight(real_time_factor=1.0, **settings)
    flight.add_wall_timer(0.002)
    (warning,) = flight.fly_to_the_end()
    assert cause in warning


@pytest.mark.parametrize("silent_for", [0, 2 * SECOND])
def test_with_control_period_each_periods_command_acts_at_its_end_however_late(silent_for):
    flight = Flight(control_period=0.02)
    flight.add_timer(PERIOD, silent_for)
    assert not flight.fly_to_the_end(40) and flight.started_again == bool(silent_for)
    epoch = flight.vehicle.epochs[-1]
    assert [stamp - epoch for stamp, _ in flight.passed_on] == [n * PERIOD for n in range(1, 9)]
    assert {stamp % PERIOD for stamp in flight.published.sent} == {0}


def test_with_control_period_the_controller_is_told_of_every_period_even_an_empty_one():
    flight = Flight(control_period=0.02, autopilot="external_attitude")
    flight.add_timer(PERIOD)
    flight.vehicle.listeners.append(lambda stamp: stamp % PERIOD and flight.vehicle.command(stamp))
    flight.fly_to_the_end(5)
    assert flight.passed_on == [(0, None), (PERIOD, f"attitude at {PERIOD}")]


def test_with_control_period_nothing_is_published_before_the_node_runs():
    flight = Flight(control_period=0.02)
    flight.user.is_ready = False
    flight.run(3)
    assert not flight.vehicle.published and flight.log.has("waiting for a node that publishes")


def test_with_control_period_clock_waits_for_a_busy_node_which_gets_no_repeat():
    flight = Flight(control_period=0.02)
    flight.user.is_busy = True
    flight.run(3)
    assert flight.vehicle.published == [0] and not flight.published.sent


def test_a_timer_slower_than_control_period_is_named_in_the_stall():
    flight = Flight(control_period=0.02, stall_timeout=1)
    flight.add_timer(2 * PERIOD)
    flight.run(5)
    assert flight.vehicle.summaries[0].outcome == "stalled"
    assert flight.log.has("/mine must send one at every firing of a timer of 0.02 s")


@pytest.mark.parametrize(
    ("flaw", "value", "cause"),
    [("mute", "/mine", "has no parameter services"), ("on_sim_time", False, "use_sim_time")],
)
def test_with_control_period_a_node_that_cannot_be_waited_for_is_warned_of(flaw, value, cause):
    flight = Flight(control_period=0.02)
    setattr(flight.user, flaw, value)
    flight.add_timer(PERIOD)
    (warning,) = flight.fly_to_the_end()
    assert cause in warning


def test_with_control_period_a_node_that_joins_in_flight_is_warned_of():
    flight = Flight(control_period=0.02)
    flight.add_timer(PERIOD)
    flight.fly(10)
    flight.user.on_newcomer("/other")
    assert flight.fly_to_the_end() == ["/other, which publishes /command, joined in flight"]


def test_control_period_is_refused_on_another_nodes_clock():
    rig = Rig(control_period=0.02)
    rig.published.is_ours = False
    with pytest.raises(InputError, match="another node publishes /clock"):
        TimerAutopilot(rig.vehicle, rig.settings, User(), print)
