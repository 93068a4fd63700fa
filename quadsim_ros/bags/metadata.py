"""A bag's metadata.yaml, by which rosbag2 finds its files and topics."""

import contextlib
import functools
import os
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import yaml

from quadsim_ros.formats.new_file import write_file
from quadsim_ros.stack.topics import QUEUE_DEPTH

METADATA_FILE = "metadata.yaml"
_VERSION = 8  # Humble cannot read the QoS profiles of 9
_KEEP_LAST = _RELIABLE = _TRANSIENT_LOCAL = _AUTOMATIC = 1  # rmw's numbers
_VOLATILE = 2
_FILE_LIST = re.compile(rb"relative_file_paths:\s*\n((?: *- .+\.(?:mcap|db3).*\n)+)")


@functools.cache
def offered_qos(kept: int) -> str:
    """The QoS profile, as YAML, that `ros2 bag play` uses. `kept` is a latched topic's depth."""
    profile: dict[str, Any] = {
        "history": _KEEP_LAST,
        "depth": kept or QUEUE_DEPTH,
        "reliability": _RELIABLE,
        "durability": _TRANSIENT_LOCAL if kept else _VOLATILE,
        "liveliness": _AUTOMATIC,
        "avoid_ros_namespace_conventions": False,
    }
    for name in ("deadline", "lifespan", "liveliness_lease_duration"):
        profile[name] = {"sec": 9223372036, "nsec": 854775807}  # no limit
    return yaml.safe_dump([profile], default_flow_style=None).strip()


def listed_file_count(folder: Path) -> int:
    """How many files the metadata lists; 0 if it is missing, or too damaged to tell."""
    with contextlib.suppress(OSError):
        if found := _FILE_LIST.search((folder / METADATA_FILE).read_bytes()):
            return found[1].count(b"\n")
    return 0


@dataclass
class StoredTopic:
    """A topic of a bag that is being written."""

    channel: int  # its number in the MCAP file
    type: str
    type_hash: str  # empty if unknown: readers refuse a wrong one, and do without
    qos: str
    message_count: int = 0


@dataclass
class Metadata:
    """The metadata of a bag of one MCAP file. Times are in ns."""

    file_name: str
    topics: dict[str, StoredTopic] = field(default_factory=dict)
    custom_data: dict[str, str] = field(default_factory=dict)
    start: int = 2**63 - 1
    end: int = 0

    @property
    def message_count(self) -> int:
        """The number of messages on all topics."""
        return sum(topic.message_count for topic in self.topics.values())

    def count(self, topic: StoredTopic, stamp: int) -> None:
        """Note a message that was written."""
        topic.message_count += 1
        if stamp < self.start:
            self.start = stamp
        if stamp > self.end:
            self.end = stamp

    def text(self) -> str:
        """The metadata as YAML, for the copy inside the MCAP file."""
        return yaml.safe_dump(self._content())

    def save(self, path: Path) -> None:
        """Write metadata.yaml, whole or not at all."""
        write_file(path, yaml.safe_dump({"rosbag2_bagfile_information": self._content()}))

    def _extent(self) -> dict[str, Any]:
        return {
            "starting_time": {"nanoseconds_since_epoch": self.start},
            "duration": {"nanoseconds": max(self.end - self.start, 0)},
            "message_count": self.message_count,
        }

    def _content(self) -> dict[str, Any]:
        topics = [
            {
                "topic_metadata": {
                    "name": name,
                    "type": topic.type,
                    "serialization_format": "cdr",
                    "offered_qos_profiles": topic.qos,
                    "type_description_hash": topic.type_hash,
                },
                "message_count": topic.message_count,
            }
            for name, topic in self.topics.items()
        ]
        return self._extent() | {
            "version": _VERSION,
            "storage_identifier": "mcap",
            "relative_file_paths": [self.file_name],
            "files": [{"path": self.file_name} | self._extent()],
            "topics_with_message_count": topics,
            "compression_format": "",
            "compression_mode": "",
            "custom_data": self.custom_data or None,
            "ros_distro": os.environ.get("ROS_DISTRO", ""),
        }
