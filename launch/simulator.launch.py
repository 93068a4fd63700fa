"""The simulator alone, waiting for your autopilot on command/motors."""

from launch import LaunchDescription

from quadsim_ros.nodes.support.launching import launch_description


def generate_launch_description() -> LaunchDescription:
    return launch_description(simulator_only=True)
