import math

import numpy as np
import pymap3d
import pytest

from quadsim_ros import InputError, Simulator, fly, load_vehicle, load_world

TICK = 0.02
STILL = [0.0] * 4
PARTS = {
    "imu": "gyro",
    "gyro": "gyro",
    "accelerometer": "accelerometer",
    "magnetometer": "magnetic_field",
    "barometer": "pressure",
    "gnss": "gnss",
    "range": "range",
}


def simulator(vehicle="rp1", sensors=None, world=None, **start):
    vehicle = load_vehicle(vehicle, {"sensors": sensors or {}})
    return Simulator(vehicle, world=load_world(world or {}), physics_step=0.01, **start)


def listen(sim, seconds):
    """The times and values that each sensor sent."""
    heard = {name: [] for name in vars(sim.sensors)}
    for _ in range(round(seconds / TICK)):
        for name, value in vars(sim.sensors).items():
            heard[name] += [] if value is None else [(sim.time, value)]
        sim.step(STILL, TICK)
    return heard


def local(fix, origin=(52.0, 4.0, 0.0)):
    return np.array(
        pymap3d.geodetic2enu(fix.latitude_deg, fix.longitude_deg, fix.altitude, *origin)
    )


def values(samples):
    return np.array([local(v) if hasattr(v, "altitude") else v for _, v in samples])


@pytest.mark.parametrize("origin", [(52, 4, 0), (-33.9, 151.2, 1500), (89.99, -179.99, -400)])
def test_an_ideal_fix_is_wgs84_about_the_origin(origin):
    place = dict(zip(("latitude_deg", "longitude_deg", "altitude"), origin, strict=True))
    start = {"position": (9000, -4000, 700), "velocity": (1, 2, 3)}
    fix = simulator("rp1_ideal", world={"origin": place}, **start).sensors.gnss
    assert local(fix, origin) == pytest.approx(start["position"], abs=1e-4)
    assert list(fix.velocity) == [1, 2, 3]


@pytest.mark.parametrize(
    ("altitude", "pascals"), [(0, 101325), (1000, 89874.6), (11000, 22632.1), (20000, 5474.9)]
)
def test_pressure_follows_the_standard_atmospheres_table(altitude, pascals):
    world = {"origin": {"altitude": -200}}
    sim = simulator("rp1_ideal", world=world, position=(0, 0, altitude + 200))
    assert sim.sensors.pressure == pytest.approx(pascals, abs=0.2)


def test_facing_north_the_field_points_forward_and_down():
    north = (0, 0, math.sqrt(0.5), math.sqrt(0.5))
    sim = simulator("rp1_ideal", world={"magnetic_field_ut": [2, 20, -40]}, orientation=north)
    assert sim.sensors.magnetic_field == pytest.approx([20e-6, -2e-6, -40e-6])


def test_the_range_finder_sees_slant_obstacles_and_its_limits():
    box = {"obstacles": [{"shape": "box", "position": [5, 0, 0.5], "size": [2, 2, 1]}]}

    def distance(position, roll=0.0, **keys):
        sensors = {"range": {"noise": 0, **keys}}
        turn = (math.sin(roll / 2), 0, 0, math.cos(roll / 2))
        return simulator("rp1", sensors, box, position=position, orientation=turn).sensors.range

    assert distance((0, 0, 3)) == 3 and distance((5, 0, 3)) == 2
    assert distance((0, 0, 3), roll=0.5) == pytest.approx(3 / math.cos(0.5))
    assert distance((0, 0, 41)) == distance((0, 0, 3), roll=2) == math.inf
    assert distance((0, 0, 0.2), min_range=0.3) == -math.inf
    mounted = simulator(
        "rp1_ideal",
        {"range": {"ideal": True, "position": [0.2, 0, -0.5]}},
        box,
        position=(3.9, 0, 3),
    )
    assert mounted.sensors.range == 1.5


def test_each_sensor_keeps_its_rate_and_a_fix_comes_late_with_its_own_time():
    sensors = {
        "gnss": {"ideal": False, "rate": 5, "latency": 0.3, "noise": 0},
        "range": {"rate": 7},
    }
    sensors["gnss"] |= {"horizontal_error": 0, "vertical_error": 0}
    heard = listen(simulator("rp1_ideal", sensors, position=(0, 0, 100)), 4)
    counts = {name: len(samples) for name, samples in heard.items()}
    assert counts == {
        **{"gyro": 200, "accelerometer": 200, "magnetic_field": 200},
        **{"pressure": 100, "gnss": 19, "range": 28, "mocap": 0, "vio": 0},
    }
    for time, fix in heard["gnss"]:
        assert time - fix.time == pytest.approx(0.3)
        assert fix.altitude == pytest.approx(100 - 9.81 / 2 * fix.time**2, abs=1e-6)


def test_errors_have_their_stated_size_and_memory():
    quick = {"gnss": {"correlation_time": 0.5}, "barometer": {"correlation_time": 0.2}}
    heard = listen(simulator("x500", quick), 600)
    position = values(heard["gnss"])
    assert position.std(axis=0) == pytest.approx([0.8, 0.8, 1.5], rel=0.08)
    after_half_a_second = np.corrcoef(position[5:, 0], position[:-5, 0])[0, 1]
    assert after_half_a_second == pytest.approx(1 / math.e, abs=0.06)
    assert np.std([fix.velocity for _, fix in heard["gnss"]]) == pytest.approx(0.05, rel=0.03)
    assert values(heard["pressure"]).std() == pytest.approx(math.hypot(1.5, 4), rel=0.05)
    assert values(heard["magnetic_field"]).std(axis=0) == pytest.approx([0.3e-6] * 3, rel=0.03)
    assert values(heard["range"]).std() == pytest.approx(0.01, rel=0.03)


@pytest.mark.parametrize(("vehicle", "sensors"), [("rp1_ideal", {}), ("x500", {"ideal": True})])
def test_ideal_sensors_do_not_depend_on_the_seed(vehicle, sensors):
    one, other = (listen(simulator(vehicle, sensors, seed=seed), 0.5) for seed in (1, 2))
    assert all(np.array_equal(values(one[name]), values(other[name])) for name in one)


def faulty(sensor, mode, **more):
    schedule = [
        {"time": 1, "fault": {"sensor": sensor, "mode": mode, **more}},
        {"time": 2, "fault": {"sensor": sensor, "mode": "none"}},
    ]
    sim = simulator("x500", {"gnss": {"latency": 0}}, {"schedule": schedule})
    heard, healthy = listen(sim, 3), listen(simulator("x500", {"gnss": {"latency": 0}}), 3)
    assert [event.kind for event in sim.events] == ["sensor_fault", "sensor_restored"]
    struck = {PARTS[sensor], "accelerometer" if sensor == "imu" else ""}
    for name in heard:
        untouched = [(t, v) for t, v in healthy[name] if name not in struck or not 1 <= t < 2]
        kept = [(t, v) for t, v in heard[name] if name not in struck or not 1 <= t < 2]
        assert np.array_equal(values(kept), values(untouched))
    return [[(t, v) for t, v in run[PARTS[sensor]] if 1 <= t < 2] for run in (heard, healthy)]


@pytest.mark.parametrize("sensor", ["imu", "magnetometer", "barometer", "gnss", "range"])
def test_a_dropout_is_silent_and_leaves_all_else_as_it_was(sensor):
    during, healthy = faulty(sensor, "dropout")
    assert healthy and not during


@pytest.mark.parametrize("sensor", PARTS)
def test_a_frozen_sensor_repeats_itself(sensor):
    during, healthy = faulty(sensor, "freeze")
    assert len(during) == len(healthy) and np.all(values(during) == values(during)[0])


@pytest.mark.parametrize(
    ("sensor", "rate"),
    [
        ("gyro", [0.1, 0, -0.2]),
        ("accelerometer", 0.5),
        ("magnetometer", [1e-6, 2e-6, 0]),
        ("barometer", -30),
        ("gnss", [2, -1, 0.5]),
        ("range", 0.25),
    ],
)
def test_a_drift_grows_at_its_rate(sensor, rate):
    during, healthy = faulty(sensor, "drift", rate=rate)
    error = (values(during) - values(healthy))[-1]
    assert error == pytest.approx(np.multiply(rate, during[-1][0] - 1), rel=1e-4, abs=1e-8)


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ({"sensor": "gps", "mode": "dropout"}, "is not known"),
        ({"sensor": "gnss", "mode": "drift"}, "a drift has a rate"),
        ({"sensor": "gnss", "mode": "freeze", "rate": 1}, "no other mode has"),
        ({"sensor": "range", "mode": "drift", "rate": [1, 2, 3]}, "give one rate"),
        ({"sensor": "imu", "mode": "drift", "rate": 1}, "name gyro or accelerometer"),
        ({"sensor": "gyro", "mode": "dropout"}, "name imu"),
    ],
)
def test_a_fault_that_makes_no_sense_is_refused(fault, message):
    with pytest.raises(InputError, match=message):
        load_world({"schedule": [{"time": 1, "fault": fault}]})


def test_sensors_do_not_touch_a_flight_on_the_truth():
    ideal = fly(duration=3, parameters={"simulator.overrides.sensors.ideal": True})
    assert ideal.trace_sha256 == fly(duration=3).trace_sha256
