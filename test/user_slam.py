"""A user's SLAM node: the pose of the camera, from where it was 1 s into the flight, at 10 Hz."""

import contextlib

import numpy as np
import rclpy
from nav_msgs.msg import Odometry
from rclpy.executors import ExternalShutdownException
from rclpy.node import Node
from rclpy.qos import qos_profile_sensor_data
from scipy.spatial.transform import Rotation

CAMERA = np.array([0.12, 0.0, -0.03])  # of x500
OPTICAL = Rotation.from_euler("xyz", [-90, 0, -90], degrees=True)


class Slam(Node):
    def __init__(self):
        super().__init__("slam")
        self.odometry = self.create_publisher(
            Odometry, "external/odometry", qos_profile_sensor_data
        )
        self.create_subscription(Odometry, "odom", self.on_truth, 10)

    def on_truth(self, truth):
        stamp, at, turn = truth.header.stamp, truth.pose.pose.position, truth.pose.pose.orientation
        if stamp.sec < 1 or stamp.nanosec % 100_000_000:
            return
        body = Rotation.from_quat([turn.x, turn.y, turn.z, turn.w])
        place, axes = np.array([at.x, at.y, at.z]) + body.apply(CAMERA), body * OPTICAL
        if (stamp.sec, stamp.nanosec) == (1, 0):
            self.origin, self.back = place, axes.inv()
        message = Odometry(child_frame_id="camera_optical")
        message.header.stamp, message.header.frame_id = stamp, "camera_init"
        at, turn = message.pose.pose.position, message.pose.pose.orientation
        at.x, at.y, at.z = self.back.apply(place - self.origin).tolist()
        turn.x, turn.y, turn.z, turn.w = (self.back * axes).as_quat().tolist()
        self.odometry.publish(message)


if __name__ == "__main__":
    rclpy.init()
    with contextlib.suppress(KeyboardInterrupt, ExternalShutdownException):
        rclpy.spin(Slam())
