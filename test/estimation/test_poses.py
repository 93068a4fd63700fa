"""The estimator on motion capture and on visual odometry."""

import numpy as np
import pytest
from estimation_rig import Watched, fault, is_consistent, rms, with_only

from quadsim_ros import load_vehicle

ASKEW = {"position": [0.1, -0.08, 0.05], "rpy_deg": [180, 20, -45]}
SOURCES = ["mocap", "vio"]


def test_a_hundred_seeds_fly_on_motion_capture_alone_to_3_cm_and_are_as_wrong_as_they_say():
    vehicle = with_only("crazyflie", mocap={})
    flights = [Watched(vehicle=vehicle, seed=seed) for seed in range(100)]
    assert all(flight.is_completed and "aiding_lost" not in flight.kinds for flight in flights)
    assert max(flight.result.tracking_rms for flight in flights) < 0.03
    assert rms(np.concatenate([flight.error[:, :3] for flight in flights])).max() < 0.0005
    assert is_consistent(flights, 0.95)


@pytest.mark.parametrize(
    "vehicle",
    [
        with_only("crazyflie", vio={}),
        with_only("x500", vio=ASKEW | {"latency": 0.5}),
        with_only("x500", mocap=ASKEW | {"latency": 0.5, "rate": 30}),
        load_vehicle("x500", {"sensors.vio": {"drift": 0.1, "yaw_drift_deg": 1}}),
        with_only("x500", vio={"drift": 0.1, "yaw_drift_deg": 1}, mocap={}),
    ],
    ids=["vio", "vio askew and late", "mocap askew and late", "vio and gnss", "vio and mocap"],
)
def test_mounting_latency_and_drift_are_allowed_for(vehicle):
    options = {"initial": {"yaw": 2.5}, "duration": 15}
    flights = [Watched(vehicle=vehicle, seed=seed, **options) for seed in range(8)]
    assert is_consistent(flights)
    assert not any({"aiding_lost", "odometry_jump"} & {*flight.kinds} for flight in flights)


@pytest.mark.parametrize("source", SOURCES)
@pytest.mark.parametrize(
    "trouble", [{"mode": "dropout"}, {"mode": "freeze"}, {"mode": "drift", "rate": [40, 0, 0]}]
)
def test_a_fault_is_ridden_out_and_one_that_lasts_ends_in_a_landing(source, trouble):
    vehicle, begins = with_only("crazyflie", **{source: {}}), fault(8, source, **trouble)
    brief = Watched(vehicle=vehicle, schedule=[begins, fault(11, source, "none")])
    assert brief.is_completed and np.abs(brief.error[:, :3]).max() < 0.2
    assert brief.details("aiding_back") == [f"{source} is used again"]
    lasting = Watched(vehicle=vehicle, schedule=[begins])
    assert lasting.result.outcome == "failsafe" and lasting.landed
    (lost,) = (event for event in lasting.result.events if event.kind == "position_lost")
    assert lost.time == pytest.approx(15, abs=0.2)


@pytest.mark.parametrize("source", SOURCES)
def test_the_position_is_not_lost_while_any_source_has_it(source):
    vehicle = load_vehicle("x500", {f"sensors.{source}": {}})
    for failed in (source, "gnss"):
        flight = Watched(vehicle=vehicle, schedule=[fault(3, failed, "dropout")])
        assert flight.is_completed and failed in flight.details("aiding_lost")[0]


def test_motion_capture_that_has_led_it_astray_is_believed_again_when_it_is_mended():
    schedule = [fault(8, "mocap", "drift", rate=[0.3, 0, 0]), fault(11, "mocap", "none")]
    flight = Watched(vehicle=with_only("crazyflie", mocap={}), schedule=schedule)
    assert np.abs(flight.error[:, 0]).max() > 0.5 and abs(flight.error[-1, 0]) < 0.002
    assert flight.is_completed


@pytest.mark.parametrize("source", SOURCES)
def test_a_sensor_that_only_the_overrides_add_is_used(source):
    overrides = {f"sensors.{source}.present": True, "sensors.gnss.present": False}
    flight = Watched(vehicle="crazyflie", overrides=overrides)
    assert flight.is_completed and np.abs(flight.error[:, :3]).max() < 0.15
