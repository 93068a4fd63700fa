import math

import numpy as np
import pytest
from scipy.integrate import cumulative_trapezoid
from scipy.spatial.transform import Rotation

pytest.importorskip("rclpy")

from diagnostic_msgs.msg import DiagnosticArray
from geometry_msgs.msg import WrenchStamped
from probe import (
    BEST_EFFORT,
    HOVER,
    LATCHED,
    RELIABLE,
    TICK,
    Autopilot,
    stamp_of,
    values_of,
    xyz,
    xyzw,
)
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import Imu, JointState

HOVERING = {"initial__position": [0, 0, 1], "initial__rotor_speed": HOVER}
LEVEL = np.full(4, HOVER)


def test_roll_pulse_from_outside_gives_the_reference_figures(simulator, probe):
    simulator(**HOVERING)
    pilot = Autopilot(probe)
    rolling = np.array([-40, 40, 40, -40])
    for speeds, ticks in ((LEVEL, 25), (LEVEL + rolling, 30), (LEVEL - rolling, 30), (LEVEL, 290)):
        odom = pilot.tick(speeds, ticks)
    assert stamp_of(odom) == 1_500_000_000
    roll = Rotation.from_quat(xyzw(odom.pose.pose.orientation)).as_euler("xyz")[0]
    position = odom.pose.pose.position
    assert (roll, position.y, position.z) == pytest.approx(
        (0.176510, -1.370412, 0.885843), abs=5e-7
    )


def test_every_stamp_is_simulation_time(simulator, probe):
    simulator(telemetry_rate=250)
    kinds = {
        "imu/data": Imu,
        "rotors/state": JointState,
        "rotors/telemetry": DiagnosticArray,
        "wrench": WrenchStamped,
        "/diagnostics": DiagnosticArray,
    }
    heard = [probe.collect(kind, topic) for topic, kind in kinds.items()]
    clock = probe.collect(Clock, "/clock")
    pilot = Autopilot(probe)
    pilot.tick(LEVEL, 5)
    probe.until(lambda: all(m and stamp_of(m[-1]) == 5 * TICK for m in heard))
    probe.until(lambda: clock and (clock[-1].clock.sec, clock[-1].clock.nanosec) == (0, 5 * TICK))
    assert {stamp_of(m) for messages in heard for m in messages} <= set(range(0, 6 * TICK, TICK))


def test_tf_matches_odom_on_simulation_time(simulator, probe):
    tf2_msgs = pytest.importorskip("tf2_msgs.msg")
    simulator(**HOVERING)
    moving = probe.collect(tf2_msgs.TFMessage, "/tf")
    fixed = probe.collect(tf2_msgs.TFMessage, "/tf_static", LATCHED)
    odom = Autopilot(probe).tick(LEVEL + [0, 50, 0, 0], 20)
    probe.until(lambda: fixed and moving and stamp_of(moving[-1].transforms[0]) == 20 * TICK)
    (link,) = moving[-1].transforms
    assert (link.header.frame_id, link.child_frame_id) == ("odom", "base_link")
    assert list(xyz(link.transform.translation)) == list(xyz(odom.pose.pose.position))
    assert link.transform.rotation == odom.pose.pose.orientation
    front_right = fixed[0].transforms[0]
    assert (stamp_of(front_right), front_right.child_frame_id) == (0, "rotor0")
    assert xyz(front_right.transform.translation) == pytest.approx([0.07778, -0.07778, 0], abs=1e-5)


@pytest.mark.parametrize("qos", [RELIABLE, BEST_EFFORT], ids=["reliable", "best effort"])
def test_a_node_hears_and_is_heard_with_either_reliability(simulator, probe, qos):
    simulator()
    assert Autopilot(probe, qos).tick(1.2 * LEVEL, 50).pose.pose.position.z > 0.01
    assert probe.latched_json("vehicle/description")["mass"] == 1.0


def test_flying_east_while_facing_north_is_a_twist_to_the_right(simulator, probe):
    simulator(**HOVERING, initial__yaw=math.pi / 2)
    pilot = Autopilot(probe)
    rolling = np.array([-40, 40, 40, -40])
    # Bank to the right, which is east, and level out again.
    for sign, ticks in ((1, 25), (-1, 50), (1, 25), (0, 50)):
        odom = pilot.tick(LEVEL + sign * rolling, ticks)
    before, after = (xyz(message.pose.pose.position) for message in (odom, pilot.tick(LEVEL)))
    east, north, _ = (after - before) / 0.004
    assert east > 0.1 and abs(north) < 1e-6
    assert xyz(odom.twist.twist.linear) == pytest.approx([0, -east, 0], abs=0.02 * east + 0.01)
    assert (odom.header.frame_id, odom.child_frame_id) == ("odom", "base_link")


def test_the_imu_reads_specific_force_and_integrates_to_the_truth(simulator, probe):
    simulator()
    heard = probe.collect(Imu, "imu/data")
    pilot = Autopilot(probe)
    probe.until(lambda: heard)
    uneven = np.array([30, -10, 20, -15])
    for speeds, ticks in ((0, 5), (1.5, 60), (1.2 + uneven / HOVER, 60), (0, 75)):
        odom = pilot.tick(LEVEL * speeds, ticks)
    probe.until(lambda: stamp_of(heard[-1]) == stamp_of(odom))
    readings = list({stamp_of(message): message for message in heard}.values())
    force = np.array([xyz(message.linear_acceleration) for message in readings])
    rates = np.array([xyz(message.angular_velocity) for message in readings])

    assert force[0] == pytest.approx([0, 0, 9.81])
    assert force[-1] == pytest.approx([0, 0, 0], abs=1e-6)
    assert Rotation.from_quat(xyzw(readings[124].orientation)).magnitude() > 0.01
    assert force[124, :2] == pytest.approx([0, 0], abs=1e-12)

    attitudes = [Rotation.identity()]
    for mean_rate in (rates[1:] + rates[:-1]) / 2:
        attitudes.append(attitudes[-1] * Rotation.from_rotvec(mean_rate * 0.004))
    acceleration = Rotation.concatenate(attitudes).apply(force) - [0, 0, 9.81]
    velocity = cumulative_trapezoid(acceleration, dx=0.004, axis=0, initial=0)
    position = cumulative_trapezoid(velocity, dx=0.004, axis=0)[-1]
    assert position == pytest.approx(xyz(odom.pose.pose.position), abs=0.005)
    assert position[2] > 1


def test_each_command_drives_its_own_rotor_with_the_documented_torque(simulator, probe):
    simulator(telemetry_rate=250)
    kinds = {
        "wrench": WrenchStamped,
        "rotors/state": JointState,
        "rotors/telemetry": DiagnosticArray,
    }
    wrench, joints, telemetry = heard = [probe.collect(k, topic) for topic, k in kinds.items()]
    pilot = Autopilot(probe)
    signs = [(-1, -1, -1), (1, 1, -1), (1, -1, 1), (-1, 1, 1)]
    names = ["rotor2", "rotor0", "rotor3", "rotor1"]
    for index, sign in enumerate(signs):
        speeds = 0.9 * HOVER * np.eye(4)[index]
        # Odd rotors are commanded by name, in a shuffled order.
        command = (
            {"speeds": speeds[[2, 0, 3, 1]], "name": names} if index % 2 else {"speeds": speeds}
        )
        now = stamp_of(pilot.tick(count=100, **command))
        probe.until(lambda now=now: all(m and stamp_of(m[-1]) == now for m in heard))
        expected = np.multiply(sign, (0.154515, 0.154515, 0.031784))
        assert xyz(wrench[-1].wrench.torque) == pytest.approx(expected, abs=1e-6)
        assert list(joints[-1].velocity) == pytest.approx(speeds, abs=1e-3)
        thrusts = [float(values_of(status)["thrust_n"]) for status in telemetry[-1].status]
        assert thrusts == pytest.approx(1.986525 * np.eye(4)[index], abs=1e-5)


def test_bad_commands_are_dropped_and_wild_ones_clamped(simulator, probe):
    process = simulator()
    joints = probe.collect(JointState, "rotors/state")
    pilot = Autopilot(probe)
    pilot.tick([0, 0, 0, 0])
    pilot.send(velocity=[math.nan, 3000.0, 3000.0, 3000.0])
    pilot.send(velocity=[3000.0] * 3)
    pilot.send(velocity=[3000.0] * 4, name=["a", "b", "c", "d"])
    now = stamp_of(pilot.tick([-5, 1e300, 0, 0]))
    probe.until(lambda: joints and stamp_of(joints[-1]) == now)
    assert now == 2 * TICK
    assert list(joints[-1].velocity) == pytest.approx([0, 3671.94 * (1 - math.exp(-0.2)), 0, 0])
    assert process.output.count("dropped a message on /command/motors") == 1


def test_several_rotors_fail_by_parameter_as_the_parameters_show(simulator, probe):
    simulator(conditions__failed_rotors=[1, 2])
    joints = probe.collect(JointState, "rotors/state")
    autopilot = Autopilot(probe)

    def stopped():
        stamp = stamp_of(autopilot.tick([500] * 4, count=60))
        probe.until(lambda: joints and stamp_of(joints[-1]) == stamp)
        return [index for index, speed in enumerate(joints[-1].velocity) if speed < 100]

    assert stopped() == [1, 2]
    for name, value, expected in (
        ("failed_rotor", 0, [0, 1, 2]),
        ("failed_rotors", [3], [0, 3]),
        ("failed_rotors", [], [0]),
    ):
        assert probe.set_parameter(f"conditions.{name}", value).successful
        assert stopped() == expected
