"""The camera's messages, without their headers and their pixels."""

import sys

from quadsim_ros.specs.camera import Camera
from quadsim_ros.stack.messages.content import Content
from quadsim_ros.stack.topics import CAMERA_TOPICS

COLOUR, DEPTH, INFO = CAMERA_TOPICS


def camera_content(camera: Camera, topic: str) -> Content:
    """An Image for COLOUR and DEPTH, and a CameraInfo for INFO."""
    size = {"width": camera.width, "height": camera.height}
    if topic != INFO:
        encoding, pixel_bytes = ("rgb8", 3) if topic == COLOUR else ("32FC1", 4)
        order, step = sys.byteorder == "big", camera.width * pixel_bytes
        return size | {"encoding": encoding, "is_bigendian": order, "step": step}
    focal, (x, y) = camera.focal_length, camera.centre
    return size | {
        "distortion_model": "plumb_bob",
        "d": [0.0] * 5,
        "k": [focal, 0.0, x, 0.0, focal, y, 0.0, 0.0, 1.0],
        "r": [1.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 1.0],
        "p": [focal, 0.0, x, 0.0, 0.0, focal, y, 0.0, 0.0, 0.0, 1.0, 0.0],
    }
