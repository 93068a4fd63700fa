import math

import numpy as np
import pytest
from contact_rig import energy, off
from scipy.spatial.transform import Rotation

from quadsim_ros import InputError, Simulator, fly, load_vehicle, load_world

AIRFRAMES = ["rp1", "crazyflie", "racer", "x500", "hexa", "coax_octo"]
CLUTTER = load_world(
    {
        "obstacles": [
            {
                "shape": "box",
                "position": (0.6, 0, 0.2),
                "size": (1, 1, 0.4),
                "rpy_deg": (10, 20, 30),
            },
            {"shape": "cylinder", "position": (-0.5, 0.3, 0.3), "radius": 0.03, "height": 0.6},
            {"shape": "sphere", "position": (-0.2, -0.6, 0.2), "radius": 0.4},
        ]
    }
)


def kinds(flight):
    return [event.kind for event in flight.events]


@pytest.mark.parametrize("seed", range(36))
def test_contact_adds_no_energy(seed):
    draw = np.random.default_rng(seed)
    contact = {"restitution": draw.choice([0, 0.3, 0.8, 1]), "friction": draw.choice([0, 0.5, 1.5])}
    simulator = Simulator(
        load_vehicle(AIRFRAMES[seed % 6], {"aerodynamics": None, "contact": contact}),
        world=CLUTTER,
        position=(*draw.uniform(-0.6, 0.6, 2), 1.4),
        velocity=(*draw.uniform(-1, 1, 2), draw.uniform(-8, 0)),
        orientation=Rotation.random(random_state=seed).as_quat(),
        body_rates=draw.uniform(-15, 15, 3),
    )
    energies = [energy(simulator)]
    for _ in range(2500):
        off(simulator, 0.001)
        energies.append(energy(simulator))
    assert simulator.events  # it did hit something
    # The allowance is for the integrator's own error while the body spins between touches.
    assert np.diff(energies).max() <= 1e-6 * energies[0]
    assert max(energies) <= energies[0] * (1 + 1e-6)


@pytest.mark.parametrize("name", [*AIRFRAMES, "rp1_ideal"])
def test_nothing_passes_through_a_5_cm_wall_at_30_m_s(name):
    wall = load_world(
        {"obstacles": [{"shape": "box", "position": (0, 0, 50), "size": (0.05, 99, 99)}]}
    )
    vehicle, draw = load_vehicle(name), np.random.default_rng(1)
    for seed in range(40):
        slant = draw.uniform(-0.8, 0.8)
        simulator = Simulator(
            vehicle,
            world=wall,
            position=(-draw.uniform(0.6, 0.7), 0, 50),
            velocity=(30 * math.cos(slant), 30 * math.sin(slant), 0),
            orientation=Rotation.random(random_state=seed).as_quat(),
            body_rates=draw.uniform(-30, 30, 3),
            physics_step=draw.choice([0.001, 0.002]),
        )
        assert max(off(simulator, 0.002).position[0] for _ in range(100)) < -0.025
        assert "an impact" in simulator.events[0].detail


@pytest.mark.parametrize("seed", range(12))
def test_a_resting_vehicle_does_not_creep(seed):
    """On a slope, in a breeze, with its rotors turning unevenly."""
    draw, vehicle = np.random.default_rng(seed), load_vehicle(AIRFRAMES[seed % 6])
    tilt = (*draw.uniform(-7, 7, 2), draw.uniform(-180, 180))
    ramp = {"shape": "box", "position": (0, 0, 1), "size": (3, 3, 0.2), "rpy_deg": tilt}
    simulator = Simulator(
        vehicle,
        world=load_world({"obstacles": [ramp], "conditions": {"wind": (2, 1, 0), "gust": 1}}),
        position=(0, 0, 1.11),
        orientation=Rotation.from_euler("xyz", tilt, degrees=True).as_quat(),
    )
    speeds = vehicle.hover_speed(9.81) * draw.uniform(0.2, 0.4, len(vehicle.rotors))
    simulator.step(speeds, 2.0)
    before = simulator.state
    simulator.step(speeds, 60.0)
    assert simulator.state.position.tolist() == before.position.tolist()
    assert simulator.state.orientation.tolist() == before.orientation.tolist()
    assert before.position[2] > 1.1


@pytest.mark.parametrize(("slope_deg", "slides"), [(30, False), (32, True)])
def test_it_slides_once_the_slope_passes_the_friction_cone(slope_deg, slides):
    ramp = {
        "shape": "box",
        "position": (0, 0, 5),
        "size": (8, 8, 0.2),
        "rpy_deg": (0, slope_deg, 0),
    }
    simulator = Simulator(
        load_vehicle("rp1", {"aerodynamics": None}),
        world=load_world({"obstacles": [ramp]}),
        position=(0, 0, 5.13),
        orientation=Rotation.from_euler("y", slope_deg, degrees=True).as_quat(),
    )
    slope = math.radians(slope_deg)
    expected = 9.81 * (math.sin(slope) - 0.6 * math.cos(slope)) if slides else 0
    assert math.hypot(*off(simulator, 1.0).velocity) == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize(("share", "tips"), [(0.97, False), (1.03, True)])
def test_it_tips_over_once_the_wrench_leaves_the_support_polygon(share, tips):
    simulator = Simulator(load_vehicle("rp1", {"aerodynamics": None, "rotor.inertia": 0}))
    # The two left rotors lift about the line of the right feet.
    thrust = share * 9.81 * 0.07 / (0.07 + 0.0777817) / 2
    simulator.step(math.sqrt(thrust / 8.9e-7) * np.array([0, 1, 1, 0]), 2.0)
    assert ("crash" in kinds(simulator)) is tips
    assert (simulator.state.orientation.tolist() == [0, 0, 0, 1]) is not tips


def test_a_vehicle_starts_on_a_box_but_not_inside_one():
    simulator = Simulator("rp1", world="course", position=(-2, 3, 0.5))
    assert off(simulator, 1.0).position == pytest.approx([-2, 3, 0.54]) and not simulator.events
    with pytest.raises(InputError, match="inside an obstacle"):
        Simulator("rp1", world="course", position=(1, 7, 1.5))


@pytest.mark.parametrize(("top", "start"), [(0.03, 0.0), (0.03, 0.03), (1.0, 1.0)])
def test_long_legs_start_on_a_thin_plate_and_not_through_it(top, start):
    plate = {"shape": "box", "position": (0, 0, top - 0.015), "size": (2, 2, 0.03)}
    simulator = Simulator("x500", world={"obstacles": [plate]}, position=(0, 0, start))
    assert off(simulator, 0.5).position[2] == pytest.approx(top + 0.22) and not simulator.events


@pytest.mark.parametrize(("height", "first_event"), [(0.4, "touchdown"), (0.55, "crash")])
def test_an_impact_above_the_stated_speed_is_a_crash(height, first_event):
    simulator = Simulator("rp1", position=(0, 0, 0.04 + height))
    off(simulator, 2.0)
    assert kinds(simulator)[0] == first_event


def test_a_thin_pole_stops_a_rotor(write):
    pole = {"shape": "cylinder", "position": (1, 0.12, 1), "radius": 0.005, "height": 4}
    assert {"collision", "crash"} & set(kinds(fly(world=load_world({"obstacles": [pole]}))))
