"""Every difference between the ROS 2 distributions that this package has to act on.

It imports nothing of ROS, so the code that starts a stack can ask it too.
"""

import enum
import functools
import importlib.metadata
import math
import os
import re
import time
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

_RANGE, _LOCALHOST_ONLY = "ROS_AUTOMATIC_DISCOVERY_RANGE", "ROS_LOCALHOST_ONLY"
PROFILE_VARIABLES = ("FASTDDS_DEFAULT_PROFILES_FILE", "FASTRTPS_DEFAULT_PROFILES_FILE")
_SETTLING = 1.0  # s of wall time, for the links of a new subscriber to come up


class Distribution(enum.IntEnum):
    """The supported distributions, each by the first major version of its rclpy."""

    HUMBLE = 3
    JAZZY = 7
    KILTED = 9
    LYRICAL = 10

    @classmethod
    def of_rclpy(cls, version: str) -> "Distribution":
        """One that is not listed, such as Rolling, counts as the last one before it."""
        major = int(version.partition(".")[0])
        return max((each for each in cls if each <= major), default=cls.HUMBLE)


@functools.cache
def installed() -> Distribution:
    """The distribution at hand. rclpy is asked first, since the wheels set no ROS_DISTRO."""
    try:
        return Distribution.of_rclpy(importlib.metadata.version("rclpy"))
    except (importlib.metadata.PackageNotFoundError, ValueError):
        name = os.environ.get("ROS_DISTRO", "").upper()
        return Distribution.__members__.get(name, max(Distribution))


def discovery_environment() -> dict[str, str]:
    """The variables that keep discovery on this host, unless they are set already.

    A sourced ROS 2 sets them, to the whole subnet. They are then left alone: our nodes must
    discover as the user's do.
    """
    wanted = os.environ.get(_RANGE) or "LOCALHOST"
    if installed() > Distribution.HUMBLE:
        return {_RANGE: wanted}
    stays_here = wanted in ("LOCALHOST", "OFF")
    return {_LOCALHOST_ONLY: os.environ.get(_LOCALHOST_ONLY) or str(int(stays_here))}


def discovery_range() -> str:
    """How far our nodes discover, as a value of ROS_AUTOMATIC_DISCOVERY_RANGE."""
    variables = {**os.environ, **discovery_environment()}
    # On Jazzy the old variable is deprecated, but still overrules the new one.
    if installed() <= Distribution.JAZZY and variables.get(_LOCALHOST_ONLY) == "1":
        return "LOCALHOST"
    return "SUBNET" if installed() is Distribution.HUMBLE else variables[_RANGE]


def localhost_setting() -> str:
    """What a user exports to keep discovery on this host, as NAME=VALUE."""
    return f"{_LOCALHOST_ONLY}=1" if installed() is Distribution.HUMBLE else f"{_RANGE}=LOCALHOST"


def profile_variable() -> str:
    """The variable that names Fast DDS's profile. Kilted complains of the old one."""
    new, old = PROFILE_VARIABLES
    return new if installed() >= Distribution.KILTED else old


def bag_record_command(output: str, topics: list[str], patterns: list[str]) -> tuple[str, ...]:
    """`ros2 bag record` into the folder `output`, as MCAP in simulation time.

    It takes the absolute `topics`, and those that a regular expression of `patterns` matches whole.
    """
    command = ("ros2", "bag", "record", "--use-sim-time", "--storage", "mcap", "-o", output)
    if installed() > Distribution.HUMBLE:
        by_pattern = ("--regex", _any_of(patterns)) if patterns else ()
        return (*command, "--disable-keyboard-controls", *by_pattern, "--topics", *topics)
    if patterns:  # given both, Humble records only what is listed and matches too
        return (*command, "--regex", _any_of([*map(re.escape, topics), *patterns]))
    return (*command, *topics)


def _any_of(patterns: list[str]) -> str:
    return f"^({'|'.join(patterns)})$"


def publisher_count(node: Any, subscription: Any) -> int:
    """The publishers matched with a subscription. Humble can only count those in the graph."""
    if installed() is Distribution.HUMBLE:
        return int(node.count_publishers(subscription.topic_name))
    return int(subscription.get_publisher_count())


def set_range_variance(message: Any, variance: float) -> None:
    """Fill in the variance of a sensor_msgs/Range, in m². Humble's has no such field."""
    if hasattr(message, "variance"):
        message.variance = variance


def loses_latched_bytes() -> bool:
    """Whether a late subscriber misses a latched message that holds a uint8[], as markers do.

    Lyrical's rmw_fastrtps had that fault until 9.4.9.
    """
    for prefix in filter(None, os.environ.get("AMENT_PREFIX_PATH", "").split(os.pathsep)):
        if (manifest := Path(prefix, "share/rmw_fastrtps_cpp/package.xml")).is_file():
            version = ElementTree.parse(manifest).findtext("version", "0")
            return (9, 4, 0) <= tuple(map(int, version.split("."))) < (9, 4, 9)
    return False


class LatchedBytesPublisher:
    """Wraps the publisher of such a topic, and repeats its message where that would be lost."""

    def __init__(self, publisher: Any) -> None:
        self._publisher, self._is_needed = publisher, loses_latched_bytes()
        self.get_subscription_count = publisher.get_subscription_count
        self._message: Any = None
        self._subscribers, self._due = 0, math.inf

    def publish(self, message: Any) -> None:
        """Publish the message, and keep it for later subscribers."""
        self._message = message
        self._publisher.publish(message)

    def repeat_for_new_subscribers(self) -> None:
        """Publish again a second after a subscriber has come. Call it often."""
        if not self._is_needed or self._message is None:
            return
        now = time.monotonic()
        before, self._subscribers = self._subscribers, self._publisher.get_subscription_count()
        if self._subscribers > before:
            self._due = now + _SETTLING
        elif now >= self._due:
            self._due = math.inf
            self._publisher.publish(self._message)
