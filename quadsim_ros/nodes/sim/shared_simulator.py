"""What the simulator nodes of one process share: the clock, its services, and some parameters."""

import time
from collections.abc import Collection

from rclpy.parameter import Parameter

from quadsim_ros.nodes.sim.vehicle import VehicleWiring
from quadsim_ros.nodes.support.base import StackNode
from quadsim_ros.specs.parameters import parameter_values
from quadsim_ros.specs.settings import SimulatorSettings
from quadsim_ros.stack.lockstep.clock import SimClock
from quadsim_ros.stack.lockstep.ending import Ending
from quadsim_ros.stack.topics import KEEP_OPEN


class SharedSimulator:
    """Made by the first node, which in a fleet is the one at the root."""

    def __init__(self, first: StackNode, settings: SimulatorSettings) -> None:
        ending = Ending(self._is_kept_open, first.log, time.monotonic)
        self.clock = SimClock(settings, ending, time.monotonic)
        self.vehicles: dict[str, VehicleWiring] = {}  # by namespace
        self._nodes: list[StackNode] = []
        self._is_sharing = False

    def serve_from(self, node: StackNode) -> None:
        """Offer the clock's services from this node too, so that they follow each namespace."""
        self._nodes.append(node)
        node.serve_set_bool("sim/pause", self.clock.pause)
        node.serve_trigger("sim/step", self.clock.step)
        node.serve_trigger("sim/reset", self.clock.reset)

    def share(
        self, source: StackNode, settings: SimulatorSettings, names: Collection[str]
    ) -> list[str]:
        """Set these parameters on the other nodes too. Returns why any of them refused."""
        if self._is_sharing or not names:
            return []
        self._is_sharing, values = True, parameter_values(settings)
        parameters = [Parameter(name, value=values[name]) for name in names]
        others = (node for node in self._nodes if node is not source)
        answers = [(node, node.set_parameters_atomically(parameters)) for node in others]
        self._is_sharing = False
        return [f"{node.namespace}: {got.reason}" for node, got in answers if not got.successful]

    def _is_kept_open(self) -> bool:
        """A publisher, unlike a request, goes away by itself when its node dies."""
        return any(n.count_publishers(n.resolve_topic_name(KEEP_OPEN)) for n in self._nodes)
