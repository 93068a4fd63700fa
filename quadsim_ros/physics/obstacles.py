"""A world's obstacles, as the shapes that contact and rays meet."""

import itertools
import math
from collections.abc import Iterator, Sequence

import numpy as np

from quadsim_ros.formats.schema import Vector
from quadsim_ros.geometry.legs import LEG, Legs, translation_at
from quadsim_ros.geometry.shapes import BOX, CYLINDER, SHAPE, SPHERE, Shapes
from quadsim_ros.kernel import Floats
from quadsim_ros.maths.quaternions import from_roll_pitch_yaw
from quadsim_ros.maths.vectors import ZERO, add_scaled, norm, scale, subtract, vector
from quadsim_ros.specs.obstacle import Obstacle, ObstaclePath

_KINDS = {"box": BOX, "cylinder": CYLINDER, "sphere": SPHERE}


def shape_records(obstacles: Sequence[Obstacle]) -> Shapes:
    """The ground first, then each obstacle."""
    shapes = np.zeros(len(obstacles) + 1, SHAPE)
    for shape, obstacle in zip(shapes[1:], obstacles, strict=True):
        shape["kind"], shape["position"] = _KINDS[obstacle.shape], obstacle.position
        shape["orientation"] = from_roll_pitch_yaw(*map(math.radians, obstacle.rpy_deg))
        shape["half_size"] = scale(obstacle.extent, 0.5)
    return shapes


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
        return np.array([(0.0, math.inf, start, obstacle.velocity, ZERO)], LEG)
    points = [start, *map(vector, path.points)]
    points += {"none": [], "loop": [start], "reverse": points[-2::-1]}[path.repeat]
    rows, time = [], 0.0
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
