"""Arms the vehicle, flies a square through command/pose, and lands.

It knows nothing of who flies: run it beside `quadsim fly none`, with or without a firmware.
"""

import math

import rclpy
from geometry_msgs.msg import PoseStamped
from nav_msgs.msg import Odometry
from rclpy.node import Node
from std_srvs.srv import SetBool, Trigger

CORNERS = [(0.0, 0.0), (5.0, 0.0), (5.0, 5.0), (0.0, 5.0), (0.0, 0.0)]  # m east and north
HEIGHT = 3.0  # m
NEAR, SLOW = 0.3, 0.3  # m and m/s: it has then arrived


class PoseSquare(Node):
    """Steers by `odom`. With a firmware, remap that to firmware/odometry, which it flies on."""

    def __init__(self) -> None:
        super().__init__("pose_square")
        self._poses = self.create_publisher(PoseStamped, "command/pose", 1)
        self._odometry: Odometry | None = None
        self.create_subscription(Odometry, "odom", self._on_odometry, 1)

    def _on_odometry(self, message: Odometry) -> None:
        self._odometry = message

    def call(self, kind: type, service: str, **fields: bool) -> None:
        """Until the service accepts."""
        client = self.create_client(kind, service)
        while True:
            client.wait_for_service()
            answer = client.call_async(kind.Request(**fields))
            rclpy.spin_until_future_complete(self, answer, timeout_sec=2.0)
            if answer.done() and answer.result().success:
                return
            rclpy.spin_once(self, timeout_sec=0.2)

    def fly_to(self, x: float, y: float, z: float) -> None:
        """Until it rests there."""
        pose = PoseStamped()
        pose.pose.position.x, pose.pose.position.y, pose.pose.position.z = x, y, z
        while not self._rests_at((x, y, z)):
            self._poses.publish(pose)
            rclpy.spin_once(self, timeout_sec=0.2)
        print(f"at {x:g}, {y:g}, {z:g} m", flush=True)

    def _rests_at(self, place: tuple[float, float, float]) -> bool:
        if self._odometry is None:
            return False
        at, velocity = self._odometry.pose.pose.position, self._odometry.twist.twist.linear
        speed = math.hypot(velocity.x, velocity.y, velocity.z)
        return math.dist((at.x, at.y, at.z), place) < NEAR and speed < SLOW


def main() -> None:
    """Fly it once."""
    rclpy.init()
    node = PoseSquare()
    node.call(SetBool, "controller/arm", data=True)
    for x, y in CORNERS:
        node.fly_to(x, y, HEIGHT)
    node.call(Trigger, "mission/resume")  # hands command back, so that the operator may land
    node.call(Trigger, "mission/land")


if __name__ == "__main__":
    main()
