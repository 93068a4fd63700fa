"""Bags without ROS. test/nodes/test_direct_bag.py holds them against the recorder node's."""

import json
import signal

import numpy as np
import pytest

pytest.importorskip("rosbags")

from command import quadsim
from full_disk import files_up_to

from quadsim_ros import HookError, InputError, fly, load_vehicle
from quadsim_ros.bags.new_bag import NewBag
from quadsim_ros.bags.reader import read_bag


def test_a_bag_holds_the_flight_and_changes_nothing_in_it(here):
    flight = {"vehicle": load_vehicle("x500", {"mass": 2.2}), "estimator": True, "duration": 2}
    result, trace = fly(**flight, record=here / "a bag"), fly(**flight).trace
    bag = read_bag("a bag")
    assert bag.summary == result.summary() and bag.events == result.events and not bag.notices
    assert bag.vehicle["mass"] == 2.2 and bag.settings["simulator"]["vehicle"] == "<x500>"
    assert np.array_equal(bag.odometry.position, trace.position)
    assert np.array_equal(bag.estimate.position, trace.estimate.position)
    assert np.array_equal(bag.imu.rates, trace.imu.gyro)
    assert np.array_equal(bag.motor_commands.values, trace.commands)


def test_recording_reporting_and_exporting_need_no_ros(sandbox):
    sandbox.uninstall("rclpy", "std_msgs", "rosidl_parser")
    program = (
        "from quadsim_ros.cli.main import main\n"
        "for words in 'fly --direct --duration 1 --record bag', 'report bag', 'export bag':\n"
        "    assert main(words.split()) == 0"
    )
    run = sandbox.python("-c", program)
    assert run.status == 0, run.output
    assert len((sandbox.folder / "bag_export/flight.csv").read_text().splitlines()) == 252
    assert (sandbox.folder / "bag.html").exists()


@pytest.mark.parametrize(
    ("record", "message"), [(".", "never overwritten"), (False, "record: expected a path")]
)
def test_a_bad_folder_is_refused_before_the_flight(here, record, message):
    calls = []
    with pytest.raises(InputError, match=message):
        fly(record=record, observers=[calls.append])
    assert not calls and not list(here.iterdir())


def test_a_failed_hook_leaves_the_bag_up_to_that_tick(here):
    with pytest.raises(HookError) as failure:
        fly(record="bag", observers=[lambda now: 1 / (now.time < 0.7)])
    bag = read_bag("bag")
    assert bag.summary["outcome"] == "interrupted" and bag.odometry.time[-1] == pytest.approx(0.7)
    assert np.array_equal(bag.odometry.position, failure.value.result.trace.position)
    assert np.array_equal(bag.motor_commands.time, bag.odometry.time[:-1])


@pytest.fixture
def ctrl_c():
    """As in a terminal: a run in the background ignores the signal."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield lambda: signal.raise_signal(signal.SIGINT)
    signal.signal(signal.SIGINT, before)


def test_ctrl_c_in_python_leaves_the_whole_bag(here, ctrl_c):
    def interrupt(now):
        if now.time > 0.7:
            ctrl_c()

    with pytest.raises(KeyboardInterrupt):
        fly(record="bag", observers=[interrupt])
    bag = read_bag("bag")
    assert bag.summary["outcome"] == "interrupted" and bag.odometry.time[-1] == pytest.approx(0.7)


def test_ctrl_c_waits_until_a_stretch_is_written(here, ctrl_c, monkeypatch):
    write = NewBag.write

    def interrupted(self, name, topic, stamp, data):
        if (name, stamp) == ("/odom", 200_000_000):
            ctrl_c()
        write(self, name, topic, stamp, data)

    monkeypatch.setattr(NewBag, "write", interrupted)
    with pytest.raises(KeyboardInterrupt):
        fly(record="bag")
    bag = read_bag("bag")
    assert bag.odometry.time == pytest.approx(np.arange(128) * 0.004) and bag.summary


def test_ctrl_c_on_the_command_leaves_the_bag_with_its_summary(sandbox):
    flight = sandbox.fly("hover", "--direct", "--speed", 2, "--record", "bag")
    flight.wait_for_text("liftoff")
    flight.process.send_signal(signal.SIGINT)
    summary, bag = flight.summary(130), read_bag(sandbox.folder / "bag")
    assert bag.summary == summary and bag.settings["simulator"]["real_time_factor"] == 2
    assert bag.odometry.time[-1] == pytest.approx(summary["sim_time"] - 0.004)


def test_a_full_disk_ends_the_command_and_keeps_what_was_written(here):
    with files_up_to(1_000_000):
        failed = quadsim("fly", "--direct", "--record", "bag", "--json")
    assert failed.status == 1 and "bag_0.mcap: File too large" in failed.output
    assert json.loads(failed.stdout)["sim_time"] < 4
    assert read_bag("bag").odometry.time[-1] > 1


def test_a_full_disk_does_not_cost_fly_its_result(here):
    with files_up_to(1_000_000), pytest.warns(match="the bag is cut short"):
        assert fly(record="bag").outcome == "completed"
