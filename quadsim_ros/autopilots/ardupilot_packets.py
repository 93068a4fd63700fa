"""The packets of ArduPilot's JSON back end (libraries/SITL/SIM_JSON.cpp)."""

import json
import struct
from dataclasses import dataclass

from quadsim_ros.autopilots.frames import attitude_wxyz, to_frd, to_ned
from quadsim_ros.autopilots.link import BadPacketError, Instant
from quadsim_ros.formats.schema import Vector
from quadsim_ros.kernel import NANOSECONDS
from quadsim_ros.maths.vectors import clamp

# By the magic number that leads it: then frame rate, frame count, and the pulses in µs.
_LAYOUTS = {18458: struct.Struct("<HHI16H"), 29569: struct.Struct("<HHI32H")}
_STOPPED, _FULL = 1000, 2000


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


def write_state(clock: int, instant: Instant, imu: tuple[Vector, Vector]) -> bytes:
    """The reply to a frame, in north, east, down. `clock` is in ns; `imu` is as in Instant."""
    state = {
        "timestamp": clock / NANOSECONDS,
        "imu": {"gyro": to_frd(imu[0]), "accel_body": to_frd(imu[1])},
        "position": to_ned(instant.position),
        "velocity": to_ned(instant.velocity),
        "quaternion": attitude_wxyz(instant.orientation),
    }
    # It reads what lies between two newlines, and each value straight after its key's colon.
    return f"\n{json.dumps(state, separators=(',', ':'))}\n".encode()
