"""Named cameras and gimbals over ROS, and in bags."""

import numpy as np
import pytest

pytest.importorskip("rclpy")
pytest.importorskip("numba")

from bag_contents import contents, differences
from camera_rig import turned
from command import quadsim
from geometry_msgs.msg import Quaternion, QuaternionStamped
from probe import HOVER, TICK, Autopilot, stamp_of, xyz, xyzw
from rosbags.highlevel import AnyReader
from scipy.spatial.transform import Rotation
from sensor_msgs.msg import Image
from std_msgs.msg import Header

VEHICLE = """format: 1
extends: rp1
camera: {width: 64, height: 48, rate: 5}
cameras:
  left: {width: 64, height: 48, rate: 10, position: [0.1, 0.05, 0], noise: 3, depth_noise: 0.01}
  right: {width: 64, height: 48, rate: 10, position: [0.1, -0.05, 0], points: false}
  eye: {width: 64, height: 48, rpy_deg: [0, 20, 0], distortion: [-0.2, 0.05, 0, 0], gimbal: true}
"""
WALL = "format: 1\nobstacles: [{shape: box, position: [3.5, 0, 10], size: [1, 60, 20]}]"
FAULTS = """format: 1
schedule:
  - {time: 0, fault: {sensor: camera, name: right, mode: dropout}}
  - {time: 0.1, fault: {sensor: camera, name: right, mode: none}}
  - {time: 0.21, fault: {sensor: camera, name: right, mode: dropout}}
  - {time: 0.7, fault: {sensor: camera, name: right, mode: none}}
  - {time: 0.65, fault: {sensor: camera, name: left, mode: freeze}}
  - {time: 0.3, fault: {sensor: camera, mode: dropout}}
"""
FLEET = """format: 1
vehicles:
  - {name: a, start: [0, 0, 0], vehicle: rig.yaml, mission: square}
  - {name: b, start: [0.6, 0, 0], vehicle: rig.yaml, mission: hover}
"""


def messages_in(folder):
    heard = {}
    with AnyReader([folder]) as bag:
        for connection, _, data in bag.messages():
            heard.setdefault(connection.topic, []).append(bag.deserialize(data, connection.msgtype))
    return heard


def test_a_fleets_bag_has_every_camera_over_ros_as_direct(sandbox, monkeypatch):
    for name, text in {"rig.yaml": VEHICLE, "faults.yaml": FAULTS, "fleet.yaml": FLEET}.items():
        (sandbox.folder / name).write_text(text)
    arguments = ("--vehicles", "fleet.yaml", "--set", "recorder.camera=true", "--duration", 0.8)
    arguments += ("--world", "faults.yaml")
    stack = sandbox.fly(*arguments, "--speed", "max", "--record", "over_ros")
    monkeypatch.chdir(sandbox.folder)
    assert stack.status == quadsim("fly", *arguments, "--direct", "--record", "direct").status
    assert (
        differences(contents(sandbox.folder / "over_ros"), contents(sandbox.folder / "direct"))
        == {}
    )

    heard = messages_in(sandbox.folder / "over_ros")
    counts = {"camera/depth": 2, "left/points": 9, "eye/image_raw": 21, "eye/gimbal_state": 201}
    assert {topic: len(heard[f"/a/{topic}"]) for topic in counts} == counts
    assert [stamp_of(each) // 10**8 for each in heard["/a/right/depth"]] == [1, 2, 7, 8]
    assert len({each.data.tobytes() for each in heard["/a/left/image_raw"]}) == 7
    assert "/a/right/points" not in heard and "/a/camera/points" not in heard
    assert heard["/a/right/camera_info"][0].p[3] == pytest.approx(-32 * 0.1)
    for topic in ("/a/camera/depth", "/a/right/depth"):  # the sky is all else above the horizon
        assert 0.2 < heard[topic][0].data.view(np.float32)[: 64 * 24].min() < 0.6


def test_a_gimbals_recorded_cloud_lies_on_the_wall_through_tf_and_the_bag_exports(write, tmp_path):
    start = "{position: [0, 0, 10], body_rates: [1, -0.5, 0.3]}"
    settings = write("p.yaml", f"simulator: {{initial: {start}}}\nrecorder: {{camera: true}}")
    files = ("--vehicle", write("rig.yaml", VEHICLE), "--world", write("wall.yaml", WALL))
    bag = tmp_path / "bag"
    quadsim(
        "fly", "none", "--direct", *files, "--params", settings, "--duration", 0.4, "--record", bag
    )
    heard = messages_in(bag)
    cloud, colour = heard["/eye/points"][-1], heard["/eye/image_raw"][-1]
    layout = {
        field.name: (np.float32, field.offset) for field in cloud.fields if field.datatype == 7
    }
    points = cloud.data.view(np.dtype(layout))
    assert (cloud.height, cloud.width, cloud.point_step, cloud.is_dense) == (48, 64, 16, False)
    packed = points["rgb"].copy().view(np.uint32)
    assert np.array_equal(
        np.c_[packed >> 16, packed >> 8, packed] & 255, colour.data.reshape(-1, 3)
    )

    links = [
        each for tf in heard["/tf"] for each in tf.transforms if stamp_of(each) == stamp_of(cloud)
    ]
    links = {each.child_frame_id: each for each in links + heard["/tf_static"][0].transforms}
    places, frame = np.c_[points["x"], points["y"], points["z"]], cloud.header.frame_id
    while frame != "odom":
        step, frame = links[frame].transform, links[frame].header.frame_id
        places = Rotation.from_quat(xyzw(step.rotation)).apply(places) + xyz(step.translation)
    assert np.percentile(np.abs(places[:, 0] - 3), 99) < 1e-3
    tilted = Rotation.from_quat(xyzw(links["eye_link"].transform.rotation))
    assert (tilted * turned(0, 20, 0).inv()).magnitude() > 0.3

    assert quadsim("export", bag, "-o", tmp_path / "out").status == 0
    assert (tmp_path / "out/topics/eye.points.csv").stat().st_size < 10_000
    assert quadsim("report", bag, "-o", tmp_path / "report.html").status == 0


def test_a_gimbal_takes_commands_in_each_frame_and_returns_at_a_reset(simulator, probe, write):
    aloft = {"initial__position": [0, 0, 3], "initial__yaw": 1.0, "initial__rotor_speed": HOVER}
    vehicle = write("rig.yaml", VEHICLE.replace("gimbal: true", "gimbal: {max_rate_deg: 500}"))
    node = simulator(vehicle=str(vehicle), **aloft)
    states = probe.collect(QuaternionStamped, "eye/gimbal_state")
    depths, autopilot = probe.collect(Image, "eye/depth"), Autopilot(probe)
    commands = probe.publisher(QuaternionStamped, "eye/gimbal")

    def send(frame, rotation):
        turn = Quaternion(**dict(zip("xyzw", map(float, rotation), strict=True)))
        commands.publish(QuaternionStamped(header=Header(frame_id=frame), quaternion=turn))

    def comes_to(link):
        def is_there():
            now = stamp_of(autopilot.tick([HOVER] * 4, count=10))
            probe.until(lambda: stamp_of(states[-1]) == now)
            return (Rotation.from_quat(xyzw(states[-1].quaternion)) * link.inv()).magnitude() < 1e-6

        probe.until(is_there)

    probe.until(lambda: states and depths)
    send("odom", (0, 0, 0, 1))
    comes_to(turned(0, 0, -np.degrees(1.0)))
    turns = Rotation.from_quat([xyzw(each.quaternion) for each in states])
    assert np.degrees((turns[1:] * turns[:-1].inv()).magnitude().max()) == pytest.approx(
        500e-9 * TICK
    )
    send("base_link", turned(0, 0, -30).as_quat())
    comes_to(turned(0, 0, -30))
    send("heading", turned(0, 90, 0).as_quat())
    comes_to(turned(0, 90, 0))
    probe.until(lambda: stamp_of(depths[-1]) == stamp_of(states[-1]))
    assert np.frombuffer(depths[-1].data, np.float32) == pytest.approx(3.02, abs=0.02)

    send("eye_link", (0, 0, 0, 1))
    node.wait_for_text('unknown frame "eye_link"; use "odom", "heading" or "base_link"')
    assert probe.trigger("sim/reset").success
    probe.until(lambda: np.allclose(xyzw(states[-1].quaternion), turned(0, 20, 0).as_quat()))
