"""What the estimator, a firmware and the recorder need of a vehicle's sensors."""

from quadsim_ros.autopilots.sensor_notices import sensor_notices
from quadsim_ros.errors import InputError
from quadsim_ros.formats.notices import notify
from quadsim_ros.specs.settings import Settings, SimulatorSettings
from quadsim_ros.specs.vehicle import Vehicle

_FIRMWARES = ("px4", "ardupilot", "betaflight")


def check_autopilot_needs(settings: SimulatorSettings, stated: Vehicle, vehicle: Vehicle) -> None:
    """Refuse an autopilot or a feedback that needs an absent IMU, and give notice of other gaps.

    `stated` is what the nodes are told, and `vehicle` what is simulated, with the overrides.
    """
    sensors, autopilot = vehicle.sensors, settings.autopilot
    if settings.feedback:
        sensors.require("imu", "feedback, which carries your odometry forward with it,")
    if autopilot not in _FIRMWARES:
        return
    for each in (stated, vehicle):
        each.sensors.require("imu", f"autopilot {autopilot}")
    for notice in sensor_notices(autopilot, stated, vehicle):
        notify(notice)


def check_node_needs(settings: Settings, stated: Vehicle, simulated: Vehicle) -> None:
    """Refuse a recorder, a feedback or an estimator that lacks a sensor which it needs."""
    if settings.recorder.camera and not simulated.present_cameras:
        raise InputError("recorder.camera: the vehicle has no camera (camera.present is false)")
    if settings.simulator.feedback.lstrip("/") == "mocap/pose" and simulated.sensors.has("mocap"):
        raise InputError("feedback: mocap/pose has no velocity; the estimator flies on it instead")
    lidar, tick = simulated.sensors.lidar, settings.simulator.tick
    if lidar and lidar.present and lidar.rate * tick > 1 + 1e-9:
        notify(f"the lidar sends one sweep a tick, so {1 / tick:g} a second and not {lidar.rate:g}")
    if not settings.estimator.enabled:
        if settings.estimator.external.required:
            raise InputError("estimator.external.required needs the estimator; add --estimator")
        return
    for vehicle in (stated, simulated):
        vehicle.sensors.require("imu", "the estimator")
    has_position = any(map(simulated.sensors.has, ("gnss", "mocap", "vio")))
    if not (has_position or settings.estimator.external.required):
        raise InputError(
            f"the estimator has no source of position, since {stated.name} has no gnss, mocap or "
            "vio. Give it one, such as sensors: {mocap: {}}, or set "
            "estimator.external.required=true and publish external/odometry"
        )
