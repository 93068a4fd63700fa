"""Straight legs from rest to rest, with corners that are rounded instead of stopped at."""

import math
from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from quadsim_ros.kernel import Floats
from quadsim_ros.mission.path import PathBuilder, blend_time

_CUT_SHARE, _LARGEST_CUT = 0.03, 0.3  # of the shorter leg; m
_CUT_PER_BLEND = 5 / 64  # of the velocity change times its duration
_SAME_PLACE = 1e-6  # m


def fly_route(
    path: PathBuilder,
    waypoints: ArrayLike,
    speed: float,
    acceleration: float,
    least_durations: ArrayLike = 0.0,
) -> None:
    """Extend the path by straight legs through the waypoints, from rest to rest.

    A leg is slowed where it would take less than its least duration, in s.
    """
    places = np.vstack([path.pose[:3], waypoints])
    offsets = np.diff(places, axis=0)
    all_lengths = np.linalg.norm(offsets, axis=1)
    moves = all_lengths > _SAME_PLACE
    lengths = all_lengths[moves].tolist()
    tops = np.minimum(all_lengths / np.maximum(least_durations, 1e-9), speed)[moves].tolist()
    ways = np.pad(offsets[moves] / all_lengths[moves, None], ((0, 0), (0, 1)))
    bends = [0.0, *np.linalg.norm(np.diff(ways, axis=0), axis=1).tolist(), 0.0]

    def run_up(start: float, end: float) -> float:
        return (start + end) / 2 * blend_time(end - start, acceleration)

    def room(leg: int) -> float:
        """What the corners at its ends leave of a leg."""
        taken = (speeds[i] * blend_time(speeds[i] * bends[i], acceleration) for i in (leg, leg + 1))
        return float(lengths[leg] - sum(taken) / 2)

    def reachable(start: float, distance: float) -> float:
        return _largest(lambda end: run_up(start, end) <= distance, start, speed)

    speeds = [0.0] * (len(lengths) + 1)
    for i in range(1, len(lengths)):
        both = slice(i - 1, i + 1)
        speeds[i] = _corner_speed(bends[i], min(lengths[both]), min(tops[both]), acceleration)
    rooms = [room(leg) for leg in range(len(lengths))]
    for leg in reversed(range(len(lengths))):
        speeds[leg] = min(speeds[leg], reachable(speeds[leg + 1], rooms[leg]))
    for leg in range(len(lengths)):
        speeds[leg + 1] = min(speeds[leg + 1], reachable(speeds[leg], rooms[leg]))

    def fly_leg(leg: int, way: Floats) -> float:
        """Returns when its end is passed, which is half way round the corner."""
        start, end, distance = speeds[leg], speeds[leg + 1], room(leg)
        peak = _largest(
            lambda v: run_up(start, v) + run_up(v, end) <= distance, max(start, end), tops[leg]
        )
        path.blend(start * way, peak * way, acceleration)
        path.cruise(peak * way, max(distance - run_up(start, peak) - run_up(peak, end), 0.0) / peak)
        path.blend(peak * way, end * way, acceleration)
        corner_starts = path.time
        if leg + 1 < len(ways):
            path.blend(end * way, end * ways[leg + 1], acceleration)
        return (corner_starts + path.time) / 2

    legs, passing = iter(enumerate(ways)), path.time
    for is_a_move in moves:
        if is_a_move:
            passing = fly_leg(*next(legs))
        path.passing_times.append(passing)
    path.pose[:3] = places[-1]


def _corner_speed(bend: float, shorter_leg: float, speed: float, acceleration: float) -> float:
    cut = min(_CUT_SHARE * shorter_leg, _LARGEST_CUT)

    def fits(corner_speed: float) -> bool:
        duration = blend_time(corner_speed * bend, acceleration)
        inside = _CUT_PER_BLEND * corner_speed * bend * duration <= cut
        return inside and corner_speed * duration <= 0.8 * shorter_leg

    return _largest(fits, 0.0, speed)


def _largest(holds: Callable[[float], bool], low: float, high: float) -> float:
    if holds(high):
        return high
    for _ in range(24):
        middle = math.sqrt(low * high) if low > 0 else high / 16
        low, high = (middle, high) if holds(middle) else (low, middle)
    return low
