"""The sensors' samples, for the Python API."""

from collections.abc import Mapping
from dataclasses import dataclass, is_dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from quadsim_ros.kernel import Floats, Records
from quadsim_ros.sensors.description import Sensor
from quadsim_ros.sensors.gnss import Fix
from quadsim_ros.sensors.mocap import MocapPose
from quadsim_ros.sensors.registry import SENSORS, Samples, SamplesArray
from quadsim_ros.sensors.vio import VisualOdometry


def _blank(sensor: type[Sensor]) -> dict[str, Any]:
    return sensor.measure(np.zeros(1, sensor.layouts[1])[0])


def _with_every_sensor(cls: type) -> type:
    """Add the registry's fields that the class does not spell out for type checkers."""
    for sensor in SENSORS.values():
        for name, value in _blank(sensor).items():
            if name not in cls.__annotations__:
                cls.__annotations__[name] = type(value) | None
                setattr(cls, name, None)
    return cls


@dataclass(frozen=True)
@_with_every_sensor
class Measurements:
    """What each sensor sent at this instant; None if it sent nothing.

    Attributes:
        gyro: The body's rates in rad/s, in the IMU's axes.
        accelerometer: The specific force in m/s^2, in the IMU's axes.
        magnetic_field: In T, in the magnetometer's axes.
        pressure: In Pa.
        gnss: The fix that arrived.
        range: In m along its ray; an infinity when out of range.
        mocap: The pose that arrived from motion capture.
        vio: The sample that arrived from visual odometry.
    """

    gyro: Floats | None
    accelerometer: Floats | None
    magnetic_field: Floats | None
    pressure: float | None
    gnss: Fix | None
    range: float | None
    mocap: MocapPose | None = None
    vio: VisualOdometry | None = None


@dataclass(frozen=True)
@_with_every_sensor
class BatchMeasurements:
    """As Measurements, with a row per vehicle. The row of a sensor that sent nothing is NaN."""

    gyro: Floats
    accelerometer: Floats
    magnetic_field: Floats
    pressure: Floats
    gnss: Fix
    range: Floats
    mocap: MocapPose | None = None
    vio: VisualOdometry | None = None


def measurements_from(samples: Samples) -> Measurements:
    """A copy of the samples that are fresh."""
    values: dict[str, Any] = dict.fromkeys(Measurements.__annotations__)
    for name, sensor in SENSORS.items():
        if samples[name]["fresh"]:
            values |= sensor.measure(samples[name])
    return Measurements(**values)


def batch_measurements_from(
    samples: SamplesArray, fresh: Mapping[str, NDArray[np.bool_]]
) -> BatchMeasurements:
    """The same, for many vehicles. `fresh` says which rows count, for each sensor."""
    values: dict[str, Any] = {}
    for name, sensor in SENSORS.items():
        values |= _measure_all(sensor, samples[name], ~fresh[name])
    return BatchMeasurements(**values)


def _measure_all(
    sensor: type[Sensor], samples: Records, stale: NDArray[np.bool_]
) -> dict[str, Any]:
    if sensor.measures_arrays:
        measured = sensor.measure(samples)  # type: ignore[arg-type]
    else:
        each = [sensor.measure(sample) for sample in samples]
        measured = {name: _stacked([one[name] for one in each]) for name in each[0]}
    if stale.any():
        for value in measured.values():
            for array in vars(value).values() if is_dataclass(value) else [value]:
                array[stale] = np.nan
    return measured


def _stacked(values: list[Any]) -> Any:
    """Numbers or arrays as one array; dataclasses as one whose fields are arrays."""
    first = values[0]
    if not is_dataclass(first):
        return np.array(values, np.float64)
    kind: Any = type(first)
    return kind(**{name: _stacked([vars(each)[name] for each in values]) for name in vars(first)})
