"""A state that is read and set again, and a snapshot, go on as the original does."""

import math
import pickle
from dataclasses import replace

import numpy as np
import pytest

from quadsim_ros import Batch, InputError, Simulator, fly, load_vehicle, load_world
from quadsim_ros.specs.presets import presets

RP1 = load_vehicle("rp1")
EVENTFUL = load_world(
    {
        "conditions": {"wind": [2, 1, 0], "gust": 1.5, "turbulence": 0.7},
        "schedule": [
            {"time": 0.0405, "wind": [9, -3, 0], "damage": {"rotor": 1, "thrust_share": 0.9}},
            {"time": 0.1, "payload": {"mass": 0.1, "position": [0.02, 0, 0]}},
            {"time": 0.15, "push": {"force": [1, 0, 0], "duration": 0.1}},
            {"time": 0.3, "failed_rotor": 2},
        ],
    }
)
ALOFT = {"world": EVENTFUL, "position": (0, 0, 5), "rotor_speed": 1660}
UNEVEN = np.array([1500.0, 1800.0, 1750.0, 1600.0])


def bits(view, row=...):
    """All that can be read of a Simulator, or of one row of a Batch, but the sensors."""
    values = vars(view.state) | vars(view.power) | {"wind": view.wind, "time": view.time}
    return {name: np.asarray(value)[row].tolist() for name, value in values.items()}


def start_of(simulator):
    start = dict(vars(simulator.state), charge=simulator.power.charge)
    start["rotor_speed"] = start.pop("rotor_speeds")
    return start


@pytest.mark.parametrize("name", presets("vehicle"))
def test_a_state_copied_in_mid_roll_continues_bit_for_bit(name):
    vehicle = load_vehicle(name)
    hover = vehicle.hover_speed(9.81)
    command = hover * np.array([1 + 0.2 * np.sign(r.position[1]) for r in vehicle.rotors])
    command += np.arange(len(command))
    original = Simulator(vehicle, position=(0, 0, 5), rotor_speed=hover, body_rates=(6, 0.3, 0))
    reused, batch = Simulator(vehicle), Batch(vehicle, 2)
    for _ in range(12):  # most quaternions survive being normalised again, but not all
        original.step(command, 0.013)
        start = start_of(original)
        reused.reset(**start)
        batch.reset(**start)
        copies = [reused, Simulator(vehicle, **start), batch, Batch(vehicle, **start)]
        for each in (original, *copies):
            each.step(command[::-1], 0.008)
        for each in copies:
            for field, value in vars(original.state).items():
                assert (getattr(each.state, field) == value).all()
            assert np.all(each.power.voltage == original.power.voltage)
    assert abs(original.state.body_rates[0]) > 4


def test_the_time_and_the_power_can_be_set_too():
    original = Simulator(seed=4, **ALOFT)
    original.step(UNEVEN, 0.203)
    power, start = original.power, start_of(original)
    start |= {"time": original.time, "energy_wh": power.energy_wh, "seed": 4}
    start["esc_temperatures_c"] = power.esc_temperatures_c
    single, batch = Simulator(world=EVENTFUL), Batch(world=EVENTFUL)
    for each in (single, batch):
        each.reset(**start)
    for each in (original, single, batch):
        each.step(UNEVEN, 0.2)
    expected = bits(original) | {"energy_wh": pytest.approx(original.power.energy_wh, rel=1e-14)}
    assert bits(single) == expected == bits(batch, 0)
    assert [event.kind for event in single.events] == ["rotor_failed"]


def test_what_a_reset_is_given_stays_the_start_unless_it_is_refused():
    simulator = Simulator(position=(0, 0, 1), charge=0.5)
    simulator.reset(rotor_speed=[1, 2, 3, 4], velocity=(1, 0, 0))
    before = bits(simulator)
    simulator.step(UNEVEN)
    with pytest.raises(InputError, match="one for each of the 4 rotors"):
        simulator.reset(position=(0, 0, 9), rotor_speed=[1, 2, 3])
    assert simulator.time == 0.004
    simulator.reset()
    assert bits(simulator) == before
    assert (before["rotor_speeds"], before["position"]) == ([1, 2, 3, 4], [0, 0, 1])


def test_four_speeds_for_four_quadrotors_are_one_for_each_vehicle():
    def speeds(count, given):
        return Batch(RP1, count, rotor_speed=given).state.rotor_speeds.tolist()

    with pytest.warns(match="a flat list"):
        assert speeds(4, [1, 2, 3, 4]) == [[1] * 4, [2] * 4, [3] * 4, [4] * 4]
    assert speeds(4, [[1, 2, 3, 4]]) == [[1, 2, 3, 4]] * 4
    assert speeds(3, [1, 2, 3, 4]) == [[1, 2, 3, 4]] * 3
    assert speeds(2, [[1, 2, 3, 4], [5, 6, 7, 8]]) == [[1, 2, 3, 4], [5, 6, 7, 8]]


def test_a_larger_vehicle_starts_its_further_rotors_as_the_last():
    batch = Batch(RP1, 2, rotor_speed=[[1, 2, 3, 4], [7, 7, 7, 7]])
    batch.reset(vehicle="hexa")
    assert batch.state.rotor_speeds.tolist() == [[1, 2, 3, 4, 4, 4], [7] * 6]
    batch.reset(1, rotor_speed=range(6))
    batch.reset()
    assert batch.state.rotor_speeds.tolist() == [[1, 2, 3, 4, 4, 4], [*range(6)]]


def test_a_flight_can_start_with_a_speed_for_each_rotor():
    def first(speeds):
        parameters = {"simulator.initial.rotor_speed": speeds}
        return fly("hover", duration=0.004, parameters=parameters).trace.rotor_speeds[0].tolist()

    assert first([1, 2, 3, 4]) == [1, 2, 3, 4]
    with pytest.raises(InputError, match="3 given; give one for all, or one for each of the 4"):
        first([1, 2, 3])


def test_a_snapshot_holds_the_hidden_state_and_spreads_over_a_batch():
    live = Simulator(seed=4, command_delay=0.011, **ALOFT)
    live.apply(torque=(0, 0, 0.01))
    live.step(UNEVEN, 0.195)
    live.step(UNEVEN[::-1], 0.005)  # this one is still on its way
    snapshot, events = pickle.loads(pickle.dumps(live.snapshot())), [*live.events]

    def flown(view, row=...):
        view.step(UNEVEN, 0.1)
        sensors = view.sensors
        return bits(view, row), sensors.gyro[row].tolist(), sensors.gnss.velocity[row].tolist()

    expected = flown(live)
    live.restore(snapshot)
    assert live.events == events and flown(live) == expected
    batch = Batch("rp1", 3, world=EVENTFUL, sensors=True, command_delay=[0.05, 0.011, 0.011])
    for row in (1, 2):
        batch.restore(snapshot, [1, 2])
        assert flown(batch, row) == expected
    assert batch.time.tolist() == [0.2, 0.3, 0.3]


def test_a_batch_goes_on_under_its_controllers_from_a_snapshot():
    batch, other = (Batch([RP1, "racer", RP1], command_delay=0.008, **ALOFT) for _ in range(2))
    batch.step_pose((1, 0, 5), 0.1)
    whole, first = batch.snapshot(), batch.snapshot(0)
    other.restore(whole)
    other.restore(first, 2)
    for each in (batch, other):
        each.step_pose((1, 0, 5), 0.1)
    assert [bits(other, row) for row in range(3)] == [bits(batch, row) for row in (0, 1, 0)]
    assert (len(whole), len(first), len(batch.snapshot([]))) == (3, 1, 0)


def test_sensors_start_afresh_from_a_snapshot_that_has_none():
    batch = Batch("rp1_ideal", position=(0, 0, 5), body_rates=(1, 2, 3))
    batch.step(UNEVEN, 0.1)
    single, sensed = Simulator("rp1_ideal"), Batch("rp1_ideal", sensors=True)
    for each in (single, sensed):
        each.step(UNEVEN, 0.1)
        each.restore(batch.snapshot())
        assert each.sensors.gyro.ravel() == pytest.approx(batch.state.body_rates[0])


def controlled(**arguments):
    batch = Batch(**arguments)
    batch.step_pose((0, 0, 1), 0.008)
    return batch


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (lambda: Simulator(replace(RP1, mass=1.1)), "vehicle differs from the one here, in mass$"),
        (lambda: Simulator(world="windy"), "world differs .* conditions"),
        (lambda: Simulator(physics_step=0.002), "physics_step is 0.002 s, and here it is 0.001"),
        (lambda: Simulator(command_delay=0.01), "command_delay is 0.01 s, and that of vehicle 0"),
        (lambda: Batch(RP1, 2), "holds 2 vehicles, and is restored to 3"),
        (lambda: controlled(controller={"max_tilt_deg": 20}), "in max_tilt_deg"),
        (lambda: controlled(model="racer"), "model differs"),
        (lambda: controlled(tick=0.002), "another tick"),
    ],
)
def test_a_snapshot_that_does_not_fit_is_refused(source, message):
    batch = Batch(RP1, 3, position=(0, 0, math.pi))
    before = bits(batch)
    with pytest.raises(InputError, match=message):
        batch.restore(source().snapshot())
    assert bits(batch) == before
