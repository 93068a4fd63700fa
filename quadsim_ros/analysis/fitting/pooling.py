"""Makes one result of several fits."""

import dataclasses
import math
from collections.abc import Sequence

import numpy as np

from quadsim_ros.analysis.fitting.result import Coefficient, Fit

_DISAGREEMENT = 0.2  # of the mean


def average(fits: Sequence[Fit]) -> Fit:
    """The weighted mean of repeated tests of one rotor. Its uncertainty covers their scatter."""
    coefficients, notes = [], []
    for key in dict.fromkeys(found.key for fit in fits for found in fit.coefficients):
        each = [found for fit in fits if (found := fit.find(key))]
        coefficients.append(mean := _weighted_mean(each))
        values = [found.value for found in each]
        if max(values) - min(values) > _DISAGREEMENT * mean.value:
            listed = ", ".join(f"{value:.3g}" for value in values)
            notes.append(f"the files disagree on {key}: {listed}; are they of the same rotor?")
    return _joined(fits, coefficients, notes)


def overlay(stands: Fit, flights: Fit) -> Fit:
    """Join two fits. A flight's value wins, as it is of the rotor as installed."""
    coefficients = {found.key: found for found in (*stands.coefficients, *flights.coefficients)}
    notes = [
        f"{found.key} is that of the flights; on the stand it is {found.value:.4g} {found.unit}"
        for found in stands.coefficients
        if flights.find(found.key) and found.uncertainty
    ]
    rotor_only = tuple(left for left in stands.undetermined if left.key != "aerodynamics")
    stands = dataclasses.replace(stands, undetermined=rotor_only)
    return _joined([stands, flights], list(coefficients.values()), notes)


def _weighted_mean(each: list[Coefficient]) -> Coefficient:
    if len(each) == 1:
        return each[0]
    values = np.array([found.value for found in each])
    floor = 1e-9 * np.abs(values).max() or 1.0
    weights = np.maximum([found.uncertainty for found in each], floor) ** -2.0
    mean = float(np.average(values, weights=weights))
    scatter = weights @ (values - mean) ** 2 / (len(each) - 1)
    # Tests on one stand share their errors, so the mean is no surer than the best of them.
    uncertainty = math.sqrt(max(1 / weights.max(), scatter / weights.sum()))
    return dataclasses.replace(each[0], value=mean, uncertainty=uncertainty)


def _joined(fits: Sequence[Fit], coefficients: list[Coefficient], notes: list[str]) -> Fit:
    keys = {found.key for found in coefficients}
    unknown = {left.key: left for fit in fits for left in fit.undetermined if left.key not in keys}
    earlier = [note for fit in fits for note in fit.notes]
    residuals = tuple(series for fit in fits for series in fit.residuals)
    return Fit(tuple(coefficients), tuple(unknown.values()), (*earlier, *notes), residuals)
