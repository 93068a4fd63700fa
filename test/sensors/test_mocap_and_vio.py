"""Motion capture and visual odometry, against the truth and their stated laws."""

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from quadsim_ros import Batch, InputError, Simulator, fly, load_vehicle, load_world

SOURCES, TICK = ["mocap", "vio"], 0.004
MOUNTING = {"position": [0.1, -0.2, 0.05], "rpy_deg": [90, 20, -45]}


def vehicle_with(name, **keys):
    return load_vehicle("x500", {f"sensors.{name}": keys})


def run(name, ticks, schedule=(), start=None, **keys):
    """Each tick's state, and each sample with the number of the tick at which it came."""
    simulator = Simulator(vehicle_with(name, **keys), world=load_world({"schedule": [*schedule]}))
    simulator.reset(**start or {})
    states, samples = [], {}
    for tick in range(ticks):
        states.append(simulator.state)
        if sample := getattr(simulator.sensors, name):
            samples[tick] = sample
        simulator.step([0] * 4)
    return states, samples


TUMBLING = {"position": [0, 0, 100], "velocity": [3, -1, 2], "body_rates": [1, -2, 0.5]}


def test_a_vehicle_has_neither_unless_its_file_says_so():
    simulator = Simulator("x500")
    for _ in range(30):
        assert simulator.sensors.mocap is None and simulator.sensors.vio is None
        simulator.step([0] * 4)


@pytest.mark.parametrize("name", SOURCES)
def test_an_ideal_one_gives_the_pose_of_its_mounting_at_once(name):
    states, samples = run(name, 100, start=TUMBLING, ideal=True, **MOUNTING)
    assert len(samples) == {"mocap": 40, "vio": 12}[name]
    for tick, sample in samples.items():
        state, lever = states[tick], MOUNTING["position"]
        body = Rotation.from_quat(state.orientation)
        axes = body * Rotation.from_euler("xyz", MOUNTING["rpy_deg"], degrees=True)
        assert sample.time == pytest.approx(tick * TICK)
        assert sample.position == pytest.approx(state.position + body.apply(lever), abs=1e-12)
        assert (Rotation.from_quat(sample.orientation) * axes.inv()).magnitude() < 1e-12
        if name == "vio":
            velocity = state.velocity + body.apply(np.cross(state.body_rates, lever))
            assert axes.apply(sample.velocity) == pytest.approx(velocity)
            assert axes.apply(sample.body_rates) == pytest.approx(body.apply(state.body_rates))


@pytest.mark.parametrize("name", SOURCES)
def test_a_sample_comes_late_and_describes_its_own_instant(name):
    exact = {"noise": 0} | ({"drift": 0, "yaw_drift_deg": 0} if name == "vio" else {})
    states, samples = run(name, 100, start=TUMBLING, latency=0.1, **exact)
    assert min(samples) == 25
    for tick, sample in samples.items():
        assert sample.time == pytest.approx((tick - 25) * TICK)
        assert sample.position == pytest.approx(states[tick - 25].position, abs=1e-12)


@pytest.mark.parametrize(("name", "noise", "degrees"), [("mocap", 5e-4, 0.2), ("vio", 5e-3, 0.3)])
def test_the_noise_is_as_stated(name, noise, degrees):
    _, samples = run(name, 600, rate=250)
    taken = [*samples.values()]
    turns = Rotation.from_quat([each.orientation for each in taken]).as_rotvec(degrees=True)
    assert np.std([each.position for each in taken], 0) == pytest.approx([noise] * 3, rel=0.12)
    assert np.std(turns, 0) == pytest.approx([degrees] * 3, rel=0.12)
    if name == "vio":
        assert np.std([each.velocity for each in taken]) == pytest.approx(0.03, rel=0.1)
        assert np.degrees(np.std([each.body_rates for each in taken])) == pytest.approx(
            0.5, rel=0.1
        )


def test_the_markers_are_hidden_as_often_and_as_long_as_stated():
    batch = Batch(
        [vehicle_with("mocap", rate=250, dropout_rate=2, dropout_duration=0.1)] * 800, sensors=True
    )
    seen = []
    for _ in range(500):
        batch.step(np.zeros((800, 4)))
        seen.append(~np.isnan(batch.sensors.mocap.time))
    seen = np.array(seen[50:])
    gaps = np.sum(seen[:-1] & ~seen[1:])
    assert gaps / (seen.sum() * TICK) == pytest.approx(2, rel=0.12)
    assert (~seen).sum() * TICK / gaps == pytest.approx(0.1, rel=0.12)


def test_the_drift_grows_with_the_root_of_the_distance():
    keys = {"rate": 250, "latency": 0, "noise": 0, "attitude_noise_deg": 0}
    batch = Batch([vehicle_with("vio", **keys)] * 300, sensors=True)
    batch.reset(position=[0, 0, 100])
    for ticks in (110, 110):  # it falls about 1 m, and then 3 m more
        for _ in range(ticks):
            batch.step(np.zeros((300, 4)))
        root, vio = np.sqrt(100 - batch.state.position[0, 2]), batch.sensors.vio
        assert np.std(vio.position - batch.state.position) == pytest.approx(0.02 * root, rel=0.1)
        turns = Rotation.from_quat(vio.orientation).as_rotvec(degrees=True)
        assert np.std(turns, 0) == pytest.approx([0, 0, 0.1 * root], rel=0.15, abs=1e-9)


def test_a_wrong_heading_turns_the_steps_after_it():
    keys = {"latency": 0, "noise": 0, "attitude_noise_deg": 0, "drift": 0, "yaw_drift_deg": 10}
    states, samples = run(
        "vio", 100, start={"position": [0, 0, 100], "velocity": [9, 0, 0]}, **keys
    )
    before, after = [*samples][-2:]
    seen, true = (each[after].position - each[before].position for each in (samples, states))
    turn = Rotation.from_quat(samples[after].orientation)
    wrong = turn * Rotation.from_quat(states[after].orientation).inv()
    assert wrong.magnitude() > 0.01 and seen == pytest.approx(wrong.apply(true))


@pytest.mark.parametrize("name", SOURCES)
def test_faults(name):
    def struck(mode, **more):
        schedule = [{"time": 0.2, "fault": {"sensor": name, "mode": mode, **more}}]
        return run(name, 150, schedule, TUMBLING, ideal=True)[1]

    healthy, frozen, drifting = struck("none"), struck("freeze"), struck("drift", rate=[1, 0, -2])
    assert [*struck("dropout")] == [tick for tick in healthy if tick < 50]
    last, held = max(healthy), healthy[max(tick for tick in healthy if tick < 50)]
    assert frozen[last].time == healthy[last].time
    assert np.array_equal(frozen[last].position, held.position)
    error = drifting[last].position - healthy[last].position
    assert error == pytest.approx(np.multiply([1, 0, -2], last * TICK - 0.2))


@pytest.mark.parametrize("name", SOURCES)
def test_a_hook_reads_what_a_simulator_does_and_the_flight_is_unchanged(name):
    heard = []
    listen = [lambda now: heard.append(getattr(now.sensors, name))]
    flight = fly(vehicle=vehicle_with(name), duration=0.1, observers=listen)
    assert flight.trace_sha256 == fly(vehicle="x500", duration=0.1).trace_sha256
    tick, sample = next(iter(run(name, 20)[1].items()))
    assert np.array_equal(heard[tick].position, sample.position)


@pytest.mark.parametrize("name", SOURCES)
def test_a_latency_that_its_queue_cannot_hold_is_refused(name):
    with pytest.raises(InputError, match=r"latency: 0.5 s is too long.* 0.3 s"):
        vehicle_with(name, rate=100, latency=0.5)


def test_motion_capture_is_refused_as_feedback():
    with pytest.raises(InputError, match="mocap/pose has no velocity"):
        fly(vehicle=vehicle_with("mocap"), parameters={"simulator.feedback": "mocap/pose"})
