"""The packets of ArduPilot's JSON back end (libraries/SITL/SIM_JSON.cpp)."""

import json
import struct
from dataclasses import dataclass

from quadsim_ros.autopilots.frames import attitude_wxyz, to_frd, to_ned
from quadsim_ros.autopilots.instant import Instant
from quadsim_ros.autopilots.link import BadPacketError
from quadsim_ros.formats.schema import Vector
from quadsim_ros.kernel import NANOSECONDS
from quadsim_ros.maths.vectors import clamp

# By the magic number that leads it: then frame rate, frame count, and the pulses in µs.
_LAYOUTS = {18458: struct.Struct("<HHI16H"), 29569: struct.Struct("<HHI32H")}
_STOPPED, _FULL = 1000, 2000
_MAVLINK_OVERHEADS = {0xFE: 8, 0xFD: 12}  # bytes beside the payload, by the first of them


@dataclass(frozen=True)
class Servos:
    """One frame from ArduPilot: its number, and a throttle from 0 to 1 for each output."""

    count: int
    throttles: list[float]


def read_servos(packet: bytes) -> Servos:
    """Decode a frame of 16 or 32 outputs. Raises BadPacketError for anything else."""
    layout = _LAYOUTS.get(int.from_bytes(packet[:2], "little"))
    if layout is None:
        raise BadPacketError(f"its {len(packet)} bytes do not begin with ArduPilot's magic number")
    if len(packet) != layout.size:
        raise BadPacketError(f"it has {len(packet)} bytes, and not {layout.size}")
    _, _, count, *pulses = layout.unpack(packet)
    return Servos(count, [clamp((p - _STOPPED) / (_FULL - _STOPPED), 0.0, 1.0) for p in pulses])


def is_from_serial_port(packet: bytes) -> bool:
    """Whether it is MAVLink, or the bytes with which such a port first wakes a radio."""
    if packet and not packet.strip(b"0 "):
        return True
    return len(packet) > 1 and _MAVLINK_OVERHEADS.get(packet[0]) == len(packet) - packet[1]


def write_state(
    clock: int, instant: Instant, imu: tuple[Vector, Vector], distance: float | None = None
) -> bytes:
    """The reply to a frame, in north, east, down. `clock` is in ns; `imu` is as in Instant.

    `distance` is in m: NaN while the range finder is silent, and None if there is none.
    """
    state = {
        "timestamp": clock / NANOSECONDS,
        "imu": {"gyro": to_frd(imu[0]), "accel_body": to_frd(imu[1])},
        "position": to_ned(instant.position),
        "velocity": to_ned(instant.velocity),
        "quaternion": attitude_wxyz(instant.orientation),
    }
    if distance is not None:
        state["rng_1"] = distance
    # It reads what lies between two newlines, and each value straight after its key's colon.
    return f"\n{json.dumps(state, separators=(',', ':'))}\n".encode()
