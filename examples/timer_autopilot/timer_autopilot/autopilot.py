"""An ordinary ROS 2 controller: it keeps the last odometry and setpoint, and acts on a timer.

It needs use_sim_time, and imports nothing of the simulator. With no mission it hovers at 1 m.
"""

import json

import numpy as np
import rclpy
from nav_msgs.msg import Odometry
from rclpy.executors import ExternalShutdownException
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile
from sensor_msgs.msg import JointState
from std_msgs.msg import String
from trajectory_msgs.msg import MultiDOFJointTrajectory
from transforms3d.quaternions import quat2mat

UP = np.array([0.0, 0.0, 1.0])
GRAVITY = 9.81
MOST_CORRECTION = 4.0  # m/s^2


def xyz(vector):
    return np.array([vector.x, vector.y, vector.z])


class Autopilot(Node):
    def __init__(self):
        super().__init__("autopilot")
        self.period = self.declare_parameter("period", 0.01).value
        self.position_gain = self.declare_parameter("position_gain", 5.0).value
        self.velocity_gain = self.declare_parameter("velocity_gain", 3.6).value
        self.attitude_gain = self.declare_parameter("attitude_gain", 160.0).value
        self.rate_gain = self.declare_parameter("rate_gain", 18.0).value

        self.vehicle = self.odometry = None
        self.target = UP, np.zeros(3), np.zeros(3)  # position, velocity, acceleration
        latched = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
        self.create_subscription(String, "vehicle/description", self.on_vehicle, latched)
        self.create_subscription(MultiDOFJointTrajectory, "mission/setpoint", self.on_setpoint, 10)
        self.create_subscription(Odometry, "odom", self.on_odometry, 10)
        self.motors = self.create_publisher(JointState, "command/motors", 10)
        self.create_timer(self.period, self.on_timer)

    def on_vehicle(self, message):
        self.vehicle = json.loads(message.data)
        rotors = self.vehicle["rotors"]
        self.kf = np.array([rotor["kf"] for rotor in rotors])
        # Per newton of each rotor: the lift, and the torques about x, y and z.
        effect = [
            [1, r["position"][1], -r["position"][0], r["km"] if r["spin"] == "cw" else -r["km"]]
            for r in rotors
        ]
        self.mixer = np.linalg.pinv(np.transpose(effect))

    def on_setpoint(self, message):
        now = message.points[0]
        parts = now.transforms[0].translation, now.velocities[0].linear, now.accelerations[0].linear
        self.target = [xyz(part) for part in parts]

    def on_odometry(self, message):
        self.odometry = message

    def on_timer(self):
        if self.vehicle and self.odometry:
            command = JointState(velocity=self.rotor_speeds().tolist())
            command.header.stamp = self.get_clock().now().to_msg()
            self.motors.publish(command)

    def rotor_speeds(self):
        pose, twist = self.odometry.pose.pose, self.odometry.twist.twist
        turn = pose.orientation
        to_world = quat2mat([turn.w, turn.x, turn.y, turn.z])
        position, velocity, acceleration = self.target
        correction = self.position_gain * (position - xyz(pose.position))
        correction += self.velocity_gain * (velocity - to_world @ xyz(twist.linear))
        correction = np.clip(correction, -MOST_CORRECTION, MOST_CORRECTION)
        force = to_world.T @ (acceleration + correction + GRAVITY * UP)  # per kg, in the body

        error = np.cross(UP, force / np.linalg.norm(force))
        error[2] = -0.2 * np.arctan2(to_world[1, 0], to_world[0, 0])  # face east
        angular = self.attitude_gain * error - self.rate_gain * xyz(twist.angular)
        wrench = [self.vehicle["mass"] * force[2], *(self.vehicle["inertia"] * angular)]
        return np.sqrt(np.maximum(self.mixer @ wrench, 0) / self.kf)


def main():
    rclpy.init()
    try:
        rclpy.spin(Autopilot())
    except (KeyboardInterrupt, ExternalShutdownException):
        pass
    finally:
        rclpy.try_shutdown()


if __name__ == "__main__":
    main()
