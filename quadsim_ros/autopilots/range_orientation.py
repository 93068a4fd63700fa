"""The range finder's direction, as one of the orientations that MAVLink and ArduPilot number."""

import math

from quadsim_ros.autopilots.frames import to_frd
from quadsim_ros.maths.vectors import dot
from quadsim_ros.sensors.range_finder import RangeFinder

BACKWARD, UPWARD, DOWNWARD, CUSTOM = 4, 24, 25, 100
_TOLERANCE = math.radians(10)  # at which a height is 1.5 % too large
# Forward, right, down. The first eight are level, 45 degrees apart.
_DIRECTIONS = {
    **{n: (math.cos(n * math.pi / 4), math.sin(n * math.pi / 4), 0.0) for n in range(8)},
    **{UPWARD: (0.0, 0.0, -1.0), DOWNWARD: (0.0, 0.0, 1.0)},
}


def orientation_of(range_finder: RangeFinder) -> int:
    """The MAV_SENSOR_ORIENTATION that is within 10 degrees of its ray, or else CUSTOM."""
    ray, least = to_frd(range_finder.direction), math.cos(_TOLERANCE)
    return next((n for n, way in _DIRECTIONS.items() if dot(way, ray) >= least), CUSTOM)
