"""The user's own topics and parameters, from the graph into the bag."""

import json

import pytest

pytest.importorskip("rclpy")
pytest.importorskip("rosbags")


import rclpy
from command import quadsim
from geometry_msgs.msg import PointStamped
from harness import LONG_TICK, LONG_TICKS
from made_bags import decoded_topics
from probe import BEST_EFFORT, LATCHED, RELIABLE, Autopilot, stamp_of
from rclpy.duration import Duration
from rclpy.parameter import Parameter
from rosbags.highlevel import AnyReader
from std_msgs.msg import Float64, String

from quadsim_ros.bags.reader import read_bag

TICK = round(LONG_TICK * 1e9)
BY_HAND = ("none", "--autopilot", "external", "--lockstep", "--speed", "max", *LONG_TICKS)


def wait_until_the_recorder_has_asked(probe, *nodes):
    """Discovery can outlast its wait for a node. Its client goes once it has the values."""
    unasked = set(nodes)

    def have_answered():
        asked = {name for name in nodes if probe.node.count_clients(f"{name}/get_parameters")}
        unasked.difference_update(asked)
        return not (unasked or asked)

    probe.until(have_answered, "the recorder to ask for parameters")


def test_topics_of_any_qos_and_parameters_are_recorded_at_the_tick_of_their_sending(sandbox, probe):
    user = probe.add_node("planner", "uav")
    user.declare_parameters("", [("gain", 1.5), ("limits.box", [1.0, 2.0]), ("mode", "fast")])
    user.declare_parameter("unset", Parameter.Type.INTEGER)
    user.create_publisher(String, "/map_name", LATCHED).publish(String(data="hangar"))
    error = user.create_publisher(Float64, "debug/error", RELIABLE)
    user.create_publisher(Float64, "debug/deep/other", RELIABLE)
    mixed = [user.create_publisher(Float64, "mixed", qos) for qos in (RELIABLE, BEST_EFFORT)]
    topics = "recorder.topics=debug/* /map_name mixed debgu/error"
    options = ("--set", topics, "--set", "recorder.nodes=[planner, /planner]")
    stack = sandbox.fly(*BY_HAND, "--namespace", "uav", "--record", "bag", *options)
    wait_until_the_recorder_has_asked(probe, "/uav/planner")
    pilot = Autopilot(probe, topic="uav/command/motors", odometry="uav/odom")
    pilot.tick([0] * 4)  # the start waits for the recorder
    late = user.create_publisher(PointStamped, "debug/late", BEST_EFFORT)
    probe.until(lambda: all(each.get_subscription_count() for each in (late, error, *mixed)))
    for number in range(1, 101):
        error.publish(Float64(data=float(number)))
        mixed[number % 2].publish(Float64(data=float(number)))
        late.publish(PointStamped())
        if number == 40:
            user.set_parameters([Parameter("gain", value=2.0)])
        assert stamp_of(pilot.tick([0] * 4)) == (number + 1) * TICK
    stack.process.terminate()
    assert stack.status == 143, stack.output

    bag = decoded_topics(sandbox.folder / "bag")
    sent = [(number * TICK, number) for number in range(1, 101)]
    for name in ("/uav/debug/error", "/uav/mixed"):
        assert [(logged, message.data) for logged, message in bag[name]] == sent, name
    assert bag["/uav/debug/late"][-1][0] == 100 * TICK
    assert [(logged, message.data) for logged, message in bag["/map_name"]] == [(0, "hangar")]
    assert "/uav/debug/deep/other" not in bag and "the bag lacks" not in stack.output
    with AnyReader([sandbox.folder / "bag"]) as reader:
        (offered,) = reader.topics["/map_name"].connections[0].ext.offered_qos_profiles
    assert offered.durability.name == "TRANSIENT_LOCAL"
    assert '(as /uav/debgu/error) matched no topic; did you mean "/uav/debug/error"' in stack.output
    assert 'nodes: "/planner" matched no node; did you mean "/uav/planner"' in stack.output

    figures = quadsim("report", sandbox.folder / "bag", "--json").summary()
    given = {"gain": 1.5, "limits.box": [1, 2], "mode": "fast", "unset": None}
    assert figures["parameters"] == {"planner": given | {"use_sim_time": False}}
    change = {"time": 0.4, "node": "planner", "name": "gain", "value": 2.0}
    assert figures["parameter_changes"] == [change]


def test_a_parameter_that_changes_before_its_node_answers_is_named(sandbox, probe):
    stack = sandbox.fly(*BY_HAND, "--record", "bag", "--set", "recorder.nodes=planner")
    pilot = Autopilot(probe)
    pilot.tick([0] * 4)
    user = rclpy.create_node("planner", context=probe.context)  # it never spins
    user.declare_parameter("gain", 0.0)
    probe.until(lambda: user.count_clients("/planner/list_parameters"))
    (events,) = (each for each in user.publishers if each.topic == "/parameter_events")
    probe.until(events.get_subscription_count)
    user.set_parameters([Parameter("gain", value=2.0)])
    probe.until(lambda: events.wait_for_all_acked(Duration()))
    stack.process.terminate()
    stack.wait_for_text("lacks the first value of gain: it changed before /planner answered")
    user.destroy_node()


def test_a_fleet_stores_a_shared_topic_once_and_no_pattern_takes_the_stacks_own(sandbox, probe):
    site = probe.node.create_publisher(String, "/site", LATCHED)
    site.publish(String(data="roof"))
    publishers = [site]
    for space, gain in (("uav0", 1), ("uav1", 2)):
        user = probe.add_node("planner", space)
        user.declare_parameter("gain", gain)
        publishers.append(user.create_publisher(String, "plan", LATCHED))
        publishers[-1].publish(String(data=space))
    options = ("--set", "recorder.topics=[/site, '**']", "--set", "recorder.nodes='*'")
    options += ("--vehicles", 2, "--duration", 0.2, "--speed", "max", *LONG_TICKS)
    stack = sandbox.fly("hover", "--record", "bag", "--set=simulator.start_paused=true", *options)
    wait_until_the_recorder_has_asked(probe, "/uav0/planner", "/uav1/planner")
    probe.until(lambda: all(each.get_subscription_count() for each in publishers))
    probe.until(lambda: all(each.wait_for_all_acked(Duration()) for each in publishers))
    probe.pause(False)
    probe.until(lambda: stack.process.poll() is not None)
    assert stack.status == 0 and "matched no" not in stack.output, stack.output
    bag = decoded_topics(sandbox.folder / "bag")
    assert not [name for name in bag if "camera" in name or name.endswith(("/ack", "/outcome"))]
    assert [message.data for _, message in bag["/site"]] == ["roof"]
    assert {event.node for _, event in bag["/parameter_events"]} == {
        "/uav0/planner",
        "/uav1/planner",
    }
    for space, gain in (("uav0", 1), ("uav1", 2)):
        assert [message.data for _, message in bag[f"/{space}/plan"]] == [space]
        assert len(bag[f"/{space}/odom"]) == 21
        (parameters,) = read_bag(sandbox.folder / "bag", space).parameters.values()
        assert parameters["gain"][0][1] == gain


def test_remapped_topics_keep_their_real_names_and_the_old_name_is_the_users(sandbox, probe):
    probe.node.create_publisher(String, "/odom", LATCHED).publish(String(data="another robot's"))
    rules = ("-r", "odom:=/truth", "-r", "sim/settings:=/config", "-r", "/tf_static:=/frames")
    simulator = {"autopilot": "external", "wait_for_autopilot": False, "lockstep": True}
    simulator |= {"duration": 0.2, "tick": LONG_TICK, "publish_tf": "static"}
    simulator |= {"world_frame": "map", "publish_clock": False}
    simulator["peers"] = json.dumps({"recorder": {}})
    recorder = sandbox.node("recorder", *rules, directory="bag", topics=["/odo?"])
    assert sandbox.node("simulator", *rules, **simulator).status == 0
    recorder.process.terminate()
    assert recorder.status == 0, recorder.output
    bag = decoded_topics(sandbox.folder / "bag")
    assert [message.data for _, message in bag["/odom"]] == ["another robot's"]
    assert {"/config", "/frames"} <= bag.keys() and not {"/tf", "/tf_static"} & bag.keys()
    assert {message.header.frame_id for _, message in bag["/truth"]} == {"map"}
    assert [logged for logged, _ in bag["/clock"]] == list(range(0, 21 * TICK, TICK))
    assert len(read_bag(sandbox.folder / "bag").odometry.time) == 21
