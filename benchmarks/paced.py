"""The three nodes for a minute at real time, by the times at which DDS sent each message"""

import subprocess
import sys
from collections.abc import Iterator

import numpy as np
import psutil

from quadsim_ros.bags.cdr import leading_stamp

DURATION = 62


def measure() -> Iterator[tuple[str, str]]:
    import rclpy
    from nav_msgs.msg import Odometry
    from rclpy.executors import SingleThreadedExecutor
    from sensor_msgs.msg import JointState

    context = rclpy.Context()
    rclpy.init(context=context)
    node, executor = (
        rclpy.create_node("watch", context=context),
        SingleThreadedExecutor(context=context),
    )
    executor.add_node(node)
    sent: dict[str, dict[int, int]] = {"odom": {}, "command/motors": {}}

    def listen(kind: type, topic: str) -> None:
        def note(data: bytes, info: dict[str, int]) -> None:
            sent[topic].setdefault(leading_stamp(data), info["source_timestamp"])

        node.create_subscription(kind, topic, note, 256, raw=True)

    def watch_until(seconds: int) -> None:
        while seconds * 10**9 not in sent["command/motors"]:
            if stack.poll() is not None:
                raise RuntimeError("the stack ended early")
            executor.spin_once(timeout_sec=0.1)

    listen(Odometry, "odom")
    listen(JointState, "command/motors")
    command = [sys.executable, "-m", "quadsim_ros", "fly", "hover", "--duration", str(DURATION)]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as stack:
        watch_until(1)
        nodes = psutil.Process(stack.pid).children()
        for process in nodes:
            process.cpu_percent()
        watch_until(DURATION - 1)
        cores = sum(process.cpu_percent() for process in nodes) / 100
    node.destroy_node()
    context.shutdown()

    stamps = sorted(sent["odom"].keys() & sent["command/motors"].keys())
    stamps = [stamp for stamp in stamps if stamp >= 10**9]
    wall = (sent["odom"][stamps[-1]] - sent["odom"][stamps[0]]) / (stamps[-1] - stamps[0])
    delays = [(sent["command/motors"][stamp] - sent["odom"][stamp]) / 1e6 for stamp in stamps]
    yield "drift", f"{abs(wall - 1):.4%}"
    yield (
        "odom to command: median, 99th percentile",
        "{:.2f} ms, {:.2f} ms".format(*np.percentile(delays, [50, 99])),
    )
    yield "cores used", f"{cores:.2f}"
