import numpy as np
import pytest

from quadsim_ros import InputError, fly, load_world


def test_demo_takes_off_flies_out_and_back_lands_and_disarms():
    result = fly("demo")
    assert result.outcome == "completed" and 18 < result.sim_time < 22
    assert [event.kind for event in result.events] == ["armed", "liftoff", "touchdown", "disarmed"]
    assert result.trace.position.max(axis=0) == pytest.approx([2, 0, 1.2], abs=0.02)
    assert result.touchdown_speed == pytest.approx(0.35, abs=0.03)
    assert result.final_position[:2] == pytest.approx([0, 0], abs=0.01)
    assert result.tracking_rms <= 0.03


@pytest.mark.parametrize("distance", [0.01, 1, 40])
def test_a_move_keeps_within_its_speed_and_acceleration(write, distance):
    text = f"format: 1\nspeed: 3\nacceleration: 2\nsteps: [takeoff, {{goto: [{distance}, 0, 1.2]}}]"
    setpoint = fly(write("m.yaml", text)).trace.setpoint
    assert setpoint[-1] == pytest.approx([distance, 0, 1.2])
    assert np.abs(np.diff(setpoint, axis=0)).max() / 0.004 <= 3 + 1e-6
    assert np.abs(np.diff(setpoint, 2, axis=0)).max() / 0.004**2 <= 2.001


def test_a_mission_can_land_wait_disarmed_and_fly_again(write):
    result = fly(write("m.yaml", "format: 1\nsteps: [takeoff, land, {hold: 2}, takeoff, land]"))
    arming = [event for event in result.events if event.kind.endswith("armed")]
    assert [event.kind for event in arming] == ["armed", "disarmed"] * 2
    assert arming[2].time - arming[1].time == pytest.approx(2, abs=0.021)


def test_hover_holds_until_stopped():
    assert fly("hover", duration=60).final_position == pytest.approx([0, 0, 1.2], abs=1e-3)
    with pytest.raises(InputError, match="give a duration"):
        fly("hover")


def test_an_unknown_step_is_refused(write):
    with pytest.raises(
        InputError, match=r'm.yaml:4: steps\[1\]: unknown step "lnad"; did you mean "land"'
    ):
        fly(write("m.yaml", "format: 1\nsteps:\n  - takeoff\n  - lnad"))


def flown(write, steps, limits="speed: 3\nacceleration: 2"):
    return fly(
        write("m.yaml", f"format: 1\n{limits}\nsteps: [takeoff, {steps}]"), vehicle="rp1_ideal"
    ).trace


def peaks(setpoint):
    return [np.linalg.norm(np.diff(setpoint, n, axis=0), axis=1).max() / 0.004**n for n in (1, 2)]


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize(("kind", "miss"), [("path", 0.007), ("route", 0.31)])
def test_waypoints_are_passed_within_the_limits(write, seed, kind, miss):
    draw = np.random.default_rng(seed)
    waypoints = np.cumsum(
        draw.normal(size=(9, 3)) * draw.choice([0.2, 2, 8], (9, 1)) * (1, 1, 0), axis=0
    )
    waypoints[:, 2] = 1.2
    waypoints[4] = waypoints[3]
    setpoint = flown(write, f"{{{kind}: {waypoints.tolist()}}}").setpoint
    speed, acceleration = peaks(setpoint)
    assert speed <= 3.001 and acceleration <= 2.01
    assert max(speed / 3, acceleration / 2) > 0.98
    assert max(np.linalg.norm(setpoint - point, axis=1).min() for point in waypoints) <= miss


def test_a_path_has_the_least_snap(write):
    """Between two points at rest that is 35u^4 - 84u^5 + 70u^6 - 20u^7."""
    east = flown(write, "{path: [[5, 0, 1.2]]}").setpoint[:, 0]
    slopes = np.diff(east) / 0.004
    duration = 5 * 35 / 16 / slopes.max()
    u = np.clip(
        (np.arange(len(east)) - np.interp(2.5, east, np.arange(len(east)))) * 0.004 / duration
        + 0.5,
        0,
        1,
    )
    assert east == pytest.approx(5 * u**4 * (35 - 84 * u + 70 * u**2 - 20 * u**3), abs=1e-3)


def test_a_path_that_would_swing_below_the_ground_is_refused(write):
    with pytest.raises(InputError, match="step 2: the smooth path swings"):
        flown(write, "{path: [[0, 0, 20], [0.5, 0, 0.1], [30, 0, 0.1]]}")


@pytest.mark.parametrize(
    ("step", "turned_deg"),
    [
        ("{yaw: 270}", -90),
        ("{yaw: {to_deg: 270, direction: ccw}}", 270),
        ("{yaw: {by_deg: -640, rate_deg: 90}}", -640),
        ("{goto: {position: [9, 0, 1.2], yaw_deg: 100}}", 100),
        (
            "{orbit: {centre: [1, 0, 1.2], radius: 1, turns: 2, direction: cw, face_centre: true}}",
            -720,
        ),
    ],
)
def test_turns_go_the_way_and_as_far_as_asked(write, step, turned_deg):
    _, _, z, w = flown(write, step + ", {hold: 1}").orientation.T
    assert np.degrees(2 * np.unwrap(np.arctan2(z, w))[-1]) == pytest.approx(turned_deg, abs=0.5)


def test_an_orbit_is_round_and_within_the_limits(write):
    setpoint = flown(write, "{orbit: {centre: [3, 0, 1.2], radius: 3, turns: 1.25}}").setpoint
    assert np.hypot(setpoint[:, 0] - 3, setpoint[:, 1]) == pytest.approx(3, abs=1e-5)
    assert setpoint[-1] == pytest.approx([3, -3, 1.2]) and peaks(setpoint)[1] <= 2.001


def test_repeat_and_return(write):
    lap = "{repeat: {times: 3, steps: [{goto: [2, 0, 1]}, {goto: [1, 1, 1]}]}}"
    setpoint = flown(write, lap + ", {return: 3}").setpoint
    assert np.count_nonzero(np.diff((setpoint[:, 0] > 1.9).astype(int)) == 1) == 3
    assert setpoint[-1] == pytest.approx([0, 0, 3])


@pytest.mark.parametrize("vehicle", ["rp1", "crazyflie", "racer", "x500", "hexa", "coax_octo"])
@pytest.mark.parametrize("name", ["square", "figure8", "course"])
def test_every_airframe_flies_every_preset_and_touches_nothing(name, vehicle):
    result = fly(name, vehicle=vehicle, world="course" if name == "course" else "empty")
    assert [event.kind for event in result.events] == ["armed", "liftoff", "touchdown", "disarmed"]
    assert result.outcome == "completed" and result.tracking_rms <= 0.02


def test_a_take_off_to_below_the_start_is_refused():
    tower = load_world({"obstacles": [{"shape": "box", "position": (0, 0, 1), "size": (2, 2, 2)}]})
    with pytest.raises(InputError, match=r"already stands at 2\.04 m"):
        fly(world=tower, parameters={"simulator.initial.position": (0, 0, 2)})


def test_a_take_off_from_a_raised_floor_waits_for_the_rotors_as_on_the_ground():
    floor = {"shape": "box", "position": [0, 0, 0.015], "size": [9, 9, 0.03]}
    start = {"simulator.initial.position": [0, 0, 0.03]}
    raised = fly(world={"obstacles": [floor]}, vehicle="x500", duration=3, parameters=start)
    assert raised.tracking_rms < 0.003 + fly(vehicle="x500", duration=3).tracking_rms
