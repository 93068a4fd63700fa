"""A direct flight's bag against the recorder node's, message by message."""

import pytest

pytest.importorskip("rclpy")

from bag_contents import contents, differences
from command import quadsim

WORLD = """format: 1
conditions: {wind: [2, 0, 0], gust: 1}
obstacles:
  - {shape: box, position: [3, 0, 1], size: [1, 1, 2]}
  - {shape: sphere, name: ball, position: [2, 2, 1], radius: 0.3, velocity: [0, -1, 0]}
schedule:
  - {time: 0.9, fault: {sensor: imu, mode: dropout}}
  - {time: 1.0, fault: {sensor: imu, mode: none}}
  - {time: 1.1, failed_rotors: [1]}
"""
THROTTLES = """
def step(robot):
    robot.fly(armed=True, altitude=1) if robot.time < 0.5 else robot.fly(rotors=[0.5] * 4)
"""
FLEET = """format: 1
vehicles:
  - {name: script, start: [0, 0, 0], mission: throttles.py, vehicle: rp1_ideal}
  - {name: falling, start: [0, 0.1, 1], mission: none}
  - {name: early, start: [2, 0, 0.1], mission: landing.yaml, vehicle: crazyflie}
"""
ALONE = (
    *("--world", "world.yaml", "--vehicle", "hexa", "--estimator", "--namespace", "a/b"),
    *("--set", "simulator.overrides.mass=2", "--set", "simulator.world_frame=map"),
    *("--set", "recorder.camera=true", "--set", "simulator.overrides.camera.rate=4"),
)


@pytest.mark.parametrize(
    ("arguments", "topics"),
    [
        (ALONE, {"/a/b/odometry/filtered", "/a/b/markers/moving", "/a/b/camera/depth"}),
        (("--vehicles", "fleet.yaml"), {"/script/command/motor_throttle", "/falling/events"}),
    ],
    ids=["alone", "fleet"],
)
def test_it_has_the_topics_stamps_and_values_of_one_over_ros(
    sandbox, monkeypatch, arguments, topics
):
    files = {"world.yaml": WORLD, "throttles.py": THROTTLES, "fleet.yaml": FLEET}
    for name, text in (files | {"landing.yaml": "format: 1\nsteps: [land]"}).items():
        (sandbox.folder / name).write_text(text)
    arguments += ("--duration", 1.6)
    stack = sandbox.fly(*arguments, "--speed", "max", "--record", "over_ros")
    monkeypatch.chdir(sandbox.folder)
    direct = quadsim("fly", *arguments, "--direct", "--record", "direct")
    assert stack.status == direct.status, stack.output

    recorded = contents(sandbox.folder / "over_ros")
    assert topics <= recorded.keys()
    assert differences(recorded, contents(sandbox.folder / "direct")) == {}
