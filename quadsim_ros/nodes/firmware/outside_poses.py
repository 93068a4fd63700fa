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
from quadsim_ros.maths.quaternions import IDENTITY, Quaternion, compose, to_world
from quadsim_ros.maths.vectors import ZERO, add, vector
from quadsim_ros.nodes.support.follower import Follower
from quadsim_ros.nodes.support.messages import (
    BadMessageError,
    check_simulation_time,
    check_world_frame,
    from_stamp,
    xyz,
    xyzw,
)
from quadsim_ros.specs.vehicle import Vehicle
from quadsim_ros.stack.frames import fixed_frames, frame_name

_TOPIC = "external/odometry"
_MOST_LATE = NANOSECONDS // 10  # beyond the delay: a later pose would mislead the firmware
_MOST_WAITING = 1000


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
        self._frames: dict[str, tuple[Vector, Quaternion]] = dict.fromkeys(
            ("", "base_link", self._node.body_frame), (ZERO, IDENTITY)
        )
        main_camera = frame_name(self._node.namespace, "camera_link")
        for frame in fixed_frames(vehicle, self._node.namespace, "forward"):
            # The bridge is not told the main camera's view, and a gimbal has no fixed frame.
            if frame.parent in self._frames and frame.name != main_camera:
                place, turn = self._frames[frame.parent]
                place = add(place, to_world(turn, frame.position))
                self._frames[frame.name] = place, compose(turn, frame.orientation)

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
        check_world_frame(message, node.world_frame)
        if (mounting := self._frames.get(message.child_frame_id)) is None:
            raise BadMessageError(
                f"its child frame is {message.child_frame_id!r}; "
                f"allowed: {node.body_frame}, or a sensor's frame other than the main camera's"
            )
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
    """Its twist counts only with a covariance, since SLAM often leaves both at zero."""
    pose, twist = message.pose, message.twist
    result = ExternalPose(
        *(0, xyz(pose.pose.position), xyzw(pose.pose.orientation)),
        *(_variances(pose.covariance[0:15:7]), _variances(pose.covariance[21::7])),
    )
    if min(variance := _variances(twist.covariance[0:15:7])) == 0:
        return result
    return result._replace(
        velocity=xyz(twist.twist.linear), velocity_variance=variance, rates=xyz(twist.twist.angular)
    )


def _variances(diagonal: Any) -> Vector:
    """With 0 for one that is unknown, which ROS also writes as -1."""
    return vector([float(value) if 0 < value < math.inf else 0.0 for value in diagonal])
