"""A path as polynomials in time, one after another, for x, y, z and yaw."""

import math
from typing import Annotated, TypeAlias

import numpy as np

from quadsim_ros.control.reference import Point
from quadsim_ros.kernel import NANOSECONDS, Floats, Record, Records, kernel, layout
from quadsim_ros.maths.quaternions import from_yaw, store_quaternion

ORDER = 8  # coefficients per axis, rising
YAW = 3
PIECE = layout(start="f8", duration="f8", coefficients=("f8", (4, ORDER)))
Piece: TypeAlias = Annotated[Record, PIECE]
Pieces: TypeAlias = Annotated[Records, PIECE]
_BINOMIALS = np.array([[math.comb(n, k) for k in range(ORDER)] for n in range(ORDER)])
_POWERS_LOST = np.tril(np.subtract.outer(np.arange(ORDER), np.arange(ORDER)))


@kernel
def _evaluate(coefficients: Floats, axis: int, time: float) -> tuple[float, float, float]:
    """A polynomial's value and first two derivatives, by Horner's rule."""
    value, slope, curvature = 0.0, 0.0, 0.0
    for power in range(ORDER - 1, -1, -1):
        curvature = curvature * time + 2.0 * slope
        slope = slope * time + value
        value = value * time + coefficients[axis, power]
    return value, slope, curvature


@kernel
def _piece_at(pieces: Pieces, seconds: float) -> Piece:
    low, high = 0, len(pieces)
    while high - low > 1:
        middle = (low + high) // 2
        if pieces[middle]["start"] <= seconds:
            low = middle
        else:
            high = middle
    piece: Piece = pieces[low]
    return piece


@kernel
def sample_path(pieces: Pieces, time: int, point: Point) -> None:
    """Fill a POINT for a time in ns. Past the last piece the path stands still."""
    piece = _piece_at(pieces, time / NANOSECONDS)
    elapsed = max(time / NANOSECONDS - piece["start"], 0.0)
    moving = 1.0 if elapsed <= piece["duration"] + 1e-9 else 0.0
    elapsed = min(elapsed, piece["duration"])
    point["time"] = time
    for axis in range(3):
        value, slope, curvature = _evaluate(piece["coefficients"], axis, elapsed)
        point["position"][axis] = value
        point["velocity"][axis] = slope * moving
        point["acceleration"][axis] = curvature * moving
    yaw, yaw_rate, _ = _evaluate(piece["coefficients"], YAW, elapsed)
    store_quaternion(point["orientation"], from_yaw(yaw))
    point["yaw_rate"] = yaw_rate * moving


def shifted(coefficients: Floats, by: Floats) -> Floats:
    """The same polynomials, pieces x axes x ORDER, with each piece's time counted from `by`."""
    moved: Floats = coefficients @ (_BINOMIALS * by[:, None, None] ** _POWERS_LOST)
    return moved


def cut(starts: Floats, coefficients: Floats, times: Floats) -> Floats:
    """The coefficients of new pieces that start at `times`, on the path of the given ones."""
    index = np.searchsorted(starts, times, "right") - 1
    return shifted(coefficients[index], times - starts[index])


def sample_pieces(durations: Floats, coefficients: Floats, derivative: int, count: int) -> Floats:
    """A derivative, sampled evenly from each piece's start to its end: pieces x count x axes."""
    powers = np.arange(derivative, ORDER)
    factors = np.array([math.perm(power, derivative) for power in powers.tolist()])
    times = durations[:, None] * np.linspace(0, 1, count)
    basis = factors * times[..., None] ** (powers - derivative)
    values: Floats = basis @ coefficients[:, :, derivative:].transpose(0, 2, 1)
    return values


def lowest_height(pieces: Pieces) -> float:
    """The lowest z of the pieces in m, or 0 if they stay above the ground."""
    heights = sample_pieces(pieces["duration"], pieces["coefficients"][:, 2:3], 0, 32)
    return float(heights.min(initial=0.0))
