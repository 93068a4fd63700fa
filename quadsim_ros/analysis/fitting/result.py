"""What a fit found, whether its data came from a thrust stand or from flights."""

from dataclasses import dataclass

import numpy as np

from quadsim_ros.kernel import Floats


@dataclass(frozen=True)
class Coefficient:
    """A fitted value. `key` is its place in a vehicle file: `rotor.kf`, `aerodynamics.kd`.

    One axis of a vector is `aerodynamics.drag_area[2]`; an axis that is not given stays the base's.
    `rotor.kf` is that of the base's strongest rotor, and the others keep their ratio to it.
    """

    key: str
    value: float
    uncertainty: float  # one standard deviation
    unit: str


@dataclass(frozen=True)
class Undetermined:
    """A key of the vehicle file that the data cannot give, and why."""

    key: str
    reason: str  # a clause, such as "the file has no torque column"


@dataclass(frozen=True)
class Residuals:
    """One quantity of one file, as measured and as the fitted model has it."""

    quantity: str  # series of one quantity share a plot
    unit: str
    source: str  # the file's name
    against: str  # the title of the horizontal axis, with its unit: "time (s)"
    abscissa: Floats
    measured: Floats
    modelled: Floats

    @property
    def errors(self) -> Floats:
        """Measured less modelled, in `unit`."""
        return self.measured - self.modelled

    @property
    def rms(self) -> float:
        """The root mean square of the errors."""
        return float(np.sqrt(np.mean(self.errors**2)))


@dataclass(frozen=True)
class Fit:
    """What a fit has found and what it could not, with notes for the user and its residuals."""

    coefficients: tuple[Coefficient, ...] = ()
    undetermined: tuple[Undetermined, ...] = ()
    notes: tuple[str, ...] = ()
    residuals: tuple[Residuals, ...] = ()

    def find(self, key: str) -> Coefficient | None:
        """The coefficient with this key; None if it was not fitted."""
        return next((found for found in self.coefficients if found.key == key), None)
