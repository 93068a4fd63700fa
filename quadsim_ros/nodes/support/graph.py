"""What the simulator needs to know about the other nodes on the graph."""

import json
import time
import uuid
from collections.abc import Iterable
from typing import Any

from rcl_interfaces.msg import ParameterDescriptor

from quadsim_ros.errors import InputError
from quadsim_ros.nodes.support.base import StackNode
from quadsim_ros.nodes.support.claim import claim
from quadsim_ros.nodes.support.messages import json_object
from quadsim_ros.nodes.support.other_hosts import other_host_warning
from quadsim_ros.nodes.support.parameters import take_parameter
from quadsim_ros.specs.settings import MOTOR_NODES, SimulatorSettings
from quadsim_ros.stack.topics import RECORDED, TOPICS, Cadence, absolute
from quadsim_ros.stack.wiring import ROSBAG2

_DISCOVERY_TIME = 0.6  # s to listen before anything is published
_ROSBAG2_SETTLING = 0.8  # s: long enough for the first tick to be published once more
_LOOK_PERIOD = 1.0  # s
_HOSTS_WATCHED_FOR = 60.0  # s from the start
_DEPENDED_ON = ("odom", "rotors/state", "imu/data", "battery_state", "sim/sensors")
_KEEP_APART = "keep apart from it with another ROS_DOMAIN_ID or with namespace:= (--namespace)"


def read_peers(node: StackNode, settings: SimulatorSettings) -> dict[str, Any]:
    """The nodes to wait for, each with its settings."""
    if (text := take_parameter(node, "peers")) is None:
        has_controller = MOTOR_NODES.get(settings.autopilot) == "controller"
        text = json.dumps({"controller": {}, "mission": {}} if has_controller else {})
    description = "the nodes to wait for, with their settings, as JSON; the launch sets it"
    descriptor = ParameterDescriptor(description=description, read_only=True)
    node.declare_parameter("peers", text, descriptor)
    try:
        return dict(json.loads(text))
    except (TypeError, ValueError):
        raise InputError(f"parameter peers: expected {description}") from None


class Neighbours:
    """Watches for a second simulator, other publishers of its topics, and other hosts."""

    def __init__(self, node: StackNode) -> None:
        self._node = node
        self._listening_since = node.shared(time.monotonic)  # for the whole process
        self._rosbag2_seen = self._next_look = 0.0
        self._hosts_watched_until = self._listening_since + _HOSTS_WATCHED_FOR
        self._rivals, self._reported = set[str](), set[str]()
        stack = node.status_folder.folder.name if node.status_folder else uuid.uuid4().hex
        self.identity: dict[str, Any] = {"stack": stack, "started_at": time.time()}
        self.remapped = {
            name: resolved
            for name in TOPICS
            if (resolved := node.resolve_topic_name(name)) != absolute(name, node.namespace)
        }
        self._claim = claim(node, self._resolved("sim/epoch"))
        if not self._claim:
            self._refuse()
        # Made before the wait, so that two simulators that start together see each other.
        node.publisher("sim/epoch")
        node.subscribe("sim/settings", self._refuse_if_second, latched=True)

    def close(self) -> None:
        """Leave this namespace to another simulator."""
        if self._claim:
            self._claim.close()

    def _resolved(self, topic: str) -> str:
        """rclpy's counts, unlike its other queries, do not apply the remaps."""
        return self.remapped.get(topic) or absolute(topic, self._node.namespace)

    def refuse_a_second_simulator(self) -> None:
        """Call once, before publishing anything."""
        time.sleep(max(_DISCOVERY_TIME - (time.monotonic() - self._listening_since), 0.0))
        if self._node.count_publishers(self._resolved("sim/epoch")) > 1:
            self._refuse()

    def _refuse_if_second(self, message: Any) -> None:
        """For when discovery took longer than the wait."""
        started_at = json_object(message.data).get("started_at")
        if isinstance(started_at, float) and started_at < self.identity["started_at"]:
            self._refuse()

    def look(self, is_first: bool) -> bool:
        """Call it often; true when it has looked. A fleet's first vehicle looks for other hosts."""
        if (now := time.monotonic()) < self._next_look:
            return False
        self._next_look = now + _LOOK_PERIOD
        self._look_for_rivals()
        watches_hosts = is_first and now < self._hosts_watched_until
        if watches_hosts and (text := other_host_warning(self._node)):
            self._hosts_watched_until = now
            self._node.log.warning(text)
        return True

    def _look_for_rivals(self) -> None:
        """Our nodes cannot tell the simulator's messages from another's on the same topic."""
        names = map(self._resolved, _DEPENDED_ON)
        rivals = {name for name in names if self._node.count_publishers(name) > 1}
        # Not at first sight: a second simulator is about to refuse to start.
        if lasting := sorted((rivals & self._rivals) - self._reported):
            self._reported.update(lasting)
            self._node.log.warning(
                f"another node also publishes {', '.join(lasting)}, which may upset the flight. "
                f"Stop it, or {_KEEP_APART}"
            )
        self._rivals = rivals

    def _refuse(self) -> None:
        topic = self._resolved("sim/epoch")
        raise InputError(f"another simulator already publishes {topic}. Stop it, or {_KEEP_APART}")

    def unrecorded(self, topics: Iterable[str]) -> list[str]:
        """Those of these that node `recorder` has yet to subscribe to."""
        readers = self._node.get_subscriptions_info_by_topic
        return [t for t in topics if all(each.node_name != "recorder" for each in readers(t))]

    def rosbag2_missing(self) -> list[str]:
        """`ros2 bag record` sends no acknowledgement, so look for its subscriptions instead."""
        for name, topic in RECORDED.items():
            full_name = self._resolved(name)
            if topic.cadence is Cadence.SPORADIC or not self._node.count_publishers(full_name):
                continue
            subscribers = self._node.get_subscriptions_info_by_topic(name)
            if all(subscriber.node_name != ROSBAG2 for subscriber in subscribers):
                return [f"ros2 bag record to subscribe to {full_name}"]
        self._rosbag2_seen = self._rosbag2_seen or time.monotonic()
        settled = time.monotonic() - self._rosbag2_seen >= _ROSBAG2_SETTLING
        return [] if settled else ["ros2 bag record"]
