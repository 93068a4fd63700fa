"""The vehicle's outline: feet, a spherical hull and a disc per rotor. Finds what they may touch."""

import math

from quadsim_ros.formats.schema import Vector
from quadsim_ros.geometry.scenery import displacement, mean_velocity
from quadsim_ros.geometry.shapes import Shape, distance_to
from quadsim_ros.kernel import kernel
from quadsim_ros.maths.quaternions import Quaternion, quaternion, to_body, to_world
from quadsim_ros.maths.vectors import (
    UP,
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
from quadsim_ros.physics.plant import Plant
from quadsim_ros.physics.state import MOST_TOUCHES, Touch, Touches, world_seconds

SLOP = 1e-4  # m by which a touch may be inside a shape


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
def _room_for(touches: Touches, gap: float) -> int:
    """The index for one more touch; if there is no room, that of a further one, or else -1."""
    if touches["count"] < MOST_TOUCHES:
        touches["count"] += 1
        return int(touches["count"] - 1)
    slot = 0
    for index in range(MOST_TOUCHES):
        if touches["items"][index]["gap"] > touches["items"][slot]["gap"]:
            slot = index
    return slot if touches["items"][slot]["gap"] > gap else -1


@kernel
def _describe(
    touch: Touch, orientation: Quaternion, lever: Vector, normal: Vector, velocity: Vector
) -> None:
    """From vectors in the world."""
    touch["upward"] = normal[2]
    store(touch["lever"], to_body(orientation, lever))
    store(touch["normal"], to_body(orientation, normal))
    store(touch["impulse"], ZERO)
    store(touch["surface_velocity"], velocity)
    store(
        touch["surface_velocity_body"], ZERO if velocity == ZERO else to_body(orientation, velocity)
    )


@kernel
def add_ground_touch(plant: Plant) -> None:
    """List the ground as touching the body's origin."""
    slot = _room_for(plant.touches, 0.0)
    if slot >= 0:
        touch = plant.touches["items"][slot]
        touch["key"], touch["shape"], touch["gap"] = 0, 0, 0.0
        _describe(touch, quaternion(plant.state["body"]["orientation"]), ZERO, UP, ZERO)


@kernel
def find_touches(plant: Plant, margin: float) -> float:
    """List the parts that are within `margin` of a shape. Returns the reach's least clearance."""
    envelope, scenery, touches = plant.model["envelope"], plant.scenery, plant.touches
    body, seconds = plant.state["body"], world_seconds(plant.state)
    orientation = quaternion(body["orientation"])
    touches["count"], least = 0, math.inf
    for number in range(envelope["first_shape"], len(scenery.shapes)):
        shape = scenery.shapes[number]
        # The shape's record stays where it started, so the body is moved back instead.
        position = subtract(vector(body["position"]), displacement(scenery, shape, seconds))
        clearance = distance_to(shape, position)[0] - envelope["reach"]
        least = min(least, clearance)
        if clearance > margin:
            continue
        velocity = mean_velocity(scenery, shape, seconds, plant.model["step"])
        for index in range(envelope["count"]):
            part = envelope["parts"][index]
            centre = add(position, to_world(orientation, vector(part["centre"])))
            axis = to_world(orientation, vector(part["axis"]))
            core = _nearest_point(shape, centre, axis, part["radius"])
            distance, normal = distance_to(shape, core)
            gap = distance - part["thickness"]
            slot = _room_for(touches, gap) if gap <= margin else -1
            if slot >= 0:
                touch = touches["items"][slot]
                touch["key"], touch["shape"] = number * envelope["count"] + index, number
                touch["gap"] = gap
                lever = subtract(subtract(core, position), scale(normal, part["thickness"]))
                _describe(touch, orientation, lever, normal, velocity)
    return least
