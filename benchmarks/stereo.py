"""The depth that OpenCV's stereo matchers find in a pair of images of a wall, from 3 m."""

from collections.abc import Iterator

import numpy as np
from scipy.spatial.transform import Rotation

from quadsim_ros import Simulator, load_vehicle

POSES = 50
BASELINE = 0.12  # m
WALL = {"shape": "box", "position": [3.5, 0, 20], "size": [1, 40, 40]}
_DISPARITIES, _BLOCK = 32, 15  # pixels


def stereo_depth(simulator: Simulator, matcher: str) -> np.ndarray:
    """Each left pixel's depth, from the images and their CameraInfo alone; NaN if unmatched."""
    import cv2

    greys = []
    for name in ("left", "right"):
        info = simulator.camera_info(name)
        grey = cv2.cvtColor(simulator.image(name).colour, cv2.COLOR_RGB2GRAY)
        maps = cv2.initUndistortRectifyMap(
            info.k, info.d, info.r, info.p, grey.shape[::-1], cv2.CV_32FC1
        )
        greys.append(cv2.remap(grey, *maps, cv2.INTER_LINEAR))
    finder = getattr(cv2, matcher).create(numDisparities=_DISPARITIES, blockSize=_BLOCK)
    disparity = finder.compute(*greys) / 16
    return -info.p[0, 3] / np.where(disparity > 0, disparity, np.nan)


def errors(matcher: str, **keys: object) -> np.ndarray:
    """In %, of all pixels that both cameras see, at 2.8 to 3.2 m and turned by up to 10 degrees."""
    sides = {"left": BASELINE / 2, "right": -BASELINE / 2}
    cameras = {name: keys | {"position": [0, y, 0]} for name, y in sides.items()}
    cameras["truth"] = cameras["left"] | {"distortion": []}
    simulator = Simulator(load_vehicle("rp1", {"cameras": cameras}), world={"obstacles": [WALL]})
    random, found = np.random.default_rng(0), []
    for seed in range(POSES):
        place = random.uniform((-0.2, -5, 15), (0.2, 5, 25))
        turn = Rotation.from_euler("xyz", random.uniform(-10, 10, 3), degrees=True)
        simulator.reset(position=place, orientation=turn.as_quat(), seed=seed)
        shares = stereo_depth(simulator, matcher) / simulator.image("truth").depth
        found.append(shares[_BLOCK:-_BLOCK, _DISPARITIES + _BLOCK : -_BLOCK])
    return 100 * np.abs(np.array(found) - 1)


def stereo_rows() -> Iterator[tuple[str, str]]:
    real = {"noise": 2, "distortion": [-0.28, 0.07, 0, 0]}
    for width, what, keys in ((320, "ideal", {}), (640, "ideal", {}), (640, "real", real)):
        for matcher in ("StereoBM", "StereoSGBM"):
            found = errors(matcher, width=width, height=width * 3 // 4, **keys)
            figures = f"median {np.nanmedian(found):.1f} %, {np.mean(found < 5):.1%} within 5 %"
            yield f"{matcher} at 3 m, {width} wide, {what}: depth error", figures
