"""The mission node's `mission`, `speed` and `offset`, set while the stack runs."""

import json

import pytest
from harness import LONGEST_TICK, LONGEST_TICKS, ROOT

pytest.importorskip("rclpy")

from nav_msgs.msg import Odometry
from probe import LATCHED, xyz
from rcl_interfaces.srv import GetParameters
from rclpy.qos import QoSProfile
from std_msgs.msg import Empty, String

from quadsim_ros import fly

HOP = "format: 1\nsteps: [{takeoff: 0.5}, {goto: [1, 0, 0.5]}, land]"
ONTO = "format: 1\nspeed: 4\nacceleration: 3\nsteps: [{land: {onto: platform}}]"
SCRIPT = """
def step(robot):
    robot.fly(armed=True, altitude=1 + sum(robot.flight.rotors) / 1e4, land=robot.time > 1.5)
"""
PLAN = (
    "QGC WPL 110\n0 1 0 16 0 0 0 0 47.4 8.5 400 1\n"
    "1 0 3 22 0 0 0 0 47.4 8.5 1 1\n2 0 3 21 0 0 0 0 47.4 8.5 0 1\n"
)


class Stack:
    """It starts with no mission, and stays open for one flight after another."""

    def __init__(self, sandbox, probe, *options):
        self._probe = probe
        self._keep_open = probe.node.create_publisher(Empty, "sim/keep_open", 1)
        self.program = sandbox.fly("none", *LONGEST_TICKS, *options)
        self._settings = probe.collect(String, "sim/settings", LATCHED)
        self._outcomes = probe.collect(String, "sim/outcome", LATCHED)
        self._odometry = probe.collect(Odometry, "odom", QoSProfile(depth=1))
        self.program.wait_for_text("ready; with no mission")
        probe.until(lambda: self._settings and self._outcomes and self._odometry)

    @property
    def shown(self):
        return json.loads(self._settings[-1].data)["mission"]

    @property
    def position(self):
        return xyz(self._odometry[-1].pose.pose.position).tolist()

    def set(self, name, value):
        return self._probe.set_parameter(name, value, "mission")

    def fly_next(self):
        probe, before = self._probe, json.loads(self._settings[-1].data)["epoch_ns"]
        assert probe.trigger("sim/reset").success
        probe.set_speed(0.0)

        def has_ended():
            outcome = json.loads(self._outcomes[-1].data)
            return outcome["epoch_ns"] > before and outcome["ended_as"]

        assert probe.until(has_ended, "the flight's end") == "completed"

    def summary(self):
        self._probe.node.destroy_publisher(self._keep_open)
        return self.program.summary()


def test_each_kind_of_mission_flies_after_a_reset_as_from_a_launch(sandbox, probe, write):
    stack, world = Stack(sandbox, probe), str(ROOT / "examples/platform_world.yaml")
    parameters = {"simulator.tick": LONGEST_TICK, "simulator.world": world}
    assert probe.set_parameter("world", world).successful
    for mission, others in (
        (write("onto.yaml", ONTO), {}),  # the world that has it comes only with the reset
        (write("plan.waypoints", PLAN), {}),
        (write("up.py", SCRIPT), {}),
        (write("hop.yaml", HOP), {"speed": 0.7, "offset": [0.0, 1.0]}),
    ):
        before = stack.shown
        for name, value in ({"mission": str(mission)} | others).items():
            assert stack.set(name, value).successful
        assert stack.shown == before
        given = parameters | {f"mission.{name}": value for name, value in others.items()}
        stack.fly_next()
        direct = fly(mission, parameters=given)
        probe.until(lambda end=direct.final_position: stack.position == end, "the very same end")
        probe.until(lambda mission=mission: stack.shown["mission"] == str(mission))
    assert 'the world has no obstacle "platform"' in stack.program.output
    assert (stack.shown["speed"], stack.shown["offset"]) == (0.7, [0, 1])
    assert stack.summary()["trace_sha256"] == direct.trace_sha256


def test_a_mission_that_cannot_be_flown_is_refused_and_changes_nothing(sandbox, probe, write):
    stack = Stack(sandbox, probe)
    good = write("hop.yaml", HOP)
    assert stack.set("mission", str(good)).successful
    dives = "{takeoff: 2}, {path: [[0, 0, 20], [0.5, 0, 0.1], [30, 0, 0.1]]}"
    for cause, mission in {
        "gone.yaml": "gone.yaml",
        'did you mean "takeoff"': write("a.yaml", "format: 1\nsteps: [takeof]"),
        "below the ground": write("b.yaml", f"format: 1\nsteps: [{dives}]"),
        "ZeroDivisionError": write("d.py", "1 / 0\ndef step(robot): pass"),
    }.items():
        answer = stack.set("mission", str(mission))
        assert not answer.successful and cause in answer.reason
    assert not stack.set("speed", float("nan")).successful
    values = probe.call(GetParameters, "mission/get_parameters", names=["mission"]).values
    assert values[0].string_value == str(good)
    stack.fly_next()
    probe.until(lambda: abs(stack.position[0] - 1) < 0.02, "the end of the good mission")
    probe.set_speed(1.0)
    assert stack.set("mission", "none").successful and probe.trigger("sim/reset").success
    probe.until(lambda: stack.shown["mission"] == "none" and stack.position[0] == 0)
