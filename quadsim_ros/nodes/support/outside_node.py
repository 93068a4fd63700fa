"""Finds a user's node by what it publishes.

A message does not name its sender. So where several nodes have a publisher on the topic, such as
an autopilot and an idle emergency stop, all of them are waited for.
"""

import time
from collections.abc import Callable, Collection, Sequence
from typing import Any

from quadsim_ros.nodes.support.base import StackNode
from quadsim_ros.nodes.support.pinged_node import PingedNode
from quadsim_ros.stack.topics import absolute

_LOOK_PERIOD = 0.1  # s of wall time
_LOOK_PERIOD_IN_FLIGHT = 1.0
_UNKNOWN = "_NODE_NAME_UNKNOWN_"


def name_of(endpoint: Any) -> str:
    """The full name of the node that has a publisher or a subscription."""
    return absolute(endpoint.node_name, endpoint.node_namespace.strip("/"))


class OutsideNode:
    """The nodes that publish one of `topics`, other than the stack's own that `ours` names."""

    def __init__(self, node: StackNode, topics: Sequence[str], ours: Collection[str]) -> None:
        self._node, self._topics, self.topic = node, topics, node.resolve_topic_name(topics[0])
        self.on_newcomer: Callable[[str], None] = lambda name: None
        self._ours = {absolute(name, node.namespace) for name in (*ours, node.get_name())}
        self._seen: dict[bytes, str] = {}  # publishers, and the names of their nodes
        self._candidates: dict[str, PingedNode] = {}
        self._next_look = self._newcomer_at = 0.0
        self.is_ready, self.name, self.ready_names = False, "", list[str]()

    def uses_sim_time(self) -> bool:
        """Whether any of them has answered that its parameter use_sim_time is set."""
        return any(each.uses_sim_time for each in self._candidates.values())

    def without_services(self) -> str:
        """The name of one that cannot be pinged, if there is any."""
        candidates = self._candidates.values()
        return next((each.name for each in candidates if each.is_ready and not each.answers), "")

    def follows_clock(self) -> bool:
        """Whether it is on simulated time. Without parameter services, the graph must tell."""
        if self.uses_sim_time() or not (name := self.without_services()):
            return self.uses_sim_time()
        return name in map(name_of, self._node.get_subscriptions_info_by_topic("/clock"))

    def look(self, at_once: bool = False) -> None:
        """Follow the graph, and update the attributes, if that is due. Call it often."""
        if (now := time.monotonic()) < self._next_look and not at_once:
            return
        publishers = [
            publisher
            for topic in self._topics
            for publisher in self._node.get_publishers_info_by_topic(topic)
            if name_of(publisher) not in self._ours
        ]
        named = [publisher for publisher in publishers if publisher.node_name != _UNKNOWN]
        for publisher in named:
            self._add_if_new(publisher)
        if named:
            self._drop_departed({name_of(publisher) for publisher in named})
        candidates = self._candidates.values()
        for each in candidates:
            each.get_ready()
        self.name = " or ".join(sorted(self._candidates))
        self.ready_names = [each.name for each in candidates if each.is_ready]
        starting = [each.name for each in candidates if each.is_starting]
        was_ready, self.is_ready = self.is_ready, bool(self.ready_names) and not starting
        if was_ready and starting:
            self._newcomer_at = now
            self.on_newcomer(starting[0])
        is_settled = 0 < len(self.ready_names) == len(candidates) and len(named) == len(publishers)
        self._next_look = now + (_LOOK_PERIOD_IN_FLIGHT if is_settled else _LOOK_PERIOD)

    def not_ready(self) -> str:
        """What is awaited before the node can take part, if anything."""
        if self.is_ready:
            return ""
        if late := [name for name, each in self._candidates.items() if not each.is_ready]:
            return f"node {late[0]} to spin"
        return f"a node that publishes {self.topic}"

    def owe(self, pings: int) -> None:
        """Add to the pings of each: one for each message that was published on any one topic."""
        for each in self._candidates.values():
            each.owe(pings)

    def not_caught_up(self) -> str:
        """Sends the pings that are owed. Empty once all of them are answered."""
        behind = [name for name, each in self._candidates.items() if not each.catch_up()]
        return f"node {behind[0]} to take its messages" if behind else self.not_ready()

    def _add_if_new(self, publisher: Any) -> None:
        if (identity := bytes(publisher.endpoint_gid)) in self._seen:
            return
        name = self._seen[identity] = name_of(publisher)
        if old := self._candidates.get(name):
            old.close()
        self._candidates[name] = PingedNode(self._node, name)

    def _drop_departed(self, in_graph: set[str]) -> None:
        """A killed node stays in the graph for a while, so a silent one yields to a newcomer."""
        for name, each in list(self._candidates.items()):
            if name not in in_graph and self._candidates.keys() & in_graph:
                self._candidates.pop(name).close()
                self._seen = {gid: owner for gid, owner in self._seen.items() if owner != name}
            elif each.is_silent and each.heard_at < self._newcomer_at:
                each.forget_answers()
