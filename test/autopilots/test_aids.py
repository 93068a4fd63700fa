"""The external pose and the range: from samples to the wire, and the parameters that go with it."""

import json
import math

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

pytest.importorskip("pymavlink")

from firmware_peers import Ardupilot, mavlink
from harness import wait_until

from quadsim_ros import load_vehicle
from quadsim_ros.autopilots import ardupilot_setup, px4_setup
from quadsim_ros.autopilots.ardupilot_link import ArdupilotLink
from quadsim_ros.autopilots.instant import ExternalPose, Instant, InstantReader
from quadsim_ros.autopilots.link import Listeners
from quadsim_ros.autopilots.px4_messages import Writer
from quadsim_ros.autopilots.sensor_notices import sensor_notices
from quadsim_ros.autopilots.tuning import by_name
from quadsim_ros.physics.readings import ODOMETRY
from quadsim_ros.sensors.registry import SAMPLES
from quadsim_ros.specs.settings import LinkSettings
from quadsim_ros.specs.world import Origin

ZERO = (0.0, 0.0, 0.0)
STILL = Instant(4_000_000, ZERO, ZERO, (0.0, 0.0, 0.0, 1.0), ZERO, imu=(ZERO, ZERO))
# Facing east, with the nose 60 degrees down.
POSE = ExternalPose(3_000_000, (3, 4, 10), (0, 0.5, 0, math.sqrt(0.75)), (1, 2, 3), (4, 5, 6))
MOVING = POSE._replace(velocity=(1, 2, 3), velocity_variance=(7, 8, 9), rates=(0.25, 0.5, 0.75))
POSE_WXYZ = [0.6124, 0.3536, -0.3536, 0.6124]
DIAGONAL = [0, 6, 11, 15, 18, 20]
INDOORS = {"mocap.present": True, "gnss.present": False}


def x500(keys):
    return load_vehicle("x500", {f"sensors.{key}": value for key, value in keys.items()})


def fields(message, names):
    return [getattr(message, name) for name in names.split()]


def parsed(packet):
    return {each.get_type(): each for each in mavlink.MAVLink(None).parse_buffer(packet)}


def told_px4(keys, **sensed):
    """What comes at the tick after the one at 8 ms, which has these samples."""
    writer = Writer(x500(keys).sensors, Origin(), with_truth=False)
    assert list(parsed(writer.write(8_000_000, STILL._replace(**sensed)))) == ["HIL_SENSOR"]
    news = parsed(writer.write(12_000_000, STILL))
    assert list(news)[-1] == "HIL_SENSOR"  # which moves the clock that stamps the others
    assert list(parsed(writer.write(16_000_000, STILL))) == ["HIL_SENSOR"]
    return news


def test_each_mounting_is_taken_out_of_the_samples():
    lever, angles = np.array([0.2, -0.1, 0.05]), [10, 30, 90]
    keys = {"vio.position": lever.tolist(), "vio.rpy_deg": angles, "magnetometer.rpy_deg": angles}
    mounting = Rotation.from_euler("xyz", angles, degrees=True)
    body = Rotation.from_euler("xyz", [0.3, -0.2, 2.0])
    velocity, rates, field = np.array([[1.0, 2, 3], [0.5, -1, 2], [10, 20, -40]])
    samples = np.zeros(1, SAMPLES)[0]
    vio, magnetometer = samples["vio"], samples["magnetometer"]
    vio["fresh"], vio["time"], magnetometer["fresh"] = True, 70, True
    vio["position"], vio["orientation"] = (3, 4, 5) + body.apply(lever), (body * mounting).as_quat()
    vio["velocity"] = mounting.inv().apply(velocity + np.cross(rates, lever))
    vio["rates"], magnetometer["field"] = mounting.inv().apply([rates, field])

    instant = InstantReader(x500(keys).sensors).read(100, 4, samples, np.zeros(1, ODOMETRY)[0])
    pose = instant.pose
    assert instant.magnetic_field == pytest.approx(field) and instant.distance is None
    assert pose.age == 30 and pose.position == pytest.approx((3, 4, 5))
    assert (Rotation.from_quat(pose.orientation) * body.inv()).magnitude() < 1e-9
    assert [*pose.velocity, *pose.rates] == pytest.approx([*velocity, *rates])
    variances = pose.position_variance[0], pose.attitude_variance[1], pose.velocity_variance[2]
    assert np.sqrt(variances) == pytest.approx([0.005, math.radians(0.3), 0.03])


def test_motion_capture_goes_before_odometry_even_while_it_is_hidden():
    reader = InstantReader(x500({"mocap.present": True, "vio.present": True}).sensors)
    samples, truth = np.zeros(1, SAMPLES)[0], np.zeros(1, ODOMETRY)[0]
    samples["vio"]["fresh"] = True
    assert reader.read(0, 4, samples, truth).pose is None
    samples["mocap"]["fresh"] = True
    assert reader.read(0, 4, samples, truth).pose.velocity is None


def test_px4_gets_the_pose_in_its_own_frames():
    told = told_px4(INDOORS, pose=MOVING)["ODOMETRY"]
    assert fields(told, "time_usec frame_id child_frame_id estimator_type") == [5000, 1, 12, 2]
    assert fields(told, "x y z vx vy vz") == [4, 3, -10, 1, -2, -3]
    assert fields(told, "rollspeed pitchspeed yawspeed") == [0.25, -0.5, -0.75]
    assert told.q == pytest.approx(POSE_WXYZ, abs=1e-4)
    assert np.take(told.pose_covariance, DIAGONAL).tolist() == [2, 1, 3, 4, 5, 6]
    assert np.take(told.velocity_covariance, DIAGONAL[:3]).tolist() == [7, 8, 9]
    assert math.isnan(told_px4(INDOORS, pose=POSE)["ODOMETRY"].vx)


@pytest.mark.parametrize(
    ("distance", "wanted"), [(1.234, [123, 100]), (math.inf, [801, 1]), (-math.inf, [0, 1])]
)
def test_px4_gets_the_range_in_centimetres_and_no_signal_beyond_its_limits(distance, wanted):
    keys = {"range.min_range": 0.2, "range.max_range": 8, "range.noise": 0.03}
    told = told_px4(keys, distance=distance)["DISTANCE_SENSOR"]
    assert fields(told, "min_distance max_distance covariance") == [20, 800, 9]
    assert fields(told, "current_distance signal_quality") == wanted


@pytest.mark.parametrize(
    ("rpy_deg", "for_px4", "pitch_deg", "for_ardupilot"),
    [
        ([0, 0, 0], 25, 0, 25),  # down
        ([0, -30, 0], 25, 30, 100),  # down and ahead
        ([0, -90, 0], 0, 0, 0),  # ahead
        ([0, 90, 0], 12, 0, 4),  # back
        ([90, 0, 0], 6, 0, 6),  # left
        ([180, 0, 0], 24, 0, 24),  # up
        ([40, 0, 0], 100, 0, 100),
    ],
)
def test_the_range_finders_direction(rpy_deg, for_px4, pitch_deg, for_ardupilot):
    keys = {"range.rpy_deg": rpy_deg, "range.position": [0.1, 0.2, -0.3]}
    told = told_px4(keys, distance=1.0)["DISTANCE_SENSOR"]
    px4, copter = (by_name(s.parameters(x500(keys), 9.81)) for s in (px4_setup, ardupilot_setup))
    assert (told.orientation, int(copter["RNGFND1_ORIENT"])) == (for_px4, for_ardupilot)
    assert math.degrees(float(px4["EKF2_RNG_PITCH"])) == pytest.approx(pitch_deg, abs=1e-3)
    ray = Rotation.from_euler("xyz", rpy_deg, degrees=True).apply([0, 0, -1]) * [1, -1, -1]
    turn = Rotation.from_quat(np.roll(told.quaternion, -1))
    assert turn.apply([1, 0, 0]) == pytest.approx(ray, abs=1e-6)
    for values, name in ((px4, "EKF2_RNG_POS_"), (copter, "RNGFND1_POS_")):
        assert [values[name + axis] for axis in "XYZ"] == ["0.1", "-0.2", "0.3"]


@pytest.fixture
def ardupilot():
    """Configures a link, and gives its peer and a function that passes it one instant."""
    dropped = []
    link = ArdupilotLink(LinkSettings(port=0), Listeners(print, print, dropped.append))
    peer = Ardupilot(link.port)

    def exchange(**sensed):
        peer.send()
        peer.count += 1
        wait_until(lambda: link.answer(0.1))
        link.send(STILL._replace(**sensed))
        return peer.receive()

    def configure(keys):
        link.configure(x500(keys), Origin())
        exchange()
        return peer, exchange

    yield configure
    link.close()
    peer.socket.close()
    assert not dropped


def test_ardupilot_gets_the_pose_and_the_origin_on_the_serial_port_that_has_called(ardupilot):
    peer, exchange = ardupilot(INDOORS)
    with peer.open_serial_port() as port:
        exchange(pose=POSE)
        origin, told = parsed(port.recv(4096)).values()
        assert fields(origin, "latitude longitude") == [520_000_000, 40_000_000]
        assert 10 <= origin.altitude < 20  # mm: at 0 cm its height runs away
        assert fields(told, "usec x y z") == [5000, 4, 3, -10]
        assert np.degrees(fields(told, "roll pitch yaw")) == pytest.approx([0, -60, 90], abs=1e-4)
        exchange(pose=MOVING)
        (told,) = parsed(port.recv(4096)).values()
        assert fields(told, "time_usec frame_id child_frame_id") == [9000, 20, 12]
        assert fields(told, "x y z vx vy vz") == [4, 3, -10, 1, -2, -3]


def test_ardupilots_range_holds_between_samples_and_ends_in_a_dropout(ardupilot):
    _, exchange = ardupilot({"range.max_range": 8})
    readings = [exchange(distance=each)["rng_1"] for each in (math.inf, -math.inf, 2.5)]
    assert readings == [9, 0, 2.5]
    later = [exchange()["rng_1"] for _ in range(31)]  # three periods of 40 ms, and a tick
    assert json.dumps(later[-2:]) == "[2.5, NaN]"
    assert "rng_1" not in ardupilot({"range.present": False})[1]()


@pytest.mark.parametrize(
    ("keys", "px4", "copter"),
    [
        (
            {},
            "EKF2_EV_CTRL=0 EKF2_GPS_CTRL=5 EKF2_HGT_REF=0 SYS_HAS_GPS=1 EKF2_RNG_CTRL=0",
            "VISO_TYPE=None GPS1_TYPE=None RNGFND1_TYPE=100 SURFTRAK_MODE=0",
        ),
        (
            INDOORS | {"magnetometer.present": False, "barometer.present": False},
            "EKF2_EV_CTRL=11 EKF2_EV_DELAY=12 EKF2_HGT_REF=3 EKF2_GPS_CTRL=0 SYS_HAS_GPS=0 "
            "SYS_HAS_MAG=0 SYS_HAS_BARO=0",
            "EK3_SRC1_POSXY=6 EK3_SRC1_VELXY=0 EK3_SRC1_YAW=6 VISO_DELAY_MS=10 GPS1_TYPE=0 "
            "SIM_GPS1_ENABLE=0 COMPASS_ENABLE=0",
        ),
        (
            {"vio.latency": 0.22, "gnss.present": False},
            "EKF2_EV_CTRL=15 EKF2_EV_DELAY=220 EKF2_DELAY_MAX=220 EKF2_MAG_TYPE=5 SYS_HAS_MAG=1",
            "EK3_SRC1_VELXY=6 VISO_DELAY_MS=220",
        ),
        (
            {"vio.present": True},
            "EKF2_EV_CTRL=7 EKF2_GPS_CTRL=5 EKF2_MAG_TYPE=0",
            "EK3_SRC1_POSXY=None EK3_SRC1_YAW=None EK3_SRC2_POSXY=6 GPS1_TYPE=None",
        ),
        ({"gnss.present": False}, "EKF2_EV_CTRL=15 EKF2_EV_DELAY=100", "VISO_DELAY_MS=100"),
    ],
)
def test_the_parameters_follow_the_sensors(keys, px4, copter):
    for setup, wanted in ((px4_setup, px4), (ardupilot_setup, copter)):
        values = by_name(setup.parameters(x500(keys), 9.81))
        names = (pair.partition("=")[0] for pair in wanted.split())
        assert " ".join(f"{name}={values.get(name)}" for name in names) == wanted


def test_px4s_printed_parameters_replace_all_those_of_an_earlier_vehicle():
    indoors, outdoors = (px4_setup.parameters(x500(keys), 9.81) for keys in (INDOORS, {}))
    assert indoors.keys() == outdoors.keys()


def test_the_printed_commands_follow_the_sensors():
    for keys in (INDOORS, {}):
        arguments = x500(keys), 9.81, Origin(), 2, "127.0.0.1"
        px4, copter = (setup.instructions(*arguments) for setup in (px4_setup, ardupilot_setup))
        assert ("commander set_ekf_origin 52.0 4.0 0.0" in px4) == bool(keys)
        assert ("--serial5 udpclient:127.0.0.1:9022" in copter) == bool(keys)


@pytest.mark.parametrize(
    ("autopilot", "stated", "overrides", "wanted"),
    [
        ("px4", INDOORS | {"magnetometer.present": False, "barometer.present": False}, {}, ""),
        ("ardupilot", INDOORS | {"magnetometer.present": False}, {}, ""),
        ("px4", {"gnss.present": False}, {}, "needs poses on external/odometry"),
        ("px4", {"magnetometer.present": False}, {}, "no heading"),
        ("px4", {}, INDOORS, "SYS_HAS_GPS 0"),
        ("ardupilot", {}, INDOORS, "turn that off in the firmware"),
        ("ardupilot", {"mocap.latency": 0.28}, {}, "at most 0.25 s"),
    ],
)
def test_only_what_the_set_up_leaves_open_gets_a_notice(autopilot, stated, overrides, wanted):
    notices = list(sensor_notices(autopilot, x500(stated), x500(stated | overrides)))
    assert [wanted in notice for notice in notices] == [True] * bool(wanted)
