"""What a user should know of how a firmware will do with a vehicle's sensors."""

from collections.abc import Iterator

from quadsim_ros.autopilots.navigation import Navigation
from quadsim_ros.specs.vehicle import Vehicle

_PX4_SWITCHES = {"magnetometer": "SYS_HAS_MAG", "barometer": "SYS_HAS_BARO", "gnss": "SYS_HAS_GPS"}
_LONGEST_DELAYS = {"px4": 0.3, "ardupilot": 0.25}  # s


def sensor_notices(autopilot: str, stated: Vehicle, simulated: Vehicle) -> Iterator[str]:
    """The firmware is set up for the `stated` vehicle, which lacks the overrides."""
    navigation, name = Navigation.of(stated.sensors), simulated.name
    for sensor in (each for each in simulated.sensors.absent if each in _PX4_SWITCHES):
        is_known = not stated.sensors.has(sensor)
        is_replaced = navigation.pose_gives_heading
        if sensor != "magnetometer":
            is_replaced = not navigation.has_gnss
        if is_known and is_replaced and autopilot in _LONGEST_DELAYS:
            continue
        if autopilot != "px4":
            yield (
                f"{name} has no {sensor}, but {autopilot} is sent the true state and may "
                "simulate one of its own; turn that off in the firmware"
            )
        elif not is_known:
            yield f"{name} has no {sensor}, so PX4 arms only with {_PX4_SWITCHES[sensor]} 0"
        elif sensor == "magnetometer":
            yield f"{name} has no magnetometer, mocap or vio, so PX4 has no heading for a mission"
    if autopilot not in _LONGEST_DELAYS:
        return
    if navigation.needs_outside_pose:
        yield f"{name} has no gnss, mocap or vio, so {autopilot} needs poses on external/odometry"
    if (pose := navigation.sensor) and pose.latency > (most := _LONGEST_DELAYS[autopilot]):
        yield (
            f"sensors.{pose.name}.latency is {pose.latency:g} s, "
            f"and {autopilot} allows for at most {most:g} s"
        )
