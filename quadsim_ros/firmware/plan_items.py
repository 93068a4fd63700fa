"""A ground station's plan as a firmware gets it: its own items, with only what they lack."""

import math
from dataclasses import replace

from quadsim_ros.firmware.dialect import Dialect
from quadsim_ros.firmware.earth import Earth
from quadsim_ros.mission.importers.interpreter import SEA_LEVEL_FRAMES
from quadsim_ros.mission.importers.items import (
    ABOVE_HOME,
    LANDINGS,
    NO_PLACE,
    WITH_A_PLACE,
    Command,
    Item,
)
from quadsim_ros.specs.mission import Programme, TakeOff
from quadsim_ros.specs.world import Origin

_ADDED = -1  # the number of an item that the file does not have, so that no jump leads to it
_NO_PARAMS = (0.0, 0.0, 0.0, math.nan)


def plan_items(
    programme: Programme, dialect: Dialect, origin: Origin, speed: float | None
) -> tuple[list[Item], list[str]]:
    """The items, and a notice of each that was added. `speed` replaces the plan's speeds."""
    items: list[Item] = list(programme.items)
    notices, home = [], programme.home
    if home and (home != origin or any(programme.offset)):
        there = Earth(dialect, home.geodetic, (*programme.offset, 0.0))
        here, rise = Earth(dialect, origin.geodetic), origin.altitude - home.altitude
        items = [_moved(item, there, here, rise) for item in items]
    flown = [item for item in items if item.command in WITH_A_PLACE or item.command in LANDINGS]

    def added(command: Command, frame: int, params: tuple[float, ...], height: float = 0) -> Item:
        where = f"{programme.name}: the added {command.name.lower().replace('_', ' ')}"
        return Item(where, _ADDED, command, frame, params, 0.0, 0.0, height)

    if dialect.takes_off_by_command and not (flown and flown[0].command == Command.TAKE_OFF):
        climb = next(step for step in programme.steps if isinstance(step, TakeOff))
        items.insert(0, added(Command.TAKE_OFF, ABOVE_HOME, _NO_PARAMS, climb.altitude))
        notices.append(f"a take-off to {climb.altitude:g} m was added, as {dialect.name} needs one")
    if speed:
        change = (1.0, speed, -1.0, 0.0)  # over the ground, with the throttle left alone
        items = [replace(i, params=change) if _sets_speed(i) else i for i in items]
        # After the take-off, at whose end a firmware would forget it.
        after = next((n + 1 for n, i in enumerate(items) if i.command == Command.TAKE_OFF), 0)
        items.insert(after, added(Command.CHANGE_SPEED, NO_PLACE, change))
    if programme.ends and not (flown and flown[-1].command in LANDINGS):
        last = next((item for item in reversed(flown) if item.has_place), None)
        landing = added(Command.LAND, ABOVE_HOME, _NO_PARAMS)
        if last:
            landing = replace(landing, latitude=last.latitude, longitude=last.longitude)
        items.append(landing)
        notices.append("a landing was added at the last point")
    return items, notices


def _sets_speed(item: Item) -> bool:
    return item.command == Command.CHANGE_SPEED and item.params[0] in (0, 1)


def _moved(item: Item, there: Earth, here: Earth, rise: float) -> Item:
    if item.frame == NO_PLACE or not item.has_place:
        return item
    latitude, longitude = here.degrees(*there.metres(item.latitude, item.longitude))
    altitude = item.altitude + rise * (item.frame in SEA_LEVEL_FRAMES)
    return replace(item, latitude=latitude, longitude=longitude, altitude=altitude)
