"""Finds where the envelope may touch meshes."""

import math

import numpy as np

from quadsim_ros.formats.schema import Vector
from quadsim_ros.geometry.discs import Disc
from quadsim_ros.geometry.hierarchy import NONE, box_for, new_stack, next_near
from quadsim_ros.geometry.scenery import displacement, mean_velocity
from quadsim_ros.geometry.shapes import MESH, Shape
from quadsim_ros.kernel import Floats, kernel, late_entry
from quadsim_ros.kernel.simd import local_array
from quadsim_ros.maths.quaternions import compose, inverse, quaternion, to_body, to_world
from quadsim_ros.maths.vectors import (
    ONES,
    UP,
    ZERO,
    add,
    add_scaled,
    cross,
    dot,
    norm,
    scale,
    subtract,
    vector,
)
from quadsim_ros.physics.mesh_planes import SKIN, Part, next_plane
from quadsim_ros.physics.plant import Plant
from quadsim_ros.physics.state import world_seconds
from quadsim_ros.physics.touches import PLANES, Found, add_touch


@kernel
def _part_in(
    plant: Plant, index: int, shape: Shape, origin: Vector, velocity: Vector, planes: Floats
) -> Part:
    """`origin` is the body's from the mesh's centre, and `velocity` the mesh's, in the world."""
    part, body, count = plant.model["envelope"]["parts"][index], plant.state["body"], 0
    own = quaternion(shape["orientation"])
    turn, origin = compose(inverse(own), quaternion(body["orientation"])), to_body(own, origin)
    swing = to_world(turn, cross(vector(body["rates"]), vector(part["centre"])))
    speed = add(to_body(own, subtract(vector(body["velocity"]), velocity)), swing)
    for number in range(plant.touches["count"]):
        touch = plant.touches["items"][number]
        if touch["part"] == index and vector(touch["surface_velocity"]) == velocity:
            normal = to_world(turn, vector(touch["normal"]))
            level = dot(add(origin, to_world(turn, vector(touch["lever"]))), normal) - touch["gap"]
            planes[4 * count], planes[4 * count + 1], planes[4 * count + 2] = normal
            planes[4 * count + 3], count = level, count + 1
            speed = add_scaled(speed, normal, -min(dot(speed, normal), 0.0))
    centre = add(origin, to_world(turn, vector(part["centre"])))
    disc = Disc(centre, to_world(turn, vector(part["axis"])), part["radius"])
    thickness = max(part["thickness"], SKIN)
    return Part(disc, thickness, origin, scale(speed, plant.model["step"]), planes, count)


@kernel
def _next_touch(
    plant: Plant, index: int, margin: float, is_first: bool, is_strict: bool
) -> tuple[Found, Vector]:
    """Of one part, over all meshes, with the way to its far point. Its shape may be NONE."""
    scenery, body, seconds = plant.scenery, plant.state["body"], world_seconds(plant.state)
    least, best, planes = math.inf, Found(NONE, 0.0, ZERO, UP, ZERO), local_array(np.float64)
    box, stack, top = box_for(vector(body["position"]), ZERO, ONES), new_stack(0), 1
    reach = plant.model["envelope"]["reach"] + SKIN + margin
    across = ZERO
    while True:
        number, top = next_near(scenery.shape_nodes, stack, top, box, reach)
        if number == NONE:
            return best, across
        shape = scenery.shapes[number]
        if shape["kind"] != MESH or not shape["solid"]:
            continue
        centre = add(vector(shape["position"]), displacement(scenery, shape, seconds))
        velocity = mean_velocity(scenery, shape, seconds, plant.model["step"])
        origin = subtract(vector(body["position"]), centre)
        part = _part_in(plant, index, shape, origin, velocity, planes)
        rank, found = next_plane(plant, shape, part, margin, is_first, is_strict)
        if rank < least:
            turn = quaternion(shape["orientation"])
            lever = add_scaled(subtract(found.point, part.origin), found.normal, -part.thickness)
            gap, normal = found.distance - part.thickness, to_world(turn, found.normal)
            least, best = rank, Found(number, gap, to_world(turn, lever), normal, velocity)
            across = to_world(turn, subtract(found.far_point, found.point))


@late_entry(returns=None)
def add_mesh_touches(plant: Plant, margin: float, is_strict: bool) -> None:
    """List the parts that are within `margin` of a mesh, after those that touch other shapes."""
    orientation = quaternion(plant.state["body"]["orientation"])
    for index in range(plant.model["envelope"]["count"]):
        for rank in range(PLANES):
            found, across = _next_touch(plant, index, margin, rank == 0, is_strict)
            if found.shape == NONE:
                break
            add_touch(plant.touches, found, index, rank, orientation)
            # On one point, a disc that lies across an edge would rock, and work its way in.
            gap = found.gap + dot(across, found.normal)
            if rank == 0 and norm(across) > SKIN and gap <= margin:
                far = Found(
                    found.shape, gap, add(found.lever, across), found.normal, found.surface_velocity
                )
                add_touch(plant.touches, far, index, PLANES, orientation)
