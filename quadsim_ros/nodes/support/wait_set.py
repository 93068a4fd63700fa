"""Waits for messages on a wait set that is built once.

rclpy's executor rebuilds its wait set around every service and event for each message, which
costs more than a whole tick. It is left the services and parameters.
"""

import time
from collections.abc import Callable
from typing import Any

from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.impl.implementation_singleton import rclpy_implementation
from rclpy.node import Node
from rclpy.qos import QoSProfile

from quadsim_ros.kernel import nanoseconds
from quadsim_ros.nodes.support.cdr_templates import decoded
from quadsim_ros.nodes.support.messages import BadMessageError

Info = dict[str, Any]  # what the middleware says of a message
_MOST_AT_ONCE = 32  # so that a flood on one topic cannot starve the others


class _HiddenFromExecutor(ReentrantCallbackGroup):
    def can_execute(self, entity: Any) -> bool:
        return False


class SharedWaitSet:
    """The subscriptions of every node in a process."""

    def __init__(self, context: Any) -> None:
        self._context = context
        # Each by its handle's pointer, with the handle first.
        self._takers: dict[int, tuple[Any, Any, Callable[[bytes, Info], None], int]] = {}
        self._clients: dict[int, tuple[Any, Any, Callable[[int, Any], None]]] = {}
        self._wait_set: Any = None

    def add(self, subscription: Any, take: Callable[[bytes, Info], None], most: int) -> None:
        """`take` gets each message as bytes, and at most `most` of them before others do."""
        handle = subscription.handle
        self._takers[handle.pointer] = handle, subscription.msg_type, take, most
        self._wait_set = None

    def add_client(self, client: Any, take: Callable[[int, Any], None]) -> None:
        """`take` gets each reply, after its request's number."""
        self._clients[client.handle.pointer] = client.handle, client.srv_type.Response, take
        self._wait_set = None

    def remove(self, entity: Any) -> None:
        """Stop waiting on a subscription or a client."""
        pointer, self._wait_set = entity.handle.pointer, None
        del (self._takers if pointer in self._takers else self._clients)[pointer]

    def close(self) -> None:
        """The wait set must go before the context does."""
        self._wait_set = None

    def deliver(self, timeout: float) -> bool:
        """Wait for messages, and call back on those that came. False if none did."""
        takers, clients = self._takers, self._clients
        if not takers:
            time.sleep(timeout)
            return False
        if self._wait_set is None:
            room = len(takers), 0, 0, len(clients), 0, 0
            self._wait_set = rclpy_implementation.WaitSet(*room, self._context.handle)
        wait_set = self._wait_set
        wait_set.clear_entities()
        for taker in takers.values():
            wait_set.add_subscription(taker[0])
        for handle, _, _ in clients.values():
            wait_set.add_client(handle)
        wait_set.wait(nanoseconds(timeout))
        ready = wait_set.get_ready_entities("subscription")
        for pointer in ready:
            if pointer in takers:
                handle, kind, take, most = takers[pointer]
                for _ in range(most):
                    # Always as bytes: the middleware has no clean way to refuse a garbled one.
                    if (taken := handle.take_message(kind, True)) is None:
                        break
                    take(*taken)
        # After the messages, which a node sent before its reply.
        for pointer in wait_set.get_ready_entities("client") if clients else ():
            if pointer in clients:
                handle, kind, take_reply = clients[pointer]
                while (taken := handle.take_response(kind))[0] is not None:
                    take_reply(taken[0].request_id.sequence_number, taken[1])
        return bool(ready)


class Subscriptions:
    """One node's subscriptions and fast clients. A BadMessageError becomes a warning."""

    def __init__(
        self, node: Node, warn: Callable[[str, str], None], wait_set: SharedWaitSet
    ) -> None:
        self._node, self._warn, self._wait_set = node, warn, wait_set
        self._group = _HiddenFromExecutor()
        self.deliver, self.close = wait_set.deliver, wait_set.close

    def add(
        self,
        kind: Any,
        topic: str,
        callback: Callable[[Any], None],
        qos: QoSProfile,
        raw: bool,
        on_info: Callable[[Info], None] | None = None,
    ) -> Any:
        """Subscribe, for bytes if `raw`. `on_info` gets what the middleware says of each."""
        subscription = self._node.create_subscription(
            kind, topic, callback, qos, callback_group=self._group, raw=True
        )

        def take(data: bytes, info: Info) -> None:
            if on_info:
                on_info(info)
            try:
                callback(data if raw else decoded(data, kind))
            except BadMessageError as error:
                name = subscription.topic_name
                self._warn(name, f"dropped a message on {name}: {error}")

        self._wait_set.add(subscription, take, _MOST_AT_ONCE)
        return subscription

    def add_client(self, kind: Any, service: str, callback: Callable[[int, Any], None]) -> Any:
        """Send with `client.handle.send_request`. The callback gets its number, and the reply."""
        client = self._node.create_client(kind, service, callback_group=self._group)
        self._wait_set.add_client(client, callback)
        return client

    def remove_client(self, client: Any) -> None:
        """Destroy a client that `add_client` made."""
        self._wait_set.remove(client)
        self._node.destroy_client(client)

    def remove(self, subscription: Any) -> None:
        """Destroy a subscription that `add` made."""
        self._wait_set.remove(subscription)
        self._node.destroy_subscription(subscription)
