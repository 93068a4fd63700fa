"""The names of the frames, and those that are fixed to the body."""

from dataclasses import dataclass

from quadsim_ros.camera.mount import OPTICAL, VIEWS
from quadsim_ros.formats.schema import Vector
from quadsim_ros.maths.quaternions import IDENTITY, Quaternion, tilting_to
from quadsim_ros.maths.vectors import ZERO, vector
from quadsim_ros.sensors.imu import mounting_of
from quadsim_ros.specs.camera import View
from quadsim_ros.specs.sensors import Imu, RangeFinder, Sensors
from quadsim_ros.specs.vehicle import Vehicle

WORLD_FRAME = "odom"  # unless simulator.world_frame names another


@dataclass(frozen=True)
class FixedFrame:
    parent: str
    name: str
    position: Vector
    orientation: Quaternion


def frame_name(namespace: str, name: str) -> str:
    """/tf is shared by all namespaces, so a vehicle's frames carry its own."""
    return f"{namespace}/{name}" if namespace else name


def rotor_names(count: int) -> list[str]:
    return [f"rotor{index}" for index in range(count)]


def propeller_frame(hub: str) -> str:
    return f"{hub}_propeller"


def resting_propellers(vehicle: Vehicle, namespace: str) -> list[FixedFrame]:
    """The turning links of `robot_description`, at an angle of zero."""
    hubs = (frame_name(namespace, name) for name in rotor_names(len(vehicle.rotors)))
    return [FixedFrame(hub, propeller_frame(hub), ZERO, IDENTITY) for hub in hubs]


def imu_frame(sensors: Sensors) -> str:
    """An IMU that is mounted true at the centre needs no TF to be understood."""
    imu = sensors.effective(Imu)
    return "imu_link" if any(imu.position + imu.rpy_deg) else "base_link"


def fixed_frames(vehicle: Vehicle, namespace: str, view: View) -> list[FixedFrame]:
    frames = [
        ("base_link", name, rotor.position, tilting_to(vector(rotor.direction.tolist())))
        for name, rotor in zip(rotor_names(len(vehicle.rotors)), vehicle.rotors, strict=True)
    ]
    imu, beam = vehicle.sensors.effective(Imu), vehicle.sensors.effective(RangeFinder)
    if imu.present:
        frames.append(("base_link", "imu_link", imu.position, mounting_of(imu)))
    if beam.present:  # a beam runs along x
        frames.append(("base_link", "range_link", beam.position, VIEWS["down"]))
    if vehicle.camera.present:
        frames.append(("base_link", "camera_link", vehicle.camera.position, VIEWS[view]))
        frames.append(("camera_link", "camera_optical", ZERO, OPTICAL))
    return [
        FixedFrame(frame_name(namespace, parent), frame_name(namespace, name), position, turn)
        for parent, name, position, turn in frames
    ]
