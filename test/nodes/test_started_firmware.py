"""The whole stack, with a bridge that starts the stand-in for a firmware."""

import pytest

pytest.importorskip("rclpy")
pytest.importorskip("pymavlink")

from diagnostic_msgs.msg import DiagnosticArray
from firmware_stand_in import install
from geometry_msgs.msg import PoseStamped, Twist, TwistStamped, Vector3
from nav_msgs.msg import Odometry
from probe import BEST_EFFORT, values_of
from std_srvs.srv import SetBool, Trigger


@pytest.fixture
def start(sandbox):
    def start_stack(kind, *arguments):
        binary = install(sandbox.folder / kind, kind)
        options = ("--autopilot", kind, "--firmware", binary, "--vehicle", "rp1_ideal")
        instance = f"--set={kind}.instance={sandbox.mavlink_instance}"
        return sandbox.fly(*arguments, *options, instance, "--speed", "max")

    return start_stack


def test_a_mission_is_flown_recorded_and_reported_with_the_log_beside_the_bag(
    start, sandbox, write
):
    pytest.importorskip("rosbags")
    mission = write("hop.yaml", "format: 1\nsteps: [{takeoff: 0.6}, land]\n")
    summary = start("px4", mission, "--record", "bag").summary()
    assert summary["outcome"] == "completed" and 0 < summary["tracking_rms"] < 0.6
    assert {"firmware_mode", "armed", "disarmed"} <= {event["kind"] for event in summary["events"]}
    logs = sandbox.folder / "bag_firmware"
    assert "param set CA_ROTOR_COUNT 4" in (logs / "flight.ulg").read_text()
    assert "the stand-in runs" in (logs / "console.txt").read_text()
    assert not sandbox.survivors()

    from quadsim_ros.analysis.report.flight import Flight
    from quadsim_ros.bags.reader import read_bag

    flight = Flight(read_bag(sandbox.folder / "bag"))
    assert abs(flight.estimate_error.position).max() < 0.2
    assert flight.recording.setpoints.position[:, 2].max() == pytest.approx(0.6, abs=0.05)


def test_a_node_flies_it_a_reset_starts_another_and_a_kill_ends_the_flight(start, probe, sandbox):
    stack = start("px4", "none")
    estimates = probe.collect(Odometry, "firmware/odometry", BEST_EFFORT)
    statuses = probe.collect(DiagnosticArray, "mission/status", BEST_EFFORT)

    def command(kind, topic, message, is_there):
        publisher = probe.node.create_publisher(kind, topic, 1)
        probe.until(
            lambda: publisher.publish(message) or is_there(estimates[-1].pose.pose.position)
        )

    probe.until(estimates.copy, "the firmware's estimate")
    assert probe.call(SetBool, "controller/arm", data=True).success
    pose, twist = PoseStamped(), TwistStamped()
    pose.pose.position.x, pose.pose.position.z, twist.twist.linear.y = 0.5, 1.0, 1.0
    command(PoseStamped, "command/pose", pose, lambda at: at.x > 0.45 and at.z > 0.9)
    command(TwistStamped, "command/velocity", twist, lambda at: at.y > 0.3)
    assert values_of(statuses[-1].status[0])["in_command"] == "outside"
    command(Twist, "cmd_vel", Twist(linear=Vector3(x=1.0)), lambda at: at.x > 1)
    probe.until(lambda: probe.call(Trigger, "mission/land").success, "the end of the stream")

    def firmwares():
        return {
            each for each in sandbox.survivors() if each.ppid() == bridge and each.name() != "sh"
        }

    bridge = stack.node("px4").pid
    (first,) = firmwares()
    assert probe.call(Trigger, "sim/reset").success
    probe.until(lambda: values_of(statuses[-1].status[0])["state"] == "idle", "a new firmware")
    (second,) = firmwares()
    assert second != first
    second.kill()
    summary = stack.summary(1)
    assert summary["outcome"] == "firmware_lost" and "signal 9" in str(summary["events"])
    assert not sandbox.survivors() and "Traceback" not in stack.output
