"""The preset world `indoor`, and the program that writes it."""

import runpy

import numpy as np
import pytest
from camera_rig import INTRINSICS, find_marker
from harness import ROOT

from quadsim_ros import Simulator, fly, load_world
from quadsim_ros.formats.image_file import load_image
from quadsim_ros.geometry.shapes import distance_to
from quadsim_ros.physics.obstacles import scenery_of

pytest.importorskip("numba")

PRESETS = ROOT / "config/worlds"


def clearance(points):
    """The least distance to anything but the floor and the ceiling."""
    upright = [o for o in load_world("indoor").obstacles if o.solid and 0.01 < o.position[2] < 3]
    shapes = scenery_of(upright).shapes[1:]
    reach = np.linalg.norm(shapes["half_size"], axis=1) + 1.5
    return min(
        distance_to(shape, tuple(point.tolist()))[0]
        for point in points
        for shape in shapes[np.linalg.norm(shapes["position"] - point, axis=1) < reach]
    )


def test_the_files_are_what_the_generator_writes(tmp_path):
    runpy.run_path(str(ROOT / "tools/indoor_world.py"))["write"](tmp_path)
    assert (tmp_path / "indoor.yaml").read_text() == (PRESETS / "indoor.yaml").read_text()
    made, kept = (
        {file.name: load_image(str(file)).tolist() for file in (folder / "indoor").iterdir()}
        for folder in (tmp_path, PRESETS)
    )
    assert made == kept


@pytest.mark.parametrize("mission", ["demo", "hover", "square", "figure8"])
def test_the_other_missions_have_room_in_the_hall(mission):
    result = fly(mission, world="indoor", duration=8 if mission == "hover" else None)
    assert result.outcome == "completed" and clearance(result.trace.position[::50]) > 0.8


def test_the_corridor_is_a_loop_of_over_50_m_and_2_m_wide():
    corners = np.array([(-6.7, -5.7), (12.7, -5.7), (12.7, 5.7), (-6.7, 5.7), (-6.7, -5.7)])
    assert np.abs(np.diff(corners, axis=0)).sum() > 50
    line = np.linspace(corners[:-1], corners[1:], 80).reshape(-1, 2)
    assert clearance(np.c_[line, np.full(len(line), 1.3)]) > 1.0


def test_its_mission_flies_the_loop_and_lands_on_the_pad():
    result = fly("indoor", world="indoor")
    assert result.outcome == "completed" and result.distance_flown > 60
    assert [" on pad" in event.detail for event in result.events if event.kind == "touchdown"] == [
        True
    ]
    assert clearance(result.trace.position[::100]) > 0.8


def test_opencv_finds_the_marker_on_its_pad():
    pytest.importorskip("cv2")
    image = Simulator(world="indoor", position=(1.8, 0.1, 2)).image("down").colour
    number, place, turn = find_marker(image, INTRINSICS, 0.6)
    assert number == 0 and np.linalg.norm(place - (0.1, -0.15, 2.018)) < 0.02
    assert turn.apply((1, 0, 0)) == pytest.approx((0, -1, 0), abs=0.1)  # its x is east
