import math

import numpy as np
import pytest
from plan_samples import circle, item, piece, plan, simple, table, tum, wpl
from scipy.spatial import cKDTree

from quadsim_ros import InputError, fly
from quadsim_ros.mission.importers import import_programme
from quadsim_ros.mission.importers.trajectory import sample
from quadsim_ros.specs.mission import GoTo, Hold, Land, Orbit, Route, Trajectory, Yaw


def steps(programme, kind):
    return [step for step in programme.steps if isinstance(step, kind)]


def waypoints(programme):
    return np.array([point for route in steps(programme, Route) for point in route.waypoints])


@pytest.fixture
def load(write):
    return lambda text: import_programme(write("m.txt", text))


def test_our_own_missions_are_left_alone(load):
    assert load("format: 1\nsteps:\n- goto: [1, 2, 3]\n") is None


@pytest.mark.parametrize("form", [wpl, plan])
def test_every_frame_gives_metres_from_home_in_one_route(load, form):
    programme = load(
        form(
            item(16, at=(100, 0), up=20),
            item(206, 25),
            item(16, at=(100, 50), up=40, frame=0),
            item(205),
            item(16, at=(-30, 50), up=25, frame=10),
            item(16, up=5),
            item(16, at=(0, 9)),
        )
    )
    expected = [(100, 0, 20), (100, 50, 30), (-30, 50, 25), (-30, 50, 5), (0, 9, 5)]
    assert waypoints(programme) == pytest.approx(np.array(expected), abs=0.01)
    assert [step.keyword for step in programme.steps] == ["takeoff", "route", "goto", "land"]
    assert sum("camera" in notice for notice in programme.notices) == 1


def test_surveys_and_older_items_are_read(load):
    row = item(16, at=(0, 20), up=10)
    older = {"frame": 3, "command": 16, "params": row[2:6], "coordinate": row[6:]}
    inner = {"Items": [simple(item(16, at=(20, 20), up=10))]}
    survey = {"type": "ComplexItem", "complexItemType": "survey", "TransectStyleComplexItem": inner}
    programme = load(plan(older, survey, hoverSpeed=7))
    assert waypoints(programme) == pytest.approx(np.array([(0, 20, 10), (20, 20, 10)]), abs=0.01)
    assert programme.speed == 7


def test_compass_headings_turn_the_right_way(load):
    programme = load(
        wpl(item(16, 2, 0, 0, 180, up=5), item(115, 450, 30, 1, 1), item(115, 0, 0, -1, 0))
    )
    relative, absolute = steps(programme, Yaw)
    assert steps(programme, GoTo)[0].yaw_deg == -90 and steps(programme, Hold)[0].duration == 2
    assert (relative.by_deg, relative.rate_deg) == (-450, 30)
    assert (absolute.to_deg, absolute.direction) == (90, "ccw")


def test_a_change_of_speed_applies_to_the_legs_after_it(load):
    legs = [item(16, at=(10 * n, 0), up=5) for n in (1, 2, 3)]
    programme = load(wpl(legs[0], item(178, 1, 9), legs[1], item(178, 1, -2), legs[2]))
    assert [route.speed for route in steps(programme, Route)] == [5, 9, 5]


@pytest.mark.parametrize(
    ("jumps", "order"),
    [([(1, 2)], "121212"), ([(1, -1)], "121212"), ([(2, 1), (1, 1)], "12212"), ([(1, 0)], "12")],
)
def test_jumps_repeat_as_often_as_they_say(load, jumps, order):
    programme = load(wpl(item(93, 1), item(93, 2), *(item(177, *j) for j in jumps), item(22, up=2)))
    assert "".join(f"{hold.duration:g}" for hold in steps(programme, Hold)) == order


def test_an_unlimited_loiter_never_ends(load):
    programme = load(wpl(item(17, up=5), item(20)))
    assert not programme.ends and not steps(programme, Land)


def test_half_a_loiter_turn_ends_on_the_far_side(write):
    path = write("m.txt", wpl(item(22, up=4), item(18, 0.5, 0, 5, at=(20, 0)), item(21)))
    result = fly(path)
    assert steps(import_programme(path), Orbit)[0].direction == "cw"
    assert result.trace.position[:, 1].max() == pytest.approx(5, abs=0.1)
    assert result.final_position[:2] == pytest.approx([25, 0], abs=0.1)


def test_a_plan_of_1000_items_and_10_km_flies(write):
    points = [
        (10 * (n % 50 if n // 50 % 2 == 0 else 49 - n % 50), 10 * (n // 50), 20)
        for n in range(1000)
    ]
    text = plan(*(item(16, at=(x, y), up=z) for x, y, z in points), hoverSpeed=12)
    result = fly(write("big.plan", text), vehicle="rp1_ideal")
    assert result.outcome == "completed" and result.distance_flown > 10_000
    assert cKDTree(result.trace.position).query(points)[0].max() < 0.5


@pytest.mark.parametrize(
    "text",
    [
        "1,2,3\n4,5,6",
        "Name;Z [cm];X (m);y_m\nA;300;1;2\nB;600;4,0;5",
        "north,east,down\n2,1,-3\n5,4,-6",
        "x y z\n0 0 0\n1 2 3\n4 5 6\n4 5 0",
    ],
)
def test_waypoint_tables_give_the_same_route(load, text):
    programme = load(text)
    assert waypoints(programme) == pytest.approx(np.array([(1, 2, 3), (4, 5, 6)]))
    assert len(steps(programme, Land)) == 1


@pytest.mark.parametrize("heights", [(0, 30), (410, 440), (30, 30)])
def test_the_first_row_of_latitudes_is_home(load, heights):
    programme = load(f"lat,lon,alt\n45,7,{heights[0]}\n45.001,7,{heights[1]}")
    assert waypoints(programme)[-1] == pytest.approx([0, 111.132, 30], abs=0.01)


def test_a_flat_table_is_raised(load):
    programme = load("1,0,0\n1,1,0")
    assert waypoints(programme)[:, 2].tolist() == [1, 1] and "raised" in programme.notices[0]


def test_polynomials_that_hang_below_zero_get_a_notice(load):
    dive = piece(2, z=(0, 0, 0, -10 / 8, 15 / 16, -6 / 32))  # to -1 m
    assert any("north-east-down" in notice for notice in load(table([dive])).notices)


def test_polynomials_fly_at_their_own_timing_above_the_ground(write):
    # The minimum-jerk move, 10u^3 - 15u^4 + 6u^5, of 1 m in 2 s peaks at 15/16 m/s.
    path = write("m.csv", table([piece(2, (0, 0, 0, 10 / 8, -15 / 16, 6 / 32)), piece(1, (1,))]))
    result = fly(path)
    assert result.trace.velocity[:, 0].max() == pytest.approx(15 / 16, abs=0.03)
    assert result.trace.position.max(axis=0) == pytest.approx([1, 0, 1], abs=0.02)


@pytest.mark.parametrize(("rate", "unit"), [(10, 1), (200, 1), (100, 1e9)])
def test_noisy_motion_capture_with_a_gap_is_smoothed(load, rate, unit):
    times = np.arange(20 * rate + 1) / rate
    times = times[(times < 8) | (times > 8.4)]
    noisy = circle(times) + np.random.default_rng(1).normal(0, 0.003, (len(times), 3))
    (step,) = steps(load(tum((times + 1.4e9) * unit, noisy)), Trajectory)
    starts = np.cumsum(step.durations) - step.durations
    assert step.durations.sum() == pytest.approx(20, abs=1e-3)
    assert np.abs(step.coefficients[:, :3, 0] - circle(starts)).max() < 0.02
    assert np.linalg.norm(sample(step, 2), axis=2).max() < 1.6  # the circle itself needs 1


def test_map_coordinates_are_moved_to_the_origin(load):
    times = np.arange(100) / 10
    (step,) = steps(load(tum(times, circle(times) + (5e5, 4e6, 300))), Trajectory)
    assert step.coefficients[0, :3, 0] == pytest.approx([0, 0, 1], abs=0.01)


@pytest.mark.parametrize(
    "rows",
    [
        [(0, 0, 0, 1), (4, 2, 0, 1), (8, 2, 2, 2)],
        [(0, 0, 0, 0), (4, 2, 0, 1), (8, 2, 2, 2), (12, 0, 0, 0)],
    ],
)
def test_timed_waypoints_are_passed_at_their_own_height(write, rows):
    result = fly(write("m.csv", "t,x,y,z\n" + table(rows)))
    points = np.array([row[1:] for row in rows])
    assert result.outcome == "completed"
    assert cKDTree(result.trace.position).query(points[points[:, 2] > 0])[0].max() < 0.05


TIMES = np.arange(50) / 20
SCAN = {"type": "ComplexItem", "complexItemType": "StructureScan"}
REFUSALS = {
    "m.txt:3: item 1: .* 6 m below home": wpl(item(16, up=4, frame=0)),
    "item 2: command 84 is for a VTOL": wpl(item(22, up=5), item(84)),
    "item 2: command 208 ends the flight": wpl(item(22, up=5), item(208, 2)),
    "item 1: command 42703 holds an attitude": wpl(item(42703, 2)),
    "m.txt:1: cannot tell what the 5 columns mean": "0 1 1 2 0\n1 2 1 2 0\n2 3 1 2 0",
    "cannot tell what the 5 columns mean": "47 8 5 90 1\n47.001 8 5 90 1\n47 8 5 0 1",
    "m.txt:2: .* counts down": "north,east,down\n0,0,2\n1,0,2",
    "m.txt:4: .* several vehicles": "id,x,y,z,t\n1,0,0,1,0\n1,0,1,1,2\n2,1,0,1,0",
    "item 1: jumps to item 9, which does not exist": wpl(item(177, 9, 1)),
    "item 1: .* km from home": wpl(item(16, at=(2e5, 0), up=5)),
    "item 1: the speed is 500": wpl(item(178, 1, 500)),
    "item 1: frame 1": wpl(item(16, up=5, frame=1)),
    "more than 20000": wpl(item(16, up=5), item(16, up=6), item(177, 1, 30000)),
    "m.txt:3: 4 values": wpl() + "\n1\t0\t3\t16",
    "m.txt:3: 11 values": wpl(item(16, "", at=(5, 5), up=5)),
    "nothing to fly": wpl(),
    "item 2: a structure scan holds no waypoints": plan(item(530), SCAN),
    "item 1: the altitude above home is inf": plan(item(16, up=math.inf)),
    "item 1: params must be a list of 7": plan({"command": 16, "frame": 3, "params": [1]}),
    "version 3 is newer": '{"version": 1, "mission": {"version": 3, "items": []}}',
    "m.txt:1: not valid JSON": plan(item(22, up=5))[:-9],
    "m.txt:2: .*north-east-down": "x,y,z\n0,0,-2\n1,0,-2",
    'no column "z"': "x,y,zed\n0,0,2\n1,0,2",
    "cannot tell what the 4 columns mean": "0,0,0,1\n1,1,0,1",
    "m.txt:2: .* position jumps by 3 m.* row missing": table([piece(1), piece(1, (3,))]),
    "m.txt:1: the duration is 0": table([piece(0)]),
    "m.txt:1: .* downward acceleration of 18": table([piece(1, z=(12, 0, -9))]),
    "m.txt:31: the position jumps": tum(TIMES, circle(TIMES) + (TIMES >= 1.5)[:, None]),
    "m.txt:2: the time is earlier": tum(TIMES[::-1], circle(TIMES)),
    "is a KML file": "<kml>1,2,3</kml>",
    "holds no waypoints that can be read": "fly to the barn",
}


@pytest.mark.parametrize(("message", "text"), REFUSALS.items(), ids=list(REFUSALS))
def test_what_cannot_be_flown_is_refused_for_its_cause(load, message, text):
    with pytest.raises(InputError, match=message):
        load(text)
