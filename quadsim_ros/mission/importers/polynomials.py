"""Crazyswarm's CSV: a duration, then 8 rising coefficients for each of x, y, z and yaw."""

import re

import numpy as np

from quadsim_ros.formats.limits import MAX_TRAJECTORY_DURATION
from quadsim_ros.formats.table import Table
from quadsim_ros.mission.importers.joints import bridged
from quadsim_ros.mission.importers.places import check_range, shift_to_origin
from quadsim_ros.mission.importers.timed import is_upside_down
from quadsim_ros.mission.importers.trajectory import check_motion, programme_of, sample
from quadsim_ros.mission.pieces import ORDER
from quadsim_ros.specs.mission import Programme, Trajectory

_NAMES = ["duration", *(f"{axis}{n}" for axis in ("x", "y", "z", "yaw") for n in range(ORDER))]
_FAR = 100.0  # m


def is_polynomials(table: Table) -> bool:
    """Whether the table is Crazyswarm's, by its headings or else by its width."""
    names = _names(table)
    return {"x0", "x1", "x2"} <= set(names) or (table.width == len(_NAMES) and not names)


def read_polynomials(table: Table) -> Programme:
    """Import the pieces as one trajectory, checked and with small jumps bridged."""
    names = _names(table) or _NAMES
    if missing := [name for name in _NAMES if name not in names]:
        raise table.error(
            0, f'no column "{missing[0]}"; expected duration, then x^0 to x^7 for x, y, z and yaw'
        )
    values = np.column_stack([table.numbers(names.index(name)) for name in _NAMES])
    step = Trajectory(durations=values[:, 0], coefficients=values[:, 1:].reshape(-1, 4, ORDER))
    _check_durations(step, table)
    notices: list[str] = []
    step.coefficients[:, :3, 0] += shift_to_origin(step.coefficients[:, :3, 0], _FAR, notices)
    with np.errstate(all="ignore"):
        check_range(table, np.abs(sample(step)).max(axis=(1, 2)))
    ends = np.cumsum(step.durations)
    step = bridged(step, table, notices)
    rows = np.searchsorted(ends[:-1], np.cumsum(step.durations) - step.durations / 2)
    check_motion(step, table, lambda piece: int(rows[piece]), notices)
    heights = sample(step)[..., 2].ravel()
    if is_upside_down(heights):  # not refused, since Crazyswarm flies a path from where it hovers
        notices.append(
            f"the path goes {-heights.min():.2g} m below zero, and is flown with z up; "
            "if it is north-east-down, it is upside down"
        )
    return programme_of(step, table, notices)


def _names(table: Table) -> list[str]:
    return [re.sub(r"\(.*\)|\[.*\]|[\W_]", "", heading) for heading in table.header]


def _check_durations(step: Trajectory, table: Table) -> None:
    for row, duration in enumerate(step.durations.tolist()):
        if not 0 < duration <= MAX_TRAJECTORY_DURATION:
            allowed = f"above 0, up to {MAX_TRAJECTORY_DURATION:g}"
            raise table.error(row, f"the duration is {duration:g} s; allowed: {allowed}")
