"""Takes every message of one topic as bytes, whatever QoS its publishers offer."""

import functools
import time
from collections import OrderedDict
from collections.abc import Callable
from typing import Any

from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, ReliabilityPolicy

from quadsim_ros.kernel import NANOSECONDS
from quadsim_ros.nodes.recording.loss_count import LossCount
from quadsim_ros.nodes.support.base import qos_profile
from quadsim_ros.nodes.support.wait_set import SharedWaitSet
from quadsim_ros.stack.distribution import publisher_count

_DEPTH = 2000  # 30 messages for each tick that the recorder may be behind
_MOST_AT_ONCE = 256


def _time_of_sending(info: dict[str, Any]) -> int:
    """On this host's clock: that of another host may be far from it."""
    sent, received = info["source_timestamp"], info["received_timestamp"] or time.time_ns()
    return int(sent if 0 <= received - sent < NANOSECONDS else received)


class Tap:
    """`take` gets each message once, with the wall time at which it was sent, in ns.

    No one subscription is best for every publisher, so there is one for each kind of offer. The
    node must be in no executor.
    """

    def __init__(
        self,
        node: Node,
        wait_set: SharedWaitSet,
        kind: Any,
        topic: str,
        take: Callable[[bytes, int], None],
    ) -> None:
        self._node, self._wait_set, self._kind, self._take = node, wait_set, kind, take
        self.topic, self.count = topic, LossCount()
        self.kept = 0  # how many messages its publishers keep for a late subscriber
        self._subscriptions: dict[tuple[bool, bool], Any] = {}
        self._recent: OrderedDict[tuple[int, int], Any] = OrderedDict()

    def follow(self, publishers: list[Any]) -> None:
        """Subscribe as these publishers, from the graph, need."""
        self.count.follow(publishers)
        for publisher in publishers:
            qos = publisher.qos_profile
            reliable = qos.reliability == ReliabilityPolicy.RELIABLE
            latched = qos.durability == DurabilityPolicy.TRANSIENT_LOCAL
            self.kept = max(self.kept, max(qos.depth, 1) if latched else 0)
            self.subscribe(reliable, latched)

    def subscribe(self, reliable: bool, latched: bool) -> None:
        """Add a subscription with that QoS, unless there is one."""
        if (reliable, latched) in self._subscriptions:
            return
        qos = qos_profile(reliable=reliable, latched=latched, depth=_DEPTH)
        made = self._node.create_subscription(self._kind, self.topic, lambda _: None, qos, raw=True)
        self._subscriptions[reliable, latched] = made
        self._wait_set.add(made, functools.partial(self._on_message, made), _MOST_AT_ONCE)

    @property
    def is_linked(self) -> bool:
        """Whether every subscription has matched a publisher."""
        return all(publisher_count(self._node, each) for each in self._subscriptions.values())

    def close(self) -> None:
        """Stop taking messages. The subscriptions go with the node."""
        for subscription in self._subscriptions.values():
            self._wait_set.remove(subscription)

    def _on_message(self, subscription: Any, data: bytes, info: dict[str, Any]) -> None:
        key = info["source_timestamp"], len(data)
        if self._recent.setdefault(key, subscription) is not subscription:
            return  # another of the subscriptions has brought it
        if len(self._recent) > 2 * _DEPTH:
            self._recent.popitem(last=False)
        self.count.note(info)
        self._take(data, _time_of_sending(info))
