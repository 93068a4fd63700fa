"""A CSV file for each topic."""

import contextlib
import csv
import io
import re
import shutil
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import Any

from quadsim_ros.analysis.export.flattening import Flattener, Row
from quadsim_ros.bags.cdr import leading_stamp
from quadsim_ros.bags.channel import Channel, Handler, Progress
from quadsim_ros.bags.clock import Clock
from quadsim_ros.bags.decoding import UNREADABLE, decoder
from quadsim_ros.bags.storage import Bag
from quadsim_ros.bags.vehicles import Vehicles
from quadsim_ros.formats.csv_text import escape_text
from quadsim_ros.formats.new_file import naming
from quadsim_ros.kernel import NANOSECONDS

LONGEST_ARRAY, LONGEST_ARRAY_ON_REQUEST = 64, 4096
_BUFFERED = 32_768  # characters of each table
_MOST_NAMED = 3  # of a topic's arrays that were left out


class _Table:
    """One CSV file. Its header is written last, since a later message may have longer arrays.

    No file stays open: a bag of many vehicles has more topics than a process may open files.
    """

    def __init__(self, path: Path) -> None:
        self.path, self._body_path = path, path.with_suffix(".rows")
        with naming(path):
            path.parent.mkdir(parents=True, exist_ok=True)
            self._body_path.touch(exist_ok=False)
        self._rows = io.StringIO(newline="")
        self._writer = csv.writer(self._rows)
        self._columns: dict[str, str] = {}
        self._ragged = False

    def add(self, row: Row) -> None:
        if not row.keys() <= self._columns.keys():
            self._ragged = bool(self._columns)
            self._columns |= dict.fromkeys(row, "")
        self._writer.writerow((self._columns | row).values())
        if self._rows.tell() > _BUFFERED:
            self._flush()

    def finish(self) -> None:
        self._flush()
        with naming(self.path):
            with (
                self._body_path.open(newline="", encoding="utf-8") as body,
                self.path.open("x", newline="", encoding="utf-8") as file,
            ):
                writer, width = csv.writer(file), len(self._columns)
                writer.writerow(map(escape_text, self._columns))
                if self._ragged:
                    writer.writerows(row + [""] * (width - len(row)) for row in csv.reader(body))
                else:
                    shutil.copyfileobj(body, file)
            self._body_path.unlink()

    def _flush(self) -> None:
        with naming(self.path), self._body_path.open("a", newline="", encoding="utf-8") as body:
            body.write(self._rows.getvalue())
        self._rows.seek(0)
        self._rows.truncate()


class _Tables:
    def __init__(self, folder: Path) -> None:
        self._folder, self._clock = folder, Clock()
        self.tables: dict[Channel, _Table] = {}
        self.unreadable: Counter[str] = Counter()

    def handler(
        self, channel: Channel, decode: Callable[[bytes], Any], flattener: Flattener
    ) -> Handler:
        def handle(data: bytes, logged: int) -> None:
            try:
                rows = list(flattener.rows_of(decode(data)))
            except UNREADABLE:
                self.unreadable[channel.topic] += 1
                return
            for stamp, row in rows:
                if stamp is None or (stamp == 0 and self._clock.logs_by_stamps):
                    stamp = self._clock.place_logged(logged) or 0
                times = {"t": stamp / NANOSECONDS, "logged_ns": logged}
                for name in times.keys() & row.keys():  # a user's type may have such a field
                    row[f"msg.{name}"] = row.pop(name)
                self._table(channel).add(times | row)

        return handle

    def keeping_time(self, handle: Handler | None) -> Handler:
        def keep_time(data: bytes, logged: int) -> None:
            with contextlib.suppress(*UNREADABLE):
                self._clock.follow(leading_stamp(data), logged)
            if handle:
                handle(data, logged)

        return keep_time

    def _table(self, channel: Channel) -> _Table:
        if channel not in self.tables:
            name = re.sub(r"[^\w-]+", ".", channel.topic).strip(".")[:200] or "topic"
            while any(table.path.stem.lower() == name.lower() for table in self.tables.values()):
                name += "_"
            self.tables[channel] = _Table(self._folder / f"{name}.csv")
        return self.tables[channel]


def write_topics(
    bag: Bag,
    channels: list[Channel],
    folder: Path,
    progress: Progress | None = None,
    longest_array: int = LONGEST_ARRAY,
) -> list[Path]:
    """Write a CSV file for each channel that has messages, and return their paths.

    Whatever is left out, such as an array over `longest_array`, is told in the bag's notices.
    """
    flatteners = {channel: Flattener(longest_array) for channel in channels}
    tables = _Tables(folder)
    handlers = {}
    for channel in channels:
        if re.search(r"(?m)^wstring\b", channel.definition):
            bag.notices.append(f"{channel.topic} was left out: rosbags cannot read a wstring")
        elif decode := decoder(channel):
            handlers[channel] = tables.handler(channel, decode, flatteners[channel])
        else:
            bag.notices.append(
                f"{channel.topic} was left out: the bag does not define {channel.type}"
            )
    # The first vehicle's own, since the user's odometry or /clock may be on another time.
    others = [each for each in bag.channels if each.type.endswith(("/Odometry", "/Clock"))]
    for channel in Vehicles(bag).clocks or others:
        handlers[channel] = tables.keeping_time(handlers.get(channel))
    bag.read(handlers.get, progress)
    for table in tables.tables.values():
        table.finish()
    for topic, count in tables.unreadable.items():
        bag.notices.append(f"{count} unreadable messages on {topic} were left out")
    more = f"; --topic keeps up to {LONGEST_ARRAY_ON_REQUEST}" * (longest_array == LONGEST_ARRAY)
    bag.notices += [
        f"{name} of {channel.topic} was left out where it has more than "
        f"{longest_array} values{more}"
        for channel, flattener in flatteners.items()
        for name in sorted(flattener.left_out)[:_MOST_NAMED]
    ]
    return [table.path for table in tables.tables.values()]
