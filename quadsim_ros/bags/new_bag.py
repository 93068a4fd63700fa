"""Writes a rosbag2 in MCAP, with checksums and no ROS."""

import contextlib
import functools
import re
from pathlib import Path
from typing import BinaryIO

from quadsim_ros.bags.metadata import METADATA_FILE, Metadata, StoredTopic, offered_qos
from quadsim_ros.errors import InputError, install_hint
from quadsim_ros.stack.topics import TOPICS, Topic

try:
    from mcap.writer import CompressionType, Writer
    from rosbags.typesys import Stores, TypesysError, get_types_from_msg, get_typestore
    from rosbags.typesys.store import Typestore

    from quadsim_ros.bags.spooled_index import spool_index
except ImportError as error:
    raise InputError(install_hint(str(error.name).partition(".")[0], "bags")) from None

_ACTUATORS = "std_msgs/Header header\nfloat64[] position\nfloat64[] velocity\nfloat64[] normalized"


@functools.cache
def _our_types() -> Typestore:
    """One for all bags, since it compiles each type's serialiser on first use."""
    types = get_typestore(Stores.ROS2_JAZZY)
    types.register(get_types_from_msg(_ACTUATORS, TOPICS["command/motor_speed"].type))
    return types


def _field_lines(definition: str) -> list[str]:
    return sorted(re.findall(r"^\S+ [a-z]\w*$", definition, re.MULTILINE))


class NewBag:
    """A bag that is being written. Its folder is made with the first message, and not before.

    If the disk refuses, an OSError says so once, and the file is left as a killed recorder's is.
    """

    def __init__(self, path: Path) -> None:
        self.types = _our_types()
        # As rosbag2 names it: `ros2 bag reindex` sees only files that end in a number.
        self._path = path / f"{path.name}_0.mcap"
        self._metadata = Metadata(self._path.name)
        self._definitions: dict[str, str] = {}
        self._schemas: dict[str, tuple[int, str]] = {}  # each type's number and hash
        self._file: BinaryIO | None = None  # while it is open
        self._has_ended = False

    def note(self, key: str, value: str) -> None:
        """Keep a text under `custom_data` in the metadata."""
        self._metadata.custom_data[key] = value

    def define(self, kind: str, definition: str) -> None:
        """Store a type as this text in the .msg format, which includes the types inside it."""
        self._definitions[kind] = definition

    def write(self, name: str, topic: Topic, stamp: int, data: bytes | memoryview) -> None:
        """Log a serialised message at `stamp`, in ns. A bag that has ended takes no more."""
        if self._has_ended:
            return
        stamp = max(stamp, 0)
        try:
            stored = self._metadata.topics.get(name) or self._add_topic(name, topic)
            self._writer.add_message(stored.channel, stamp, bytes(data), stamp)
        except OSError as error:
            raise self._give_up(error) from None
        self._metadata.count(stored, stamp)

    def flush(self) -> None:
        """End the chunk and hand it to the system, so that a kill cannot lose it."""
        try:
            if self._file:
                self._writer.flush()
        except OSError as error:
            raise self._give_up(error) from None

    def close(self) -> int:
        """Finish the bag, and return how many messages it holds; 0 if it is not open."""
        if not self._file:
            return 0
        try:
            self._writer.flush()
            self._writer.add_metadata("rosbag2", {"serialized_metadata": self._metadata.text()})
            self._writer.finish()
            self._file.close()
        except OSError as error:
            raise self._give_up(error) from None
        self._file, self._has_ended = None, True
        self._metadata.save(self._path.with_name(METADATA_FILE))
        return self._metadata.message_count

    def _add_topic(self, name: str, topic: Topic) -> StoredTopic:
        if not self._file:
            self._open()
        if topic.type not in self._schemas:
            definition, digest = self._describe(topic.type)
            number = self._writer.register_schema(topic.type, "ros2msg", definition.encode())
            self._schemas[topic.type] = number, digest
        (schema, digest), qos = self._schemas[topic.type], offered_qos(topic.kept)
        channel = self._writer.register_channel(name, "cdr", schema, {"offered_qos_profiles": qos})
        self._metadata.topics[name] = StoredTopic(channel, topic.type, digest, qos)
        return self._metadata.topics[name]

    def _describe(self, kind: str) -> tuple[str, str]:
        """The definition and hash. Jazzy's, which has the constants, if its fields are the same."""
        definition = self._definitions.get(kind)
        if kind in self.types.fielddefs:
            usual = self.types.generate_msgdef(kind, ros_version=2)[0]
            if definition is None or _field_lines(definition) == _field_lines(usual):
                return usual, self.types.hash_rihs01(kind)
        store, definition = get_typestore(Stores.EMPTY), self._definitions[kind]
        try:
            store.fielddefs = get_types_from_msg(definition, kind)
            return definition, store.hash_rihs01(kind)
        except (KeyError, TypesysError):  # rosbags knows no wide strings
            return definition, ""

    def _open(self) -> None:
        folder = self._path.parent
        try:
            folder.mkdir(parents=True)
        except FileExistsError:
            raise InputError(
                f"record: {folder} exists, and is never overwritten; choose a new name"
            ) from None
        self._file = self._path.open("xb")
        self._writer = Writer(self._file, compression=CompressionType.NONE, enable_data_crcs=True)
        spool_index(self._writer, folder)
        self._writer.start("ros2")

    def _give_up(self, error: OSError) -> OSError:
        message = f"cannot write to {self._path}: {error.strerror}"
        file, self._file, self._has_ended = self._file, None, True
        if file:
            with contextlib.suppress(OSError):  # it tries again to write what it holds
                file.close()
            message += "; the bag is cut short, and quadsim reads all that came before the cut"
        return OSError(message)
