"""What the simulator needs to know about the other nodes on the graph."""

import errno
import hashlib
import json
import socket
import sys
import time
import uuid
from typing import Any

from rcl_interfaces.msg import ParameterDescriptor
from rclpy.utilities import get_rmw_implementation_identifier

from quadsim_ros.nodes.base import StackNode
from quadsim_ros.nodes.messages import json_object
from quadsim_ros.nodes.middleware import network_settings
from quadsim_ros.runtime.distribution import discovery_range
from quadsim_ros.runtime.topics import RECORDED, TOPICS, Cadence, absolute
from quadsim_ros.runtime.wiring import ROSBAG2
from quadsim_ros.specs.errors import InputError
from quadsim_ros.specs.settings import MOTOR_NODES, SimulatorSettings

_DISCOVERY_TIME = 0.6  # s to listen before the first word is published
_ROSBAG2_SETTLING = 0.8  # s: long enough for the first tick to be published once more
_LOOK_PERIOD = 1.0  # s
_DEPENDED_ON = ("odom", "rotors/state", "imu/data", "battery_state", "sim/sensors")
_KEEP_APART = "keep apart from it with another ROS_DOMAIN_ID or with namespace:= (--namespace)"


def read_peers(node: StackNode, settings: SimulatorSettings) -> dict[str, Any]:
    """The nodes to wait for, each with its settings."""
    flier = MOTOR_NODES.get(settings.autopilot)
    text = json.dumps({flier: {}, "mission": {}} if flier == "controller" else {})
    if node.has_parameter("peers"):
        text = node.get_parameter("peers").value
        node.undeclare_parameter("peers")
    description = "the nodes to wait for, with their settings, as JSON; the launch sets it"
    node.declare_parameter(
        "peers", text, ParameterDescriptor(description=description, read_only=True)
    )
    try:
        return dict(json.loads(text))
    except (TypeError, ValueError):
        raise InputError(f"parameter peers: expected {description}") from None


class Neighbours:
    def __init__(self, node: StackNode) -> None:
        self._node = node
        self._born = node.shared(time.monotonic)  # its process has been listening since
        self._rosbag2_seen = self._next_look = 0.0
        self._rivals, self._reported = set[str](), set[str]()
        stack = node.board.folder.name if node.board else uuid.uuid4().hex
        self.identity: dict[str, Any] = {"stack": stack, "started_at": time.time()}
        self.remapped = {
            name: resolved
            for name in TOPICS
            if (resolved := node.resolve_topic_name(name)) != absolute(name, node.namespace)
        }
        self._claim(node.resolve_topic_name("sim/epoch"))
        # Made before the wait, so that two simulators that start together see each other.
        node.outlet("sim/epoch")
        node.listen("sim/settings", self._give_way_to_an_elder, latched=True)

    def _claim(self, topic: str) -> None:
        """On one computer, settle it without discovery, which may come after the first ticks.

        The name of an abstract socket has one holder, and is free again however that ends.
        """
        if sys.platform != "linux" or discovery_range() == "OFF":
            return
        domain = self._node.context.get_domain_id()
        place = repr((get_rmw_implementation_identifier(), network_settings(), domain, topic))
        self._held = socket.socket(socket.AF_UNIX)
        try:
            self._held.bind(f"\0quadsim-{hashlib.sha256(place.encode()).hexdigest()}")
        except OSError as error:
            if error.errno == errno.EADDRINUSE:
                self._refuse()

    def refuse_a_second_simulator(self) -> None:
        """Call once, before publishing anything."""
        time.sleep(max(_DISCOVERY_TIME - (time.monotonic() - self._born), 0.0))
        if self._node.count_publishers(absolute("sim/epoch", self._node.namespace)) > 1:
            self._refuse()

    def _give_way_to_an_elder(self, message: Any) -> None:
        """For when discovery took longer than the wait."""
        started_at = json_object(message.data).get("started_at")
        if isinstance(started_at, float) and started_at < self.identity["started_at"]:
            self._refuse()

    def look_for_rivals(self) -> None:
        """Our nodes cannot tell the simulator's messages from another's on the same topic."""
        if (now := time.monotonic()) < self._next_look:
            return
        self._next_look = now + _LOOK_PERIOD
        names = (absolute(topic, self._node.namespace) for topic in _DEPENDED_ON)
        rivals = {name for name in names if self._node.count_publishers(name) > 1}
        # Not at first sight: a second simulator is about to refuse to start.
        if lasting := sorted((rivals & self._rivals) - self._reported):
            self._reported.update(lasting)
            self._node.get_logger().warning(
                f"another node also publishes {', '.join(lasting)}, which may upset the flight. "
                f"Stop it, or {_KEEP_APART}"
            )
        self._rivals = rivals

    def _refuse(self) -> None:
        topic = absolute("sim/epoch", self._node.namespace)
        raise InputError(f"another simulator already publishes {topic}. Stop it, or {_KEEP_APART}")

    def clock_is_free(self) -> bool:
        if taken := self._node.count_publishers("/clock"):
            self._node.get_logger().warning(
                "another node publishes /clock, so this simulator does not; take time from stamps"
            )
        return not taken

    def rosbag2_missing(self) -> list[str]:
        """`ros2 bag record` sends no acknowledgement, so look for its subscriptions instead."""
        for name, topic in RECORDED.items():
            full_name = absolute(name, self._node.namespace)
            if topic.cadence is Cadence.SPORADIC or not self._node.count_publishers(full_name):
                continue
            subscribers = self._node.get_subscriptions_info_by_topic(full_name)
            if all(subscriber.node_name != ROSBAG2 for subscriber in subscribers):
                return [f"ros2 bag record to subscribe to {full_name}"]
        self._rosbag2_seen = self._rosbag2_seen or time.monotonic()
        settled = time.monotonic() - self._rosbag2_seen >= _ROSBAG2_SETTLING
        return [] if settled else ["ros2 bag record"]
