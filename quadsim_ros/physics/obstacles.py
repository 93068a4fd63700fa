"""A world's obstacles, as the shapes that contact and rays meet."""

import itertools
import math
import re
import zlib
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from quadsim_ros.formats.schema import Vector
from quadsim_ros.geometry.distances import distance_to_mesh
from quadsim_ros.geometry.hierarchy import ENDLESS, Nodes
from quadsim_ros.geometry.hierarchy_builder import build_hierarchy
from quadsim_ros.geometry.legs import LEG, Legs, translation_at
from quadsim_ros.geometry.mesh_tables import mesh_tables
from quadsim_ros.geometry.scenery import Scenery
from quadsim_ros.geometry.shapes import (
    BOX,
    CYLINDER,
    MESH,
    SHAPE,
    SPHERE,
    Shape,
    Shapes,
    distance_to,
)
from quadsim_ros.kernel import Floats
from quadsim_ros.maths.quaternions import Quaternion, from_roll_pitch_yaw, to_world
from quadsim_ros.maths.vectors import ZERO, add, add_scaled, norm, scale, subtract, vector
from quadsim_ros.specs.obstacle import Obstacle, ObstaclePath, obstacle_names

_KINDS = {"box": BOX, "cylinder": CYLINDER, "sphere": SPHERE}
_BY_INDEX = r"(?:box|cylinder|sphere|cone|capsule|ellipsoid|mesh)_(\d{1,9})"


def shape_names(obstacles: Sequence[Obstacle]) -> list[str]:
    """What to call each shape of the scenery in a message."""
    return ["the ground", *obstacle_names(obstacles)]


def paint_numbers(obstacles: Sequence[Obstacle]) -> list[int]:
    """Of each one's colour. They go by name, so that deleting one leaves the others theirs."""
    numbers = []
    for name in obstacle_names(obstacles):
        by_index = re.fullmatch(_BY_INDEX, name)
        numbers.append(int(by_index[1]) if by_index else zlib.crc32(name.encode()))
    return numbers


def scenery_of(obstacles: Sequence[Obstacle]) -> Scenery:
    """The ground and these obstacles, with their motion."""
    meshes = [obstacle.mesh for obstacle in obstacles]
    tables = mesh_tables(tuple(dict.fromkeys(filter(None, meshes))))
    shapes = np.zeros(len(obstacles) + 1, SHAPE)
    shapes["solid"][0] = shapes["visible"][0] = True
    shapes["paint"][1:] = paint_numbers(obstacles)
    legs, count, top_speed = [np.zeros(0, LEG)], 0, 0.0
    for shape, obstacle, mesh in zip(shapes[1:], obstacles, meshes, strict=True):
        _describe(shape, obstacle)
        if mesh:
            shape["root"], shape["scale"] = tables.roots[mesh], obstacle.mesh_scale
            shape["convex"] = not obstacle.file
        if obstacle.is_moving:
            legs.append(_legs(obstacle))
            shape["first_leg"] = count
            shape["end_leg"] = count = count + len(legs[-1])
            speed = obstacle.path.speed if obstacle.path else norm(obstacle.velocity or ZERO)
            top_speed = max(top_speed, float(speed))
    motions, nodes = np.concatenate(legs, dtype=LEG), _hierarchy_of(shapes, obstacles)
    return Scenery(shapes, motions, nodes, tables.nodes, tables.triangles, top_speed)


def orientation_of(obstacle: Obstacle) -> Quaternion:
    """From its own axes to the world's."""
    return from_roll_pitch_yaw(*map(math.radians, obstacle.rpy_deg))


def centre_offset(obstacle: Obstacle) -> Vector:
    """From its `position` to the centre of its bounds, in the world. Only a mesh file has one."""
    if not obstacle.file:
        return ZERO
    return to_world(orientation_of(obstacle), vector(obstacle.bounds.mean(axis=0)))


def _describe(shape: Shape, obstacle: Obstacle) -> None:
    shape["kind"] = _KINDS.get(obstacle.shape, MESH)
    shape["half_size"] = scale(obstacle.extent, 0.5)
    shape["position"] = add(obstacle.position, centre_offset(obstacle))
    shape["orientation"] = orientation_of(obstacle)
    shape["solid"], shape["visible"] = obstacle.solid, obstacle.visible


def _hierarchy_of(shapes: Shapes, obstacles: Sequence[Obstacle]) -> Nodes:
    """Its leaves are the shapes' numbers."""
    half = np.zeros((len(shapes), 3))
    for axis in np.eye(3):
        # The kernel turns all the shapes at once, given an array in place of each number.
        columns: Any = shapes["orientation"].T, (shapes["half_size"] * axis).T
        half += np.abs(to_world(*columns)).T
    low, high = shapes["position"] - half, shapes["position"] + half
    low[0], high[0] = -ENDLESS, (ENDLESS, ENDLESS, 0.0)
    for number, obstacle in enumerate(obstacles, 1):
        if obstacle.is_moving:
            path, onward = obstacle.path, np.sign([obstacle.velocity or ZERO]) * ENDLESS
            moves = np.subtract(path.points, obstacle.position) if path else onward
            low[number] += moves.min(axis=0, initial=0.0)
            high[number] += moves.max(axis=0, initial=0.0)
    # Outward, for the rounding to 32 bits.
    low, high = low - 1e-6 * abs(low) - 1e-9, high + 1e-6 * abs(high) + 1e-9
    nodes, order = build_hierarchy(low.astype(np.float32), high.astype(np.float32))
    children = nodes["children"]
    children[children < 0] = ~order[~children[children < 0]]
    return nodes


def distance_from(obstacle: Obstacle, point: Vector) -> float:
    """To where it starts, in m. It is negative inside a box, a cylinder or a sphere."""
    if obstacle.mesh is None:
        _describe(shape := np.zeros(1, SHAPE)[0], obstacle)
        return distance_to(shape, point)[0]
    scenery, place = scenery_of([obstacle]), vector([*map(float, point)])
    return distance_to_mesh(scenery, scenery.shapes[1], place, 0.0, math.inf)


def obstacle_motion(obstacles: Sequence[Obstacle], seconds: float) -> tuple[Floats, Floats]:
    """Positions in m and velocities in m/s at a time of the world, n x 3. It compiles nothing."""
    positions = np.array([each.position for each in obstacles], float).reshape(-1, 3)
    velocities = np.zeros_like(positions)
    for index, obstacle in enumerate(obstacles):
        if obstacle.is_moving:
            positions[index], velocities[index] = translation_at(_legs(obstacle), seconds)
    return positions, velocities


def _legs(obstacle: Obstacle) -> Legs:
    start, path = vector(obstacle.position), obstacle.path
    if path is None:
        return np.array([(obstacle.start_time, math.inf, start, obstacle.velocity, ZERO)], LEG)
    points = [start, *map(vector, path.points)]
    points += {"none": [], "loop": [start], "reverse": points[-2::-1]}[path.repeat]
    rows, time = [], obstacle.start_time
    for here, there in itertools.pairwise(points):
        for span, *motion in _line(here, there, path):
            rows.append((time, time + span, *motion))
            time += span
    if path.repeat == "none" or not rows:
        rows.append((time, math.inf, points[-1], ZERO, ZERO))
    return np.array(rows, LEG)


def _line(
    start: Vector, end: Vector, path: ObstaclePath
) -> Iterator[tuple[float, Vector, Vector, Vector]]:
    """The duration of each leg, and its first position, velocity and acceleration."""
    if not (length := norm(subtract(end, start))):
        return
    way, rate = scale(subtract(end, start), 1.0 / length), path.acceleration
    if rate is None:
        yield length / path.speed, start, scale(way, path.speed), ZERO
        return
    speed = min(path.speed, math.sqrt(rate * length))
    ramp, cruise = 0.5 * speed * speed / rate, scale(way, speed)
    yield speed / rate, start, ZERO, scale(way, rate)
    if length > 2.0 * ramp:
        yield (length - 2.0 * ramp) / speed, add_scaled(start, way, ramp), cruise, ZERO
    yield speed / rate, add_scaled(end, way, -ramp), cruise, scale(way, -rate)
