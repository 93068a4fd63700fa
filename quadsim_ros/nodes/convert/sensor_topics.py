"""The sensors' messages, written and read as the registry describes them."""

import functools
import math
from collections.abc import Callable, Iterable
from operator import attrgetter
from typing import Any

import numpy as np
from sensor_msgs.msg import NavSatFix, NavSatStatus, Range
from std_msgs.msg import Header

from quadsim_ros.kernel import NANOSECONDS
from quadsim_ros.nodes.support.base import StackNode, qos_profile
from quadsim_ros.nodes.support.from_content import message_for, message_type
from quadsim_ros.nodes.support.messages import (
    BadMessageError,
    check_finite,
    set_xyz,
    set_xyzw,
    xyz,
    xyzw,
)
from quadsim_ros.sensors.lidar import Lidar, LidarSample
from quadsim_ros.sensors.registry import Samples
from quadsim_ros.simulation.scanner import Scanner
from quadsim_ros.simulation.vehicle import SimulatedVehicle
from quadsim_ros.specs.vehicle import Vehicle
from quadsim_ros.stack.distribution import set_range_variance
from quadsim_ros.stack.frames import frame_name
from quadsim_ros.stack.messages.content import header
from quadsim_ros.stack.messages.lidar import lidar_content
from quadsim_ros.stack.topics import (
    LATE_TOPICS,
    RECORDER_WINDOW,
    SAMPLE_TOPICS,
    SENSOR_MESSAGES,
    SENSOR_OF,
    absent_topics,
)

# The IMU's goes last, since a user's filter steps on it.
_SENDING_ORDER = sorted(SENSOR_OF, key=lambda topic: topic == "imu/data")
_LIDAR_TOPICS = [message.topic for message in Lidar.possible_messages()]


class PresentTopics(dict[str, Any]):
    """The publishers or subscriptions, by topic, of the sensors that the vehicle has.

    Either kind would put an absent sensor's topic on the graph.
    """

    def __init__(
        self, topics: Iterable[str], create: Callable[[str], Any], destroy: Callable[[Any], Any]
    ) -> None:
        self.topics, self._create, self._destroy = tuple(topics), create, destroy

    def follow(self, vehicle: Vehicle | None) -> None:
        """Create and destroy them to match a new vehicle. While it is unknown, all are there."""
        absent = absent_topics(vehicle) if vehicle else []
        for topic in self.topics:
            if topic in absent and topic in self:
                self._destroy(self.pop(topic))
            elif topic not in absent and topic not in self:
                self[topic] = self._create(topic)


def present_publishers(node: StackNode, topics: Iterable[str], **qos: int) -> PresentTopics:
    """Reliable publishers, which `follow` creates. `qos` may give their depth."""
    profile = qos_profile(reliable=True, latched=False, **qos)
    return PresentTopics(
        topics,
        lambda topic: node.create_publisher(message_type(topic), topic, profile),
        node.destroy_publisher,
    )


class SensorTopics:
    """Publishes each tick's fresh samples, and then the list of their topics on sim/sensors."""

    def __init__(self, node: StackNode) -> None:
        self._node, self._publisher_of = node, present_publishers(node, SAMPLE_TOPICS)
        # Clouds are large, and the recorder is never more than its window of ticks behind.
        self._lidar_publisher_of = present_publishers(
            node, _LIDAR_TOPICS, depth=RECORDER_WINDOW + 2
        )
        self._list, self._list_publisher = Header(), node.publisher("sim/sensors")

    def restart(self, simulated: SimulatedVehicle, epoch: int) -> None:
        """Begin a flight, whose stamps count from `epoch`, in ns."""
        self._simulated, self._epoch, self._messages, vehicle = simulated, epoch, {}, simulated.spec
        for sensor in vehicle.sensors.simulated:
            frame = frame_name(self._node.namespace, sensor.frame)
            for described in sensor.messages():
                message = message_type(described.topic)()
                message.header.frame_id = self._node.world_frame if described.in_world else frame
                if hasattr(message, "child_frame_id"):
                    message.child_frame_id = frame
                for path, value in described.constants.items():
                    _setter(message, path)(value)
                setters = {key: _setter(message, path) for key, path in described.fields.items()}
                self._messages[described.topic] = message, setters
        self._publisher_of.follow(vehicle)
        self._lidar_publisher_of.follow(vehicle)
        publishers = self._publisher_of | self._lidar_publisher_of
        self._in_order = [
            (topic, publishers[topic]) for topic in _SENDING_ORDER if topic in publishers
        ]
        if self._lidar_publisher_of:
            self._scanner = Scanner(simulated.simulation, vehicle.sensors.effective(Lidar))
            self._scanner.load_kernel()

    def publish(self, time: int, samples: Samples) -> None:
        """Send the samples of the tick at `time`, in ns since the reset, to those who listen."""
        sent = []
        for topic, publisher in self._in_order:
            if (sample := samples[SENSOR_OF[topic]])["fresh"]:
                sent.append(topic)
                if publisher.get_subscription_count():
                    publisher.publish(self._message(topic, time, sample))
                elif topic in _LIDAR_TOPICS and self._scanner.may_freeze:
                    self._scanner.remember(sample["sweep"], self._simulated.others())
        if self._list_publisher.get_subscription_count():
            self._list.frame_id = " ".join(sent)
            self._set_stamp(self._list, time)
            self._list_publisher.publish(self._list)

    def _message(self, topic: str, time: int, sample: Any) -> Any:
        message, setters = self._messages[topic]
        if topic in _LIDAR_TOPICS:
            return self._lidar_message(topic, sample, message.header.frame_id)
        self._set_stamp(message.header, int(sample["time"]) if topic in LATE_TOPICS else time)
        for key, setter in setters.items():
            setter(sample[key].tolist())
        return message

    def _lidar_message(self, topic: str, sample: LidarSample, frame: str) -> Any:
        scan = self._scanner.scan(sample["sweep"], self._simulated.others())
        stamped = {"header": header(self._epoch + int(sample["time"]), frame)}
        return message_for(topic, lidar_content(topic, self._scanner.lidar, scan) | stamped)

    def _set_stamp(self, stamped: Any, time: int) -> None:
        stamped.stamp.sec, stamped.stamp.nanosec = divmod(self._epoch + time, NANOSECONDS)


def _setter(message: Any, path: str) -> Callable[[Any], Any]:
    """A function that writes a value where one of a `Message`'s paths leads."""
    if " " in path:
        setters = [_setter(message, each) for each in path.split()]
        return lambda values: [put(value) for put, value in zip(setters, values, strict=True)]
    if isinstance(message, Range) and path == "variance":
        return functools.partial(set_range_variance, message)
    *parents, name = path.split(".")
    target = getattr(parent := functools.reduce(getattr, parents, message), name)
    if isinstance(target, np.ndarray):
        return functools.partial(target.__setitem__, slice(None, None, math.isqrt(len(target)) + 1))
    if hasattr(target, "x"):
        return functools.partial(set_xyzw if hasattr(target, "w") else set_xyz, target)
    return functools.partial(setattr, parent, name)


def read_sample(topic: str, message: Any) -> dict[str, Any]:
    """The fields of a sample that this message carries. Raises BadMessageError for a bad one."""
    if isinstance(message, NavSatFix) and message.status.status < NavSatStatus.STATUS_FIX:
        raise BadMessageError("its status says that there is no fix")
    return {key: _checked(get(message), message) for key, get in _getters(topic).items()}


@functools.cache
def _getters(topic: str) -> dict[str, Callable[[Any], Any]]:
    return {key: attrgetter(*path.split()) for key, path in SENSOR_MESSAGES[topic].fields.items()}


def _checked(value: Any, message: Any) -> Any:
    if hasattr(value, "x"):
        return xyzw(value) if hasattr(value, "w") else xyz(value)
    if isinstance(value, np.ndarray):
        value = value[0]
    if not isinstance(message, Range):  # where an infinity means out of range
        check_finite(value if isinstance(value, tuple) else [value])
    return value
