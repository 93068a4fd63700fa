"""A ground station's plan as a firmware gets it: its own items, with only what they lack."""

import math
from dataclasses import replace

from quadsim_ros.firmware.dialect import Dialect
from quadsim_ros.firmware.earth import Earth
from quadsim_ros.formats.schema import Vector
from quadsim_ros.mission.importers.interpreter import SEA_LEVEL_FRAMES
from quadsim_ros.mission.importers.items import (
    ABOVE_HOME,
    LANDINGS,
    NO_PLACE,
    ROUNDS_FOR_EVER,
    WITH_A_PLACE,
    Command,
    Item,
    is_given,
)
from quadsim_ros.specs.mission import Land, Programme, TakeOff
from quadsim_ros.specs.world import Origin

_ADDED = -1  # the number of an item that the file does not have, so that no jump leads to it
_NO_PARAMS = (0.0, 0.0, 0.0, math.nan)


class PlanItems:
    """The `items` of a plan that is flown from `start`, with `notices` of what was changed.

    `speed` replaces the plan's speeds.
    """

    def __init__(
        self,
        programme: Programme,
        dialect: Dialect,
        origin: Origin,
        start: Vector,
        speed: float | None,
    ) -> None:
        self._programme, self._dialect = programme, dialect
        self._earth = Earth(dialect, origin.geodetic)
        self._first_height = next(s for s in programme.steps if isinstance(s, TakeOff)).altitude
        self.notices: dict[str, None] = {}
        self.items = [self._with_an_end(item) for item in programme.items]
        if programme.home and (programme.home != origin or any(programme.offset)):
            self._move(programme.home, origin)
        self._add_ends()
        if speed:
            self._set_speed(speed)
        if not dialect.takes_zero_for_here:
            self._fill_places(start)

    def _with_an_end(self, item: Item) -> Item:
        target, count = item.params[:2]
        if item.command not in (Command.JUMP, Command.JUMP_TO_TAG) or count >= 0:
            return item
        if item.command == Command.JUMP and target > item.number:
            return item
        notice = f"item {item.number} repeats for ever; its loop is flown {ROUNDS_FOR_EVER} times"
        self.notices[notice] = None
        return replace(item, params=(target, ROUNDS_FOR_EVER - 1, *item.params[2:]))

    def _move(self, home: Origin, origin: Origin) -> None:
        there = Earth(self._dialect, home.geodetic, (*self._programme.offset, 0.0))
        for index, item in enumerate(self.items):
            if item.frame != NO_PLACE and item.has_place:
                north, east = self._earth.degrees(*there.metres(item.latitude, item.longitude))
                item = replace(item, latitude=north, longitude=east)
            if item.frame in SEA_LEVEL_FRAMES and is_given(item.altitude):
                item = replace(item, altitude=item.altitude + origin.altitude - home.altitude)
            self.items[index] = item

    def _add_ends(self) -> None:
        name, steps = self._dialect.name, self._programme.steps
        flown = [item for item in self.items if item.command in {*WITH_A_PLACE, *LANDINGS}]
        landing = next((n for n, item in enumerate(flown) if item.command in LANDINGS), None)
        if landing is None:
            if self._programme.ends:
                self.items.append(self._added(Command.LAND, ABOVE_HOME, _NO_PARAMS))
                self.notices["a landing was added at the last point"] = None
        elif rest := flown[landing + 1 :]:
            if any(isinstance(step, Land) for step in steps[:-1]):
                raise rest[0].error(
                    f"{name} ends a mission with its landing; fly the rest as another"
                )
            self.notices[f"the flight ends with item {flown[landing].number}"] = None
        takes_off = flown and flown[0].command == Command.TAKE_OFF
        if self._dialect.takes_off_by_command and not takes_off:
            height = self._first_height
            self.items.insert(0, self._added(Command.TAKE_OFF, ABOVE_HOME, _NO_PARAMS, height))
            self.notices[f"a take-off to {height:g} m was added, as {name} needs one"] = None

    def _set_speed(self, speed: float) -> None:
        change, after = (1.0, speed, -1.0, 0.0), 0  # over the ground, with the throttle left alone
        for index, item in enumerate(self.items):
            if item.command == Command.CHANGE_SPEED and item.params[0] in (0, 1):
                self.items[index] = replace(item, params=change)
            elif item.command == Command.TAKE_OFF:  # at whose end a firmware would forget it
                after = after or index + 1
        self.items.insert(after, self._added(Command.CHANGE_SPEED, NO_PLACE, change))

    def _fill_places(self, start: Vector) -> None:
        """Mission Planner leaves a place or a height at zero for "as now"."""
        north, east = self._earth.degrees(*start[:2])
        frame, height = ABOVE_HOME, self._first_height
        for index, item in enumerate(self.items):
            if item.command not in WITH_A_PLACE:
                continue
            if item.has_place:
                north, east = item.latitude, item.longitude
            if is_given(item.altitude):
                frame, height = item.frame, item.altitude
            elif item.command != Command.LAND:
                item = replace(item, frame=frame, altitude=height)
            self.items[index] = replace(item, latitude=north, longitude=east)

    def _added(
        self, command: Command, frame: int, params: tuple[float, ...], height: float = 0.0
    ) -> Item:
        where = f"{self._programme.name}: the added {command.name.lower().replace('_', ' ')}"
        return Item(where, _ADDED, command, frame, params, 0.0, 0.0, height)
