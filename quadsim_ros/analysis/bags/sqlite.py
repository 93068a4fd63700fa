"""Reads rosbag2's SQLite files, also those whose recorder never closed them."""

import contextlib
import sqlite3
from pathlib import Path

from quadsim_ros.analysis.bags.channel import Channel, CutShortError, Reading, Router

MAGIC = b"SQLite format 3\0"
_BATCH = 1000


def torn_bytes(path: Path) -> int:
    """The length of a last page that is not whole. SQLite would fill it with zeros, and read it."""
    with path.open("rb") as file:
        field = int.from_bytes(file.read(len(MAGIC) + 2)[len(MAGIC) :], "big")
    return path.stat().st_size % (field if field > 1 else 65536)


def _open(path: Path) -> contextlib.closing[sqlite3.Connection]:
    # Without a log to replay, "immutable" also works in a folder that cannot be written to.
    logged = path.with_name(f"{path.name}-wal").exists()
    address = f"{path.absolute().as_uri()}?{'mode=ro' if logged else 'immutable=1'}"
    database = sqlite3.connect(address, uri=True)
    database.execute("PRAGMA writable_schema = ON")  # or a file that was cut short is refused whole
    return contextlib.closing(database)


def _channels(database: sqlite3.Connection) -> dict[int, Channel]:
    definitions = {}
    with contextlib.suppress(sqlite3.OperationalError):  # the table came with Iron
        definitions = dict(
            database.execute(
                "SELECT topic_type, CAST(encoded_message_definition AS TEXT) "
                "FROM message_definitions WHERE encoding = 'ros2msg'"
            )
        )
    # A column's type binds nothing in SQLite.
    rows = database.execute(
        "SELECT id, name, type FROM topics WHERE serialization_format = 'cdr' "
        "AND typeof(name) = 'text' AND typeof(type) = 'text'"
    )
    return {number: Channel(name, kind, definitions.get(kind, "")) for number, name, kind in rows}


def channels(path: Path) -> list[Channel]:
    with contextlib.suppress(sqlite3.DatabaseError), _open(path) as database:
        return list(_channels(database).values())
    return []


def read(path: Path, route: Router) -> Reading:
    try:
        with _open(path) as database:
            handlers = {number: route(found) for number, found in _channels(database).items()}
            size, done = path.stat().st_size, 0
            rows = database.execute("SELECT topic_id, timestamp, data FROM messages ORDER BY id")
            for count, (number, logged, data) in enumerate(rows):
                if not isinstance(data, bytes):
                    raise CutShortError
                if handle := handlers.get(number):
                    handle(data, logged)
                done += len(data) + 40  # a row and its entry in the index
                if count % _BATCH == 0:
                    yield min(done / size, 1.0)
    except sqlite3.DatabaseError:
        raise CutShortError from None
