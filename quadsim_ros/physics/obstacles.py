"""A world's obstacles, as the shapes that contact and rays meet."""

import itertools
import math
import re
import zlib
from collections.abc import Iterator, Sequence

import numpy as np

from quadsim_ros.formats.schema import Vector
from quadsim_ros.geometry.legs import LEG, Legs, translation_at
from quadsim_ros.geometry.scenery import Scenery
from quadsim_ros.geometry.shapes import BOX, CYLINDER, SHAPE, SPHERE, Shapes
from quadsim_ros.kernel import Floats
from quadsim_ros.maths.quaternions import from_roll_pitch_yaw
from quadsim_ros.maths.vectors import ZERO, add_scaled, norm, scale, subtract, vector
from quadsim_ros.specs.obstacle import Obstacle, ObstaclePath, obstacle_names

_KINDS = {"box": BOX, "cylinder": CYLINDER, "sphere": SPHERE}


def shape_records(obstacles: Sequence[Obstacle]) -> Shapes:
    """The ground first, then each obstacle."""
    shapes = np.zeros(len(obstacles) + 1, SHAPE)
    for shape, obstacle in zip(shapes[1:], obstacles, strict=True):
        shape["kind"], shape["position"] = _KINDS[obstacle.shape], obstacle.position
        shape["orientation"] = from_roll_pitch_yaw(*map(math.radians, obstacle.rpy_deg))
        shape["half_size"] = scale(obstacle.extent, 0.5)
    shapes["paint"][1:] = paint_numbers(obstacles)
    return shapes


def shape_names(obstacles: Sequence[Obstacle]) -> list[str]:
    """What to call each of `shape_records` in a message."""
    return ["the ground", *obstacle_names(obstacles)]


def paint_numbers(obstacles: Sequence[Obstacle]) -> list[int]:
    """Of each one's colour. They go by name, so that deleting one leaves the others theirs."""
    numbers = []
    for name in obstacle_names(obstacles):
        by_index = re.fullmatch(r"(?:box|cylinder|sphere)_(\d{1,9})", name)
        numbers.append(int(by_index[1]) if by_index else zlib.crc32(name.encode()))
    return numbers


def scenery_of(obstacles: Sequence[Obstacle]) -> Scenery:
    """The ground and these obstacles, with their motion."""
    shapes, tables, count, top_speed = shape_records(obstacles), [np.zeros(0, LEG)], 0, 0.0
    for number, obstacle in enumerate(obstacles, 1):
        if obstacle.is_moving:
            tables.append(_legs(obstacle))
            shapes[number]["first_leg"] = count
            shapes[number]["end_leg"] = count = count + len(tables[-1])
            speed = obstacle.path.speed if obstacle.path else norm(obstacle.velocity or ZERO)
            top_speed = max(top_speed, float(speed))
    return Scenery(shapes, np.concatenate(tables, dtype=LEG), top_speed)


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
