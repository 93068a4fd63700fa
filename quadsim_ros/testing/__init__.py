"""A stack for your tests, which they drive tick by tick. It needs rclpy, and no other ROS package.

with running(mission="hover") as stack:
    stack.wait_until(lambda: stack.state.position[2] > 0.9)
"""

from quadsim_ros.testing.running_stack import RunningStack
from quadsim_ros.testing.starting import attached, running

__all__ = ["RunningStack", "attached", "running"]
