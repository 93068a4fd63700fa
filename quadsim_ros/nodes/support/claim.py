"""Settles which process on this computer may publish a topic."""

import errno
import hashlib
import socket
import sys

from rclpy.node import Node
from rclpy.utilities import get_rmw_implementation_identifier

from quadsim_ros.nodes.support.middleware import network_settings
from quadsim_ros.stack.distribution import discovery_range


def claim(node: Node, topic: str) -> socket.socket | None:
    """The sole right to the topic, for as long as the socket is open. None if another has it.

    Discovery may come after the first ticks, so it cannot settle this. The name of an abstract
    socket has one holder, and is free again however that ends.
    """
    held = socket.socket(socket.AF_UNIX)
    if sys.platform != "linux" or discovery_range() == "OFF":
        return held
    domain = node.context.get_domain_id()
    place = repr((get_rmw_implementation_identifier(), network_settings(), domain, topic))
    try:
        held.bind(f"\0quadsim-{hashlib.sha256(place.encode()).hexdigest()}")
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            held.close()
            return None
    return held
