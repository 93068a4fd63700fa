import math
from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from quadsim_ros import fly, load_world
from quadsim_ros.simulation.flight import Flight
from quadsim_ros.simulation.setup.preflight import preflight
from quadsim_ros.specs.mission import Hold, Programme
from quadsim_ros.specs.settings import Initial, Settings


def kinds(result):
    return [event.kind for event in result.events]


def failing(rotor, time):
    return load_world({"schedule": [{"time": time, "failed_rotor": rotor}]})


def test_a_2_m_circle_at_a_fifth_of_a_hertz_is_tracked_to_2_cm(write):
    orbit = f"{{centre: [-2, 0, 1.2], radius: 2, turns: 5, speed: {0.2 * math.tau * 2}}}"
    trace = fly(write("m.yaml", f"format: 1\nsteps: [takeoff, {{orbit: {orbit}}}]")).trace
    circling = (trace.time > 7) & (trace.time < 27)
    angle = np.unwrap(np.arctan2(trace.position[circling, 1], trace.position[circling, 0] + 2))
    assert (angle[-1] - angle[0]) / 20 == pytest.approx(0.2 * math.tau, rel=1e-3)
    errors = np.linalg.norm(trace.position - trace.setpoint, axis=1)[circling]
    assert np.sqrt(np.mean(errors**2)) <= 0.02


def test_demo_completes_with_a_plant_30_percent_heavier():
    result = fly(parameters={"simulator.overrides.mass": 1.3})
    assert result.outcome == "completed" and result.touchdown_speed <= 0.45


@pytest.mark.parametrize("seed", range(5))
def test_x500_flies_in_7_m_s_and_holds_in_gusts(seed):
    steady = load_world({"conditions": {"wind": (7 * math.cos(seed), 7 * math.sin(seed), 0)}})
    assert fly(vehicle="x500", world=steady).outcome == "completed"
    gusty = load_world({"conditions": {"wind": (7, 0, 0), "gust": 4, "turbulence": 1}})
    assert fly("hover", vehicle="x500", world=gusty, seed=seed, duration=120).tracking_max <= 0.3


@pytest.mark.parametrize("time", [0, 1, 7])
@pytest.mark.parametrize("rotor", range(8))
def test_coax_octo_flies_on_without_any_one_rotor(rotor, time):
    result = fly(vehicle="coax_octo", world=failing(rotor, time))
    assert result.outcome == "completed" and kinds(result).count("rotor_lost") == 1
    assert result.touchdown_speed <= 0.45 and result.tracking_max < 0.15


@pytest.mark.parametrize("rotor", range(6))
def test_hexa_lands_upright_when_a_rotor_fails_in_hover(rotor):
    result = fly("hover", vehicle="hexa", world=failing(rotor, 5), duration=30)
    assert result.outcome == "failsafe" and result.sim_time < 15
    assert result.touchdown_speed < 1
    assert Rotation.from_quat(result.trace.orientation[-1]).apply([0, 0, 1])[2] > 0.999


@pytest.mark.parametrize("vehicle", ["rp1", "rp1_ideal", "crazyflie", "racer", "x500"])
def test_a_quadrotor_that_loses_a_rotor_reports_its_crash(write, vehicle):
    climb = write("m.yaml", "format: 1\nsteps: [{takeoff: {altitude: 4, speed: 2}}, hold]")
    result = fly(climb, vehicle=vehicle, world=failing(1, 6), duration=20)
    assert result.outcome == "crashed" and "crash" in kinds(result)


def test_x500_that_loses_a_rotor_at_1_m_comes_down_hard_on_its_feet():
    result = fly(vehicle="x500", world=failing(1, 4))
    assert result.outcome == "failsafe" and 1.5 < result.touchdown_speed < 3
    assert Rotation.from_quat(result.trace.orientation[-1]).apply([0, 0, 1])[2] > 0.999


def test_a_rotor_that_comes_back_is_used_again():
    world = load_world(
        {"schedule": [{"time": 3, "failed_rotor": 2}, {"time": 5, "failed_rotor": -1}]}
    )
    result = fly("hover", vehicle="coax_octo", world=world, duration=8)
    assert "rotor_back" in kinds(result)
    assert result.trace.rotor_speeds[-1, 2] == pytest.approx(
        result.trace.rotor_speeds[-1, 0], rel=0.01
    )


def test_saturation_is_reported_once_in_a_while():
    with pytest.warns(UserWarning, match="cannot yaw"):
        result = fly("hover", duration=1, parameters={"simulator.overrides.rotor.spin": "cw"})
    assert kinds(result).count("saturation") == 1
    assert result.tracking_max < 0.05 and result.max_tilt_deg < 1  # only yaw was given up


def test_rp1_recovers_from_a_thousand_attitudes_and_rates():
    plan = preflight(Settings(), Programme(steps=(Hold(duration=7),)))
    draw, upside_down = np.random.default_rng(0), 0
    angles = Rotation.random(998, random_state=0).as_euler("xyz").tolist()
    for roll, pitch, yaw in [(math.pi, 0, 0), (0, math.pi, 1), *angles]:
        upside_down += math.cos(roll) * math.cos(pitch) < -0.9
        rates = tuple(draw.uniform(-10, 10, 3) * (roll != math.pi))
        initial = Initial(position=(0, 0, 5), roll=roll, pitch=pitch, yaw=yaw, body_rates=rates)
        scene = replace(plan.scene, settings=replace(plan.scene.settings, initial=initial))
        result = Flight({"": replace(plan, scene=scene)}).fly()
        assert result.outcome == "completed" and result.touchdown_speed is None, initial
        assert result.final_position == pytest.approx([0, 0, 5], abs=0.02), initial
    assert upside_down > 30
