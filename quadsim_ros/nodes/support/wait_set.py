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

_MOST_AT_ONCE = 32  # so that a flood on one topic cannot starve the others


class _HiddenFromExecutor(ReentrantCallbackGroup):
    def can_execute(self, entity: Any) -> bool:
        return False


class SharedWaitSet:
    """The subscriptions of every node in a process."""

    def __init__(self, context: Any) -> None:
        self._context = context
        self._takers: dict[int, tuple[Any, Callable[[], None]]] = {}  # by the handle's pointer
        self._clients: dict[int, tuple[Any, Callable[[], None]]] = {}
        self._wait_set: Any = None

    def add(self, handle: Any, take: Callable[[], None]) -> None:
        self._takers[handle.pointer], self._wait_set = (handle, take), None

    def add_client(self, handle: Any, take: Callable[[], None]) -> None:
        self._clients[handle.pointer], self._wait_set = (handle, take), None

    def remove(self, handle: Any) -> None:
        del (self._takers if handle.pointer in self._takers else self._clients)[handle.pointer]
        self._wait_set = None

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
            handle = self._context.handle
            self._wait_set = rclpy_implementation.WaitSet(
                len(takers), 0, 0, len(clients), 0, 0, handle
            )
        wait_set = self._wait_set
        wait_set.clear_entities()
        for handle, _ in takers.values():
            wait_set.add_subscription(handle)
        for handle, _ in clients.values():
            wait_set.add_client(handle)
        wait_set.wait(nanoseconds(timeout))
        ready = wait_set.get_ready_entities("subscription")
        for pointer in ready:
            if pointer in takers:
                takers[pointer][1]()
        # After the messages, which a node sent before its reply.
        for pointer in wait_set.get_ready_entities("client") if clients else ():
            if pointer in clients:
                clients[pointer][1]()
        return bool(ready)


class Subscriptions:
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
        on_info: Callable[[dict[str, Any]], None] | None = None,
    ) -> Any:
        """`on_info` gets what the middleware says of each message."""
        subscription = self._node.create_subscription(
            kind, topic, callback, qos, callback_group=self._group, raw=True
        )
        take_message = subscription.handle.take_message

        def take() -> None:
            for _ in range(_MOST_AT_ONCE):
                # Always as bytes: the middleware has no clean way to refuse a garbled one.
                if (taken := take_message(kind, True)) is None:
                    return
                if on_info:
                    on_info(taken[1])
                try:
                    callback(taken[0] if raw else decoded(taken[0], kind))
                except BadMessageError as error:
                    name = subscription.topic_name
                    self._warn(name, f"dropped a message on {name}: {error}")

        self._wait_set.add(subscription.handle, take)
        return subscription

    def add_client(self, kind: Any, service: str, callback: Callable[[int, Any], None]) -> Any:
        """Send with `client.handle.send_request`. The callback gets its number, and the reply."""
        client = self._node.create_client(kind, service, callback_group=self._group)

        def take() -> None:
            while (taken := client.handle.take_response(kind.Response))[0] is not None:
                callback(taken[0].request_id.sequence_number, taken[1])

        self._wait_set.add_client(client.handle, take)
        return client

    def remove_client(self, client: Any) -> None:
        self._wait_set.remove(client.handle)
        self._node.destroy_client(client)

    def remove(self, subscription: Any) -> None:
        self._wait_set.remove(subscription.handle)
        self._node.destroy_subscription(subscription)
