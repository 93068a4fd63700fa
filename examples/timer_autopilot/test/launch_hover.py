"""The nodes under launch_testing. Run it with: launch_test test/launch_hover.py"""

import unittest

import launch_testing.actions
from launch import LaunchDescription
from launch_ros.actions import Node

from quadsim_ros.actions import Stack
from quadsim_ros.testing import attached


def generate_test_description():
    paused = {"simulator.start_paused": True}
    stack = Stack(autopilot="external", mission="hover", control_period=0.01, parameters=paused)
    timed = [{"use_sim_time": True}]
    autopilot = Node(package="timer_autopilot", executable="autopilot", parameters=timed)
    return LaunchDescription([stack, autopilot, launch_testing.actions.ReadyToTest()])


class TestHover(unittest.TestCase):
    def test_it_takes_off(self):
        with attached() as stack:
            stack.wait_until(lambda: stack.state.position[2] > 1.1, timeout=10)
