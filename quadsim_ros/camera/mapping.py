"""Where a pixel lies on the image that covers a surface. All is in the shape's own axes."""

import math
from typing import NamedTuple

from quadsim_ros.camera.mipmaps import Footprint, Repeats
from quadsim_ros.camera.pattern import Pair
from quadsim_ros.formats.schema import Vector
from quadsim_ros.geometry.shapes import CYLINDER, SPHERE, Shape
from quadsim_ros.geometry.triangles import Corners
from quadsim_ros.kernel import kernel
from quadsim_ros.maths.vectors import UP, add_scaled, cross, dot, scale, subtract

_TINY = 1e-30  # for a flat mesh's height, and at a sphere's poles


class Patch(NamedTuple):
    """What a pixel covers of a surface, in m from the shape's centre."""

    point: Vector
    normal: Vector  # toward the lens
    per_column: Vector
    per_row: Vector


class _Coordinate(NamedTuple):
    """A value at the patch's point, and its gradient, per m."""

    value: float
    gradient: Vector


@kernel
def _footprint(patch: Patch, u: _Coordinate, v: _Coordinate, repeats: Repeats) -> Footprint:
    per_column = dot(u.gradient, patch.per_column), dot(v.gradient, patch.per_column)
    per_row = dot(u.gradient, patch.per_row), dot(v.gradient, patch.per_row)
    return Footprint((u.value, v.value), per_column, per_row, repeats)


@kernel
def _along(point: Vector, axis: Vector, half: float) -> _Coordinate:
    gradient = scale(axis, 0.5 / max(half, _TINY))
    return _Coordinate(0.5 + dot(gradient, point), gradient)


@kernel
def _longitude(point: Vector) -> _Coordinate:
    """The image's middle is toward +x."""
    x, y, _ = point
    gradient = scale((-y, x, 0.0), 1.0 / (math.tau * (x * x + y * y) + _TINY))
    return _Coordinate(0.5 + math.atan2(y, x) / math.tau, gradient)


@kernel
def _latitude(point: Vector) -> _Coordinate:
    x, y, z = point
    radial = math.sqrt(x * x + y * y)
    north = (-x * z, -y * z, radial * radial)
    gradient = scale(north, 1.0 / (math.pi * radial * dot(point, point) + _TINY))
    return _Coordinate(0.5 + math.atan2(z, radial) / math.pi, gradient)


@kernel
def on_shape(shape: Shape, patch: Patch) -> Footprint:
    """Round a sphere or a cylinder's side, and else on the face of the box that it turns to."""
    point, normal, half = patch.point, patch.normal, shape["half_size"]
    x, y, z = abs(normal[0]), abs(normal[1]), abs(normal[2])
    u, v, wraps = _along(point, UP, 1.0), _along(point, UP, half[2]), False
    if shape["kind"] == SPHERE:
        u, v, wraps = _longitude(point), _latitude(point), True
    elif z >= max(x, y):
        u = _along(point, (math.copysign(1.0, normal[2]), 0.0, 0.0), half[0])
        v = _along(point, (0.0, 1.0, 0.0), half[1])
    elif shape["kind"] == CYLINDER:
        u, wraps = _longitude(point), True
    elif x >= y:
        u = _along(point, (0.0, math.copysign(1.0, normal[0]), 0.0), half[1])
    else:
        u = _along(point, (-math.copysign(1.0, normal[1]), 0.0, 0.0), half[0])
    return _footprint(patch, u, v, (wraps, False))


@kernel
def interpolated(corners: Corners, point: Vector, values: Vector) -> _Coordinate:
    """At a point of a triangle, what has these values at its corners."""
    first, second = subtract(corners[1], corners[0]), subtract(corners[2], corners[0])
    normal = cross(first, second)
    normal = scale(normal, 1.0 / (dot(normal, normal) + _TINY))
    gradient = scale(cross(second, normal), values[1] - values[0])
    gradient = add_scaled(gradient, cross(normal, first), values[2] - values[0])
    return _Coordinate(values[0] + dot(gradient, subtract(point, corners[0])), gradient)


@kernel
def on_triangle(corners: Corners, patch: Patch, us: Vector, vs: Vector) -> Footprint:
    """By its corners' u and v. Beyond 0 and 1 the image repeats."""
    u, v = interpolated(corners, patch.point, us), interpolated(corners, patch.point, vs)
    return _footprint(patch, u, v, (True, True))


@kernel
def on_face(a: Vector, normal: Vector) -> Pair:
    """Without the axis that is nearest to the normal."""
    x, y, z = abs(normal[0]), abs(normal[1]), abs(normal[2])
    return (a[0], a[1]) if z >= max(x, y) else (a[1], a[2]) if x >= y else (a[0], a[2])
