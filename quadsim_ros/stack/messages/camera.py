"""The cameras' messages, and their gimbals'."""

import sys
from typing import Any

import numpy as np
from numpy.typing import NDArray

from quadsim_ros.camera.calibration import calibration_of
from quadsim_ros.camera.frame import Frame
from quadsim_ros.specs.cameras import NamedCamera
from quadsim_ros.specs.vehicle import Vehicle
from quadsim_ros.stack.frames import frame_name
from quadsim_ros.stack.messages.content import Content, header
from quadsim_ros.stack.messages.point_cloud import cloud_content
from quadsim_ros.stack.topics import CAMERA_INFO, COLOUR, DEPTH, POINTS

# As PCL and RViz take it: the bytes of `rgb` are blue, green, red and alpha.
_POINT = np.dtype([(name, "f4") for name in ("x", "y", "z", "rgb")])


def camera_content(vehicle: Vehicle, camera: NamedCamera, part: str) -> Content:
    """The message on NAME/part, without its header and its `data`."""
    size = {"width": camera.width, "height": camera.height}
    if part == POINTS:
        return cloud_content(np.zeros((camera.height, camera.width), _POINT), is_dense=False)
    if part == CAMERA_INFO:
        matrices = calibration_of(camera, vehicle.cameras)._asdict().items()
        return size | {"distortion_model": "plumb_bob"} | {k: v.ravel() for k, v in matrices}
    encoding, pixel_bytes = ("rgb8", 3) if part == COLOUR else ("32FC1", 4)
    order, step = sys.byteorder == "big", camera.width * pixel_bytes
    return size | {"encoding": encoding, "is_bigendian": order, "step": step}


def frame_data(frame: Frame, part: str) -> NDArray[np.uint8]:
    """The `data` of an image or of the point cloud."""
    if part != POINTS:
        return (frame.depth if part == DEPTH else frame.colour).view(np.uint8).ravel()
    cloud = np.empty((*frame.depth.shape, 4), np.float32)
    data = cloud.view(np.uint8)
    for axis in range(3):
        cloud[..., axis], data[..., 14 - axis] = frame.points[..., axis], frame.colour[..., axis]
    data[..., 15] = 0  # with 255 some colours would read as NaN, and filters would drop them
    return data.ravel()


def gimbal_state(namespace: str, stamp: Any, link: Any) -> Content:
    """For NAME/gimbal_state: the link's orientation on the body. Arrays give many messages."""
    return {"header": header(stamp, frame_name(namespace, "base_link")), "quaternion": link}


def gimbal_transform(namespace: str, camera: NamedCamera, stamp: Any, link: Any) -> Content:
    """The same, for /tf."""
    parent, child = (frame_name(namespace, f"{name}_link") for name in ("base", camera.name))
    return {"transforms": [(header(stamp, parent), child, (camera.position, link))]}
