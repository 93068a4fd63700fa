"""The lidar's messages, without their headers."""

import math

import numpy as np

from quadsim_ros.sensors.lidar import POINTS, Lidar
from quadsim_ros.sensors.lidar_patterns import azimuth_step
from quadsim_ros.simulation.scanner import Scan
from quadsim_ros.stack.messages.content import Content
from quadsim_ros.stack.messages.point_cloud import cloud_content


def lidar_content(topic: str, lidar: Lidar, scan: Scan) -> Content:
    """A PointCloud2 of the hits for POINTS, and otherwise a LaserScan of every beam."""
    if topic == POINTS:
        points = scan.points()
        return cloud_content(points) | {"data": points.view(np.uint8)}
    first, step = -math.radians(lidar.fov_deg) / 2, azimuth_step(lidar.fov_deg, lidar.firings)
    return {
        "angle_min": first,
        "angle_max": first + step * (lidar.firings - 1),
        "angle_increment": step,
        "time_increment": scan.duration * step / math.tau,
        "scan_time": 1 / lidar.rate,
        "range_min": lidar.value_of("min_range"),
        "range_max": lidar.value_of("max_range"),
        "ranges": scan.echoes["range"],
        "intensities": scan.echoes["intensity"],
    }
