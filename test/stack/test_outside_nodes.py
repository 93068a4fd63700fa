"""The logic behind control_period, feedback and remaps."""

import math

import numpy as np
import pytest

from quadsim_ros import Simulator, fly
from quadsim_ros.errors import InputError
from quadsim_ros.estimation.dead_reckoning import DeadReckoning
from quadsim_ros.formats.document import wrap
from quadsim_ros.formats.notices import collected_notices
from quadsim_ros.simulation.setup.preflight import preflight
from quadsim_ros.simulation.setup.request import Request
from quadsim_ros.specs.inherited_file import judge_inherited_file
from quadsim_ros.stack.fleet_wiring import wire_request
from quadsim_ros.stack.inherited_arguments import drop_the_parents

TICK = 4_000_000


def request(remappings=None, **simulator):
    return Request(None, [wrap({"simulator": simulator}, "test")], "", remappings or {})


def planned(**simulator):
    return preflight(request(**{"autopilot": "external"} | simulator).settings(), advise=False)


@pytest.mark.parametrize(
    ("asked", "period", "tick", "step"),
    [
        (0.004, 0.004, 0.004, 0.001),
        (0.02, 0.02, 0.004, 0.001),
        (0.01, 0.01, 0.005, 0.001),
        (0.001, 0.001, 0.001, 0.001),
        (0.0025, 0.0025, 0.0025, 0.0005),
        (1 / 30, 0.034, 0.002, 0.001),
    ],
)
def test_the_tick_is_made_to_divide_the_control_period(asked, period, tick, step):
    plan = planned(control_period=asked)
    simulator = plan.settings.simulator
    assert (simulator.control_period, simulator.tick, simulator.physics_step) == (
        period,
        tick,
        step,
    )
    assert simulator.lockstep and bool(plan.notices) == (tick != 0.004)


@pytest.mark.parametrize(
    ("setting", "cause"),
    [
        ({"autopilot": "builtin"}, "autopilot is builtin"),
        ({"lockstep": False}, "lockstep, which is turned off"),
        ({"tick": 0.003}, "not a whole multiple of simulator.tick"),
        ({"publish_clock": False}, "publish_clock is false"),
    ],
)
def test_a_control_period_that_cannot_hold_is_refused(setting, cause):
    with pytest.raises(InputError, match=cause):
        planned(control_period=0.01, **setting)


def test_in_a_fleet_the_period_is_for_the_outside_autopilots_and_its_tick_for_all():
    vehicles = "[{name: a, autopilot: external}, {name: b}]"
    command = wire_request(request(vehicles=vehicles, control_period=0.01)).members[0].command
    root, a, b = command[3:]
    assert all('"tick": 0.005' in each for each in (root, a, b))
    assert '"control_period": 0.01' in a and '"control_period": 0.0,' in b


def test_a_direct_flight_refuses_feedback():
    with pytest.raises(InputError, match="feedback is a ROS topic"):
        fly(parameters={"simulator.feedback": "vio"})


def test_remaps_reach_every_vehicle_of_a_fleet_unless_they_would_share_a_topic():
    for member in wire_request(request({"odom": "truth"}, vehicles=2)).members:
        assert all('"remappings": {"odom": "truth"}' in each for each in member.command[3:])
    with pytest.raises(InputError, match="2 vehicles the one topic /truth"):
        wire_request(request({"odom": "/truth"}, vehicles=2))


def test_dead_reckoning_carries_a_late_sample_to_the_present():
    simulator = Simulator("rp1_ideal", position=(0, 0, 5), velocity=(2, 0, 1), rotor_speed=1660)
    reckoning, states = DeadReckoning(9.81, TICK), []
    for tick in range(40):
        state, imu = simulator.state, simulator.sensors
        x, y, z, w = state.orientation
        cross = 2 * np.cross([x, y, z], state.velocity)
        in_body = state.velocity - w * cross + np.cross([x, y, z], cross)
        states.append([*state.position, *state.orientation, *in_body, *state.body_rates])
        reckoning.add_imu(tick * TICK, tuple(imu.gyro), tuple(imu.accelerometer))
        if tick == 20:
            reckoning.add_odometry(10 * TICK, states[10])
        if tick >= 20:
            assert reckoning.state() == pytest.approx(states[-1], abs=2e-3)
        simulator.step([1700, 1620, 1690, 1650])
    assert math.dist(states[10][3:], states[-1][3:]) > 1
    reckoning.add_odometry(38 * TICK, states[38])
    reckoning.add_odometry(39 * TICK, states[39])
    assert reckoning.state() == states[39]


@pytest.mark.parametrize(
    ("text", "is_ours", "notice"),
    [
        ("planner: {ros__parameters: {horizon: 3}}", False, "no section for a node of ours"),
        ("controller: {ros__parameters: {kp: 3}}", False, "kp"),
        ("robot_name: r2", False, "not ours"),
        ("/**: {ros__parameters: {speed: fast}}", False, "speed"),
        ("/**: {ros__parameters: {use_sim_time: true}}", True, ""),
        ("/**: {ros__parameters: {rate: 10}}", True, "sets rate for every node"),
        ("simulator: {ros__parameters: {seed: 3, tik: 1}}", True, ""),
    ],
)
def test_a_parents_params_file_is_told_from_ours(write, text, is_ours, notice):
    judged, said = judge_inherited_file(write("parameters.yaml", text))
    assert judged is is_ours and notice in said and bool(said) == bool(notice)


SHARED_PERIOD = "/**: {ros__parameters: {control_period: 0.02, kp: 2}}"
THEIR_MISSION = "mission: {ros__parameters: {rate: 10, waypoints_file: x}}"


@pytest.mark.parametrize(("own", "period"), [("", 0), ("simulator: {control_period: 0.02}", 0.02)])
def test_control_period_under_a_wildcard_is_said_not_to_be_taken(write, own, period):
    file = write("parameters.yaml", f"{SHARED_PERIOD}\n{own}")
    wanted = Request(file, request(autopilot="external").layers)
    with collected_notices() as notices:
        assert wanted.settings().simulator.control_period == period
    said = [each for each in notices if "control_period under /**" in each]
    assert len(said) == (not own)


@pytest.mark.parametrize(
    ("given", "simulator_only", "dropped"),
    [
        ({"control_period": "0.01"}, False, {"control_period"}),
        ({"control_period": "0.01", "autopilot": "external"}, False, set()),
        ({"control_period": "0.01"}, True, set()),
        ({"controller": "pid"}, False, {"controller"}),
        ({"controller": "lqr.py:Lqr"}, False, set()),
        ({"firmware": "px4", "autopilot": "px4"}, False, {"firmware"}),
        (
            {"firmware": "/opt/px4", "firmware_parameters": "a"},
            False,
            {"firmware", "firmware_parameters"},
        ),
        ({"firmware": "bin/px4", "autopilot": "px4"}, False, set()),
        ({"feedback": "True"}, False, {"feedback"}),
        ({"feedback": "vio/odometry"}, False, set()),
        ({"params_file": SHARED_PERIOD}, False, set()),
        ({"params_file": THEIR_MISSION}, True, {"params_file"}),
        ({"params_file": THEIR_MISSION}, False, set()),
    ],
)
def test_arguments_that_cannot_be_ours_are_left_to_the_parent(
    write, given, simulator_only, dropped
):
    arguments = dict.fromkeys(("namespace", "params_file", "autopilot", "control_period"), "")
    arguments |= given
    if "params_file" in given:
        arguments["params_file"] = str(write("parameters.yaml", given["params_file"]))
    notices = drop_the_parents(arguments, "", simulator_only)
    assert {name for name in given if not arguments[name]} == dropped
    assert sum("is left to the including launch file" in text for text in notices) == len(dropped)
