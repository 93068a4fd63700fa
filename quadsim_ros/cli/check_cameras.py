"""The lines of `quadsim check` about a vehicle's cameras."""

from collections.abc import Iterator

import numpy as np

from quadsim_ros.camera.distortion import pixel_rays
from quadsim_ros.specs.camera import Camera
from quadsim_ros.specs.cameras import NamedCamera, baseline_of, left_of, stereo_problem
from quadsim_ros.specs.vehicle import Vehicle


def camera_rows(vehicle: Vehicle) -> Iterator[tuple[str, str]]:
    """One for the section `camera`, and one for each entry of `cameras`."""
    yield "camera", _summary(vehicle.camera, vehicle, [])
    for camera in vehicle.cameras:
        yield "camera", f"{camera.name}: {_summary(camera, vehicle, [*_features(camera, vehicle)])}"


def _summary(camera: Camera, vehicle: Vehicle, features: list[str]) -> str:
    image = f"{camera.width} x {camera.height} at {camera.rate:g} Hz, {camera.fov_deg:g} deg wide"
    if not camera.present:
        return "absent"
    power = [f"it draws {camera.power:g} W"] if vehicle.power else []
    return "; ".join([image, *features, *(power if camera.powered else ["unpowered, so dark"])])


def _features(camera: NamedCamera, vehicle: Vehicle) -> Iterator[str]:
    if left := left_of(camera, vehicle.cameras):
        baseline = baseline_of(camera, vehicle.cameras)
        pair = f"stereo with {left.name}, on a baseline of {baseline:.4g} m"
        yield pair if baseline else f"no stereo with {left.name}: {stereo_problem(left, camera)}"
    if camera.gimbal:
        yield f"its gimbal turns at {camera.gimbal.max_rate_deg:g} deg/s"
    if camera.noise or camera.depth_noise:
        yield "noisy"
    if any(camera.distortion):
        dark = np.isnan(pixel_rays(camera)).mean()
        yield "distorted" + f", which leaves {dark:.1%} of its pixels black" * bool(dark)
