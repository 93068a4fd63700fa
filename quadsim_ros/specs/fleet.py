"""A fleet: how many vehicles there are, or a list of them."""

import json
from dataclasses import dataclass
from pathlib import Path

from quadsim_ros.errors import InputError
from quadsim_ros.formats.document import Entry
from quadsim_ros.formats.limits import MAX_VEHICLES
from quadsim_ros.formats.other_formats import refuse_other_format
from quadsim_ros.formats.schema import Rule, Vector, convert, field, read
from quadsim_ros.formats.snapshot import expand_home
from quadsim_ros.formats.yaml_reader import parse
from quadsim_ros.specs.presets import locate, read_merged
from quadsim_ros.specs.world import PLACES


def _as_written(entry: Entry, key: str) -> Entry:
    return entry


@dataclass(frozen=True, kw_only=True)
class FleetEntry:
    """One vehicle of a fleet. What is left out is as for the whole stack."""

    name: str | None = field("its namespace; uav0, uav1, … if left out", None)
    vehicle: Entry | None = field("a preset or a file", None, reader=_as_written)
    mission: Entry | None = field("a preset, a file, or none", None, reader=_as_written)
    autopilot: Entry | None = field("who commands its motors", None, reader=_as_written)
    controller: Entry | None = field("your own, as FILE.py:NAME", None, reader=_as_written)
    start: Vector | None = field("east, north, up", None, "m", PLACES)
    yaw: float | None = field("its heading at the start", None, "rad", (-100, 100))
    parameters: Entry | None = field("any other, by its full name", None, reader=_as_written)


def _read_list(entry: Entry, key: str) -> tuple[FleetEntry, ...]:
    items = entry.sequence(key)
    if not 1 <= len(items) <= MAX_VEHICLES:
        raise entry.error(key, f"{len(items)} given; allowed: 1 to {MAX_VEHICLES}")
    return tuple(read(FleetEntry, item, f"{key}[{index}]") for index, item in enumerate(items))


@dataclass(frozen=True, kw_only=True)
class FleetFile:
    """The content of a fleet file."""

    name: str = field("a name for logs", "fleet")
    vehicles: tuple[FleetEntry, ...] = field("a list, with an entry each", reader=_read_list)


def read_vehicles(entry: Entry, key: str) -> str:
    """The parameter `vehicles` as text, which is how ROS can carry a count, a path or a list."""
    if isinstance(entry.value, list):
        _read_list(entry, key)
        return json.dumps(entry.plain())
    text = str(convert(str, Rule(""), entry, key))
    if text.startswith("[") or Path(text).suffix.lower() in (".yaml", ".yml"):
        return text
    try:
        return str(convert(int, Rule("", "", 1, MAX_VEHICLES), entry, key))
    except InputError as error:
        refuse_other_format(expand_home(Path(text)))
        raise InputError(f"{error}; or name a .yaml file that lists them") from None


def load_fleet_entries(vehicles: str) -> tuple[tuple[FleetEntry, ...], Path]:
    """The entries for a count, list or path, and the folder to look in first for their files.

    A count of 1 gives no entries, since one vehicle is no fleet.
    """
    if vehicles.isdecimal():
        return (FleetEntry(),) * int(vehicles) * (int(vehicles) > 1), Path()
    if vehicles.startswith("["):
        return _read_list(parse(vehicles, "parameter", numbered=False), "vehicles"), Path()
    entries = read(FleetFile, read_merged("fleet", vehicles)).vehicles
    return entries, locate("fleet", vehicles).parent
