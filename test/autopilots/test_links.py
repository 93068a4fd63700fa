"""Each link on a real socket, without ROS."""

import math
import select

import pytest
from harness import wait_until

pytest.importorskip("pymavlink")

from firmware_peers import Ardupilot, Px4

from quadsim_ros import load_vehicle
from quadsim_ros.autopilots.ardupilot_link import ArdupilotLink
from quadsim_ros.autopilots.instant import Instant
from quadsim_ros.autopilots.link import Listeners
from quadsim_ros.autopilots.px4_link import Px4Link
from quadsim_ros.errors import InputError
from quadsim_ros.specs.settings import LinkSettings
from quadsim_ros.specs.world import Origin

# Facing east, with the nose 60 degrees down.
DIVING = Instant(
    span=4_000_000,
    position=(3.0, 4.0, 10.0),
    velocity=(-1.0, 1.0, 3.0),
    orientation=(0.0, 0.5, 0.0, math.sqrt(0.75)),
    rates=(0.1, 0.2, 0.3),
    imu=((0.4, 0.5, 0.6), (1.0, 2.0, 9.0)),
    magnetic_field=(10e-6, 20e-6, -40e-6),
    pressure=100_000.0,
    fix=((52.5, -4.25, 12.345), (-1.0, 1.0, 3.0)),
    distance=11.5,
)
DIVING_WXYZ = [0.6124, 0.3536, -0.3536, 0.6124]  # yaw 90, pitch -60 degrees


class Bench:
    def __init__(self, link_class, peer_class, vehicle):
        self.connected, self.lost, self.dropped = [], [], []
        listeners = Listeners(self.connected.append, self.lost.append, self.dropped.append)
        self.link = link_class(LinkSettings(port=0), listeners)
        self.link.configure(load_vehicle(vehicle), Origin())
        self.peer = peer_class(self.link.port)

    def until(self, condition):
        return wait_until(condition, pause=lambda: self.link.receive(0.02))

    def answer(self):
        return self.until(self.link.take_throttles)

    def exchange(self, instant, *throttles, **options):
        self.link.send(instant)
        self.until(lambda: self.link.is_connected)
        news = self.peer.sense()
        self.peer.command(throttles, **options)
        self.link.receive(1.0)
        return news, self.answer()


@pytest.fixture
def bench():
    made = []

    def make(link_class, peer_class, vehicle="rp1"):
        made.append(Bench(link_class, peer_class, vehicle))
        return made[-1]

    yield make
    for one in made:
        one.link.close()
        one.peer.socket.close()


def fields(message, names):
    return [getattr(message, name) for name in names.split()]


def test_px4_gets_its_own_frames_and_units(bench):
    px4 = bench(Px4Link, Px4)
    news, _ = px4.exchange(DIVING)
    imu, fix, truth = (news[f"HIL_{kind}"] for kind in ("SENSOR", "GPS", "STATE_QUATERNION"))
    assert fields(imu, "time_usec id fields_updated") == [4000, 0, 0x1BFF]
    assert fields(imu, "xacc yacc zacc xgyro ygyro zgyro xmag ymag zmag abs_pressure") == (
        pytest.approx([1, -2, -9, 0.4, -0.5, -0.6, 0.1, -0.2, 0.4, 1000])
    )
    assert fields(fix, "fix_type lat lon alt") == [3, 525_000_000, -42_500_000, 12_345]
    assert fields(fix, "vn ve vd vel cog eph epv") == [100, -100, -300, 141, 31_500, 113, 150]
    assert truth.attitude_quaternion == pytest.approx(DIVING_WXYZ, abs=1e-4)
    assert fields(truth, "rollspeed pitchspeed yawspeed") == pytest.approx([0.1, -0.2, -0.3])
    assert fields(truth, "lat lon alt vx vy vz") == pytest.approx(
        [520_000_359, 40_000_437, 10_000, 100, -100, -300], abs=1
    )

    struck = ((99.0, 0.0, 0.0), (0.0, 0.0, 900.0))
    sparse = DIVING._replace(imu=struck, magnetic_field=None, pressure=None, fix=None)
    news, _ = px4.exchange(sparse._replace(velocity=(-1.0, 1.0, 3.004)))
    assert "HIL_GPS" not in news and news["HIL_STATE_QUATERNION"].zacc == -1000
    assert fields(news["HIL_SENSOR"], "time_usec fields_updated xgyro zacc") == pytest.approx(
        [8000, 0x3F, 34.906, -156.90], abs=0.01
    )


def test_px4_never_gets_a_steady_value_from_an_ideal_sensor(bench):
    px4 = bench(Px4Link, Px4, "rp1_ideal")
    samples = [px4.exchange(DIVING)[0]["HIL_SENSOR"] for _ in range(100)]
    # The steps in which PX4 keeps each of them.
    for name, true, step in (
        *(("zacc", -9, 0.0048), ("xgyro", 0.4, 0.0011)),
        *(("ymag", -0.2, 1e-6), ("abs_pressure", 1000, 1e-4)),
    ):
        values = [getattr(sample, name) for sample in samples]
        assert len({int(value / step) for value in values}) >= 4
        assert sum(values) / 100 == pytest.approx(true, abs=1e-3)


def test_px4s_motors_are_clamped_and_stop_when_it_is_disarmed(bench):
    px4 = bench(Px4Link, Px4)
    assert px4.exchange(DIVING, 0.25, 7.0, -1.0, math.nan)[1] == [0.25, 1, 0, 0]
    assert px4.exchange(DIVING, 0.5, 0.5, 0.5, 0.5, armed=False)[1] == [0, 0, 0, 0]


def test_px4_is_waited_for_only_when_it_can_answer(bench):
    px4 = bench(Px4Link, Px4)
    for _ in range(3):  # it boots
        px4.link.send(DIVING)
        assert px4.answer() == [0, 0, 0, 0]
    assert [px4.peer.sense()["HIL_SENSOR"].time_usec for _ in range(3)] == [4000, 8000, 12000]
    px4.exchange(DIVING, 0.5)
    px4.link.send(DIVING._replace(imu=None))
    assert px4.answer() == [0.5, 0, 0, 0]
    px4.link.send(DIVING)
    px4.link.receive(0.05)
    assert px4.link.take_throttles() is None


@pytest.mark.parametrize(
    "spoil",
    [lambda p: p[:20], lambda p: p[:20] + b"\x55" + p[21:], lambda p: b"noise"],
    ids=["short", "checksum", "noise"],
)
def test_a_spoilt_answer_of_px4_is_counted_and_the_motors_hold(bench, spoil):
    px4 = bench(Px4Link, Px4)
    px4.exchange(DIVING, 0.5)
    px4.link.send(DIVING)
    px4.peer.sense()
    px4.peer.socket.sendall(spoil(px4.peer.packet([0.75])))
    assert px4.answer() == [0.5, 0, 0, 0] and len(px4.dropped) == 1
    assert px4.exchange(DIVING, 0.25)[1] == [0.25, 0, 0, 0]


def test_ardupilot_gets_its_own_frames_in_text_that_it_can_parse(bench):
    ardupilot = bench(ArdupilotLink, Ardupilot)
    ardupilot.link.send(DIVING)
    ardupilot.peer.send([1250, 2100, 0, 1000], channels=32)
    assert ardupilot.answer() == [0.25, 1, 0, 0]
    ardupilot.link.send(DIVING)
    assert ardupilot.peer.receive() == {
        "timestamp": 0.004,
        "imu": {"gyro": [0.4, -0.5, -0.6], "accel_body": [1, -2, -9]},
        "position": [4, 3, -10],
        "velocity": [1, -1, -3],
        "quaternion": pytest.approx(DIVING_WXYZ, abs=1e-4),
        "rng_1": 11.5,
    }
    text = ardupilot.peer.text
    assert text[0] == text[-1] == "\n" and text.count("\n") == 2 and " " not in text


def test_ardupilots_resends_do_not_step_and_a_lower_count_is_a_restart(bench):
    ardupilot = bench(ArdupilotLink, Ardupilot)
    link, peer = ardupilot.link, ardupilot.peer
    link.send(DIVING)
    for count, timestamp in ((5, 0.004), (6, 0.008), (0, 0.004)):
        peer.count = count
        peer.send([1500])
        assert ardupilot.answer() == [0.5, 0, 0, 0]
        peer.send([1500])  # before the reply is made, as in a pause
        link.send(DIVING)
        assert peer.receive()["timestamp"] == timestamp
        assert not select.select([peer.socket], [], [], 0)[0]
        peer.send([1500])  # as if the reply was lost
        link.receive(1.0)
        assert peer.receive()["timestamp"] == timestamp and link.take_throttles() is None
    assert ["restarted" in text for text in ardupilot.connected] == [False, True]


def test_a_silent_ardupilot_is_lost_and_goes_on_where_it_was(bench, monkeypatch):
    ardupilot = bench(ArdupilotLink, Ardupilot)
    link, peer = ardupilot.link, ardupilot.peer
    for peer.count, timestamp in enumerate((0.004, 0.008)):
        peer.send([1500])
        ardupilot.answer()
        link.send(DIVING)
        assert peer.receive()["timestamp"] == timestamp and link.is_connected
        with monkeypatch.context() as impatient:
            impatient.setattr("quadsim_ros.autopilots.ardupilot_link._LOST_AFTER", 0.01)
            ardupilot.until(lambda: not link.is_connected)
    assert len(ardupilot.lost) == len(ardupilot.connected) == 2


def test_ardupilots_spoilt_packets_are_counted_and_start_nothing(bench):
    ardupilot = bench(ArdupilotLink, Ardupilot)
    ardupilot.link.send(DIVING)
    magic = (18458).to_bytes(2, "little")
    for packet in (b"", magic + bytes(37), magic + bytes(70), bytes(40)):
        ardupilot.peer.socket.send(packet)
    ardupilot.until(lambda: len(ardupilot.dropped) == 4)
    assert ardupilot.link.take_throttles() is None and not ardupilot.link.is_connected


@pytest.mark.parametrize("link_class", [Px4Link, ArdupilotLink])
def test_a_link_listens_on_loopback_and_refuses_a_port_that_is_taken(link_class):
    listeners = Listeners(print, print, print)
    first = link_class(LinkSettings(port=0), listeners)
    assert first.host == "127.0.0.1"
    with pytest.raises(InputError, match=r"set another \w+\.instance"):
        link_class(LinkSettings(port=first.port), listeners)
    first.close()
