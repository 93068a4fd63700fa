"""Colours what each pixel sees: sky, ground or a sunlit obstacle, through haze."""

import math
from typing import Annotated, TypeAlias

import numpy as np
from numpy.typing import NDArray

from quadsim_ros.camera.lens import Fan, Lens, Lenses, ray_through, world_fan
from quadsim_ros.camera.looks import Looks
from quadsim_ros.camera.mapping import Patch, on_face
from quadsim_ros.camera.pattern import (
    STRIP,
    STRIP_LENGTH,
    Strip,
    fill_pattern,
    leave_plain,
    set_pixel,
)
from quadsim_ros.camera.surfaces import surface_colour
from quadsim_ros.camera.tracing import Hits, lens_in
from quadsim_ros.formats.schema import Vector
from quadsim_ros.geometry.scenery import Scenery
from quadsim_ros.geometry.shapes import MESH, distance_to
from quadsim_ros.geometry.triangles import corners_of, normal_toward, scaled
from quadsim_ros.kernel import Record, Records, entry, kernel, layout
from quadsim_ros.maths.quaternions import quaternion, to_body, to_world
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
SCRATCH = layout(strip=STRIP, light=("f8", (STRIP_LENGTH,)), colour=("f8", (STRIP_LENGTH, 3)))
Scratch: TypeAlias = Annotated[Record, SCRATCH]
ScratchArray: TypeAlias = Annotated[Records, SCRATCH]

_SUN = (-0.48, -0.36, 0.8)  # in the south-west, behind a vehicle that starts facing east
_HORIZON, _ZENITH = (205.0, 220.0, 235.0), (70.0, 125.0, 210.0)
_GRASS, _TOWARD_EARTH = (112.0, 130.0, 84.0), (20.0, -2.0, 4.0)
_BRIGHTEST = 225.0  # of a plain colour, so that the pattern shows on white too
_HALF_HIDDEN = 600.0  # m of haze
_HAZE_TOP = 60.0  # m; the air above is clear, so the ground shows from any height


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
def _prepare_obstacle(
    scenery: Scenery,
    looks: Looks,
    hit: tuple[int, int, float],
    lens: Lens,
    fan: Fan,
    ray: Vector,
    work: Scratch,
    pixel: int,
) -> None:
    """Find its colour and its light, and lay the pattern on its own faces, to move with it."""
    index, row, depth = hit
    shape, look = scenery.shapes[index], looks.shapes[index]
    point, turn = add_scaled(vector(lens["position"]), ray, depth), quaternion(shape["orientation"])
    corners, triangle = (ZERO, ZERO, ZERO), 0
    if shape["kind"] == MESH:
        corners = scaled(corners_of(scenery.triangles[row]), vector(shape["scale"]))
        triangle = int(scenery.triangles[row]["number"])
        normal = to_world(turn, normal_toward(corners, lens_in(shape, lens)))
    else:
        normal = distance_to(shape, point)[1]
    across, down = _pixel_sides(fan, ray, depth, normal)
    place, face = to_body(turn, subtract(point, vector(shape["position"]))), to_body(turn, normal)
    patch = Patch(place, face, to_body(turn, across), to_body(turn, down))
    colour, is_image = surface_colour(looks, look, shape, patch, triangle, corners)
    if is_image:
        leave_plain(work["strip"], pixel)
    else:
        colour = scale(colour, _BRIGHTEST / max(colour[0], colour[1], colour[2], _BRIGHTEST))
        sides = on_face(patch.per_column, face), on_face(patch.per_row, face)
        set_pixel(work["strip"], pixel, on_face(place, face), sides[0], sides[1])
    for channel in range(3):
        work["colour"][pixel, channel] = colour[channel]
    # The light wraps round, so that faces turned from the sun still differ from each other.
    work["light"][pixel] = look["ambient"] + look["sunlight"] * dot(normal, _SUN)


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
def _surface(index: int, work: Scratch, pixel: int) -> Vector:
    lightness, tint = work["strip"]["lightness"][pixel], work["strip"]["tint"][pixel]
    if index == 0:
        return scale(add_scaled(_GRASS, _TOWARD_EARTH, tint), 1.0 + 0.42 * lightness)
    light = work["light"][pixel] * (1.0 + 0.2 * lightness)
    colours = work["colour"]
    return scale((colours[pixel, 0], colours[pixel, 1], colours[pixel, 2]), light)


@kernel
def _haze(lens: Lens, ray: Vector, depth: float, index: int) -> float:
    path = depth * norm(ray) * (_HAZE_TOP / max(lens["position"][2], _HAZE_TOP))
    # The last two pixels of ground blend into the sky, for a horizon without steps.
    blend = 1.0 + 0.5 * lens["focal_length"] * ray[2] if index == 0 else 0.0
    return float(max(path / (path + _HALF_HIDDEN), blend))


@entry
def shade(
    lenses: Lenses,
    scenery: Scenery,
    looks: Looks,
    hits: Hits,
    scratch: ScratchArray,
    colours: Colours,
) -> None:
    """Fill `colours` from what `trace` found."""
    depths, seen = hits.depths, hits.shapes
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
                    hit = int(index), int(hits.triangles[row, column]), depth
                    _prepare_obstacle(scenery, looks, hit, lens, fan, ray, work, pixel)
            fill_pattern(strip)
            for column in range(first, min(first + STRIP_LENGTH, columns)):
                ray, index = ray_through(fan, column, row), seen[row, column]
                depth, colour = float(depths[row, column]), ZERO
                if depth == math.inf:
                    colour = _sky(ray)
                elif depth > 0.0:
                    colour = _surface(index, work, column - first)
                    colour = _mixed(colour, _HORIZON, _haze(lens, ray, depth, index))
                for channel in range(3):
                    colours[row, column, channel] = int(clamp(colour[channel] + 0.5, 0.0, 255.0))
