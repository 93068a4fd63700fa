"""The vehicle's outline: feet, a spherical hull and a disc per rotor. Finds what they may touch."""

import math

from quadsim_ros.formats.schema import Vector
from quadsim_ros.geometry.shapes import Shape, Shapes, distance_to
from quadsim_ros.kernel import kernel
from quadsim_ros.maths.quaternions import quaternion, to_body, to_world
from quadsim_ros.maths.vectors import (
    ZERO,
    add,
    add_scaled,
    dot,
    norm,
    scale,
    store,
    subtract,
    vector,
)
from quadsim_ros.physics.model import Envelope
from quadsim_ros.physics.state import MOST_TOUCHES, BodyState, Touches


@kernel
def _nearest_point(shape: Shape, centre: Vector, axis: Vector, radius: float) -> Vector:
    """The point of a disc that is nearest to a shape, in the world."""
    if radius == 0.0:
        return centre
    distance, normal = distance_to(shape, centre)
    slope = add_scaled(normal, axis, -dot(normal, axis))
    steepness = norm(slope)
    if steepness < 1e-9:
        return centre
    # The rim is nearest to a face; the point over the shape, to an edge or a thin pole.
    rim = add_scaled(centre, slope, -radius / steepness)
    over = add_scaled(centre, slope, -min(max(distance, 0.0), radius / steepness))
    return rim if distance_to(shape, rim)[0] <= distance_to(shape, over)[0] else over


@kernel
def _keep(touches: Touches, key: int, gap: float, lever: Vector, normal: Vector) -> None:
    """Add a touch; if there is no room, in place of the furthest."""
    slot = touches["count"]
    if slot == MOST_TOUCHES:
        slot = 0
        for index in range(MOST_TOUCHES):
            if touches["items"][index]["gap"] > touches["items"][slot]["gap"]:
                slot = index
        if touches["items"][slot]["gap"] <= gap:
            return
    else:
        touches["count"] += 1
    touch = touches["items"][slot]
    touch["key"], touch["gap"] = key, gap
    store(touch["lever"], lever)
    store(touch["normal"], normal)
    store(touch["impulse"], ZERO)


@kernel
def find_touches(
    envelope: Envelope, body: BodyState, shapes: Shapes, margin: float, touches: Touches
) -> float:
    """List the parts that are within `margin` of a shape. Returns the reach's least clearance."""
    position, orientation = vector(body["position"]), quaternion(body["orientation"])
    touches["count"], least = 0, math.inf
    for number in range(envelope["first_shape"], len(shapes)):
        shape = shapes[number]
        clearance = distance_to(shape, position)[0] - envelope["reach"]
        least = min(least, clearance)
        if clearance > margin:
            continue
        for index in range(envelope["count"]):
            part = envelope["parts"][index]
            centre = add(position, to_world(orientation, vector(part["centre"])))
            axis = to_world(orientation, vector(part["axis"]))
            core = _nearest_point(shape, centre, axis, part["radius"])
            distance, normal = distance_to(shape, core)
            if distance - part["thickness"] <= margin:
                lever = subtract(subtract(core, position), scale(normal, part["thickness"]))
                key, gap = number * envelope["count"] + index, distance - part["thickness"]
                _keep(touches, key, gap, to_body(orientation, lever), to_body(orientation, normal))
    return least
