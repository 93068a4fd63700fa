import signal
import sys

import pytest
from harness import LONG_TICKS, ROOT

pytest.importorskip("rclpy")

from nav_msgs.msg import Odometry, Path
from probe import BEST_EFFORT, LATCHED, stamp_of, xyz
from rclpy.qos import QoSProfile
from rosbags.highlevel import AnyReader
from sensor_msgs.msg import Imu, JointState
from trajectory_msgs.msg import MultiDOFJointTrajectory

from quadsim_ros.bags.reader import read_bag

EXAMPLES = ROOT / "examples"
EXAMPLE = EXAMPLES / "external_autopilot.py"


def start_again(sandbox, killed, script):
    """With the profile that docs/faults.md asks for."""
    killed.process.kill()
    killed.process.wait()
    profile = ROOT / "config/fastdds.xml"
    settings = (f"{name}_DEFAULT_PROFILES_FILE={profile}" for name in ("FASTDDS", "FASTRTPS"))
    return sandbox.start("env", *settings, sys.executable, script)


def test_the_example_imports_nothing_of_ours():
    assert "quadsim_ros" not in EXAMPLE.read_text()


def test_in_lockstep_a_late_and_restarted_autopilot_flies_the_same_demo(sandbox, probe):
    arguments = ("--autopilot", "external", "--lockstep", "--speed", "max", *LONG_TICKS)
    punctual = sandbox.python(EXAMPLE)
    undisturbed = sandbox.fly(*arguments).summary()
    punctual.process.send_signal(signal.SIGINT)
    assert punctual.status == 0
    assert undisturbed["outcome"] == "completed" and undisturbed["tracking_rms"] < 0.05

    stack = sandbox.fly(*arguments)
    check_that_the_mission_shows_the_path_ahead(probe)
    stack.wait_for_text("waiting for a command on command/motors stamped 0 s")
    late = sandbox.python(EXAMPLE)
    stack.wait_for_text("liftoff")
    start_again(sandbox, late, EXAMPLE)
    assert stack.summary()["trace_sha256"] == undisturbed["trace_sha256"]


def test_free_running_it_starts_late_and_takes_over_after_a_restart(sandbox, probe):
    stack = sandbox.fly("hover", "--autopilot", "external")
    odometry = probe.collect(Odometry, "odom")
    stack.wait_for_text("waiting for the autopilot's first command")
    first = sandbox.python(EXAMPLE)
    probe.until(lambda: odometry and odometry[-1].pose.pose.position.z > 0.3)
    # Slow motion, since no vehicle survives the seconds that Python takes to start.
    assert probe.set_parameter("real_time_factor", 0.01).successful
    start_again(sandbox, first, EXAMPLE)
    commands = probe.collect(JointState, "command/motors", BEST_EFFORT)
    probe.until(lambda: len(commands) > 2, "the second autopilot's commands")
    assert probe.set_parameter("real_time_factor", 1).successful
    # It holds 1 m until discovery brings it the mission's setpoint too, which may take seconds.
    settled = stamp_of(commands[-1]) + 3 * 10**9
    probe.until(lambda: stamp_of(odometry[-1]) > settled and abs(height(odometry) - 1.2) < 0.02)
    stack.process.send_signal(signal.SIGINT)
    summary = stack.summary(130)
    assert summary["final_position"] == pytest.approx([0, 0, 1.2], abs=0.1)
    assert summary["touchdown_speed"] is None


def check_that_the_mission_shows_the_path_ahead(probe):
    paths = probe.collect(Path, "mission/path", LATCHED)
    references = probe.collect(MultiDOFJointTrajectory, "mission/reference")
    probe.until(lambda: paths and references)
    places = [xyz(pose.pose.position) for pose in paths[0].poses]
    assert max(x for x, _, _ in places) == pytest.approx(2)
    assert places[-1] == pytest.approx([0, 0, 0], abs=1e-9)
    last = references[0].points[-1]
    assert last.time_from_start.sec == 2 and 1.1 < last.transforms[0].translation.z <= 1.2


def test_rotorpys_se3_controller_flies_the_figure_of_eight(sandbox):
    pytest.importorskip("rotorpy")
    sandbox.python(EXAMPLES / "rotorpy_se3.py")
    stack = sandbox.fly("figure8", "--autopilot", "external", "--lockstep", "--speed", "max")
    stack.process.wait()  # minutes on a busy machine; a stack that stalls ends by itself
    summary = stack.summary()
    assert summary["outcome"] == "completed" and summary["tracking_rms"] < 0.15
    assert summary["distance_flown"] > 30 and summary["touchdown_speed"] < 0.5


def test_rates_and_thrust_at_50_hz_arm_it_and_fly_the_same_however_late_they_start(sandbox, probe):
    options = ("--autopilot", "external_attitude", "--speed", "max", "--duration", 6)
    arguments = ("figure8", *options, *LONG_TICKS)
    commands = probe.collect(Imu, "command/attitude", QoSProfile(depth=1000))
    punctual = sandbox.python(EXAMPLES / "rates_autopilot.py")
    stack = sandbox.fly(*arguments, "--speed", 0.1)  # or it could end before DDS finds the probe
    probe.until(lambda: commands, "command/attitude")
    probe.set_speed(0)
    first = stack.summary()
    assert first["tracking_rms"] < 0.1 and first["distance_flown"] > 5
    probe.until(lambda: commands and stamp_of(commands[-1]) == 6 * 10**9)
    punctual.process.kill()  # only now, since DDS may have had to resend to the probe
    assert {stamp_of(command) % 20_000_000 for command in commands} == {0}

    stack = sandbox.fly(*arguments)
    stack.wait_for_text("waiting for command/attitude stamped 0 s")
    late = sandbox.python(EXAMPLES / "rates_autopilot.py")
    stack.wait_for_text("liftoff")
    start_again(sandbox, late, EXAMPLES / "rates_autopilot.py")
    assert stack.summary()["trace_sha256"] == first["trace_sha256"]


def test_free_running_an_unstamped_attitude_arms_it_and_silence_ends_in_a_hold(sandbox, probe):
    stack = sandbox.fly("none", "--autopilot", "external_attitude", "--no-lockstep")
    odometry, events = probe.collect(Odometry, "odom"), probe.events()
    stack.wait_for_text("waiting for the autopilot's command on command/attitude")
    publisher, climb = probe.publisher(Imu, "command/attitude"), Imu()
    climb.linear_acceleration.z = 11.0
    probe.until(lambda: publisher.publish(climb) or (odometry and height(odometry) > 0.5))
    probe.until(lambda: "command_timeout" in events)
    probe.until(lambda: abs(odometry[-1].twist.twist.linear.z) < 0.01)
    assert height(odometry) > 0.5 and "armed" in events


def height(odometry):
    return odometry[-1].pose.pose.position.z


def test_gazebos_actuators_drive_the_motors_and_are_recorded(sandbox, probe):
    actuators = pytest.importorskip("actuator_msgs.msg").Actuators
    options = ("--vehicle", "rp1_ideal", "--duration", 0.5, "--record", "bag")
    stack = sandbox.fly("none", "--autopilot", "external", *options)
    publisher = probe.publisher(actuators, "command/motor_speed")
    command = actuators(velocity=[1000.0, 1100.0, 1200.0, 1300.0])  # with no stamp
    probe.until(lambda: publisher.publish(command) or stack.process.poll() is not None)
    assert stack.status == 0
    speeds = read_bag(sandbox.folder / "bag").rotor_speeds.values[-1]
    assert speeds == pytest.approx(command.velocity)
    with AnyReader([sandbox.folder / "bag"]) as bag:
        connection, _, data = next(bag.messages(bag.topics["/command/motor_speed"].connections))
        assert bag.deserialize(data, connection.msgtype).velocity[3] == 1300
