"""The UDP packets, and the signs that each version expects in them."""

import math
import struct
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import pymap3d

from quadsim_ros.autopilots.frames import attitude_wxyz, to_frd, to_ned
from quadsim_ros.autopilots.link import BadPacketError
from quadsim_ros.formats.schema import Vector
from quadsim_ros.maths.quaternions import Quaternion
from quadsim_ros.specs.settings import BetaflightVersion
from quadsim_ros.specs.world import Origin

_STATE = struct.Struct("<18d")
_CHANNELS = struct.Struct("<d16H")
# Port 9002 has motors too, but only four, and in an order that varies by version.
_PULSES = struct.Struct("<H2x16f")
_LONGEST_PULSE = 2500.0  # us


class Ports(NamedTuple):
    """The UDP ports of one firmware. It sends to the first two, and listens on the others."""

    motors: int
    echo: int  # it sends here after half a second without a state that it could use
    state: int
    channels: int


def ports_of(instance: int) -> Ports:
    """The ports of that instance of the firmware."""
    return Ports(*(port + 10 * instance for port in (9001, 9002, 9003, 9004)))


@dataclass(frozen=True)
class State:
    """One tick in our frames and SI units. Rates and specific force are in the body's axes."""

    rates: Vector
    specific_force: Vector
    orientation: Quaternion
    velocity: Vector  # in the world
    position: Vector
    pressure: float


def state_packet(
    version: BetaflightVersion, time: float, state: State, origin: Origin, start: Vector
) -> bytes:
    """Encode a state, in that version's frames. `start` is the position of the first fix."""
    # Both versions negate every axis, and work in forward, left, up.
    force = [-part for part in state.specific_force]
    if version == "4.5.5":
        rates, attitude = to_frd(state.rates), attitude_wxyz(state.orientation)
        velocity, place = to_ned(state.velocity), to_ned(state.position)
    else:
        (roll, pitch, yaw), (x, y, z, w) = state.rates, state.orientation
        rates, attitude = (roll, -pitch, yaw), (w, x, -y, -z)
        velocity, place = state.velocity, _mirrored_place(state.position, origin, start)
    return _STATE.pack(time, *rates, *force, *attitude, *velocity, *place, state.pressure)


def _mirrored_place(position: Vector, origin: Origin, start: Vector) -> Vector:
    """The firmware mirrors each fix about its first, to undo a fault of Gazebo's."""
    east, north = 2 * start[0] - position[0], 2 * start[1] - position[1]
    latitude, longitude, altitude = pymap3d.enu2geodetic(
        east, north, position[2], origin.latitude_deg, origin.longitude_deg, origin.altitude
    )
    return longitude, latitude, altitude


def channels_packet(time: float, channels: Sequence[int]) -> bytes:
    """Encode the receiver's pulses, in us. Channels that are not given are low."""
    return _CHANNELS.pack(time, *channels, *[1000] * (16 - len(channels)))


def read_throttles(packet: bytes) -> list[float]:
    """Decode each motor's throttle, 0 to 1, in the mixer's order. Raises BadPacketError."""
    if len(packet) != _PULSES.size:
        raise BadPacketError(
            f"it has {len(packet)} bytes, and the motors' packet has {_PULSES.size}"
        )
    count, *pulses = _PULSES.unpack(packet)
    if not 1 <= count <= len(pulses):
        raise BadPacketError(f"it counts {count} motors")
    if not all(math.isfinite(pulse) and 0 <= pulse <= _LONGEST_PULSE for pulse in pulses[:count]):
        raise BadPacketError(f"a pulse is not between 0 and {_LONGEST_PULSE:g} us")
    return [min(max(pulse / 1000 - 1, 0.0), 1.0) for pulse in pulses[:count]]
