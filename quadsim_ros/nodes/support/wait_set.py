"""Waits for messages on a wait set that is built once.

rclpy's executor rebuilds its wait set around every service and event for each message, which
costs more than a whole tick. It is left the parameters, and most services.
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
Reply = Callable[[Any], None]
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
        self._services: dict[int, tuple[Any, Any, Callable[[Any, Any], None]]] = {}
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

    def add_service(self, service: Any, take: Callable[[Any, Any], None]) -> None:
        """`take` gets each request, and the header that its reply needs."""
        self._services[service.handle.pointer] = service.handle, service.srv_type.Request, take
        self._wait_set = None

    def remove(self, entity: Any) -> None:
        """Stop waiting on a subscription, a client or a service."""
        self._wait_set = None
        for table in (self._takers, self._clients, self._services):
            table.pop(entity.handle.pointer, None)

    def deliver(self, timeout: float) -> bool:
        """Wait for messages, and call back on those that came. False if none did."""
        takers, clients, services = self._takers, self._clients, self._services
        if not takers:
            time.sleep(timeout)
            return False
        if self._wait_set is None:
            room = len(takers), 0, 0, len(clients), len(services), 0
            self._wait_set = rclpy_implementation.WaitSet(*room, self._context.handle)
        wait_set = self._wait_set
        wait_set.clear_entities()
        for taker in takers.values():
            wait_set.add_subscription(taker[0])
        for handle, _, _ in clients.values():
            wait_set.add_client(handle)
        for handle, _, _ in services.values():
            wait_set.add_service(handle)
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
        if services and (called := wait_set.get_ready_entities("service")):
            for handle, kind, take_request in (services[p] for p in services if p in called):
                while (taken := handle.service_take_request(kind))[0] is not None:
                    take_request(*taken)
        return bool(ready)


class Subscriptions:
    """One node's subscriptions, fast clients and services. A BadMessageError becomes a warning."""

    def __init__(
        self, node: Node, warn: Callable[[str, str], None], wait_set: SharedWaitSet
    ) -> None:
        self._node, self._warn, self._wait_set = node, warn, wait_set
        self._group = _HiddenFromExecutor()
        self.deliver = wait_set.deliver

    def close(self) -> None:
        """Stop waiting on all of this node's. The wait set must go before the context does."""
        node = self._node
        for entity in (*node.subscriptions, *node.clients, *node.services):
            self._wait_set.remove(entity)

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

    def add_service(self, kind: Any, name: str, callback: Callable[[Any, Reply], None]) -> None:
        """The callback gets each request, and a function that sends the response at any time."""
        service = self._node.create_service(kind, name, callback, callback_group=self._group)

        def take(request: Any, header: Any) -> None:
            def reply(response: Any) -> None:
                if service in self._node.services:  # or its node has gone meanwhile
                    service.send_response(response, header)

            callback(request, reply)

        self._wait_set.add_service(service, take)

    def remove_client(self, client: Any) -> None:
        """Destroy a client that `add_client` made."""
        self._wait_set.remove(client)
        self._node.destroy_client(client)

    def remove(self, subscription: Any) -> None:
        """Destroy a subscription that `add` made."""
        self._wait_set.remove(subscription)
        self._node.destroy_subscription(subscription)
