"""Flies a mission with the autopilot of this package.

ros2 launch timer_autopilot fly.launch.py                                  # in real time
ros2 launch timer_autopilot fly.launch.py control_period:=0.01 speed:=max  # repeatably
"""

from launch import LaunchDescription
from launch.actions import DeclareLaunchArgument
from launch.substitutions import LaunchConfiguration
from launch_ros.actions import Node

from quadsim_ros.actions import Stack

PASSED_ON = ("mission", "control_period", "speed", "duration", "summary", "record", "rviz")


def generate_launch_description():
    arguments = [DeclareLaunchArgument(name, default_value="") for name in PASSED_ON]
    values = {name: LaunchConfiguration(name) for name in PASSED_ON}
    stack = Stack(autopilot="external", shutdown=True, **values)
    autopilot = Node(
        package="timer_autopilot",
        executable="autopilot",
        parameters=[{"use_sim_time": True}],
        output="screen",
    )
    return LaunchDescription([*arguments, stack, autopilot])
