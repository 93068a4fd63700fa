"""Users' nodes that run on timers, or at rates of their own."""

import pytest
from harness import ROOT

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


def test_a_timer_flies_on_the_defaults_and_time_never_goes_back(sandbox, probe, start):
    clock, odometry = probe.collect(Clock, "/clock", DEEP), probe.collect(Odometry, "odom", DEEP)
    stack = sandbox.fly("hover", *EXTERNAL, "--duration", 1.5, "--record", "bag")
    probe.until(lambda: clock and odometry)
    start("Autopilot")
    probe.until(lambda: stack.process.poll() is not None)
    assert stack.summary()["final_position"][2] > 0.5
    assert "without lockstep the flight is not repeatable" in stack.output
    times = [message.clock.sec * 10**9 + message.clock.nanosec for message in clock]
    assert times == sorted(times) and stamp_of(odometry[0]) == 0


def test_a_timer_that_starts_late_gets_a_whole_flight(sandbox, start):
    start("PatientAutopilot")
    summary = sandbox.fly("hover", *EXTERNAL, "--duration", 1.5, "--record", "bag").summary()
    assert summary["final_position"][2] > 0.5 and summary["tracking_rms"] < 0.1
    assert read_bag(sandbox.folder / "bag").odometry.position[-1, 2] == summary["final_position"][2]


def test_with_control_period_a_late_timer_gets_the_flight_of_a_prompt_one(sandbox, start):
    traces = set()
    for kind in ("Autopilot", "PatientAutopilot"):
        node = start(kind, period=0.02)
        if kind == "PatientAutopilot":
            start("EmergencyStop", use_sim_time="false")  # not to be taken for the autopilot
        stack = sandbox.fly("hover", *EXTERNAL, "--control-period", 0.02, *BRIEFLY)
        traces.add(stack.summary()["trace_sha256"])
        assert ("the flight starts again" in stack.output) == (kind != "Autopilot")
        assert not warnings_of(stack.summary())
        node.process.terminate()
        assert node.status == 0
    assert "/autopilot or /emergency_stop commands, so the flight starts again" in stack.output
    assert len(traces) == 1


def test_a_node_that_answers_setpoints_late_still_flies_in_lockstep(sandbox, start):
    start("PatientAttitudes")
    stack = sandbox.fly("none", *BY_ATTITUDE, "--duration", 0.4)
    summary = stack.summary()
    assert "the flight starts again" in stack.output and summary["final_position"][2] > 0.1
    assert ["lockstep:=true" in each for each in warnings_of(summary)] == [True]


def test_a_slow_first_answer_is_waited_for_and_not_taken_for_a_timer(sandbox, start):
    start("SlowStarter")
    stack = sandbox.fly("none", *BY_ATTITUDE, *BRIEFLY)
    summary = stack.summary()
    assert "the flight starts again" not in stack.output and not warnings_of(summary)
    assert summary["final_position"][2] > 0.1


def test_a_node_on_another_simulators_clock_is_warned_of(sandbox, start):
    start("Autopilot")
    stack = sandbox.fly(*EXTERNAL, "--set", "simulator.publish_clock=false")
    stack.wait_for_text("/autopilot uses simulated time, but /clock is not this simulator's")


def test_with_control_period_the_flight_repeats_whoever_starts_first(sandbox, start):
    arguments = ("hover", *EXTERNAL, "--control-period", 0.01, "--estimator", *BRIEFLY)
    early = start("Autopilot")
    first = sandbox.fly(*arguments, "--record", "bag").summary()
    early.process.terminate()
    assert early.status == 0
    stack = sandbox.fly(*arguments)
    stack.wait_for_text("waiting for a node that publishes /command/motors")
    start("Autopilot")
    assert stack.summary()["trace_sha256"] == first["trace_sha256"]
    assert first["final_position"][2] > 0.05 and not warnings_of(first)
    assert len(read_bag(sandbox.folder / "bag").rotor_speeds.values) == 121


def test_a_timer_slower_than_control_period_is_named_in_the_stall(sandbox, start):
    start("Autopilot", period=0.02)
    stack = sandbox.fly(*EXTERNAL, "--control-period", 0.01, "--set", "simulator.stall_timeout=1")
    assert stack.summary(1)["outcome"] == "stalled"
    assert "/autopilot must send one at every firing of a timer of 0.01 s" in stack.output


@pytest.mark.parametrize(
    ("option", "cause"),
    [(("--lockstep",), "answers no odom"), (("--control-period", 0.01), "not a wall timer")],
)
def test_a_wall_timer_in_lockstep_is_said_not_to_repeat(sandbox, start, option, cause):
    start("WallTimerAutopilot", period=0.002)
    (warning,) = warnings_of(sandbox.fly(*EXTERNAL, *option, "--duration", 0.3).summary())
    assert cause in warning


def test_attitudes_from_a_timer_fly_on_the_defaults_and_in_lockstep(sandbox, start):
    node = start("AttitudeTimer")
    free = sandbox.fly("none", *BY_ATTITUDE, "--duration", 0.6).summary()
    assert free["final_position"][2] > 0.3 and "lockstep is off" in warnings_of(free)[0]
    node.process.terminate()
    assert node.status == 0
    start("AttitudeTimer")
    stepped = sandbox.fly("none", *BY_ATTITUDE, "--control-period", 0.02, *BRIEFLY).summary()
    assert stepped["final_position"][2] > 0.3 and not warnings_of(stepped)


def test_a_late_attitude_timer_at_any_period_turns_lockstep_off(sandbox, start):
    start("AttitudeTimer", period=0.03, silent_for=0.5)
    summary = sandbox.fly("none", *BY_ATTITUDE, "--duration", 0.4).summary()
    assert summary["final_position"][2] > 0.2 and "lockstep is off" in warnings_of(summary)[-1]
    assert [event["kind"] for event in summary["events"]].count("armed") == 1


def test_it_flies_on_feedback_at_33_hz_and_a_stall_names_it(sandbox, start):
    start("SlowOdometry", use_sim_time="false", until=3)
    options = (
        "--feedback",
        "vio/odometry",
        "--set",
        "simulator.stall_timeout=1",
        "--record",
        "bag",
    )
    stack = sandbox.fly("hover", "--speed", "max", *options)
    summary = stack.summary(1)
    # The node believes itself 0.5 m further east, and the mission starts where it is told it is.
    assert summary["tracking_rms"] == pytest.approx(0.5, abs=0.05) and not warnings_of(summary)
    # The last two seconds are flown on the IMU alone, so the height is taken before them.
    odometry = read_bag(sandbox.folder / "bag").odometry
    assert odometry.position[odometry.time <= 3][-1, 2] == pytest.approx(1.2, abs=0.05)
    assert "stalled for 1 s, waiting for odometry on /vio/odometry (feedback)" in stack.output


def test_feedback_from_a_timer_repeats(sandbox, start):
    traces = set()
    for _ in range(2):
        node = start("TimedOdometry")
        summary = sandbox.fly(
            "hover", "--feedback", "vio/odometry", *BRIEFLY, "--duration", 1.1
        ).summary()
        assert summary["final_position"][2] > 0.05 and not warnings_of(summary)
        traces.add(summary["trace_sha256"])
        node.process.terminate()
        assert node.status == 0
    assert len(traces) == 1


@pytest.mark.parametrize(("topic", "races"), [("sim/feedback", False), ("vio/odometry", True)])
def test_a_timer_that_reads_another_timers_feedback_is_warned_of(sandbox, start, topic, races):
    start("TimedOdometry")
    start("Autopilot", f"odom:={topic}")
    options = ("--control-period", 0.01, "--feedback", "vio/odometry")
    warnings = warnings_of(sandbox.fly("hover", *EXTERNAL, *options, *BRIEFLY).summary())
    assert ["let it read /sim/feedback" in each for each in warnings] == [True] * races


def test_a_node_started_by_hand_keeps_its_own_odometry_beside_the_estimator(sandbox, probe):
    simulator = sandbox.fly("--autopilot", "external", "--estimator")
    sandbox.python("-m", "quadsim_ros.nodes", "controller", "--ros-args", "-r", "odom:=mine")
    probe.until(lambda: probe.node.count_subscribers("/mine") == 1)
    assert simulator.process.poll() is None


def test_a_stall_names_the_odometry_that_our_nodes_lack(sandbox):
    sandbox.node("controller")
    sandbox.python("-m", "quadsim_ros.nodes", "mission", "--ros-args", "-r", "odom:=mine")
    sandbox.node("simulator").wait_for_text("/mine stamped 0 s, which node mission needs")
