"""A camera's gimbal, from Python."""

from xml.etree import ElementTree

import numpy as np
import pytest
from camera_rig import turned
from scipy.spatial.transform import Rotation

from quadsim_ros import InputError, Simulator, load_vehicle
from quadsim_ros.stack.frames import fixed_frames
from quadsim_ros.stack.urdf import robot_description

KEYS = {"rpy_deg": [0, 30, 0], "position": [0, 0, 0], "gimbal": {"max_rate_deg": 60}}
VEHICLE = load_vehicle("rp1_ideal", {"cameras": {"eye": KEYS, "fixed": {}}})
OPTICAL = Rotation.from_matrix([[0, 0, 1], [-1, 0, 0], [0, -1, 0]])


def tumbling(rates=(0.5, -0.3, 0.8)):
    return Simulator(VEHICLE, position=(0, 0, 100), body_rates=rates)


def degrees_from(sim, link):
    own = Rotation.from_quat(sim.camera_pose("eye").orientation) * OPTICAL.inv()
    return np.degrees((own.inv() * link).magnitude())


@pytest.mark.parametrize(("rates", "yaw"), [((1, 0, 0), 0), ((0, -1, 0), 0), ((0, 0, 1), 0.5)])
def test_without_a_command_it_takes_out_the_tilt_and_follows_the_yaw(rates, yaw):
    sim = tumbling(rates)
    sim.step([0] * 4, 0.5)
    assert degrees_from(sim, turned(0, 30, np.degrees(yaw))) < 1e-6


def test_it_turns_at_its_rate_and_then_holds_in_the_world_whatever_the_body_does():
    sim, aim = tumbling(), turned(0, 30, 90)
    sim.aim_gimbal("eye", -2 * aim.as_quat())  # the same rotation
    for left in (60, 30, 0, 0):
        sim.step([0] * 4, 0.5)
        assert degrees_from(sim, aim) == pytest.approx(left, abs=1e-6)


def test_the_image_turns_with_it():
    pytest.importorskip("numba")
    sim = tumbling()
    sim.aim_gimbal("eye", turned(0, 90, 0).as_quat())
    sim.step([0] * 4, 1.0)
    assert sim.image("eye").depth == pytest.approx(sim.state.position[2])


@pytest.mark.parametrize("frame", ["heading", "body"])
def test_an_aim_in_another_frame_starts_without_a_jump_and_turns_with_that_frame(frame):
    sim = tumbling((0, 0, 1) if frame == "heading" else (0.5, -0.3, 0.8))
    sim.aim_gimbal("eye", turned(0, 30, 0).as_quat())
    sim.step([0] * 4, 0.5)
    sim.aim_gimbal("eye", turned(0, 0, 45).as_quat(), frame=frame)
    assert degrees_from(sim, turned(0, 30, 0)) < 1e-6
    sim.step([0] * 4, 2.0)
    assert degrees_from(sim, Rotation.from_quat(sim.state.orientation) * turned(0, 0, 45)) < 1e-6


def test_a_stream_of_commands_turns_it_no_faster_than_one():
    sim, aim = tumbling(), turned(0, 30, 90)
    for _ in range(125):
        sim.aim_gimbal("eye", aim.as_quat())
        sim.step([0] * 4)
    assert degrees_from(sim, aim) == pytest.approx(60)


def test_a_snapshot_holds_it_and_a_reset_returns_it():
    sim, aim = tumbling(), turned(0, 30, 90)
    sim.aim_gimbal("eye", aim.as_quat())
    sim.step([0] * 4, 0.5)
    snapshot = sim.snapshot()
    for _ in range(2):
        sim.aim_gimbal("eye", turned(0, 30, -90).as_quat())
        sim.restore(snapshot)
        sim.step([0] * 4, 0.5)
        assert degrees_from(sim, aim) == pytest.approx(30)
    sim.reset()
    sim.step([0] * 4)
    assert degrees_from(sim, turned(0, 30, 0)) < 0.2


@pytest.mark.parametrize(
    ("camera", "orientation", "frame", "complaint"),
    [
        ("fixed", (0, 0, 0, 1), "world", "fixed has no gimbal; give cameras.fixed"),
        ("eye", (0, 0, 0, 0), "world", "expected a unit quaternion"),
        ("eye", (0, 0, np.nan, 1), "world", "expected 4 finite numbers"),
        ("eye", (0, 0, 0, 1), "odom", "allowed: world, heading, body"),
    ],
)
def test_bad_aims_are_refused(camera, orientation, frame, complaint):
    with pytest.raises(InputError, match=complaint):
        tumbling().aim_gimbal(camera, orientation, frame=frame)


def test_its_link_is_no_fixed_frame_and_floats_in_the_urdf():
    frames = fixed_frames(VEHICLE, "a/b", "forward")
    assert "a/b/eye_link" not in [frame.name for frame in frames]
    robot = ElementTree.fromstring(robot_description(VEHICLE, frames))
    joints = {
        joint.find("child").get("link"): (joint.find("parent").get("link"), joint.get("type"))
        for joint in robot.iter("joint")
    }
    assert joints.keys() == {link.get("name") for link in robot.iter("link")} - {"a/b/base_link"}
    assert joints["a/b/eye_link"] == ("a/b/base_link", "floating")
    assert joints["a/b/eye_optical"] == ("a/b/eye_link", "fixed")
    assert joints["a/b/fixed_link"] == ("a/b/base_link", "fixed")
