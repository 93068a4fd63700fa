"""Writes a rosbag2 in MCAP, with no ROS."""

import contextlib
import io
import re
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Final

from quadsim_ros.runtime.topics import QUEUE_DEPTH, TOPICS, Topic
from quadsim_ros.specs.errors import InputError, install_hint

try:
    from rosbags import interfaces
    from rosbags.rosbag2 import StoragePlugin, Writer, WriterError
    from rosbags.typesys import Stores, TypesysError, get_types_from_msg, get_typestore
except ImportError:
    raise InputError(install_hint("rosbags", "bags")) from None

_ACTUATORS = "std_msgs/Header header\nfloat64[] position\nfloat64[] velocity\nfloat64[] normalized"
_NO_LIMIT = interfaces.QosTime(9223372036, 854775807)
_METADATA_VERSION: Final = 8  # Humble cannot read the QoS profiles of 9


def _offered_quality(kept: int) -> interfaces.Qos:
    """`ros2 bag play` publishes with this, so a latched topic stays latched."""
    durability = interfaces.QosDurability
    return interfaces.Qos(
        interfaces.QosHistory.KEEP_LAST,
        kept or QUEUE_DEPTH,
        interfaces.QosReliability.RELIABLE,
        durability.TRANSIENT_LOCAL if kept else durability.VOLATILE,
        _NO_LIMIT,
        _NO_LIMIT,
        interfaces.QosLiveliness.AUTOMATIC,
        _NO_LIMIT,
        False,
    )


def _field_lines(definition: str) -> list[str]:
    return sorted(re.findall(r"^\S+ [a-z]\w*$", definition, re.MULTILINE))


class _IndexOnDisk:
    """In place of the writer's list of chunk indexes, which would grow by 3 MB an hour."""

    def __init__(self, folder: Path) -> None:
        self._file = tempfile.TemporaryFile(dir=folder)  # noqa: SIM115  open as long as the bag
        self._count = 0

    def __len__(self) -> int:
        return self._count

    def __iter__(self) -> Iterator[io.BytesIO]:
        self._file.seek(0)
        for _ in range(self._count):
            record = io.BytesIO()
            record.write(self._file.read(int.from_bytes(self._file.read(4), "little")))
            yield record

    def append(self, record: io.BytesIO) -> None:
        data = record.getvalue()
        self._file.write(len(data).to_bytes(4, "little") + data)
        self._count += 1

    def close(self) -> None:
        with contextlib.suppress(OSError):  # on a full disk; nobody needs it any more
            self._file.close()


class NewBag:
    """The folder is made with the first message, so a stack that never starts leaves nothing.

    If the disk refuses, an OSError says so once, and the file is left as a killed recorder's is.
    """

    def __init__(self, path: Path) -> None:
        self.types = get_typestore(Stores.ROS2_JAZZY)
        self.types.register(get_types_from_msg(_ACTUATORS, TOPICS["command/motor_speed"].type))
        self._definitions: dict[str, str] = {}
        self._writer = Writer(path, version=_METADATA_VERSION, storage_plugin=StoragePlugin.MCAP)
        self._storage: Any = None  # while the file is open
        self._connections: dict[str, interfaces.Connection] = {}
        self.note = self._writer.set_custom_data

    def define(self, kind: str, definition: str) -> None:
        """Store a type as this text in the .msg format, which includes the types inside it."""
        self._definitions[kind] = definition

    def write(self, name: str, topic: Topic, stamp: int, data: bytes | memoryview) -> None:
        try:
            if name not in self._connections:
                self._connect(name, topic)
            self._writer.write(self._connections[name], max(stamp, 0), data)
        except OSError as error:
            raise self._give_up(error) from None

    def flush(self) -> None:
        """Hand what has been written to the system, so that a kill cannot lose it."""
        if not self._storage:
            return
        try:
            if self._storage.chunk.bio.tell():
                self._storage.close_chunk()
            self._storage.bio.flush()
        except OSError as error:
            raise self._give_up(error) from None

    def close(self) -> int:
        """Finish the bag, and return how many messages it holds; 0 if it is not open."""
        if not self._storage:
            return 0
        try:
            self._writer.close()
        except OSError as error:
            raise self._give_up(error) from None
        self._storage.chunks.close()
        self._storage = None
        return sum(self._writer.counts.values())

    def _connect(self, name: str, topic: Topic) -> None:
        if not self._connections:
            self._open()
        definition, digest = self._describe(topic.type)
        connection = self._writer.add_connection(
            name,
            topic.type,
            msgdef=definition,
            rihs01=digest or "none",
            offered_qos_profiles=[_offered_quality(topic.kept)],
        )
        # The writer insists on a hash, but readers refuse a wrong one and do without.
        self._connections[name] = self._writer.connections[-1] = connection._replace(digest=digest)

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
        try:
            self._writer.open()
        except WriterError:
            raise InputError(
                f"record: {self._writer.path} exists, and is never overwritten; choose a new name"
            ) from None
        storage: Any = self._writer.storage
        storage.chunks = _IndexOnDisk(self._writer.path)
        self._storage = storage
        # As rosbag2 names it: `ros2 bag reindex` sees only files that end in a number.
        storage.path = storage.path.rename(storage.path.with_stem(f"{storage.path.stem}_0"))

    def _give_up(self, error: OSError) -> OSError:
        message = f"cannot write to {self._writer.path}: {error.strerror}"
        if storage := self._storage:
            self._storage = None
            storage.chunks.close()
            with contextlib.suppress(OSError):  # it tries again to write what it holds
                storage.bio.close()
            message += "; the bag is cut short, and quadsim reads all that came before the cut"
        return OSError(message)
