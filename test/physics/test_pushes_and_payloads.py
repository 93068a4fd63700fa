"""Pushes and payloads in a world's schedule."""

import numpy as np
import pytest
from scipy.integrate import solve_ivp
from scipy.spatial.transform import Rotation

from quadsim_ros import Batch, InputError, Simulator, fly, load_vehicle, load_world

G, OFF = 9.81, np.zeros(4)
IDEAL = load_vehicle("rp1_ideal", {"sensors.imu.ideal": True})  # of 1 kg
RP1 = load_vehicle("rp1", {"aerodynamics": None})
HIGH = (0, 0, 100)


def world(*schedule):
    return load_world({"schedule": list(schedule)})


def carrying(mass, position, time=0):
    return {"time": time, "payload": {"mass": mass, "position": list(position)}}


def pushed(time, duration, **wrench):
    return {"time": time, "push": {"duration": duration, **wrench}}


def test_pushes_add_to_each_other_and_to_what_is_applied():
    pushes = pushed(0.5, 1, force=[0.1, 0, 0]), pushed(1, 2, force=[0.2, 1, 0])
    simulator = Simulator(IDEAL, world=world(*pushes), position=HIGH, orientation=(0, 0, 1, 1))
    simulator.apply(force=(0.5, 0, 0))
    simulator.step(OFF, 4)
    assert simulator.state.velocity == pytest.approx([0.1 + 0.4 + 2, 2, -4 * G])
    simulator.apply(force=(0, 0, 0))
    assert not simulator.wrench().force.any()
    assert [(event.time, event.kind) for event in simulator.events] == [(0.5, "push"), (1, "push")]


def test_a_torque_is_in_the_body_frame():
    twist = world(pushed(0, 0.1, torque=[0.03, 0, 0]))
    simulator = Simulator(IDEAL, world=twist, position=HIGH, orientation=(0, 0, 1, 1))
    simulator.step(OFF, 1)
    assert simulator.state.body_rates == pytest.approx([0.03 * 0.1 / 3e-3, 0, 0])
    assert simulator.events[0].detail == "0 N and 0.03 N m, for 0.1 s"


def two_bodies(mass, place, force, torque, rates, seconds):
    """The airframe and the point mass apart, with the force between them as an unknown.

    `force` and `torque` act on the airframe, about its own centre, in its frame.
    """
    inertia, lever = IDEAL.inertia_tensor, np.cross(np.eye(3), place)  # lever @ v = place x v

    def accelerations(rates):
        eye, zero = np.eye(3), np.zeros((3, 3))
        system = np.block([[eye, zero, eye], [zero, inertia, lever], [eye, -lever, -eye / mass]])
        spin, inward = np.cross(rates, inertia @ rates), np.cross(rates, np.cross(rates, place))
        return np.linalg.solve(system, np.r_[force, torque - spin, -inward])[:6].reshape(2, 3)

    def slope(_, state):
        turn, rates = state[6:15].reshape(3, 3), state[15:]
        linear, angular = accelerations(rates)
        turning = turn @ np.cross(np.eye(3), rates)
        return np.r_[state[3:6], turn @ linear - (0, 0, G), turning.ravel(), angular]

    first = np.r_[HIGH, 0, 0, 0, np.eye(3).ravel(), rates]
    last = solve_ivp(slope, (0, seconds), first, "DOP853", rtol=1e-11, atol=1e-11).y[:, -1]
    return last, accelerations(last[15:])[0]


def test_a_loaded_tumble_under_thrust_agrees_with_two_bodies_integrated_apart():
    place, rates, speed = (0.05, -0.03, -0.1), (2, -1, 3), 0.5 * IDEAL.hover_speed(G)
    start = {"position": HIGH, "body_rates": rates, "rotor_speed": speed}
    simulator = Simulator(IDEAL, world=world(carrying(0.4, place)), **start)
    simulator.step(np.full(4, speed), 1)
    expected, felt = two_bodies(0.4, place, (0, 0, G / 4), np.zeros(3), rates, 1)
    state = simulator.state
    turn = Rotation.from_quat(state.orientation).as_matrix().ravel()
    seen = np.r_[state.position, state.velocity, turn, state.body_rates]
    assert seen == pytest.approx(expected, abs=1e-6)
    assert simulator.sensors.accelerometer == pytest.approx(felt, abs=1e-6)


def test_it_hovers_on_the_thrusts_that_balance_an_offset_payload():
    place, hubs = np.array([0.03, -0.02, -0.1]), np.array([r.position for r in IDEAL.rotors])
    balance = [np.ones(4), hubs[:, 0], hubs[:, 1], [r.handedness for r in IDEAL.rotors]]
    thrusts = np.linalg.solve(balance, [1.3 * G, *(0.3 * G * place[:2]), 0])
    speeds = np.sqrt(thrusts / IDEAL.rotors[0].kf)
    simulator = Simulator(IDEAL, world=world(carrying(0.3, place)), position=HIGH)
    simulator.step(speeds, 2)  # for the rotors to reach their speeds
    assert simulator.wrench().torque == pytest.approx([0, 0, 0], abs=1e-9)
    assert simulator.wrench().force == pytest.approx([0, 0, 1.3 * G])


def test_nothing_jumps_when_a_payload_comes_or_goes():
    changes = world(carrying(1, (0.2, 0, 0), 0.1), carrying(0, (0, 0, 0), 0.2))
    simulator = Simulator(IDEAL, world=changes, position=HIGH, body_rates=(0, 0, 5))
    rows = []
    for _ in range(300):
        simulator.step(OFF, 0.001)
        rows.append(np.r_[simulator.state.position[:2], simulator.state.velocity[:2]])
    steps = np.abs(np.diff(rows, axis=0)).max(axis=1)
    circling = 5**2 * 0.1 * 0.001  # of the origin about the centre of mass, in m/s a step
    assert steps.max() == pytest.approx(circling, rel=0.2) and not steps[:99].any()
    assert rows[-1][2:] == pytest.approx(rows[200][2:], abs=1e-12)
    assert [event.detail for event in simulator.events] == ["1 kg at [0.2, 0, 0]", "dropped"]


@pytest.mark.parametrize(("centre", "tips"), [(0.065, False), (0.075, True)])
def test_it_tips_once_its_centre_of_mass_is_beyond_its_feet(centre, tips):
    simulator = Simulator(RP1, world=world(carrying(RP1.mass, (2 * centre, 0, 0), 0.1)))
    before = simulator.state.position
    simulator.step(OFF, 2)
    assert (simulator.state.orientation[1] > 0.05) == tips
    assert np.array_equal(simulator.state.position, before) != tips


@pytest.mark.parametrize("seed", range(4))
def test_contact_adds_no_energy_to_a_loaded_vehicle(seed):
    draw = np.random.default_rng(seed)
    place, mass = draw.uniform(-0.1, 0.1, 3), 0.5
    simulator = Simulator(
        load_vehicle("rp1", {"aerodynamics": None, "contact.restitution": 0.8}),
        world=world(carrying(mass, place.tolist())),
        position=(0, 0, 0.6),
        orientation=Rotation.random(random_state=seed).as_quat(),
        body_rates=draw.uniform(-5, 5, 3),
    )
    energies = []
    for _ in range(1500):
        simulator.step(OFF, 0.001)
        state = simulator.state
        turn = Rotation.from_quat(state.orientation)
        speed = state.velocity + turn.apply(np.cross(state.body_rates, place))
        own = RP1.mass * (state.velocity @ state.velocity / 2 + G * state.position[2])
        load = mass * (speed @ speed / 2 + G * (state.position + turn.apply(place))[2])
        energies.append(own + load + RP1.inertia @ state.body_rates**2 / 2)
    assert energies[-1] < 0.5 * energies[0]
    assert np.diff(energies).max() <= 1e-6 * energies[0]


def test_a_vehicle_without_feet_must_lift_its_payload_too():
    simulator = Simulator(IDEAL, world=world(carrying(0.5, (0, 0, 0)), carrying(0, (0, 0, 0), 1)))
    speeds = np.full(4, 1.2 * IDEAL.hover_speed(G))
    simulator.step(speeds, 1)
    assert simulator.state.position[2] == 0
    simulator.step(speeds, 1)
    assert simulator.state.velocity[2] == pytest.approx(0.44 * G)


def test_vehicles_of_a_batch_share_a_model_but_not_a_payload():
    changes = world(carrying(0.2, (0.01, 0, -0.05), 0.2), pushed(0.3, 0.5, force=[1, 0, 0]))
    start = {"world": changes, "position": HIGH, "rotor_speed": 900}
    batch, speeds = Batch("rp1", 2, **start), np.full(4, 900)
    batch.step(speeds, 0.4)
    batch.reset([1])
    batch.step(speeds, 0.1)
    for index, seconds in enumerate((0.5, 0.1)):
        alone = Simulator("rp1", **start)
        alone.step(speeds, seconds)
        assert np.array_equal(batch.state.velocity[index], alone.state.velocity)
    assert [event.kind for event in batch.take_events()[0]] == ["payload", "push"]


def test_the_controller_is_not_told_and_recovers():
    changes = world(
        carrying(0.15, (0.02, 0, -0.03)),
        carrying(0, (0, 0, 0), 6),
        pushed(8, 0.2, force=[3, 0, 0]),
    )
    calm, result = fly("hover", duration=12), fly("hover", world=changes, duration=12)
    assert result.outcome == "completed" and result.tracking_max > 3 * calm.tracking_max
    assert [event.time for event in result.events if event.kind == "payload"] == [0, 6]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"push": {"force": [1, 0, 0]}}, "push.duration: missing"),
        ({"push": {"force": [1, 0, 0], "duration": 0}}, "push.duration: 0 is out of range"),
        ({"payload": {"mass": -1}}, "payload.mass: -1 is out of range"),
    ],
)
def test_a_bad_entry_is_refused(change, cause):
    with pytest.raises(InputError, match=cause):
        world({"time": 1, **change})
