"""What each row of a batch may have of its own: sensors, a delay, a vehicle and conditions."""

import copy
import gc
import pickle
import tracemalloc
import zlib
from dataclasses import is_dataclass, replace

import numpy as np
import pytest

from quadsim_ros import Batch, InputError, Simulator, Velocity, fly, load_vehicle, load_world
from quadsim_ros.maths.randomness import STREAM
from quadsim_ros.maths.seeding import source_code, start_stream

RP1, HEXA = load_vehicle("rp1"), load_vehicle("hexa")
BLIND = load_vehicle("x500", {"sensors.gnss.present": False, "sensors.imu.position": [0.1, 0, 0]})
HEAVY = replace(RP1, mass=1.3, inertia=(0.004, 0.003, 0.006))
ROUGH = load_world(
    {
        "conditions": {"wind": [2, 1, 0], "gust": 1.5, "turbulence": 0.7},
        "obstacles": [{"shape": "box", "position": [5, 0, 1], "size": [2, 2, 2]}],
        "schedule": [{"time": 0.1, "fault": {"sensor": "barometer", "mode": "dropout"}}],
    }
)
ALOFT = {"world": ROUGH, "position": (0, 0, 3), "rotor_speed": 900}


def flat(values, row=...):
    """Every number of a State or of measurements, by name. None and a row of NaN are left out."""
    found = {}
    for name, value in vars(values).items():
        if is_dataclass(value):
            found |= {f"{name}.{key}": each for key, each in flat(value, row).items()}
        elif value is not None and not np.isnan(np.asarray(value)[row]).all():
            found[name] = np.asarray(value)[row].tobytes()
    return found


@pytest.mark.parametrize("seed", [0, 7, 2**32 - 1, 2**32, 2**53 - 1])
def test_a_stream_is_seeded_as_by_numpy(seed):
    stream = np.zeros(1, STREAM)[0]
    start_stream(stream, seed, source_code("gyro"))
    words = np.random.SeedSequence([seed, zlib.crc32(b"gyro")]).generate_state(6).astype(np.int64)
    assert [*stream["first"], *stream["second"]] == (words % 4294944442 + 1).tolist()


@pytest.mark.parametrize("threads", [1, 3])
def test_sensors_and_delays_match_a_simulator_also_after_a_reset(threads):
    vehicles, delays = [RP1, BLIND, load_vehicle("rp1_ideal")], [0.0, 0.013, 0.002]
    seeds, seen = [3, 2**53 - 1, 2**32], set()
    batch = Batch(
        vehicles, sensors=True, command_delay=delays, seed=seeds, threads=threads, **ALOFT
    )
    singles = [
        Simulator(vehicle, seed=seed, command_delay=delay, **ALOFT)
        for vehicle, seed, delay in zip(vehicles, seeds, delays, strict=True)
    ]
    for turn, commands in enumerate(np.random.default_rng(0).uniform(800, 1800, (40, 3, 4))):
        if turn == 15:
            batch.reset([2, 0], vehicle=[HEAVY, BLIND], seed=[8, 9], command_delay=[0.03, 0.001])
            singles[2] = Simulator(HEAVY, seed=8, command_delay=0.03, **ALOFT)
            singles[0] = Simulator(BLIND, seed=9, command_delay=0.001, **ALOFT)
        if turn == 20:
            batch.reset(1)
            singles[1].reset()
        duration = 0.2 if turn == 30 else 0.01  # long enough to be shared among threads
        for row, single in enumerate(singles):
            if turn % 3 != 1:  # reading them must change nothing
                assert flat(batch.sensors, row) == flat(single.sensors)
                seen.add(frozenset(flat(single.sensors)))
            assert flat(batch.state, row) == flat(single.state)
            single.step(commands[row], duration)
        batch.step(commands, duration)
    assert len(seen) > 3 and {"gnss.time", "pressure", "range"} < set().union(*seen)
    assert np.isnan(batch.sensors.gnss.velocity[:2]).all()


def test_a_command_arrives_after_its_delay():
    batch = Batch("rp1_ideal", 2, command_delay=[0.0, 0.01], position=(0, 0, 3), rotor_speed=900)
    batch.step([1700] * 4, 0.01)
    prompt, late = batch.state.rotor_speeds
    batch.step([1700] * 4, 0.01)
    assert late.tolist() == [900] * 4 and batch.state.rotor_speeds[1].tolist() == prompt.tolist()


def test_the_controller_is_told_of_the_delay_as_in_a_flight():
    batch = Batch(RP1, 2, position=(0, 0, 3), rotor_speed=1660, command_delay=[0.05, 0.0])
    batch.step_velocity((1, 0, 0), 0.1)
    batch.reset(command_delay=[0.02, 0.036])
    batch.step_velocity((1, 0, 0), 0.6)
    for row, delay in enumerate([0.02, 0.036]):
        given = {"initial.position": [0, 0, 3], "initial.rotor_speed": 1660, "command_delay": delay}
        trace = fly(
            "hover",
            duration=0.6,
            controller=lambda now: Velocity((1, 0, 0), 0.0),
            parameters={"simulator": given},
        ).trace
        assert trace.time[-1] == 0.6
        assert trace.position[-1].tolist() == batch.state.position[row].tolist()


def test_a_delayed_controller_takes_over_in_flight_without_a_jolt():
    batch = Batch("rp1_ideal", position=(0, 0, 3), rotor_speed=1660, command_delay=0.04)
    batch.step([1660] * 4, 0.2)
    batch.step_pose((0, 0, 3), 0.1)
    assert batch.state.rotor_speeds == pytest.approx(np.full((1, 4), 1660), abs=5)


@pytest.mark.parametrize("model", [None, RP1])
def test_new_vehicles_fly_as_in_a_batch_built_with_them(model):
    batch = Batch(RP1, 4, model=model, sensors=True, **ALOFT)
    batch.step_pose((1, 0, 3), 0.1)
    other = HEXA if model is None else BLIND
    for vehicles in ([HEAVY, other], [other, HEAVY], ["racer", RP1]):
        batch.reset([3, 1], vehicle=vehicles)
        batch.reset([0, 2])
        built = Batch([RP1, vehicles[1], RP1, vehicles[0]], model=model, sensors=True, **ALOFT)
        assert batch.vehicles == built.vehicles
        batch = pickle.loads(pickle.dumps(batch))
        for each in (batch, built):
            each.step_pose((1, 0, 3), 0.2)
        assert flat(batch.state) == flat(built.state) and flat(batch.power) == flat(built.power)
        assert flat(batch.sensors) == flat(built.sensors)


def test_a_model_can_be_given_at_a_reset():
    batch, built = Batch(HEAVY, 2, **ALOFT), Batch(HEAVY, 2, model=[HEAVY, RP1], **ALOFT)
    batch.step_pose((1, 0, 3), 0.1)
    batch.reset(1, model="rp1")
    batch.reset()
    for each in (batch, built):
        each.step_pose((1, 0, 3), 0.2)
    assert flat(batch.state) == flat(built.state)


def test_memory_does_not_grow_with_new_vehicles():
    batch = Batch(RP1, 2, sensors=True, position=(0, 0, 3))

    def held_after(resets):
        for mass in np.linspace(0.9, 1.1, resets):
            vehicle = replace(RP1, mass=mass, sensors=replace(RP1.sensors))
            batch.reset(1, vehicle=vehicle, command_delay=0.004)
            batch.step_rates((0, 0, 0), 9.81)
        gc.collect()
        return tracemalloc.get_traced_memory()[0]

    held_after(2)
    tracemalloc.start()
    try:
        before = held_after(5)
        assert held_after(100) - before < 50_000  # the records of one vehicle take 4 KB
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize(
    "rows",
    [
        {"wind": np.arange(9.0).reshape(3, 3), "gust": [0, 1, 2], "turbulence": 0.5},
        {"air_density": np.array([1.0, 1.1, 1.3]), "drag_area": (0, 0.1, 0.2)},
        {"temperature_c": [0, 20, 50], "failed_rotor": [-1, 3, 0]},
        {"failed_rotors": [[0, 2], [], [3]], "failed_rotor": 1},
        {"failed_rotors": np.array([[0, 2], [1, 2], [3, 0]])},
    ],
)
def test_conditions_take_a_row_for_each_vehicle(rows):
    batch, one_by_one = (Batch(RP1, 4, **ALOFT) for _ in range(2))
    batch.set_conditions([3, 0, 1], **rows)
    for row, slot in enumerate([3, 0, 1]):
        own = {name: each if np.isscalar(each) else each[row] for name, each in rows.items()}
        one_by_one.set_conditions(slot, **own)
    for each in (batch, one_by_one):
        each.step([1700] * 4, 0.1)
    assert flat(batch.state) == flat(one_by_one.state) and flat(batch.power) == flat(
        one_by_one.power
    )
    assert batch.take_events() == one_by_one.take_events()


def test_a_flat_wind_or_list_of_rotors_is_for_all_and_booleans_are_a_mask():
    batch = Batch(RP1, 3, position=(0, 0, 3))
    batch.set_conditions(wind=np.array([1, 2, 3]), failed_rotors=[0, 1, 2])
    batch.step([1700] * 4)
    assert batch.wind.tolist() == [[1, 2, 3]] * 3
    assert (batch.state.rotor_speeds > 0).tolist() == [[False, False, False, True]] * 3
    batch.reset()
    batch.set_conditions(failed_rotors=np.eye(3, 4, dtype=bool))
    batch.step([1700] * 4)
    assert ((batch.state.rotor_speeds == 0) == np.eye(3, 4)).all()


WIDE = load_vehicle("rp1", {"contact.hull_radius": 1.0})
QUICK = load_vehicle("rp1", {"rotor.time_constant": 0.0005})
NO_BAROMETER = load_vehicle("rp1", {"sensors.barometer.present": False})


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda b: b.reset([0, 1], vehicle=[HEAVY]), "1 given for a reset of 2"),
        (lambda b: b.reset([0, 1], vehicle=[HEAVY, QUICK]), "time_constant"),
        (lambda b: b.reset([0, 1], vehicle=[HEAVY, WIDE]), "vehicle 1 is inside"),
        (lambda b: b.reset(vehicle=NO_BAROMETER), "needs the barometer"),
        (lambda b: b.reset(2, vehicle=HEXA), "has 4 rotors, and vehicle 2 has 6"),
        (lambda b: b.reset(vehicle=HEAVY, command_delay=0.1, charge=2), "charge"),
        (lambda b: b.reset(command_delay=[0, 0.0015, 0]), r"command_delay\[1\]: 0.0015 s is not"),
        (lambda b: b.reset(command_delay=2), "from 0 to 1"),
        (lambda b: b.reset(command_delay=0.1, position=(5, 0, 1)), "vehicle 0 is inside"),
        (lambda b: b.reset(rotor_speed=[1, 2]), "one for each rotor"),
        (lambda b: b.set_conditions(gust=[1, 2, 3], wind=np.ones((2, 3))), r"shape \(3, 3\)"),
        (lambda b: b.set_conditions(gust=[1, -2, 3]), r"gust\[1\]: -2"),
        (lambda b: b.set_conditions(failed_rotor=[1, 2]), "write failed_rotors"),
        (lambda b: b.set_conditions(failed_rotors=[[1], [], [0, 4]]), "rotor 4 does not exist"),
        (lambda _: Batch().sensors, "sensors=True"),
    ],
)
def test_a_refusal_changes_nothing(call, message):
    batch = Batch(RP1, 3, world=ROUGH, position=(3.5, 0, 0.5), model=RP1, command_delay=0.008)
    batch.step_pose((3, 0, 1), 0.1)
    twin = copy.deepcopy(batch)
    with pytest.raises(InputError, match=message):
        call(batch)
    for _ in range(2):
        for each in (batch, twin):
            each.step_pose((3, 0, 1), 0.1)
        assert flat(batch.state) == flat(twin.state) and batch.vehicles == twin.vehicles
        batch.reset()
        twin.reset()


@pytest.mark.parametrize("other", ["rp1", "hexa"])
def test_a_start_does_not_depend_on_what_another_row_once_held(other):
    batch = Batch(["rp1", other], position=(0, 0, 2))
    batch.reset(1, vehicle="rp1")
    batch.reset(0, rotor_speed=[[100, 200, 300, 400]])
    batch.reset(0, vehicle="hexa")
    assert batch.state.rotor_speeds[0].tolist() == [100, 200, 300, 400, 400, 400]


def test_a_slow_sensors_sample_within_a_call_is_not_lost():
    by_call, by_tick = (Batch(RP1, sensors=True, **ALOFT) for _ in range(2))
    for batch in by_call, by_tick:
        batch.step_pose((0, 0, 2))  # so that no call ends on a sample
    sent = []
    for _ in range(10):
        by_call.step_pose((0, 0, 2), 0.02)
        ticks = [by_tick.step_pose((0, 0, 2)) or by_tick.sensors.pressure[0] for _ in range(5)]
        assert np.isfinite(by_call.sensors.pressure[0]) == np.isfinite(ticks).any()
        sent.append(np.isfinite(ticks).any())
    assert sent == [False, True] * 2 + [False] * 6  # it drops out at 0.1 s


def test_a_state_goes_into_four_quadrotors_by_rotor_and_a_flat_list_warns():
    sim = Simulator(position=(0, 0, 9), body_rates=(9, 0, 0), rotor_speed=[1500, 1800, 1700, 1600])
    batch, twin = Batch(RP1, 4), Simulator()
    batch.reset(state=sim.state), twin.reset(state=sim.state)
    for view in sim, twin, batch:
        view.step([1660] * 4, 0.1)
    for name, values in vars(sim.state).items():
        assert (getattr(batch.state, name) == values).all()
        assert (getattr(twin.state, name) == values).all()
    with pytest.warns(match="one value for each vehicle"):
        batch.reset(rotor_speed=[1, 2, 3, 4])
    flat_speeds = batch.state.rotor_speeds
    batch.reset(rotor_speed=[[1], [2], [3], [4]])
    assert (batch.state.rotor_speeds == flat_speeds).all() and flat_speeds[3].tolist() == [4] * 4
