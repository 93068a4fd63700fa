"""The ground and the obstacles, as signed distances."""

import math
from typing import Annotated, TypeAlias

from quadsim_ros.formats.schema import Vector
from quadsim_ros.kernel import Record, Records, kernel, layout
from quadsim_ros.maths.quaternions import QUATERNION, quaternion, to_body, to_world
from quadsim_ros.maths.vectors import UP, VECTOR, norm, scale, subtract, vector

GROUND, BOX, CYLINDER, SPHERE, MESH = range(5)
SHAPE = layout(
    kind="i8",
    position=VECTOR,  # of the centre of the box about it, for a mesh too
    orientation=QUATERNION,
    half_size=VECTOR,
    first_leg="i8",  # its rows in the scenery's legs; both are 0 if it stands still
    end_leg="i8",
    solid="?",  # contact meets it
    visible="?",  # rays meet it
    convex="?",  # a mesh that has an inside
    root="i8",  # a mesh's first row in the scenery's mesh nodes
    scale=VECTOR,  # of a mesh's triangles
    paint="i8",  # the number of its colour
)
Shape: TypeAlias = Annotated[Record, SHAPE]
Shapes: TypeAlias = Annotated[Records, SHAPE]


@kernel
def _beyond_faces(x: float, y: float, z: float) -> tuple[float, Vector]:
    """Distance and direction from a corner's three faces, given how far past each a point is."""
    outside = (max(x, 0.0), max(y, 0.0), max(z, 0.0))
    distance = norm(outside)
    if distance > 0.0:
        return distance, scale(outside, 1.0 / distance)
    if z >= x and z >= y:
        return z, UP
    return (x, (1.0, 0.0, 0.0)) if x >= y else (y, (0.0, 1.0, 0.0))


@kernel
def in_own_frame(shape: Shape, point: Vector) -> Vector:
    """A point of the world, from the shape's centre and along its axes."""
    return to_body(quaternion(shape["orientation"]), subtract(point, vector(shape["position"])))


@kernel
def distance_to(shape: Shape, point: Vector) -> tuple[float, Vector]:
    """Negative inside; with the outward normal of the nearest surface, in the world. No mesh."""
    if shape["kind"] == GROUND:
        return point[2], UP
    offset, half = subtract(point, vector(shape["position"])), shape["half_size"]
    if shape["kind"] == SPHERE:
        length = norm(offset)
        return length - half[0], scale(offset, 1.0 / length) if length > 0.0 else UP
    orientation = quaternion(shape["orientation"])
    x, y, z = to_body(orientation, offset)
    if shape["kind"] == BOX:
        distance, way = _beyond_faces(abs(x) - half[0], abs(y) - half[1], abs(z) - half[2])
        x, y = math.copysign(way[0], x), math.copysign(way[1], y)
    else:
        radial = math.sqrt(x * x + y * y)
        distance, way = _beyond_faces(radial - half[0], -math.inf, abs(z) - half[2])
        x, y = (way[0] * x / radial, way[0] * y / radial) if radial > 0.0 else (way[0], 0.0)
    return distance, to_world(orientation, (x, y, math.copysign(way[2], z)))
