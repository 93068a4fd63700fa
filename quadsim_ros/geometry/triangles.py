"""One triangle: its normal, and where a ray meets it."""

import math
from typing import Annotated, TypeAlias

import numpy as np

from quadsim_ros.formats.schema import Vector
from quadsim_ros.kernel import Record, Records, kernel
from quadsim_ros.maths.vectors import ZERO, cross, dot, norm, per_axis, scale, subtract

# Nine coordinates and a number fill five words, and a million of them 40 MB.
TRIANGLE = np.dtype([("corners", "f4", (3, 3)), ("number", "i4")], align=True)
Triangle: TypeAlias = Annotated[Record, TRIANGLE]
Triangles: TypeAlias = Annotated[Records, TRIANGLE]
Corners: TypeAlias = tuple[Vector, Vector, Vector]

_OVERLAP = 1e-9  # of a triangle's size, so that no ray slips between two


@kernel
def _corner(triangle: Triangle, index: int) -> Vector:
    rows = triangle["corners"]
    return np.float64(rows[index, 0]), np.float64(rows[index, 1]), np.float64(rows[index, 2])


@kernel
def corners_of(triangle: Triangle) -> Corners:
    """From the centre of its mesh's box, before the shape's `scale`."""
    return _corner(triangle, 0), _corner(triangle, 1), _corner(triangle, 2)


@kernel
def meet_triangle(corners: Corners, start: Vector, direction: Vector) -> float:
    """Lengths of `direction` to either side of it, or inf. After Möller and Trumbore."""
    first, second = subtract(corners[1], corners[0]), subtract(corners[2], corners[0])
    offset, across = subtract(start, corners[0]), cross(direction, second)
    volume = dot(first, across)
    sign, size = math.copysign(1.0, volume), abs(volume)
    # With early returns the processor can guess a miss, and go on while it loads the corners.
    u, slack = sign * dot(offset, across), _OVERLAP * size
    if not -slack < u < size + slack:
        return math.inf
    upright = cross(offset, first)
    v = sign * dot(direction, upright)
    if not -slack < v < size + slack - u:
        return math.inf
    length = sign * dot(second, upright)
    return length / size if length >= 0.0 else math.inf


@kernel
def scaled(corners: Corners, factors: Vector) -> Corners:
    """Stretched along each axis."""
    a, b, c = corners
    return per_axis(a, factors), per_axis(b, factors), per_axis(c, factors)


@kernel
def normal_toward(corners: Corners, point: Vector) -> Vector:
    """The unit normal on that point's side; zero if the triangle has no area."""
    normal = cross(subtract(corners[1], corners[0]), subtract(corners[2], corners[0]))
    length = math.copysign(norm(normal), dot(normal, subtract(point, corners[0])))
    return scale(normal, 1.0 / length) if abs(length) > 1e-18 else ZERO


@kernel
def is_over(corners: Corners, point: Vector) -> bool:
    """Whether the point lies straight above or below the triangle."""
    a, b, c = subtract(corners[0], point), subtract(corners[1], point), subtract(corners[2], point)
    normal = cross(subtract(b, a), subtract(c, a))
    least = min(dot(cross(a, b), normal), dot(cross(b, c), normal), dot(cross(c, a), normal))
    return least >= -_OVERLAP * dot(normal, normal)
