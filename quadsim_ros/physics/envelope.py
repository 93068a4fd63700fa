"""The vehicle's outline: feet, a spherical hull and a disc per rotor. Finds what they may touch."""

import math

from quadsim_ros.formats.schema import Vector
from quadsim_ros.geometry.distances import distance_to_mesh
from quadsim_ros.geometry.hierarchy import NONE, box_for, new_stack, next_near
from quadsim_ros.geometry.rays import meet_solid
from quadsim_ros.geometry.scenery import displacement, mean_velocity
from quadsim_ros.geometry.shapes import MESH, Shape, distance_to, in_own_frame
from quadsim_ros.kernel import kernel
from quadsim_ros.maths.quaternions import quaternion, to_world
from quadsim_ros.maths.vectors import (
    ONES,
    UP,
    ZERO,
    add,
    add_scaled,
    dot,
    norm,
    scale,
    subtract,
    vector,
)
from quadsim_ros.physics.mesh_planes import SKIN
from quadsim_ros.physics.mesh_touches import add_mesh_touches
from quadsim_ros.physics.plant import Plant
from quadsim_ros.physics.state import world_seconds
from quadsim_ros.physics.touches import Found, add_touch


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
def add_ground_touch(plant: Plant) -> None:
    """List the ground as touching the body's origin."""
    orientation = quaternion(plant.state["body"]["orientation"])
    add_touch(plant.touches, Found(0, 0.0, ZERO, UP, ZERO), 0, 0, orientation)


@kernel
def _under_plate(shape: Shape, origin: Vector, foot: Vector) -> float:
    """How far a foot is below where its leg enters a solid; -inf if it enters none."""
    start, end = in_own_frame(shape, origin), in_own_frame(shape, foot)
    share = meet_solid(shape["kind"], vector(shape["half_size"]), start, subtract(end, start))
    return (1.0 - share) * (origin[2] - foot[2]) if share < 1.0 else -math.inf


@kernel
def _add_solid_touches(
    plant: Plant, number: int, position: Vector, margin: float, is_strict: bool
) -> None:
    envelope, shape = plant.model["envelope"], plant.scenery.shapes[number]
    orientation = quaternion(plant.state["body"]["orientation"])
    seconds = world_seconds(plant.state)
    velocity = mean_velocity(plant.scenery, shape, seconds, plant.model["step"])
    for index in range(envelope["count"]):
        part = envelope["parts"][index]
        centre = add(position, to_world(orientation, vector(part["centre"])))
        axis = to_world(orientation, vector(part["axis"]))
        core = _nearest_point(shape, centre, axis, part["radius"])
        distance, normal = distance_to(shape, core)
        gap = distance - part["thickness"]
        if is_strict and part["thickness"] == 0.0 and normal[2] < 0.0:
            gap = min(gap, -_under_plate(shape, position, centre))
        if gap <= margin:
            lever = subtract(subtract(core, position), scale(normal, part["thickness"]))
            found = Found(number, gap, lever, normal, velocity)
            add_touch(plant.touches, found, index, 0, orientation)


@kernel
def find_touches(plant: Plant, margin: float, is_strict: bool) -> float:
    """List the parts that are within `margin` of a shape. Returns the reach's least clearance.

    With `is_strict`, a part is also inside a mesh or a plate that its arm or leg only cuts through.
    """
    envelope, scenery, seconds = plant.model["envelope"], plant.scenery, world_seconds(plant.state)
    origin, near = vector(plant.state["body"]["position"]), envelope["reach"] + SKIN + margin
    box, stack, top = box_for(origin, ZERO, ONES), new_stack(0), 1
    plant.touches["count"], least, is_near_mesh = 0, math.inf, False
    while True:
        number, top = next_near(scenery.shape_nodes, stack, top, box, max(least, near))
        if number == NONE:
            break
        shape = scenery.shapes[number]
        if number < envelope["first_shape"] or not shape["solid"]:
            continue
        # The shape's record stays where it started, so the body is moved back instead.
        position = subtract(origin, displacement(scenery, shape, seconds))
        if shape["kind"] != MESH:
            distance = distance_to(shape, position)[0]
            if distance <= near:
                _add_solid_touches(plant, number, position, margin, is_strict)
            least = min(least, distance)
        elif not is_near_mesh:
            distance = distance_to_mesh(scenery, shape, position, near, max(least, near))
            least, is_near_mesh = min(least, distance), distance < near
    if is_near_mesh:
        add_mesh_touches(plant, margin, is_strict)
    return float(least - envelope["reach"] - SKIN)
