"""Turns any message into rows of named cells, ready for a CSV file."""

import dataclasses
import functools
import json
from collections.abc import Iterator
from typing import Any, TypeAlias

import numpy as np

from quadsim_ros.bags.parameters import PARAMETER_EVENTS_TYPE, values_in
from quadsim_ros.formats.csv_text import escape_cell, escape_text

Row: TypeAlias = dict[str, Any]

_LONGEST_BYTES = 64  # an image's pixels do not belong in a table
_PLACEHOLDER = "structure_needs_at_least_one_member"  # the field of a message without fields
# A message that is a list of like things gives a row for each.
_ITEMS = {
    "diagnostic_msgs/msg/DiagnosticArray": "status",
    "nav_msgs/msg/Path": "poses",
    "tf2_msgs/msg/TFMessage": "transforms",
    "trajectory_msgs/msg/MultiDOFJointTrajectory": "points",
    "visualization_msgs/msg/MarkerArray": "markers",
}


@functools.cache
def _fields(kind: Any) -> list[str]:
    names = (field.name for field in dataclasses.fields(kind))
    return [name for name in names if name.islower() and name[0] != "_" and name != _PLACEHOLDER]


def _stamp(message: Any) -> int | None:
    header = getattr(message, "header", message)
    stamp = getattr(header, "stamp", None) or getattr(message, "clock", None)
    return int(stamp.sec * 10**9 + stamp.nanosec) if hasattr(stamp, "nanosec") and stamp else None


class Flattener:
    """Leaves out arrays of over `longest` values, and names them in `left_out` unless bytes."""

    def __init__(self, longest: int) -> None:
        self._longest = longest
        self.left_out: set[str] = set()

    def rows_of(self, message: Any) -> Iterator[tuple[int | None, Row]]:
        """Yield a message's rows, each with its stamp in ns, or None if it has none."""
        if message.__msgtype__ == PARAMETER_EVENTS_TYPE:  # whose stamp is often wall time
            for name, value in values_in(message).items():
                names = {"node": escape_text(message.node), "name": escape_text(name)}
                yield None, names | {"value": escape_cell(json.dumps(value))}
            return
        listed = _ITEMS.get(message.__msgtype__)
        for item in getattr(message, listed) if listed else [message]:
            row: Row = {}
            self._fill(row, "", item)
            row.pop("header.stamp.sec", None)
            row.pop("header.stamp.nanosec", None)
            own = _stamp(item)
            yield _stamp(message) if own is None else own, row

    def _fill(self, row: Row, name: str, value: Any) -> None:
        if isinstance(value, float | int):
            row[name] = value
        elif isinstance(value, str):
            row[name] = escape_text(value)
        elif isinstance(value, np.ndarray | list):
            for index, item in enumerate(self._items(name, value)):
                if getattr(item, "__msgtype__", "") == "diagnostic_msgs/msg/KeyValue":
                    row[f"{name}.{item.key}"] = escape_cell(item.value)  # often a number
                else:
                    self._fill(row, f"{name}.{index}", item)
        else:
            for field in _fields(value.__class__):
                self._fill(row, f"{name}.{field}" if name else field, getattr(value, field))

    def _items(self, name: str, array: Any) -> list[Any]:
        is_bytes = getattr(array, "itemsize", 0) == 1
        if len(array) <= (_LONGEST_BYTES if is_bytes else self._longest):
            return list(array.tolist() if isinstance(array, np.ndarray) else array)
        if not is_bytes:
            self.left_out.add(name)
        return []
