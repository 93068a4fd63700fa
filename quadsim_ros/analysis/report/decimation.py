"""Fewer samples that draw the same picture: no peak is lost."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from quadsim_ros.kernel import Floats

Indices: TypeAlias = NDArray[np.intp]


def extremes(values: Floats, most: int) -> Indices:
    """At most `most` indices: both ends, and the lowest and highest sample of each stretch."""
    count = len(values)
    if count <= most:
        return np.arange(count)
    width = -(-count // max(most // 2 - 1, 1))
    stretches = np.pad(values, (0, -count % width), mode="edge").reshape(-1, width)
    unknown, starts = ~np.isfinite(stretches), np.arange(0, count, width)
    stretches[unknown] = np.inf
    lowest = starts + stretches.argmin(axis=1)
    stretches[unknown] = -np.inf
    highest = starts + stretches.argmax(axis=1)
    return np.unique(np.concatenate([[0, count - 1], lowest, highest]))


def outline(points: Floats, most: int) -> Indices:
    """Indices that draw an n x 3 path: evenly spaced, and where it turns back along any axis."""
    if len(points) <= most:
        return np.arange(len(points))
    even = np.linspace(0, len(points) - 1, most // 2).astype(np.intp)
    turns = [extremes(column, most // 6) for column in points.T]
    return np.unique(np.concatenate([even, *turns]))


def broken_at(breaks: list[float], time: Floats, values: Floats) -> NDArray[Any]:
    """The values in single precision, with a NaN at each break, which no line is drawn across."""
    places = np.unique(np.searchsorted(time, breaks))
    return np.insert(values.astype(np.float32), places, np.nan, axis=0)
