"""The lidar in the world `indoor`: rays, the stack with a subscriber, and KISS-ICP on a bag"""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.running import fly_command
from quadsim_ros import Simulator, fly, load_vehicle
from quadsim_ros.sensors.lidar_patterns import MODELS

INDOOR = ("indoor", "--world", "indoor")
LIDAR = ("--set", "simulator.overrides.sensors.lidar.model=vlp16")
SEEDS = range(5)


def points_per_second(model: str) -> float:
    vehicle = load_vehicle("rp1", {"sensors.lidar.model": model})
    simulator = Simulator(vehicle, world="indoor", position=(0, 0, 2.5), body_rates=(0, 0, 1))
    rates = []
    for _ in range(51):
        simulator.step([0] * 4)
        started = time.process_time()
        rates.append(len(simulator.scan()) / (time.process_time() - started))
    return statistics.median(rates)


def subscribed(*arguments: str) -> tuple[dict[str, Any], list[int]]:
    """The flight's summary, and the stamps in ms that a node with the sensor data QoS has heard."""
    import rclpy
    from rclpy.executors import SingleThreadedExecutor
    from rclpy.qos import qos_profile_sensor_data
    from sensor_msgs.msg import PointCloud2

    rclpy.init(context=(context := rclpy.Context()))
    node, stamps = rclpy.create_node("watch", context=context), []
    (executor := SingleThreadedExecutor(context=context)).add_node(node)

    def note(cloud: PointCloud2) -> None:
        stamps.append(cloud.header.stamp.sec * 1000 + cloud.header.stamp.nanosec // 10**6)

    node.create_subscription(PointCloud2, "lidar/points", note, qos_profile_sensor_data)
    with ThreadPoolExecutor(1) as thread:
        flight = thread.submit(fly_command, *arguments)
        while not flight.done():
            executor.spin_once(timeout_sec=0.1)
    node.destroy_node()
    context.shutdown()
    return flight.result(), stamps


def drift(model: str, seed: int, voxel: float) -> tuple[float, float]:
    """Of KISS-ICP's own program: the error at the end and the largest, as shares of the path."""
    vehicle = load_vehicle("rp1", {"sensors.lidar.model": model})
    settings = {"kiss_icp_mapping": f'{{"voxel_size": {voxel}}}'}  # 1 m is its default
    program = Path(sys.executable).with_name("kiss_icp_pipeline")
    with tempfile.TemporaryDirectory() as folder:
        bag = Path(folder, "loop")
        trace = fly("indoor", world="indoor", vehicle=vehicle, seed=seed, record=bag).trace
        command, environment = [program, bag, "--topic", "/lidar/points"], os.environ | settings
        subprocess.run(command, cwd=folder, env=environment, check=True, capture_output=True)
        found = np.load(Path(folder, "results/latest/loop_poses.npy"))[:, :3, 3]
    ends = 0.1 * np.arange(1, len(found) + 1)  # each of its poses is that at a sweep's end
    true = np.stack([np.interp(ends, trace.time, axis) for axis in trace.position.T], axis=1)
    errors = np.linalg.norm(found - (true - true[0]), axis=1)
    length = np.linalg.norm(np.diff(true, axis=0), axis=1).sum()
    return errors[-1] / length, errors.max() / length


def measure() -> Iterator[tuple[str, str]]:
    for model in MODELS:
        yield (
            f"{model}: million points a second of one core",
            f"{points_per_second(model) / 1e6:.1f}",
        )
    fastest = (*INDOOR, "--speed", "max")
    runs = {"no lidar": fly_command(*fastest), "vlp16, unheard": fly_command(*fastest, *LIDAR)}
    runs["vlp16, subscribed"] = subscribed(*fastest, *LIDAR)[0]
    runs["vlp16, subscribed, at real time"], stamps = subscribed(*INDOOR, *LIDAR)
    for label, summary in runs.items():
        yield f"the stack, {label}: times real time", f"{summary['real_time_factor']:.2f}"
    yield "clouds heard, since the first", f"{len(stamps)} of {(stamps[-1] - stamps[0]) // 100 + 1}"
    yield "different traces among these", str(len({each["trace_sha256"] for each in runs.values()}))
    for model, voxel in (("vlp16", 1.0), ("vlp16", 0.5), ("os1_64", 1.0), ("mid360", 1.0)):
        at_the_end, largest = np.array([drift(model, seed, voxel) for seed in SEEDS]).T
        figures = f"{np.median(at_the_end):.2%}, {at_the_end.max():.2%}; {largest.max():.2%}"
        yield f"KISS-ICP, {model}, {voxel} m: median, worst; on the way", figures
