"""Static pressure in the International Standard Atmosphere."""

import math
from typing import Annotated, TypeAlias

from quadsim_ros.kernel import Record, kernel, layout
from quadsim_ros.physics.plant import Plant
from quadsim_ros.physics.sensor_faults import BAROMETER, DROPOUT, drift_of, is_frozen
from quadsim_ros.sensors.sampling import SAMPLER, configure_sampler, noise, takes_sample, wandered
from quadsim_ros.specs.sensors import Barometer

_SEA_LEVEL_PRESSURE = 101325.0  # Pa
_LAPSE = 0.0065 / 288.15  # share of the sea level's temperature that is lost per metre
_EXPONENT = 5.255876
_TROPOPAUSE = 11000.0  # m; above it the air is taken to be isothermal
_TROPOPAUSE_PRESSURE = _SEA_LEVEL_PRESSURE * (1 - _LAPSE * _TROPOPAUSE) ** _EXPONENT
_SCALE_HEIGHT = (1 / _LAPSE - _TROPOPAUSE) / _EXPONENT

ALTIMETER = layout(
    sampler=SAMPLER, ground="f8", noise="f8", wander="f8", correlation_time="f8", error="f8"
)
PRESSURE_SAMPLE = layout(fresh="?", pressure="f8")
BarometerSample: TypeAlias = Annotated[Record, PRESSURE_SAMPLE]


@kernel
def pressure_at(altitude: float) -> float:
    if altitude > _TROPOPAUSE:
        return float(_TROPOPAUSE_PRESSURE * math.exp((_TROPOPAUSE - altitude) / _SCALE_HEIGHT))
    return _SEA_LEVEL_PRESSURE * math.pow(1.0 - _LAPSE * altitude, _EXPONENT)


def configure_altimeter(altimeter: Record, spec: Barometer, ground: float, seed: int) -> None:
    configure_sampler(altimeter["sampler"], spec.rate, seed, "barometer")
    altimeter["ground"], altimeter["noise"], altimeter["wander"] = ground, spec.noise, spec.wander
    altimeter["correlation_time"] = spec.correlation_time
    altimeter["error"] = noise(altimeter["sampler"]["stream"], spec.wander)


@kernel
def read_altimeter(altimeter: Record, plant: Plant, sample: BarometerSample) -> None:
    time, fault, sampler = (
        plant.state["time"],
        plant.state["faults"][BAROMETER],
        altimeter["sampler"],
    )
    sample["fresh"] = False
    if not takes_sample(sampler, time):
        return
    altimeter["error"] = wandered(
        sampler, altimeter["error"], altimeter["wander"], altimeter["correlation_time"]
    )
    error = altimeter["error"] + noise(sampler["stream"], altimeter["noise"])
    true = pressure_at(altimeter["ground"] + plant.state["body"]["position"][2])
    if not is_frozen(fault, time):
        sample["pressure"] = true + error + drift_of(fault, time)[0]
    sample["fresh"] = fault["mode"] != DROPOUT
