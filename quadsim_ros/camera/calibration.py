"""A camera's calibration, as CameraInfo and OpenCV have it."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from quadsim_ros.kernel import Floats
from quadsim_ros.specs.cameras import NamedCamera, baseline_of


class Calibration(NamedTuple):
    """The matrices of a CameraInfo, in pixels. (0, 0) is the first pixel's middle."""

    d: Floats  # the distortion: k1, k2, p1, p2, k3
    k: Floats  # 3 x 3, the intrinsics of the raw image
    r: Floats  # 3 x 3, the rotation that rectifies it
    p: Floats  # 3 x 4, of the rectified image; p[0, 3] is -fx * baseline on the right of a pair


def calibration_of(camera: NamedCamera, cameras: Sequence[NamedCamera]) -> Calibration:
    """`cameras` are the vehicle's, among which it may have a stereo partner."""
    focal, (x, y) = camera.focal_length, camera.centre
    intrinsics = np.array([[focal, 0.0, x], [0.0, focal, y], [0.0, 0.0, 1.0]])
    shift = 0.0 - focal * baseline_of(camera, cameras)  # never a negative zero
    projection = np.column_stack([intrinsics, [shift, 0.0, 0.0]])
    return Calibration(np.array(camera.plumb_bob), intrinsics, np.eye(3), projection)
