"""Packets are read as they were packed, and any bytes give throttles or a drop."""

import contextlib
import json
import struct

import pytest
from fuzzing import seeded
from hypothesis import given
from hypothesis import strategies as st

from quadsim_ros.autopilots.ardupilot_packets import read_servos, write_state
from quadsim_ros.autopilots.betaflight.packets import read_throttles
from quadsim_ros.autopilots.instant import ExternalPose, Instant
from quadsim_ros.autopilots.link import BadPacketError
from quadsim_ros.specs.sensors import Sensors
from quadsim_ros.specs.world import Origin

VECTORS = st.tuples(*[st.floats(-1e5, 1e5)] * 3)
INSTANTS = st.builds(
    Instant,
    span=st.integers(10_000, 10**8),
    position=VECTORS,
    velocity=VECTORS,
    orientation=st.just((0.0, 0.6, 0.0, 0.8)),
    rates=VECTORS,
    imu=st.tuples(VECTORS, VECTORS),
    magnetic_field=st.none(),
    pressure=st.none() | st.floats(0, 2e5),
    fix=st.none() | st.tuples(st.tuples(*[st.floats(-90, 90)] * 3), VECTORS),
    distance=st.none() | st.floats(),
    pose=st.none()
    | st.builds(
        ExternalPose,
        *(st.integers(0, 10**9), VECTORS, st.just((0.0, 0.6, 0.0, 0.8))),
        **dict.fromkeys(("position_variance", "attitude_variance", "velocity_variance"), VECTORS),
        velocity=st.none() | VECTORS,
        rates=VECTORS,
    ),
)


def exactly(count, elements):
    return st.lists(elements, min_size=count, max_size=count)


def are_throttles(values):
    return all(0 <= value <= 1 for value in values)


def packets(head, size):
    """Anything, and what has the right beginning and length."""
    return st.binary() | st.binary(min_size=size, max_size=size).map(lambda rest: head + rest)


@pytest.fixture
def px4():
    pytest.importorskip("pymavlink")
    from quadsim_ros.autopilots import px4_messages

    return px4_messages


def controls_packet(px4, values):
    message = px4.mavlink.MAVLink_hil_actuator_controls_message(1, values, 128, 1)
    return bytes(message.pack(px4.mavlink.MAVLink(None)))


@seeded(50)
@given(st.lists(st.integers(1000, 2000), min_size=1, max_size=16))
def test_betaflight_pulses_become_throttles(pulses):
    packet = struct.pack("<H2x16f", len(pulses), *pulses, *[0] * (16 - len(pulses)))
    assert read_throttles(packet) == pytest.approx([(pulse - 1000) / 1000 for pulse in pulses])


@seeded(100)
@given(
    packets(b"\4\0", 66)
    | exactly(16, st.floats(width=32)).map(lambda v: struct.pack("<H2x16f", 1, *v))
)
def test_any_bytes_from_betaflight_are_throttles_or_dropped(packet):
    with contextlib.suppress(BadPacketError):
        assert are_throttles(read_throttles(packet))


@seeded(50)
@given(st.integers(0, 2**32 - 1), exactly(32, st.integers(1000, 2000)), st.booleans())
def test_ardupilot_pulses_become_throttles(count, pulses, wide):
    magic, pulses = (29569, pulses) if wide else (18458, pulses[:16])
    servos = read_servos(struct.pack(f"<HHI{len(pulses)}H", magic, 400, count, *pulses))
    assert (servos.count, servos.throttles) == (count, [(p - 1000) / 1000 for p in pulses])


@seeded(100)
@given(packets(struct.pack("<H", 18458), 38))
def test_any_bytes_from_ardupilot_are_throttles_or_dropped(packet):
    with contextlib.suppress(BadPacketError):
        assert are_throttles(read_servos(packet).throttles)


@seeded(30)
@given(INSTANTS)
def test_ardupilot_is_told_the_state_to_the_last_bit(instant):
    state, (east, north, up) = json.loads(write_state(0, instant, instant.imu)), instant.position
    assert state["position"] == [north, east, -up]


@seeded(40)
@given(st.lists(exactly(16, st.floats(0, 1, width=32)), max_size=3), st.integers(1, 100))
def test_px4s_stream_reads_the_same_however_it_is_cut(px4, sent, size):
    stream, reader = b"".join(controls_packet(px4, values) for values in sent), px4.Reader()
    cuts = (stream[start : start + size] for start in range(0, len(stream), size))
    assert [controls.throttles for cut in cuts for controls in reader.read(cut)] == sent


@seeded(100)
@given(exactly(16, st.floats(width=32)), st.binary(), st.integers(0, 100), st.integers(0, 100))
def test_any_bytes_from_px4_are_throttles_or_dropped(px4, values, noise, start, end):
    packet = controls_packet(px4, values)
    for message in px4.Reader().read(packet + packet[:start] + noise + packet[end:] + packet):
        assert isinstance(message, BadPacketError) or are_throttles(message.throttles)


@seeded(30)
@given(st.lists(INSTANTS, min_size=2, max_size=2))
def test_any_state_fits_px4s_messages(px4, instants):
    writer, parser = px4.Writer(Sensors(), Origin()), px4.mavlink.MAVLink(None)
    for instant in instants:
        last = parser.parse_buffer(writer.write(4_000_000, instant))[-1]
        assert (last.get_type(), last.time_usec) == ("HIL_SENSOR", 4000)
