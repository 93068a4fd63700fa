"""Fits the smoothest spline that still lies within the noise of timed samples."""

import math
from typing import Any

import numpy as np

from quadsim_ros.kernel import Floats
from quadsim_ros.mission.curves import spline_pieces
from quadsim_ros.specs.mission import Trajectory

DENSE = 0.25  # s: samples further apart than this are waypoints, or the ends of a gap
_KNOT_SPACING = 0.1  # s
_DEGREE = 5
_BANDWIDTHS = (0.5, 0.7, 1.0, 1.4, 2.0, 3.0)  # Hz
_CLOSE = 0.003  # m RMS
_CLOSE_AT_WORST = 0.02  # m


def noise_of(times: Floats, places: Floats) -> float:
    """The samples' RMS noise in m, from fourth differences; 0 if they are too few or sparse."""
    if len(times) < 20 or np.median(np.diff(times)) > DENSE:
        return 0.0
    typical = np.median(np.abs(np.diff(places, 4, axis=0)), axis=0)
    return float(np.linalg.norm(typical) / (0.6745 * math.sqrt(70)))


def smooth_trajectory(times: Floats, places: Floats) -> tuple[Trajectory, Floats]:
    """Fit a trajectory to samples whose times rise from 0. Also returns each one's miss in m."""
    count = max(math.ceil(times[-1] / _KNOT_SPACING), 1)
    spacing = times[-1] / count
    noise = noise_of(times, places)
    filled = _with_gaps_filled(times, places)
    for bandwidth in _BANDWIDTHS:
        spline = _fit(*filled, count, spacing, bandwidth)
        misses = np.linalg.norm(spline(times) - places, axis=1)
        close = math.sqrt(np.mean(misses**2)) <= math.hypot(_CLOSE, 1.1 * noise)
        if close and np.quantile(misses, 0.999) <= _CLOSE_AT_WORST + 3 * noise:
            break
    pieces = np.pad(spline_pieces(spline, spacing * np.arange(count)), ((0, 0), (0, 1), (0, 0)))
    return Trajectory(durations=np.full(count, spacing), coefficients=pieces), misses


def _with_gaps_filled(times: Floats, places: Floats) -> tuple[Floats, Floats]:
    """A smoothing spline swings wide across a gap; a monotone cubic cannot."""
    from scipy.interpolate import PchipInterpolator  # slow to import

    gaps = np.flatnonzero(np.diff(times) > DENSE)
    extra = [np.arange(times[i], times[i + 1] - 0.05, _KNOT_SPACING)[1:] for i in gaps]
    filled = np.unique(np.concatenate([times, *extra]))
    return filled, PchipInterpolator(times, places)(filled)


def _fit(times: Floats, places: Floats, count: int, spacing: float, bandwidth: float) -> Any:
    """Least squares with a penalty on jerk: a low-pass filter of order six, with no lag."""
    from scipy import sparse
    from scipy.interpolate import BSpline
    from scipy.sparse.linalg import spsolve

    knots = spacing * np.arange(-_DEGREE, count + _DEGREE + 1)
    basis = BSpline.design_matrix(np.minimum(times, spacing * count), knots, _DEGREE)
    weighted = basis.T @ sparse.diags(np.gradient(times))
    size = count + _DEGREE
    jerk = sparse.diags([-1.0, 3.0, -3.0, 1.0], range(4), shape=(size - 3, size)) / spacing**3
    penalty = spacing / (math.tau * bandwidth) ** 6 * (jerk.T @ jerk)
    weights = spsolve(sparse.csc_matrix(weighted @ basis + penalty), weighted @ places)
    return BSpline(knots, weights.reshape(size, -1), _DEGREE)
