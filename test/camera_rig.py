"""A camera at a pose, and an ArUco marker's pose as OpenCV finds it."""

import numpy as np
from scipy.spatial.transform import Rotation

from quadsim_ros import load_vehicle
from quadsim_ros.camera.renderer import Renderer
from quadsim_ros.physics.starting import Start, started_plant
from quadsim_ros.specs.world import World

# Right, down and out of each view, in the body frame.
AXES = {
    "forward": ((0, -1, 0), (0, 0, -1), (1, 0, 0)),
    "down": ((0, -1, 0), (-1, 0, 0), (0, 0, -1)),
    "rear": ((0, 1, 0), (0, 0, -1), (-1, 0, 0)),
}
INTRINSICS = np.array([[160, 0, 159.5], [0, 160, 119.5], [0, 0, 1]])  # of the default camera


def camera_at(position, *obstacles, overrides=None, **start):
    vehicle = load_vehicle("rp1", {"camera.position": [0, 0, 0]} | (overrides or {}))
    start = Start(position=position, **start)
    plant = started_plant(vehicle, World(obstacles=obstacles), start, 0.001)
    return Renderer(plant, vehicle.camera, obstacles)


def turned(roll=0, pitch=0, yaw=0):
    return Rotation.from_euler("xyz", (roll, pitch, yaw), degrees=True)


def find_marker(image, intrinsics, side):
    """The number of the one DICT_4X4_50 marker, and its position and turn in the optical frame."""
    import cv2

    settings = cv2.aruco.DetectorParameters()
    settings.cornerRefinementMethod = cv2.aruco.CORNER_REFINE_SUBPIX
    dictionary = cv2.aruco.getPredefinedDictionary(cv2.aruco.DICT_4X4_50)
    (corners,), numbers, _ = cv2.aruco.ArucoDetector(dictionary, settings).detectMarkers(image)
    square = side / 2 * np.array([[-1, 1, 0], [1, 1, 0], [1, -1, 0], [-1, -1, 0]])
    _, turn, place = cv2.solvePnP(square, corners, intrinsics, None, flags=cv2.SOLVEPNP_IPPE_SQUARE)
    return numbers.item(), place.ravel(), Rotation.from_rotvec(turn.ravel())


def stereo_depth(sim, matcher):
    """Each left pixel's depth, as stereo_image_proc finds it from images and CameraInfo alone."""
    import cv2

    greys = []
    for name in ("left", "right"):
        info, grey = sim.camera_info(name), cv2.cvtColor(sim.image(name).colour, cv2.COLOR_RGB2GRAY)
        size = grey.shape[::-1]
        maps = cv2.initUndistortRectifyMap(info.k, info.d, info.r, info.p, size, cv2.CV_32FC1)
        greys.append(cv2.remap(grey, *maps, cv2.INTER_LINEAR))
    disparity = getattr(cv2, matcher).create(numDisparities=32, blockSize=15).compute(*greys) / 16
    return -info.p[0, 3] / np.where(disparity > 0, disparity, np.nan)
