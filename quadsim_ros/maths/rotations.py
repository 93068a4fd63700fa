"""Single rotations outside kernels, converted by transforms3d, in our order of x, y, z, w.

Its last bit differs from that of the kernels in quaternions.py, so what feeds a flight uses those.
"""

import math

from transforms3d.euler import euler2quat

from quadsim_ros.formats.schema import Vector
from quadsim_ros.maths.quaternions import Quaternion


def from_rpy_degrees(rpy_deg: Vector) -> Quaternion:
    """Roll, pitch and yaw about the fixed x, y and z, in that order, as in REP 103."""
    w, x, y, z = euler2quat(*map(math.radians, rpy_deg)).tolist()
    return x, y, z, w
