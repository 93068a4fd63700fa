"""Publishes the markers for RViz."""

from typing import Any

from quadsim_ros.nodes.support.base import StackNode
from quadsim_ros.nodes.support.from_content import message_for
from quadsim_ros.nodes.support.on_demand import OnDemand
from quadsim_ros.simulation.vehicle import SimulatedVehicle
from quadsim_ros.specs.world import World
from quadsim_ros.stack.distribution import LatchedBytesPublisher
from quadsim_ros.stack.drawing.pieces import needs_mesh
from quadsim_ros.stack.messages.markers import MovingMarkers, fixed_markers


class MarkerTopics:
    """`markers` has the vehicle and what is fixed, and `markers/moving` the other obstacles."""

    def __init__(self, node: StackNode, is_recorded: bool) -> None:
        self._node, self._publisher = node, node.publisher("markers/moving")
        self._latched = LatchedBytesPublisher(node.publisher("markers"))
        self._fixed = OnDemand(self._latched, is_recorded)
        self._moved, self._moving = OnDemand(self._publisher, is_recorded), MovingMarkers(())

    def publish_world(self, world: World, vehicle: SimulatedVehicle, stamp: int) -> None:
        """At the start of a flight, and when the obstacles have changed."""
        had_moving, self._vehicle = bool(self._moving.obstacles), vehicle
        self._moving = MovingMarkers(world.obstacles)
        spec, frames = vehicle.spec, (self._node.world_frame, self._node.body_frame)

        def message() -> Any:
            return message_for("markers", fixed_markers(world, spec, stamp, *frames))

        self._fixed.offer(message, is_costly=any(map(needs_mesh, world.obstacles)))
        self.publish_moving(stamp, had_moving)

    def publish_moving(self, stamp: int, even_if_empty: bool = False) -> None:
        """Each where it is now."""
        if (self._moving.obstacles or even_if_empty) and self._publisher.get_subscription_count():
            moving, when = self._moving, (self._vehicle.world_time, stamp, self._node.world_frame)
            self._moved.offer(
                lambda: message_for("markers/moving", moving.at(*when)), moving.has_files_to_write
            )

    def housekeeping(self) -> None:
        """Serve the subscribers that have come."""
        self._fixed.housekeeping()
        self._moved.housekeeping()
        self._latched.repeat_for_new_subscribers()
