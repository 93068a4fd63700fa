"""The other vehicles, as rays meet them: each is a few solids that move together."""

import math
from typing import Annotated, Any, TypeAlias

import numpy as np

from quadsim_ros.formats.limits import MAX_FEET, MAX_ROTORS
from quadsim_ros.formats.schema import Vector
from quadsim_ros.geometry.rays import meet_solid
from quadsim_ros.geometry.shapes import SHAPE, SPHERE, Shapes, distance_to, in_own_frame
from quadsim_ros.kernel import Record, Records, kernel, layout
from quadsim_ros.maths.quaternions import QUATERNION, compose, quaternion, to_body, to_world
from quadsim_ros.maths.vectors import UP, VECTOR, add_scaled, subtract, vector

MAX_PARTS = 1 + 2 * MAX_ROTORS + MAX_FEET
BODY = layout(
    active="?",
    position=VECTOR,
    velocity=VECTOR,
    orientation=QUATERNION,
    reach="f8",  # the radius that holds every part
    part_count="i8",
    parts=(SHAPE, (MAX_PARTS,)),  # in the body frame
)
Body: TypeAlias = Annotated[Record, BODY]
Bodies: TypeAlias = Annotated[Records, BODY]


@kernel
def meet_bodies(
    bodies: Bodies, own: int, ago: float, origin: Vector, direction: Vector, limit: float
) -> tuple[float, Vector]:
    """The distance along a unit direction to any body but number `own`, and the normal there.

    Each is moved back along its velocity by `ago` s. It is inf if none is within `limit`.
    """
    nearest, normal = math.inf, UP
    for index in range(len(bodies)):
        body = bodies[index]
        if index == own or not body["active"]:
            continue
        centre = add_scaled(vector(body["position"]), vector(body["velocity"]), -ago)
        offset, reach = subtract(origin, centre), body["reach"]
        if meet_solid(SPHERE, (reach, reach, reach), offset, direction) > limit:
            continue
        turn = quaternion(body["orientation"])
        start, way = to_body(turn, offset), to_body(turn, direction)
        for number in range(body["part_count"]):
            part = body["parts"][number]
            along = to_body(quaternion(part["orientation"]), way)
            half = vector(part["half_size"])
            distance = meet_solid(part["kind"], half, in_own_frame(part, start), along)
            if distance < nearest and distance <= limit:
                nearest = limit = distance
                normal = to_world(turn, distance_to(part, add_scaled(start, way, distance))[1])
    return nearest, normal


def shapes_of(bodies: Bodies) -> Shapes:
    """The parts of all these bodies, in the world."""
    parts = bodies["parts"][np.arange(MAX_PARTS) < bodies["part_count"][:, None]]
    owners = np.repeat(np.arange(len(bodies)), bodies["part_count"])
    # The kernels turn all the parts at once, given an array in place of each number.
    turns: Any = bodies["orientation"][owners].T
    own: Any = parts["position"].T, parts["orientation"].T
    parts["position"] = bodies["position"][owners] + np.array(to_world(turns, own[0])).T
    parts["orientation"] = np.array(compose(turns, own[1])).T
    return parts
