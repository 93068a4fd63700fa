"""How the camera is turned on the body."""

import math

from quadsim_ros.maths.quaternions import IDENTITY, Quaternion
from quadsim_ros.specs.camera import View

# camera_link in base_link; its x looks out. Looking down, the top of the image is ahead.
VIEWS: dict[View, Quaternion] = {
    "forward": IDENTITY,
    "down": (0.0, math.sqrt(0.5), 0.0, math.sqrt(0.5)),
    "rear": (0.0, 0.0, 1.0, 0.0),
}
# camera_optical in camera_link: x right, y down, z out (REP 103).
OPTICAL: Quaternion = (-0.5, 0.5, -0.5, 0.5)
