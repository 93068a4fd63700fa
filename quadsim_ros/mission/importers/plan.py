"""QGroundControl's .plan, and the .mission files that came before it."""

import json
import math
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from quadsim_ros.errors import InputError
from quadsim_ros.formats.text import read_text
from quadsim_ros.mission.importers.geodesy import Home
from quadsim_ros.mission.importers.interpreter import DEFAULT_SPEED, interpret
from quadsim_ros.mission.importers.items import Item, is_given
from quadsim_ros.mission.importers.itinerary import Itinerary, Refusal, refusals_at, within
from quadsim_ros.specs.mission import SPEEDS, Programme

_PX4 = 12  # MAV_AUTOPILOT
_WINGED = (1, 19, 20, 21, 22, 23, 24, 25)  # MAV_TYPE
_UNFLYABLE = {
    "structurescan": "a structure scan holds no waypoints in the file, as QGroundControl works "
    "them out on upload; use a survey, a corridor scan or plain waypoints",
    "fwlandingpattern": "a fixed-wing landing pattern is not for a multirotor; use a Land item",
    "vtollandingpattern": "a VTOL landing pattern is not for a multirotor; use a Land item",
}


def read_plan(path: Path) -> Programme:
    """Import a plan's mission items, with surveys written out. Its geofence is skipped."""
    document: dict[str, Any] = _parse(path)
    mission = document.get("mission", document)
    if not isinstance(mission, dict) or not isinstance(mission.get("items"), list):
        raise InputError(f'{path}: not a QGroundControl plan: it has no list "mission.items"')
    with refusals_at(f"{path}: plannedHomePosition"):
        home = _home(mission.get("plannedHomePosition"))
    with refusals_at(path):
        speed = _number("hoverSpeed", mission.get("hoverSpeed"))
        speed = within("hoverSpeed", speed, SPEEDS, "m/s") if is_given(speed) else DEFAULT_SPEED
    flight = Itinerary(path, speed)
    for part, newest in ((document, 2 if mission is document else 1), (mission, 2)):
        if isinstance(version := part.get("version"), float) and version > newest:
            raise InputError(
                f"{path}: version {version:g} is newer than this release reads, which is {newest}"
            )
    if mission.get("vehicleType") in _WINGED:
        flight.note("the plan was made for a winged aircraft, and is flown as a multirotor")
    fence = document.get("geoFence")
    if isinstance(fence, dict) and any(map(fence.get, ("circles", "polygons", "polygon"))):
        flight.note("the plan's geofence is skipped")
    older = mission.get("complexItems")
    items = _items(path, mission["items"] + (older if isinstance(older, list) else []))
    return interpret(items, home, flight, zero_is_north=mission.get("firmwareType") == _PX4)


def _parse(path: Path) -> Any:
    try:
        with refusals_at(path):
            return json.loads(read_text(path), parse_int=float, object_pairs_hook=_each_key_once)
    except json.JSONDecodeError as error:
        raise InputError(
            f"{path}:{error.lineno}: not valid JSON ({error.msg}); save the plan again"
        ) from None
    except RecursionError:
        raise InputError(f"{path}: not a QGroundControl plan: it is nested too deeply") from None


def _each_key_once(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(members := dict(pairs)) < len(pairs):
        [(key, _)] = Counter(key for key, _ in pairs).most_common(1)
        raise Refusal(f'"{key[:60]}" is given twice in one object; keep one')
    return members


def _home(written: Any) -> Home | None:
    if isinstance(written, dict):
        written = written.get("coordinate")
    if written is None:
        return None
    latitude, longitude, altitude = _numbers("the position", written, 3)
    is_set = is_given(latitude) or is_given(longitude)
    return Home(latitude, longitude, altitude) if is_set else None


def _items(path: Path, entries: list[Any]) -> list[Item]:
    """Numbered as QGroundControl shows them, where a survey takes a number for each waypoint."""
    items: list[Item] = []
    try:
        for entry in entries:
            for simple in _simple_entries(entry):
                items.append(_item(path, simple, _next_number(items)))
    except Refusal as refusal:
        raise InputError(f"{path}: item {_next_number(items)}: {refusal}") from None
    return items


def _next_number(items: list[Item]) -> int:
    return items[-1].number + 1 if items else 1


def _simple_entries(entry: Any) -> Iterator[Any]:
    if not isinstance(entry, dict) or entry.get("type") != "ComplexItem":
        yield entry
        return
    kind = str(entry.get("complexItemType", "complex item"))
    transects = entry.get("TransectStyleComplexItem")
    inner = transects.get("Items") if isinstance(transects, dict) else None
    if not inner or not isinstance(inner, list):
        stale = f"this {kind} holds no waypoints; save the plan again in a current QGroundControl"
        raise Refusal(_UNFLYABLE.get(kind.lower(), stale))
    yield from inner


def _item(path: Path, entry: Any, position: int) -> Item:
    if not isinstance(entry, dict):
        raise Refusal('expected an object with "command", "frame" and "params"')
    written = entry.get("params", [entry.get(f"param{n}") for n in range(1, 5)])
    if "coordinate" in entry and isinstance(written, list) and len(written) != 7:
        values = _numbers("params", written, 4) + _numbers("coordinate", entry["coordinate"], 3)
    else:
        values = _numbers("params", written, 7)
    number = _whole("doJumpId", entry.get("doJumpId", entry.get("id", position)))
    command, frame = (_whole(key, entry.get(key)) for key in ("command", "frame"))
    return Item(f"{path}: item {number}", number, command, frame, values[:4], *values[4:])


def _numbers(name: str, written: Any, count: int) -> tuple[float, ...]:
    if not isinstance(written, list) or len(written) != count:
        raise Refusal(f"{name} must be a list of {count} numbers")
    return tuple(_number(name, value) for value in written)


def _number(name: str, written: Any) -> float:
    try:
        return math.nan if written is None else float(written)
    except (TypeError, ValueError):
        raise Refusal(f"{name}: expected a number, got {json.dumps(written)[:40]}") from None


def _whole(name: str, written: Any) -> int:
    return int(within(name, _number(name, written), (0, 1e6)))
