"""The lidar over ROS, what rays see of a fleet, and the example that avoids obstacles."""

import math
import signal

import numpy as np
import pytest
from harness import LONGEST_TICKS, ROOT

pytest.importorskip("rclpy")

from bag_contents import contents, differences
from command import quadsim
from nav_msgs.msg import Odometry
from probe import BEST_EFFORT, LATCHED, Autopilot, stamp_of, xyz
from sensor_msgs.msg import LaserScan, PointCloud2
from std_msgs.msg import Header

VEHICLE = "format: 1\nextends: rp1\nsensors:\n  lidar: "
WALL = "format: 1\nobstacles: [{shape: box, position: [3.5, 0, 1], size: [1, 100, 2]}]"
BALL = "format: 1\nextends: rp1\ncontact: {hull_radius: 0.3, crash_speed: 9, restitution: 0}"
# `ball` is 0.3 m in radius. It falls past the lidar of `low`, and through the ray of `high`.
FLEET = """format: 1
vehicles:
  - {name: low, start: [0, 0, 0], vehicle: planar.yaml, mission: none}
  - {name: ball, start: [2, 0, 1], vehicle: ball.yaml, mission: none}
  - {name: high, start: [2, 0, 5], vehicle: rp1_ideal, mission: none}
"""


def test_a_scan_covers_its_fan_and_has_the_stamp_of_its_start(simulator, probe, write):
    keys = "{model: planar, fov_deg: 180, columns: 5, noise: 0, position: [1, 0, 0.1]}"
    simulator(vehicle=str(write("v.yaml", VEHICLE + keys)), world=str(write("w.yaml", WALL)))
    scans, autopilot = probe.collect(LaserScan, "lidar/scan"), Autopilot(probe)
    probe.until(lambda: autopilot.tick([0] * 4) and scans)
    scan, slant = scans[0], 2 * math.sqrt(2)
    assert stamp_of(scan) % 10**8 == 0 and stamp_of(autopilot.latest) >= stamp_of(scan) + 10**8
    assert scan.header.frame_id == "lidar_link"
    assert list(scan.ranges) == pytest.approx([math.inf, slant, 2, slant, math.inf], abs=1e-5)
    angles = scan.angle_min, scan.angle_increment, scan.angle_max
    assert angles == pytest.approx(np.radians([-90, 45, 90]))
    assert (scan.time_increment, scan.scan_time) == pytest.approx((0.0125, 0.1))


def test_a_best_effort_subscriber_gets_every_large_cloud(simulator, probe, write):
    vehicle = write("v.yaml", VEHICLE + "{model: os1_64, rate: 50, columns: 1024, ideal: true}")
    simulator(vehicle=str(vehicle), world="indoor")
    clouds, autopilot = probe.collect(PointCloud2, "lidar/points", BEST_EFFORT), Autopilot(probe)
    probe.until(lambda: autopilot.tick([0] * 4, 5) and clouds)
    for _ in range(5):
        now = stamp_of(autopilot.tick([0] * 4, 5))
        probe.until(lambda now=now: stamp_of(clouds[-1]) == now)
    assert (clouds[-1].width, len(clouds[-1].data)) == (65_536, 65_536 * 22)
    assert not probe.node.count_publishers("/lidar/scan")


def test_rays_see_the_same_fleet_direct_and_over_ros(sandbox, monkeypatch):
    from rosbags.highlevel import AnyReader

    files = {
        "fleet.yaml": FLEET,
        "planar.yaml": VEHICLE + "{model: planar, noise: 0, position: [0, 0, 0.26]}",
        "ball.yaml": BALL,
    }
    for name, text in files.items():
        (sandbox.folder / name).write_text(text)
    arguments = ("--vehicles", "fleet.yaml", "--duration", 0.7)
    stack = sandbox.fly(*arguments, "--speed", "max", "--record", "over_ros")
    monkeypatch.chdir(sandbox.folder)
    direct = quadsim("fly", *arguments, "--direct", "--record", "direct")
    assert stack.status == direct.status, stack.output
    assert differences(*(contents(sandbox.folder / bag) for bag in ("over_ros", "direct"))) == {}

    heard = {"/low/lidar/scan": [], "/high/range": []}
    with AnyReader([sandbox.folder / "direct"]) as bag:
        for connection, _, data in bag.messages():
            if connection.topic in heard:
                heard[connection.topic].append(bag.deserialize(data, connection.msgtype))
    ahead = [scan.ranges[360] for scan in heard["/low/lidar/scan"]]
    assert ahead[0] == math.inf and ahead[-1] == pytest.approx(1.7, abs=1e-3)
    falling_together = [each.range for each in heard["/high/range"][1:8]]
    assert falling_together == pytest.approx([3.7] * 7, abs=0.02)


def test_the_bag_has_the_first_samples_of_a_vehicle_that_was_set_in_flight(sandbox, probe, write):
    more = "{model: planar, ideal: true}\ncameras: {eye: {gimbal: true}}"
    stack = sandbox.fly("hover", "--record", "bag", *LONGEST_TICKS)
    epochs, odometry = probe.collect(Header, "sim/epoch", LATCHED), probe.collect(Odometry, "odom")
    probe.until(lambda: epochs and odometry and stamp_of(odometry[-1]))
    assert probe.set_parameter("vehicle", str(write("v.yaml", VEHICLE + more))).successful
    probe.until(lambda: epochs[-1] != epochs[0])
    epoch = epochs[-1].stamp.sec * 10**9 + epochs[-1].stamp.nanosec
    probe.until(lambda: stamp_of(odometry[-1]) > epoch)
    stack.process.send_signal(signal.SIGINT)
    assert stack.status == 130
    recorded = contents(sandbox.folder / "bag")
    assert recorded["/lidar/scan"][1][0] == recorded["/eye/gimbal_state"][1][0] == epoch


def test_the_example_turns_away_from_a_wall_that_it_flies_at(sandbox, probe):
    vehicle = ROOT / "examples/lidar_vehicle.yaml"
    start = ("--set", "simulator.initial.position=[2.5, 0, 0.1]")
    sandbox.fly(
        "none", "--world", "indoor", "--vehicle", vehicle, "--speed", 3, *start, *LONGEST_TICKS
    )
    sandbox.python(ROOT / "examples/avoid_obstacles.py")
    odometry, events = probe.collect(Odometry, "odom", BEST_EFFORT), probe.events()
    probe.until(lambda: odometry and abs(odometry[-1].pose.pose.position.y) > 1.5)
    path = np.array([xyz(each.pose.pose.position) for each in odometry])
    assert 3 < path[:, 0].max() < 4.5 and path[-1, 2] == pytest.approx(1.5, abs=0.1)
    assert not {"collision", "crash"} & set(events)
