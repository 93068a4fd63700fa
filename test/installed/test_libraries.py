"""Each library that rosdep installs does its job, in whichever version this system has.

No test here needs ROS, Numba or an extra. The flights are short, since they may run interpreted.
"""

import importlib
import pkgutil
import sys
from xml.etree import ElementTree

import numpy as np
import pytest
from command import quadsim
from harness import ROOT

import quadsim_ros
from quadsim_ros import InputError, Simulator, fly, load_vehicle
from quadsim_ros.mission.importers import import_programme
from quadsim_ros.mission.importers.trajectory import sample
from quadsim_ros.specs.mission import Trajectory
from quadsim_ros.stack.frames import fixed_frames
from quadsim_ros.stack.urdf import robot_description

ALWAYS_THERE = {"quadsim_ros", "bs4", "numpy", "scipy", "pymap3d", "rich", "transforms3d", "yaml"}
ALWAYS_THERE |= sys.stdlib_module_names
PRESETS = sorted((ROOT / "config").glob("*/*.yaml"))
BEND = """
format: 1
speed: 2
acceleration: 4
steps:
  - takeoff: {altitude: 0.5}
  - path: [[0.5, 0.3, 0.6], [1, 0, 0.7]]
"""


def what_it_lacks(module):
    try:
        importlib.import_module(module)
    except ImportError as error:
        return error.name.partition(".")[0]
    except InputError as hint:  # "rosbags is not installed; run: ..."
        return str(hint).split()[0]
    return None


def test_every_module_imports_or_lacks_only_ros_or_an_extra():
    found = pkgutil.walk_packages(quadsim_ros.__path__, "quadsim_ros.", onerror=lambda _: None)
    lacks = {each.name: what_it_lacks(each.name) for each in found if "__main__" not in each.name}
    assert lacks["quadsim_ros.api.batch"] is None
    assert {module: name for module, name in lacks.items() if name in ALWAYS_THERE} == {}


@pytest.mark.parametrize("preset", PRESETS, ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_every_preset_is_read(preset):
    checked = quadsim("check", preset)
    assert checked.status == 0, checked.output


def test_a_dropped_vehicle_falls_freely():
    simulator = Simulator("rp1_ideal", position=(0, 0, 10))
    simulator.step([0, 0, 0, 0], 0.5)
    assert simulator.state.position == pytest.approx([0, 0, 10 - 9.81 / 2 * 0.5**2])


@pytest.mark.parametrize(("estimator", "tolerance"), [(False, 0.03), (True, 0.5)])
def test_a_curved_path_is_flown_to_its_end(write, estimator, tolerance):
    result = fly(write("bend.yaml", BEND), estimator=estimator)
    assert result.outcome == "completed"
    assert result.final_position == pytest.approx([1, 0, 0.7], abs=tolerance)


def test_the_command_flies_direct_and_prints_its_summary(sandbox):
    command = sandbox.python("-m", "quadsim_ros", "fly", "--direct", "--duration", 0.5)
    assert command.status == 0, command.output
    assert "completed" in command.stdout and fly(duration=0.5).trace_sha256 in command.stdout


def test_a_plan_in_latitude_and_longitude_arrives_in_metres(write):
    """A degree of latitude at 45 degrees north is 111,132 m on WGS 84."""
    rows = [(0, 16, 45, 7, 10), (3, 22, 0, 0, 2), (3, 16, 45.001, 7, 2)]
    lines = [
        f"{number}\t0\t{frame}\t{command}\t0\t0\t0\t0\t{north}\t{east}\t{up}\t1"
        for number, (frame, command, north, east, up) in enumerate(rows)
    ]
    programme = import_programme(write("plan.waypoints", "\n".join(["QGC WPL 110", *lines])))
    assert programme.steps[1].waypoints[-1] == pytest.approx([0, 111.132, 2], abs=0.01)


def test_recorded_poses_are_smoothed_into_the_circle_that_they_lie_on(write):
    times = np.arange(100) / 10
    poses = [f"{t} {np.cos(t / 2)} {np.sin(t / 2)} 1 0 0 0 1" for t in times]
    steps = import_programme(write("poses.tum", "\n".join(poses))).steps
    (trajectory,) = (step for step in steps if isinstance(step, Trajectory))
    assert np.linalg.norm(sample(trajectory)[..., :2], axis=-1) == pytest.approx(1, abs=0.02)


def test_the_urdf_turns_a_sensor_as_the_vehicle_file_does():
    vehicle = load_vehicle("rp1", {"sensors": {"imu": {"rpy_deg": [10, 20, 30]}}})
    robot = ElementTree.fromstring(robot_description(vehicle, fixed_frames(vehicle, "", "down")))
    angles = robot.find("joint/child[@link='imu_link']/../origin").get("rpy").split()
    assert np.degrees(np.array(angles, float)) == pytest.approx([10, 20, 30])
