"""Finds samples that no flight can give: the only sign of damage in a bag without checksums."""

import dataclasses
from typing import Any

import numpy as np
from numpy.typing import NDArray

from quadsim_ros.kernel import Floats

# Magnitudes far beyond any multirotor's, in SI units, by the field of a series.
_LARGEST = {
    "position": 1e8,  # leaves room for coordinates from the Earth's centre
    "orientation": 1e3,
    "velocity": 1e4,
    "acceleration": 1e6,
    "body_rates": 1e4,
    "rates": 1e4,
    "specific_force": 1e7,
    "values": 1e6,
    "rpm": 1e7,
    "thrust_n": 1e6,
    "current_a": 1e5,
    "temperature_c": 1e4,
    "voltage": 1e4,
    "current": 1e5,
    "percentage": 1e3,
}
# The rate, per second, at which a quantity cannot leave both its neighbours and come back.
_FASTEST_RETURN = {"position": 30.0, "velocity": 250.0, "values": 5e4}
_SHORTEST_STEP = 0.004  # s; a finer tick does not tighten the limits
_SLACK = 100  # on those rates, for noisy sources and at the ends of a series
_NORM_TOLERANCE = 1e-6
_LONE_GAP, _LONE_STEPS = 1.0, 50  # s, and usual steps, beyond which a first or last stamp is astray


def too_large(series: Any) -> NDArray[np.bool_]:
    """For each sample of a Recording's series: whether any of its values is beyond all reason."""
    found = np.zeros(len(series.time), bool)
    for name in _LARGEST.keys() & vars(series).keys():
        values = getattr(series, name).reshape(len(found), -1)
        found |= ((values > _LARGEST[name]) | (values < -_LARGEST[name])).any(axis=1)
    return found


def stray_ends(time: Floats) -> NDArray[np.bool_]:
    """A mask of the samples that lie alone, long before or after the rest of a regular series."""
    found, steps = np.zeros(len(time), bool), np.diff(time)
    if len(steps) > 2:
        apart = steps > max(_LONE_GAP, _LONE_STEPS * float(np.median(steps)))
        found[:-1] |= np.logical_and.accumulate(apart)
        found[1:] |= np.logical_and.accumulate(apart[::-1])[::-1]
    return found


def spikes(series: Any, is_exact: bool) -> NDArray[np.bool_]:
    """Samples that jump away from two neighbours that agree. A step, as at a reset, is none.

    `is_exact` is for the simulator's own truth, which has no noise.
    """
    time = series.time
    found = np.zeros(len(time), bool)
    if is_exact and hasattr(series, "orientation"):
        squares = np.einsum("ij,ij->i", series.orientation, series.orientation)
        found |= np.abs(squares - 1) > _NORM_TOLERANCE
    if len(time) < 3:
        return found
    rows = np.arange(len(time))
    before, after = rows - 1, rows + 1
    before[0], after[-1] = 2, len(time) - 3  # an end is held against the two beside it
    step = np.maximum(np.abs(time - time[before]), np.abs(time[after] - time))
    step = np.maximum(step, _SHORTEST_STEP) * (1 if is_exact else _SLACK)
    step[[0, -1]] *= _SLACK if is_exact else 1
    for name in _FASTEST_RETURN.keys() & vars(series).keys():
        for column in getattr(series, name).T:
            first, second = column[before], column[after]
            away = np.minimum(np.abs(column - first), np.abs(column - second))
            found |= away > _FASTEST_RETURN[name] * step + 4 * np.abs(second - first)
    return found


def without(series: Any, rows: NDArray[np.bool_]) -> Any:
    """The series less those samples, or None if that is all of them."""
    if not rows.any():
        return series
    arrays = {name: each for name, each in vars(series).items() if isinstance(each, np.ndarray)}
    kept = {name: values[~rows] for name, values in arrays.items()}
    return None if rows.all() else dataclasses.replace(series, **kept)
