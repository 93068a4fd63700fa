"""Users' nodes that run on timers, or at rates of their own."""

import pytest
from harness import LONG_TICKS, ROOT

pytest.importorskip("rclpy")

from nav_msgs.msg import Odometry
from probe import DEEP, stamp_of
from rosgraph_msgs.msg import Clock

from quadsim_ros.bags.reader import read_bag

EXTERNAL, BY_ATTITUDE = ("--autopilot", "external"), ("--autopilot", "external_attitude")
BRIEFLY = ("--speed", "max", "--duration", 0.6)


@pytest.fixture
def start(sandbox):
    def start_node(kind, *remaps, **parameters):
        pairs = {"use_sim_time": "true"} | parameters
        options = [part for name, value in pairs.items() for part in ("-p", f"{name}:={value}")]
        options += [part for rule in remaps for part in ("-r", rule)]
        return sandbox.python(ROOT / "test" / "user_nodes.py", kind, "--ros-args", *options)

    return start_node


def warnings_of(summary):
    return [event["detail"] for event in summary["events"] if event["kind"] == "not_repeatable"]


def test_a_late_timer_gets_a_whole_flight_and_time_never_goes_back(sandbox, probe, start):
    clock, odometry = probe.collect(Clock, "/clock", DEEP), probe.collect(Odometry, "odom", DEEP)
    # It flies without lockstep, so slowly: a busy machine delays the commands.
    options = ("--speed", 0.5, "--duration", 1.5, "--record", "bag", *LONG_TICKS)
    stack = sandbox.fly("hover", *EXTERNAL, *options)
    probe.until(lambda: clock and odometry)
    start("PatientAutopilot")
    probe.until(lambda: stack.process.poll() is not None)
    summary = stack.summary()
    assert summary["final_position"][2] > 0.5 and summary["tracking_rms"] < 0.1
    assert read_bag(sandbox.folder / "bag").odometry.position[-1, 2] == summary["final_position"][2]
    assert "without lockstep the flight is not repeatable" in stack.output
    times = [message.clock.sec * 10**9 + message.clock.nanosec for message in clock]
    assert times == sorted(times) and stamp_of(odometry[0]) == 0


def test_with_control_period_the_flight_repeats_whoever_starts_first_or_late(sandbox, start):
    arguments = ("hover", *EXTERNAL, "--control-period", 0.01, "--estimator", *BRIEFLY)
    stack = sandbox.fly(*arguments, "--record", "bag")
    stack.wait_for_text("waiting for a node that publishes /command/motors")
    prompt = start("Autopilot")
    first = stack.summary()
    prompt.process.terminate()
    assert prompt.status == 0 and "the flight starts again" not in stack.output
    assert first["final_position"][2] > 0.05 and not warnings_of(first)
    assert len(read_bag(sandbox.folder / "bag").rotor_speeds.values) == 121

    start("PatientAutopilot", silent_for=0.3)
    start("EmergencyStop", use_sim_time="false")  # not to be taken for the autopilot
    stack = sandbox.fly(*arguments)
    second = stack.summary()
    assert second["trace_sha256"] == first["trace_sha256"] and not warnings_of(second)
    assert "/autopilot or /emergency_stop commands, so the flight starts again" in stack.output


def test_a_slow_first_answer_is_waited_for_and_not_taken_for_a_timer(sandbox, start):
    start("SlowStarter")
    stack = sandbox.fly("none", *BY_ATTITUDE, *BRIEFLY)
    summary = stack.summary()
    assert "the flight starts again" not in stack.output and not warnings_of(summary)
    assert summary["final_position"][2] > 0.1


def test_attitudes_from_a_timer_fly_on_the_defaults_and_in_lockstep(sandbox, start):
    node = start("AttitudeTimer", period=0.03, silent_for=0.5)
    free = sandbox.fly("none", *BY_ATTITUDE, "--duration", 0.6).summary()
    assert free["final_position"][2] > 0.3 and "lockstep is off" in warnings_of(free)[-1]
    assert [event["kind"] for event in free["events"]].count("armed") == 1
    node.process.terminate()
    assert node.status == 0
    start("AttitudeTimer")
    stepped = sandbox.fly("none", *BY_ATTITUDE, "--control-period", 0.02, *BRIEFLY).summary()
    assert stepped["final_position"][2] > 0.3 and not warnings_of(stepped)


def test_it_flies_on_feedback_at_33_hz_and_a_stall_names_it(sandbox, start):
    start("SlowOdometry", use_sim_time="false", every=3, until=3)
    options = ("--feedback", "vio/odometry", "--set", "simulator.stall_timeout=3", *LONG_TICKS)
    stack = sandbox.fly("hover", "--speed", "max", "--record", "bag", *options)
    summary = stack.summary(1)
    # The node believes itself 0.5 m further east, and the mission starts where it is told it is.
    assert summary["tracking_rms"] == pytest.approx(0.5, abs=0.05) and not warnings_of(summary)
    # The last two seconds are flown on the IMU alone, so the height is taken before them.
    odometry = read_bag(sandbox.folder / "bag").odometry
    assert odometry.position[odometry.time <= 3][-1, 2] == pytest.approx(1.2, abs=0.05)
    assert "stalled for 3 s, waiting for odometry on /vio/odometry (feedback)" in stack.output


def test_feedback_from_a_timer_repeats(sandbox, start):
    traces = set()
    for _ in range(2):
        node = start("TimedOdometry")
        options = ("--feedback", "vio/odometry", "--speed", "max", "--duration", 1.1, *LONG_TICKS)
        summary = sandbox.fly("hover", *options).summary()
        assert summary["final_position"][2] > 0.05 and not warnings_of(summary)
        traces.add(summary["trace_sha256"])
        node.process.terminate()
        assert node.status == 0
    assert len(traces) == 1


@pytest.mark.parametrize(("topic", "races"), [("sim/feedback", False), ("vio/odometry", True)])
def test_a_timer_that_reads_another_timers_feedback_is_warned_of(sandbox, start, topic, races):
    start("TimedOdometry")
    start("Autopilot", f"odom:={topic}")
    options = ("--control-period", 0.01, "--feedback", "vio/odometry", *LONG_TICKS)
    warnings = warnings_of(sandbox.fly("hover", *EXTERNAL, *options, *BRIEFLY).summary())
    assert ["let it read /sim/feedback" in each for each in warnings] == [True] * races


def test_nodes_started_by_hand_keep_their_odometry_and_are_warned_of_another_clock(
    sandbox, probe, start
):
    stack = sandbox.fly(*EXTERNAL, "--estimator", "--set", "simulator.publish_clock=false")
    start("Autopilot")
    stack.wait_for_text("/autopilot uses simulated time, but /clock is not this simulator's")
    sandbox.node("controller", "-r", "odom:=mine")
    probe.until(lambda: probe.node.count_subscribers("/mine") == 1)
    assert stack.process.poll() is None


def test_a_stall_names_the_odometry_that_our_nodes_lack(sandbox):
    sandbox.node("controller")
    sandbox.python("-m", "quadsim_ros.nodes", "mission", "--ros-args", "-r", "odom:=mine")
    sandbox.node("simulator").wait_for_text("/mine stamped 0 s, which node mission needs")
