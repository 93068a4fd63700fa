"""Reads rosbag2's SQLite files, also those whose recorder never closed them."""

import contextlib
import functools
import sqlite3
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from quadsim_ros.bags.channel import Channel, Reading, Router
from quadsim_ros.bags.losses import CUT_SHORT, DAMAGED, LossLog

MAGIC = b"SQLite format 3\0"
_BATCH = 1000
_MALFORMED = (sqlite3.DatabaseError, UnicodeDecodeError, MemoryError)
_MESSAGES = "SELECT id, topic_id, timestamp, data FROM messages WHERE id >= ? ORDER BY id"
_FOREIGN_TOPICS = "SELECT id FROM topics WHERE serialization_format != 'cdr'"
_MOST_ROWS = 2**40
_MOST_SKIPPED = 1000  # by one row's number, which may be damaged itself


def _page_size(path: Path) -> int:
    with path.open("rb") as file:
        field = int.from_bytes(file.read(len(MAGIC) + 2)[len(MAGIC) :], "big")
    return field if field > 1 else 65536


def torn_bytes(path: Path) -> int:
    """The length of a last page that is not whole. SQLite would fill it with zeros, and read it."""
    return path.stat().st_size % _page_size(path)


def _open(path: Path) -> contextlib.closing[sqlite3.Connection]:
    # Without a log to replay, "immutable" also works in a folder that cannot be written to.
    logged = path.with_name(f"{path.name}-wal").exists()
    address = f"{path.absolute().as_uri()}?{'mode=ro' if logged else 'immutable=1'}"
    database = sqlite3.connect(address, uri=True)
    database.execute("PRAGMA writable_schema = ON")  # or a file that was cut short is refused whole
    return contextlib.closing(database)


def _channels(database: sqlite3.Connection) -> dict[int, Channel]:
    definitions = {}
    with contextlib.suppress(*_MALFORMED):  # the table came with Iron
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
    definitions = {kind: text for kind, text in definitions.items() if isinstance(text, str)}
    return {number: Channel(name, kind, definitions.get(kind, "")) for number, name, kind in rows}


def _lacks_pages(path: Path) -> bool:
    with path.open("rb") as file:
        pages = int.from_bytes(file.read(32)[28:], "big")
    return path.stat().st_size < pages * _page_size(path)


def _is_sound(database: sqlite3.Connection) -> bool:
    with contextlib.suppress(*_MALFORMED):
        return bool(database.execute("PRAGMA quick_check(1)").fetchone()[0] == "ok")
    return False


def _rows(database: sqlite3.Connection) -> Iterator[tuple[Any, ...] | None]:
    """The rows of the messages, with None wherever a page cannot be read."""
    first, stride, starts = 0, 1, set()
    while first < _MOST_ROWS:
        with contextlib.suppress(*_MALFORMED):
            for index, row in enumerate(database.execute(_MESSAGES, [first])):
                if index == 0:
                    if row[0] in starts:  # a damaged number can lead every search to the same row
                        break
                    starts.add(row[0])
                first, stride = max(first + 1, min(row[0] + 1, first + _MOST_SKIPPED)), 1
                yield row
            else:
                return
        yield None
        first += stride
        stride += 1 + stride // 8  # soon past a long stretch, and never far past a short one


class SqliteFile:
    """One file of a bag. SQLite has no checksums, so only damage to its structure shows."""

    def __init__(self, path: Path) -> None:
        self.path = path

    def channels(self) -> list[Channel]:
        """The file's channels; none if its table of topics cannot be read."""
        with contextlib.suppress(*_MALFORMED), _open(self.path) as database:
            return list(_channels(database).values())
        return []

    def read(self, route: Router, log: LossLog) -> Reading:
        """Deliver every sound message, and tell `log` of the others where they would have come."""
        log.all_verified = False
        cause = CUT_SHORT if _lacks_pages(self.path) else DAMAGED
        with contextlib.ExitStack() as stack:
            try:
                database = stack.enter_context(_open(self.path))
                channels = _channels(database)
                foreign = [number for (number,) in database.execute(_FOREIGN_TOPICS)]
            except _MALFORMED:
                log.lose(cause)
                return
            handlers = dict.fromkeys(foreign) | {n: route(each) for n, each in channels.items()}
            is_sound = functools.cache(lambda: _is_sound(database))
            size, done, previous, losses_before = self.path.stat().st_size, 0, 0, log.count
            for count, row in enumerate(_rows(database)):
                number, topic, logged, data = row or (previous, None, None, None)
                if not (topic in handlers and isinstance(logged, int) and isinstance(data, bytes)):
                    log.lose(cause)
                    continue
                # In a sound file, a gap in the numbers is of rows that were deleted on purpose.
                if number != previous + 1 and not is_sound():
                    log.lose(cause)
                if handle := handlers[topic]:
                    handle(data, logged)
                previous, done = number, done + len(data) + 40  # a row and its entry in the index
                if count % _BATCH == 0:
                    yield min(done / size, 1.0)
            if log.count == losses_before and not is_sound():
                log.remark(f"{cause}, and may lack its last messages")
