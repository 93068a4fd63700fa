"""Three-vectors as tuples, which cost no allocation when compiled."""

import math
from typing import Any

from quadsim_ros.formats.schema import Vector
from quadsim_ros.kernel import kernel

VECTOR = ("f8", (3,))
MATRIX = ("f8", (3, 3))
ZERO: Vector = (0.0, 0.0, 0.0)
ONES: Vector = (1.0, 1.0, 1.0)
UP: Vector = (0.0, 0.0, 1.0)


@kernel
def vector(field: Any) -> Vector:
    """The first three values of an array or a sequence, as a tuple."""
    return field[0], field[1], field[2]


@kernel
def store(field: Any, value: Vector) -> None:
    """Write a vector into the first three places of an array."""
    field[0], field[1], field[2] = value


@kernel
def add(a: Vector, b: Vector) -> Vector:
    """The sum a + b."""
    return a[0] + b[0], a[1] + b[1], a[2] + b[2]


@kernel
def subtract(a: Vector, b: Vector) -> Vector:
    """The difference a - b."""
    return a[0] - b[0], a[1] - b[1], a[2] - b[2]


@kernel
def scale(a: Vector, factor: float) -> Vector:
    """The vector a * factor."""
    return a[0] * factor, a[1] * factor, a[2] * factor


@kernel
def add_scaled(a: Vector, b: Vector, factor: float) -> Vector:
    """The vector a + b * factor."""
    return a[0] + b[0] * factor, a[1] + b[1] * factor, a[2] + b[2] * factor


@kernel
def per_axis(a: Vector, b: Vector) -> Vector:
    """The product of a and b, element by element."""
    return a[0] * b[0], a[1] * b[1], a[2] * b[2]


@kernel
def dot(a: Vector, b: Vector) -> float:
    """The scalar product of a and b."""
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@kernel
def cross(a: Vector, b: Vector) -> Vector:
    """The right-handed product a x b."""
    return a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]


@kernel
def norm(a: Vector) -> float:
    """The Euclidean length."""
    return math.sqrt(dot(a, a))


@kernel
def transform(matrix: Any, a: Vector) -> Vector:
    """The product of a 3 x 3 array and a column vector."""
    return (
        matrix[0, 0] * a[0] + matrix[0, 1] * a[1] + matrix[0, 2] * a[2],
        matrix[1, 0] * a[0] + matrix[1, 1] * a[1] + matrix[1, 2] * a[2],
        matrix[2, 0] * a[0] + matrix[2, 1] * a[1] + matrix[2, 2] * a[2],
    )


@kernel
def clamp(value: float, low: float, high: float) -> float:
    """The value held within [low, high]. NaN passes through."""
    return low if value < low else high if value > high else value
