"""Several vehicles under one simulator."""

import json

import pytest
from harness import LONGEST_TICK, LONGEST_TICKS
from plan_samples import HOME, item, wpl

pytest.importorskip("rclpy")

from nav_msgs.msg import Odometry
from probe import TICK, Autopilot, stamp_of, xyz
from rosbags.highlevel import AnyReader
from sensor_msgs.msg import Imu

from quadsim_ros import fly
from quadsim_ros.bags.reader import read_bag

MIXED = """
format: 1
vehicles:
  - {name: runner, vehicle: x500, start: [0, 0, 0], mission: dash.yaml}
  - {vehicle: hexa, start: [2, 0, 0], mission: hover, parameters: {estimator.enabled: true}}
  - {start: [0, 3, 0], mission: short.yaml}
"""


def test_a_mixed_fleet_flies_as_it_does_direct_and_shares_one_bag(sandbox, write):
    write(
        "dash.yaml", "format: 1\nacceleration: 4\nspeed: 2\nsteps: [takeoff, {goto: [4, 0, 1.2]}]"
    )
    write("short.yaml", "format: 1\nsteps: [{takeoff: 0.5}]")
    fleet = write("fleet.yaml", MIXED)
    options = ("--speed", "max", *LONGEST_TICKS, "--summary", "summary.json")
    summary = sandbox.fly("--vehicles", fleet, "--record", "bag", *options).summary()
    direct = fly(vehicles=fleet, parameters={"simulator.tick": LONGEST_TICK}).summary()
    for ours, theirs in zip(
        [summary, *summary["vehicles"]], [direct, *direct["vehicles"]], strict=True
    ):
        for key in ours.keys() - {"wall_time", "real_time_factor", "vehicles"}:
            assert ours[key] == theirs[key], key
    assert [each["name"] for each in summary["vehicles"]] == ["runner", "uav1", "uav2"]
    assert sum(event["kind"] == "collision" for event in summary["events"]) == 2
    assert json.loads((sandbox.folder / "summary.json").read_text()) == summary

    ticks = round(summary["sim_time"] / LONGEST_TICK) + 1
    with AnyReader([sandbox.folder / "bag"]) as bag:
        counts = {topic: info.msgcount for topic, info in bag.topics.items()}
    assert (counts["/clock"], counts["/uav2/odom"], counts["/tf"]) == (ticks, ticks, 3 * ticks)
    recording = read_bag(sandbox.folder / "bag", "uav1")
    assert recording.summary == summary["vehicles"][1] and len(recording.estimate.time) == ticks


def test_no_topic_or_frame_is_shared_and_there_is_one_clock(sandbox, probe):
    names = ("team/uav0", "team/uav1", "team/uav2")
    odometry = {name: probe.collect(Odometry, f"{name}/odom") for name in names}
    imus = {name: probe.collect(Imu, f"{name}/imu/data") for name in names}
    sandbox.fly("none", "--vehicles", 3, "--namespace", "team", "--set", "simulator.tick=0.01")
    probe.until(lambda: all(odometry.values()) and all(imus.values()))
    for name, start in zip(names, ((0, 0), (0, 2), (-2, 0)), strict=True):
        assert odometry[name][0].child_frame_id == f"{name}/base_link"
        assert imus[name][0].header.frame_id == f"{name}/base_link"
        assert tuple(xyz(odometry[name][0].pose.pose.position)[:2]) == start
    probe.until(lambda: probe.node.count_publishers("/clock"))
    shared = ("/diagnostics", "/parameter_events", "/rosout", "/tf", "/tf_static")
    for topic, _ in probe.node.get_topic_names_and_types():
        owners = {info.node_namespace for info in probe.named_publishers(topic)}
        assert topic in shared or len(owners) <= 1, topic

    assert probe.trigger("team/uav1/mission/takeoff").success
    probe.until(lambda: odometry["team/uav1"][-1].pose.pose.position.z > 0.5)
    assert odometry["team/uav2"][-1].pose.pose.position.z == pytest.approx(0.04)

    # The air is everyone's, whichever node is asked; a rotor is one vehicle's.
    assert probe.set_parameter("conditions.gust", 2.0, "team/uav2/simulator").successful
    assert probe.set_parameter("conditions.failed_rotor", 1, "team/uav2/simulator").successful
    assert probe.set_parameter("conditions.air_density", 1.0, "team/simulator").successful
    assert not probe.set_parameter("conditions.failed_rotor", 7, "team/simulator").successful
    air = probe.latched_json("team/uav0/sim/settings")["simulator"]["conditions"]
    assert (air["gust"], air["air_density"], air["failed_rotor"]) == (2, 1, -1)

    assert probe.trigger("team/sim/reset").success
    probe.until(lambda: odometry["team/uav1"][-1].pose.pose.position.z < 0.05)
    assert len({probe.latched_json(f"{name}/sim/settings")["epoch_ns"] for name in names}) == 1


def test_one_outside_autopilot_in_lockstep_holds_the_whole_fleet(sandbox, probe, write):
    listed = "[{}, {autopilot: external, parameters: {simulator.lockstep: true}}]"
    stack = sandbox.fly("--params", write("p.yaml", f"simulator:\n  vehicles: {listed}"))
    first = probe.collect(Odometry, "uav0/odom")
    autopilot = Autopilot(probe, topic="uav1/command/motors", odometry="uav1/odom")
    autopilot.tick([0] * 4, count=20)
    stack.wait_for_text("stamped 0.08 s")
    probe.until(lambda: first and stamp_of(first[-1]) >= 20 * TICK)
    assert stamp_of(first[-1]) == 20 * TICK
    stack.process.terminate()
    assert stack.summary(143)["outcome"] == "interrupted" and not sandbox.survivors()


@pytest.mark.parametrize("count", [1, 2])
def test_fixes_in_the_bag_are_about_the_plans_home(sandbox, write, count):
    plan = write("m.waypoints", wpl(item(16, at=(0, 30), up=5)))
    options = ("--speed", "max", "--duration", 1, "--estimator", "--record", "bag")
    summary = sandbox.fly(plan, "--vehicles", count, *options).summary()
    with AnyReader([sandbox.folder / "bag"]) as bag:
        topics = [each for each in bag.connections if each.msgtype.endswith("NavSatFix")]
        fixes = [bag.deserialize(data, topic.msgtype) for topic, _, data in bag.messages(topics)]
    assert len(topics) == count and fixes
    for fix in fixes:
        assert (fix.latitude, fix.longitude) == pytest.approx(HOME[:2], abs=2e-4)
    direct = fly(plan, vehicles=count, duration=1, estimator=True)
    assert summary["trace_sha256"] == direct.trace_sha256
