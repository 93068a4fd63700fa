"""Names of obstacles, and where each is at a time."""

import json

import numpy as np
import pytest

from quadsim_ros import InputError, load_world
from quadsim_ros.formats.schema import to_plain
from quadsim_ros.physics.obstacles import obstacle_motion

BALL = {"shape": "sphere", "radius": 1, "position": [1, 0, 2]}
CORNER = [[4, 0, 2], [4, 4, 2]]  # 3 m east, then 4 m north, and 5 m back


def motion(seconds, **keys):
    positions, velocities = obstacle_motion(
        load_world({"obstacles": [BALL | keys]}).obstacles, seconds
    )
    return [*positions[0], *velocities[0]]


def test_a_velocity_goes_on_for_ever():
    assert motion(100, velocity=[1, -2, 0]) == [101, -200, 2, 1, -2, 0]
    assert motion(100) == [1, 0, 2, 0, 0, 0]
    assert obstacle_motion([], 1.0)[1].shape == (0, 3)


@pytest.mark.parametrize(
    ("repeat", "seconds", "expected"),
    [
        ("none", 1, [3, 0, 2, 2, 0, 0]),
        ("none", 2, [4, 1, 2, 0, 2, 0]),
        ("none", 99, [4, 4, 2, 0, 0, 0]),
        ("loop", 4.75, [2.5, 2, 2, -1.2, -1.6, 0]),
        ("loop", 601, [3, 0, 2, 2, 0, 0]),
        ("reverse", 4, [4, 3, 2, 0, -2, 0]),
        ("reverse", 706, [3, 0, 2, -2, 0, 0]),
    ],
)
def test_a_path_is_followed_at_its_speed(repeat, seconds, expected):
    path = {"points": CORNER, "speed": 2, "repeat": repeat}
    assert motion(seconds, path=path) == pytest.approx(expected)


def test_with_an_acceleration_it_comes_to_rest_at_each_point():
    path = {"points": [[4, 0, 2], [4, 0.25, 2]], "speed": 1, "acceleration": 1}
    assert motion(0.5, path=path) == pytest.approx([1.125, 0, 2, 0.5, 0, 0])
    assert motion(2, path=path) == pytest.approx([2.5, 0, 2, 1, 0, 0])
    assert motion(4, path=path) == pytest.approx([4, 0, 2, 0, 0, 0])
    assert motion(4.5, path=path) == pytest.approx([4, 0.125, 2, 0, 0.5, 0])  # too short to cruise


def test_a_path_that_goes_nowhere_stays():
    path = {"points": [BALL["position"]], "repeat": "loop"}
    assert np.array_equal(motion(3, path=path), [1, 0, 2, 0, 0, 0])


def test_default_names_avoid_given_ones():
    world = load_world({"obstacles": [BALL, BALL | {"name": "sphere_0"}, BALL]})
    assert [each.name for each in world.named_obstacles] == ["sphere_0_", "sphere_0", "sphere_2"]


def test_names_and_motion_survive_json():
    moving = [BALL | {"name": "auto", "velocity": [1, 0, 0]}, BALL | {"path": {"points": CORNER}}]
    world = load_world({"obstacles": [*moving, BALL]})
    assert load_world(json.loads(json.dumps(to_plain(world)))) == world
    assert [each.is_moving for each in world.obstacles] == [True, True, False]
    assert world.obstacles[0].name == "auto"


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({"name": "my box"}, "only a-z, A-Z, 0-9 and _"),
        ({"name": "twin"}, 'numbers 0 and 1 are both named "twin"'),
        ({"velocity": [1, 0, 0], "path": {"points": CORNER}}, "not both"),
        ({"path": {"points": []}}, "at least one point"),
        ({"path": {"points": CORNER, "speed": 0}}, "speed: 0 is out of range"),
    ],
)
def test_a_bad_obstacle_is_refused(keys, cause):
    with pytest.raises(InputError, match=cause):
        load_world({"obstacles": [BALL | {"name": "twin"}, BALL | keys]})
