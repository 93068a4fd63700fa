"""The vehicle's key `cameras`: its two forms, its layers, and what it refuses."""

from dataclasses import replace

import pytest
from command import quadsim

from quadsim_ros import InputError, Simulator, load_vehicle
from quadsim_ros.formats.document import wrap
from quadsim_ros.simulation.setup.preflight import preflight
from quadsim_ros.specs.parameters import parameter_values, resolve_settings
from quadsim_ros.stack import wiring
from quadsim_ros.stack.frames import fixed_frames
from quadsim_ros.stack.topics import TOPICS

PAIR = {"left": {"position": [0, 0.05, 0]}, "right": {"position": [0, -0.05, 0]}}
LISTED = [{"name": name, **keys} for name, keys in PAIR.items()]


def with_cameras(cameras, **more):
    return load_vehicle("rp1", {"cameras": cameras, **more})


def test_a_list_and_a_mapping_give_the_same_vehicle_and_its_description_loads_again():
    vehicle = with_cameras(PAIR | {"Nose_1": {"name": "Nose_1", "gimbal": True}})
    assert [camera.name for camera in vehicle.cameras] == ["left", "right", "Nose_1"]
    assert with_cameras(LISTED).cameras == vehicle.cameras[:2]
    assert load_vehicle(vehicle.describe()) == vehicle


@pytest.mark.parametrize("form", [PAIR, LISTED])
def test_a_later_mapping_merges_and_a_later_list_replaces(form, write):
    write("base.yaml", f"format: 1\nextends: rp1\ncameras: {form}")
    file = write("own.yaml", "format: 1\nextends: base.yaml\ncameras: {top: {rate: 5}}")
    left, right, top = load_vehicle(file, {"cameras.left.rate": 10}).cameras
    assert (left.rate, left.position, right.rate, top.rate) == (10, (0, 0.05, 0), 25, 5)
    assert [each.name for each in load_vehicle(file, {"cameras": LISTED[1:]}).cameras] == ["right"]
    assert load_vehicle(file, {"cameras": []}).cameras == ()


@pytest.mark.parametrize(
    ("cameras", "complaint"),
    [
        ([{"rate": 5}], r"cameras\[0\].name: missing"),
        ([{"name": "a"}, {"name": "A"}], r'cameras\[1\].name: "a" is given twice'),
        ({"1st": {}}, "cannot name topics"),
        ({"a/b": {}}, "cannot name topics"),
        ({"a__b": {}}, "cannot name topics"),
        ({"a": {"name": "b"}}, 'cameras.a.name: it is listed as "a"'),
        ({"a": None}, "present: false"),
        ({"a": {"distortion": [0.1]}}, "cameras.a.distortion: expected k1.*1 given"),
        ({"a": {"gimbal": {"max_rate": 5}}}, 'did you mean "max_rate_deg"'),
        ({"a": {"stereo_left": "a"}}, 'there is no other camera "a"'),
        (PAIR | {"c": {"stereo_left": "lift"}}, 'cameras.c.stereo_left: .*did you mean "left"'),
        ("left", "cameras: expected keys with values"),
    ],
)
def test_bad_entries_are_refused(cameras, complaint):
    with pytest.raises(InputError, match=complaint):
        with_cameras(cameras)


def test_no_name_can_give_one_of_our_topics_or_frames():
    frames = fixed_frames(load_vehicle("rp1"), "", "forward")
    links = {name for each in frames for name in (each.parent, each.name) if name.endswith("_link")}
    parts = ("/image_raw", "/depth", "/camera_info", "/points", "/gimbal", "/gimbal_state")
    taken = {name.removesuffix("_link") for name in links}
    taken |= {topic.partition("/")[0] for topic in TOPICS if topic.endswith(parts)}
    assert {"base", "camera", "imu"} <= taken
    for name in taken:
        with pytest.raises(InputError, match=f'"{name}" is taken'):
            with_cameras({name: {}})


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ("fov_deg: 60", "they differ in fov_deg"),
        ("rate: 10", "they differ in rate"),
        ("rpy_deg: [0, 0, 1]", "they differ in rpy_deg"),
        ("gimbal: true", "a gimbal turns"),
        ("position: [0, 0.15, 0]", "is -0.1 m to its right"),
        ("position: [0, 0.05, 0]", "is 0 m to its right"),
        ("position: [0, -0.05, 0.01]", "0 m ahead and 0.01 m above"),
    ],
)
def test_a_stereo_pair_that_is_not_rectified_is_refused_by_its_line(write, keys, cause):
    write("pair.yaml", f"format: 1\nextends: rp1\ncameras: {PAIR}")
    text = f"format: 1\nextends: pair.yaml\ncameras:\n  right:\n    {keys}\n    stereo_left: left"
    with pytest.raises(InputError, match=f"own.yaml:6: cameras.right.stereo_left: .*{cause}"):
        load_vehicle(write("own.yaml", text))


def test_a_vehicle_that_is_made_in_python_is_held_to_the_same_rules():
    vehicle = with_cameras(PAIR)
    with pytest.raises(InputError, match=r"cameras\.left\.name: two cameras have it"):
        replace(vehicle, cameras=vehicle.cameras[:1] * 2)


def test_each_camera_that_is_present_and_powered_draws_its_power():
    cameras = {"a": {"power": 3}, "b": {}, "c": {"present": False}, "d": {"powered": False}}
    powers = []
    for simulator in (Simulator("rp1"), Simulator(with_cameras(cameras))):
        simulator.step([0] * 4)
        powers.append(simulator.power.voltage * simulator.power.current)
    assert powers[1] - powers[0] == pytest.approx(3 + 2)


def test_check_lists_the_cameras_and_says_why_two_are_no_pair(write):
    cameras = PAIR | {"rear_left": {}, "rear_right": {"rate": 5, "distortion": [-0.3, 0, 0, 0]}}
    output = quadsim(
        "check", write("v.yaml", f"format: 1\nextends: rp1\ncameras: {cameras}")
    ).output
    words = " ".join(output.split())
    assert (
        "right: 320 x 240 at 25 Hz, 90 deg wide; stereo with left, on a baseline of 0.1 m" in words
    )
    assert "no stereo with rear_left: they differ in rate" in words
    assert "of its pixels black" in words


@pytest.mark.parametrize("with_frames", [False, True])
def test_ros2_bag_record_is_given_the_gimbal_and_on_request_the_frames(monkeypatch, with_frames):
    monkeypatch.setattr(wiring, "missing_for_recording", lambda: "rosbags")
    monkeypatch.setattr(wiring.shutil, "which", lambda program: program)
    given = {"recorder": {"directory": "new_bag", "camera": with_frames}}
    layer = wrap(given | {"simulator.overrides.cameras.eye.gimbal": True}, "")
    stack = wiring.wire_vehicle(preflight(resolve_settings(layers=[layer])), "a", False, {})
    parts = {word[7:] for word in stack.members[-1].command if word.startswith("/a/eye/")}
    frames = {"image_raw", "depth", "camera_info", "points"} if with_frames else set()
    assert parts == {"gimbal", "gimbal_state"} | frames
    assert ("/a/camera/depth" in stack.members[-1].command) == with_frames


def test_an_override_with_no_keys_of_its_own_survives_as_a_ros_parameter():
    given = wrap({"simulator.overrides.cameras": {"a": {}, "b": {"gimbal": {}}}}, "")
    parameters = parameter_values(resolve_settings(layers=[given]).simulator)
    overrides = resolve_settings(layers=[wrap({"simulator": parameters}, "")]).simulator.overrides
    assert [bool(each.gimbal) for each in load_vehicle("rp1", overrides).cameras] == [False, True]


def test_a_named_camera_is_enough_for_recorder_camera():
    given = {"recorder.camera": True, "simulator.overrides.camera.present": False}
    with pytest.raises(InputError, match="has no camera"):
        preflight(resolve_settings(layers=[wrap(given, "")]))
    preflight(
        resolve_settings(layers=[wrap(given | {"simulator.overrides.cameras.a.rate": 5}, "")])
    )
