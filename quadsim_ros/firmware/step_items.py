"""Writes the steps of our missions as MAVLink mission items."""

import math
from collections.abc import Sequence

from quadsim_ros.errors import InputError
from quadsim_ros.firmware.dialect import Dialect
from quadsim_ros.firmware.earth import Earth
from quadsim_ros.formats.schema import Vector
from quadsim_ros.maths.quaternions import wrapped
from quadsim_ros.mission.importers.items import ABOVE_HOME, NO_PLACE, Command, Item
from quadsim_ros.specs import mission as spec
from quadsim_ros.specs.mission import Programme, Step, unrolled

_STOP = 0.2  # s: a firmware stops at a waypoint only if it must wait there
_LONGEST_TURN = math.radians(120)  # at once, since a firmware takes the shorter way
_ORBIT_CORNERS = 16  # in a turn
_GROUND_SPEED = 1  # the kind, in a change of speed
_SAME_PLACE, _SAME_YAW = 0.05, 1e-3  # m, rad


class StepItems:
    """The `items` of a programme that is flown from `start` and `yaw`, with `notices` on them."""

    def __init__(
        self,
        programme: Programme,
        dialect: Dialect,
        earth: Earth,
        start: Vector,
        yaw: float,
        by_compass: bool,
    ) -> None:
        self._by_compass = by_compass
        self._programme, self._dialect, self._earth, self._start = programme, dialect, earth, start
        self.items: list[Item] = []
        self.notices: dict[str, None] = {}  # in order, and each once
        self._place, self._yaw, self._speed = start, yaw, 0.0
        self._is_airborne = self._has_landed = False
        self._highest = -math.inf  # m above the start, of the items so far
        for number, step in enumerate(unrolled(programme.steps), 1):
            self._where = f"{programme.name}: step {number} ({step.keyword})"
            if self._has_landed:
                raise self._refusal("ends a mission with its landing; fly the rest as another")
            self._write(step)
            if isinstance(step, spec.Hold) and step.duration is None:
                break

    def _write(self, step: Step) -> None:
        x, y, z = self._place
        match step:
            case spec.TakeOff() if not self._is_airborne:
                self._take_off(step.altitude)
            case spec.TakeOff():
                self._travel([(x, y, step.altitude)], step.speed)
            case spec.GoTo():
                yaw = () if step.yaw_deg is None else (step.yaw_deg,)
                self._travel(
                    [(*step.position, *yaw)], step.speed, self._programme.faces_along(step)
                )
            case spec.Waypoints():
                if isinstance(step, spec.SmoothPath):
                    self.notices["a path's waypoints are joined as the firmware joins them"] = None
                self._travel(step.waypoints, step.speed, self._programme.faces_along(step))
            case spec.Orbit():
                self._orbit(step)
            case spec.Trajectory():
                raise self._refusal("flies waypoints, and no timed trajectory")
            case spec.Land(onto=str()):
                raise self._refusal("lands in place, and not onto an obstacle")
            case spec.Hold() | spec.Yaw() | spec.Return() | spec.Land() if not self._is_airborne:
                raise self._refusal("cannot do that on the ground; take off first")
            case spec.Return():
                height = max(z, step.altitude or 0.0)
                way = [(x, y, height)] * (height > z) + [(*self._start[:2], height)]
                self._travel(way, step.speed, self._programme.faces_along(step))
            case spec.Hold(duration=None):
                self._add(Command.LOITER_UNLIMITED, place=self._place)
            case spec.Hold(duration=float(duration)):
                self._wait(duration)
            case spec.Yaw():
                self._turn(step.turn_from(self._yaw), step.rate_deg)
            case spec.Land():
                self._add(Command.LAND, place=(x, y, self._start[2]))
                self._has_landed = True
            case _:
                raise self._refusal("has no mission item for it")

    def _refusal(self, reason: str) -> InputError:
        return InputError(f"{self._where}: {self._dialect.name} {reason}")

    def _take_off(self, altitude: float) -> None:
        self._place, self._is_airborne = (*self._place[:2], altitude), True
        self._add(Command.TAKE_OFF, place=self._place)

    def _travel(
        self, waypoints: Sequence[Sequence[float]], speed: float | None, faces_along: bool = False
    ) -> None:
        """Through waypoints, each perhaps with a yaw in degrees, to a stop at the last."""
        if not self._is_airborne:
            self._take_off(waypoints[0][2])
        if (speed := speed or self._programme.speed) != self._speed:
            self._speed = speed
            self._add(Command.CHANGE_SPEED, _GROUND_SPEED, speed, -1)
        for x, y, z, *yaw in waypoints:
            east, north = x - self._place[0], y - self._place[1]
            if yaw:
                self._face(math.radians(yaw[0]))
            elif faces_along and math.hypot(east, north) > _SAME_PLACE:
                self._face(math.atan2(north, east))
            self._place = x, y, z
            self._add(Command.WAYPOINT, place=self._place)
        if not self._dialect.turns_by_condition:
            self.items.pop()  # its wait is a waypoint too
        self._wait(_STOP)

    def _orbit(self, step: spec.Orbit) -> None:
        self.notices[f"an orbit is flown as {_ORBIT_CORNERS} waypoints to the turn"] = None
        x, y, z = step.centre
        first = math.atan2(self._place[1] - y, self._place[0] - x)
        sweep = math.tau * step.turns * (1 if step.direction == "ccw" else -1)
        count, corners = math.ceil(_ORBIT_CORNERS * step.turns), []
        for bearing in (first + sweep * index / count for index in range(count + 1)):
            place = x + step.radius * math.cos(bearing), y + step.radius * math.sin(bearing), z
            corners.append((*place, *[math.degrees(bearing + math.pi)] * step.face_centre))
        self._travel(corners, step.speed, self._programme.faces_along(step))

    def _turn(self, angle: float, rate_deg: float) -> None:
        parts = math.ceil(abs(angle) / _LONGEST_TURN)
        for _ in range(parts):
            self._face(self._yaw + angle / parts, rate_deg)
            # A condition does not hold up the next waypoint, while a waypoint's heading does.
            lasts = math.degrees(abs(angle)) / parts / rate_deg * self._dialect.turns_by_condition
            self._wait(lasts + _STOP)

    def _face(self, yaw: float, rate_deg: float = spec.Yaw.rate_deg) -> None:
        turn, self._yaw = wrapped(yaw - self._yaw), yaw
        if abs(turn) < _SAME_YAW:
            return
        dialect = self._dialect
        if self._by_compass and self._highest <= dialect.turns_above:
            notice = f"{dialect.name} does not turn until it has climbed {dialect.turns_above:g} m"
            self.notices[f"{notice}, where it aligns its compass"] = None
        if dialect.turns_by_condition:
            self._add(Command.CONDITION_YAW, self._compass, rate_deg, -math.copysign(1, turn), 0)

    def _wait(self, duration: float) -> None:
        if self._dialect.turns_by_condition:  # a waypoint's own wait is in whole seconds
            self._add(Command.DELAY, max(duration, _STOP), -1, -1, -1)
        else:
            self._add(Command.WAYPOINT, duration, place=self._place)

    @property
    def _compass(self) -> float:
        return (90 - math.degrees(self._yaw)) % 360

    def _add(self, command: Command, *params: float, place: Vector | None = None) -> None:
        values, frame, position = [*params, 0.0, 0.0, 0.0, 0.0][:4], NO_PLACE, (0.0, 0.0, 0.0)
        if place:
            # A firmware takes a height of zero for the present one.
            height = place[2] - self._start[2] or 0.01
            frame, position = ABOVE_HOME, (*self._earth.degrees(*place[:2]), height)
            values[3] = 0.0 if self._dialect.turns_by_condition else self._compass
        number, self._highest = len(self.items) + 1, max(self._highest, position[2])
        self.items.append(Item(self._where, number, command, frame, tuple(values), *position))
