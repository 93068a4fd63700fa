"""The world and the vehicle as RViz markers: the same shapes that contact uses."""

from collections.abc import Callable
from typing import Any

from geometry_msgs.msg import Point
from visualization_msgs.msg import Marker, MarkerArray

from quadsim_ros.formats.schema import Vector
from quadsim_ros.kernel import NANOSECONDS
from quadsim_ros.maths.quaternions import IDENTITY, Quaternion, tilting_to
from quadsim_ros.maths.rotations import from_rpy_degrees
from quadsim_ros.maths.vectors import ZERO, vector
from quadsim_ros.nodes.support.base import StackNode
from quadsim_ros.nodes.support.messages import header, set_xyz, set_xyzw
from quadsim_ros.physics.model import DISC_THICKNESS
from quadsim_ros.physics.obstacles import obstacle_motion
from quadsim_ros.simulation.vehicle import SimulatedVehicle
from quadsim_ros.specs.obstacle import Obstacle
from quadsim_ros.specs.vehicle import Vehicle
from quadsim_ros.specs.world import World
from quadsim_ros.stack.distribution import LatchedBytesPublisher

_SHAPES = {"box": Marker.CUBE, "cylinder": Marker.CYLINDER, "sphere": Marker.SPHERE}
_STONE, _FRAME = (0.62, 0.66, 0.72, 1.0), (0.85, 0.85, 0.88, 1.0)
_FRONT, _REAR = (1.0, 0.45, 0.1, 0.8), (0.2, 0.55, 0.95, 0.8)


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
        markers = _Markers(self._node, stamp)
        for obstacle in world.obstacles:
            if not obstacle.is_moving:
                markers.add_obstacle("world", obstacle, obstacle.position)
        _add_vehicle(markers.add, vehicle.spec)
        self._fixed.publish(markers.message)
        self.publish_moving(stamp, had_moving)

    def publish_moving(self, stamp: int, even_if_empty: bool = False) -> None:
        """Each where it is now, with its name as its namespace."""
        if (self._moving or even_if_empty) and self._publisher.get_subscription_count():
            markers, seconds = _Markers(self._node, stamp), self._vehicle.world_time / NANOSECONDS
            positions = obstacle_motion(self._moving, seconds)[0].tolist()
            for obstacle, position in zip(self._moving, positions, strict=True):
                markers.add_obstacle(str(obstacle.name), obstacle, position)
            self._publisher.publish(markers.message)


class _Markers:
    """A message that replaces all of the last, which may have had more markers."""

    def __init__(self, node: StackNode, stamp: int) -> None:
        self._node, self._stamp = node, stamp
        clearing = Marker(header=header(stamp, node.world_frame), action=Marker.DELETEALL)
        self.message = MarkerArray(markers=[clearing])

    def add(
        self,
        group: str,
        kind: int,
        size: Vector,
        colour: tuple[float, ...],
        position: Vector = ZERO,
        orientation: Quaternion = IDENTITY,
    ) -> Any:
        on_body, markers = group == "vehicle", self.message.markers
        marker = Marker(ns=group, id=len(markers), type=kind, frame_locked=on_body)
        frame = self._node.body_frame if on_body else self._node.world_frame
        marker.header = header(self._stamp, frame)
        set_xyz(marker.scale, size)
        set_xyz(marker.pose.position, position)
        set_xyzw(marker.pose.orientation, orientation)
        marker.color.r, marker.color.g, marker.color.b, marker.color.a = colour
        markers.append(marker)
        return marker

    def add_obstacle(self, group: str, obstacle: Obstacle, position: Vector) -> None:
        turned = from_rpy_degrees(obstacle.rpy_deg)
        self.add(group, _SHAPES[obstacle.shape], obstacle.extent, _STONE, position, turned)


def _add_vehicle(add: Callable[..., Any], vehicle: Vehicle) -> None:
    """The hull, struts and discs, in the body frame."""
    hull = 2 * vehicle.hull_radius
    add("vehicle", Marker.SPHERE, (hull, hull, hull), _FRAME)
    struts = add("vehicle", Marker.LINE_LIST, (hull / 6, 0.0, 0.0), _FRAME)
    for x, y, z in (*(rotor.position for rotor in vehicle.rotors), *vehicle.contact.feet):
        struts.points += [Point(), Point(x=x, y=y, z=z)]
    for rotor in vehicle.rotors:
        disc = (rotor.diameter, rotor.diameter, rotor.diameter * DISC_THICKNESS)
        colour = _FRONT if rotor.position[0] > 1e-6 else _REAR
        tilted = tilting_to(vector(rotor.direction.tolist()))
        add("vehicle", Marker.CYLINDER, disc, colour, rotor.position, tilted)
