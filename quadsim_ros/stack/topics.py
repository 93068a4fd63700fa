"""Every topic that the stack publishes or records: its type, its source and how often it comes."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import Enum, auto


class Cadence(Enum):
    TICK = auto()
    PERIODIC = auto()  # on the first tick, and then at a lower rate
    SENSED = auto()  # at a sensor's rate, unless it has dropped out
    LATCHED = auto()  # before time passes, and kept for late subscribers
    SPORADIC = auto()


@dataclass(frozen=True)
class Topic:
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

ROBOT_DESCRIPTION = "robot_description"
TOPICS = {
    "/clock": Topic("rosgraph_msgs/msg/Clock", "simulator", _TICK),
    "/tf": Topic("tf2_msgs/msg/TFMessage", "simulator", _TICK),
    "/tf_static": Topic("tf2_msgs/msg/TFMessage", "simulator", _LATCHED, kept=1),
    "odom": Topic("nav_msgs/msg/Odometry", "simulator", _TICK),
    "imu/data": Topic("sensor_msgs/msg/Imu", "simulator", _SENSED),
    "imu/mag": Topic("sensor_msgs/msg/MagneticField", "simulator", _SENSED),
    "pressure": Topic("sensor_msgs/msg/FluidPressure", "simulator", _SENSED),
    "gnss/fix": Topic("sensor_msgs/msg/NavSatFix", "simulator", _SENSED),
    "gnss/velocity": Topic("geometry_msgs/msg/TwistStamped", "simulator", _SENSED),
    "range": Topic("sensor_msgs/msg/Range", "simulator", _SENSED),
    "sim/sensors": Topic("std_msgs/msg/Header", "simulator", _TICK, recorded=False),
    "rotors/state": Topic(_JOINTS, "simulator", _TICK),
    "rotors/telemetry": Topic(_DIAGNOSTICS, "simulator", _PERIODIC),
    "battery_state": Topic("sensor_msgs/msg/BatteryState", "simulator", _PERIODIC),
    "wind": Topic("geometry_msgs/msg/Vector3Stamped", "simulator", _PERIODIC),
    "markers": Topic("visualization_msgs/msg/MarkerArray", "simulator", _LATCHED, kept=1),
    "wrench": Topic("geometry_msgs/msg/WrenchStamped", "simulator", _PERIODIC),
    "camera/image_raw": Topic(_IMAGE, "simulator", _PERIODIC, recorded=False),
    "camera/depth": Topic(_IMAGE, "simulator", _PERIODIC, recorded=False),
    "camera/camera_info": Topic(_CAMERA_INFO, "simulator", _PERIODIC, recorded=False),
    "vehicle/description": Topic(_STRING, "simulator", _LATCHED, kept=1),
    ROBOT_DESCRIPTION: Topic(_STRING, "simulator", _LATCHED, kept=1),
    "sim/settings": Topic(_STRING, "simulator", _LATCHED, kept=1),
    "sim/epoch": Topic("std_msgs/msg/Header", "simulator", _LATCHED, kept=1),
    "sim/summary": Topic(_STRING, "simulator", _SPORADIC, kept=1),
    "sim/feedback": Topic("nav_msgs/msg/Odometry", "simulator", _TICK, recorded=False),
    "sim/attitude": Topic("sensor_msgs/msg/Imu", "simulator", _PERIODIC, recorded=False),
    "sim/ack": Topic("std_msgs/msg/Header", "", _SPORADIC, recorded=False),
    "command/motors": Topic(_JOINTS, "", _TICK),
    "command/motor_throttle": Topic(_JOINTS, "", _TICK),
    "command/motor_speed": Topic("actuator_msgs/msg/Actuators", "", _TICK),
    "odometry/filtered": Topic("nav_msgs/msg/Odometry", "estimator", _TICK),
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
    "command/attitude": Topic("sensor_msgs/msg/Imu", "", _SPORADIC),
    "command/throttle": Topic(_JOINTS, "", _SPORADIC),
    "joy": Topic(_JOY, "", _SPORADIC),
    "pilot/command": Topic(_JOY, "pilot", _SPORADIC),
    "events": Topic(_DIAGNOSTICS, "", _SPORADIC, kept=100),
    "/diagnostics": Topic(_DIAGNOSTICS, "", _SPORADIC),
}
RECORDED = {name: topic for name, topic in TOPICS.items() if topic.recorded}
# Recorded only on request, since a subscriber makes the camera render.
CAMERA_TOPICS = {name: topic for name, topic in TOPICS.items() if name.startswith("camera/")}
MOTOR_TOPICS = ("command/motors", "command/motor_throttle", "command/motor_speed")

# In lockstep the simulator stays within RECORDER_WINDOW ticks of the recorder, well inside the
# queues, so that no history is overwritten before the recorder has it.
QUEUE_DEPTH = 256
RECORDER_WINDOW = 64


def command_topics(autopilot: str) -> tuple[str, ...]:
    """Those on which an outside autopilot commands."""
    return ("command/attitude",) if autopilot == "external_attitude" else MOTOR_TOPICS


def absolute(name: str, namespace: str) -> str:
    return name if name.startswith("/") else "/".join(["", *filter(None, [namespace, name])])


def resolved(name: str, namespace: str, remappings: Mapping[str, str]) -> str:
    """The absolute name of a topic after the remaps, for those who have no node to ask."""
    full_name = absolute(name, namespace)
    targets = (to for source, to in remappings.items() if absolute(source, namespace) == full_name)
    return absolute(next(targets, name), namespace)
