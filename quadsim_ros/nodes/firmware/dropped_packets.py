"""Counts the packets that a bridge could not use."""

import time

from quadsim_ros.events import INFO, WARNING
from quadsim_ros.nodes.support.base import StackNode
from quadsim_ros.nodes.support.from_content import message_for
from quadsim_ros.stack.messages.content import header, status

_PERIOD = 1.0  # s of wall time, since a bridge that waits sees no other pass


class DroppedPackets:
    """Warns of them in the log, and publishes their count on /diagnostics."""

    def __init__(self, node: StackNode) -> None:
        self._node, self._publisher = node, node.publisher("/diagnostics")
        self.count = self._reported = 0
        self._next_report = 0.0

    def add(self, reason: str) -> None:
        """Count one more, and log the reason unless one was logged a moment ago."""
        self.count += 1
        self._node.warn_rarely("packet", f"dropped a packet ({self.count} so far): {reason}")

    def report(self, stamp: int, state: str) -> None:
        """Publish the count once a second. Call it often, with a word on the link's state."""
        if (now := time.monotonic()) < self._next_report:
            return
        level = WARNING if self.count > self._reported else INFO
        self._next_report, self._reported = now + _PERIOD, self.count
        node = self._node
        entry = status(node.role, {"dropped_packets": self.count}, level, state, node.namespace)
        self._publisher.publish(
            message_for("/diagnostics", {"header": header(stamp), "status": [entry]})
        )
