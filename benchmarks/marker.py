"""An ArUco marker from 2 m, by OpenCV: found of 200, and errors as median and worst"""

import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from scipy.spatial.transform import Rotation

from quadsim_ros import Simulator, load_vehicle

POSES = 200
DOWN = Rotation.from_matrix([[0, -1, 0], [-1, 0, 0], [0, 0, -1]])  # the optical frame, in the body


def errors(width: int, side: float, folder: Path, refinement: str) -> np.ndarray:
    """Of the marker's pose in the camera's frame, in cm and degrees, wherever it was found."""
    import cv2

    dictionary = cv2.aruco.getPredefinedDictionary(cv2.aruco.DICT_4X4_50)
    settings = cv2.aruco.DetectorParameters()
    settings.cornerRefinementMethod = getattr(cv2.aruco, f"CORNER_REFINE_{refinement}")
    detector = cv2.aruco.ArucoDetector(dictionary, settings)
    picture = np.pad(cv2.aruco.generateImageMarker(dictionary, 7, 300), 100, constant_values=255)
    cv2.imwrite(texture := str(folder / "marker.png"), picture)
    size = [side * 5 / 3, side * 5 / 3, 0.002]
    pad = {"shape": "box", "position": [0, 0, 0.001], "size": size, "texture": texture}

    vehicle = load_vehicle("rp1", {"camera.width": width, "camera.height": width * 3 // 4})
    simulator, camera = Simulator(vehicle, world={"obstacles": [pad]}), vehicle.camera
    intrinsics = np.diag([camera.focal_length, camera.focal_length, 1])
    intrinsics[:2, 2] = camera.centre
    square = side / 2 * np.array([[-1, 1, 0], [1, 1, 0], [1, -1, 0], [-1, -1, 0]])
    random, found = np.random.default_rng(0), []
    for _ in range(POSES):
        position = np.append(random.uniform(-0.4, 0.4, 2), 2.0)
        attitude = Rotation.from_euler("xyz", random.uniform(-1, 1, 3) * (10, 10, 180), True)
        simulator.reset(position=position, orientation=attitude.as_quat())
        corners, numbers, _ = detector.detectMarkers(simulator.image("down").colour)
        if numbers is None or 7 not in numbers:
            continue
        seen = corners[numbers.ravel().tolist().index(7)]
        _, turn, at = cv2.solvePnP(square, seen, intrinsics, None, flags=cv2.SOLVEPNP_IPPE_SQUARE)
        optical, lens = attitude * DOWN, position + attitude.apply(camera.position)
        distance = np.linalg.norm(lens + optical.apply(at.ravel()) - (0, 0, 0.002))
        angle = (optical * Rotation.from_rotvec(turn.ravel())).magnitude()
        found.append((100 * distance, np.degrees(angle)))
    return np.array(found)


def measure() -> Iterator[tuple[str, str]]:
    cases = [(width, side, "SUBPIX") for width in (320, 640) for side in (0.3, 0.5, 0.6, 0.8)]
    with tempfile.TemporaryDirectory() as folder:
        for width, side, refinement in [*cases, (320, 0.6, "NONE"), (640, 0.6, "NONE")]:
            found = errors(width, side, Path(folder), refinement)
            (place, turn), (worst_place, worst_turn) = np.median(found, 0), found.max(axis=0)
            figures = f"{place:.1f}, {worst_place:.1f} cm; {turn:.1f}, {worst_turn:.1f} deg"
            yield f"{width} pixels wide, {side} m, {refinement}", f"{len(found)}; {figures}"
