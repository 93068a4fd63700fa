"""Every topic that the stack publishes or records: its type, its source and how often it comes."""

import functools
from collections.abc import Mapping
from dataclasses import dataclass
from enum import Enum, auto

from quadsim_ros.sensors.registry import SENSORS
from quadsim_ros.specs.cameras import NamedCamera
from quadsim_ros.specs.vehicle import Vehicle


class Cadence(Enum):
    """When a topic's messages come."""

    TICK = auto()
    PERIODIC = auto()  # on the first tick, and then at a lower rate
    SENSED = auto()  # at a sensor's rate, unless it has dropped out
    LATCHED = auto()  # before time passes, and kept for late subscribers
    SPORADIC = auto()


@dataclass(frozen=True)
class Topic:
    """What publishers, subscribers and the recorder need to know of a topic."""

    type: str
    source: str  # a node, or "" for anyone
    cadence: Cadence
    kept: int = 0  # how many messages a late subscriber gets
    recorded: bool = True


_TICK, _PERIODIC, _SENSED, _LATCHED, _SPORADIC = Cadence
_DIAGNOSTICS = "diagnostic_msgs/msg/DiagnosticArray"
_TRAJECTORY = "trajectory_msgs/msg/MultiDOFJointTrajectory"
_JOINTS, _STRING = "sensor_msgs/msg/JointState", "std_msgs/msg/String"
_POSE, _JOY = "geometry_msgs/msg/PoseStamped", "sensor_msgs/msg/Joy"
_IMAGE, _CAMERA_INFO = "sensor_msgs/msg/Image", "sensor_msgs/msg/CameraInfo"

# As the sensors' default keys have them.
SENSOR_MESSAGES = {m.topic: m for kind in SENSORS.values() for m in kind.possible_messages()}
SENSOR_OF = {m.topic: name for name, kind in SENSORS.items() for m in kind.possible_messages()}
# A sample can be read back from these, which are all but the lidar's.
SAMPLE_TOPICS = [topic for topic, message in SENSOR_MESSAGES.items() if message.fields]
# Their messages are stamped with an earlier instant than the tick that sends them.
LATE_TOPICS = {topic for topic, name in SENSOR_OF.items() if hasattr(SENSORS[name], "latency")}

# The parts of a camera, each of which has the topic NAME/part.
COLOUR, DEPTH, CAMERA_INFO, POINTS = "image_raw", "depth", "camera_info", "points"
GIMBAL, GIMBAL_STATE = "gimbal", "gimbal_state"
_OF_A_CAMERA = {
    COLOUR: Topic(_IMAGE, "simulator", _PERIODIC, recorded=False),
    DEPTH: Topic(_IMAGE, "simulator", _PERIODIC, recorded=False),
    CAMERA_INFO: Topic(_CAMERA_INFO, "simulator", _PERIODIC, recorded=False),
    POINTS: Topic("sensor_msgs/msg/PointCloud2", "simulator", _PERIODIC, recorded=False),
    GIMBAL: Topic("geometry_msgs/msg/QuaternionStamped", "", _SPORADIC),
    GIMBAL_STATE: Topic("geometry_msgs/msg/QuaternionStamped", "simulator", _TICK),
}


class _Topics(dict[str, Topic]):
    """It lists those with fixed names, and also looks up those of a camera of any name."""

    def __missing__(self, name: str) -> Topic:
        if (part := name.partition("/")[2]) not in _OF_A_CAMERA:
            raise KeyError(name)
        return _OF_A_CAMERA[part]


ROBOT_DESCRIPTION = "robot_description"
ASSETS = "sim/assets"  # each message adds to those before it
KEEP_OPEN = "sim/keep_open"  # while it has a publisher, an ended flight waits for a reset
_FIXED = {
    "/clock": Topic("rosgraph_msgs/msg/Clock", "simulator", _TICK),
    "/tf": Topic("tf2_msgs/msg/TFMessage", "simulator", _TICK),
    "/tf_static": Topic("tf2_msgs/msg/TFMessage", "simulator", _LATCHED, kept=1),
    "odom": Topic("nav_msgs/msg/Odometry", "simulator", _TICK),
    **{topic: Topic(each.type, "simulator", _SENSED) for topic, each in SENSOR_MESSAGES.items()},
    "sim/sensors": Topic("std_msgs/msg/Header", "simulator", _TICK, recorded=False),
    "rotors/state": Topic(_JOINTS, "simulator", _TICK),
    "rotors/telemetry": Topic(_DIAGNOSTICS, "simulator", _PERIODIC),
    "battery_state": Topic("sensor_msgs/msg/BatteryState", "simulator", _PERIODIC),
    "wind": Topic("geometry_msgs/msg/Vector3Stamped", "simulator", _PERIODIC),
    "markers": Topic("visualization_msgs/msg/MarkerArray", "simulator", _LATCHED, kept=1),
    "markers/moving": Topic("visualization_msgs/msg/MarkerArray", "simulator", _SPORADIC),
    "wrench": Topic("geometry_msgs/msg/WrenchStamped", "simulator", _PERIODIC),
    **{f"camera/{part}": _OF_A_CAMERA[part] for part in (COLOUR, DEPTH, CAMERA_INFO)},
    "vehicle/description": Topic(_STRING, "simulator", _LATCHED, kept=1),
    ROBOT_DESCRIPTION: Topic(_STRING, "simulator", _LATCHED, kept=1),
    "sim/settings": Topic(_STRING, "simulator", _LATCHED, kept=1),
    ASSETS: Topic("std_msgs/msg/UInt8MultiArray", "simulator", _SPORADIC, kept=256),
    "sim/epoch": Topic("std_msgs/msg/Header", "simulator", _LATCHED, kept=1),
    "sim/summary": Topic(_STRING, "simulator", _SPORADIC, kept=1),
    "sim/outcome": Topic(_STRING, "simulator", _SPORADIC, kept=1, recorded=False),
    "sim/feedback": Topic("nav_msgs/msg/Odometry", "simulator", _TICK, recorded=False),
    "sim/external": Topic("std_msgs/msg/Float64MultiArray", "simulator", _TICK, recorded=False),
    "sim/attitude": Topic("sensor_msgs/msg/Imu", "simulator", _PERIODIC, recorded=False),
    "sim/ack": Topic("std_msgs/msg/Header", "", _SPORADIC, recorded=False),
    "sim/node_settings": Topic(_STRING, "", _SPORADIC, kept=1, recorded=False),
    "sim/set_state": Topic("nav_msgs/msg/Odometry", "", _SPORADIC),
    "sim/wrench": Topic("geometry_msgs/msg/WrenchStamped", "", _SPORADIC),
    "sim/request": Topic(_STRING, "", _SPORADIC, recorded=False),
    "sim/reply": Topic(_STRING, "simulator", _SPORADIC, recorded=False),
    KEEP_OPEN: Topic("std_msgs/msg/Empty", "", _SPORADIC, recorded=False),
    "command/motors": Topic(_JOINTS, "", _TICK),
    "command/motor_throttle": Topic(_JOINTS, "", _TICK),
    "command/motor_speed": Topic("actuator_msgs/msg/Actuators", "", _TICK),
    "odometry/filtered": Topic("nav_msgs/msg/Odometry", "estimator", _TICK),
    "firmware/odometry": Topic("nav_msgs/msg/Odometry", "", _SPORADIC),
    "external/odometry": Topic("nav_msgs/msg/Odometry", "", _SPORADIC),
    "mission/setpoint": Topic(_TRAJECTORY, "mission", _PERIODIC),
    "mission/status": Topic(_DIAGNOSTICS, "mission", _PERIODIC),
    "mission/reference": Topic(_TRAJECTORY, "mission", _PERIODIC, recorded=False),
    "mission/course": Topic("std_msgs/msg/Float64MultiArray", "mission", _PERIODIC, recorded=False),
    "mission/path": Topic("nav_msgs/msg/Path", "mission", _LATCHED, kept=1),
    "mission/goal": Topic(_POSE, "", _SPORADIC),
    "mission/goal_2d": Topic(_POSE, "", _SPORADIC),
    "controller/status": Topic(_DIAGNOSTICS, "controller", _PERIODIC),
    "command/trajectory": Topic(_TRAJECTORY, "", _SPORADIC),
    "command/pose": Topic(_POSE, "", _SPORADIC),
    "command/velocity": Topic("geometry_msgs/msg/TwistStamped", "", _SPORADIC),
    "cmd_vel": Topic("geometry_msgs/msg/Twist", "", _SPORADIC, recorded=False),
    "command/attitude": Topic("sensor_msgs/msg/Imu", "", _SPORADIC),
    "command/throttle": Topic(_JOINTS, "", _SPORADIC),
    "joy": Topic(_JOY, "", _SPORADIC),
    "pilot/command": Topic(_JOY, "pilot", _SPORADIC),
    "events": Topic(_DIAGNOSTICS, "", _SPORADIC, kept=100),
    "/diagnostics": Topic(_DIAGNOSTICS, "", _SPORADIC),
}
TOPICS = _Topics(_FIXED)
RECORDED = {name: topic for name, topic in TOPICS.items() if topic.recorded}
CAMERA_TOPICS = {name: topic for name, topic in TOPICS.items() if name.startswith("camera/")}
MOTOR_TOPICS = ("command/motors", "command/motor_throttle", "command/motor_speed")
MOTOR_FIELDS = {"command/motors": "velocity", "command/motor_throttle": "effort"}  # of a JointState

# In lockstep the simulator stays within RECORDER_WINDOW ticks of the recorder, well inside the
# queues, so that no history is overwritten before the recorder has it.
QUEUE_DEPTH = 256
RECORDER_WINDOW = 64


def absent_topics(vehicle: Vehicle) -> list[str]:
    """The topics of the sensors that the vehicle lacks, its camera included."""
    present = (each for each in vehicle.sensors.simulated if each.present)
    sent = {message.topic for sensor in present for message in sensor.messages()}
    topics = [topic for topic in SENSOR_OF if topic not in sent]
    return topics if vehicle.camera.present else [*topics, *CAMERA_TOPICS]


def frame_topics(camera: NamedCamera) -> dict[str, str]:
    """The topics on which each of its frames goes out, with the part that each carries."""
    parts = [COLOUR, DEPTH, CAMERA_INFO] + [POINTS] * camera.points
    return {f"{camera.name}/{part}": part for part in parts}


def camera_topics(vehicle: Vehicle, with_frames: bool) -> dict[str, NamedCamera]:
    """The camera of each topic to record. Frames go on request only, as they must be rendered."""
    topics: dict[str, NamedCamera] = {}
    for camera in vehicle.present_cameras:
        names = [f"{camera.name}/{part}" for part in (GIMBAL, GIMBAL_STATE) if camera.gimbal]
        topics |= dict.fromkeys([*names, *(frame_topics(camera) if with_frames else ())], camera)
    return topics


def own_topics(vehicle: Vehicle, with_frames: bool) -> set[str]:
    """The recorded topics that the simulator has for this vehicle, and may lack for another."""
    sensed = SENSOR_OF.keys() - absent_topics(vehicle)
    return sensed | {topic for topic in camera_topics(vehicle, with_frames) if TOPICS[topic].source}


def command_topics(autopilot: str) -> tuple[str, ...]:
    """The topics on which an outside autopilot commands."""
    return ("command/attitude",) if autopilot == "external_attitude" else MOTOR_TOPICS


@functools.lru_cache(4096)  # a bag asks for every message
def absolute(name: str, namespace: str) -> str:
    """A topic's name with the namespace before it, unless it starts with a slash."""
    return name if name.startswith("/") else "/".join(["", *filter(None, [namespace, name])])


def resolved(name: str, namespace: str, remappings: Mapping[str, str]) -> str:
    """The absolute name of a topic after the remaps, for those who have no node to ask."""
    full_name = absolute(name, namespace)
    targets = (to for source, to in remappings.items() if absolute(source, namespace) == full_name)
    return absolute(next(targets, name), namespace)
