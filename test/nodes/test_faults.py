"""Nodes that are stopped, killed and started again in flight."""

import json
import signal

import pytest
from harness import LONG_TICK, LONG_TICKS, wait_until

pytest.importorskip("rclpy")

from nav_msgs.msg import Odometry
from probe import BEST_EFFORT, stamp_of
from rosbags.rosbag2 import Reader

from quadsim_ros import fly

SOON = ("--set", "simulator.stall_timeout=3")


class Truth:
    def __init__(self, probe):
        self._probe, self._states = probe, probe.collect(Odometry, "odom", BEST_EFFORT)
        probe.until(lambda: self._states, "odom")

    @property
    def time(self):
        return stamp_of(self._states[-1]) / 1e9

    def until(self, condition):
        self._probe.until(lambda: condition(self.time, self._states[-1].pose.pose.position.z))

    def heights_over(self, seconds):
        del self._states[:-1]
        end = self.time + seconds
        self.until(lambda time, _: time >= end)
        return [state.pose.pose.position.z for state in self._states]


def wait_for_bag(folder, size):
    wait_until(lambda: any(f.stat().st_size > size for f in folder.glob("*.mcap")), "the bag")


def restart(sandbox, program, name, *rules, **parameters):
    program.process.kill()
    program.process.wait()
    return sandbox.node(name, *rules, **parameters)


def test_stopped_nodes_are_named_and_then_fly_on_as_if_nothing_had_happened(sandbox, probe):
    options = ("--record", "bag", "--duration", 4, "--speed", 0.2, *LONG_TICKS)
    stack = sandbox.fly("hover", "--estimator", "--pilot", *options)
    stack.wait_for_text("liftoff")
    names = ("controller", "mission", "estimator", "pilot", "recorder", "simulator")
    for name in names:
        stack.node(name).suspend()
    for name in names:
        stack.wait_for_text(f"node {name} has not run for 5 s")
    for name in reversed(names):
        stack.node(name).resume()
    probe.set_speed(0)
    direct = fly("hover", estimator=True, duration=4, parameters={"simulator.tick": LONG_TICK})
    assert stack.summary()["trace_sha256"] == direct.trace_sha256
    with Reader(sandbox.folder / "bag") as bag:
        assert bag.topics["/odom"].msgcount == 401


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("simulator", (), "node simulator has not run for 8 s, so the stack stops"),
        ("mission", (), "waiting for mission/setpoint"),
        ("recorder", ("--no-lockstep",), "node recorder has not run for 8 s, so the stack stops"),
    ],
)
def test_a_node_that_stays_stopped_ends_the_stack_and_keeps_the_bag(
    sandbox, name, options, message
):
    stack = sandbox.fly("none", "--record", "bag", *SOON, *LONG_TICKS, *options)
    wait_for_bag(sandbox.folder / "bag", 10**5)
    stack.node(name).suspend()
    assert stack.status == 1 and message in stack.output
    assert not sandbox.survivors()
    with Reader(sandbox.folder / "bag") as bag:
        assert bag.topics["/odom"].msgcount > 0


def test_the_flight_outlives_its_deck(sandbox, probe):
    stack = sandbox.fly("hover", "--deck", "--set", "deck.port=0", "--speed", 2, *LONG_TICKS)
    stack.wait_for_text("the deck is at")
    truth, deck = Truth(probe), stack.node("deck")
    for fault in (deck.suspend, deck.kill):
        fault()
        truth.heights_over(1.0)
    stack.process.send_signal(signal.SIGINT)
    assert stack.summary(130)["tracking_max"] < 0.03


def test_nodes_that_are_started_again_take_over_in_the_air(sandbox, probe):
    peers = json.dumps({"controller": {}, "mission": {}, "recorder": {}})
    sandbox.node("simulator", peers=peers, real_time_factor=4, stall_timeout=0, tick=LONG_TICK)
    recorder = sandbox.node("recorder", directory="first")
    controller, mission = sandbox.node("controller"), sandbox.node("mission", mission="hover")
    truth = Truth(probe)
    truth.until(lambda time, _: time > 4)
    restart(sandbox, controller, "controller")
    assert all(abs(height - 1.2) < 0.02 for height in truth.heights_over(3.0))
    mission = restart(sandbox, mission, "mission", mission="none")
    assert all(abs(height - 1.2) < 0.02 for height in truth.heights_over(3.0))
    mission.wait_for_text("it joins a flight at")
    recorder = restart(sandbox, recorder, "recorder", directory="second")
    wait_for_bag(sandbox.folder / "second", 10**6)  # not by odom, which the probe may read late
    recorder.process.send_signal(signal.SIGINT)
    assert recorder.status == 0
    with Reader(sandbox.folder / "second") as bag:
        assert bag.topics["/odom"].msgcount > 100


def test_a_simulator_that_is_started_again_is_flown_again_and_the_old_bag_closed(sandbox, probe):
    peers = json.dumps({"controller": {}, "mission": {}, "recorder": {}})
    simulator = sandbox.node("simulator", peers=peers, real_time_factor=0)
    sandbox.node("controller"), sandbox.node("mission", mission="hover")
    recorder = sandbox.node("recorder", directory="bag")
    simulator.wait_for_text("liftoff")
    # Paused, because this short flight could end before DDS has shown it to the recorder.
    flight = {"start_paused": True, "real_time_factor": 0, "duration": 2, "summary": "s.json"}
    # The killed simulator's sim/pause looks ready until its DDS lease ends, and would lose a call.
    second = restart(sandbox, simulator, "simulator", "-r", "sim/pause:=second/pause", **flight)
    assert recorder.status == 2 and "a new simulator has started" in recorder.output
    with Reader(sandbox.folder / "bag") as bag:
        assert bag.topics["/odom"].msgcount > 0
    probe.pause(False, "second/pause")
    assert second.status == 0
    summary = json.loads((sandbox.folder / "s.json").read_text())
    assert summary["trace_sha256"] == fly("hover", duration=2).trace_sha256


def test_an_estimator_that_missed_the_start_says_so_and_works_after_a_reset(sandbox, probe):
    sandbox.fly("hover", *LONG_TICKS)
    Truth(probe).until(lambda time, _: time > 1)
    estimates = probe.collect(Odometry, "odometry/filtered")
    estimator = sandbox.node("estimator")
    estimator.wait_for_text("call sim/reset")
    probe.spin(20)
    assert not estimates
    assert probe.trigger("sim/reset").success
    probe.until(lambda: estimates and estimates[-1].pose.pose.position.z > 0.3)


def test_of_two_stacks_that_start_together_one_refuses_and_one_flies_right(sandbox, probe):
    options = ("--duration", 2, "--speed", "max", "--set", "simulator.start_paused=true")
    stacks = [sandbox.fly("hover", *options) for _ in range(2)]
    (loser,) = wait_until(lambda: [each for each in stacks if each.process.poll() is not None])
    assert loser.status == 2 and "another simulator already publishes" in loser.output
    stacks.remove(loser)
    probe.pause(False)
    assert stacks[0].summary()["trace_sha256"] == fly("hover", duration=2).trace_sha256
    assert not sandbox.survivors()
