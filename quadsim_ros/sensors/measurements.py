"""The sensors' samples, for the Python API."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from quadsim_ros.kernel import Floats
from quadsim_ros.sensors.gnss import Fix
from quadsim_ros.sensors.registry import SENSORS, Samples


def _with_every_sensor(cls: type) -> type:
    """Add the registry's fields that the class does not spell out for type checkers."""
    for sensor in SENSORS.values():
        for name, value in sensor.measure(np.zeros(1, sensor.layouts[1])[0]).items():
            cls.__annotations__.setdefault(name, type(value) | None)
    return cls


@dataclass(frozen=True)
@_with_every_sensor
class Measurements:
    """What each sensor sent at this instant; None if it sent nothing.

    Attributes:
        gyro: The body's rates in rad/s, in the IMU's axes.
        accelerometer: The specific force in m/s^2, in the IMU's axes.
        magnetic_field: In T, in the body frame.
        pressure: In Pa.
        gnss: The fix that arrived.
        range: In m along the body's -z; an infinity when out of range.
    """

    gyro: Floats | None
    accelerometer: Floats | None
    magnetic_field: Floats | None
    pressure: float | None
    gnss: Fix | None
    range: float | None


def measurements_from(samples: Samples) -> Measurements:
    """A copy of the samples that are fresh."""
    values: dict[str, Any] = dict.fromkeys(Measurements.__annotations__)
    for name, sensor in SENSORS.items():
        if samples[name]["fresh"]:
            values |= sensor.measure(samples[name])
    return Measurements(**values)
