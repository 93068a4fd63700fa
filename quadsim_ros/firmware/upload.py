"""MAVLink's mission protocol, from the side that sends."""

import functools
import math
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from pymavlink.dialects.v20 import common as mavlink

from quadsim_ros.firmware.connection import Connection, Task
from quadsim_ros.firmware.dialect import Dialect
from quadsim_ros.mission.importers.items import NO_PLACE, SKIPPED, WITH_A_PLACE, Command, Item

_ANSWERS = ("MISSION_REQUEST", "MISSION_REQUEST_INT", "MISSION_ACK")
_HOME = Item("home", -2, Command.WAYPOINT, 0, (0.0,) * 4, 0.0, 0.0, 0.0)  # it puts in its own


class MissionError(Exception):
    """The firmware will not fly the mission. The message says why."""


def upload(
    connection: Connection, dialect: Dialect, items: list[Item], warn: Callable[[str], None]
) -> Task[list[Item]]:
    """Returns the items as the firmware numbers them. Raises MissionError.

    Commands that it refuses are left out if they do not move the vehicle, as a camera's.
    """
    items = [_HOME] * dialect.starts_with_home + items
    while refusal := (yield from _offer(connection, dialect, items)):
        item, result = refusal
        known = mavlink.enums["MAV_MISSION_RESULT"].get(result)
        reason = known.name.removeprefix("MAV_MISSION_").lower() if known else f"error {result}"
        if item is None:
            raise MissionError(f"{dialect.name} refuses a mission of {len(items)} items: {reason}")
        refused = f"{item.where}: {dialect.name} refuses command {item.command} ({reason})"
        if item.command not in SKIPPED:
            raise MissionError(refused)
        warn(f"{refused}; it does not move the vehicle, so the mission is flown without it")
        items = [each for each in items if each.command != item.command]
    return items


def _offer(
    connection: Connection, dialect: Dialect, items: list[Item]
) -> Task[tuple[Item | None, int] | None]:
    """None if it takes them. Or else the item that it refuses, if one, and its result."""
    send = functools.partial(connection.mavlink.mission_count_send, *connection.target, len(items))
    item = None
    while answer := (yield from connection.ask(send, functools.partial(_is_answer, len(items)))):
        if answer.get_type() == "MISSION_ACK":
            return None if answer.type == mavlink.MAV_MISSION_ACCEPTED else (item, answer.type)
        item = items[answer.seq]
        fields = _fields(_with_jump_target(item, items), dialect)
        send = functools.partial(
            connection.mavlink.mission_item_int_send, *connection.target, answer.seq, *fields
        )
    raise MissionError(f"{dialect.name} does not answer as the mission is uploaded")


def _is_answer(count: int, message: Any) -> bool:
    if (kind := message.get_type()) == "MISSION_ACK":  # that one is for an item sent twice
        return bool(message.type != mavlink.MAV_MISSION_INVALID_SEQUENCE)
    return kind in _ANSWERS and message.seq < count


def _with_jump_target(item: Item, items: list[Item]) -> Item:
    """A file's numbers are not the firmware's. A target that was left out stands for the next."""
    if item.command != Command.JUMP:
        return item
    later = (index for index, each in enumerate(items) if each.number >= item.params[0])
    return replace(item, params=(next(later, len(items) - 1), *item.params[1:]))


def _fields(item: Item, dialect: Dialect) -> list[float]:
    """Of MISSION_ITEM_INT, after its number."""
    frame, values = item.frame, [*item.params, item.latitude, item.longitude, item.altitude]
    if dialect.takes_zero_for_here:
        values = [0.0 if math.isnan(value) else value for value in values]
    elif not item.has_place and item.command not in WITH_A_PLACE:
        frame = NO_PLACE  # Mission Planner gives every item a global frame, which PX4 refuses
    factor = 1 if frame == NO_PLACE else 1e7
    x, y = (0 if math.isnan(value) else round(value * factor) for value in values[4:6])
    return [frame, item.command, 0, 1, *values[:4], x, y, values[6]]
