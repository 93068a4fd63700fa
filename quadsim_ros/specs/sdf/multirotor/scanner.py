"""A ray sensor that fans out, as the keys of our lidar."""

import math
from typing import Any

import numpy as np
from transforms3d.axangles import axangle2aff

from quadsim_ros.formats.limits import MAX_LIDAR_POINTS, MAX_LIDAR_RINGS
from quadsim_ros.specs.sdf.elements import Element
from quadsim_ros.specs.sdf.poses import Pose, position_of, rpy_deg_of

RAY_SENSORS = ("ray", "gpu_ray", "lidar", "gpu_lidar")
WIDEST_BEAM = math.radians(30)  # a wider fan of rays is a scanner


def _fan(sensor: Element, axis: str) -> tuple[int, float, float]:
    """Its rays, and the least and the greatest angle in rad."""
    fan = sensor.find(f"ray/scan/{axis}", f"lidar/scan/{axis}")
    if fan is None:
        return 1, 0.0, 0.0
    low, high = sorted(fan.number(key, 0.0) for key in ("min_angle", "max_angle"))
    return int(fan.number("samples", 640 if axis == "horizontal" else 1)), low, high


def is_scanner(sensor: Element) -> bool:
    """Whether it is wider than a range finder, and has no more rays than our lidar may."""
    (columns, right, left), rings = _fan(sensor, "horizontal"), _fan(sensor, "vertical")[0]
    fits = rings <= MAX_LIDAR_RINGS and columns * rings <= MAX_LIDAR_POINTS
    return left - right > WIDEST_BEAM and columns > 1 and rings > 0 and fits


def scanner_keys(sensor: Element, pose: Pose) -> dict[str, Any]:
    """Its pattern and its mounting, given its pose in the body frame. Our fans centre on x."""
    (columns, right, left), (rings, low, high) = (
        _fan(sensor, "horizontal"),
        _fan(sensor, "vertical"),
    )
    pose = pose @ axangle2aff((0, 0, 1), (left + right) / 2)
    keys = {"position": position_of(pose), "rpy_deg": rpy_deg_of(pose), "columns": columns}
    keys["fov_deg"] = min(round(math.degrees(left - right), 2), 360.0)
    if rings == 1:
        return keys | {"model": "planar"}
    elevations = np.degrees(np.linspace(low, high, rings)).round(4).clip(-90, 90)
    return keys | {"elevations_deg": tuple(elevations.tolist())}
