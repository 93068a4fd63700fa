import json

import pytest

pytest.importorskip("rclpy")

from nav_msgs.msg import Odometry
from probe import DEEP, HOVER, LATCHED, TICK, Autopilot, stamp_of
from rcl_interfaces.srv import DescribeParameters, ListParameters
from sensor_msgs.msg import JointState
from std_msgs.msg import Header

from quadsim_ros import fly


def test_services_and_parameters_answer_while_waiting_and_while_paused(simulator, probe):
    simulator()
    pilot = Autopilot(probe)
    check_that_parameters_are_described_and_bad_values_change_nothing(probe)
    probe.pause()  # no command has come yet
    for steps in (1, 2, 3):
        assert probe.trigger("sim/step").success
        assert stamp_of(pilot.tick([0] * 4)) == steps * TICK
    pilot.send(velocity=[0.0] * 4)
    assert probe.set_parameter("real_time_factor", 2).successful
    assert probe.trigger("sim/reset").message == "reset at 0.016 s"
    probe.until(lambda: stamp_of(pilot.latest) == 4 * TICK)
    probe.pause(False)
    assert stamp_of(pilot.tick([0] * 4, 3)) == 7 * TICK


def test_a_wrong_stamp_is_ignored_explained_and_ends_in_a_stall(simulator, probe, sandbox):
    process = simulator(stall_timeout=3, summary="summary.json")
    pilot = Autopilot(probe)
    pilot.tick([0] * 4, 2)
    late = JointState(velocity=[HOVER] * 4)
    late.header.stamp.sec = 77
    pilot.motors.publish(late)
    probe.until(lambda: [stamp_of(m) for m in pilot.odometry[-3:]] == [2 * TICK] * 3, "repeats")
    assert process.status == 1
    assert "stamped 0.008 s (stamps seen:" in process.output and "77" in process.output
    assert json.loads((sandbox.folder / "summary.json").read_text())["outcome"] == "stalled"


def test_free_running_holds_any_command_and_stops_the_motors_after_silence(simulator, probe):
    process = simulator(lockstep=False, real_time_factor=0.5)
    joints = probe.collect(JointState, "rotors/state", DEEP)
    events = probe.events()
    pilot = Autopilot(probe)
    # The one command would be lost until the simulator has found its sender, which this shows.
    probe.until(lambda: pilot.send(velocity=[0.0]) or "dropped a message" in process.output)
    probe.until(lambda: len(joints) >= 2)
    assert {stamp_of(message) for message in joints} == {0}
    command = JointState(velocity=[1000.0] * 4)
    command.header.stamp.sec = 1_700_000_000
    pilot.motors.publish(command)
    probe.until(lambda: stamp_of(joints[-1]) >= 200 * TICK and "command_timeout" in events)
    speeds = {stamp_of(message): message.velocity[0] for message in joints}
    assert speeds[125 * TICK] == pytest.approx(1000)
    assert speeds[126 * TICK] < 900 and speeds[200 * TICK] < 0.01


def test_commands_work_after_a_reset_and_the_hundredth_equals_the_first(simulator, probe):
    simulator()
    epochs = probe.collect(Header, "sim/epoch", LATCHED)
    pilot = Autopilot(probe)
    flights = []
    for _ in range(101):
        odom = pilot.tick([3000, 3100, 3200, 3050], 8)
        flights.append((odom.pose, odom.twist))
        assert probe.trigger("sim/reset").success
        probe.until(lambda odom=odom: stamp_of(pilot.latest) > stamp_of(odom))
        probe.until(lambda: epochs and epochs[-1].stamp == pilot.latest.header.stamp)
        assert pilot.latest.pose.pose.position.z == 0
    assert flights[0][0].pose.position.z > 0
    assert all(flight == flights[0] for flight in flights)


def test_the_whole_stack_flies_the_same_after_resets_and_a_change_of_vehicle(sandbox, probe, write):
    heavy = write("heavy.yaml", "format: 1\nextends: rp1\nmass: 1.4\n")
    stack = sandbox.fly("--duration", 4)
    odometry = probe.collect(Odometry, "odom")
    probe.until(lambda: odometry and odometry[-1].pose.pose.position.z > 0.1)
    for _ in range(3):
        assert probe.trigger("sim/reset").success
    assert probe.set_parameter("vehicle", str(heavy)).successful
    assert probe.set_parameter("real_time_factor", 0).successful
    assert stack.summary()["trace_sha256"] == fly(vehicle=heavy, duration=4).trace_sha256


def check_that_parameters_are_described_and_bad_values_change_nothing(probe):
    for name, value, reason in [
        ("real_time_factor", -1.0, "range"),
        ("real_time_factor", "fast", "expected a finite number"),
        ("vehicle", "rp2", 'did you mean "rp1"'),
        ("tick", 0.002, "read-only"),
    ]:
        result = probe.set_parameter(name, value)
        assert not result.successful and reason in result.reason
    assert probe.latched_json("sim/settings")["simulator"]["vehicle"] == "rp1_ideal"
    names = probe.call(ListParameters, "simulator/list_parameters").result.names
    described = probe.call(DescribeParameters, "simulator/describe_parameters", names=names)
    descriptors = dict(zip(names, described.descriptors, strict=True))
    assert [n for n, d in descriptors.items() if not d.description] in ([], ["use_sim_time"])
    assert descriptors["tick"].floating_point_range[0].to_value == 0.1
