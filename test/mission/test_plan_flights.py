"""Where an imported plan goes, and where its nose points."""

import math

import numpy as np
import pytest
from plan_samples import Planned, apart_deg, item, piece, plan, table, tum, wpl

from quadsim_ros import InputError

TIMES = np.arange(201) / 10
ARCH = np.sin(np.pi * TIMES / 20) ** 2  # from 0 to 1 and back
EAST = TIMES / 5


@pytest.fixture
def planned(write):
    return lambda text, **changes: Planned(write("m.txt", text), **changes)


def timed(header, *columns):
    """Columns that the header names beyond those given are zero."""
    spare = [0 * TIMES] * (header.count(",") - len(columns))
    return f"{header}\n{table(np.column_stack([TIMES, *columns, *spare]))}"


LAYOUTS = {
    "narrow": lambda z: timed("t,x,y,z", EAST, 0 * z, z),
    "wide": lambda z: timed("t,x,y,z,vx,vy,vz,heading", EAST, 0 * z, z),
    "wider": lambda z: timed("time,pos_x,pos_y,pos_z,qx,qy,qz,qw,a,b,c", EAST, 0 * z, z),
    "unknown names": lambda z: timed("a,b,c,f,g,i,j,k", EAST, 0 * z, z),
    "TUM": lambda z: tum(TIMES, np.column_stack([EAST, 0 * z, z])),
}


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("down", [-3 * ARCH, 0.4 - 3 * ARCH, 2 - 5 * ARCH, -2 - ARCH])
def test_north_east_down_is_refused_in_any_layout(planned, layout, down):
    with pytest.raises(InputError, match="north-east-down"):
        planned(LAYOUTS[layout](down))


@pytest.mark.parametrize(
    "names",
    ["north,east,down", "PN,PE,PD", "x_ned,y_ned,z_ned", "pos_n,pos_e,pos_d", "x,y,down"],
)
def test_columns_that_say_north_east_down_are_flown_so(planned, names):
    text = timed(f"t,{names},yaw_deg,vn,ve,vd", EAST, 0 * EAST + 1, -3 * ARCH, 0 * EAST + 30)
    poses = planned(text).poses
    assert poses[:, 2].max() == pytest.approx(3, abs=0.02)
    assert poses[-1, [0, 1, 3]] == pytest.approx([1, 4, 60], abs=0.1)


def test_a_distance_called_d_does_not_make_the_yaw_a_compass_heading(planned):
    assert planned("x,y,z,d,yaw_deg\n1,0,2,1,20\n2,0,2,2,20").poses[-1, 3] == pytest.approx(20)


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize(
    "up", [3 * ARCH, 0.1 + 2.9 * ARCH, 3.2 * ARCH - 0.2, 3 * np.sin(np.pi * TIMES / 10) ** 2]
)
def test_ends_on_the_ground_do_not_raise_the_rest(planned, layout, up):
    assert planned(LAYOUTS[layout](up)).poses[:, 2].max() == pytest.approx(3, abs=0.02)


def test_a_recording_about_an_origin_in_mid_air_is_raised(planned):
    way = planned(LAYOUTS["TUM"](np.sin(np.pi * TIMES / 10)))
    assert way.poses[:, 2].max() == pytest.approx(3, abs=0.02) and "raised by 2" in way.notices


def test_rows_of_another_vehicle_are_not_dropped_silently(planned):
    rows = [(t, t / 5, y, 1) for t in TIMES for y in (0, 2)]
    assert "201 rows repeat the time" in planned("t,x,y,z\n" + table(rows)).notices


MOVE = (0, 0, 0, 10 / 8, -15 / 16, 6 / 32)  # 1 m in 2 s, from rest to rest


def turned(row, yaw):
    return [*row[:25], yaw, *row[26:]]


@pytest.mark.parametrize(
    ("rows", "notice", "end"),
    [
        ([piece(2, MOVE), piece(2, (1.35, *MOVE[1:]))], "position jumps by 0.35 m", (2.35, 0)),
        ([piece(2), piece(0.1), piece(0.1, (1,)), piece(2, (1,))], "1 m at line 3", (1, 0)),
        ([piece(2), piece(2, (0, 1, -0.25))], "velocity jumps by 1 m/s", (1, 0)),
        ([piece(2), turned(piece(2), math.radians(270))], "yaw jumps by 1.57", (0, -90)),
    ],
)
def test_a_jump_between_pieces_is_bridged_on_time(planned, rows, notice, end):
    way = planned(table(rows))
    (trajectory,) = (step for step in way.programme.steps if step.keyword == "trajectory")
    assert notice in way.notices and "bridged" in way.notices
    assert trajectory.durations.sum() == pytest.approx(sum(row[0] for row in rows))
    assert way.poses[-1, 0] == pytest.approx(end[0], abs=1e-3)
    assert apart_deg(way.poses[-1, 3], end[1]) < 0.01
    assert np.abs(way.accelerations[:, 0]).max() < 3.5
    assert np.abs(np.diff(way.at(way.times[:-1])[:, 0])).max() < 0.03


def dive(acceleration):
    times = np.arange(201) / 50
    heights = 20 + acceleration / math.pi**2 * np.cos(math.pi * times)
    return "t,x,y,z\n" + table(np.column_stack([times, times, 0 * times, heights]))


def test_a_dive_is_blamed_on_inverted_flight(planned):
    with pytest.raises(InputError, match="inverted flight") as refusal:
        planned(dive(20))
    assert "units" not in str(refusal.value)
    with pytest.raises(InputError, match="inverted flight"):
        planned(dive(70))
    assert "inverted flight" in planned(dive(12)).notices
    assert "inverted" not in planned(dive(8)).notices


LEGS = [item(22, up=5), item(16, at=(0, 40), up=5), item(16, at=(-40, 40), up=9), item(20)]


@pytest.mark.parametrize(
    "text",
    [
        wpl(*LEGS),
        plan(*LEGS),
        wpl(LEGS[0], item(18, 1, 0, 8, at=(0, 30))),
        "x,y,z\n0,0,2\n0,9,2\n-9,9,2",
        "lat,lon,alt\n45,7,5\n45.001,7,5",
        timed("t,x,y,z", np.cos(TIMES / 2), np.sin(TIMES / 2), 1 + 0 * TIMES),
    ],
)
def test_a_plan_with_no_heading_faces_along_its_legs(planned, text):
    way = planned(text)
    timed_part = way.programme.steps[1].keyword == "trajectory"  # its start is reached sideways
    assert way.crabbing_deg() < (15 if timed_part else 3)
    assert np.abs(way.rates[:, 3]).max() <= 60.01


def test_a_trajectory_that_turns_too_fast_keeps_its_heading(planned):
    way = planned(timed("t,x,y,z", np.cos(2 * TIMES), np.sin(2 * TIMES), 1 + 0 * TIMES))
    assert not way.poses[:, 3].any() and "too fast to face along" in way.notices


def test_a_take_off_or_landing_just_beside_its_place_makes_no_turn(planned):
    items = item(22, at=(-0.5, 0), up=5), item(16, at=(30, 0)), item(21, at=(29, 0))
    assert np.abs(planned(wpl(*items)).poses[:, 3]).max() < 0.1


def test_a_timed_yaw_is_flown(planned):
    yaws = (20 * TIMES + 180) % 360 - 180
    way = planned(timed("t,x,y,z,yaw_deg", 0 * TIMES, 0 * TIMES, 1 + 0 * TIMES, yaws))
    assert way.poses[-1, 3] == pytest.approx(400, abs=0.5) and way.rates[:, 3].max() < 21


def test_a_given_heading_holds_for_its_own_legs_only(planned):
    south = [item(16, 0, 0, 0, 180, at=(x, 0), up=5) for x in (20, 40)]
    turn = [item(115, 270), item(16, at=(40, 60), up=5), item(16, at=(40, 90), up=5)]
    poses = planned(wpl(*south, item(16, at=(40, 30), up=5), *turn)).poses
    for place, yaw in {(30, 0): -90, (40, 20): 90, (40, 45): 180, (40, 75): 90}.items():
        nearest = np.linalg.norm(poses[:, :2] - place, axis=1).argmin()
        assert apart_deg(poses[nearest, 3], yaw) < 0.01, place


@pytest.mark.parametrize(("most", "lowest"), [(0, 0.35), (2, 3), (-2, 3), (50, 0.35)])
def test_a_payload_is_placed_by_a_descent_and_a_climb(planned, most, lowest):
    way = planned(wpl(item(22, up=5), item(94, most, at=(0, 10), up=5), item(16, at=(0, 20))))
    north, up = way.poses[:, 1:3].T
    assert up[np.abs(north - 10) < 0.1].min() == pytest.approx(lowest, abs=1e-3)
    assert up[(north > 10.1) & (north < 19.9)] == pytest.approx(5)
    assert "no mass is released" in way.notices


@pytest.mark.parametrize(
    ("command", "passes"),
    [
        (item(186, 12, 3), (0, 0, 12)),
        (item(186, 12), (0, 0, 12)),
        (item(186, 22, frame=2), (0, 0, 12)),
        (item(192, -1, at=(7, 8), up=9), (7, 8, 9)),
        (item(36, 180, at=(20, 0), up=9), (10, 10, 7)),
        (item(36, -90, at=(10, 10), up=5), (10 / 2**0.5, 10 - 10 / 2**0.5, 5)),
        (item(34, 5, 2, 0, math.pi, at=(20, 0)), (20, 5, 5)),
        (item(208, 1), (0, 0, 5)),
    ],
)
def test_the_rarer_commands_of_a_multirotor_are_flown(planned, command, passes):
    places = planned(wpl(item(22, up=5), command)).poses[:, :3]
    assert np.linalg.norm(places - passes, axis=1).min() < 0.06


@pytest.mark.parametrize(("start", "offset"), [((6, 8), (0, 0)), ((0, 0), (6, 8))])
def test_a_return_comes_down_on_the_start(planned, start, offset):
    way = planned(wpl(*LEGS), start=start, offset=offset)
    assert way.poses[-1, :3] == pytest.approx([*start, 1.5], abs=1e-3)


def test_mission_speed_spares_the_descent_and_says_that_it_spares_a_trajectory(planned):
    way = planned(wpl(item(22, up=30), item(16, at=(0, 200)), item(21)), speed=12)
    assert way.rates[:, 1].max() == pytest.approx(12, abs=0.01)
    assert way.rates[:, 2].min() == pytest.approx(-1.5, abs=0.01)
    assert "keeps its file's timing" in planned(table([piece(2, MOVE)]), speed=3).notices


@pytest.mark.parametrize(
    ("text", "end", "waited"),
    [
        ("5 0 0 2 0\n5 4 0 2 90\n5 4 4 3 180", (4, 4, 3, 180), 15),
        ("1,0,0,2,0\n2,4,0,2,5\n3,4,4,2,5", (4, 4, 2, 5), 6),
        ("2.5 1 2 2 -45\n", (1, 2, 2, -45), 2.5),
        ("# wait_time[s] x[m] y[m] z[m] yaw[deg]\n0 0 0 2 0\n4 1 0 2 3", (1, 0, 2, 3), 4),
        ("waiting_time x y z yaw\n1 0 0 2 0\n4 1 0 2 30", (1, 0, 2, 30), 5),
    ],
)
def test_waypoints_of_rotors_are_flown(planned, text, end, waited):
    way = planned(text)
    assert sum(getattr(step, "duration", 0) for step in way.programme.steps) == waited
    assert way.poses[-1, [0, 1, 3]] == pytest.approx(np.take(end, [0, 1, 3]), abs=1e-3)
    assert way.poses[:, 2].max() == pytest.approx(end[2])


def test_four_unnamed_columns_may_be_latitudes(planned):
    poses = planned("45,7,2,270\n45.001,7,2,270\n45.0005,7,2,270").poses
    assert poses[:, 1].max() == pytest.approx(111.1, abs=0.4)
    assert apart_deg(poses[-1, 3], 180) < 0.01
