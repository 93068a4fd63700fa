import numpy as np
import pytest
from scipy.spatial.transform import Rotation
from scipy.stats import chi2

from quadsim_ros import fly, load_vehicle, load_world
from quadsim_ros.formats.document import wrap
from quadsim_ros.simulation.flight import Flight
from quadsim_ros.simulation.setup.preflight import preflight
from quadsim_ros.simulation.warm_up import prepare_kernels
from quadsim_ros.specs.parameters import resolve_settings

STRIDE = 500_000_000


class Watched:
    """A flight on the estimate, with its errors and covariances twice a second."""

    def __init__(self, mission="figure8", vehicle="x500", schedule=(), **parameters):
        prepare_kernels(estimator=True)
        given = {"simulator": parameters, "estimator.enabled": True}
        world = load_world({"schedule": list(schedule)})
        plan = preflight(resolve_settings(layers=[wrap(given, "test")]), mission, vehicle, world)
        flight = Flight({"": plan})
        self.vehicle, self.navigator = flight.lead, flight.lead.simulation.estimators.navigators[0]
        self.sensors = flight.lead.simulation.data.suites[0]
        rows, until = [], STRIDE
        with flight.started():
            while not flight.over:
                flight.advance(until)
                if self.vehicle.time >= until:
                    rows.append(self._look())
                    until += STRIDE
        self.error, self.covariance, self.gnss_error = map(np.array, zip(*rows, strict=True))
        self.result = flight.result()
        self.kinds = [event.kind for event in self.result.events]

    def _look(self):
        state = self.navigator["state"]
        body = self.vehicle.plant.state["body"]
        turn = (
            Rotation.from_quat(body["orientation"]) * Rotation.from_quat(state["orientation"]).inv()
        )
        error = [*(body["position"] - state["position"]), *(body["velocity"] - state["velocity"])]
        gnss_error = self.sensors["gnss"]["error"].copy()
        ripple = np.diag(np.repeat([0, state["ripple"]["variance"], 0], 3))
        return [*error, *turn.as_rotvec()], state["covariance"][:9, :9] + ripple, gnss_error

    @property
    def nees(self):
        scaled = np.linalg.solve(self.covariance, self.error[..., None])[..., 0]
        return np.sum(self.error * scaled, axis=1)

    @property
    def landed(self):
        plant = self.vehicle.plant.state
        return plant["contact"]["supported"] and not plant["contact"]["crashed"]


def fault(time, sensor, mode, **more):
    return {"time": time, "fault": {"sensor": sensor, "mode": mode, **more}}


def rms(errors):
    return np.sqrt(np.mean(np.square(errors), axis=0))


def test_a_hundred_seeds_land_beat_raw_gnss_and_are_as_wrong_as_they_say():
    flights = [Watched(seed=seed) for seed in range(100)]
    assert all(flight.result.outcome == "completed" and flight.landed for flight in flights)
    assert {kind for flight in flights for kind in flight.kinds} >= {"liftoff", "touchdown"}
    assert not any("aiding_lost" in flight.kinds for flight in flights)
    filtered = rms(np.concatenate([flight.error[:, :3] for flight in flights]))
    assert np.all(filtered < rms(np.concatenate([flight.gnss_error for flight in flights])))
    low, high = chi2.interval(0.95, 9 * len(flights))
    assert low <= sum(flight.nees.mean() for flight in flights) <= high


def test_it_finds_the_biases_once_a_turn_tells_them_from_a_tilt(write):
    steps = "[takeoff: {altitude: 2}, yaw: {to_deg: 170}, hold: {duration: 5}, land]"
    flight = Watched(write("turn.yaml", f"format: 1\nsteps: {steps}"), seed=1)
    state, imu = flight.navigator["state"], flight.sensors["imu"]
    for estimate, true in (("gyro_bias", "gyro"), ("accel_bias", "accelerometer")):
        bias = imu[true]["bias"]
        assert np.linalg.norm(state[estimate] - bias) < 0.25 * np.linalg.norm(bias)


@pytest.mark.parametrize("vehicle", ["rp1_ideal", "rp1", "crazyflie", "racer", "hexa", "coax_octo"])
def test_every_preset_flies_on_the_estimate_in_wind(vehicle):
    result = fly(vehicle=vehicle, world="windy" if vehicle != "crazyflie" else None, estimator=True)
    assert result.outcome == "completed" and result.touchdown_speed < 0.6
    assert result.trace_sha256 != fly(vehicle=vehicle).trace_sha256


@pytest.mark.parametrize(
    "sensors",
    [
        {"gnss": {"latency": 0.5, "rate": 5}},
        {"imu": {"position": [0.1, -0.08, 0.05], "rpy_deg": [180, 20, -45]}},
    ],
)
def test_a_late_fix_or_an_odd_mounting_is_allowed_for(sensors):
    vehicle = load_vehicle("x500", {"sensors": sensors})
    flights = [Watched(vehicle=vehicle, seed=seed, initial={"yaw": 2.5}) for seed in range(12)]
    low, high = chi2.interval(0.99, 9 * len(flights))
    assert low <= sum(flight.nees.mean() for flight in flights) <= high


def test_it_believes_the_vehicle_file_and_not_the_overrides():
    askew = Watched("demo", overrides={"sensors.imu.rpy_deg": [3, 0, 0]})
    assert abs(askew.error[0, 6]) > 4 * np.sqrt(askew.covariance[0, 6, 6])


def test_it_can_start_in_mid_air():
    start = {"position": [3, 4, 5], "velocity": [2, 0, 0], "roll": 0.4, "rotor_speed": 770}
    flight = Watched("demo", initial=start)
    assert flight.result.outcome == "completed" and flight.landed


@pytest.mark.parametrize("mode", ["dropout", "freeze"])
@pytest.mark.parametrize("seed", range(5))
def test_it_rides_out_five_seconds_without_gnss(mode, seed):
    flight = Watched(schedule=[fault(8, "gnss", mode), fault(13, "gnss", "none")], seed=seed)
    assert flight.result.outcome == "completed" and flight.landed
    assert flight.kinds.count("aiding_lost") == flight.kinds.count("aiding_back") == 1
    assert np.abs(flight.error[:, :3]).max() < 1


@pytest.mark.parametrize("seed", range(10))
def test_it_lands_when_the_loss_lasts(seed):
    flight = Watched(schedule=[fault(8, "gnss", "dropout")], seed=seed)
    assert flight.result.outcome == "failsafe" and flight.landed
    assert "landing_not_seen" not in flight.kinds
    (lost,) = (event for event in flight.result.events if event.kind == "position_lost")
    assert lost.time == pytest.approx(15, abs=0.2)


@pytest.mark.parametrize(
    ("sensor", "rate"), [("gnss", [40, 0, 0]), ("barometer", 500), ("magnetometer", [1e-4, 0, 0])]
)
def test_outliers_are_rejected(sensor, rate):
    flight = Watched(schedule=[fault(8, sensor, "drift", rate=rate), fault(11, sensor, "none")])
    assert flight.result.outcome == "completed" and "aiding_back" in flight.kinds
    assert np.abs(flight.error[:, :3]).max() < 1 and np.abs(flight.error[:, 6:]).max() < 0.06


def test_a_short_gap_in_the_imu_is_bridged():
    flight = Watched(schedule=[fault(8, "imu", "dropout"), fault(8.1, "imu", "none")])
    assert flight.result.outcome == "completed" and np.abs(flight.error[:, :3]).max() < 1


@pytest.mark.parametrize("mode", ["dropout", "freeze"])
@pytest.mark.parametrize("time", [0, 8])
def test_without_an_imu_it_fails_and_stays_finite(mode, time):
    flight = Watched(schedule=[fault(time, "imu", mode)], duration=40)
    assert flight.result.outcome != "completed"
    assert np.isfinite(flight.error).all() and np.isfinite(flight.covariance).all()


@pytest.mark.parametrize("seed", range(3))
def test_it_may_start_on_the_ground_with_its_rotors_running(seed):
    flight = Watched(initial={"rotor_speed": 500}, seed=seed)
    assert flight.result.outcome == "completed" and flight.landed


@pytest.mark.parametrize("sensor", ["imu", "magnetometer"])
def test_a_sensor_that_wakes_late_does_not_spoil_the_heading(sensor):
    schedule = [fault(0, sensor, "dropout"), fault(0.05, sensor, "none")]
    flight = Watched(schedule=schedule, initial={"yaw": 3})
    assert flight.result.outcome == "completed" and np.abs(flight.error[:, 6:]).max() < 0.06


def test_a_landing_is_seen_although_the_barometer_runs_away():
    flight = Watched(schedule=[fault(5, "barometer", "drift", rate=3)])
    assert flight.kinds[-2:] == ["touchdown", "disarmed"] and flight.result.outcome == "completed"
