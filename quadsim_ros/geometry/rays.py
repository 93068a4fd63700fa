"""Where a ray meets the ground and the obstacles, in closed form."""

import math
from typing import TypeAlias

from quadsim_ros.formats.schema import Vector
from quadsim_ros.geometry.scenery import Scenery, displacement
from quadsim_ros.geometry.shapes import BOX, GROUND, SPHERE, Shape
from quadsim_ros.kernel import kernel
from quadsim_ros.maths.quaternions import quaternion, to_body
from quadsim_ros.maths.vectors import add_scaled, dot, subtract, vector

# Where a line enters and leaves a solid, in lengths of its direction.
Span: TypeAlias = tuple[float, float]

_ALWAYS: Span = (-math.inf, math.inf)
_NEVER: Span = (math.inf, -math.inf)


@kernel
def _overlap(a: Span, b: Span) -> Span:
    return max(a[0], b[0]), min(a[1], b[1])


@kernel
def _through_slab(start: float, rate: float, half: float) -> Span:
    if rate == 0.0:
        return _ALWAYS if abs(start) <= half else _NEVER
    step, near = 1.0 / rate, math.copysign(half, -rate)
    return (near - start) * step, (-near - start) * step


@kernel
def _through_ball(start: Vector, direction: Vector, radius: float) -> Span:
    squared = dot(direction, direction)
    if squared < 1e-300:
        return _ALWAYS if dot(start, start) <= radius * radius else _NEVER
    # By the closest approach, which keeps its digits for a small ball far away.
    middle = -dot(start, direction) / squared
    closest = add_scaled(start, direction, middle)
    room = radius * radius - dot(closest, closest)
    if room < 0.0:
        return _NEVER
    half_chord = math.sqrt(room / squared)
    return middle - half_chord, middle + half_chord


@kernel
def meet_solid(kind: int, half: Vector, start: Vector, direction: Vector) -> float:
    """Lengths of `direction` to an obstacle, in its own frame: 0 from inside, inf for a miss."""
    if kind == SPHERE:
        span = _through_ball(start, direction, half[0])
    else:
        if kind == BOX:
            span = _overlap(
                _through_slab(start[0], direction[0], half[0]),
                _through_slab(start[1], direction[1], half[1]),
            )
        else:
            flat = (direction[0], direction[1], 0.0)
            span = _through_ball((start[0], start[1], 0.0), flat, half[0])
        span = _overlap(span, _through_slab(start[2], direction[2], half[2]))
    return max(span[0], 0.0) if span[0] <= span[1] and span[1] > 0.0 else math.inf


@kernel
def meet_ground(height: float, climb: float) -> float:
    """Lengths of a ray to the ground, given its start's z and its own: 0 below, inf for a miss."""
    if height < 0.0:
        return 0.0
    return height / -climb if climb < 0.0 else math.inf


@kernel
def _meet(shape: Shape, origin: Vector, direction: Vector) -> float:
    if shape["kind"] == GROUND:
        return meet_ground(origin[2], direction[2])
    offset, half = subtract(origin, vector(shape["position"])), vector(shape["half_size"])
    # Most rays miss the ball about the shape, which is known without turning them.
    closest = add_scaled(offset, direction, -dot(offset, direction))
    if dot(closest, closest) > dot(half, half):
        return math.inf
    turn = quaternion(shape["orientation"])
    return meet_solid(shape["kind"], half, to_body(turn, offset), to_body(turn, direction))


@kernel
def cast_ray(
    scenery: Scenery, seconds: float, origin: Vector, direction: Vector, limit: float
) -> tuple[float, int]:
    """The distance along a unit direction to the nearest shape at a time, and that shape's index.

    It is 0 from inside a shape, and (inf, -1) if there is none within `limit`.
    """
    nearest, found = math.inf, -1
    for index in range(len(scenery.shapes)):
        shape = scenery.shapes[index]
        distance = _meet(shape, subtract(origin, displacement(scenery, shape, seconds)), direction)
        if distance < nearest and distance <= limit:
            nearest, found = distance, index
    return nearest, found
