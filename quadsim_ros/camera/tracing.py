"""Finds the shape that each pixel sees, and its depth."""

import math
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from quadsim_ros.camera.culling import Window, Windows
from quadsim_ros.camera.lens import Lens, Lenses, fan_in, ray_through, world_fan
from quadsim_ros.formats.schema import Vector
from quadsim_ros.geometry.rays import meet_ground, meet_mesh, meet_solid
from quadsim_ros.geometry.scenery import Scenery
from quadsim_ros.geometry.shapes import MESH, Shape, in_own_frame
from quadsim_ros.kernel import entry, kernel
from quadsim_ros.maths.vectors import norm, vector

Depths: TypeAlias = NDArray[np.float32]  # rows x columns, in m

_ROUNDING = 3e-7  # a few times the relative precision of a depth, and of a mesh's corners
_SUNKEN = 1e-3  # m; floors in other people's worlds often lie a little below the ground


class Hits(NamedTuple):
    """What each pixel sees, rows x columns."""

    depths: Depths
    shapes: NDArray[np.int32]  # a shape's index; the sky has the ground's
    triangles: NDArray[np.int32]  # a row of the scenery's, where the shape is a mesh


@kernel
def _depth(distance: float) -> float:
    """A lens that is buried measures nothing, which REP 117 writes as "too close"."""
    return distance if distance > 0.0 else -math.inf


@kernel
def lens_in(shape: Shape, lens: Lens) -> Vector:
    """The lens's place, in the shape's own frame."""
    return in_own_frame(shape, vector(lens["position"]))


@kernel
def ground_slack(shape: Shape, lens: Lens) -> float:
    """The share of the ground's depth by which a mesh may lie below it, and still show."""
    if shape["kind"] != MESH:
        return 0.0
    below = _SUNKEN + _ROUNDING * norm(vector(shape["half_size"]))
    return float(below / max(lens["position"][2], _SUNKEN))


@kernel
def showing_within(depth: float, other: int, index: int, slack: float) -> float:
    """The depth up to which a shape hides another. Of two in one place the later one shows."""
    share = _ROUNDING + slack if other == 0 else _ROUNDING if other < index else -_ROUNDING
    return depth * (1.0 + share)


@kernel
def _trace_ground(lens: Lens, hits: Hits) -> None:
    fan, height, depths = world_fan(lens), lens["position"][2], hits.depths
    for row in range(depths.shape[0]):
        for column in range(depths.shape[1]):
            depths[row, column] = _depth(meet_ground(height, ray_through(fan, column, row)[2]))
            hits.shapes[row, column] = 0


@kernel
def _trace_obstacle(lens: Lens, scenery: Scenery, window: Window, hits: Hits, mesh: bool) -> None:
    index, nearest = window["shape"], window["nearest"]
    shape = scenery.shapes[index]
    start, fan = lens_in(shape, lens), fan_in(shape, world_fan(lens))
    kind, half, slack = shape["kind"], vector(shape["half_size"]), ground_slack(shape, lens)
    most = showing_within(1.0, 0, index, slack)
    for row in range(window["top"], window["bottom"]):
        for column in range(window["left"], window["right"]):
            depth = np.float64(hits.depths[row, column])
            if nearest < depth * most:
                ray, triangle = ray_through(fan, column, row), 0
                if mesh:
                    distance, triangle = meet_mesh(scenery, shape, start, ray, depth * most)
                else:
                    distance = meet_solid(kind, half, start, ray)
                if distance == math.inf:
                    continue
                if distance < showing_within(depth, hits.shapes[row, column], index, slack):
                    hits.depths[row, column] = _depth(distance)
                    hits.shapes[row, column], hits.triangles[row, column] = index, triangle


@entry
def trace(lenses: Lenses, scenery: Scenery, windows: Windows, hits: Hits) -> None:
    """Fill `hits`. It is fastest with the nearest window first, which hides others."""
    _trace_ground(lenses[0], hits)
    for index in range(len(windows)):
        # A loop for each, so that the one for solids stays tight.
        if scenery.shapes[windows[index]["shape"]]["kind"] == MESH:
            _trace_obstacle(lenses[0], scenery, windows[index], hits, True)
        else:
            _trace_obstacle(lenses[0], scenery, windows[index], hits, False)
