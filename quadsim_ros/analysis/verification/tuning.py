"""What a student may change in a scenario: the motor lag, the inertias and the step."""

from dataclasses import dataclass
from typing import Any

from quadsim_ros.api.simulator import Simulator
from quadsim_ros.errors import InputError
from quadsim_ros.formats.schema import Vector
from quadsim_ros.specs.vehicle import load_vehicle

LAG, INERTIA, STEP = 0.02, (3e-3, 3e-3, 5e-3), 0.001  # RP-1's, and the usual step


@dataclass(frozen=True)
class Tuning:
    """The values that a scenario flies with. Raises InputError if they are impossible together."""

    lag: float = LAG  # s
    inertia: Vector = INERTIA  # kg m^2
    step: float = STEP  # s

    def __post_init__(self) -> None:
        if self.step > self.lag:
            raise InputError(
                f"A step of {self.step * 1000:g} ms is longer than the motor lag of "
                f"{self.lag * 1000:g} ms, so it would jump over the motors' response. "
                "Shorten the step, or lengthen the lag."
            )
        least, middle, most = sorted(self.inertia)
        if most > (least + middle) * (1 + 1e-9):
            raise InputError(
                f"No body has these inertias: {most * 1000:g} is more than {least * 1000:g} + "
                f"{middle * 1000:g}. Any mass counts about at least two axes, so no inertia can "
                "exceed the sum of the other two."
            )

    def simulator(
        self, preset: str, changes: dict[str, Any] | None = None, **start: Any
    ) -> Simulator:
        """A simulator of the preset with this tuning and `changes`. `start` goes to Simulator."""
        # Only what was moved is overridden, so that the preset's own values are verified.
        tuned: dict[str, Any] = {}
        if self.lag != LAG:
            tuned["rotor.time_constant"] = self.lag
        if self.inertia != INERTIA:
            tuned["inertia"] = self.inertia
        vehicle = load_vehicle(preset, tuned | (changes or {}))
        return Simulator(vehicle, physics_step=self.step, **start)

    def whole(self, duration: float) -> float:
        """The nearest time that is a whole number of steps, and at least one."""
        return round(max(round(duration / self.step), 1) * self.step, 9)

    def error_growth(self, order: int) -> float:
        """How much larger the error of a method of that order is than at the usual step."""
        return max(self.step / STEP, 1.0) ** order
