"""How far a disc is from a triangle. A disc with no radius is a point."""

import math
from typing import NamedTuple

from quadsim_ros.formats.schema import Vector
from quadsim_ros.geometry.triangles import Corners, is_over
from quadsim_ros.kernel import kernel
from quadsim_ros.maths.vectors import add, add_scaled, clamp, dot, norm, scale, subtract

_FINEST = 1e-8  # m along an edge
_TOUCHING = 1e-9  # m, below which two points give no direction


class Disc(NamedTuple):
    """In m, with a unit axis."""

    centre: Vector
    axis: Vector
    radius: float


class Separation(NamedTuple):
    """A plane that has a triangle behind it, and how far before it a disc begins."""

    distance: float  # m; negative if the disc cuts the triangle
    normal: Vector
    point: Vector  # of the disc
    far_point: Vector  # for a disc that lies across an edge, the other end of that; or else `point`


@kernel
def above_plane(disc: Disc, on_plane: Vector, normal: Vector) -> Separation:
    """By the disc's lowest point, which is its centre if it lies flat."""
    point = disc.centre
    if disc.radius > 0.0:
        slope = add_scaled(normal, disc.axis, -dot(normal, disc.axis))
        if norm(slope) > 1e-9:
            point = add_scaled(point, slope, -disc.radius / norm(slope))
    return Separation(dot(subtract(point, on_plane), normal), normal, point, point)


@kernel
def from_point(disc: Disc, point: Vector) -> Vector:
    """The shortest way from a point to the disc."""
    offset = subtract(point, disc.centre)
    flat = add_scaled(offset, disc.axis, -dot(offset, disc.axis))
    length = norm(flat)
    return subtract(scale(flat, disc.radius / length) if length > disc.radius else flat, offset)


@kernel
def _nearest_on_edge(disc: Disc, start: Vector, end: Vector) -> Vector:
    edge = subtract(end, start)
    if disc.radius == 0.0:
        share = dot(subtract(disc.centre, start), edge) / dot(edge, edge)
        return add_scaled(start, edge, clamp(share, 0.0, 1.0))
    # The distance is convex along the edge, so bisect for where it stops falling.
    low, high, share, finest = 0.0, 1.0, 0.0, _FINEST / norm(edge)
    while high - low > finest:
        if dot(from_point(disc, add_scaled(start, edge, share)), edge) > 0.0:
            low = share
        else:
            high = share
        share = 1.0 if share == 0.0 else 0.5 * (low + high)
    return add_scaled(start, edge, low)


@kernel
def _far_point(disc: Disc, start: Vector, end: Vector, near: Vector) -> Vector:
    """The disc's point over the end of an edge's stretch below it that is further from `near`."""
    length, offset = norm(subtract(end, start)), subtract(disc.centre, start)
    way = scale(subtract(end, start), 1.0 / length)
    middle = dot(offset, way)
    squared = disc.radius * disc.radius - dot(offset, offset) + middle * middle
    if squared <= 0.0:
        return near
    half = math.sqrt(squared)
    low, high = clamp(middle - half, 0.0, length), clamp(middle + half, 0.0, length)
    far = add_scaled(
        start, way, low if 2.0 * dot(subtract(near, start), way) > low + high else high
    )
    return add(far, from_point(disc, far))


@kernel
def separation(disc: Disc, corners: Corners, normal: Vector) -> Separation:
    """`normal` is the triangle's, on the side where the disc's centre counts as being."""
    face = above_plane(disc, corners[0], normal)
    meeting, height = face.point, dot(subtract(disc.centre, corners[0]), normal)
    if face.distance < 0.0 < height:
        share = height / (height - face.distance)
        meeting = add_scaled(disc.centre, subtract(face.point, disc.centre), share)
    if is_over(corners, meeting):
        return face
    least, nearest, way, edge = math.inf, corners[0], normal, 0
    for index in range(3):
        point = _nearest_on_edge(disc, corners[index], corners[(index + 1) % 3])
        offset = from_point(disc, point)
        if dot(offset, offset) < least:
            least, nearest, way, edge = dot(offset, offset), point, offset, index
    distance = math.sqrt(least)
    direction = scale(way, 1.0 / distance) if distance > _TOUCHING else normal
    near = add(nearest, way)
    far = _far_point(disc, corners[edge], corners[(edge + 1) % 3], near)
    return Separation(distance, direction, near, far)
