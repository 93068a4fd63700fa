"""Small conversions between ROS messages and plain values, and the checks on what comes in."""

import json
import math
from collections.abc import Iterable, Sequence
from typing import Any

from builtin_interfaces.msg import Time
from std_msgs.msg import Header

from quadsim_ros.events import Event
from quadsim_ros.formats.schema import Vector
from quadsim_ros.kernel import NANOSECONDS, Record
from quadsim_ros.maths.quaternions import Quaternion, normalised, to_world
from quadsim_ros.stack.frames import rotor_names

_LARGEST = 1e12  # beyond any flight, and safe to square
_WALL_TIME = 10**9 * NANOSECONDS  # the year 2001, or 31 years of flight


class BadMessageError(ValueError):
    """The message is dropped with a warning, and the node flies on."""


def to_stamp(time: int) -> Time:
    """A Time message from nanoseconds."""
    return Time(sec=time // NANOSECONDS, nanosec=time % NANOSECONDS)


def from_stamp(stamp: Any) -> int:
    """Nanoseconds of a Time or a Duration."""
    return int(stamp.sec * NANOSECONDS + stamp.nanosec)


def header(time: int, frame: str = "") -> Header:
    """A Header stamped `time`, in ns."""
    return Header(stamp=to_stamp(time), frame_id=frame)


def set_xyz(target: Any, values: Sequence[float]) -> None:
    """Write three floats into a Point or a Vector3."""
    target.x, target.y, target.z = values


def set_xyzw(target: Any, values: Sequence[float]) -> None:
    """Write four floats, with w last, into a Quaternion message."""
    target.x, target.y, target.z, target.w = values


def check_finite(values: Iterable[float]) -> None:
    """Refuse NaN, infinity, and numbers too large to square safely."""
    if not sum(map(abs, values)) < _LARGEST:
        raise BadMessageError("it holds NaN, infinity or an absurdly large number")


def check_simulation_time(stamp: int) -> None:
    """Refuse a stamp, in ns, that is so late that it must be wall time."""
    if stamp >= _WALL_TIME:
        raise BadMessageError("its stamp is wall time, so it is not from this simulation")


def json_object(text: str) -> dict[str, Any]:
    """Parse the text, and refuse anything but a JSON object."""
    try:
        content = json.loads(text)
    except (ValueError, RecursionError):
        content = None
    if not isinstance(content, dict):
        raise BadMessageError("it is no JSON object")
    return content


def check_world_frame(message: Any, world: str, alternative: str = "") -> None:
    """Refuse a frame other than the world's, none, or `map`, which Nav2 and RViz send."""
    check_frame(message.header.frame_id, world, alternative)


def check_frame(frame: str, world: str, alternative: str = "") -> None:
    """The same, for a frame's name."""
    if frame not in ("", world, "map"):
        raise BadMessageError(f'unknown frame "{frame}"; use "{world}"{alternative}')


def xyz(source: Any) -> Vector:
    """A Point or a Vector3 as a tuple, checked to be finite."""
    values = (source.x, source.y, source.z)
    check_finite(values)
    return values


def xyzw(source: Any) -> Quaternion:
    """A Quaternion message as a unit tuple with w last, checked to be finite."""
    values = (source.x, source.y, source.z, source.w)
    check_finite(values)
    return unit(values)


def unit(values: Sequence[float]) -> Quaternion:
    """The quaternion normalised. A zero one is refused."""
    x, y, z, w = values
    length = math.hypot(x, y, z, w)
    if length < 1e-6:
        raise BadMessageError("its quaternion is zero; no rotation is w = 1")
    # One that is already unit passes untouched, as it does in the direct loop.
    return (x, y, z, w) if abs(length - 1) < 1e-9 else normalised((x, y, z, w))


def motion_in(odometry: Any) -> tuple[Quaternion, Vector, Vector]:
    """An Odometry's orientation, velocity and position, all in the world frame."""
    orientation = xyzw((pose := odometry.pose.pose).orientation)
    return orientation, to_world(orientation, xyz(odometry.twist.twist.linear)), xyz(pose.position)


def rotor_order(message: Any, field: str, count: int) -> Sequence[int]:
    """Where each rotor's value is in a JointState; its `name`, if given, says which is which."""
    if (given := len(getattr(message, field))) != count:
        raise BadMessageError(f"{field} has {given} values, for {count} rotors")
    names = rotor_names(count)
    if not getattr(message, "name", None):  # Actuators has none
        return range(count)
    if sorted(message.name) != sorted(names):
        raise BadMessageError(f"name must be empty, or list rotor0 to {names[-1]} once each")
    return [message.name.index(name) for name in names]


def per_rotor(message: Any, field: str, count: int) -> list[float]:
    """A field of a JointState or an Actuators in the rotors' order, checked to be finite."""
    values = [getattr(message, field)[index] for index in rotor_order(message, field, count)]
    if not all(map(math.isfinite, values)):
        raise BadMessageError(f"{field} holds NaN or infinity")
    return values


def write_odometry(odometry: Record, message: Any) -> None:
    """Copy a record's pose and body-frame twist into an Odometry, leaving the covariances."""
    pose, twist = message.pose.pose, message.twist.twist
    set_xyz(pose.position, odometry["position"].tolist())
    set_xyzw(pose.orientation, odometry["orientation"].tolist())
    set_xyz(twist.linear, odometry["velocity_body"].tolist())
    set_xyz(twist.angular, odometry["rates"].tolist())


def read_values(message: Any, *required: str) -> dict[str, str]:
    """The key-value pairs of all a DiagnosticArray's entries. Refuses one that lacks a key."""
    values = {pair.key: pair.value for entry in message.status for pair in entry.values}
    if missing := [key for key in required if key not in values]:
        raise BadMessageError(f"it lacks {', '.join(missing)}")
    return values


def read_events(message: Any, epoch: int) -> list[Event]:
    """The events in a message, timed from `epoch`. An earlier flight's have negative times."""
    time = (from_stamp(message.header.stamp) - epoch) / NANOSECONDS
    return [Event(time, entry.name, entry.message, entry.level[0]) for entry in message.status]
