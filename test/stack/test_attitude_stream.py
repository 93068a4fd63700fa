"""When the controller waits for command/attitude, and which command acts."""

from types import SimpleNamespace

from quadsim_ros.stack.lockstep.attitude_stream import AttitudeStream

TICK = 4_000_000


class Stream:
    """Its commands are plain text, which the stream never looks into."""

    def __init__(self, **changes):
        defaults = {"lockstep": True, "waits_for_autopilot": True, "control_period": 0}
        self.config = SimpleNamespace(autopilot="external_attitude", **defaults | changes)
        self.armed, self.acted, self.warnings, self.time = [], [], [], 1000.0
        arbiter = SimpleNamespace(arm=self.armed.append, command=self.acted.append)
        stream = AttitudeStream(lambda: self.config, arbiter, self._warn, lambda: self.time)
        self.hear, self.is_awaited, self.pass_on = stream.hear, stream.is_awaited, stream.pass_on

    def _warn(self, subject, message):
        self.warnings.append(message)


def test_in_lockstep_each_setpoint_waits_for_the_first_command_with_its_stamp():
    stream = Stream()
    for stamp in (0, 5 * TICK):
        stream.hear(stamp + 1, "stray")
        assert stream.is_awaited(stamp, stamp)
        stream.hear(stamp, f"for {stamp}")
        stream.hear(stamp, "second")
        assert not stream.is_awaited(stamp, stamp)
        stream.pass_on(stamp)
        assert not stream.is_awaited(stamp + TICK, stamp)
        stream.pass_on(stamp + TICK)
    assert stream.acted == ["for 0", f"for {5 * TICK}"] and stream.armed == [False, True]


def test_a_long_wait_is_explained_with_the_stamps_seen():
    stream = Stream()
    stream.hear(7 * 10**9, "stray")
    assert stream.is_awaited(0, 0) and not stream.warnings
    stream.time += 2.1
    assert stream.is_awaited(0, 0) and "stamped 0 s (stamps seen: 7)" in stream.warnings[0]


def test_once_lockstep_is_turned_off_the_newest_command_acts_and_arms_once():
    stream = Stream()
    stream.hear(3 * TICK, "older")
    stream.config.lockstep = False
    for tick in range(2):
        stream.hear(9 * TICK, f"newest {tick}")
        assert not stream.is_awaited(tick * TICK, 0)
        stream.pass_on(tick * TICK)
    assert not stream.is_awaited(2 * TICK, 0)
    assert stream.acted == ["newest 0", "newest 1"] and stream.armed == [False, True]


def test_with_control_period_only_the_end_of_a_period_waits_and_an_empty_one_does_not_arm():
    stream = Stream(control_period=5 * TICK)
    assert stream.is_awaited(0, 0)
    stream.hear(0, None)
    assert not stream.is_awaited(0, 0)
    stream.pass_on(0)
    assert not stream.is_awaited(TICK, 0) and stream.is_awaited(5 * TICK, 0)
    assert not stream.acted and stream.armed == [False]
