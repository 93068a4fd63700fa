import pytest

from quadsim_ros.stack.lockstep.arrivals import PATIENCE, Arrivals

TICK = 4_000_000
PEERS = {"recorder": {}, "controller": {}, "estimator": {}, "mission": {"rate": 50.0}}


def settings(peers=PEERS, epoch=0, **changes):
    simulator = {"tick": 0.004, "lockstep": True, "telemetry_rate": 30.0, "autopilot": "builtin"}
    return {"epoch_ns": epoch, "simulator": simulator | changes, **peers}


def arrivals_for(*arguments, **changes):
    arrivals = Arrivals()
    arrivals.take_settings(settings(*arguments, **changes))
    return arrivals


@pytest.mark.parametrize(
    ("name", "ticks"),
    [
        ("command/motors", 1),
        ("odometry/filtered", 1),
        ("mission/setpoint", 5),
        ("mission/status", 5),
        ("controller/status", 5),
        ("rotors/telemetry", 9),
        ("wind", 9),
        ("wrench", 9),
        ("battery_state", 9),
    ],
)
def test_a_regular_topic_holds_the_simulator_from_when_its_next_message_is_due(name, ticks):
    arrivals = arrivals_for()
    arrivals.note(name, 10 * TICK)
    assert arrivals.complete_up_to(10 * TICK, 0.0) == 10 * TICK
    assert arrivals.complete_up_to(70 * TICK, 0.0) == (10 + ticks) * TICK
    arrivals.note(name, 70 * TICK)
    assert arrivals.complete_up_to(70 * TICK, 3.0) == 70 * TICK


def test_the_motors_may_be_commanded_on_another_topic():
    arrivals = arrivals_for()
    arrivals.note("command/motor_throttle", 70 * TICK)
    arrivals.note("command/motors", 10 * TICK)
    assert arrivals.complete_up_to(80 * TICK, 0.0) == 71 * TICK


@pytest.mark.parametrize(
    ("name", "peers", "changes"),
    [
        ("command/motors", PEERS, {"lockstep": False}),
        ("command/motors", {"controller": {}}, {}),
        ("command/motors", PEERS, {"autopilot": "external", "control_period": 0.02}),
        ("controller/status", {"recorder": {}, "controller": {}}, {}),
        ("mission/setpoint", {"recorder": {}, "controller": {}}, {}),
        ("command/pose", PEERS, {}),
    ],
)
def test_what_need_not_come_is_not_awaited(name, peers, changes):
    arrivals = arrivals_for(peers, **changes)
    arrivals.note(name, 0)
    assert arrivals.complete_up_to(900 * TICK, 0.0) == 900 * TICK


def test_after_a_reset_a_topic_is_awaited_only_once_it_has_begun_again():
    arrivals = arrivals_for()
    arrivals.note("mission/setpoint", 10 * TICK)
    arrivals.take_settings(settings(epoch=11 * TICK))
    assert arrivals.complete_up_to(70 * TICK, 0.0) == 70 * TICK


def test_a_dropped_sample_holds_the_simulator_but_a_sensor_that_dropped_out_does_not():
    arrivals = arrivals_for()
    arrivals.expect(10 * TICK, ["imu/data", "gnss/fix"])
    arrivals.note("imu/data", 10 * TICK)
    arrivals.note("gnss/fix", 10 * TICK - TICK // 2)
    arrivals.expect(70 * TICK, ["no/such/sensor"])
    assert arrivals.complete_up_to(70 * TICK, 0.0) == 70 * TICK
    assert arrivals.complete_up_to(80 * TICK, 0.0) == 71 * TICK  # the list itself is late
    arrivals.expect(80 * TICK, ["imu/data"])
    assert arrivals.complete_up_to(80 * TICK, 0.0) == 10 * TICK


def test_nothing_is_held_back_once_the_stack_is_stopping():
    arrivals = arrivals_for()
    arrivals.note("odometry/filtered", 10 * TICK)
    arrivals.holds_back = False
    assert arrivals.complete_up_to(14 * TICK, 0.0) == 14 * TICK


def test_a_lost_link_is_given_up_and_named_until_it_is_heard_again():
    arrivals = arrivals_for()
    arrivals.note("command/motors", 10 * TICK)
    assert arrivals.complete_up_to(70 * TICK, 1.0) == 11 * TICK
    assert arrivals.complete_up_to(70 * TICK, PATIENCE) == 11 * TICK
    assert arrivals.given_up(PATIENCE) == {}
    assert arrivals.complete_up_to(70 * TICK, PATIENCE + 1) == 70 * TICK
    assert arrivals.given_up(PATIENCE + 1) == {"command/motors": 10 * TICK}
    arrivals.note("command/motors", 60 * TICK)
    assert arrivals.complete_up_to(70 * TICK, 20.0) == 61 * TICK
    assert arrivals.given_up(20.0) == {}
