"""The yaw of the setpoint: at waypoints, and along the way."""

import math

import numpy as np
import pytest
from plan_samples import Planned, apart_deg
from rig import Rig

from quadsim_ros import InputError, fly

SQUARE = "[[0, 6, 1.2], [-6, 6, 1.2], [-6, 0, 1.2], [0, 0, 1.2]]"
YAWED = "[[3, 0, 1.2, 170], [3, 1, 1.2, -170], [3, 1, 1.2, 45], [6, 1, 2], [6, 4, 2, 400]]"


@pytest.fixture
def mission(write):
    def written(steps, top=""):
        return write("m.yaml", f"format: 1\nspeed: 2\n{top}\nsteps: [takeoff, {steps}]")

    return written


@pytest.mark.parametrize("kind", ["route", "path"])
@pytest.mark.parametrize("changes", [{}, {"speed": 15}, {"offset": (5, -7)}])
def test_a_waypoints_yaw_is_reached_there_by_the_short_way(mission, kind, changes):
    way = Planned(mission(f"{{{kind}: {YAWED}}}"), **changes)
    assert way.at(way.passing_times[1:])[:, 3] == pytest.approx([170, 190, 45, 45, 40], abs=3)
    east, north = changes.get("offset", (0, 0))
    assert way.poses[-1] == pytest.approx([6 + east, 4 + north, 2, 40], abs=1e-3)
    way.assert_smooth_yaw()


@pytest.mark.parametrize(
    ("steps", "top"),
    [
        (f"{{route: {SQUARE}}}", "heading: along"),
        (f"{{route: {{waypoints: {SQUARE}, heading: along}}}}", ""),
        (f"{{path: {{waypoints: {SQUARE}, heading: along}}}}", ""),
        ("{route: [[0, 1, 1.2], [0, 0, 1.2], [0.2, 1, 1.2]]}", "heading: along"),
        ("{goto: {position: [-3, -3, 2], heading: along}}", ""),
        ("{goto: [0, 5, 2]}, return", "heading: along"),
        ("{goto: [5, 0, 2]}, {return: {heading: along}}", ""),
        ("{orbit: {centre: [0, 4, 2], radius: 1, heading: along}}", ""),
        ("{orbit: {centre: [0, 4, 2], radius: 2, direction: cw}}", "heading: along"),
        ("{repeat: {times: 2, steps: [{goto: [0, 3, 1]}, {goto: [0, 0, 1]}]}}", "heading: along"),
    ],
)
def test_along_points_the_nose_the_way_it_goes(mission, steps, top):
    way = Planned(mission(steps, top))
    assert way.crabbing_deg() < 5
    way.assert_smooth_yaw()


def test_along_leaves_the_places_and_the_pace_of_long_legs_alone(mission):
    plain, along = (Planned(mission(f"{{route: {SQUARE}}}", top)) for top in ("", "heading: along"))
    assert not plain.poses[:, 3].any()
    assert np.diff(along.passing_times[1:]) == pytest.approx(np.diff(plain.passing_times[1:]))
    assert along.at(along.passing_times)[:, :3] == pytest.approx(
        plain.at(plain.passing_times)[:, :3]
    )
    assert along.poses[-1, 3] == pytest.approx(360)  # four turns to the left


@pytest.mark.parametrize("kind", ["route", "path"])
def test_vertical_legs_and_jitter_keep_the_heading(mission, kind):
    points = "[[0, 0, 5], [0.3, 0, 9], [0.3, 0.05, 9], [0.3, 0, 9], [0, 0, 4]]"
    way = Planned(mission(f"{{yaw: 30}}, {{{kind}: {points}}}", "heading: along"))
    assert way.poses[way.poses[:, 2] > 1.3, 3] == pytest.approx(30)


@pytest.mark.parametrize("kind", ["route", "path"])
def test_a_reversal_is_one_half_turn(mission, kind):
    way = Planned(mission(f"{{{kind}: [[9, 0, 1.2], [0, 0, 1.2]]}}", "heading: along"))
    assert np.abs(np.diff(way.poses[:, 3])).sum() == pytest.approx(180, abs=0.1)
    assert way.crabbing_deg() < 10
    way.assert_smooth_yaw()


def test_a_circle_of_close_waypoints_is_faced_along(mission):
    angles = np.linspace(0, math.tau, 100)
    points = np.column_stack([np.sin(angles), 1 - np.cos(angles), 1.2 + 0 * angles])
    way = Planned(mission(f"{{route: {points.tolist()}}}", "heading: along"))
    assert way.crabbing_deg() < 5
    way.assert_smooth_yaw()


@pytest.mark.parametrize(
    ("step", "yaw"),
    [
        ("{goto: {position: [0, 9, 2], heading: keep}}", 0),
        ("{goto: {position: [0, 9, 2], yaw_deg: -20}}", -20),
        ("{route: [[0, 9, 2], [-9, 9, 2, 10]]}", 10),
        ("{route: [[0, 9, 2, 10], [-9, 9, 2]]}", 180),
        ("{orbit: {centre: [0, 3, 1.2], radius: 3, turns: 0.25, face_centre: true}}", 180),
    ],
)
def test_a_steps_own_heading_comes_before_the_missions(mission, step, yaw):
    assert Planned(mission(step, "heading: along")).poses[-1, 3] == pytest.approx(yaw, abs=1e-3)


@pytest.mark.parametrize(
    ("step", "message"),
    [
        ("{route: [[1, 2, 3, 4, 5]]}", r"waypoints\[0\]: expected 3 values, or 4 with a yaw"),
        ("{path: [[1, 2, 3, north]]}", r"waypoints\[0\]\[3\]: expected a finite number"),
        ("{path: [[1, 2, -3, 90]]}", "z is below the ground"),
        ("{goto: {position: [1, 2, 3], heading: alnog}}", 'did you mean "along"'),
        ("{goto: {position: [1, 2, 3], heading: along, yaw_deg: 0}}", "yaw_deg sets the heading"),
    ],
)
def test_a_heading_that_cannot_be_is_refused(mission, step, message):
    with pytest.raises(InputError, match=message):
        Planned(mission(step))


def yaws_deg(orientations):
    return np.degrees(2 * np.arctan2(orientations[:, 2], orientations[:, 3]))


def test_the_vehicle_itself_faces_along(mission):
    result = fly(mission(f"{{route: {SQUARE}}}, land", "heading: along"))
    velocity, yaws = result.trace.velocity, yaws_deg(result.trace.orientation)
    fast = np.hypot(*velocity[:, :2].T) > 1.9
    courses = np.degrees(np.arctan2(velocity[:, 1], velocity[:, 0]))
    assert result.outcome == "completed" and np.median(apart_deg(yaws, courses)[fast]) < 2


@pytest.mark.parametrize(("last", "yaw"), [("[-4, 8, 1.2]", 180), ("[-4, 8, 1.2, 20]", 20)])
def test_headings_hold_after_an_interruption(mission, last, yaw):
    rig = Rig(mission(f"{{route: [[0, 8, 1.2], {last}]}}", "heading: along"))
    while rig.position[1] < 2:
        rig.run(0.2)
    rig.operator.go_to((1.0, 3.0, 1.2), -1.0)
    rig.run(4)
    rig.operator.resume()
    flown = rig.run(30)
    on_the_leg = (flown["position"][:, 1] > 4) & (flown["position"][:, 1] < 6)
    yaws = yaws_deg(flown["orientation"])
    assert apart_deg(yaws[on_the_leg], 90).max() < 3 and apart_deg(yaws[-1], yaw) < 3
