"""Two hosts, as network namespaces that are joined to each other and to nothing else."""

import shutil
import subprocess
import sys

import pytest

pytest.importorskip("rclpy")

from quadsim_ros.stack.distribution import localhost_setting

ISOLATED = ("unshare", "--net", "--map-root-user")
TWO_HOSTS = """
join() { ip address add "$2/24" dev "$1"; ip link set "$1" up; ip link set lo up
         ip route add 224.0.0.0/4 dev "$1"; }
export -f join
mkfifo apart
unshare --net bash -ec 'echo > apart; until ip link show far &> /dev/null; do :; done
                        join far 10.0.0.2; exec "$0" robot.py' "$0" &
read < apart
ip link add near type veth peer name far netns $!
join near 10.0.0.1
exec "$0" -m quadsim_ros fly hover --duration 1000
"""
ROBOT = """
import rclpy
from nav_msgs.msg import Odometry

rclpy.init()
node = rclpy.create_node("robot")
node.create_subscription(Odometry, "odom", lambda message: None, 1)
rclpy.spin(node)
"""


def test_the_simulator_names_a_node_of_another_host(sandbox, write):
    cable = (*ISOLATED, "ip", "link", "add", "type", "veth")
    if not shutil.which("unshare") or subprocess.run(cable, capture_output=True).returncode:
        pytest.skip("needs network namespaces and ip")
    write("robot.py", ROBOT)
    sandbox.environment |= {"ROS_AUTOMATIC_DISCOVERY_RANGE": "SUBNET", "ROS_LOCALHOST_ONLY": "0"}
    hosts = sandbox.start(*ISOLATED, "bash", "-ec", TWO_HOSTS, sys.executable)
    hosts.wait_for_text("/robot, on another host, is on /odom")
    assert f"export {localhost_setting()}" in hosts.output
