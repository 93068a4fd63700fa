"""Repeating a tick, explaining a wait, and giving up."""

import pytest
from lockstep_rig import TICK, Rig

OURS = {"autopilot": "builtin", "peers": ["controller"]}


def stuck_at_the_second_tick(**settings):
    rig = Rig(**settings).start()
    rig.vehicle.command(0)
    rig.fly(1)
    return rig


def test_an_unanswered_tick_is_repeated_then_explained_and_at_last_given_up():
    rig = stuck_at_the_second_tick(stall_timeout=3)
    rig.run(0.4)
    assert rig.vehicle.published.count(TICK) == 1 and not rig.is_shown_waiting
    rig.run(1.4)
    assert rig.vehicle.published.count(TICK) == 4 and rig.is_shown_waiting and not rig.log
    rig.run(1)
    assert rig.log.has("waiting for a command on command/motors stamped 0.004 s")
    assert rig.ending.exit_status is None
    rig.run(0.4)
    assert rig.log.has("stalled for 3 s, waiting for a command") and rig.ending.exit_status == 1
    assert [summary.outcome for summary in rig.vehicle.summaries] == ["stalled"]


def test_with_a_timeout_of_zero_it_never_gives_up():
    rig = stuck_at_the_second_tick(stall_timeout=0)
    rig.run(200)
    assert rig.ending.exit_status is None


def test_time_that_the_simulator_was_suspended_for_does_not_count():
    rig = stuck_at_the_second_tick(stall_timeout=3)
    rig.time += 100
    rig.run(2.5)
    assert rig.ending.exit_status is None


def test_a_pause_is_no_stall_and_counts_for_at_most_two_seconds():
    rig = stuck_at_the_second_tick(stall_timeout=3)
    rig.clock.pause(True)
    rig.run(100)
    rig.clock.pause(False)
    rig.run(0.9)
    assert rig.ending.exit_status is None
    rig.run(0.2)
    assert rig.ending.exit_status == 1


@pytest.mark.parametrize(
    ("settings", "status"), [({}, None), (OURS, 1), (OURS | {"has_starter": False}, None)]
)
def test_only_our_own_started_nodes_can_be_late_for_the_first_tick(settings, status):
    rig = Rig(stall_timeout=3, **settings).start()
    rig.run(89)
    assert rig.ending.exit_status is None
    rig.run(2)
    assert rig.ending.exit_status == status


def test_the_first_tick_is_repeated_sooner_for_our_own_nodes():
    ours, theirs = Rig(**OURS).start(), Rig().start()
    ours.vehicle.barrier.acknowledge("controller", 0)
    for rig in (ours, theirs):
        rig.run(0.4)
    assert len(ours.vehicle.published) > 5 and len(theirs.vehicle.published) == 1


def test_a_subscriber_that_comes_during_a_pause_is_sent_the_tick_twice():
    rig = Rig(start_paused=True).start()
    rig.vehicle.answer_every_tick()
    rig.run(3)
    assert rig.vehicle.published == [0]
    rig.vehicle.subscribers += 1
    rig.run(3)
    assert rig.vehicle.published == [0] * 3


@pytest.mark.parametrize("reads_neighbours", [True, False])
def test_a_settled_vehicle_repeats_its_tick_for_a_neighbours_controller(reads_neighbours):
    rig = Rig(names=("leader", "follower"), peers=["controller"]).start()
    leader, follower = rig.vehicles
    for vehicle in rig.vehicles:
        vehicle.barrier.acknowledge("controller", 0)
    leader.answer_every_tick()
    follower.stalls.reads_neighbours = reads_neighbours
    rig.run(1.2)
    repeats = len(leader.published)
    rig.run(1.2)
    assert leader.lockstep.is_scored and len(leader.published) == repeats
    follower.barrier.acknowledge("controller lacks /leader/odom", 0)
    rig.run(1.2)
    assert (len(leader.published) > repeats) == reads_neighbours
