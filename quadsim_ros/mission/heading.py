"""Where the nose points on the way through waypoints: at their yaws, or along the legs."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from quadsim_ros.kernel import Floats, Records
from quadsim_ros.maths.quaternions import wrapped
from quadsim_ros.mission.path import AT_REST, PathBuilder
from quadsim_ros.mission.pieces import YAW, cut
from quadsim_ros.mission.yaw_profile import (
    EASING,
    TURN_RATE,
    course_of,
    held,
    short_way,
    spread,
    with_yaw,
)

_SAME_PLACE = 1e-3  # m
_SHORTEST_LEG = 0.2  # m: shorter ones show a direction only together
_TURN_FIRST = math.radians(10)  # a smaller turn to the first leg is made on the way
_REVERSAL = math.radians(140)  # at a sharper corner a route stops, and turns on the spot
_TANGENTS_PER_SECOND, _MOST_TANGENTS = 3, 24  # on one leg of a curve


@dataclass(frozen=True)
class Travel:
    """A way through waypoints. `fly` takes a path, the places, and each leg's least duration."""

    fly: Callable[[PathBuilder, Floats, Floats], None]
    is_curved: bool
    faces_along: bool

    def through(self, path: PathBuilder, waypoints: Sequence[Sequence[float]]) -> None:
        """Extend the path through waypoints, each x, y, z in m and perhaps a yaw in degrees."""
        places = np.array([point[:3] for point in waypoints], dtype=float)
        yaws = np.radians([point[YAW] if len(point) > YAW else math.nan for point in waypoints])
        points = np.vstack([path.pose[:3], places])
        stays = np.linalg.norm(np.diff(points, axis=0), axis=1) <= _SAME_PLACE
        stops = stays & ~np.isnan(yaws)
        if self.faces_along and not self.is_curved:
            turns = short_way(np.diff(held(_courses(points))))
            stops[1:] |= (np.abs(turns) > _REVERSAL) & np.isnan(yaws[1:])
        first = 0
        for index in np.flatnonzero(stops).tolist():
            self._without_a_stop(path, places[first:index], yaws[first:index])
            first = index
            if not math.isnan(yaws[index]):
                path.turn(wrapped(yaws[index] - path.pose[YAW]), TURN_RATE)
                path.passing_times.append(path.time)
                first += 1
        self._without_a_stop(path, places[first:], yaws[first:])

    def _without_a_stop(self, path: PathBuilder, places: Floats, yaws: Floats) -> None:
        if not len(places):
            return
        legs = _Legs(path.pose, places, yaws, self)
        if not (legs.is_stated | legs.is_faced).any():
            self.fly(path, places, np.zeros(len(places)))
            return
        draft = PathBuilder(0.0, path.pose)
        self.fly(draft, places, legs.least_durations())
        curve = draft.pieces() if self.is_curved else None
        times, wanted = np.array(list(legs.headings([0.0, *draft.passing_times], curve))).T
        if legs.is_faced[0] and abs(turn := wrapped(wanted[0] - path.pose[YAW])) > _TURN_FIRST:
            path.turn(turn, TURN_RATE)

        turns = short_way(np.diff(wanted, prepend=path.pose[YAW]))
        wanted = path.pose[YAW] + np.append(0.0, np.cumsum(turns))
        times = spread(np.append(0.0, times), wanted, TURN_RATE, EASING)
        turned = times[1:][turns != 0].max(initial=0.0) + EASING
        draft.cruise(AT_REST, max(turned - draft.time, 0.0))
        path.passing_times += [path.time + passing for passing in draft.passing_times]
        pieces = draft.pieces()
        path.extend(*with_yaw(pieces["duration"], pieces["coefficients"], times, wanted))


class _Legs:
    """When each leg's turn is made.

    A turn to a stated yaw takes the whole leg that leads to it. A turn to face along a leg is
    centred on the corner before it, but follows the corner if that has a stated yaw.
    """

    def __init__(self, start: Floats, places: Floats, yaws: Floats, travel: Travel) -> None:
        points = np.vstack([start[:3], places])
        courses = _courses(points) if travel.faces_along else np.full(len(places), math.nan)
        lengths = np.linalg.norm(np.diff(points, axis=0), axis=1)
        self.is_stated = ~np.isnan(yaws)
        self.is_faced = ~self.is_stated & ~np.isnan(courses) & (lengths > _SAME_PLACE)
        self._is_long = lengths >= _SHORTEST_LEG
        self._first = courses[0] if self.is_faced[0] else start[YAW]
        goals = held(np.append(self._first, np.where(self.is_faced, courses, yaws)))
        turns = short_way(np.diff(goals))
        self._goals, self._needed = goals[1:], np.abs(turns) / TURN_RATE
        if travel.is_curved:  # the turn then starts from a tangent, which is not yet known
            self._needed[1:][self.is_stated[1:] & self.is_faced[:-1]] = math.pi / TURN_RATE
        has_room = self.is_faced | (self._is_long & ~self.is_stated)
        self._is_centred = self.is_faced & np.append(True, has_room[:-1])
        # Where the turning stops or reverses at a waypoint, it leaves room for the easing.
        stated_turns = turns * self.is_stated
        stops = np.concatenate([[True], stated_turns[:-1] * stated_turns[1:] <= 0, [True]])
        room = np.minimum(self._needed, EASING) * ~self._is_centred
        self._before, self._after = room * stops[:-1], room * stops[1:] * self.is_stated

    def least_durations(self) -> Floats:
        halves = self._needed * self._is_centred / 2
        own = self._before + self._needed - halves + self._after
        least: Floats = own + np.append(halves[1:], 0.0)
        return least

    def headings(self, times: list[float], curve: Records | None) -> Iterator[tuple[float, float]]:
        """Times and yaws, given when each leg starts and ends. On a curve they are tangents."""
        last = float(self._first)
        for leg in np.flatnonzero(self.is_stated | self.is_faced).tolist():
            needed, centred = self._needed[leg], self._is_centred[leg]
            start, end = times[leg] + self._before[leg], times[leg + 1] - self._after[leg]
            if self.is_stated[leg]:
                keys = [(start, last), (end, self._goals[leg])]
            elif curve is not None and self._is_long[leg]:
                keys = _tangents(curve, start if centred else start + needed, end)
                keys = keys if centred else [(start, last), *keys]
            else:
                start -= centred * needed / 2
                keys = [(start, last), (start + needed, self._goals[leg])]
            yield from keys
            last = keys[-1][1] if keys else last
        yield times[-1], last


def _courses(points: Floats) -> Floats:
    """The heading of each leg; NaN where it is vertical, or too short to tell."""
    moves, first = np.zeros((len(points) - 1, 3)), 0
    places = points.tolist()
    for end in range(1, len(places)):
        for start in (end - 1, first):
            if math.dist(places[start], places[end]) >= _SHORTEST_LEG:
                moves[start:end], first = points[end] - points[start], end
                break
    return course_of(moves)


def _tangents(curve: Records, start: float, end: float) -> list[tuple[float, float]]:
    count = min(max(math.ceil((end - start) * _TANGENTS_PER_SECOND), 1), _MOST_TANGENTS)
    times = start + (end - start) * (np.arange(count) + 0.5) / count
    courses = course_of(cut(curve["start"], curve["coefficients"], times)[:, :3, 1])
    pairs = zip(times.tolist(), courses.tolist(), strict=True)
    return [(time, course) for time, course in pairs if not math.isnan(course)]
