"""Poses as 4 x 4 matrices, which take a point from a frame to its parent. Lengths are in m."""

import math
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray
from transforms3d.euler import euler2mat, mat2euler
from transforms3d.quaternions import quat2mat

from quadsim_ros.formats.schema import Vector
from quadsim_ros.specs.sdf.elements import Element, is_true

Pose: TypeAlias = NDArray[np.float64]

IDENTITY: Pose = np.eye(4)
IDENTITY.flags.writeable = False
_FARTHEST = 1e12  # products of such poses stay finite


def read_pose(element: Element | None) -> Pose:
    """The value of a <pose>, in radians, degrees or as a quaternion. None is no displacement."""
    if element is None or not element.text:
        return IDENTITY
    form = element.get("rotation_format", "euler_rpy")
    if form not in ("euler_rpy", "quat_xyzw"):
        raise element.error(f'rotation_format is "{form[:60]}"; allowed: euler_rpy, quat_xyzw')
    values = element.values(7 if form == "quat_xyzw" else 6)
    if max(map(abs, values)) > _FARTHEST:
        raise element.error(f"{element.text[:60]} is out of range")
    pose = np.eye(4)
    pose[:3, 3] = values[:3]
    if form == "quat_xyzw":
        pose[:3, :3] = quat2mat((values[6], *values[3:6]))
    elif any(values[3:]):
        unit = math.radians(1) if is_true(element.get("degrees")) else 1.0
        pose[:3, :3] = euler2mat(*(angle * unit for angle in values[3:]))
    return pose


def inverse(pose: Pose) -> Pose:
    """The pose of the parent in the frame."""
    result = np.eye(4)
    result[:3, :3] = pose[:3, :3].T
    result[:3, 3] = -pose[:3, :3].T @ pose[:3, 3]
    return result


def moved(pose: Pose, offset: Vector | NDArray[np.float64]) -> Pose:
    """The pose, with its origin moved along its own axes."""
    result = pose.copy()
    result[:3, 3] += pose[:3, :3] @ offset
    return result


def as_vector(values: NDArray[np.float64]) -> Vector:
    """Three plain floats, without the rounding noise of a product of poses."""
    x, y, z = (round(float(value), 9) + 0.0 for value in values)
    return x, y, z


def position_of(pose: Pose) -> Vector:
    """A pose's origin, for a `position` key."""
    return as_vector(pose[:3, 3])


def rpy_deg_of(pose: Pose) -> Vector:
    """A pose's roll, pitch and yaw in degrees, for an `rpy_deg` key."""
    return as_vector(np.degrees(mat2euler(pose[:3, :3].round(14))))
