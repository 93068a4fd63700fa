"""QGC WPL 110, the text format of Mission Planner and MAVProxy."""

import re
from pathlib import Path

from quadsim_ros.errors import InputError
from quadsim_ros.formats.table import Table, read_table
from quadsim_ros.mission.importers.geodesy import Home
from quadsim_ros.mission.importers.interpreter import DEFAULT_SPEED, SEA_LEVEL_FRAMES, interpret
from quadsim_ros.mission.importers.items import Command, Item, is_given
from quadsim_ros.mission.importers.itinerary import Itinerary, refusals_at
from quadsim_ros.specs.mission import Programme

WPL_TITLE = re.compile(r'^[ \t"\ufeff]*QGC[\s,;"]+WPL[ \t,;"]*(\d*)', re.IGNORECASE | re.MULTILINE)
_FIELDS = "number, current, frame, command, 4 parameters, latitude, longitude, altitude, continue"


def read_wpl(path: Path, version: str) -> Programme:
    """Import a waypoint file. `version` is the number in its title line."""
    if version not in ("110", "120"):
        raise InputError(f'{path}: "QGC WPL {version[:20]}" is not a known version; allowed: 110')
    items = _items(read_table(path))
    home = None
    if _starts_with_home(items) and (first := items.pop(0)).has_place:
        with refusals_at(first.where):
            home = Home(first.latitude, first.longitude, first.altitude)
    return interpret(items, home, Itinerary(path, DEFAULT_SPEED))


def _items(table: Table) -> list[Item]:
    for row, filled in enumerate(table.filled.tolist()):
        if table.width not in (11, 12) or not all(filled[:11]):
            raise table.error(row, f"{sum(filled)} values, but an item has 12: {_FIELDS}")
    numbers, frames, commands = (table.numbers(column).tolist() for column in (0, 2, 3))
    values = zip(*(table.numbers(c, optional=True).tolist() for c in range(4, 11)), strict=True)
    items = enumerate(zip(numbers, frames, commands, values, strict=True))
    return [
        Item(f"{table.place(row)}: item {n:g}", int(n), int(command), int(frame), v[:4], *v[4:])
        for row, (n, frame, command, v) in items
    ]


def _starts_with_home(items: list[Item]) -> bool:
    """Item 0 is home for ArduPilot, but files written for PX4 start with the flight itself."""
    first = items[0]
    if first.number != 0 or first.command not in (0, Command.WAYPOINT, 179):
        return False
    before_take_off = len(items) > 1 and items[1].command == Command.TAKE_OFF
    return before_take_off or first.frame in SEA_LEVEL_FRAMES or not is_given(first.altitude)
