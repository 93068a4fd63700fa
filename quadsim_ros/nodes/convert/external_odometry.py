"""external/odometry as samples for the estimator, and as the simulator passes them on."""

import array
import math
from collections.abc import Callable
from typing import Any

import numpy as np
from std_msgs.msg import Float64MultiArray

from quadsim_ros.estimation.external import ExternalQueue, ExternalSample, external_sample
from quadsim_ros.estimation.pose_source import UNMEASURED
from quadsim_ros.formats.schema import Vector
from quadsim_ros.maths.quaternions import Quaternion, from_roll_pitch_yaw
from quadsim_ros.nodes.support.base import StackNode, qos_profile
from quadsim_ros.nodes.support.messages import (
    BadMessageError,
    check_finite,
    from_stamp,
    xyz,
    xyzw,
)
from quadsim_ros.specs.camera import View
from quadsim_ros.specs.settings import ExternalSettings
from quadsim_ros.specs.vehicle import Vehicle
from quadsim_ros.stack.frame_poses import poses_in_body

EXTERNAL = "external/odometry"
RELAYED = "sim/external"  # at every tick: its stamp, and then the numbers of its sample, if any
RELAY_QOS = qos_profile(reliable=True, latched=False)
_SIZES = (3, 4, 3, 3, 3, 3, 3, 4)  # of a sample's fields after its time
_MOST_SAID = 4
_AWAY = 0.5  # m; nearer to its origin, an odometry may truly have no rotation
_DIAGONAL = slice(None, None, 7)


class ExternalListener:
    """Reads the topic into `queue`. `now` gives the latest tick's stamp; `on_stamp` gets each."""

    def __init__(
        self,
        node: StackNode,
        settings: ExternalSettings,
        now: Callable[[], int],
        on_stamp: Callable[[int], None],
    ) -> None:
        self._node, self._now, self._on_stamp = node, now, on_stamp
        self._given = settings.position, from_roll_pitch_yaw(*map(math.radians, settings.rpy_deg))
        self._is_given = any(settings.position) or any(settings.rpy_deg)
        self._topic, self._said = node.resolve_topic_name(EXTERNAL), set[str]()
        self.queue = ExternalQueue(0, self._warn)
        self._mounts: dict[str, tuple[Vector, Quaternion]] = {}
        node.subscribe(EXTERNAL, self._on_odometry)

    def restart(self, vehicle: Vehicle, epoch: int, view: View = "forward") -> None:
        """Begin a flight whose first tick is stamped `epoch`."""
        self.queue = ExternalQueue(epoch, self._warn)
        self._mounts = poses_in_body(vehicle, view)

    def _warn(self, problem: str) -> None:
        self._node.warn_rarely(EXTERNAL, f"{self._topic} {problem}")

    def _say_once(self, problem: str) -> None:
        if problem not in self._said and len(self._said) < _MOST_SAID:
            self._said.add(problem)
            self._node.log.warning(f"{self._topic} {problem}")

    def _mount(self, frame: str) -> tuple[Vector, Quaternion]:
        name = frame.rpartition("/")[2] or "base_link"
        if name in self._mounts and not self._is_given:
            return self._mounts[name]
        if self._mounts and not self._is_given:
            self._say_once(
                f'has the child frame "{frame[:70]}", which is none of the vehicle\'s, and is '
                "taken to be base_link; or set estimator.external.position and rpy_deg"
            )
        return self._given

    def _on_odometry(self, message: Any) -> None:
        pose, twist, stamp = message.pose, message.twist, from_stamp(message.header.stamp)
        velocity = twist.twist.linear
        is_left_out = any(map(math.isnan, (velocity.x, velocity.y, velocity.z)))  # as PX4 has it
        sample = external_sample(
            (xyz(pose.pose.position), xyzw(pose.pose.orientation)),
            (0.0, 0.0, 0.0) if is_left_out else xyz(velocity),
            pose.covariance[_DIAGONAL],
            twist.covariance[_DIAGONAL],
            self._mount(message.child_frame_id),
        )
        if sample.attitude_variance[2] >= UNMEASURED and math.hypot(*sample.position) > _AWAY:
            self._say_once(
                "has no orientation, so its axes must be the world's: east, north and up"
            )
        if (taken := self.queue.add(sample, stamp, self._now())) is not None:
            self._on_stamp(taken)


def relayed_message(tick: int, sample: ExternalSample | None) -> Float64MultiArray:
    """What RELAYED carries for the tick of that stamp."""
    numbers = [*np.hstack(sample)] if sample else []
    return Float64MultiArray(data=array.array("d", [*divmod(tick, 2**32), *numbers]))


def read_relayed(message: Any) -> tuple[int, ExternalSample | None]:
    """The tick's stamp, and its sample."""
    if len(data := message.data) not in (2, 3 + sum(_SIZES)):
        raise BadMessageError("it is not from the simulator")
    check_finite(each / 1e9 for each in data)  # it holds nanoseconds
    tick = int(data[0]) * 2**32 + int(data[1])
    if len(data) == 2:
        return tick, None
    fields: list[Any] = [
        tuple(each) for each in np.split(np.array(data[3:]), np.cumsum(_SIZES[:-1]))
    ]
    return tick, ExternalSample(int(data[2]), *fields)
