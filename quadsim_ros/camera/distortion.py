"""Lens distortion by OpenCV's plumb_bob model: a wider pinhole image is rendered, and resampled."""

import functools
import math
from typing import NamedTuple

import numpy as np

from quadsim_ros.camera.shading import Colours
from quadsim_ros.camera.tracing import Depths, Hits
from quadsim_ros.kernel import Floats, entry
from quadsim_ros.specs.camera import Camera
from quadsim_ros.specs.cameras import NamedCamera

_WIDEST = 2.0  # the pinhole image's size, over the camera's
_NEWTON_STEPS = 6
_SMOOTH = 1.1  # the ratio of depths up to which neighbours on one shape are one surface


class Warp(NamedTuple):
    """Where each pixel lies in a pinhole image with the same focal length and a margin."""

    margin: tuple[int, int]  # columns and rows on each side
    places: Floats  # rows x columns x 2: a column and a row, or NaN where no ray arrives


@functools.lru_cache(maxsize=16)
def pixel_rays(camera: Camera) -> Floats:
    """Rows x columns x 2: x / z and y / z of the ray of each pixel, in the optical frame.

    It is NaN beyond the radius at which the distortion folds over, as outside a lens's circle.
    """
    columns, rows = np.meshgrid(np.arange(camera.width), np.arange(camera.height))
    rays: Floats = (np.stack([columns, rows], axis=-1) - camera.centre) / camera.focal_length
    if isinstance(camera, NamedCamera) and any(camera.distortion):
        reach = _WIDEST * rays[-1, -1]
        rays = _undistorted(rays[..., 0], rays[..., 1], camera.plumb_bob, math.hypot(*reach))
        rays[~(np.abs(rays) <= reach).all(axis=-1)] = np.nan
    return rays


@functools.lru_cache(maxsize=16)
def warp_of(camera: Camera) -> Warp | None:
    """None for a camera without distortion."""
    if not (isinstance(camera, NamedCamera) and any(camera.distortion)):
        return None
    offsets = pixel_rays(camera) * camera.focal_length
    beyond = np.nan_to_num(np.abs(offsets)).max(axis=(0, 1)) - camera.centre
    columns, rows = (math.ceil(max(each, 0.0)) + 1 for each in beyond)
    return Warp((columns, rows), offsets + camera.centre + (columns, rows))


def _undistorted(u: Floats, v: Floats, plumb_bob: tuple[float, ...], reach: float) -> Floats:
    """Inverts the model by Newton's method, from the solution for its radial part alone."""
    k1, k2, p1, p2, k3 = plumb_bob
    radii = np.linspace(0.0, reach, 4096)
    seen_at = radii * np.polyval([k3, k2, k1, 1.0], radii**2)
    unfolded = np.append(np.diff(seen_at) > 0, False).argmin() + 1
    radius = np.maximum(np.hypot(u, v), 1e-12)
    stretch = np.interp(radius, seen_at[:unfolded], radii[:unfolded]) / radius
    x, y = u * stretch, v * stretch
    with np.errstate(all="ignore"):  # it diverges where there is no solution
        for _ in range(_NEWTON_STEPS):
            square = x * x + y * y
            gain = np.polyval([k3, k2, k1, 1.0], square)
            slope = 2 * np.polyval([3 * k3, 2 * k2, k1], square)
            miss_u = x * gain + 2 * p1 * x * y + p2 * (square + 2 * x * x) - u
            miss_v = y * gain + 2 * p2 * x * y + p1 * (square + 2 * y * y) - v
            xx = gain + slope * x * x + 2 * p1 * y + 6 * p2 * x
            yy = gain + slope * y * y + 2 * p2 * x + 6 * p1 * y
            xy = slope * x * y + 2 * p1 * x + 2 * p2 * y
            determinant = xx * yy - xy * xy
            x = x - (yy * miss_u - xy * miss_v) / determinant
            y = y - (xx * miss_v - xy * miss_u) / determinant
        is_found = (np.hypot(miss_u, miss_v) < 1e-7) & (np.hypot(x, y) <= radii[unfolded - 1])
    return np.where(is_found[..., None], np.stack([x, y], axis=-1), np.nan)


@entry
def warp_colours(places: Floats, pinhole: Colours, colours: Colours) -> None:
    """Fill `colours` by bilinear interpolation, and with black where no ray arrives."""
    for row in range(places.shape[0]):
        for column in range(places.shape[1]):
            x, y = places[row, column, 0], places[row, column, 1]
            for channel in range(3):
                value = 0.0
                if not math.isnan(x):
                    left, top = int(x), int(y)
                    for corner in range(4):
                        i, j = top + corner // 2, left + corner % 2
                        value += (1.0 - abs(y - i)) * (1.0 - abs(x - j)) * pinhole[i, j, channel]
                colours[row, column, channel] = int(value + 0.5)


@entry
def warp_depths(places: Floats, pinhole: Hits, depths: Depths) -> None:
    """Fill `depths`. Inverse depth is interpolated, which is exact on a plane.

    At an outline the nearest pixel is taken, so that no point floats between two surfaces.
    """
    for row in range(places.shape[0]):
        for column in range(places.shape[1]):
            x, y = places[row, column, 0], places[row, column, 1]
            if math.isnan(x):
                depths[row, column] = -math.inf
                continue
            left, top, nearest = int(x), int(y), (int(y + 0.5), int(x + 0.5))
            own, inverse = pinhole.depths[nearest], 0.0
            is_smooth = 0.0 < own < math.inf
            for corner in range(4):
                i, j = top + corner // 2, left + corner % 2
                is_smooth &= pinhole.shapes[i, j] == pinhole.shapes[nearest]
                is_smooth &= own / _SMOOTH < pinhole.depths[i, j] < own * _SMOOTH
                inverse += (1.0 - abs(y - i)) * (1.0 - abs(x - j)) / pinhole.depths[i, j]
            depths[row, column] = 1.0 / inverse if is_smooth else own
