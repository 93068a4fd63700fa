import numpy as np
import pytest
from rig import Rig, hovering
from scipy.spatial.transform import Rotation

from quadsim_ros import Batch, fly, load_vehicle, load_world
from quadsim_ros.control.outside_commands import TrajectoryCommand, VelocityCommand

LEVEL = (0.0, 0.0, 0.0, 1.0)


def peak_current(rig, seconds, each_tick=lambda: None):
    currents = []

    def note():
        each_tick()
        currents.append(float(rig.state["battery"]["current"]))

    rig.run(seconds, note)
    return max(currents)


def test_the_demo_never_draws_twice_the_hover_current():
    assert 9 < peak_current(Rig("demo"), 30) < 18  # it hovers on 9 A


@pytest.mark.parametrize("way", ["takeoff", "goal", "pose", "velocity"])
def test_every_way_of_arming_ramps_the_rotors_up(way):
    rig = Rig("none")
    rig.run(0.1)
    command = {
        "takeoff": None,
        "goal": None,
        "pose": TrajectoryCommand.of_pose((0.0, 0.0, 1.0), LEVEL),
        "velocity": VelocityCommand((0.0, 0.0, 1.0), 0.0),
    }[way]
    if command:
        rig.arbiter.arm(True)
    else:
        rig.operator.takeoff() if way == "takeoff" else rig.operator.go_to((0.0, 0.0, 1.0), 0.0)
    assert peak_current(rig, 2, lambda: command and rig.arbiter.command(command)) < 22
    assert rig.position[2] > 0.5


def test_a_batch_ramps_its_rotors_up_too():
    batch = Batch(load_vehicle("rp1_ideal"), 1)
    batch.step_pose([0, 0, 1], duration=0.252)
    hover = load_vehicle("rp1_ideal").hover_speed(9.81)
    assert batch.state.rotor_speeds[0] / hover == pytest.approx([0.5**0.5] * 4, abs=0.03)


def test_a_start_in_mid_air_does_not_wait_for_the_ramp(write):
    hold = write("m.yaml", "format: 1\nsteps: [{hold: 3}]")
    result = fly(hold, parameters={"simulator.initial.position": (0, 0, 5)})
    assert result.trace.position[:, 2].min() > 4.8  # half a second of falling is 1.2 m


def after_touchdown(result):
    return round([e.time for e in result.events if e.kind == "touchdown"][-1] / 0.004)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("vehicle", ["rp1", "x500", "coax_octo"])
def test_after_a_landing_on_the_estimate_the_rotors_run_down(vehicle, seed):
    result = fly(vehicle=vehicle, estimator=True, seed=seed)
    row, speeds = after_touchdown(result), result.trace.rotor_speeds
    hover = speeds[row - 250 : row].max()
    assert speeds[row:].max() < 1.05 * hover and speeds[-1].max() < 0.05 * hover
    upright = Rotation.from_quat(result.trace.orientation[row + 50 :]).apply([0, 0, 1])[:, 2]
    assert upright.min() > np.cos(np.radians(1))


def test_a_landing_sinks_on_below_where_its_estimate_has_the_ground(write):
    steps = "format: 1\nsteps: [{takeoff: {altitude: 5, speed: 2.5}}, {hold: 400}, land]"
    drift = {"time": 0, "fault": {"sensor": "barometer", "mode": "drift", "rate": 0.1}}
    world = load_world({"schedule": [drift]})
    result = fly(write("m.yaml", steps), vehicle="x500", world=world, estimator=True)
    assert result.trace.setpoint[after_touchdown(result), 2] < -1.1
    assert result.outcome == "completed" and result.touchdown_speed < 0.5


@pytest.mark.parametrize("vehicle", ["x500", "coax_octo"])
def test_a_vehicle_that_drifts_in_without_gnss_stays_on_its_feet(vehicle):
    world = load_world({"schedule": [{"time": 3, "fault": {"sensor": "gnss", "mode": "dropout"}}]})
    outcomes = {fly(vehicle=vehicle, world=world, estimator=True, seed=s).outcome for s in range(7)}
    assert outcomes == {"failsafe"}


def test_an_updraft_that_stops_a_landing_is_not_taken_for_the_ground(write):
    steps = write("m.yaml", "format: 1\nsteps: [{takeoff: 3}, land]")
    world = load_world({"schedule": [{"time": 7, "wind": [0, 0, 6]}]})
    result = fly(steps, vehicle="crazyflie", world=world)
    assert result.outcome == "completed" and result.final_position[2] < 0.03
    assert result.touchdown_speed < 0.6


@pytest.mark.parametrize("rotor", range(4))
def test_a_vehicle_that_tumbles_upward_has_not_landed_at_the_top(rotor):
    places = ((0.083, -0.088), (-0.094, 0.088), (0.083, 0.088), (-0.094, -0.088))
    rotors = [{"position": [x, y, 0], "spin": "ccw" if x * y < 0 else "cw"} for x, y in places]
    world = load_world({"schedule": [{"time": 6, "failed_rotor": rotor}]})
    result = fly(
        "hover", vehicle=load_vehicle("racer", {"rotors": rotors}), world=world, duration=60
    )
    assert result.outcome == "crashed" or result.final_position[2] < 0.1


def test_a_landing_that_never_meets_the_ground_is_not_completed(write):
    steps = write("m.yaml", "format: 1\nsteps: [{takeoff: 3}, {land: 2}]")
    result = fly(steps, world=load_world({"schedule": [{"time": 4, "wind": [0, 0, 80]}]}))
    assert result.outcome == "failsafe" and result.final_position[2] > 100
    assert "landing_not_seen" in [event.kind for event in result.events]


def test_a_take_off_while_the_rotors_run_down_flies_again():
    rig = hovering()
    rig.operator.land()
    while "touchdown" not in rig.kinds:
        rig.run(0.02)
    rig.run(0.2)
    rig.operator.takeoff()
    assert rig.run(7)["position"][-1, 2] == pytest.approx(1.2, abs=0.02)
    assert "disarmed" not in rig.kinds and "off_track" not in rig.kinds


@pytest.mark.parametrize("wait", [0, 0.02, 0.3, 3])
def test_a_take_off_after_a_disarm_in_mid_air_goes_to_its_own_altitude(wait):
    rig = hovering()
    rig.operator.go_to((0.0, 0.0, 5.0), 0.0)
    rig.run(6)
    rig.operator.disarm()
    if wait:
        rig.run(wait)
    rig.operator.takeoff()
    assert rig.run(12)["position"][-1, 2] == pytest.approx(1.2, abs=0.02)
