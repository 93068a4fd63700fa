"""The middleware's settings, which it takes from the environment."""

import os
from pathlib import Path

from quadsim_ros.specs.presets import config_folder
from quadsim_ros.stack.distribution import (
    PROFILE_VARIABLES,
    discovery_environment,
    profile_variable,
)
from quadsim_ros.stack.status_folder import StatusFolder

_NETWORK = (*PROFILE_VARIABLES, "ROS_DISCOVERY_SERVER", "CYCLONEDDS_URI")


def configure(node: str) -> None:
    """Call it before rclpy starts. Our profiles keep clear of four faults of Fast DDS.

    3.2 sends a type lookup before it notes it, and drops a reply that comes in between. That
    type's topics then never connect. ROS needs no lookups.

    3.2 keeps a message's buffer while it resends it, and a writer has only one to spare. A
    subscriber that falls behind can so make `publish` raise. Our writers may take more.

    A service drops its reply if it has not discovered the caller's reader within 0.1 s, and a lost
    discovery datagram is resent after 1 s. Ours wait 4 s, which is short of the watchdog's warning.

    A writer can miss that a killed or frozen reader's shared memory has been replaced, and then
    writes to the old one for ever. So nodes listen by UDP, but for those that take images, which
    overflow a socket. A recorder started by hand may be started again, and asks for what it lost.

    A sender's shared memory is 0.5 MB by default, and what a larger message overwrites is lost to
    a best-effort subscriber. The simulator's is 8 MB.
    """
    os.environ.update(discovery_environment())
    is_named = any(map(os.environ.get, PROFILE_VARIABLES))
    if not (is_named or Path("DEFAULT_FASTDDS_PROFILES.xml").exists()):
        takes_images = node == "deck" or (node == "recorder" and StatusFolder.inherited())
        kind = "_images" if takes_images else "_simulator" * (node in ("simulator", "fleet"))
        os.environ[profile_variable()] = str(config_folder() / f"fastdds{kind}.xml")


def network_settings() -> list[str]:
    """Those of the user's that can keep two stacks of one domain apart."""
    values = (os.environ.get(name) for name in _NETWORK)
    return [value for value in values if value and Path(value).parent != config_folder()]
