"""The world and the vehicle as RViz markers: the same shapes that contact uses."""

from typing import Any

from geometry_msgs.msg import Point
from visualization_msgs.msg import Marker, MarkerArray

from quadsim_ros.formats.schema import Vector
from quadsim_ros.maths.quaternions import IDENTITY, Quaternion, tilting_to
from quadsim_ros.maths.rotations import from_rpy_degrees
from quadsim_ros.maths.vectors import ZERO, vector
from quadsim_ros.nodes.support.base import StackNode
from quadsim_ros.nodes.support.messages import header, set_xyz, set_xyzw
from quadsim_ros.physics.model import DISC_THICKNESS
from quadsim_ros.specs.vehicle import Vehicle
from quadsim_ros.specs.world import World

_SHAPES = {"box": Marker.CUBE, "cylinder": Marker.CYLINDER, "sphere": Marker.SPHERE}
_STONE, _FRAME = (0.62, 0.66, 0.72, 1.0), (0.85, 0.85, 0.88, 1.0)
_FRONT, _REAR = (1.0, 0.45, 0.1, 0.8), (0.2, 0.55, 0.95, 0.8)


def scene_markers(node: StackNode, world: World, vehicle: Vehicle, stamp: int) -> MarkerArray:
    """The obstacles in the node's world frame, and the hull, struts and discs in its body frame."""
    # A new vehicle may have fewer parts than the last.
    markers = [Marker(header=header(stamp, node.world_frame), action=Marker.DELETEALL)]

    def add(
        group: str,
        kind: int,
        size: Vector,
        colour: tuple[float, ...],
        position: Vector = ZERO,
        orientation: Quaternion = IDENTITY,
    ) -> Any:
        moves = group == "vehicle"
        marker = Marker(ns=group, id=len(markers), type=kind, frame_locked=moves)
        marker.header = header(stamp, node.body_frame if moves else node.world_frame)
        set_xyz(marker.scale, size)
        set_xyz(marker.pose.position, position)
        set_xyzw(marker.pose.orientation, orientation)
        marker.color.r, marker.color.g, marker.color.b, marker.color.a = colour
        markers.append(marker)
        return marker

    for obstacle in world.obstacles:
        turned = from_rpy_degrees(obstacle.rpy_deg)
        add("world", _SHAPES[obstacle.shape], obstacle.extent, _STONE, obstacle.position, turned)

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
    return MarkerArray(markers=markers)
