"""Finds a user's node by what it publishes, and learns when it has taken its messages.

Such a node acknowledges nothing. But an executor takes one message from each ready subscription
before it serves a request, so an answer from the node's parameter service shows that it has taken
one more message on every topic. That request is called a ping here.
"""

import time
from collections.abc import Callable, Collection, Sequence
from typing import Any

from rcl_interfaces.srv import GetParameters

from quadsim_ros.nodes.base import StackNode
from quadsim_ros.runtime.topics import absolute

_LOOK_PERIOD = 0.1  # s of wall time, like all times here
_LOOK_PERIOD_IN_FLIGHT = 1.0
_SETTLING = 0.7  # for its subscriptions to match, and its latched messages to come
_SERVICE_PATIENCE = 3.0
_RESEND_AFTER = 0.5
_MOST_AT_ONCE = 8  # a service queues ten requests
_MOST_OWED = 100  # queues are seldom deeper
_UNKNOWN = "_NODE_NAME_UNKNOWN_"


def name_of(endpoint: Any) -> str:
    """The full name of the node that has a publisher or a subscription."""
    return absolute(endpoint.node_name, endpoint.node_namespace.strip("/"))


class OutsideNode:
    def __init__(
        self,
        node: StackNode,
        topics: Sequence[str],
        ours: Collection[str],
        on_replaced: Callable[[], None] = lambda: None,
    ) -> None:
        """It publishes one of `topics`, and is none of the stack's nodes that `ours` names."""
        self._node, self._topics, self._on_replaced = node, topics, on_replaced
        self._ours = {absolute(name, node.namespace) for name in (*ours, node.get_name())}
        self._request = GetParameters.Request(names=["use_sim_time"])
        self._seen: set[bytes] = set()
        self._client: Any = None
        self._next_look = 0.0
        self.name = ""
        self.is_ready = False  # it runs, and its connections have had time to form
        self.answers = self.uses_sim_time = False
        self._owed = self._unanswered = 0
        self._sent_at = 0.0

    def look(self) -> None:
        """Call it often."""
        if (now := time.monotonic()) < self._next_look:
            return
        self._next_look = now + (_LOOK_PERIOD_IN_FLIGHT if self.is_ready else _LOOK_PERIOD)
        for topic in self._topics:
            for publisher in self._node.get_publishers_info_by_topic(topic):
                self._consider(publisher, now)
        if not self.name or self.is_ready:
            return
        if not self.answers and self._client.service_is_ready():
            self._send(1)
        elif self.answers:
            self.is_ready = now - self._since >= _SETTLING
        else:
            self.is_ready = now - self._since >= _SERVICE_PATIENCE

    @property
    def follows_clock(self) -> bool:
        """Whether it is on simulated time. Without parameter services, the graph must tell."""
        if self.answers:
            return self.uses_sim_time
        return self.name in map(name_of, self._node.get_subscriptions_info_by_topic("/clock"))

    def not_ready(self) -> str:
        """What is awaited before the node can take part, if anything."""
        if self.is_ready:
            return ""
        if self.name:
            return f"node {self.name} to spin"
        return f"a node that publishes {self._node.resolve_topic_name(self._topics[0])}"

    def owe(self, pings: int) -> None:
        """One for each message that was published on any one topic."""
        if self.is_ready and self.answers:
            self._owed = min(self._owed + pings, _MOST_OWED)

    def not_caught_up(self) -> str:
        """Sends the pings that are owed. Empty once all of them are answered."""
        if not self._owed:
            return self.not_ready()
        if not self._unanswered or time.monotonic() - self._sent_at >= _RESEND_AFTER:
            self._unanswered = min(self._owed, _MOST_AT_ONCE)
            self._send(self._unanswered)
        return f"node {self.name} to take its messages"

    def _consider(self, publisher: Any, now: float) -> None:
        """The newest publisher counts, since a killed node stays in the graph for a while."""
        name = name_of(publisher)
        identity = bytes(publisher.endpoint_gid)
        if identity in self._seen or name in self._ours or publisher.node_name == _UNKNOWN:
            return
        self._seen.add(identity)
        if self._client:
            self._node.inbox.remove_client(self._client)
        service = f"{name}/get_parameters"
        self._client = self._node.inbox.add_client(GetParameters, service, self._on_answer)
        was_ready, self.name, self._since = self.is_ready, name, now
        self.is_ready = self.answers = self.uses_sim_time = False
        self._owed = self._unanswered = self._last_sent = self._stale_up_to = 0
        if was_ready:
            self._on_replaced()

    def _send(self, count: int) -> None:
        for _ in range(count):
            self._last_sent = self._client.handle.send_request(self._request)
        self._sent_at = time.monotonic()

    def _on_answer(self, number: int, response: Any) -> None:
        if not self.answers:
            self.answers, self._since = True, time.monotonic()
            self.uses_sim_time = any(value.bool_value for value in response.values)
        if self._owed and number > self._stale_up_to:
            self._owed, self._unanswered = self._owed - 1, max(self._unanswered - 1, 0)
        if not self._owed:
            self._stale_up_to, self._unanswered = self._last_sent, 0
