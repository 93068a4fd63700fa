"""Every subscription of every node is found on the graph, so a new one is tested too."""

import itertools
import json
import signal

import pytest

pytest.importorskip("rclpy")

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus
from garbling import ODD_NUMBERS, Garbler, garbage_for, publishers_to, subscriptions_of, wall_time
from probe import BEST_EFFORT, LATCHED, TICK
from rosbags.rosbag2 import Reader
from rosgraph_msgs.msg import Clock

from quadsim_ros import fly

EVERY_NODE = ("--estimator", "--pilot", "--record", "bag", "--deck", "--set", "deck.port=0")
NODES = ("simulator", "controller", "mission", "estimator", "pilot", "recorder", "deck")


def in_flight(sandbox, probe, *options):
    """A hover with every node, the publishers to all that they hear, and its clock."""
    stack = sandbox.fly("hover", *EVERY_NODE, *options)
    stack.wait_for_text("liftoff")
    probe.set_speed(0.2)
    ticks = probe.collect(Clock, "/clock", BEST_EFFORT)
    probe.until(lambda: ticks and set(NODES) <= set(probe.node.get_node_names()), "every node")
    probe.until(lambda: "/odom" in subscriptions_of(probe, "deck"))
    return (
        stack,
        publishers_to(probe, NODES),
        lambda: ticks[-1].clock.sec * 10**9 + ticks[-1].clock.nanosec,
    )


def test_a_flood_of_garbage_on_every_topic_changes_nothing(sandbox, probe):
    stack, publishers, now = in_flight(sandbox, probe)
    assert {"/odom", "/joy", "/sim/settings", "/command/pose", "/gnss/fix"} <= set(publishers)
    garbage = garbage_for(publishers)

    def flood():
        for publisher, data in garbage:
            publisher.publish(data)
        probe.spin(20)

    began = now()
    probe.until(lambda: flood() or now() > began + 25 * TICK, "the flight to go on")
    stack.wait_for_text("another node also publishes")
    probe.until(lambda: "dropped a message on /command/pose" in stack.output or flood())
    assert "Traceback" not in stack.output and stack.node("deck").is_running()

    stack.process.send_signal(signal.SIGINT)
    summary = stack.summary(130)
    undisturbed = fly("hover", duration=summary["sim_time"], estimator=True)
    assert summary["trace_sha256"] == undisturbed.trace_sha256
    with Reader(sandbox.folder / "bag") as bag:
        assert bag.topics["/odom"].msgcount == round(summary["sim_time"] * 1e9 / TICK) + 1
        assert bag.end_time <= (summary["sim_time"] + 1) * 1e9


def test_nonsense_that_passes_for_messages_kills_no_node(sandbox, probe):
    stack, publishers, now = in_flight(sandbox, probe)
    garbler = Garbler(ODD_NUMBERS, (0, -(10**9), wall_time(), now(), now() + 10**9, 10**12))
    for _, (kind, publisher) in itertools.product(range(20), publishers.values()):
        publisher.publish(garbler.message(kind))
        publisher.publish(garbler.scrambled(kind))
    stack.wait_for_text("another node also publishes")
    stack.process.send_signal(signal.SIGINT)
    assert stack.status in (1, 130) and not sandbox.survivors()
    assert "Traceback" not in stack.output and "died" not in stack.output
    json.loads(stack.stdout, parse_constant=pytest.fail)
    with Reader(sandbox.folder / "bag") as bag:
        assert bag.topics["/odom"].msgcount > 10


def test_a_flood_of_events_leaves_room_for_the_flights_own(sandbox, probe):
    stack = sandbox.fly("demo", "--duration", 1, "--set", "simulator.start_paused=true")
    publisher = probe.publisher(DiagnosticArray, "events", LATCHED)
    many = DiagnosticArray(status=[DiagnosticStatus(name="noise", hardware_id="mine")] * 100)
    many.header.stamp.sec = wall_time() // 10**9
    probe.until(lambda: publisher.publish(many) or "a flight keeps 500" in stack.output)
    probe.pause(False)
    events = stack.summary()["events"]
    assert [event["time"] for event in events if event["kind"] == "noise"] == [0.0] * 500
    assert "liftoff" in [event["kind"] for event in events]
