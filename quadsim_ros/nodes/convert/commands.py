"""Reads the controller's command topics, and writes and reads pilot/command."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from sensor_msgs.msg import Joy

from quadsim_ros.control.outside_commands import (
    AttitudeCommand,
    Command,
    TeleopCommand,
    ThrottleCommand,
    TrajectoryCommand,
    VelocityCommand,
)
from quadsim_ros.control.sticks import Sticks
from quadsim_ros.formats.schema import Vector
from quadsim_ros.kernel import NANOSECONDS
from quadsim_ros.maths.quaternions import Quaternion
from quadsim_ros.maths.vectors import clamp
from quadsim_ros.nodes.convert.guidance import read_trajectory
from quadsim_ros.nodes.support.messages import (
    BadMessageError,
    check_finite,
    check_world_frame,
    from_stamp,
    header,
    per_rotor,
    xyz,
    xyzw,
)

_NOT_OUR_CLOCK = 3600 * NANOSECONDS


@dataclass(frozen=True)
class Context:
    """What a command is read against. `timeout` is how long one point goes on, in s."""

    now: int  # ns since the epoch
    epoch: int
    body_frame: str
    rotor_count: int
    timeout: float
    world_frame: str


def read_pose(message: Any, world_frame: str) -> tuple[Vector, Quaternion]:
    """From command/pose: a position that is not below the ground, and an orientation."""
    check_world_frame(message, world_frame)
    x, y, z = xyz(message.pose.position)
    return (x, y, max(z, 0.0)), xyzw(message.pose.orientation)


def _pose(message: Any, context: Context) -> Command:
    return TrajectoryCommand.of_pose(*read_pose(message, context.world_frame))


def _trajectory(message: Any, context: Context) -> Command:
    """It starts at its stamp. No stamp, or one from another clock, means now."""
    stamp = from_stamp(message.header.stamp)
    start = stamp - context.epoch
    if stamp == 0 or abs(start - context.now) > _NOT_OUR_CLOCK:
        start = context.now
    points = read_trajectory(message, start, context.world_frame)
    if len(points) == 1:
        if not message.points[0].time_from_start.sec + message.points[0].time_from_start.nanosec:
            points["time"] = min(start, context.now)  # it may answer a tick that we have yet to
        return TrajectoryCommand.of_one_point(points, context.timeout)
    seconds = points["time"] / NANOSECONDS
    if not any(point.velocities for point in message.points):
        points["velocity"][1:-1] = np.gradient(points["position"], seconds, axis=0)[1:-1]
    if not any(point.accelerations for point in message.points):
        points["acceleration"] = np.gradient(points["velocity"], seconds, axis=0)
    return TrajectoryCommand(points)


def read_velocity(message: Any, world_frame: str, body_frame: str) -> VelocityCommand:
    """From command/velocity."""
    footprint = body_frame.removesuffix("link") + "footprint"  # often Nav2's base frame
    by_heading = message.header.frame_id in ("base_link", "base_footprint", body_frame, footprint)
    if not by_heading:
        check_world_frame(message, world_frame, f' or "{body_frame}"')
    return VelocityCommand(xyz(message.twist.linear), xyz(message.twist.angular)[2], by_heading)


def _velocity(message: Any, context: Context) -> Command:
    return read_velocity(message, context.world_frame, context.body_frame)


def read_twist(message: Any, context: Context | None = None) -> TeleopCommand:
    """From cmd_vel."""
    return TeleopCommand(xyz(message.linear), xyz(message.angular)[2])


def read_attitude(message: Any, context: Context | None = None) -> Command:
    """From command/attitude. A first covariance of -1 asks for rates alone."""
    orientation = None if message.orientation_covariance[0] == -1 else xyzw(message.orientation)
    rates, thrust = xyz(message.angular_velocity), xyz(message.linear_acceleration)[2]
    return AttitudeCommand(orientation, rates, thrust)


def _throttle(message: Any, context: Context) -> Command:
    return ThrottleCommand(per_rotor(message, "effort", context.rotor_count))


ONE_SHOT = ("command/trajectory", "command/pose", "cmd_vel")  # teleop sends one for a key press
READERS: dict[str, Callable[[Any, Context], Command]] = {
    "command/trajectory": _trajectory,
    "command/pose": _pose,
    "command/velocity": _velocity,
    "cmd_vel": read_twist,
    "command/attitude": read_attitude,
    "command/throttle": _throttle,
}


def disarmed_advice(topic: str) -> str:
    """For a command that comes while the vehicle is disarmed."""
    remedy = "call controller/arm"
    if topic == "cmd_vel":
        remedy = "climb (linear.z > 0) to take off, or stop sending and call mission/takeoff"
    return f"{topic} is heard, but it is disarmed; {remedy}"


def sticks_message(sticks: Sticks, stamp: int) -> Joy:
    """For pilot/command."""
    return Joy(
        header=header(stamp),
        axes=[sticks.roll, sticks.pitch, sticks.yaw, sticks.throttle],
        buttons=[int(sticks.engaged), int(sticks.armed), int(sticks.acro)],
    )


def read_sticks(message: Any) -> Sticks:
    """From pilot/command, with each value held within its range."""
    if (len(message.axes), len(message.buttons)) != (4, 3):
        raise BadMessageError("it needs 4 axes and 3 buttons")
    check_finite(message.axes)
    roll, pitch, yaw = (clamp(axis, -70.0, 70.0) for axis in message.axes[:3])
    engaged, armed, acro = map(bool, message.buttons)
    return Sticks(roll, pitch, yaw, clamp(message.axes[3], 0.0, 1.0), engaged, armed, acro)
