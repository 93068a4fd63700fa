"""The sliders of a Tuning, in a student's units."""

import viser

from quadsim_ros.analysis.verification.tuning import Tuning

_Slider = viser.GuiSliderHandle[float]


class Sliders:
    """Sliders for the motor lag and the step, in ms, and the inertias, in g m^2."""

    def __init__(self, gui: viser.GuiApi) -> None:
        def add(label: str, least: float, most: float, notch: float, hint: str) -> _Slider:
            return gui.add_slider(label, least, most, notch, least, marks=(), hint=hint)

        self.handles = [
            add("Motor lag, ms", 5, 200, 1, "The time in which a rotor makes 63 % of a change"),
            *(
                add(f"J{axis}, g m²", 1.0, 10.0, 0.1, f"The inertia in {turn}, about {axis}")
                for axis, turn in zip("xyz", ("roll", "pitch", "yaw"), strict=True)
            ),
            add("Step, ms", 0.5, 20.0, 0.5, "The step of the integrator"),
        ]

    def read(self) -> Tuning:
        """The tuning that is set. Raises InputError if the values are impossible together."""
        lag, x, y, z, step = (round(slider.value / 1000, 7) for slider in self.handles)
        return Tuning(lag, (x, y, z), step)

    def show(self, tuning: Tuning) -> None:
        """Move the sliders to a tuning."""
        for slider, value in zip(self.handles, _thousandths(tuning), strict=True):
            slider.value = value


def describe(tuning: Tuning) -> str:
    """A tuning in words, in the sliders' units."""
    lag, x, y, z, step = _thousandths(tuning)
    return f"a lag of {lag:g} ms, inertias of {x:g}, {y:g}, {z:g} and a step of {step:g} ms"


def _thousandths(tuning: Tuning) -> list[float]:
    return [round(1000 * value, 4) for value in (tuning.lag, *tuning.inertia, tuning.step)]
