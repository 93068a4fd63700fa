"""Angles and rotations for many orientations at once, each a row of x, y, z, w."""

import numpy as np

from quadsim_ros.kernel import Floats


def roll_pitch_yaw(orientation: Floats) -> Floats:
    """A row of roll, pitch and yaw in rad for each orientation, as in REP 103."""
    x, y, z, w = orientation.T
    angles = np.empty((len(orientation), 3))
    angles[:, 0] = np.arctan2(2 * (w * x + y * z), 1 - 2 * (x * x + y * y))
    angles[:, 1] = np.arcsin(np.clip(2 * (w * y - z * x), -1, 1))
    angles[:, 2] = np.arctan2(2 * (w * z + x * y), 1 - 2 * (y * y + z * z))
    return angles


def rotated(orientation: Floats, vectors: Floats) -> Floats:
    """Each vector turned by its quaternion. Unlike SciPy, it takes NaN or zero, as bags hold."""
    twice = 2 * np.cross(orientation[:, :3], vectors)
    turned: Floats = vectors + orientation[:, 3:] * twice + np.cross(orientation[:, :3], twice)
    return turned
