import json
import warnings

import pytest
from command import quadsim
from rig import Rig, hovering

from quadsim_ros import fly, load_world
from quadsim_ros.cli.display import print_summary
from quadsim_ros.control.outside_commands import VelocityCommand
from quadsim_ros.events import ERROR, WARNING

VEHICLES = ["rp1", "rp1_ideal", "crazyflie", "racer", "x500", "hexa", "coax_octo"]


def box(position, size):
    return {"obstacles": [{"shape": "box", "position": position, "size": size}]}


def wall(east):
    return box([east, 0, 5], [0.1, 20, 10])


def ceiling(height):
    return box([0, 0, height], [20, 20, 0.1])


def gale(speed):
    return {"schedule": [{"time": 3, "wind": [speed, 0, 0]}]}


def mission(write, steps):
    return write("m.yaml", f"format: 1\nsteps: [{steps}]")


def findings(result):
    return [event for event in result.events if event.kind == "off_track"]


def creep_to(east):
    return f"takeoff, {{goto: {{position: [{east}, 0, 1.2], speed: 0.3}}}}"


def test_a_vehicle_that_is_stuck_at_a_wall_is_off_track(write):
    result = fly(mission(write, creep_to(5) + ", land"), world=load_world(wall(1)))
    (event,) = findings(result)
    assert (result.outcome, event.level) == ("off_track", ERROR) and "obstacle" in event.detail


@pytest.mark.parametrize(
    ("steps", "world"),
    [
        ("takeoff, {hold: 3}, land", ceiling(0.3)),
        ("takeoff, {hold: 3}, land", ceiling(0.95)),
        ("takeoff, {land: 1}", ceiling(0.4)),
        ("takeoff", ceiling(0.3)),
        (creep_to(1.4) + ", land", wall(1)),
        (creep_to(1.6) + ", {goto: [0, 0, 1.2]}", wall(1)),
    ],
)
def test_a_step_that_ends_out_of_reach_is_off_track_within_the_limit(write, steps, world):
    result = fly(mission(write, steps), world=load_world(world))
    assert result.outcome == "off_track" and result.tracking_max < 2
    assert "obstacle" in findings(result)[0].detail


def test_a_python_mission_that_cannot_reach_its_target_is_off_track(write):
    script = write("m.py", "def step(robot):\n    robot.fly(armed=True, altitude=1.2)\n")
    assert fly(script, duration=8).outcome == "completed"
    result = fly(script, world=load_world(ceiling(0.3)), duration=8)
    assert result.outcome == "off_track" and "0.98 m from its" in findings(result)[0].detail


def test_a_gale_is_named_once_when_it_has_blown_the_vehicle_2_m_off():
    result = fly("hover", world=load_world(gale(30)), duration=60)
    (event,) = findings(result)
    assert "wind of 30 m/s" in event.detail
    assert result.trace.position[round(event.time / 0.004), 0] == pytest.approx(2.1, abs=0.1)


def weak_rotors(time):
    damage = [{"rotor": rotor, "thrust_share": 0.2} for rotor in range(4)]
    return load_world({"schedule": [{"time": time, "damage": each} for each in damage]})


def test_a_hover_that_has_sunk_to_the_ground_is_off_track():
    low = {"mission.low_charge": 0, "simulator.overrides.contact.crash_speed": 9}
    result = fly("hover", world=weak_rotors(4), duration=10, parameters=low)
    assert result.outcome == "off_track" and "on the ground" in findings(result)[0].detail


@pytest.mark.parametrize("world", [load_world(ceiling(0.3)), weak_rotors(0)])
def test_a_python_mission_that_keeps_moving_its_target_is_judged_too(write, world):
    text = "def step(robot):\n    robot.fly(armed=True, x=robot.time / 8, altitude=1.2)\n"
    assert fly(write("m.py", text), world=world, duration=8).outcome == "off_track"


def test_a_waypoint_behind_a_wall_is_off_track(write):
    route = "{route: {waypoints: [[2.5, 0, 1.2], [0, 0.1, 1.2]], speed: 0.3}}"
    result = fly(mission(write, f"takeoff, {route}, land"), world=load_world(wall(1)))
    assert result.outcome == "off_track" and "obstacle" in findings(result)[0].detail


@pytest.mark.parametrize(
    ("limit", "outcome"), [(0, "completed"), (30, "completed"), (5, "off_track")]
)
def test_the_limit_is_a_parameter(limit, outcome):
    world, parameters = load_world(gale(30)), {"mission.max_error": limit}
    result = fly("hover", world=world, duration=6, parameters=parameters)
    assert 5 < result.tracking_max < 30 and result.outcome == outcome


def test_it_is_judged_by_the_estimate_and_not_by_the_truth():
    drift = {"time": 0, "fault": {"sensor": "barometer", "mode": "drift", "rate": -0.1}}
    world = load_world({"schedule": [drift]})
    limit = {"mission.max_error": 0.2}
    result = fly(
        "hover", vehicle="x500", world=world, estimator=True, duration=100, parameters=limit
    )
    assert result.tracking_max > 0.3 and result.outcome == "completed"


def test_one_vehicle_that_is_off_track_fails_its_fleet(write):
    world = write("w.yaml", json.dumps({"format": 1} | box([0, 0, 0.3], [1, 1, 0.1])))
    fleet = [{"name": "a", "start": [0, 0, 0]}, {"name": "b", "start": [0, 9, 0]}]
    result = fly("demo", world=world, vehicles=fleet)
    assert [each.outcome for each in result.vehicles] == ["off_track", "completed"]
    assert result.outcome == "off_track"


@pytest.mark.parametrize("vehicle", VEHICLES)
@pytest.mark.parametrize("name", ["demo", "hover", "square", "figure8", "course"])
def test_no_preset_is_off_track_or_warned_of(name, vehicle):
    world = "course" if name == "course" else "windy"
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        result = fly(name, vehicle=vehicle, world=world, estimator=True, duration=60)
    assert (result.outcome, result.unscored_time) == ("completed", 0)


def test_with_another_autopilot_it_is_only_a_warning():
    rig = Rig("demo", {"simulator.autopilot": "external"})
    rig.run(8, motors_stand=True)
    result = rig.scorecard.result()
    (event,) = findings(result)
    assert (result.outcome, event.level) == ("completed", WARNING)
    assert "on the ground" in event.detail and result.unscored_time > 5


def test_a_vehicle_that_an_outside_node_flies_is_neither_judged_nor_scored(capsys):
    rig = hovering()
    rig.run(3, lambda: rig.arbiter.command(VelocityCommand((3.0, 0.0, 0.0), 0.0)))
    result = rig.scorecard.result()
    assert rig.position[0] > 5 and result.outcome == "completed" and result.tracking_max < 0.01
    assert result.unscored_time == pytest.approx(3, abs=0.03)
    print_summary(result.summary())
    assert f"not scored  {result.unscored_time:.2f} s" in capsys.readouterr().out


def circle(write, radius, speed):
    orbit = f"{{centre: [{-radius}, 0, 1.2], radius: {radius}, turns: 12, speed: {speed}}}"
    return mission(write, f"takeoff, {{orbit: {orbit}}}")


def test_a_path_that_needs_too_much_tilt_is_announced_and_named_as_the_cause(write):
    path = circle(write, 5, 9.905)  # v^2 / r is 2 g, and atan 2 is 63.4 degrees
    with pytest.warns(UserWarning, match="needs 63 deg of tilt, and controller.max_tilt_deg is 30"):
        result = fly(path, vehicle="rp1_ideal")
    assert result.outcome == "off_track" and "max_tilt_deg" in findings(result)[0].detail
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        allowed = fly(path, vehicle="rp1_ideal", parameters={"controller.max_tilt_deg": 70})
    assert allowed.outcome == "completed"


def test_check_says_when_a_path_needs_too_much(write):
    assert "deg of tilt" in quadsim("check", circle(write, 5, 9.905)).stdout
    assert "deg of tilt" not in quadsim("check", circle(write, 5, 3)).stdout


def test_a_path_that_needs_too_much_thrust_is_announced(write):
    path = circle(write, 5, 9.905)  # the root of 1 + 2^2 is 2.24
    with pytest.warns(UserWarning, match=r"thrust of 2\.2\d times the weight, and x500 has 1\."):
        fly(path, vehicle="x500", duration=1, parameters={"controller.max_tilt_deg": 80})


def test_a_cruise_whose_drag_needs_too_much_tilt_is_announced(write):
    path = mission(write, "takeoff, {goto: {position: [2000, 0, 1.2], speed: 40}}")
    with pytest.warns(UserWarning, match="deg of tilt"):
        result = fly(path, duration=40)
    assert result.outcome == "off_track" and "too fast" in findings(result)[0].detail


def test_a_drop_that_is_faster_than_the_controller_falls_is_announced(write):
    text = "format: 1\nspeed: 9\nacceleration: 9\nsteps: [{takeoff: 40}]"
    with pytest.warns(UserWarning, match=r"drops at \d\.\d m/s\^2, and the controller at .* 7\.8"):
        fly(write("m.yaml", text), vehicle="rp1_ideal", duration=1)
