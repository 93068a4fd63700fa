"""Learns when a user's node has taken its messages.

Such a node acknowledges nothing. But an executor takes one message from each ready subscription
before it serves a request, so an answer from the node's parameter service shows that it has taken
one more message on every topic. That request is called a ping here.
"""

import time
from typing import Any

from rcl_interfaces.srv import GetParameters

from quadsim_ros.nodes.support.base import StackNode

_SETTLING = 0.7  # s of wall time, for its subscriptions to match and its latched messages to come
_PATIENCE = 3.0  # for its service to appear, or to answer
_RESEND_AFTER = 0.5
_MOST_AT_ONCE = 8  # a service queues ten requests
_MOST_OWED = 100  # queues are seldom deeper


class PingedNode:
    """Pings the node of that full name through its service get_parameters."""

    def __init__(self, node: StackNode, name: str) -> None:
        self.name, self._subscribed = name, node.subscribed
        self._request = GetParameters.Request(names=["use_sim_time"])
        service = f"{name}/get_parameters"
        self._client = self._subscribed.add_client(GetParameters, service, self._on_answer)
        self._found_at = self.heard_at = self._since = time.monotonic()
        self._sent_at = self._owed_since = 0.0
        self._last_sent = 0
        self.forget_answers()

    def forget_answers(self) -> None:
        """Leave it out of the ticks until it answers again."""
        self.is_ready = False  # it runs, and its connections have had time to form
        self.answers = self.uses_sim_time = False
        self._owed = self._unanswered = 0
        self._stale_up_to = self._last_sent

    def close(self) -> None:
        """Remove the service's client."""
        self._subscribed.remove_client(self._client)

    @property
    def is_starting(self) -> bool:
        """Not ready, but likely to be soon."""
        is_new = time.monotonic() - self._found_at < _PATIENCE
        return not self.is_ready and (self.answers or is_new)

    @property
    def is_silent(self) -> bool:
        """Whether it owes pings, and has answered none for some seconds."""
        waited = time.monotonic() - max(self.heard_at, self._owed_since)
        return bool(self._owed) and waited >= _PATIENCE

    def get_ready(self) -> None:
        """Ping it until it answers, then let its connections form. Call it often."""
        if self.is_ready:
            return
        if not self.answers and self._client.service_is_ready():
            self._send(1)
        else:
            wait = _SETTLING if self.answers else _PATIENCE
            self.is_ready = time.monotonic() - self._since >= wait

    def owe(self, pings: int) -> None:
        """Add to the pings that it must answer, if it is ready and answers any."""
        if self.is_ready and self.answers:
            if not self._owed:
                self._owed_since = time.monotonic()
            self._owed = min(self._owed + pings, _MOST_OWED)

    def catch_up(self) -> bool:
        """Sends the pings that are owed. True once all of them are answered."""
        if not self._owed:
            return True
        if not self._unanswered or time.monotonic() - self._sent_at >= _RESEND_AFTER:
            self._unanswered = min(self._owed, _MOST_AT_ONCE)
            self._send(self._unanswered)
        return False

    def _send(self, count: int) -> None:
        for _ in range(count):
            self._last_sent = self._client.handle.send_request(self._request)
        self._sent_at = time.monotonic()

    def _on_answer(self, number: int, response: Any) -> None:
        self.heard_at = time.monotonic()
        if not self.answers:
            self.answers, self._since = True, self.heard_at
            self.uses_sim_time = any(value.bool_value for value in response.values)
        if self._owed and number > self._stale_up_to:
            self._owed, self._unanswered = self._owed - 1, max(self._unanswered - 1, 0)
        if not self._owed:
            self._stale_up_to, self._unanswered = self._last_sent, 0
