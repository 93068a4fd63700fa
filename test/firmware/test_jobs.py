"""What is settled before a firmware starts: its items, its parameters, and what is refused."""

import json
import math

import numpy as np
import pymap3d
import pytest
from firmware_rig import plan_for
from harness import ROOT

from quadsim_ros.autopilots.tuning import by_name
from quadsim_ros.errors import InputError
from quadsim_ros.firmware.parameter_file import read_firmware_parameters
from quadsim_ros.simulation.setup.fleet import plan_fleet
from quadsim_ros.simulation.setup.request import Request
from quadsim_ros.specs.parameters import assignment_layer
from quadsim_ros.stack.fleet_wiring import wire_request

ZURICH = [47.398, 8.545, 480]


def items_of(plan):
    return plan.firmware.items(plan.firmware.earth)[0]


def survey(write, *commands):
    """Without a take-off or a landing, as QGroundControl lets one save it."""
    rows = [(16, 0, [0, 0, 0, None, 47.399, 8.545, 530]), *commands]
    items = [{"command": c, "frame": frame, "params": params} for c, frame, params in rows]
    mission = {"plannedHomePosition": ZURICH, "items": items}
    return write("survey.plan", json.dumps({"fileType": "Plan", "mission": mission}))


def test_the_square_stops_and_turns_at_each_corner(kind, binary):
    plan = plan_for(kind, binary, "square")
    items, places = items_of(plan), np.round(plan.firmware.waypoints(), 2).tolist()
    corners = [[2, 0, 1.2], [2, 2, 1.2], [0, 2, 1.2]]
    assert [p for n, p in enumerate(places) if p != places[n - 1]] == [
        *([0, 0, 1.2], *corners, [0, 0, 1.2], [0, 0, 0])
    ]
    assert [item.params[1] for item in items if item.command == 178] == [1.5]
    if kind == "px4":
        assert [i.params[3] for i in items if i.command == 16] == [90, 0, 0, 270, 270, 180, 180, 90]
        assert all(item.params[0] > 0 for item in items if item.command == 16)
    else:
        turns = [item.params[::2] for item in items if item.command == 115]
        assert turns == [(0, -1), (270, -1), (180, -1), (90, -1)]
    assert any("does not turn until" in notice for notice in plan.notices) == (kind == "px4")


@pytest.mark.parametrize("kind", ["px4"])
def test_a_long_turn_an_orbit_and_a_return_become_waypoints(kind, binary, write):
    steps = "[{takeoff: 3}, {yaw: {by_deg: 360}}, {orbit: {centre: [5, 0, 3], radius: 2}}, return]"
    plan = plan_for(kind, binary, write("round.yaml", f"format: 1\nsteps: {steps}"))
    assert [round(item.params[3]) for item in items_of(plan)[1:4]] == [330, 210, 90]
    *circle, home = plan.firmware.waypoints()[5:]
    assert [math.dist(place, (5, 0, 3)) for place in circle] == pytest.approx([2] * 17, abs=1e-3)
    assert circle[4][1] < -1.9 and home == pytest.approx((0, 0, 3), abs=1e-3)


@pytest.mark.parametrize(
    ("name", "text", "reason"),
    [
        (
            "a.yaml",
            "format: 1\nsteps: [takeoff, land, takeoff]",
            r"step 3 \(takeoff\): .* its landing",
        ),
        ("a.yaml", "format: 1\nsteps: [{yaw: 90}]", r"step 1 \(yaw\): .* take off first"),
        ("a.csv", "t,x,y,z\n0,0,0,1\n1,1,0,1\n2,2,0,1\n", r"\(trajectory\): .* no timed"),
        ("a.py", "def step(robot): pass", "cannot fly a Python mission"),
    ],
)
def test_what_it_cannot_fly_is_refused_by_step(kind, binary, write, name, text, reason):
    with pytest.raises(InputError, match=reason):
        plan_for(kind, binary, write(name, text))


def test_a_landing_onto_an_obstacle_is_refused(kind, binary):
    mission, world = (ROOT / f"examples/platform_{name}.yaml" for name in ("mission", "world"))
    with pytest.raises(InputError, match=r"step 2 \(land\): .* not onto an obstacle"):
        plan_for(kind, binary, mission, simulator__world=str(world))


def test_a_plans_loop_ends_its_blanks_are_filled_and_a_second_take_off_is_refused(
    kind, binary, write
):
    loiter, loop = (19, 3, [5, 0, 0, 0, 0, 0, 0]), (177, 2, [1, -1, 0, 0, 0, 0, 0])
    *_, waiting, jump, _ = items_of(plan_for(kind, binary, survey(write, loiter, loop)))
    place = (47.399, 8.545, 530) if kind == "px4" else (0, 0, 0)
    assert (waiting.latitude, waiting.longitude, waiting.altitude) == place and jump.params[1] == 2
    landing, again = (21, 3, [0] * 7), (22, 3, [0, 0, 0, 0, 0, 0, 5])
    with pytest.raises(InputError, match=r"item 3: .* ends a mission with its landing"):
        plan_for(kind, binary, survey(write, landing, again))
    returning = plan_for(kind, binary, survey(write, (20, 2, [0] * 7), again))
    assert "survey: the flight ends with item 2" in returning.notices


def test_a_plan_gets_only_the_take_off_and_landing_that_it_lacks(kind, binary, write):
    plan = plan_for(kind, binary, survey(write))
    *before, waypoint, landing = items_of(plan)
    assert waypoint == plan.programme.items[0] and landing.command == 21
    assert [(item.command, item.altitude) for item in before] == [(22, 50)] * (kind == "ardupilot")
    assert len([notice for notice in plan.notices if "was added" in notice]) == 1 + len(before)


@pytest.mark.parametrize("kind", ["px4"])
def test_a_plan_moves_with_the_origin_and_takes_the_missions_speed(kind, binary, write):
    world = write("far.yaml", "format: 1\norigin: {latitude_deg: -35, longitude_deg: 149}")
    mission = survey(write, (178, 2, [1, 9, -1, 0, 0, 0, 0]))
    changes = {"simulator__world": str(world), "mission__speed": 2, "mission__offset": [10, 0]}
    first, waypoint, second, _ = items_of(plan_for(kind, binary, mission, **changes))
    place = pymap3d.geodetic2enu(
        waypoint.latitude, waypoint.longitude, waypoint.altitude, -35, 149, 0
    )
    assert place == pytest.approx((10, 111.2, 50), abs=0.05)
    assert first.params[1] == second.params[1] == 2


@pytest.mark.parametrize(
    "text",
    [
        "# Mission Planner\nMC_PITCH_P,6.5\nSYS_HAS_MAG,0\n",
        "MC_PITCH_P      1\nsys_has_mag 0  # off\n\nMC_PITCH_P 6.5\r\n",
        "# QGroundControl\n1\t1\tMC_PITCH_P\t6.500000\t9\n1\t1\tSYS_HAS_MAG\t0\t6",
        "param set MC_PITCH_P 6.5\nparam set-default SYS_HAS_MAG 0\nparam save\n",
    ],
)
def test_parameter_files_as_ground_stations_save_them(text, write):
    assert read_firmware_parameters(write("p", text)) == {"MC_PITCH_P": 6.5, "SYS_HAS_MAG": 0}


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("A 1\nB", "p:2: expected NAME"),
        ("A;reboot 1", "p:1: expected"),
        ("A nan", "A: expected a number"),
        ("# no", "holds no"),
    ],
)
def test_a_bad_parameter_file_is_refused_by_line(text, reason, write):
    with pytest.raises(InputError, match=reason):
        read_firmware_parameters(write("p", text))


@pytest.mark.parametrize("kind", ["px4"])
def test_the_users_parameters_win_under_every_name(kind, binary, write):
    file = write("p", "EKF2_GPS_DELAY 7\nCBRK_SUPPLY_CHK 894281\nCAL_GYRO0_ID 13109880")
    plan = plan_for(kind, binary, "none", simulator__firmware_parameters=str(file))
    values = by_name(plan.firmware.parameters)
    assert values["EKF2_GPS_DELAY"] == values["SENS_GNSS0_DELAY"] == "7"
    assert (values["CBRK_SUPPLY_CHK"], values["CAL_GYRO0_ID"]) == ("894281", "13109880")


@pytest.mark.parametrize(
    ("changes", "reason"),
    [
        (
            {"simulator__firmware": "nowhere/px4"},
            "no such file. In .*'s checkout the binary is build/",
        ),
        ({"simulator__firmware": "/"}, "it is a folder"),
        ({"simulator__firmware": __file__}, "not executable"),
        ({"simulator__firmware": "/bin/sh"}, "PX4 needs .*rcS"),
        ({"simulator__autopilot": "builtin"}, "needs autopilot px4 or ardupilot"),
        ({"simulator__firmware": "", "simulator__firmware_parameters": "p"}, "name one"),
        ({"simulator__lockstep": False}, "in lockstep"),
        ({"simulator__initial__position": [0, 0, 5]}, "at rest on the ground"),
        ({"px4__port": 5000}, "leave px4.host and port"),
    ],
)
@pytest.mark.parametrize("kind", ["px4"])
def test_what_cannot_start_is_refused(kind, binary, changes, reason):
    with pytest.raises(InputError, match=reason):
        plan_for(kind, binary, "square", **changes)


def request_for(kind, binary, *assignments):
    given = (f"simulator.autopilot={kind}", f"simulator.firmware={binary}", *assignments)
    return Request(layers=[assignment_layer(each) for each in given])


def test_the_bridge_takes_the_mission_nodes_part(kind, binary, here):
    simulator, bridge = wire_request(request_for(kind, binary)).members
    assert bridge.name == kind
    assert json.loads(simulator.parameters["peers"])["mission"]["mission"] == "demo"
    assert simulator.parameters["end_with_mission"] and simulator.parameters["stall_timeout"] == 30
    (here / "bag_firmware").mkdir()
    with pytest.raises(InputError, match="bag_firmware exists"):
        wire_request(request_for(kind, binary, "recorder.directory=bag"))


def test_in_a_fleet_it_is_only_for_those_with_that_autopilot(kind, binary, write):
    fleet = write("fleet.yaml", "format: 1\nvehicles: [{}, {autopilot: builtin}, {}]")
    plans = plan_fleet(request_for(kind, binary, f"simulator.vehicles={fleet}")).values()
    assert [bool(plan.firmware) for plan in plans] == [True, False, True]
