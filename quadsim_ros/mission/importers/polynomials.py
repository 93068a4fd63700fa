"""Crazyswarm's CSV: a duration, then 8 rising coefficients for each of x, y, z and yaw."""

import math
import re

import numpy as np

from quadsim_ros.mission.importers.places import check_range, shift_to_origin
from quadsim_ros.mission.importers.trajectory import (
    check_motion,
    programme_of,
    sample,
)
from quadsim_ros.mission.pieces import ORDER, YAW
from quadsim_ros.specs.limits import MAX_TRAJECTORY_DURATION
from quadsim_ros.specs.mission import Programme, Trajectory
from quadsim_ros.specs.table import Table

_NAMES = ["duration", *(f"{axis}{n}" for axis in ("x", "y", "z", "yaw") for n in range(ORDER))]
# Generous, as six decimals in the top coefficient of a long piece move its end by centimetres.
_GAP, _SPEED_STEP = 0.05, 0.5  # m; m/s
_ROUNDING = 5e-7
_FAR = 100.0  # m


def is_polynomials(table: Table) -> bool:
    names = _names(table)
    return {"x0", "x1", "x2"} <= set(names) or (table.width == len(_NAMES) and not names)


def read_polynomials(table: Table) -> Programme:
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
    _check_joints(step, table)
    check_motion(step, table, lambda piece: piece)
    return programme_of(step, table, notices)


def _names(table: Table) -> list[str]:
    return [re.sub(r"\(.*\)|\[.*\]|[\W_]", "", heading) for heading in table.header]


def _check_durations(step: Trajectory, table: Table) -> None:
    for row, duration in enumerate(step.durations.tolist()):
        if not 0 < duration <= MAX_TRAJECTORY_DURATION:
            allowed = f"above 0, up to {MAX_TRAJECTORY_DURATION:g}"
            raise table.error(row, f"the duration is {duration:g} s; allowed: {allowed}")


def _check_joints(step: Trajectory, table: Table) -> None:
    poses, velocities = (sample(step, derivative, count=2) for derivative in (0, 1))
    for row in range(1, len(poses)):
        gap = poses[row, 0] - poses[row - 1, 1]
        slack = min(_ROUNDING * step.durations[row - 1] ** (ORDER - 1), 0.2)
        change = velocities[row, 0] - velocities[row - 1, 1]
        steps = (
            ("position", math.hypot(*gap[:3]), _GAP + slack, "m"),
            ("velocity", math.hypot(*change[:3]), _SPEED_STEP, "m/s"),
            ("yaw", abs(math.remainder(gap[YAW], math.tau)), 0.2, "rad"),
        )
        for name, size, limit, unit in steps:
            if size > limit:
                raise table.error(
                    row,
                    f"this piece does not join the one before: the {name} jumps by {size:.3g} "
                    f"{unit}; allowed: up to {limit:.2g}",
                )
