"""Publishes the markers for RViz."""

from quadsim_ros.nodes.support.base import StackNode
from quadsim_ros.nodes.support.from_content import message_for
from quadsim_ros.simulation.vehicle import SimulatedVehicle
from quadsim_ros.specs.obstacle import Obstacle
from quadsim_ros.specs.world import World
from quadsim_ros.stack.distribution import LatchedBytesPublisher
from quadsim_ros.stack.messages.markers import fixed_markers, moving_markers


class MarkerTopics:
    """`markers` has the vehicle and what is fixed, and `markers/moving` the other obstacles."""

    def __init__(self, node: StackNode) -> None:
        self._node, self._publisher = node, node.publisher("markers/moving")
        self._fixed = LatchedBytesPublisher(node.publisher("markers"))
        self.repeat_for_new_subscribers = self._fixed.repeat_for_new_subscribers
        self._moving: list[Obstacle] = []

    def publish_world(self, world: World, vehicle: SimulatedVehicle, stamp: int) -> None:
        """At the start of a flight, and when the obstacles have changed."""
        had_moving, self._vehicle = bool(self._moving), vehicle
        self._moving = [obstacle for obstacle in world.obstacles if obstacle.is_moving]
        frames = self._node.world_frame, self._node.body_frame
        content = fixed_markers(world, vehicle.spec, stamp, *frames)
        self._fixed.publish(message_for("markers", content))
        self.publish_moving(stamp, had_moving)

    def publish_moving(self, stamp: int, even_if_empty: bool = False) -> None:
        """Each where it is now."""
        if (self._moving or even_if_empty) and self._publisher.get_subscription_count():
            time, frame = self._vehicle.world_time, self._node.world_frame
            content = moving_markers(self._moving, time, stamp, frame)
            self._publisher.publish(message_for("markers/moving", content))
