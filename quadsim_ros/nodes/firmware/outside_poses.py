"""The user's external/odometry, on its way to a firmware."""

import importlib.util
import math
from collections import deque
from typing import Any

from quadsim_ros.autopilots.instant import ExternalPose
from quadsim_ros.autopilots.navigation import Navigation
from quadsim_ros.errors import install_hint
from quadsim_ros.formats.schema import Vector
from quadsim_ros.kernel import NANOSECONDS, nanoseconds
from quadsim_ros.maths.vectors import ZERO, vector
from quadsim_ros.nodes.support.follower import Follower
from quadsim_ros.nodes.support.messages import (
    BadMessageError,
    check_simulation_time,
    from_stamp,
    xyz,
    xyzw,
)
from quadsim_ros.specs.vehicle import Vehicle
from quadsim_ros.stack.frame_poses import poses_in_body

_TOPIC = "external/odometry"
_MOST_LATE = NANOSECONDS // 10  # beyond the delay: a later pose would mislead the firmware
_MOST_WAITING = 1000
_UNUSED_VARIANCE = 1000.0


class OutsidePoses:
    """Keeps each pose until it is as old as the firmware takes every pose to be."""

    def __init__(self, node: Follower) -> None:
        self._node = node
        self._waiting: deque[tuple[int, ExternalPose]] = deque(maxlen=_MOST_WAITING)
        self._refusal = ""
        node.subscribe(_TOPIC, self._on_odometry)

    def restart(self, vehicle: Vehicle, delay: float) -> None:
        """Forget the flight before. `delay` is that age, in s."""
        self._delay = nanoseconds(delay)
        self._waiting.clear()
        self._newest, self._now, self._refusal = -1, self._node.epoch, ""
        if sensor := Navigation.of(vehicle.sensors).sensor:
            self._refusal = f"a firmware takes one pose, and it gets that of sensors.{sensor.name}"
        elif importlib.util.find_spec("pymavlink") is None:
            self._refusal = install_hint("pymavlink", "px4")
        self._frames = poses_in_body(vehicle, "forward")

    def take(self, now: int) -> ExternalPose | None:
        """The newest pose that has become due at the tick with this stamp."""
        self._now, due = now, None
        while self._waiting and self._waiting[0][0] + self._delay <= now:
            stamp, pose = self._waiting.popleft()
            due = pose._replace(age=now - stamp)
        return due

    def _on_odometry(self, message: Any) -> None:
        node, stamp = self._node, from_stamp(message.header.stamp)
        check_simulation_time(stamp)
        if not node.config or stamp < node.epoch or stamp <= self._newest:
            return
        if self._refusal:
            raise BadMessageError(self._refusal)
        child = message.child_frame_id.rpartition("/")[2] or "base_link"
        if child not in self._frames:
            text = f'the child frame of {_TOPIC}, "{child}", is none of the vehicle\'s'
            node.warn_rarely(_TOPIC, f"{text}, and is taken to be base_link")
        mounting = self._frames.get(child, self._frames["base_link"])
        if (age := self._now - stamp) < -NANOSECONDS:
            raise BadMessageError("its stamp is over 1 s ahead of the simulation")
        if age > self._delay + _MOST_LATE:
            raise BadMessageError(
                f"it is {age / NANOSECONDS:.2f} s old, "
                f"and the firmware allows for {self._delay / NANOSECONDS:g} s"
            )
        self._waiting.append((stamp, _read(message).of_body(*mounting)))
        self._newest = stamp


def _read(message: Any) -> ExternalPose:
    """Its twist is left out where our estimator would leave it out."""
    pose, twist = message.pose, message.twist
    result = ExternalPose(
        *(0, xyz(pose.pose.position), xyzw(pose.pose.orientation)),
        *(_variances(pose.covariance[0:15:7]), _variances(pose.covariance[21::7])),
    )
    linear, angular, variance = twist.twist.linear, twist.twist.angular, twist.covariance[0:15:7]
    is_given = math.hypot(linear.x, linear.y, linear.z) > 0  # and so not NaN
    if not (is_given and all(0 <= each < _UNUSED_VARIANCE for each in variance)):
        return result
    rates = ZERO if math.isnan(angular.x + angular.y + angular.z) else xyz(angular)
    return result._replace(
        velocity=xyz(linear), velocity_variance=_variances(variance), rates=rates
    )


def _variances(diagonal: Any) -> Vector:
    """With 0 for one that is unknown, which ROS also writes as -1."""
    return vector([float(value) if 0 < value < math.inf else 0.0 for value in diagonal])
