"""The names of the frames, and those that are fixed to the body."""

from dataclasses import dataclass

from quadsim_ros.camera.mount import OPTICAL, VIEWS
from quadsim_ros.formats.schema import Vector
from quadsim_ros.maths.quaternions import IDENTITY, Quaternion, tilting_to
from quadsim_ros.maths.vectors import ZERO, vector
from quadsim_ros.specs.camera import View
from quadsim_ros.specs.cameras import MAIN_CAMERA
from quadsim_ros.specs.vehicle import Vehicle

WORLD_FRAME = "odom"  # unless simulator.world_frame names another


@dataclass(frozen=True)
class FixedFrame:
    """A frame's place in its parent, in m, and the rotation from its axes to the parent's."""

    parent: str
    name: str
    position: Vector
    orientation: Quaternion


def frame_name(namespace: str, name: str) -> str:
    """A frame's name with the vehicle's namespace before it, since all vehicles share /tf."""
    return f"{namespace}/{name}" if namespace else name


def rotor_names(count: int) -> list[str]:
    """The names of the rotors' joints, and of the frames at their hubs."""
    return [f"rotor{index}" for index in range(count)]


def propeller_frame(hub: str) -> str:
    """The name of the frame that turns with the propeller on this hub."""
    return f"{hub}_propeller"


def resting_propellers(vehicle: Vehicle, namespace: str) -> list[FixedFrame]:
    """The turning links of `robot_description`, at an angle of zero."""
    hubs = (frame_name(namespace, name) for name in rotor_names(len(vehicle.rotors)))
    return [FixedFrame(hub, propeller_frame(hub), ZERO, IDENTITY) for hub in hubs]


def fixed_frames(vehicle: Vehicle, namespace: str, view: View) -> list[FixedFrame]:
    """The frames of the rotors' hubs, and of the sensors and the cameras that the vehicle has."""
    frames = [
        ("base_link", name, rotor.position, tilting_to(vector(rotor.direction.tolist())))
        for name, rotor in zip(rotor_names(len(vehicle.rotors)), vehicle.rotors, strict=True)
    ]
    for sensor in vehicle.sensors.simulated:
        if sensor.present and (hasattr(sensor, "position") or sensor.frame != "base_link"):
            position = getattr(sensor, "position", ZERO)
            frames.append(("base_link", f"{sensor.name}_link", position, sensor.mounting))
    for camera in vehicle.present_cameras:
        link, is_main = f"{camera.name}_link", camera.name == MAIN_CAMERA
        if not camera.gimbal:  # or it moves
            turn = VIEWS[view] if is_main else camera.mounting
            frames.append(("base_link", link, camera.position, turn))
        frames.append((link, f"{camera.name}_optical", ZERO, OPTICAL))
    return [
        FixedFrame(frame_name(namespace, parent), frame_name(namespace, name), position, turn)
        for parent, name, position, turn in frames
    ]
