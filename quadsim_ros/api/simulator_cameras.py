"""Checks the arguments of a Simulator's methods for cameras."""

import math
import typing
from typing import Any

from numpy.typing import ArrayLike

from quadsim_ros.api.simulator_start import finite
from quadsim_ros.camera.gimbal import AimFrame
from quadsim_ros.camera.mount import VIEWS
from quadsim_ros.camera.rig import CameraRig
from quadsim_ros.errors import InputError, suggest
from quadsim_ros.formats.schema import shown
from quadsim_ros.maths.quaternions import Quaternion, normalised, quaternion
from quadsim_ros.specs.camera import View
from quadsim_ros.specs.cameras import MAIN_CAMERA, NamedCamera
from quadsim_ros.specs.vehicle import Vehicle


def chosen_camera(vehicle: Vehicle, given: Any, user: str) -> tuple[NamedCamera, View]:
    """The camera of that name, or else the main one in that view. `user` is the method."""
    present = {camera.name: camera for camera in vehicle.present_cameras}
    name = next(iter(present), MAIN_CAMERA) if given is None else given
    listed = [camera.name for camera in vehicle.cameras]
    if not isinstance(name, str) or name not in (*listed, *VIEWS, MAIN_CAMERA):
        advice = suggest(name if isinstance(name, str) else "", dict.fromkeys([*VIEWS, *listed]))
        raise InputError(f"camera: {shown(given)} is not known; {advice}")
    if name in present:
        return present[name], "forward"
    if name in listed or MAIN_CAMERA not in present:
        key = f"cameras.{name}" if name in listed else "camera"
        raise InputError(f"{user} needs the camera, but the vehicle's {key}.present is false")
    return present[MAIN_CAMERA], typing.cast(View, name)


def checked_aim(
    rig: CameraRig, camera: NamedCamera, orientation: ArrayLike, frame: Any
) -> tuple[Quaternion, AimFrame]:
    """A unit orientation and its frame, for a camera that has a gimbal."""
    if camera.name not in rig.gimbals:
        advice = f"cameras.{camera.name}" if camera.name != MAIN_CAMERA else "an entry of cameras"
        raise InputError(f"camera: {camera.name} has no gimbal; give {advice} the key gimbal: true")
    if not isinstance(frame, str) or frame not in typing.get_args(AimFrame):
        advice = suggest(frame if isinstance(frame, str) else "", typing.get_args(AimFrame))
        raise InputError(f"frame: {shown(frame)} is not known; {advice}")
    aim = finite("orientation", orientation, 4)
    if not 1e-6 < math.hypot(*aim) < 1e6:
        raise InputError("orientation: expected a unit quaternion; level is (0, 0, 0, 1)")
    return normalised(quaternion(aim)), typing.cast(AimFrame, frame)
