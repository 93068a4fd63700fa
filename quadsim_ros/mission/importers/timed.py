"""Timed positions: a TUM trajectory, or any table with a column of time."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from quadsim_ros.formats.limits import MAX_TRAJECTORY_DURATION
from quadsim_ros.formats.table import Table
from quadsim_ros.kernel import Floats
from quadsim_ros.mission.importers.columns import Columns
from quadsim_ros.mission.importers.itinerary import JUST_CLEAR
from quadsim_ros.mission.importers.places import GROUND, TOO_LOW, read_places, refuse_below_ground
from quadsim_ros.mission.importers.smoothing import DENSE, noise_of, smooth_trajectory
from quadsim_ros.mission.importers.trajectory import MAX_ACCELERATION, check_motion, programme_of
from quadsim_ros.mission.importers.yaws import facing_along, read_yaws, with_given_yaws
from quadsim_ros.specs.mission import Programme

_FAR = 100.0  # m
_JUMP = 0.15  # m
_DRIFT, _MOST_DRIFT = 0.1, 0.5  # of the highest point, and in m: how far a log may miss the ground
_SHORTEST = 0.5  # s
_SEVERAL = ". If the file holds several vehicles or flights, give each its own"
# A date since 1970 shows its unit by its size.
_STAMPS = ((1e17, 1e-9, "nanoseconds"), (1e14, 1e-6, "microseconds"), (1e11, 1e-3, "milliseconds"))


def read_timed(columns: Columns) -> Programme:
    """Import timed positions as one smoothed trajectory, which keeps their timing."""
    table, notices = columns.table, columns.notices
    times, places = _seconds(columns), read_places(columns, _FAR)
    if is_upside_down(places[:, 2]):
        refuse_below_ground(columns, places[:, 2])
    _lift_the_ends(places[:, 2], notices)
    rows = np.flatnonzero(np.append(True, np.diff(times) > 0))
    if (np.linalg.norm(np.diff(places, axis=0), axis=1)[np.diff(times) == 0] > _JUMP).any():
        notices.append(
            f"{len(times) - len(rows)} rows repeat the time of the row before, some at another "
            f"place, and are skipped{_SEVERAL}"
        )
    times, places = times[rows], places[rows]
    if not _SHORTEST <= times[-1] <= MAX_TRAJECTORY_DURATION:
        raise table.error(
            -1,
            f"the path lasts {times[-1]:.6g} s; "
            f"allowed: {_SHORTEST:g} to {MAX_TRAJECTORY_DURATION:g}. "
            'If the unit is not seconds, name it in the header, as in "time (ms)"',
        )
    _check_jumps(table, rows.tolist(), times, places)
    step, misses = smooth_trajectory(times, places)
    nearest = np.searchsorted(times, np.cumsum(step.durations) - step.durations)
    check_motion(step, table, lambda piece: int(rows[nearest[piece]]), notices)
    gaps = np.diff(times)
    if np.median(gaps) <= DENSE and gaps.max() > 2 * DENSE:
        notices.append(f"gaps in the samples, the longest of {gaps.max():.1f} s, were bridged")
    if misses.max() > 0.05:
        notices.append(f"smoothing moved the path by up to {misses.max():.2f} m")
    yaws = read_yaws(columns)[rows]
    has_yaws = not np.isnan(yaws).all()
    if has_yaws:
        step = with_given_yaws(step, times, yaws, notices)
    elif "attitude" not in columns:  # that may be a sensor's, so it tells nothing of the nose
        step = facing_along(step, notices)
    if table.width > 4 + has_yaws:
        flown = "times, positions and yaws" if has_yaws else "times and positions"
        notices.append(f"only the {flown} are flown")
    return programme_of(step, table, notices, columns.home)


def _seconds(columns: Columns) -> Floats:
    stamps = columns.values("time")
    steps = np.diff(stamps)
    if (steps < 0).any():
        row = int((steps < 0).argmax()) + 1
        problem = f"the time is earlier than in the row before; it must rise{_SEVERAL}"
        raise columns.table.error(row, problem)
    times: Floats = stamps - stamps[0]
    if not columns.has_unit("time") and steps.size:
        # Nanoseconds since a start have small stamps, but steps of millions.
        size = 1e18 if np.median(steps) > 1e6 and stamps[0] < 1e14 else stamps[0]
        for least, scale, unit in _STAMPS:
            if size > least:
                columns.notices.append(f"the times are taken as {unit}")
                return times * scale
    return times


def is_upside_down(heights: Floats) -> bool:
    """Whether the heights seem to count down, as in a north-east-down file.

    They then go well below zero, and either hardly above it, or hang down from both ends. A
    recording whose origin is in mid-air goes to both sides, and is just raised.
    """
    top, depth = heights.max(), -heights.min()
    hangs = min(heights[0], heights[-1]) >= top - _DRIFT * (top + depth)
    return bool(depth > TOO_LOW and (top <= max(GROUND, depth / 4) or hangs))


def _lift_the_ends(heights: Floats, notices: list[str]) -> None:
    """Ends on the ground are the take-off and the landing, and no reason to raise the rest."""
    clear = np.flatnonzero(heights >= TOO_LOW)
    drift = np.clip(_DRIFT * heights.max(), GROUND, _MOST_DRIFT)
    if clear.size and min(heights[0], heights[-1]) < TOO_LOW and heights.min() >= -drift:
        between = " and its other low parts" * bool(clear.size <= clear[-1] - clear[0])
        notices.append(f"the ends of the path{between} are flown {JUST_CLEAR:g} m above the ground")
        np.maximum(heights, JUST_CLEAR, out=heights)


def _check_jumps(table: Table, rows: list[int], times: Floats, places: Floats) -> None:
    """A jump is a move that the velocity around it cannot explain."""
    steps, moves = np.diff(times), np.diff(places, axis=0)
    if len(steps) < 5:
        return
    velocities = np.pad(moves / steps[:, None], ((2, 2), (0, 0)), mode="reflect")
    usual = np.median(sliding_window_view(velocities, 5, axis=0), axis=2)
    surprises = np.linalg.norm(moves - usual * steps[:, None], axis=1)
    allowed = _JUMP + 8 * noise_of(times, places) + MAX_ACCELERATION * steps**2 / 2
    for index in np.flatnonzero(surprises > allowed)[:1].tolist():
        raise table.error(
            rows[index + 1],
            f"the position jumps by {np.linalg.norm(moves[index]):.3g} m in {steps[index]:.3g} s, "
            "which no multirotor can fly; remove the bad rows, or split the file here",
        )
