"""Looks for nodes of another computer on the simulator's topics."""

from typing import Any

from rclpy.node import Node

from quadsim_ros.nodes.support.outside_node import name_of
from quadsim_ros.stack.distribution import localhost_setting
from quadsim_ros.stack.topics import TOPICS

_FAST_DDS = bytes([0x01, 0x0F])  # its vendor id, with which each of its GUIDs begins
_WATCHED = (
    *("/clock", "/tf", "odom", "imu/data", "mission/goal", "mission/goal_2d", "joy"),
    *(name for name in TOPICS if name.startswith("command/")),
)


def other_host_warning(node: Node) -> str:
    """Empty if there is none, or if the middleware does not tell."""
    own_name = node.get_fully_qualified_name()
    ours = (e for e in node.get_publishers_info_by_topic("sim/epoch") if name_of(e) == own_name)
    if (own_host := next(map(_host_of, ours), None)) is None:
        return ""
    for topic in _WATCHED:
        publishers = node.get_publishers_info_by_topic(topic)
        for end in (*publishers, *node.get_subscriptions_info_by_topic(topic)):
            if _host_of(end) not in (None, own_host) and "UNKNOWN" not in end.node_name:
                return (
                    f"{name_of(end)}, on another host, is on {node.resolve_topic_name(topic)}. "
                    f"If that is not meant, export {localhost_setting()} for all your nodes, "
                    "or take another ROS_DOMAIN_ID"
                )
    return ""


def _host_of(endpoint: Any) -> bytes | None:
    """Fast DDS follows its vendor id with a hash that identifies the host."""
    guid = bytes(endpoint.endpoint_gid)
    return guid[2:4] if guid.startswith(_FAST_DDS) else None
