"""Contact with obstacles that move."""

import math
import re

import numpy as np
import pytest
from contact_rig import off
from scipy.spatial.transform import Rotation

from quadsim_ros import Batch, InputError, Simulator, load_vehicle, load_world

G, FEET, FRICTION = 9.81, 0.04, 0.6
SENSORS = {"imu": {"ideal": True}, "range": {"ideal": True}}
RP1 = load_vehicle("rp1", {"aerodynamics": None, "sensors": SENSORS})
DECK = {"shape": "box", "name": "deck", "position": [0, 0, 4.5], "size": [4, 4, 1]}
WALL = {"shape": "box", "name": "wall", "position": [-1.5, 0, 5], "size": [0.01, 9, 12]}
ON_DECK = np.array([0, 0, 5 + FEET])
OFF = np.zeros(4)


def among(*obstacles, vehicle=RP1, **start):
    return Simulator(vehicle, world=load_world({"obstacles": list(obstacles)}), **start)


def kinds(simulator):
    return [event.kind for event in simulator.events]


@pytest.mark.parametrize("seed", range(6))
def test_a_tumble_onto_a_moving_deck_is_that_onto_a_still_one(seed):
    draw = np.random.default_rng(seed)
    drift, velocity = draw.uniform(-5, 5, 3) * (1, 1, 0.5), draw.uniform(-1, 1, 3)
    turn = Rotation.from_rotvec(draw.uniform(-0.3, 0.3, 3)).as_quat()
    start = {"position": (0, 0, 5.25), "orientation": turn, "body_rates": draw.uniform(-1, 1, 3)}
    still = among(DECK, velocity=velocity, **start)
    moving = among(DECK | {"velocity": drift.tolist()}, velocity=velocity + drift, **start)
    seen, expected = off(moving, 1.5), off(still, 1.5)
    assert seen.position - 1.5 * drift == pytest.approx(expected.position, abs=1e-5)
    assert seen.velocity - drift == pytest.approx(expected.velocity, abs=1e-9)
    assert seen.orientation == pytest.approx(expected.orientation, abs=1e-4)
    told = [[(e.time, e.detail.split(", at")[0]) for e in s.events] for s in (moving, still)]
    assert told[0] == told[1] != []


def test_it_starts_on_a_moving_deck_and_rides_it_for_minutes():
    simulator = among(DECK | {"velocity": [1, -0.5, 0.1]}, position=(0, 0, 5))
    for _ in range(4):
        assert simulator.sensors.accelerometer == pytest.approx([0, 0, G], abs=1e-6)
        state = off(simulator, 60)
        assert state.velocity.tolist() == [1, -0.5, 0.1] and not state.body_rates.any()
    assert state.position == pytest.approx(ON_DECK + 240 * state.velocity, abs=1e-6)
    assert simulator.events == []


def test_it_rides_round_corners_and_up_and_down_and_feels_them():
    corners = [[3, 0, 4.5], [3, 3, 4.5], [3, 3, 7.5]]
    path = {"points": corners, "speed": 1, "acceleration": 2, "repeat": "reverse"}
    simulator = among(DECK | {"path": path}, position=(0, 0, 5))
    lap, felt = 6 * 3.5, {}
    for moment in (0.25, 2, 3.25, 3.75, 7.25, 10.25):
        off(simulator, moment - 0.002 - simulator.time)
        off(simulator, 0.002)
        felt[moment] = simulator.sensors.accelerometer - (0, 0, G)
    expected = [(2, 0, 0), (0, 0, 0), (-2, 0, 0), (0, 2, 0), (0, 0, 2), (0, 0, -2)]
    assert np.array([*felt.values()]) == pytest.approx(np.array(expected), abs=1e-3)
    assert off(simulator, 6 * lap - simulator.time).position == pytest.approx(ON_DECK, abs=1e-6)
    assert simulator.events == []


def test_it_slides_by_coulombs_law_when_the_deck_stops_dead():
    simulator = among(DECK | {"path": {"points": [[2, 0, 4.5]], "speed": 2}}, position=(0, 0, 5))
    slide = off(simulator, 3).position[0] - 2
    assert slide == pytest.approx(2**2 / (2 * FRICTION * G), rel=0.01)


def test_it_takes_off_from_a_deck_with_its_velocity():
    simulator = among(DECK | {"velocity": [1, 0, 0]}, position=(0, 0, 5))
    off(simulator, 1)
    simulator.step(np.full(4, 1.2 * RP1.hover_speed(G)), 1)
    assert simulator.state.velocity[0] == pytest.approx(1) and simulator.state.position[2] > 5.5
    assert kinds(simulator) == ["liftoff"]


@pytest.mark.parametrize("speed", [2, 100])
def test_a_thin_wall_bats_a_falling_vehicle_away(speed):
    ball = load_vehicle("rp1_ideal", {"contact": {"restitution": 0.5, "hull_radius": 0.5}})
    simulator = among(WALL | {"velocity": [speed, 0, 0]}, vehicle=ball, position=(0, 0, 9))
    assert off(simulator, 0.6).velocity[0] == pytest.approx(1.5 * speed)
    (event,) = simulator.events
    assert event.kind == ("collision" if speed == 2 else "crash")
    assert event.time == pytest.approx(0.995 / speed, abs=0.001)
    said, place = re.search(r"at (\S+) m/s \w+ wall, at \[(.*)\]", event.detail).groups()
    assert float(said) == speed
    height = 9 - G * event.time**2 / 2
    assert [*map(float, place.split(","))] == pytest.approx([-0.5, 0, height], abs=0.01)


@pytest.mark.parametrize("name", ["rp1", "rp1_ideal", "crazyflie", "hexa"])
@pytest.mark.parametrize("speed", [0.005, 0.5])
def test_a_wall_shoves_a_parked_vehicle_along(name, speed):
    wall = WALL | {"position": [-0.7, 0, 5], "velocity": [speed, 0, 0]}
    simulator = among(wall, vehicle=name)
    off(simulator, round(0.7 / speed + 2, 3))
    ahead = simulator.state.position[0] - (speed * simulator.time - 0.7)
    assert 0.02 < ahead < 0.6
    assert simulator.state.velocity == pytest.approx([speed, 0, 0], abs=1e-3)
    assert kinds(simulator) == ["collision"] and "wall" in simulator.events[0].detail


@pytest.mark.parametrize("name", ["rp1", "rp1_ideal"])
def test_a_lift_from_below_the_ground_picks_a_parked_vehicle_up(name):
    simulator = among(DECK | {"position": [0, 0, -1], "velocity": [0, 0, 0.5]}, vehicle=name)
    state = off(simulator, 5)
    assert 2 < state.position[2] < 2.1 and state.velocity[2] == pytest.approx(0.5, abs=0.01)


@pytest.mark.parametrize("name", ["rp1", "rp1_ideal"])
def test_a_press_crushes_it_and_does_not_push_it_through_the_ground(name):
    simulator = among(DECK | {"position": [0, 0, 1], "velocity": [0, 0, -1]}, vehicle=name)
    states = [off(simulator, 0.01) for _ in range(200)]
    assert min(state.position[2] for state in states) >= 0
    assert np.abs(states[-1].position).max() < 0.1
    assert "crushed by deck" in simulator.events[-1].detail


def test_a_thin_pole_that_cuts_into_a_rotor_in_the_air_does_not_crush():
    pole = {"shape": "cylinder", "position": [-1.3, 0, 5], "radius": 0.03, "height": 20}
    world = load_world({"gravity": 1e-6, "obstacles": [pole | {"velocity": [3, 0, 0]}]})
    places = np.c_[np.zeros(12), np.linspace(-0.1, 0.1, 12), np.full(12, 5)]
    turns = Rotation.random(12, random_state=2).as_quat()
    batch = Batch("rp1_ideal", 12, world=world, position=places, orientation=turns)
    batch.step(OFF, 2)
    details = [event.detail for events in batch.take_events().values() for event in events]
    assert len(details) >= 12 and not any("crushed" in detail for detail in details)


def test_a_wall_crushes_it_against_another_and_leaves_it_there():
    fixed = WALL | {"name": "fixed", "position": [0.5, 0, 5]}
    simulator = among(WALL | {"velocity": [0.5, 0, 0]}, fixed)
    assert 0 < off(simulator, 6).position[0] < 0.5
    assert "crushed by wall" in simulator.events[-1].detail


def test_the_range_finder_sees_a_deck_pass():
    simulator = among(DECK | {"position": [-3, 0, 4.5], "velocity": [20, 0, 0]}, position=(0, 0, 9))
    below = []
    for _ in range(3):
        below.append(simulator.state.position[2] - simulator.sensors.range)
        off(simulator, 0.16)
    assert below == pytest.approx([0, 5, 0], abs=1e-5)


def test_a_start_inside_an_obstacle_names_it():
    world = load_world({"obstacles": [WALL, DECK]})
    with pytest.raises(InputError, match="inside an obstacle, deck"):
        Simulator(world=world, position=(1, 0, 4.5))
    with pytest.raises(InputError, match="vehicle 1 is inside an obstacle, deck"):
        Batch("rp1", 2, world=world, position=[(9, 9, 9), (1, 0, 4.5)])


def test_each_vehicle_of_a_batch_meets_the_deck_at_its_own_time():
    world = load_world({"obstacles": [DECK | {"velocity": [1, 0, 0]}]})
    batch = Batch(RP1, 2, world=world, position=(0, 0, 5.1))
    batch.step(OFF, 5)
    batch.reset([1])
    batch.step(OFF, 1)
    lag = 1 / (2 * FRICTION * G) + math.sqrt(2 * 0.06 / G)  # at most: it falls, and then slides
    assert batch.state.position[:, 0] == pytest.approx([6 - lag / 2, 1 - lag / 2], abs=lag / 2)
    assert np.diff(batch.state.position[:, 0]) == pytest.approx(-5)
    assert "on deck" in batch.take_events()[1][0].detail
