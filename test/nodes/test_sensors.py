"""The sensors and the estimator, as another node sees them."""

import math

import numpy as np
import pytest

pytest.importorskip("rclpy")

from geometry_msgs.msg import TwistStamped
from harness import LONG_TICK
from nav_msgs.msg import Odometry
from probe import DEEP, TICK, Autopilot, stamp_of, xyz
from rosbags.highlevel import AnyReader
from sensor_msgs.msg import FluidPressure, Imu, MagneticField, NavSatFix, Range

from quadsim_ros import Simulator, fly

SENSORS = {
    "imu/data": Imu,
    "imu/mag": MagneticField,
    "pressure": FluidPressure,
    "gnss/fix": NavSatFix,
    "gnss/velocity": TwistStamped,
    "range": Range,
}
TROUBLE = """
format: 1
schedule:
  - {time: 0, fault: {sensor: range, mode: dropout}}
  - {time: 0, fault: {sensor: imu, mode: dropout}}
  - {time: 0.02, fault: {sensor: imu, mode: none}}
  - {time: 1, fault: {sensor: gnss, mode: dropout}}
  - {time: 1.5, fault: {sensor: imu, mode: dropout}}
  - {time: 1.54, fault: {sensor: imu, mode: none}}
  - {time: 2, fault: {sensor: barometer, mode: freeze}}
"""


def test_messages_carry_the_samples_with_honest_covariances(simulator, probe):
    simulator(vehicle="x500", seed=3, overrides__sensors__imu__rpy_deg="[180, 0, 0]")
    heard = {topic: probe.collect(kind, topic) for topic, kind in SENSORS.items()}
    autopilot = Autopilot(probe)
    probe.until(lambda: all(heard[topic] for topic in SENSORS if "gnss" not in topic))
    autopilot.tick([0] * 4, count=500)
    probe.until(lambda: stamp_of(heard["imu/data"][-1]) == 500 * TICK)
    probe.until(lambda: stamp_of(heard["gnss/fix"][-1]) == 475 * TICK)
    imu, field, pressure, fix, velocity, distance = (heard[topic][-1] for topic in SENSORS)

    frames = [message.header.frame_id for message in (imu, field, fix, velocity, distance)]
    assert frames == ["imu_link", "base_link", "base_link", "odom", "range_link"]
    assert imu.orientation_covariance[0] == -1 and imu.linear_acceleration.z < -9
    for name in ("angular_velocity", "linear_acceleration"):
        spread = np.var([xyz(getattr(sample, name)) for sample in heard["imu/data"]], axis=0)
        assert spread == pytest.approx(getattr(imu, f"{name}_covariance")[::4], rel=0.25)
    assert field.magnetic_field_covariance[4] == pytest.approx(0.09e-12)
    assert fix.position_covariance[::4] == pytest.approx([0.6425, 0.6425, 2.2525])
    assert (fix.status.status, pressure.variance) == (0, 18.25)
    assert distance.range == pytest.approx(0.22, abs=0.05) and distance.max_range == 40

    twin = Simulator("x500", seed=3)
    for _ in range(500):
        twin.step([0] * 4)
    assert (fix.latitude, fix.altitude) == (
        twin.sensors.gnss.latitude_deg,
        twin.sensors.gnss.altitude,
    )


def test_the_estimate_gives_the_direct_trace_through_faults_and_is_recorded_whole(sandbox, write):
    world = write("trouble.yaml", TROUBLE)
    patience = write("p.yaml", f"estimator: {{gnss_timeout: 2}}\nsimulator: {{tick: {LONG_TICK}}}")
    options = ("--world", world, "--params", patience, "--seed", 4, "--vehicle", "x500")
    summary = sandbox.fly("--estimator", "--speed", "max", "--record", "bag", *options).summary(1)
    direct = fly(world=world, params_file=patience, seed=4, vehicle="x500", estimator=True)
    assert (summary["outcome"], summary["trace_sha256"]) == ("failsafe", direct.trace_sha256)
    assert summary["events"] == direct.summary()["events"]

    with AnyReader([sandbox.folder / "bag"]) as bag:
        counts = {topic: info.msgcount for topic, info in bag.topics.items()}
        fixes = [time for _, time, _ in bag.messages(bag.topics["/gnss/fix"].connections)]
    ticks = len(direct.trace.time)
    assert (counts["/odometry/filtered"], counts["/imu/data"]) == (ticks, ticks - 6)
    assert counts["/imu/mag"] == math.ceil(ticks / 2) and "/range" not in counts
    assert fixes == [tenths * 10**8 for tenths in range(1, 10)]


def test_controller_and_mission_never_hear_the_truth_and_a_reset_repeats_the_estimate(
    sandbox, probe
):
    estimates = probe.collect(Odometry, "odometry/filtered", DEEP)
    sandbox.fly("hover", "--estimator", "--set", "simulator.start_paused=true")
    # The paused tick may have gone out before discovery, so step until one is heard.
    probe.until(lambda: estimates or not probe.trigger("sim/step").success)
    first = estimates[0]
    assert (first.header.frame_id, first.child_frame_id) == ("odom", "base_link")

    def listeners(topic):
        return {info.node_name for info in probe.node.get_subscriptions_info_by_topic(topic)}

    probe.until(lambda: listeners("/odometry/filtered") >= {"controller", "mission"})
    assert not listeners("/odom")
    probe.pause(False)
    probe.until(lambda: estimates[-1].pose.pose.position.z > 0.8)
    flying = estimates[-1]
    for covariance in (flying.pose.covariance, flying.twist.covariance):
        matrix = np.reshape(covariance, (6, 6))
        assert np.array_equal(matrix, matrix.T) and np.linalg.eigvalsh(matrix).min() > 0

    epoch = round(float(probe.trigger("sim/reset").message.split()[2]) * 1e9)
    probe.until(lambda: stamp_of(estimates[-1]) >= epoch + stamp_of(flying))
    again = [e for e in estimates if stamp_of(e) == epoch + stamp_of(flying)]
    assert again[0].pose == flying.pose


def test_the_estimator_also_runs_free(sandbox):
    stack = sandbox.fly("--estimator", "--no-lockstep", "--speed", 0.25, "--duration", 2.5)
    assert stack.summary()["final_position"] == pytest.approx([0, 0, 1.15], abs=0.3)


def test_absent_sensors_are_not_awaited_or_recorded_and_notices_come_once(sandbox):
    text = "format: 1\nextends: x500\nsensors: {barometer.present: no, gnss: null}  # 20 °C"
    (vehicle := sandbox.folder / "v.yaml").write_bytes(text.encode("cp1252"))
    options = ("--vehicle", vehicle, "--duration", 1, "--speed", "max", "--record", "bag")
    override = "simulator.overrides.sensors.magnetometer.present"
    stack = sandbox.fly("--estimator", "--set", f"{override}=false", *options)
    with pytest.warns(UserWarning, match="sensors.gnss is null|read as Windows-1252"):
        direct = fly(vehicle=vehicle, duration=1, estimator=True, parameters={override: False})
    assert stack.summary()["trace_sha256"] == direct.trace_sha256
    assert stack.output.count("sensors.gnss is null") == stack.output.count("as Windows-1252") == 1
    with AnyReader([sandbox.folder / "bag"]) as bag:
        assert {"/pressure", "/imu/mag", "/gnss/fix"} & bag.topics.keys() == {"/gnss/fix"}


def test_by_hand_the_topics_follow_the_vehicle_and_the_notices_are_logged(simulator, probe, write):
    text = "format: 1\nextends: x500\nsensors: {gnss.present: no, range: null}\ncamera.present: no"
    node = simulator(vehicle=str(write("v.yaml", text)), my_seed=3)
    node.wait_for_text("sensors.range is null")

    def topics():
        return {name for name, _ in probe.node.get_topic_names_and_types()}

    optional = {"/gnss/fix", "/gnss/velocity", "/camera/image_raw"}
    probe.latched_json("sim/settings")
    assert "/imu/data" in topics() and not optional & topics()
    assert "my_seed is not this node's" in node.output
    assert probe.set_parameter("vehicle", "x500").successful
    probe.until(lambda: optional <= topics())
    assert probe.set_parameter("vehicle", str(write("v.yaml", text))).successful
    probe.until(lambda: not optional & topics())
