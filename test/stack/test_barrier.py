from types import SimpleNamespace

import pytest

from quadsim_ros.specs.settings import SimulatorSettings
from quadsim_ros.stack.lockstep.barrier import LockstepBarrier

TICK = 4_000_000


def barrier_for(*peers, stamp=0, setpoint=(-1, -1), **settings):
    span = SimpleNamespace(began=setpoint[0], valid_until=setpoint[1])
    barrier = LockstepBarrier(SimulatorSettings(**settings), peers, span, "command/motors")
    barrier.stamp = stamp
    return barrier


def test_a_wait_names_what_a_node_lacks_for_this_tick_only():
    barrier = barrier_for("controller", "mission", stamp=TICK)
    barrier.acknowledge("mission lacks /vio", TICK)
    assert barrier.missing()[0] == "/vio stamped 0.004 s, which node mission needs"
    barrier.stamp += TICK
    assert barrier.missing()[0] == "mission/setpoint and mission/status"


def test_each_flight_waits_until_the_mission_reaches_every_publisher_of_commands():
    barrier = barrier_for("mission", "recorder")
    barrier.acknowledge("mission reaches /stop", 0)
    assert not barrier.not_linked(["/stop"])
    assert barrier.not_linked(["/stop", "/mine"]) == "node mission to connect to /mine"
    barrier.restart(TICK)
    barrier.acknowledge("mission reaches /stop", 0)
    assert barrier.not_linked(["/stop"])


def test_in_lockstep_only_the_first_command_with_the_ticks_stamp_counts():
    barrier = barrier_for(stamp=2 * TICK, autopilot="external", lockstep=True)
    assert not barrier.admit(77 * 10**9)
    assert "stamped 0.008 s (stamps seen: 77; copy the stamp of odom" in barrier.missing()[0]
    assert barrier.admit(2 * TICK) and not barrier.admit(2 * TICK)
    assert not barrier.missing()


def test_an_acknowledgement_of_a_tick_that_is_yet_to_come_is_ignored():
    barrier = barrier_for("estimator")
    barrier.acknowledge("estimator", TICK)
    assert barrier.not_reset() == ["node estimator"]
    barrier.acknowledge("estimator", 0)
    assert not barrier.not_reset()


@pytest.mark.parametrize(("ticks", "missing"), [(64, []), (65, ["node recorder"])])
def test_the_recorder_may_be_64_ticks_behind(ticks, missing):
    barrier = barrier_for("recorder", stamp=ticks * TICK)
    barrier.acknowledge("recorder", 0)
    barrier.admit(ticks * TICK)
    assert barrier.missing() == missing


def test_the_mission_is_due_at_both_ends_of_its_setpoint():
    due = [barrier_for(stamp=n * TICK, setpoint=(0, 2 * TICK)).mission_is_due() for n in range(3)]
    assert due == [True, False, True] and barrier_for().mission_is_due() is None
