"""Publishes sim/outcome: how one vehicle's flight stands."""

import json
import time

from std_msgs.msg import String

from quadsim_ros.nodes.support.base import StackNode
from quadsim_ros.stack.lockstep.vehicle import VehicleLockstep

_PERIOD = 0.1  # s of wall time


class OutcomeTopic:
    """Latched, and published only when it changes while someone subscribes."""

    def __init__(self, node: StackNode, lockstep: VehicleLockstep) -> None:
        self._publisher = node.publisher("sim/outcome")
        self._lockstep, self._published, self._due = lockstep, "", 0.0

    def publish(self, mission_is_finished: bool) -> None:
        """Publish it if that is due. Call it often."""
        if (now := time.monotonic()) < self._due:
            return
        self._due, lockstep = now + _PERIOD, self._lockstep
        if not self._publisher.get_subscription_count():
            return
        content = {
            "epoch_ns": lockstep.barrier.epoch,
            "outcome": lockstep.outcome.known(mission_is_finished),
            "ended_as": lockstep.vehicle.clock.ending.ended_as or "",
        }
        if (text := json.dumps(content)) != self._published:
            self._published = text
            self._publisher.publish(String(data=text))
