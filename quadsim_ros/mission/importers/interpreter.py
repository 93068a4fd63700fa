"""Flies MAVLink mission items as a multirotor's autopilot would."""

import cmath
import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Literal

from quadsim_ros.formats.limits import MAX_RANGE
from quadsim_ros.formats.schema import Vector
from quadsim_ros.mission.importers.geodesy import Home
from quadsim_ros.mission.importers.items import (
    REFUSED,
    SKIPPED,
    WITH_A_PLACE,
    Command,
    Item,
    in_flight_order,
    is_given,
)
from quadsim_ros.mission.importers.itinerary import (
    LOW_HEIGHT,
    Itinerary,
    Refusal,
    from_compass,
    refusals_at,
    within,
)
from quadsim_ros.specs.mission import ANGLES, SPEEDS, Heading, Programme, Yaw

DEFAULT_SPEED = 5.0  # m/s
SEA_LEVEL_FRAMES = (0, 5)
_GLOBAL_FRAMES = (*SEA_LEVEL_FRAMES, 3, 6, 10, 11)  # then above home, and above the terrain
_HEIGHT_IF_NONE = 2.5  # m
_ARC_STEP = 5.0  # degrees between the waypoints of an arc
_ORBIT_FACINGS: dict[float, Heading] = {1: "keep", 2: "keep", 3: "along", 4: "keep"}


def interpret(
    items: Sequence[Item], home: Home | None, flight: Itinerary, zero_is_north: bool = False
) -> Programme:
    """Turn mission items into a programme. Without a home, the first item's place is taken.

    `zero_is_north` is false where a file holds 0 for every heading that was left alone.
    """
    home = home or _first_place(items, flight)
    flight.home = home.origin if home else None
    interpreter = _Interpreter(flight, home or Home(0.0, 0.0), zero_is_north)
    for item in in_flight_order(items, flight):
        if interpreter.ended_by is None or item.command in SKIPPED:
            try:
                interpreter.follow(item)
            except Refusal as refusal:  # not `refusals_at`, which would slow every item
                raise item.error(str(refusal)) from None
        else:
            flight.note(f"the flight ends with item {interpreter.ended_by}; the rest is not flown")
    return replace(flight.finish(), items=tuple(items))


def _first_place(items: Sequence[Item], flight: Itinerary) -> Home | None:
    for item in items:
        if item.command in WITH_A_PLACE and item.has_place:
            flight.note(f"the file gives no home, so home is on the ground at item {item.number}")
            with refusals_at(item.where):
                return Home(item.latitude, item.longitude)
    return None


class _Interpreter:
    def __init__(self, flight: Itinerary, home: Home, zero_is_north: bool) -> None:
        self.ended_by: int | None = None
        self._flight, self._home, self._zero_is_north = flight, home, zero_is_north
        self._last = (home.latitude, home.longitude)
        self._actions: dict[int, Callable[[Item], None]] = {
            Command.WAYPOINT: self._waypoint,
            Command.SPLINE_WAYPOINT: self._spline_waypoint,
            Command.LOITER_TIME: self._waypoint,
            Command.LOITER_UNLIMITED: self._loiter_unlimited,
            Command.LOITER_TURNS: self._loiter_turns,
            Command.LOITER_TO_ALTITUDE: self._loiter_to_altitude,
            Command.RETURN: self._return,
            Command.LAND: self._land,
            Command.TAKE_OFF: self._take_off,
            Command.DELAY: self._delay,
            Command.CONDITION_DELAY: self._delay,
            Command.CONDITION_ALTITUDE: self._change_altitude,
            Command.CONDITION_YAW: self._yaw,
            Command.CHANGE_SPEED: self._change_speed,
            Command.ORBIT: self._orbit,
            Command.ARC_WAYPOINT: self._arc_waypoint,
            Command.PAYLOAD_PLACE: self._place_payload,
            Command.CHANGE_ALTITUDE: self._set_altitude,
            Command.REPOSITION: self._reposition,
            Command.TERMINATION: self._terminate,
            Command.PARACHUTE: self._terminate,
        }

    def follow(self, item: Item) -> None:
        if item.command in self._actions:
            self._actions[item.command](item)
        elif item.command in SKIPPED:
            self._flight.note(f"{SKIPPED[item.command]} commands are skipped")
        else:
            reason = REFUSED.get(item.command, "is not one that can be flown here")
            raise Refusal(
                f"command {item.command} {reason}; allowed: take-off, waypoint, loiter, delay, "
                "yaw, speed, altitude, payload place, jump, return and land"
            )

    def _take_off(self, item: Item) -> None:
        place = self._place(item)
        if not self._flight.airborne:
            self._flight.take_off(place[2])
        self._flight.line_up(place, self._heading(item))

    def _waypoint(self, item: Item) -> None:
        self._flight.fly_to(self._place(item), self._heading(item))
        self._flight.hold(_or(item.params[0], 0.0))

    def _spline_waypoint(self, item: Item) -> None:
        self._flight.note("spline waypoints are joined by straight legs with rounded corners")
        self._waypoint(item)

    def _loiter_unlimited(self, item: Item) -> None:
        self._flight.fly_to(self._place(item), self._heading(item))
        self._flight.note(f"item {item.number} loiters until the flight is stopped")
        self._flight.hold_for_ever()
        self.ended_by = item.number

    def _loiter_turns(self, item: Item) -> None:
        turns = within("the number of turns", _or(item.params[0], 0.0), (0, 1000))
        radius = within("the radius", _or(item.params[2], 0.0), (-1e4, 1e4), "m")
        centre = self._place(item)
        if abs(radius) >= 0.05 and turns >= 0.01:
            self._flight.orbit(centre, radius, turns)
        else:
            self._flight.fly_to(centre)
            self._flight.turn(Yaw(by_deg=-360 * turns))

    def _orbit(self, item: Item) -> None:
        radius, speed, facing, angle = item.params
        within("the radius", abs(radius), (0.05, 1e4), "m")
        turns = within("the angle", _or(angle, 0.0), (0, 1000 * math.tau), "rad") / math.tau
        if turns < 0.01:
            self._flight.note(f"item {item.number} orbits for ever; it is flown once round")
        self._flight.orbit(
            self._place(item),
            radius,
            turns if turns >= 0.01 else 1.0,
            within("the speed", abs(speed), SPEEDS, "m/s") if is_given(speed) else None,
            _ORBIT_FACINGS.get(facing) or "centre",
        )

    def _arc_waypoint(self, item: Item) -> None:
        angle = within("the arc's angle", _or(item.params[0], 0.0), (-359, 359), "degrees")
        end = self._place(item)
        self._flight.ensure_airborne(end[2])
        x, y, z = self._flight.place
        chord, sweep = complex(end[0] - x, end[1] - y), -1j * math.radians(angle)
        count = math.ceil(abs(angle) / _ARC_STEP)
        for share in (index / count for index in range(1, count)):
            way = chord * (cmath.exp(sweep * share) - 1) / (cmath.exp(sweep) - 1)
            self._flight.fly_to((x + way.real, y + way.imag, z + share * (end[2] - z)))
        self._flight.fly_to(end)

    def _place_payload(self, item: Item) -> None:
        most = within("the largest descent", abs(_or(item.params[0], 0.0)), (0, MAX_RANGE), "m")
        self._flight.note("a payload is placed by a descent and a climb, but no mass is released")
        self._flight.fly_to(self._place(item))
        self._flight.place_payload(most or math.inf)

    def _reposition(self, item: Item) -> None:
        if item.params[0] > 0:
            self._flight.set_speed(item.params[0])
        if is_given(item.params[3]):  # ground stations write it in degrees or in radians
            self._flight.note("the heading of a reposition is skipped")
        self._flight.fly_to(self._place(item))

    def _terminate(self, item: Item) -> None:
        """These two also arm and disarm the device, which changes no flight."""
        if item.params[0] > (1.5 if item.command == Command.PARACHUTE else 0.5):
            raise Refusal(
                f"command {item.command} ends the flight by cutting the motors or with a "
                "parachute; use a Land item"
            )
        self._flight.note("parachute and flight-termination settings are skipped")

    def _set_altitude(self, item: Item) -> None:
        altitude, frame = item.params[:2]
        # Ground stations leave the second parameter at 0, and put the frame in the item's own.
        in_item = not is_given(frame) and item.frame in _GLOBAL_FRAMES
        frame = item.frame if in_item else within("the frame", _or(frame, 0.0), (0, 255))
        self._change_altitude(replace(item, altitude=altitude, frame=int(frame)))

    def _loiter_to_altitude(self, item: Item) -> None:
        x, y, z = self._place(item)
        self._flight.ensure_airborne(z)
        self._flight.fly_to((x, y, self._flight.place[2]))
        self._flight.fly_to((x, y, z))

    def _change_altitude(self, item: Item) -> None:
        self._flight.fly_to((*self._flight.place[:2], self._height(item)))

    def _return(self, item: Item) -> None:
        self._flight.return_home()
        self.ended_by = item.number

    def _land(self, item: Item) -> None:
        spot, flight = self._east_north(item), self._flight
        if flight.airborne or math.dist(spot, flight.place[:2]) > 1.0:
            flight.line_up((*spot, flight.place[2] or _HEIGHT_IF_NONE), self._heading(item))
            flight.land()

    def _delay(self, item: Item) -> None:
        if item.command == Command.DELAY and item.params[0] == -1:
            self._flight.note(f"item {item.number} waits for a time of day, and is skipped")
        else:
            self._flight.hold(_or(item.params[0], 0.0))

    def _yaw(self, item: Item) -> None:
        angle, rate, way, relative = (_or(value, 0.0) for value in item.params)
        within("the angle", angle, ANGLES, "degrees")
        rate = min(max(rate, 0.1), 180.0) if rate > 0 else Yaw.rate_deg
        if relative:
            turn = Yaw(by_deg=angle if way < 0 else -angle, rate_deg=rate)
        else:
            direction: Literal["shorter", "ccw", "cw"]
            direction = "cw" if way > 0 else "ccw" if way < 0 else "shorter"
            turn = Yaw(to_deg=from_compass(angle), direction=direction, rate_deg=rate)
        self._flight.turn(turn, for_next_leg=True)

    def _change_speed(self, item: Item) -> None:
        kind, speed = item.params[:2]
        if kind in (2, 3):
            self._flight.note("changes to the speed of climb or descent are skipped")
        elif speed == -2:
            self._flight.set_speed(self._flight.default_speed)
        elif is_given(speed) and speed != -1:
            self._flight.set_speed(speed)

    def _heading(self, item: Item) -> float | None:
        heading = item.params[3]
        # In a timed loiter, 0 and 1 say where a fixed-wing aircraft leaves its circle.
        is_a_flag = item.command == Command.LOITER_TIME and heading in (0, 1)
        if is_a_flag or math.isnan(heading) or (heading == 0 and not self._zero_is_north):
            return None
        return from_compass(within("the heading", heading, ANGLES, "degrees"))

    def _place(self, item: Item) -> Vector:
        return (*self._east_north(item), self._height(item))

    def _east_north(self, item: Item) -> tuple[float, float]:
        if not item.has_place:
            return self._flight.place[:2]
        _check_frame(item)
        latitude, longitude = self._last
        self._last = _degrees(item.latitude, latitude), _degrees(item.longitude, longitude)
        return self._home.east_north(*self._last)

    def _height(self, item: Item) -> float:
        if not is_given(item.altitude):
            return self._flight.place[2] if self._flight.airborne else _HEIGHT_IF_NONE
        _check_frame(item)
        height = item.altitude
        if item.frame in SEA_LEVEL_FRAMES:
            height = self._above_home(item.altitude)
        elif height < 0:
            raise Refusal(f"the altitude is {-height:g} m below home, and the ground here is flat")
        return within("the altitude above home", height, (0, MAX_RANGE), "m") or LOW_HEIGHT

    def _above_home(self, altitude: float) -> float:
        level = self._home.altitude
        remedy = "if it is meant as a height above home, use frame 3"
        if math.isnan(level):
            raise Refusal(f"the altitude is above sea level, but home has none; {remedy}")
        if altitude < level:
            raise Refusal(
                f"the altitude, {altitude:g} m above sea level, is {level - altitude:g} m below "
                f"home ({level:g} m); {remedy}"
            )
        return altitude - level


def _check_frame(item: Item) -> None:
    if item.frame not in _GLOBAL_FRAMES:
        raise Refusal(
            f"frame {item.frame} is not one of latitude and longitude; allowed: 0 or 5 (above sea "
            "level), 3 or 6 (above home), 10 or 11 (above the terrain)"
        )


def _degrees(given: float, last: float) -> float:
    """A lone zero means "as now", except beside the equator or the prime meridian."""
    return given if is_given(given) or (given == 0 and abs(last) < 0.5) else last


def _or(value: float, otherwise: float) -> float:
    return otherwise if math.isnan(value) else value
