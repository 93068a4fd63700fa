"""Wanders through a building, and keeps clear of what a planar lidar sees, through cmd_vel.

    quadsim fly none --world indoor --vehicle examples/lidar_vehicle.yaml &
    python examples/avoid_obstacles.py

It takes off to a height, and then steers for the direction nearest to straight ahead in which a
corridor of the vehicle's width is free. It knows nothing that lies above or below the scan.
"""

import contextlib

import numpy as np
import rclpy
from geometry_msgs.msg import Twist
from nav_msgs.msg import Odometry
from rclpy.executors import ExternalShutdownException
from rclpy.node import Node
from rclpy.qos import qos_profile_sensor_data
from sensor_msgs.msg import LaserScan

HEIGHT = 1.5  # m
SPEED, TURN_RATE = 0.8, 1.2  # m/s and rad/s, at the most
CLEARANCE = 0.6  # m from the vehicle's centre
LOOK_AHEAD = 2.5  # m; a direction that is free this far is as good as any
BEARINGS = np.radians(np.arange(-180, 180, 5))


def steer(angles: np.ndarray, ranges: np.ndarray, turning: float) -> tuple[float, float, float]:
    """Forward and left in m/s, and the yaw rate, from the hits of a scan and the last yaw rate."""
    off = angles - BEARINGS[:, None]
    along, across = ranges * np.cos(off), ranges * np.sin(off)
    blocking = (along > 0) & (np.abs(across) < CLEARANCE)
    free = np.where(blocking, along, LOOK_AHEAD).min(axis=1, initial=LOOK_AHEAD)
    # It prefers the side that it already turns to, or it would dither in a corner.
    bearing = BEARINGS[np.argmax(free - 0.4 * np.abs(BEARINGS - 0.5 * turning))]
    room = free[len(BEARINGS) // 2] - CLEARANCE
    forward, left = np.clip(0.6 * room, 0, SPEED) * max(np.cos(bearing), 0), 0.0
    if len(ranges) and (gap := ranges.min()) < 1.3 * CLEARANCE:  # back off from the nearest thing
        push, toward = 2 * (1.3 * CLEARANCE - gap), angles[ranges.argmin()]
        forward, left = forward - push * np.cos(toward), -push * np.sin(toward)
    return float(forward), float(left), float(np.clip(1.5 * bearing, -TURN_RATE, TURN_RATE))


class AvoidObstacles(Node):
    """Answers each scan with a velocity."""

    def __init__(self) -> None:
        super().__init__("avoid_obstacles")
        self._commands = self.create_publisher(Twist, "cmd_vel", 1)
        self._height: float | None = None
        self._turning = 0.0
        self.create_subscription(Odometry, "odom", self._on_odometry, 1)
        self.create_subscription(LaserScan, "lidar/scan", self._on_scan, qos_profile_sensor_data)

    def _on_odometry(self, message: Odometry) -> None:
        self._height = message.pose.pose.position.z

    def _on_scan(self, scan: LaserScan) -> None:
        if self._height is None:
            return
        command = Twist()
        command.linear.z = min(max(HEIGHT - self._height, -0.5), 0.5)  # a climb also arms it
        if self._height > HEIGHT - 0.3:
            ranges = np.maximum(scan.ranges, scan.range_min)  # -inf is too near to measure
            angles = scan.angle_min + scan.angle_increment * np.arange(len(ranges))
            hits = ranges <= scan.range_max
            forward, left, self._turning = steer(angles[hits], ranges[hits], self._turning)
            command.linear.x, command.linear.y, command.angular.z = forward, left, self._turning
        self._commands.publish(command)


def main() -> None:
    """Until Ctrl-C. The vehicle then holds its place."""
    rclpy.init()
    with contextlib.suppress(KeyboardInterrupt, ExternalShutdownException):
        rclpy.spin(AvoidObstacles())


if __name__ == "__main__":
    main()
