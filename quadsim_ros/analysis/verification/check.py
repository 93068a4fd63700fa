"""A measured value against its limit."""

from dataclasses import dataclass
from enum import Enum

import numpy as np
from numpy.typing import ArrayLike


class Basis(Enum):
    """Where a check's expected value comes from."""

    INTEGRATION = "against a separate DOP853 integration"
    CLOSED_FORM = "against closed forms"
    PROPERTY = "of symmetry, conservation, convergence and rest"


@dataclass(frozen=True)
class Check:
    """One measured value, which must lie within `tolerance` of the expected one."""

    name: str
    measured: float
    expected: float
    tolerance: float
    exemption: str = ""  # why it does not apply to this tuning; it then neither passes nor fails
    basis: Basis = Basis.CLOSED_FORM

    @property
    def passed(self) -> bool:
        """Whether the check applies, and its value is within the tolerance. NaN is not."""
        return not self.exemption and bool(abs(self.measured - self.expected) <= self.tolerance)

    @property
    def limit(self) -> str:
        """What passes, as text: "= 4", "<= 1e-06" or "4 +- 0.1"."""
        if not self.tolerance:
            return f"= {self.expected:.8g}"
        if not self.expected:
            return f"<= {self.tolerance:.3g}"
        return f"{self.expected:.8g} +- {self.tolerance:.2g}"


def integrated(
    name: str, measured: float, expected: float, tolerance: float, is_usual: bool
) -> Check:
    """A check against a stored result of the reference integration, for the usual tuning only."""
    exemption = "" if is_usual else "a reference figure for the defaults"
    return Check(name, measured, expected, tolerance, exemption, Basis.INTEGRATION)


def invariant(name: str, deviation: float, tolerance: float = 0) -> Check:
    """A check that something does not change, move or differ. It needs no outside figure."""
    return Check(name, deviation, 0, tolerance, basis=Basis.PROPERTY)


def largest(values: ArrayLike) -> float:
    """The largest magnitude among the values."""
    return float(np.max(np.abs(np.asarray(values, dtype=float))))
