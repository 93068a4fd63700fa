"""Serves a node's services, clients and parameters, through rclpy's executor.

One idle spin of it costs as much as a tick. So a wait set that is built once looks first.
"""

import math
from typing import Any

from rclpy.executors import SingleThreadedExecutor
from rclpy.impl.implementation_singleton import rclpy_implementation
from rclpy.node import Node

_ROUND_PERIOD = 1.0  # s of wall time, for the rest: warnings of a wrong QoS, and use_sim_time
_LINGER = 0.5  # s after a caller, since the callback of a reply takes a spin of its own


class ServicePoller:
    """Spins the node's executor only when someone calls, and once a second otherwise."""

    def __init__(self, node: Node) -> None:
        self._node, self._executor = node, SingleThreadedExecutor()
        self._executor.add_node(node)
        self._wait_set: Any = None
        self._room: tuple[int, int] | None = None
        self._busy_until = self._next_round = -math.inf

    def serve(self, now: float) -> None:
        """Serve at most one request or reply, without waiting. `now` is wall time, in s."""
        if self._has_callers():
            self._busy_until = now + _LINGER
        if now < self._busy_until or now >= self._next_round:
            self._next_round = now + _ROUND_PERIOD
            self._executor.spin_once(timeout_sec=0)

    def close(self) -> None:
        """Release the wait set and the executor."""
        self._wait_set = None  # it must go before the context does
        self._executor.shutdown()

    def _has_callers(self) -> bool:
        clients, services = list(self._node.clients), list(self._node.services)
        if self._room != (room := (len(clients), len(services))):
            self._room, context = room, self._node.context.handle
            self._wait_set = rclpy_implementation.WaitSet(0, 0, 0, *room, 0, context)
        wait_set = self._wait_set
        wait_set.clear_entities()
        for client in clients:
            wait_set.add_client(client.handle)
        for service in services:
            wait_set.add_service(service.handle)
        wait_set.wait(0)
        return any(map(wait_set.get_ready_entities, ("client", "service")))
