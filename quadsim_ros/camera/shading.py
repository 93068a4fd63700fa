"""Colours what each pixel sees: sky, ground or a sunlit obstacle, through haze."""

import colorsys
import math
from collections.abc import Sequence
from typing import Annotated, TypeAlias

import numpy as np
from numpy.typing import NDArray

from quadsim_ros.camera.lens import Fan, Lens, Lenses, ray_through, world_fan
from quadsim_ros.camera.texture import (
    STRIP,
    STRIP_LENGTH,
    Pair,
    Strip,
    fill_pattern,
    leave_plain,
    set_pixel,
)
from quadsim_ros.camera.tracing import Depths, Seen
from quadsim_ros.formats.schema import Vector
from quadsim_ros.geometry.shapes import Shape, Shapes, distance_to
from quadsim_ros.kernel import Floats, Record, Records, entry, kernel, layout
from quadsim_ros.maths.quaternions import quaternion, to_body
from quadsim_ros.maths.vectors import (
    UP,
    ZERO,
    add_scaled,
    clamp,
    dot,
    norm,
    scale,
    subtract,
    vector,
)

Colours: TypeAlias = NDArray[np.uint8]  # rows x columns x red, green, blue
SCRATCH = layout(strip=STRIP, light=("f8", (STRIP_LENGTH,)))
Scratch: TypeAlias = Annotated[Record, SCRATCH]
ScratchArray: TypeAlias = Annotated[Records, SCRATCH]

_SUN = (-0.48, -0.36, 0.8)  # in the south-west, behind a vehicle that starts facing east
_HORIZON, _ZENITH = (205.0, 220.0, 235.0), (70.0, 125.0, 210.0)
_GRASS, _TOWARD_EARTH = (112.0, 130.0, 84.0), (20.0, -2.0, 4.0)
_HALF_HIDDEN = 600.0  # m of haze
_HAZE_TOP = 60.0  # m; the air above is clear, so the ground shows from any height


def paints(numbers: Sequence[int]) -> Floats:
    """The colour of each of `paint_numbers`.

    Steps of the golden ratio keep the hues furthest apart.
    """
    hues = np.array(numbers) * (math.sqrt(5) - 1) / 2 % 1
    colours = [colorsys.hsv_to_rgb(hue, 0.72, 225.0) for hue in hues.tolist()]
    return np.array(colours).reshape(-1, 3)


@kernel
def _mixed(a: Vector, b: Vector, share: float) -> Vector:
    return add_scaled(a, subtract(b, a), share)


@kernel
def _pixel_sides(fan: Fan, ray: Vector, depth: float, normal: Vector) -> tuple[Vector, Vector]:
    """How far the point that is seen moves on its surface, per column and per row."""
    slant = -1.0 / dot(normal, ray)
    return (
        scale(add_scaled(fan[1], ray, dot(normal, fan[1]) * slant), depth),
        scale(add_scaled(fan[2], ray, dot(normal, fan[2]) * slant), depth),
    )


@kernel
def _on_face(a: Vector, normal: Vector) -> Pair:
    """Without the axis that is nearest to the normal."""
    x, y, z = abs(normal[0]), abs(normal[1]), abs(normal[2])
    return (a[0], a[1]) if z >= max(x, y) else (a[1], a[2]) if x >= y else (a[0], a[2])


@kernel
def _prepare_obstacle(
    shape: Shape, origin: Vector, fan: Fan, ray: Vector, depth: float, strip: Strip, pixel: int
) -> float:
    """Lay the pattern on the obstacle's own faces, to move with it. Returns how it is lit."""
    point, turn = add_scaled(origin, ray, depth), quaternion(shape["orientation"])
    normal = distance_to(shape, point)[1]
    across, down = _pixel_sides(fan, ray, depth, normal)
    face = to_body(turn, normal)
    set_pixel(
        strip,
        pixel,
        _on_face(to_body(turn, subtract(point, vector(shape["position"]))), face),
        _on_face(to_body(turn, across), face),
        _on_face(to_body(turn, down), face),
    )
    # The light wraps round, so that faces turned from the sun still differ from each other.
    return 0.68 + 0.32 * dot(normal, _SUN)


@kernel
def _prepare_ground(
    origin: Vector, fan: Fan, ray: Vector, depth: float, strip: Strip, pixel: int
) -> None:
    point = add_scaled(origin, ray, depth)
    across, down = _pixel_sides(fan, ray, depth, UP)
    set_pixel(strip, pixel, (point[0], point[1]), (across[0], across[1]), (down[0], down[1]))


@kernel
def _sky(ray: Vector) -> Vector:
    rise = max(ray[2], 0.0)
    return _mixed(_HORIZON, _ZENITH, 1.3 * rise / (rise + 0.3 * norm(ray)))


@kernel
def _surface(paint: Floats, index: int, work: Scratch, pixel: int) -> Vector:
    lightness, tint = work["strip"]["lightness"][pixel], work["strip"]["tint"][pixel]
    if index == 0:
        return scale(add_scaled(_GRASS, _TOWARD_EARTH, tint), 1.0 + 0.42 * lightness)
    light = work["light"][pixel] * (1.0 + 0.2 * lightness)
    return scale((paint[index, 0], paint[index, 1], paint[index, 2]), light)


@kernel
def _haze(lens: Lens, ray: Vector, depth: float, index: int) -> float:
    path = depth * norm(ray) * (_HAZE_TOP / max(lens["position"][2], _HAZE_TOP))
    # The last two pixels of ground blend into the sky, for a horizon without steps.
    blend = 1.0 + 0.5 * lens["focal_length"] * ray[2] if index == 0 else 0.0
    return float(max(path / (path + _HALF_HIDDEN), blend))


@entry
def shade(
    lenses: Lenses,
    shapes: Shapes,
    paint: Floats,
    depths: Depths,
    seen: Seen,
    scratch: ScratchArray,
    colours: Colours,
) -> None:
    """Fill `colours` from what `trace` found. `paint` holds each shape's colour."""
    lens, work, (rows, columns) = lenses[0], scratch[0], depths.shape
    fan, origin, strip = world_fan(lens), vector(lens["position"]), work["strip"]
    for row in range(rows):
        for first in range(0, columns, STRIP_LENGTH):
            for pixel in range(STRIP_LENGTH):
                column = min(first + pixel, columns - 1)
                ray, index = ray_through(fan, column, row), seen[row, column]
                depth = float(depths[row, column])
                if abs(depth) == math.inf:
                    leave_plain(strip, pixel)
                elif index == 0:
                    _prepare_ground(origin, fan, ray, depth, strip, pixel)
                else:
                    work["light"][pixel] = _prepare_obstacle(
                        shapes[index], origin, fan, ray, depth, strip, pixel
                    )
            fill_pattern(strip)
            for column in range(first, min(first + STRIP_LENGTH, columns)):
                ray, index = ray_through(fan, column, row), seen[row, column]
                depth, colour = float(depths[row, column]), ZERO
                if depth == math.inf:
                    colour = _sky(ray)
                elif depth > 0.0:
                    colour = _surface(paint, index, work, column - first)
                    colour = _mixed(colour, _HORIZON, _haze(lens, ray, depth, index))
                for channel in range(3):
                    colours[row, column, channel] = int(clamp(colour[channel] + 0.5, 0.0, 255.0))
