"""Turns headings that are wanted at given times into a smooth yaw of limited rate."""

import math

import numpy as np
from numpy.typing import ArrayLike

from quadsim_ros.kernel import Floats
from quadsim_ros.mission.pieces import ORDER, YAW, cut, shifted

TURN_RATE = math.radians(60)
EASING = 0.5  # s: a change of the yaw rate begins this early, and ends this late
_STEEP = math.tan(math.radians(10))  # from the vertical
_SAME_RATE = 1e-9  # rad/s


def short_way(turns: ArrayLike) -> Floats:
    """Each angle in rad, wrapped to within half a turn of zero."""
    angles = np.asarray(turns, dtype=float)
    within: Floats = angles - math.tau * np.round(angles / math.tau)
    return within


def course_of(moves: Floats, least: float = 1e-9) -> Floats:
    """The heading of each x, y, z; NaN if it is near the vertical, or under `least` sideways."""
    x, y, z = moves.T
    sideways = np.hypot(x, y) >= np.maximum(_STEEP * np.abs(z), least)
    return np.where(sideways, np.arctan2(y, x), math.nan)


def held(yaws: Floats) -> Floats:
    """The yaws, with each NaN replaced by the last value before it."""
    kept: Floats = yaws[np.maximum.accumulate(np.arange(len(yaws)) * ~np.isnan(yaws))]
    return kept


def spread(times: Floats, yaws: Floats, rate: float, earliest: float = -math.inf) -> Floats:
    """The times, moved apart to both sides wherever a turn would be faster than `rate`."""
    needed = np.append(0.0, np.cumsum(np.abs(np.diff(yaws)))) / rate
    slack = times - needed
    delayed, advanced = np.maximum.accumulate(slack), np.minimum.accumulate(slack[::-1])[::-1]
    moved: Floats = needed + np.maximum((delayed + advanced) / 2, earliest)
    return moved


def with_yaw(
    durations: Floats, coefficients: Floats, times: Floats, yaws: Floats
) -> tuple[Floats, Floats]:
    """The same path in shorter pieces, whose yaw joins these headings by lines with round corners.

    Times count from the start of the first piece. A corner is rounded by a weighted mean over
    EASING to each side, so the yaw is never faster than the lines, and never overshoots them.
    """
    later = np.append(True, np.diff(times) > 1e-6)
    times, yaws = times[later], yaws[later]
    rates = np.concatenate([[0.0], np.diff(yaws) / np.diff(times), [0.0]])
    is_corner = np.abs(np.diff(rates)) > _SAME_RATE
    corners, changes = times[is_corner], np.diff(rates)[is_corner]

    ends = np.cumsum(durations)
    joints = np.append(0.0, ends)
    edges = np.concatenate([joints, corners - EASING, corners, corners + EASING])
    edges = np.unique(np.clip(edges, 0.0, ends[-1]))
    starts = edges[:-1]
    pieces = cut(joints[:-1], coefficients, starts)
    pieces[:, YAW] = 0.0
    pieces[:, YAW, 0] = np.interp(starts, times, yaws)
    corners_passed = np.searchsorted(corners, starts, "right")
    pieces[:, YAW, 1] = np.append(0.0, np.cumsum(changes))[corners_passed]
    cubic = np.zeros((1, 1, ORDER))
    cubic[..., 3] = 1 / (6 * EASING**2)
    for corner, change in zip(corners.tolist(), changes.tolist(), strict=True):
        first, middle, last = np.searchsorted(starts, (corner - EASING, corner, corner + EASING))
        for side, part in ((1, slice(first, middle)), (-1, slice(middle, last))):
            rounding = shifted(cubic, starts[part] - corner + side * EASING)
            pieces[part, YAW] += side * change * rounding[:, 0]
    return np.diff(edges), pieces
