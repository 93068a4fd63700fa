"""The middleware's settings, which it takes from the environment."""

import os
from pathlib import Path

from quadsim_ros.runtime.noticeboard import discovery_range
from quadsim_ros.specs.presets import config_folder

_PROFILE, _OLD_PROFILE = "FASTDDS_DEFAULT_PROFILES_FILE", "FASTRTPS_DEFAULT_PROFILES_FILE"
_NETWORK = (_PROFILE, _OLD_PROFILE, "ROS_DISCOVERY_SERVER", "CYCLONEDDS_URI")


def configure() -> None:
    """Call it before rclpy starts.

    Fast DDS 3.2 sends a type lookup before it notes it, and drops a reply that comes in between.
    That type's topics then never connect. Our profile turns the lookups off; ROS needs none.
    """
    os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = discovery_range()
    is_named = os.environ.get(_PROFILE) or os.environ.get(_OLD_PROFILE)
    if not (is_named or Path("DEFAULT_FASTDDS_PROFILES.xml").exists()):
        os.environ[_PROFILE] = _our_profile()


def network_settings() -> list[str]:
    """Those of the user's that can keep two stacks of one domain apart."""
    values = (os.environ.get(name) for name in _NETWORK)
    return [value for value in values if value and value != _our_profile()]


def _our_profile() -> str:
    return str(config_folder() / "fastdds.xml")
