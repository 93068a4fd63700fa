"""Keeps a plot's axis from magnifying a change that is too small to mean anything."""

from collections.abc import Iterable

import numpy as np

from quadsim_ros.kernel import Floats

_LEAST_SHARE = 1e-3  # of the values' size; ticks that are closer need too many digits


def widened_range(curves: Iterable[Floats], least: float) -> tuple[float, float] | None:
    """A range at least `least` wide around the values; None if they fill one by themselves."""
    values = np.concatenate([np.zeros(0), *(curve[np.isfinite(curve)] for curve in curves)])
    if not values.size:
        return None
    low, high = float(values.min()), float(values.max())
    middle = low / 2 + high / 2
    width = max(least, _LEAST_SHARE * abs(middle))
    return (middle - width / 2, middle + width / 2) if high - low < width else None
