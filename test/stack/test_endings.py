"""When a flight is over, what its summary says, and the exit status."""

import pytest
from lockstep_rig import TICK, Rig

from quadsim_ros.events import ERROR, Event


def ending_after(*ticks, **settings):
    rig = Rig(names="abc"[: len(ticks)], **settings).start()
    for vehicle, count in zip(rig.vehicles, ticks, strict=True):
        vehicle.answer_every_tick()
        vehicle.ends_after = count
    return rig


@pytest.mark.parametrize(("outcome", "status"), [("completed", 0), ("crashed", 1)])
def test_a_flight_ends_with_one_summary_and_its_status(outcome, status):
    rig = ending_after(250, real_time_factor=0.5)
    rig.vehicle.outcome = outcome
    rig.run(5)
    rig.ending.finish("interrupted")
    (summary,) = rig.vehicle.summaries
    assert (summary.outcome, summary.sim_time, summary.name) == (outcome, 1, None)
    assert summary.wall_time == pytest.approx(2, abs=0.01) and rig.ending.exit_status == status
    assert rig.clock.reset() == (False, "the stack is ending; start it anew to fly again")


def test_a_signal_interrupts_a_flight_which_is_no_failure():
    rig = ending_after(None)
    rig.fly(5)
    rig.ending.finish("interrupted")
    assert rig.vehicle.summaries[0].outcome == "interrupted" and rig.ending.exit_status == 0


def test_a_flight_that_is_kept_open_waits_for_a_reset():
    rig = ending_after(5)
    rig.is_kept_open = True
    rig.run(5)
    assert rig.ending.ended_as == "completed" and rig.clock.paused and not rig.vehicle.summaries
    over = False, "the flight is over; call sim/reset to fly again"
    assert rig.clock.step() == rig.clock.pause(False) == over and rig.vehicle.ticks == 5
    rig.clock.reset()
    rig.fly(3)
    assert rig.ending.ended_as is None


@pytest.mark.parametrize("by_signal", [False, True])
def test_a_flight_that_was_kept_open_ends_as_it_had_and_when_it_had(by_signal):
    rig = ending_after(5)
    rig.is_kept_open = True
    rig.run(5)
    if by_signal:
        rig.ending.finish("interrupted")
    rig.is_kept_open = False
    rig.run(0.3)
    assert [(each.outcome, each.wall_time < 1) for each in rig.vehicle.summaries] == [
        ("completed", True)
    ]


def test_duration_ends_even_a_flight_that_is_kept_open():
    rig = ending_after(5, duration=0.02)
    rig.is_kept_open = True
    rig.run(1)
    assert rig.ending.exit_status == 0


def test_a_fleet_ends_with_its_awaited_vehicles_and_each_keeps_its_own_end():
    rig, announced = ending_after(5, 10, None), []
    rig.ending.awaited, rig.ending.announce = ["a", "b"], announced.append
    rig.vehicles[2].outcome = "crashed"
    rig.run(1)
    ends = [(each.name, each.sim_time) for each in announced[0].vehicles]
    assert ends == [("a", 0.02), ("b", 0.04), ("c", 0.04)] and len(rig.vehicle.scored) == 6
    assert announced[0].outcome == "crashed" and rig.ending.exit_status == 1


def test_the_outcome_is_known_once_something_fails_or_the_mission_is_finished():
    rig = ending_after(None)
    rig.fly(1)
    outcome = rig.vehicle.lockstep.outcome
    assert (outcome.known(False), outcome.known(True)) == ("", "completed")
    rig.vehicle.tell([Event(0.0, "collision", "with b", ERROR)])
    assert outcome.known(False) == "crashed"


def recorded(**settings):
    rig = ending_after(5, peers=["recorder"], **settings)
    rig.vehicle.barrier.acknowledge("recorder", 0)
    return rig


def test_the_summary_waits_for_a_slow_recorder_and_the_exit_for_its_summary():
    rig, summaries_at_answers = recorded(stall_timeout=10), []

    def answer(stamp):
        summaries_at_answers.append(len(rig.vehicle.summaries))
        rig.vehicle.barrier.acknowledge("recorder", stamp)

    rig.send(lambda: answer(5 * TICK), delay=8)
    rig.send(lambda: answer(5 * TICK + 1), delay=9)
    rig.run(1)
    assert summaries_at_answers == [0, 1] and rig.ending.exit_status == 0


def test_a_recorder_that_never_has_the_end_makes_the_flight_stalled():
    rig = recorded(stall_timeout=10)
    rig.run(1)
    assert rig.vehicle.summaries[0].outcome == "stalled" and rig.ending.exit_status == 1
    assert rig.log.has("the recorder does not answer")


def test_an_interrupted_flight_waits_three_seconds_for_a_dead_recorder():
    rig = recorded(stall_timeout=0)
    rig.fly(2)
    signalled = rig.time
    rig.ending.finish("interrupted")
    assert rig.time - signalled == pytest.approx(3, abs=0.1)
    assert rig.vehicle.summaries[0].outcome == "interrupted"
