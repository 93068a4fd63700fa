import math
import os

import pytest
from harness import LONG_TICKS, LONGEST_TICK, LONGEST_TICKS, ROOT

pytest.importorskip("rclpy")

from diagnostic_msgs.msg import DiagnosticArray
from geometry_msgs.msg import PoseStamped, Transform, Twist, TwistStamped, Vector3
from nav_msgs.msg import Odometry
from probe import BEST_EFFORT, stamp_of, values_of, xyz, xyzw
from rclpy.qos import QoSProfile
from scipy.spatial.transform import Rotation
from sensor_msgs.msg import Imu, JointState, Joy
from std_srvs.srv import SetBool
from trajectory_msgs.msg import MultiDOFJointTrajectory, MultiDOFJointTrajectoryPoint

from quadsim_ros import fly


class Onlooker:
    """Follows the flight, and repeats a message on every fifth tick, as a user's node would."""

    def __init__(self, probe):
        self.probe, self.odom, self.status, self.repeated = probe, None, {}, None
        self.lowest_up = 1.0
        probe.node.create_subscription(Odometry, "odom", self._on_odom, QoSProfile(depth=1))
        probe.node.create_subscription(DiagnosticArray, "mission/status", self._on_status, 1)
        probe.until(lambda: self.odom and self.status, "the stack")

    def _on_odom(self, message):
        if self.repeated and (
            not self.odom or stamp_of(message) // 20_000_000 != stamp_of(self.odom) // 20_000_000
        ):
            self.repeated[0].publish(self.repeated[1])
        self.odom = message
        self.lowest_up = min(self.lowest_up, self.rotation.apply([0, 0, 1])[2])

    def _on_status(self, message):
        self.status = values_of(message.status[0])

    @property
    def rotation(self):
        return Rotation.from_quat(xyzw(self.odom.pose.pose.orientation))

    @property
    def position(self):
        return xyz(self.odom.pose.pose.position)

    @property
    def speed(self):
        return math.hypot(*xyz(self.odom.twist.twist.linear))

    def wait_at(self, *place):
        self.probe.until(
            lambda: math.dist(self.position, place) < 0.05 and self.speed < 0.1, f"{place}"
        )

    def wait_for(self, seconds):
        end = stamp_of(self.odom) + seconds * 1e9
        self.probe.until(lambda: stamp_of(self.odom) >= end)

    def stop_repeating(self):
        """Return once the last message is read, since one on another topic could overtake it."""
        self.repeated = None
        self.wait_for(0.1)  # these ticks may have been flown already
        self.wait_for(0.1)


def pose(x, y, z, frame=""):
    message = PoseStamped()
    message.header.frame_id = frame
    message.pose.position.x, message.pose.position.y, message.pose.position.z = map(
        float, (x, y, z)
    )
    return message


def test_every_command_topic_flies_the_vehicle(sandbox, probe):
    stack = sandbox.fly("none", "--speed", 2, "--set", "simulator.initial.yaw=1.5708", *LONG_TICKS)
    view, events = Onlooker(probe), probe.events()
    stack.wait_for_text("ready; with no mission")
    poses = probe.publisher(PoseStamped, "command/pose", BEST_EFFORT)
    view.repeated = poses, pose(0, 0, 2, "earth")
    probe.until(lambda: 'unknown frame "earth"' in stack.output)
    view.repeated = None
    assert probe.call(SetBool, "controller/arm", data=True).success

    forward = TwistStamped()
    forward.header.frame_id, forward.twist.linear.x, forward.twist.linear.z = "base_link", 1.0, 1.0
    view.repeated = probe.publisher(TwistStamped, "command/velocity"), forward
    probe.until(lambda: view.position[1] > 2)
    assert view.position[0] == pytest.approx(0, abs=0.05) and view.status["state"] == "outside"
    view.repeated = None
    probe.until(lambda: "command_timeout" in events and view.speed < 0.05)

    banked = Imu()
    banked.orientation.x, banked.orientation.w, banked.linear_acceleration.z = 0.05, 0.99875, 10.0
    view.repeated = probe.publisher(Imu, "command/attitude"), banked
    probe.until(lambda: math.dist(view.rotation.as_euler("xyz"), (0.1, 0, 0)) < 0.02, "the bank")
    banked.orientation_covariance[0], banked.angular_velocity.z = -1.0, -1.0
    probe.until(lambda: view.odom.twist.twist.angular.z < -0.95, "the yaw rate")

    view.repeated = poses, pose(1, 1, 2, "map")
    view.wait_at(1, 1, 2)
    view.stop_repeating()
    trajectory = MultiDOFJointTrajectory()
    for second, east in enumerate((1.0, 1.5, 2.5, 3.0)):
        point = MultiDOFJointTrajectoryPoint(transforms=[Transform()])
        place = point.transforms[0].translation
        place.x, place.y, place.z, point.time_from_start.sec = east, 1.0, 2.0, second
        trajectory.points.append(point)
    probe.publisher(MultiDOFJointTrajectory, "command/trajectory").publish(trajectory)
    view.wait_at(3, 1, 2)

    view.repeated = probe.publisher(JointState, "command/throttle"), JointState(effort=[0.6] * 4)
    probe.until(lambda: view.position[2] > 3, "the climb")


def test_cmd_vel_takes_off_and_flies_by_the_heading(sandbox, probe):
    stack = sandbox.fly("none", "--speed", 2, "--set", "simulator.initial.yaw=1.5708", *LONG_TICKS)
    view, twists = Onlooker(probe), probe.publisher(Twist, "cmd_vel")
    view.repeated = twists, Twist(linear=Vector3(z=math.nan))
    probe.until(lambda: "dropped a message on /cmd_vel: it holds NaN" in stack.output)
    view.repeated = twists, Twist(linear=Vector3(x=1.0, z=1.0))
    probe.until(lambda: view.position[1] > 1 and view.position[2] > 1)
    assert view.position[0] == pytest.approx(0, abs=0.05)
    view.repeated = None
    probe.until(lambda: probe.trigger("mission/land").success, "the end of the stream")
    probe.until(lambda: (view.status["state"], view.status["armed"]) == ("idle", "0"))


def test_the_operator_overrides_and_resumes_the_programme(sandbox, probe):
    stack = sandbox.fly("--speed", 2.5, *LONGEST_TICKS)
    view = Onlooker(probe)
    probe.until(lambda: view.position[2] > 0.5)
    assert probe.trigger("mission/hold").success
    probe.publisher(PoseStamped, "mission/goal").publish(pose(0, 1.5, 2))
    view.wait_at(0, 1.5, 2)
    as_from_rviz = pose(0, 2, 0, "map")
    probe.publisher(PoseStamped, "mission/goal_2d").publish(as_from_rviz)
    view.wait_at(0, 2, 2)
    assert probe.trigger("mission/land").success
    probe.until(lambda: (view.status["state"], view.status["armed"]) == ("idle", "0"))
    assert probe.trigger("mission/takeoff").success
    view.wait_at(0, 2, 1.2)
    assert probe.trigger("mission/resume").success
    summary = stack.summary()
    assert summary["outcome"] == "completed" and summary["tracking_max"] < 0.05
    assert summary["final_position"][:2] == pytest.approx([0, 0], abs=0.02)


def test_a_goal_before_the_simulator_is_dropped_with_a_word(sandbox, probe):
    mission = sandbox.node("mission", mission="none")
    goals = probe.publisher(PoseStamped, "mission/goal")
    probe.until(lambda: goals.publish(pose(0, 0, 1)) or "goal: no simulator yet" in mission.output)


def test_a_joy_stream_arms_flips_levels_out_and_resets(sandbox, probe):
    stack = sandbox.fly("--pilot", "--speed", 0.7)
    view, events = Onlooker(probe), probe.events()
    probe.until(lambda: "no joystick is heard" in stack.output)
    joy = Joy(axes=[0.0, -1.0, 0.0, 0.0], buttons=[0] * 4)
    view.repeated = probe.publisher(Joy, "joy"), joy

    def press(button):
        for state in (0, 1, 0):
            joy.buttons[button] = state
            view.wait_for(0.1)

    press(0)
    assert view.status["armed"] == "1"
    joy.axes[1] = 0.5
    probe.until(lambda: view.position[2] > 6)
    joy.axes[1] = 0.0
    press(1)
    joy.axes[2] = -0.6
    probe.until(lambda: view.lowest_up < -0.8, "upside down")
    probe.until(lambda: view.rotation.apply([0, 0, 1])[2] > 0.6, "round again")
    joy.axes[2] = 0.0
    press(1)
    view.wait_for(0.8)
    assert (
        view.rotation.as_euler("xyz")[:2] == pytest.approx([0, 0], abs=0.02)
        and "crash" not in events
    )

    press(0)
    probe.until(lambda: "crash" in events)
    press(3)
    view.wait_at(0, 0, 0.04)
    assert view.rotation.magnitude() == 0 and stack.process.poll() is None


def test_the_joy_driver_is_started_where_it_is_installed(sandbox):
    # A joystick driver needs hardware. This stands in its place, and notes its arguments.
    driver = sandbox.folder / "lib/joy/game_controller_node"
    driver.parent.mkdir(parents=True)
    driver.write_text('#!/bin/sh\necho "driver got $@"\n')
    driver.chmod(0o755)
    prefixes = filter(None, [str(sandbox.folder), os.environ.get("AMENT_PREFIX_PATH")])
    sandbox.environment["AMENT_PREFIX_PATH"] = os.pathsep.join(prefixes)
    stack = sandbox.fly("--pilot", "--namespace", "uav", "--duration", 0.1)
    assert stack.summary()["events"] == [] and "driver got --ros-args -r __ns:=/uav" in stack.output


@pytest.mark.parametrize(
    ("mission", "options", "status"),
    [
        ("course", {"simulator.world": "course", "simulator.duration": 12}, 0),
        (ROOT / "examples/rotor_mission.py", {}, 0),
        (ROOT / "examples/patrol_mission.py", {"simulator.initial.charge": 0.124}, 1),
        ("hover", {"simulator.vehicle": "hexa", "simulator.world": "failure.yaml"}, 1),
        (
            ROOT / "examples/platform_mission.yaml",
            {
                "simulator.world": str(ROOT / "examples/platform_world.yaml"),
                "simulator.duration": 24,
            },
            0,
        ),
    ],
    ids=["steps", "rotors", "low charge", "failed rotor", "platform"],
)
def test_missions_give_the_same_trace_direct_and_over_ros(
    sandbox, write, monkeypatch, mission, options, status
):
    write("failure.yaml", "format: 1\nschedule: [{time: 3, failed_rotor: 4}]")
    monkeypatch.chdir(sandbox.folder)
    options = {"simulator.duration": 30, "simulator.tick": LONGEST_TICK} | options
    settings = [part for name, value in options.items() for part in ("--set", f"{name}={value}")]
    stack = sandbox.fly(mission, "--speed", "max", *settings)
    summary, direct = stack.summary(status), fly(mission, parameters=options).summary()
    for name in ("trace_sha256", "outcome", "events"):
        assert summary[name] == direct[name]
    assert ("charge left" in stack.output) == ("patrol" in str(mission))
