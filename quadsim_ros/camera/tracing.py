"""Finds the shape that each pixel sees, and its depth."""

import math
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from quadsim_ros.camera.culling import Window, Windows
from quadsim_ros.camera.lens import Lens, Lenses, fan_in, ray_through, world_fan
from quadsim_ros.geometry.rays import meet_ground, meet_solid
from quadsim_ros.geometry.shapes import Shape, Shapes
from quadsim_ros.kernel import entry, kernel
from quadsim_ros.maths.quaternions import quaternion, to_body
from quadsim_ros.maths.vectors import subtract, vector

Depths: TypeAlias = NDArray[np.float32]  # rows x columns, in m
Seen: TypeAlias = NDArray[np.int32]  # rows x columns: a shape's index; the sky has the ground's


@kernel
def _depth(distance: float) -> float:
    """A lens that is buried measures nothing, which REP 117 writes as "too close"."""
    return distance if distance > 0.0 else -math.inf


@kernel
def _trace_ground(lens: Lens, depths: Depths, seen: Seen) -> None:
    fan, height = world_fan(lens), lens["position"][2]
    for row in range(depths.shape[0]):
        for column in range(depths.shape[1]):
            depths[row, column] = _depth(meet_ground(height, ray_through(fan, column, row)[2]))
            seen[row, column] = 0


@kernel
def _trace_obstacle(lens: Lens, shape: Shape, window: Window, depths: Depths, seen: Seen) -> None:
    offset = subtract(vector(lens["position"]), vector(shape["position"]))
    start, fan = to_body(quaternion(shape["orientation"]), offset), fan_in(shape, world_fan(lens))
    kind, half, nearest = shape["kind"], vector(shape["half_size"]), window["nearest"]
    for row in range(window["top"], window["bottom"]):
        for column in range(window["left"], window["right"]):
            if nearest < depths[row, column]:
                distance = meet_solid(kind, half, start, ray_through(fan, column, row))
                if distance < depths[row, column]:
                    depths[row, column], seen[row, column] = _depth(distance), window["shape"]


@entry
def trace(lenses: Lenses, shapes: Shapes, windows: Windows, depths: Depths, seen: Seen) -> None:
    """Fill `depths` and `seen`. It is fastest with the nearest window first, which hides others."""
    _trace_ground(lenses[0], depths, seen)
    for index in range(len(windows)):
        window = windows[index]
        _trace_obstacle(lenses[0], shapes[window["shape"]], window, depths, seen)
