"""The model as a function, and to first order."""

import copy
import math
import pickle

import numpy as np
import pytest
from scipy.linalg import solve_continuous_are
from scipy.spatial.transform import Rotation

from quadsim_ros import InputError, Simulator, linearise, load_vehicle
from quadsim_ros.specs.presets import presets

ARM = 0.11 / math.sqrt(2)
PLACES = np.array([[1, -1], [-1, 1], [1, 1], [-1, -1]]) * ARM
UNEVEN = {
    "off centre": {
        f"rotor{n}.position": [x + 0.02, y - 0.01, 0] for n, (x, y) in enumerate(PLACES)
    },
    "tilted": {"rotor.axis": [0.2, -0.1, 1], "rotor0.kf": 8e-7},
}


def by_hand():
    """A and B of rp1_ideal, from the numbers that define it."""
    mass, inertia, kf, km, lag, gravity = 1.0, (3e-3, 3e-3, 5e-3), 8.9e-7, 0.016, 0.02, 9.81
    slope = 2 * kf * math.sqrt(mass * gravity / (4 * kf))  # of the thrust, per rad/s
    a, b = np.zeros((16, 16)), np.zeros((16, 4))
    a[0:3, 3:6] = a[6:9, 9:12] = np.eye(3)
    a[3, 7], a[4, 6], a[5, 12:] = gravity, -gravity, slope / mass
    a[9, 12:] = slope * PLACES[:, 1] / inertia[0]
    a[10, 12:] = -slope * PLACES[:, 0] / inertia[1]
    a[11, 12:] = slope * km * np.array([-1, -1, 1, 1]) / inertia[2]
    a[12:, 12:], b[12:] = -np.eye(4) / lag, np.eye(4) / lag
    return a, b


def test_it_agrees_with_a_hand_derivation():
    found = pickle.loads(pickle.dumps(linearise("rp1_ideal")))
    for matrix, expected in zip(found, by_hand(), strict=True):
        assert matrix == pytest.approx(expected, rel=1e-9, abs=1e-12)
    assert found.rotor_speeds == pytest.approx([math.sqrt(9.81 / (4 * 8.9e-7))] * 4)
    assert found.orientation.tolist() == [0, 0, 0, 1]


@pytest.mark.parametrize("name", [*presets("vehicle"), *UNEVEN])
def test_a_regulator_made_from_it_holds_the_vehicle(name):
    vehicle = load_vehicle("rp1", UNEVEN[name]) if name in UNEVEN else load_vehicle(name)
    a, b = hover = linearise(vehicle)
    trim, level, goal = hover.rotor_speeds, Rotation.from_quat(hover.orientation), (0, 0, 50)
    q = np.diag([100.0] * 3 + [10.0] * 6 + [1.0] * 3 + [0.0] * len(trim))
    r = np.diag((0.05 * trim) ** -2)
    gain = np.linalg.solve(r, b.T @ solve_continuous_are(a, b, q, r))
    tipped = (level * Rotation.from_rotvec([0.2, -0.1, 0.3])).as_quat()
    sim = Simulator(vehicle, position=(0.3, -0.2, 49.8), orientation=tipped, rotor_speed=trim)
    for _ in range(1000):
        now = sim.state
        turn = (level.inv() * Rotation.from_quat(now.orientation)).as_rotvec()
        parts = now.position - goal, now.velocity, turn, now.body_rates, now.rotor_speeds - trim
        sim.step(trim - gain @ np.concatenate(parts), 0.005)
    assert np.abs(parts[0]).max() < 1e-3 and np.abs(turn).max() < 0.01


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"mass": 6}, "too weak"),
        ({"power.battery.current_limit": 2}, "too weak"),
        ({"rotor.spin": "cw"}, "cannot be balanced"),
    ],
)
def test_a_vehicle_that_cannot_hover_is_refused(changes, cause):
    with pytest.raises(InputError, match=cause):
        linearise(load_vehicle("rp1", changes))


@pytest.mark.parametrize("name", ["rp1", "racer"])
def test_the_derivative_is_the_slope_of_a_short_step_and_changes_nothing(name):
    step, command = 1e-5, [1100.0, 1900.0, 1200.0, 1800.0]
    start = {"velocity": (4, -2, 1), "orientation": (0.3, 0.1, -0.2, 1), "body_rates": (5, -3, 2)}
    start |= {"position": (0, 0, 0.3), "rotor_speed": [1300, 1700, 1500, 1400]}
    sim = Simulator(name, world="windy", physics_step=step, **start)
    sim.apply(force=(1, 2, 0))
    twin, before, slope = copy.deepcopy(sim), sim.state, sim.derivative(command)
    assert sim.wrench().torque.tolist() == twin.wrench().torque.tolist()
    for each in (sim, twin):
        each.step(command, step)
    for field, rate in vars(slope).items():
        after = getattr(sim.state, field)
        difference = (after - getattr(before, field)) / step
        assert rate == pytest.approx(difference, abs=2e-3 * np.abs(rate).max())
        assert after.tolist() == getattr(twin.state, field).tolist()
    assert (
        copy.deepcopy(sim).derivative(command).velocity.tolist()
        == sim.derivative(command).velocity.tolist()
    )
