"""Finds the part of the image that each obstacle can cover, so that no other ray tries it."""

import math
from typing import Annotated, TypeAlias

from quadsim_ros.camera.lens import Lens, Lenses
from quadsim_ros.formats.schema import Vector
from quadsim_ros.geometry.shapes import Shape, Shapes
from quadsim_ros.kernel import Record, Records, entry, kernel, layout
from quadsim_ros.maths.quaternions import compose, inverse, quaternion, to_body, to_world
from quadsim_ros.maths.vectors import add_scaled, clamp, dot, subtract, vector

# Columns and rows from the first up to, but without, the last; and a depth that none is below.
WINDOW = layout(shape="i8", left="i8", right="i8", top="i8", bottom="i8", nearest="f8")
Window: TypeAlias = Annotated[Record, WINDOW]
Windows: TypeAlias = Annotated[Records, WINDOW]

# Least and greatest x / z, then the same of y / z, in the optical frame.
_Bounds: TypeAlias = tuple[float, float, float, float]
# Centre, and half of each edge.
_Box: TypeAlias = tuple[Vector, Vector, Vector, Vector]
_NEAR = 1e-9  # m


@kernel
def _box_about(shape: Shape, lens: Lens) -> _Box:
    """The shape's bounding box, in the optical frame."""
    optical, half = quaternion(lens["orientation"]), shape["half_size"]
    turn = compose(inverse(optical), quaternion(shape["orientation"]))
    return (
        to_body(optical, subtract(vector(shape["position"]), vector(lens["position"]))),
        to_world(turn, (half[0], 0.0, 0.0)),
        to_world(turn, (0.0, half[1], 0.0)),
        to_world(turn, (0.0, 0.0, half[2])),
    )


@kernel
def _corner(box: _Box, number: int) -> Vector:
    """Each of the number's three bits picks an end of an edge."""
    point = add_scaled(box[0], box[1], 1.0 if number & 1 else -1.0)
    point = add_scaled(point, box[2], 1.0 if number & 2 else -1.0)
    return add_scaled(point, box[3], 1.0 if number & 4 else -1.0)


@kernel
def _including(bounds: _Bounds, x: float, y: float) -> _Bounds:
    return min(bounds[0], x), max(bounds[1], x), min(bounds[2], y), max(bounds[3], y)


@kernel
def _projected(box: _Box) -> _Bounds:
    """The bounds of the box's part before the lens: its corners, and where edges cross over."""
    bounds = (math.inf, -math.inf, math.inf, -math.inf)
    for number in range(8):
        corner = _corner(box, number)
        if corner[2] >= _NEAR:
            bounds = _including(bounds, corner[0] / corner[2], corner[1] / corner[2])
            continue
        for axis in range(3):
            other = _corner(box, number ^ (1 << axis))
            if other[2] >= _NEAR:
                share = (_NEAR - corner[2]) / (other[2] - corner[2])
                cut = add_scaled(corner, subtract(other, corner), share)
                bounds = _including(bounds, cut[0] / _NEAR, cut[1] / _NEAR)
    return bounds


@kernel
def _pixels(lens: Lens, axis: int, least: float, greatest: float) -> tuple[int, int]:
    focal, centre, size = lens["focal_length"], lens["centre"][axis], float(lens["size"][axis])
    slack = 0.01  # pixels, for rounding
    first = math.ceil(clamp(centre + focal * least - slack, 0.0, size))
    return first, math.ceil(clamp(centre + focal * greatest + slack, 0.0, size))


@entry
def find_windows(lenses: Lenses, shapes: Shapes, windows: Windows) -> int:
    """Fill a WINDOW for each obstacle in view, and return how many there are."""
    lens, count = lenses[0], 0
    forward = to_world(quaternion(lens["orientation"]), (0.0, 0.0, 1.0))
    for index in range(1, len(shapes)):
        shape = shapes[index]
        ahead = dot(subtract(vector(shape["position"]), vector(lens["position"])), forward)
        half = vector(shape["half_size"])
        if not shape["visible"] or ahead < -math.sqrt(dot(half, half)):
            continue
        box, window = _box_about(shape, lens), windows[count]
        bounds = _projected(box)
        window["left"], window["right"] = _pixels(lens, 0, bounds[0], bounds[1])
        window["top"], window["bottom"] = _pixels(lens, 1, bounds[2], bounds[3])
        window["nearest"] = ahead - abs(box[1][2]) - abs(box[2][2]) - abs(box[3][2])
        window["shape"] = index
        if window["left"] < window["right"] and window["top"] < window["bottom"]:
            count += 1
    return count
