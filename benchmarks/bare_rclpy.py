"""The yardstick of the stack: four messages out and one back, with nothing computed."""

import contextlib
import sys
import time

import rclpy
from nav_msgs.msg import Odometry
from rclpy.executors import ExternalShutdownException, SingleThreadedExecutor
from rclpy.node import Node
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import Imu, JointState

ROUNDS = 5000


def ask(node: Node, executor: SingleThreadedExecutor) -> None:
    messages = {"clock": Clock(), "imu": Imu(), "joints": JointState(), "odom": Odometry()}
    publishers = [(node.create_publisher(type(m), topic, 10), m) for topic, m in messages.items()]
    answers = []

    def publish() -> None:
        messages["odom"].header.stamp.sec = len(answers)
        for publisher, message in publishers:
            publisher.publish(message)

    def on_command(command: JointState) -> None:
        if command.header.stamp.sec == len(answers):
            answers.append(time.perf_counter())
            publish()

    node.create_subscription(JointState, "command", on_command, 10)
    while not answers:
        publish()
        executor.spin_once(timeout_sec=0.2)
    while len(answers) <= ROUNDS:
        executor.spin_once()
    print(ROUNDS / (answers[-1] - answers[0]))


def answer(node: Node, executor: SingleThreadedExecutor) -> None:
    publisher, command = (
        node.create_publisher(JointState, "command", 10),
        JointState(velocity=[0.0] * 4),
    )

    def on_odometry(odometry: Odometry) -> None:
        command.header.stamp = odometry.header.stamp
        publisher.publish(command)

    node.create_subscription(Odometry, "odom", on_odometry, 10)
    with contextlib.suppress(ExternalShutdownException):
        executor.spin()


if __name__ == "__main__":
    rclpy.init()
    node, executor = Node(sys.argv[1]), SingleThreadedExecutor()
    executor.add_node(node)
    try:
        {"ask": ask, "answer": answer}[sys.argv[1]](node, executor)
    except RuntimeError:
        if rclpy.ok():  # otherwise the signal that ends it came in mid-call
            raise
    rclpy.try_shutdown()
