"""The barometer: static pressure in the International Standard Atmosphere."""

import math
from dataclasses import dataclass
from typing import Annotated, Any, TypeAlias

from quadsim_ros.formats.schema import field
from quadsim_ros.kernel import Record, kernel, layout
from quadsim_ros.sensors.description import (
    CORRELATION_TIMES,
    RATES,
    Message,
    PowerOn,
    Sensor,
    Setup,
    Truth,
    copied,
)
from quadsim_ros.sensors.faults import Faults, drift_of, is_frozen
from quadsim_ros.sensors.sampling import SAMPLER, noise, takes_sample, wandered

_SEA_LEVEL_PRESSURE = 101325.0  # Pa
_LAPSE = 0.0065 / 288.15  # share of the sea level's temperature that is lost per metre
_EXPONENT = 5.255876
_TROPOPAUSE = 11000.0  # m; above it the air is taken to be isothermal
_TROPOPAUSE_PRESSURE = _SEA_LEVEL_PRESSURE * (1 - _LAPSE * _TROPOPAUSE) ** _EXPONENT
_SCALE_HEIGHT = (1 / _LAPSE - _TROPOPAUSE) / _EXPONENT

_STATE = layout(
    sampler=SAMPLER, ground="f8", noise="f8", wander="f8", correlation_time="f8", error="f8"
)
_SAMPLE = layout(fresh="?", pressure="f8")
BarometerState: TypeAlias = Annotated[Record, _STATE]
BarometerSample: TypeAlias = Annotated[Record, _SAMPLE]


@kernel
def pressure_at(altitude: float) -> float:
    """The pressure in Pa at an altitude in m above sea level."""
    if altitude > _TROPOPAUSE:
        return float(_TROPOPAUSE_PRESSURE * math.exp((_TROPOPAUSE - altitude) / _SCALE_HEIGHT))
    return _SEA_LEVEL_PRESSURE * math.pow(1.0 - _LAPSE * altitude, _EXPONENT)


@dataclass(frozen=True, kw_only=True)
class Barometer(Sensor):
    """A barometer with white noise, and an error that wanders slowly."""

    rate: float = field("samples per second", 25.0, "Hz", RATES)
    noise: float = field("RMS per sample; a metre is about 12 Pa", 1.5, "Pa", (0, 1e3))
    wander: float = field("RMS of the slow error", 4.0, "Pa", (0, 1e3))
    correlation_time: float = field("of the slow error", 300.0, "s", CORRELATION_TIMES)

    name = "barometer"
    layouts = _STATE, _SAMPLE
    measures_arrays = True
    is_scalar = True
    errors = ("noise", "wander")

    def configure(self, barometer: BarometerState, setup: Setup) -> None:
        """Set the ground's altitude."""
        barometer["ground"] = setup.origin[2]

    @staticmethod
    @kernel
    def start(barometer: BarometerState, power_on: PowerOn) -> None:
        """Draw the slow error's first value."""
        barometer["error"] = noise(barometer["sampler"]["stream"], barometer["wander"])

    @staticmethod
    @kernel
    def read(
        barometer: BarometerState, truth: Truth, faults: Faults, sample: BarometerSample
    ) -> bool:
        """Sample the pressure, in Pa."""
        sampler = barometer["sampler"]
        if not takes_sample(sampler, truth.time):
            return False
        barometer["error"] = wandered(
            sampler, barometer["error"], barometer["wander"], barometer["correlation_time"]
        )
        error = barometer["error"] + noise(sampler["stream"], barometer["noise"])
        true = pressure_at(barometer["ground"] + truth.position[2])
        if not is_frozen(faults[0], truth.time):
            sample["pressure"] = true + error + drift_of(faults[0], truth.time)[0]
        return True

    def messages(self) -> list[Message]:
        """Its variance holds both errors."""
        fields, variance = {"pressure": "fluid_pressure"}, self.noise**2 + self.wander**2
        return [
            Message("pressure", "sensor_msgs/msg/FluidPressure", fields, {"variance": variance})
        ]

    @staticmethod
    def measure(sample: BarometerSample) -> dict[str, Any]:
        """`pressure`, in Pa."""
        return {"pressure": copied(sample["pressure"])}
