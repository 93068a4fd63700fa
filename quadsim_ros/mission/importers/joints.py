"""Bridges the jumps between polynomial pieces that do not join, and keeps their timing."""

import math

import numpy as np
from numpy.polynomial.polynomial import polymul

from quadsim_ros.formats.table import Table
from quadsim_ros.kernel import Floats
from quadsim_ros.mission.importers.trajectory import sample
from quadsim_ros.mission.pieces import ORDER, YAW, cut, shifted
from quadsim_ros.mission.yaw_profile import TURN_RATE, short_way
from quadsim_ros.specs.mission import Trajectory

# What is left as it is. Six decimals in the top coefficient of a long piece move its end by cm.
_GAP, _SPEED_STEP, _YAW_STEP = 0.05, 0.5, 0.2  # m; m/s; rad
_ROUNDING = 5e-7
_WIDEST_GAP, _LARGEST_SPEED_STEP = 2.0, 5.0  # m; m/s: beyond these the file is damaged
_ACCELERATION = 2.0  # m/s^2 that a bridge adds, about
_RISE = np.array([0, 0, 0, 10, -15, 6])  # from 0 to 1; its slope peaks at 1.9, its curvature at 5.8


def bridged(step: Trajectory, table: Table, notices: list[str]) -> Trajectory:
    """The trajectory with each jump spread over the time around it. A piece is a table's row."""
    poses, velocities = (sample(step, derivative, count=2) for derivative in (0, 1))
    gaps, changes = (values[1:, 0] - values[:-1, 1] for values in (poses, velocities))
    gaps[:, YAW] = short_way(gaps[:, YAW])
    sizes = np.column_stack(
        [*(np.linalg.norm(each[:, :3], axis=1) for each in (gaps, changes)), np.abs(gaps[:, YAW])]
    )
    slack = np.minimum(_ROUNDING * step.durations[:-1] ** (ORDER - 1), 0.2)
    jumps = sizes > np.add((_GAP, _SPEED_STEP, _YAW_STEP), np.outer(slack, (1, 0, 0)))
    joints = np.flatnonzero(jumps.any(axis=1))
    if not joints.size:
        return step
    _refuse_or_note(sizes, jumps, table, notices)

    edges = np.append(0.0, np.cumsum(step.durations))
    gap, change, turn = sizes[joints].T
    needs = [np.sqrt(5.8 * gap / _ACCELERATION), 4 * change / _ACCELERATION, 1.9 * turn / TURN_RATE]
    spans = np.minimum(np.max(needs, axis=0), edges[-1])
    begins = np.clip(edges[joints + 1] - spans / 2, 0.0, edges[-1] - spans)
    cuts = np.unique(np.minimum(np.concatenate([edges, begins, begins + spans]), edges[-1]))
    starts = cuts[:-1]
    coefficients = cut(edges[:-1], step.coefficients, starts)
    for joint, begin, span in zip(joints, begins, spans, strict=True):
        jumps_at = edges[joint + 1]
        first, middle, last = np.searchsorted(starts, (begin, jumps_at, begin + span))
        # How far the later piece is from the earlier one, as a line in the time since `begin`.
        apart = np.column_stack([gaps[joint] + changes[joint] * (begin - jumps_at), changes[joint]])
        rise = _RISE / span ** np.arange(len(_RISE))
        for share, part in ((rise, slice(first, middle)), ([-1, *rise[1:]], slice(middle, last))):
            correction = np.array([_padded(polymul(line, share)) for line in apart])
            coefficients[part] += shifted(correction[None], starts[part] - begin)
    return Trajectory(durations=np.diff(cuts), coefficients=coefficients)


def _padded(polynomial: Floats) -> Floats:
    return np.pad(polynomial, (0, ORDER - len(polynomial)))


def _refuse_or_note(sizes: Floats, jumps: Floats, table: Table, notices: list[str]) -> None:
    kinds = (
        ("position", "m", _WIDEST_GAP),
        ("velocity", "m/s", _LARGEST_SPEED_STEP),
        ("yaw", "rad", math.inf),
    )
    for (name, unit, limit), size, jumped in zip(kinds, sizes.T, jumps.T, strict=True):
        row, jump = int(size.argmax()) + 1, f"the {name} jumps by {size.max():.3g} {unit}"
        if size.max() > limit:
            raise table.error(
                row,
                f"this piece does not join the one before: {jump}, and up to {limit:g} can be "
                "bridged. Is a row missing?",
            )
        if count := int(jumped.sum()):
            others = f", as were the smaller ones ({count} in all)" * (count > 1)
            notices.append(f"{jump} at line {table.line(row)}; that was bridged{others}")
