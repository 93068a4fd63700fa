"""A model's sensors, as the `sensors` and the `camera` of a vehicle file.

A sensor has the errors that the file gives it and no others, as in Gazebo.
"""

import math
from collections.abc import Callable
from typing import Any, TypeAlias

from quadsim_ros.formats.document import Entry, wrap
from quadsim_ros.formats.notices import listed
from quadsim_ros.formats.schema import rules
from quadsim_ros.sensors.registry import SENSORS
from quadsim_ros.specs.camera import Camera
from quadsim_ros.specs.sdf.elements import Element
from quadsim_ros.specs.sdf.multirotor.assembly import Assembly
from quadsim_ros.specs.sdf.multirotor.scanner import (
    RAY_SENSORS,
    WIDEST_BEAM,
    is_scanner,
    scanner_keys,
)
from quadsim_ros.specs.sdf.multirotor.sensor_errors import ERRORS_OF_PLUGINS, ERRORS_OF_SENSORS
from quadsim_ros.specs.sdf.poses import Pose, position_of, read_pose, rpy_deg_of
from quadsim_ros.specs.sdf.scene import Sensor

Keys: TypeAlias = dict[str, Any]

_KINDS = {
    "imu": ("imu",),
    "magnetometer": ("magnetometer",),
    "barometer": ("air_pressure",),
    "gnss": ("navsat", "gps"),
    "range": (*RAY_SENSORS, "sonar"),
    "lidar": RAY_SENSORS,
    "camera": ("camera", "rgbd_camera", "rgbd", "depth_camera", "depth"),
}
_ALIGNED = math.cos(math.radians(10))


def find_sensors(assembly: Assembly, to_body: Pose) -> dict[str, Entry]:
    """The first of each kind that we model, by our name for it; "camera" is one of them."""
    sensors = [sensor for link in assembly.links for sensor in link.sensors]
    found = {}
    for name, kinds in _KINDS.items():
        fitting = [s for kind in kinds for s in sensors if s.kind == kind]
        if name == "range":
            fitting = [s for s in fitting if _is_downward_beam(s, to_body @ s.pose)]
        if name == "lidar":
            fitting = [s for s in fitting if is_scanner(s.element)]
        if fitting:
            read: Callable[..., Keys] = _camera if name == "camera" else _from_sensor
            source, keys = fitting[0].element, read(assembly, name, fitting[0], to_body)
        elif from_plugin := _from_plugin(assembly, name, to_body):
            source, keys = from_plugin
        else:
            continue
        assembly.used.add(source)
        found[name] = wrap(_within_limits(assembly, name, keys), source.origin)
    if others := [f"{s.name} ({s.kind})" for s in sensors if s.element not in assembly.used]:
        assembly.ignored.append(f"the sensors {listed(others)}")
    if lacking := [name for name in _KINDS if name not in found and name != "lidar"]:
        assembly.assumed.append(f"ideal sensors where the file has none: {', '.join(lacking)}")
    return found


def _is_downward_beam(sensor: Sensor, pose: Pose) -> bool:
    """Rays leave along x, and Gazebo Classic's sonar along -z."""
    fans = sensor.element.find_all("*/scan/*")
    spans = (fan.number("max_angle", 0.0) - fan.number("min_angle", 0.0) for fan in fans)
    downward = pose[2, 2] if sensor.kind == "sonar" else -pose[2, 0]
    return bool(downward > _ALIGNED) and all(abs(span) <= WIDEST_BEAM for span in spans)


def _from_sensor(assembly: Assembly, name: str, sensor: Sensor, to_body: Pose) -> Keys:
    keys = _perfect(name) | _mounting(name, to_body @ sensor.pose)
    if name == "lidar":
        keys |= scanner_keys(sensor.element, to_body @ sensor.pose)
    if (rate := sensor.element.number("update_rate", 0.0)) and name != "imu":
        keys["rate"] = rate
    return {**keys, **ERRORS_OF_SENSORS[name](sensor.element, assembly.assumed)}


def _from_plugin(assembly: Assembly, name: str, to_body: Pose) -> tuple[Element, Keys] | None:
    """RotorS and PX4 have plugins in place of Gazebo Classic's own sensors."""
    pattern, read = ERRORS_OF_PLUGINS.get(name, ("", None))
    if not (read and (plugins := assembly.plugins_like(pattern))):
        return None
    element = plugins[0].element
    link = assembly.find_link(element.string("linkName"), plugins[0].prefix)
    mounting = _mounting(name, to_body @ link.pose) if link else {}
    return element, {**_perfect(name), **mounting, **read(element, assembly.assumed)}


def _perfect(name: str) -> Keys:
    return dict.fromkeys(SENSORS[name].errors, 0.0)


def _mounting(name: str, pose: Pose) -> Keys:
    if name == "imu":
        return {"position": position_of(pose), "rpy_deg": rpy_deg_of(pose)}
    return {"position": position_of(pose)} if name == "range" else {}


def _camera(assembly: Assembly, name: str, sensor: Sensor, to_body: Pose) -> Keys:
    element = sensor.element
    pose = to_body @ sensor.pose @ read_pose(element.find("camera/pose"))
    if pose[0, 0] < _ALIGNED:
        view = "down" if -pose[2, 0] > _ALIGNED else "rear" if -pose[0, 0] > _ALIGNED else ""
        advice = f"; set camera.view to {view}" if view else ""
        assembly.ignored.append(f"the direction of the camera {sensor.name[:60]}{advice}")
    keys = {
        "width": element.number("camera/image/width", 320),
        "height": element.number("camera/image/height", 240),
        "fov_deg": math.degrees(element.number("camera/horizontal_fov", 1.047)),
        "position": position_of(pose),
    }
    return keys | ({"rate": rate} if (rate := element.number("update_rate", 0.0)) else {})


def _within_limits(assembly: Assembly, name: str, keys: Keys) -> Keys:
    """A rate or a range beyond ours is no reason to refuse a vehicle."""
    known = rules(Camera if name == "camera" else SENSORS[name])
    limited: Keys = {}
    for key, value in keys.items():
        kind, rule = known[key]
        if isinstance(value, tuple | str) or value is None:
            limited[key] = value
            continue
        nearest = min(max(value, rule.low), rule.high)
        if nearest != value and key != "min_range":
            assembly.assumed.append(f"a {name}.{key} of {nearest:g}, the limit, for {value:g}")
        number = float(f"{nearest:.7g}")
        limited[key] = int(number) if kind in (int, int | None) else number
    return {key: value for key, value in limited.items() if value is not None}
