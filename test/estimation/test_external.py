"""The user's odometry as an aid, made here from the truth and handed to the filter."""

from collections import deque

import numpy as np
import pytest
from estimation_rig import Watched, fault, rms, with_only
from scipy.spatial.transform import Rotation

from quadsim_ros import InputError, Simulator, fly, load_vehicle
from quadsim_ros.estimation.estimator import Estimator, add_external
from quadsim_ros.estimation.external import ExternalQueue, external_sample
from quadsim_ros.estimation.pose_source import UNMEASURED
from quadsim_ros.sensors.registry import SAMPLES
from quadsim_ros.simulation.setup.preflight import preflight
from quadsim_ros.specs.settings import EstimatorSettings, ExternalSettings, Settings

SECOND, TICK, PERIOD = 10**9, 4_000_000, 100_000_000
ORIGIN, LEVEL, ZEROS = (0.0, 0.0, 0.0), (0.0, 0.0, 0.0, 1.0), [0.0] * 6
ELSEWHERE = {"position": [1, -2, 0], "yaw": 2.0}


def sample_of(position=(1.0, 2.0, 3.0), orientation=LEVEL, velocity=ORIGIN, pose=ZEROS):
    return external_sample((position, orientation), velocity, pose, ZEROS, (ORIGIN, LEVEL))


class Slam:
    """Reports the true pose of a mounted sensor `lag` periods late, in the frame named."""

    def __init__(self, frame="world", lever=ORIGIN, rpy=ORIGIN, lag=0, noise=0.0, **more):
        self.frame, self.lever, self.mounting = frame, lever, Rotation.from_euler("xyz", rpy)
        self.lag, self.noise, self.random = lag, noise, np.random.default_rng(1)
        self.spoil = more.get("spoil", lambda time, position, turn: (position, turn))
        self.has_twist, self.share = more.get("has_twist", False), more.get("share", 1.0)
        self.variances, self.origin, self.sent = more.get("variances", ZEROS), None, deque()

    def __call__(self, flight):
        time, body = flight.vehicle.time, flight.body
        turn = Rotation.from_quat(body["orientation"])
        place, axes = body["position"] + turn.apply(self.lever), turn * self.mounting
        if self.origin is None:
            upright = Rotation.from_euler("z", axes.as_euler("xyz")[2])
            origins = {"own": (place, upright), "sensor": (place, axes)}
            self.origin = origins.get(self.frame, (ORIGIN, Rotation.identity()))
        back = self.origin[1].inv()
        position = back.apply(place - self.origin[0]) + self.random.normal(0, self.noise, 3)
        velocity = body["velocity"] + turn.apply(np.cross(body["rates"], self.lever))
        pose = self.spoil(time / SECOND, position, back * axes)
        if pose and self.random.random() < self.share:
            sample = external_sample(
                (tuple(pose[0]), tuple(pose[1].as_quat())),
                tuple(axes.inv().apply(velocity)) if self.has_twist else ORIGIN,
                self.variances,
                ZEROS,
                (self.lever, tuple(self.mounting.as_quat())),
            )
            self.sent.append(sample._replace(time=time))
        while self.sent and self.sent[0].time <= time - self.lag * PERIOD:
            add_external(flight.navigator, self.sent.popleft())


def alone(slam, **options):
    """A direct flight needs a source of its own, so that one is silent."""
    vehicle, silent = with_only("x500", mocap={}), [fault(0, "mocap", "dropout")]
    options = {"initial": ELSEWHERE, "duration": 14} | options
    return Watched(vehicle=vehicle, schedule=silent, stride=PERIOD, each_look=slam, **options)


def worst(flight):
    """Of the position's errors, once the first three seconds have shown the IMU's biases."""
    return np.abs(flight.error[30:, :3]).max()


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"frame": "own", "has_twist": True, "lever": (0.2, 0.1, -0.1), "rpy": (0.0, 0.5, 1.0)},
        {"frame": "sensor", "lever": (0.2, 0.0, 0.1), "rpy": (-1.57, 0.0, -1.57)},
        {"frame": "own", "lag": 3, "share": 0.5},
        {"spoil": lambda time, position, turn: (position, Rotation.identity())},
    ],
    ids=["world", "own origin", "not upright", "late and irregular", "position only"],
)
def test_it_flies_on_odometry_alone(options):
    flight = alone(Slam(**options))
    assert flight.result.outcome == "completed" and worst(flight) < 0.06
    assert not {"position_lost", "odometry_jump"} & {*flight.kinds}


def test_a_planar_odometry_leaves_the_height_to_the_barometer():
    def flattened(time, position, turn):
        return position * [1, 1, 0], Rotation.from_euler("z", turn.as_euler("xyz")[2])

    vehicle = with_only("x500", mocap={}, barometer={"present": True})
    options = {"vehicle": vehicle, "schedule": [fault(0, "mocap", "dropout")], "stride": PERIOD}
    assert worst(Watched(each_look=Slam("own", spoil=flattened), duration=8, **options)) < 0.3


def test_a_heading_that_comes_after_the_first_pose_is_no_jump():
    def late(time, position, turn):
        return position, turn if time > 0.3 else Rotation.identity()

    flight = alone(Slam("own", noise=0.005, spoil=late), duration=8)
    assert "odometry_jump" not in flight.kinds and worst(flight) < 0.06


def test_an_ideal_pose_that_is_frozen_from_the_start_is_given_up_for_the_gnss():
    vehicle = load_vehicle("x500", {"sensors.mocap.ideal": True})
    flight = Watched(vehicle=vehicle, schedule=[fault(0, "mocap", "freeze")], stride=PERIOD)
    assert flight.is_completed and worst(flight) < 0.5


def test_motion_capture_that_is_noisier_than_it_is_told_still_carries_it():
    noisier = {"simulator.overrides.sensors.mocap.noise": 0.003}
    vehicle = with_only("crazyflie", mocap={})
    result = fly("figure8", vehicle=vehicle, estimator=True, parameters=noisier)
    assert result.outcome == "completed" and result.tracking_rms < 0.03


def test_covariances_that_are_far_too_small_are_scaled_up():
    flight = alone(Slam(noise=0.03, variances=[1e-9] * 6))
    assert "position_lost" not in flight.kinds and worst(flight) < 0.3
    assert rms(flight.error[-50:, 3:6]).max() < 0.05


def test_a_large_covariance_is_heeded():
    def lifted(time, position, turn):
        return position + np.array([0, 0, 0.05 * time]), turn

    vehicle = with_only("x500", mocap={}, barometer={"present": True})
    options = {"vehicle": vehicle, "schedule": [fault(0, "mocap", "dropout")], "stride": PERIOD}
    heeded, believed = (
        Watched(each_look=Slam(spoil=lifted, variances=[0, 0, z, 0, 0, 0]), duration=14, **options)
        for z in (1e6, 0)
    )
    assert abs(heeded.error[-1, 2]) < 0.3 < 0.5 < abs(believed.error[-1, 2])


@pytest.mark.parametrize(("shift", "yaw"), [((1.0, -0.5, 0.2), 0.0), (ORIGIN, 0.4)])
def test_the_estimate_does_not_jump_with_a_loop_closure(shift, yaw):
    def closed(time, position, turn):
        swing = Rotation.from_euler("z", yaw)
        return (position, turn) if time < 8 else (swing.apply(position) + shift, swing * turn)

    flight = alone(Slam("own", spoil=closed))
    (detail,) = flight.details("odometry_jump")
    assert f"{round(np.degrees(yaw))} deg" in detail and worst(flight) < 0.06


def test_one_wild_pose_is_only_dropped():
    flight = alone(Slam(spoil=lambda time, position, turn: (position + 5 * (time == 8), turn)))
    assert "odometry_jump" not in flight.kinds and worst(flight) < 0.06


@pytest.mark.parametrize("is_frozen", [False, True])
def test_it_lands_when_the_odometry_ends_or_sticks(is_frozen):
    last = [None]

    def ending(time, position, turn):
        if time <= 6:
            last[0] = position, turn
        return last[0] if time <= 6 or is_frozen else None

    flight = alone(Slam(spoil=ending), duration=0, estimator={"gnss_timeout": 2})
    assert flight.result.outcome == "failsafe" and flight.landed
    assert any("external/odometry" in each for each in flight.details("aiding_lost"))


def test_odometry_that_begins_in_flight_carries_it_through_a_loss_of_gnss():
    slam = Slam("own", has_twist=True, noise=0.005)
    flight = Watched(
        schedule=[fault(10, "gnss", "dropout")],
        stride=PERIOD,
        each_look=lambda flight: flight.vehicle.time > 5 * SECOND and slam(flight),
    )
    assert flight.is_completed and worst(flight) < 0.3


def test_while_it_waits_for_the_first_pose_it_stays_at_the_start():
    settings = EstimatorSettings(enabled=True, external=ExternalSettings(required=True))
    scene = preflight(Settings(estimator=settings), vehicle=with_only("x500")).scene
    estimator = Estimator(scene.vehicle.sensors, scene.site, settings, 0.004)
    simulator, samples = Simulator(scene.vehicle), np.zeros(1, SAMPLES)
    for time in range(0, 9 * SECOND, TICK):
        imu, sensed = samples["imu"], simulator.sensors
        imu["fresh"], imu["rates"], imu["specific_force"] = True, sensed.gyro, sensed.accelerometer
        odometry = estimator.update(time, samples)["odometry"]
        simulator.step([0] * 4)
    assert estimator.is_waiting and not estimator.take_events()
    assert odometry["position"] == pytest.approx(scene.site.position, abs=0.01)
    assert abs(Rotation.from_quat(odometry["orientation"].copy()).as_rotvec()[2]) < 0.002
    estimator.add_external(sample_of(ORIGIN)._replace(time=time))
    estimator.update(time + TICK, samples)
    assert not estimator.is_waiting


def test_a_direct_flight_cannot_require_it():
    with pytest.raises(InputError, match="external/odometry is a ROS topic"):
        fly(estimator=True, parameters={"estimator.external.required": True})


def test_what_a_message_leaves_out_is_not_measured():
    bare = sample_of()
    assert bare.position_variance == pytest.approx([0.02**2] * 3)
    assert {*bare.attitude_variance, *bare.velocity_variance} == {UNMEASURED}
    assert sample_of(velocity=(0.1, 0, 0)).velocity_variance == pytest.approx([0.1**2] * 3)
    assert sample_of(ORIGIN).attitude_variance == pytest.approx([0.01**2] * 3)
    for mark in (-1, 9999, np.inf, np.nan):
        assert not sample_of(pose=[mark] * 6).has_position


def test_a_publisher_that_sets_no_stamp_is_heard_from_the_start():
    queue = ExternalQueue(0, lambda problem: None)
    assert [queue.add(sample_of(), 0, now) for now in (TICK, 2 * TICK)] == [0, 2 * TICK]


def test_the_queue_gives_the_newest_sample_that_is_due_and_names_bad_stamps():
    warnings, epoch = [], 5 * SECOND
    queue = ExternalQueue(epoch, warnings.append)
    stamps = (epoch - 1, epoch + 10, epoch + 20, epoch + 15, epoch + 90)
    kept = [queue.add(sample_of(), stamp, epoch) for stamp in stamps]
    assert kept == [None, epoch + 10, epoch + 20, None, epoch + 90]
    assert queue.take(epoch + 50).time == 20 and queue.take(epoch + 60) is None and not warnings
    assert queue.take(epoch + 2 * SECOND) is None and "2.00 s late" in warnings.pop()
    for now, stamp in ((8 * SECOND, 0), (9 * SECOND, 1_700_000_000 * SECOND)):
        assert queue.add(sample_of(), stamp, now) == now and "simulated time" in warnings.pop()
