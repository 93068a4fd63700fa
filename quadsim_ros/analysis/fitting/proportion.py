"""Fits y = slope * x to the readings of a sensor whose zero may be off."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from quadsim_ros.kernel import Floats

Mask = NDArray[np.bool_]

_BANDS = 10
_SAMPLED_ROWS = 300
_FEWEST_FOR_A_LINE = 6  # with fewer rows, neither an offset nor a stray row can be told
_MEDIAN_ERROR = math.sqrt(math.pi / 2)  # over that of the mean
_OUTLIER_SIGMAS = 6
_OUTLIER_SHARE = 0.1  # of the largest reading; a real rotor strays from a square law by less
_EVIDENT_GAIN = 4  # in the residuals, by an offset; on real, tared stands one gains under 3
_EVIDENT_SHARE = 0.15  # of the largest reading


@dataclass(frozen=True)
class Proportion:
    """The line y = slope * x + zero, with one standard deviation of the slope."""

    slope: float
    uncertainty: float
    zero: float  # what the sensor reads at x = 0
    zero_source: str  # empty if it was taken as tared
    used: Mask  # rows that are neither at rest nor stray

    @property
    def relative_uncertainty(self) -> float:
        """The uncertainty as a share of the slope; infinite if that is zero."""
        return self.uncertainty / abs(self.slope) if self.slope else math.inf


def fit_proportion(
    x: Floats, y: Floats, turning: Mask, resting: Mask, *, tared: bool = False
) -> Proportion:
    """Fit the `turning` rows, without outliers. Unless `tared`, find the sensor's zero too.

    `turning` must pick two rows or more, with x above 0 and finite y.
    """
    used = turning.copy()
    used[turning] = ~_outliers(x[turning], y[turning])
    at_rest, x, y = y[resting & np.isfinite(y)], x[used], y[used]
    line = solve([x, np.ones_like(x)], y)
    if not tared and len(at_rest) and _is_zero(float(np.median(at_rest)), x, y, line):
        zero = float(np.median(at_rest))
        fit = solve([x], y - zero)
        # A few rows can agree by luck, so their own scatter is not trusted.
        noise = np.std(at_rest, ddof=1) if len(at_rest) >= _BANDS else fit.rms
        zero_error = _MEDIAN_ERROR * noise / math.sqrt(len(at_rest)) * x.sum() / (x @ x)
        uncertainty = math.hypot(fit.uncertainties[0], zero_error)
        return Proportion(fit.values[0], uncertainty, zero, "the rows at rest", used)
    fit = solve([x], y)
    if not tared and _has_offset(x, y, fit, line):
        source = "the line through the readings"
        return Proportion(line.values[0], line.uncertainties[0], line.values[1], source, used)
    # A small offset and a coefficient that grows with speed look alike. The slope that an offset
    # would give is taken as the edge of an even distribution.
    spread = np.ptp(x) > 0.3 * x.max()
    zero_error = abs(line.values[0] - fit.values[0]) / math.sqrt(3) if spread and not tared else 0.0
    return Proportion(fit.values[0], math.hypot(fit.uncertainties[0], zero_error), 0.0, "", used)


@dataclass(frozen=True)
class Solution:
    """Each term's coefficient and standard deviation, and the RMS of the residuals."""

    values: list[float]
    uncertainties: list[float]
    rms: float


def solve(terms: list[Floats], y: Floats) -> Solution:
    """Least squares, with a jackknife over bands of the first term.

    Neighbouring rows share their errors, so more rows of the same ramp must not add certainty.
    """
    scales = np.array([np.abs(term).max() or 1.0 for term in terms])
    matrix = np.column_stack(terms) / scales

    def without(rows: NDArray[np.intp]) -> Floats:
        kept = np.delete(matrix, rows, axis=0), np.delete(y, rows)
        return np.asarray(np.linalg.lstsq(*kept, rcond=None)[0])

    order = np.argsort(terms[0], kind="stable")
    values = without(order[:0])
    trials = [without(band) for band in np.array_split(order, min(_BANDS, len(y)))]
    jackknife = np.std(trials, axis=0) * math.sqrt(len(trials) - 1)
    rms = math.sqrt(np.sum((y - matrix @ values) ** 2) / max(len(y) - len(terms), 1))
    classical = rms * np.sqrt(np.abs(np.diag(np.linalg.pinv(matrix.T @ matrix))))
    uncertainties = np.maximum(jackknife, classical)
    return Solution((values / scales).tolist(), (uncertainties / scales).tolist(), rms)


def _outliers(x: Floats, y: Floats) -> Mask:
    """Rows far from the repeated-median line, as when a tachometer counts double."""
    from scipy.stats import siegelslopes  # slow to import, and every command loads this file

    sample = np.argsort(x)[:: len(x) // _SAMPLED_ROWS + 1]
    if len(x) < _FEWEST_FOR_A_LINE or np.ptp(x[sample]) == 0:
        return np.zeros(len(x), dtype=bool)
    slope, offset = siegelslopes(y[sample], x[sample])
    errors = np.abs(y - slope * x - offset)
    sigma = 1.4826 * np.median(errors)
    largest = abs(slope) * np.percentile(x, 90)
    return np.asarray(errors > max(_OUTLIER_SIGMAS * sigma, _OUTLIER_SHARE * largest))


def _is_zero(reading: float, x: Floats, y: Floats, line: Solution) -> bool:
    """Whether a reading at no speed is the sensor's zero, and not a tachometer's dropout."""
    if len(x) < _FEWEST_FOR_A_LINE or np.ptp(x) < 0.3 * x.max():
        return bool(abs(reading) < 0.5 * np.abs(y).min())
    margin = _EVIDENT_SHARE * abs(line.values[0]) * x.max() + 3 * line.uncertainties[1]
    near = abs(reading - line.values[1]) <= margin
    return bool(near and solve([x], y - reading).rms <= 2 * solve([x], y).rms)


def _has_offset(x: Floats, y: Floats, origin: Solution, line: Solution) -> bool:
    offset = abs(line.values[1])
    if len(x) < _FEWEST_FOR_A_LINE or np.ptp(x) < 0.3 * x.max():
        return False
    if offset <= max(4 * line.uncertainties[1], 1e-4 * np.abs(y).max()):
        return False
    if offset > _EVIDENT_SHARE * np.abs(y).max():
        return True
    return _EVIDENT_GAIN * line.rms < origin.rms and line.rms < solve([x, x**1.5], y).rms
