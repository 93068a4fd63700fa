"""Nodes as users write them, to be run as programs: user_nodes.py KIND --ros-args ..."""

import contextlib
import sys
import time
from pathlib import Path

import rclpy
from nav_msgs.msg import Odometry
from rclpy.executors import ExternalShutdownException
from rclpy.node import Node
from rclpy.time import Time
from sensor_msgs.msg import Imu, JointState
from trajectory_msgs.msg import MultiDOFJointTrajectory

sys.path.insert(0, str(Path(__file__).parents[1] / "examples" / "timer_autopilot"))

from timer_autopilot.autopilot import Autopilot


class PatientAutopilot(Autopilot):
    """It lets some simulated time pass, and does not fly on old odometry."""

    def __init__(self):
        super().__init__()
        self.silent_for = self.declare_parameter("silent_for", 2.0).value

    def on_timer(self):
        now = self.get_clock().now()
        if now.nanoseconds >= self.silent_for * 1e9 and self.odometry:
            age = now - Time.from_msg(self.odometry.header.stamp)
            if age.nanoseconds < 0.2e9:
                super().on_timer()


class AttitudeTimer(Node):
    """It stays level, and holds a height of 1 m."""

    def __init__(self):
        super().__init__("attitude_timer")
        self.odometry = None
        self.create_subscription(Odometry, "odom", lambda m: setattr(self, "odometry", m), 10)
        self.commands = self.create_publisher(Imu, "command/attitude", 10)
        self.silent_for = self.declare_parameter("silent_for", 0.0).value
        self.create_timer(self.declare_parameter("period", 0.02).value, self.on_timer)

    def on_timer(self):
        if self.odometry and self.get_clock().now().nanoseconds >= self.silent_for * 1e9:
            height, climb = self.odometry.pose.pose.position.z, self.odometry.twist.twist.linear.z
            command = Imu()
            command.header.stamp = self.get_clock().now().to_msg()
            command.linear_acceleration.z = 9.81 + 9 * (1 - height) - 6 * climb
            self.commands.publish(command)


class SlowStarter(AttitudeTimer):
    """It answers each setpoint, but its first answer takes two seconds, as a JIT compiler's may."""

    has_started = False

    def __init__(self):
        super().__init__()
        self.create_subscription(MultiDOFJointTrajectory, "mission/setpoint", self.answer, 10)

    def on_timer(self):
        pass

    def answer(self, setpoint):
        if not self.has_started:
            self.has_started = True
            time.sleep(2)
        command = Imu(header=setpoint.header)
        command.linear_acceleration.z = 12.0
        self.commands.publish(command)


class EmergencyStop(Node):
    """It could command the motors, but never does."""

    def __init__(self):
        super().__init__("emergency_stop")
        self.commands = self.create_publisher(JointState, "command/motors", 10)


class SlowOdometry(Node):
    """A localisation that believes itself 0.5 m further east. It reports every nth odom."""

    def __init__(self):
        super().__init__("slow_odometry")
        self.every = self.declare_parameter("every", 8).value
        self.until = self.declare_parameter("until", 10**6).value  # s
        self.count, self.last = 0, None
        self.odometry = self.create_publisher(Odometry, "vio/odometry", 10)
        self.create_subscription(Odometry, "odom", self.on_odom, 10)

    def on_odom(self, message):
        self.count, self.last = self.count + 1, message
        message.pose.pose.position.x += 0.5
        if self.every and self.count % self.every == 0:
            self.report()

    def report(self):
        if self.last and self.last.header.stamp.sec < self.until:
            self.odometry.publish(self.last)


class TimedOdometry(SlowOdometry):
    def __init__(self):
        super().__init__()
        self.every = 0
        self.create_timer(1 / 33, self.report)


if __name__ == "__main__":
    rclpy.init()
    with contextlib.suppress(KeyboardInterrupt, ExternalShutdownException):
        rclpy.spin(globals()[sys.argv[1]]())
