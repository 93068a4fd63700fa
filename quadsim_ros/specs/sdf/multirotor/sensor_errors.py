"""Turns the noise of Gazebo's sensors into our keys and units.

Each reader takes an element, and a list to which it adds what it assumed. A key that is None keeps
our typical value.
"""

import math
from collections.abc import Callable, Mapping
from typing import TypeAlias

from quadsim_ros.specs.sdf.elements import Element

Errors: TypeAlias = Mapping[str, float | None]
Reader: TypeAlias = Callable[[Element, list[str]], Errors]

_DEGREES, _MILLI_G = math.degrees(1), 1e3 / 9.80665
_UT_PER_TESLA, _UT_PER_GAUSS = 1e6, 100.0
_METRES_PER_DEGREE = 111_320.0
_GAZEBO_STEP_RATE = 1000.0  # Hz, at which a sensor without a rate is sampled


def _rms(sensor: Element, paths: str, *keys: str) -> float:
    """Over the <noise> of each axis, at any of these space-separated paths."""
    axes = [noise for path in paths.split() for noise in sensor.find_all(path)]
    values = [noise.number(key, 0.0) for noise in axes for key in keys]
    return math.hypot(*values) / math.sqrt(len(axes) or 1)


def _noise(sensor: Element, paths: str) -> float:
    return _rms(sensor, paths, "stddev")


def _bias(sensor: Element, paths: str) -> float:
    return _rms(sensor, paths, "mean", "bias_mean", "bias_stddev")


def _imu(sensor: Element, assumed: list[str]) -> Errors:
    """Its noise is per sample, and ours a density."""
    root_rate = math.sqrt(abs(sensor.number("update_rate", 0.0)) or _GAZEBO_STEP_RATE)
    gyro = "imu/angular_velocity/*/noise imu/noise/rate"
    accel = "imu/linear_acceleration/*/noise imu/noise/accel"
    return {
        "gyro_noise_dps_rthz": _noise(sensor, gyro) / root_rate * _DEGREES,
        "gyro_bias_dps": _bias(sensor, gyro) * _DEGREES,
        "gyro_walk_dps_rts": _rms(sensor, gyro, "dynamic_bias_stddev") * _DEGREES,
        "accel_noise_ug_rthz": _noise(sensor, accel) / root_rate * _MILLI_G * 1e3,
        "accel_bias_mg": _bias(sensor, accel) * _MILLI_G,
        "accel_walk_mg_rts": _rms(sensor, accel, "dynamic_bias_stddev") * _MILLI_G,
    }


def _magnetometer(sensor: Element, assumed: list[str]) -> Errors:
    """SDF says tesla, but Gazebo adds the noise to a field in gauss, and PX4's files follow it."""
    noise, bias = (read(sensor, "magnetometer/*/noise") for read in (_noise, _bias))
    unit = _UT_PER_TESLA
    if max(noise, bias) > 2e-5:
        unit = _UT_PER_GAUSS
        assumed.append("that the magnetometer's noise is in gauss")
    return {"noise_ut": noise * unit, "bias_ut": bias * unit}


def _barometer(sensor: Element, assumed: list[str]) -> Errors:
    path = "air_pressure/pressure/noise"
    return {"noise": _noise(sensor, path), "wander": _bias(sensor, path)}


def _gnss(sensor: Element, assumed: list[str]) -> Errors:
    """SDF says metres, but Gazebo adds the horizontal noise to degrees."""
    if plugin := next((p for p in sensor.find_all("plugin") if p.find("gpsNoise")), None):
        return _gnss_plugin(plugin, assumed)
    level, vertical = (f"*/position_sensing/{way}/noise" for way in ("horizontal", "vertical"))
    noise, bias = _noise(sensor, level), _bias(sensor, level)
    unit = 1.0
    if 0 < max(noise, bias) < 1e-3:
        unit = _METRES_PER_DEGREE
        assumed.append("that the horizontal noise of the GNSS is in degrees")
    return {
        "noise": noise * unit or _noise(sensor, vertical),
        "horizontal_error": bias * unit,
        "vertical_error": _bias(sensor, vertical),
        "velocity_noise": _noise(sensor, "*/velocity_sensing/*/noise"),
    }


def _range(sensor: Element, assumed: list[str]) -> Errors:
    limits = sensor.find("ray/range", "lidar/range", "sonar") or sensor
    return {
        "noise": _noise(sensor, "ray/noise lidar/noise"),
        "min_range": limits.number("min", 0.0),
        "max_range": limits.number("max", 0.0) or None,
    }


def _imu_plugin(plugin: Element, assumed: list[str]) -> Errors:
    keys = {  # with the plugin's defaults, which are an ADIS16448's
        "gyro_noise_dps_rthz": ("gyroscopeNoiseDensity", 3.394e-4, _DEGREES),
        "gyro_bias_dps": ("gyroscopeTurnOnBiasSigma", 8.7e-3, _DEGREES),
        "gyro_walk_dps_rts": ("gyroscopeRandomWalk", 3.8785e-5, _DEGREES),
        "accel_noise_ug_rthz": ("accelerometerNoiseDensity", 4e-3, _MILLI_G * 1e3),
        "accel_bias_mg": ("accelerometerTurnOnBiasSigma", 0.196, _MILLI_G),
        "accel_walk_mg_rts": ("accelerometerRandomWalk", 6e-3, _MILLI_G),
    }
    return {key: plugin.number(name, default) * unit for key, (name, default, unit) in keys.items()}


def _magnetometer_plugin(plugin: Element, assumed: list[str]) -> Errors:
    rate = abs(plugin.number("pubRate", 100.0))
    noise = plugin.number("noiseDensity", 4e-4) * math.sqrt(rate)
    return {"rate": rate, "noise_ut": noise * _UT_PER_GAUSS}


def _barometer_plugin(plugin: Element, assumed: list[str]) -> Errors:
    return {"rate": plugin.number("pubRate", 50.0), "noise": 1.0}  # which is in its source code


def _gnss_plugin(plugin: Element, assumed: list[str]) -> Errors:
    if not plugin.flag("gpsNoise"):
        return {}
    assumed.append("typical errors for the GNSS")
    return dict.fromkeys(("noise", "horizontal_error", "vertical_error", "velocity_noise"))


ERRORS_OF_SENSORS: dict[str, Reader] = {
    "imu": _imu,
    "magnetometer": _magnetometer,
    "barometer": _barometer,
    "gnss": _gnss,
    "range": _range,
    "lidar": _range,
}
ERRORS_OF_PLUGINS: dict[str, tuple[str, Reader | None]] = {
    "imu": ("gazeboimuplugin", _imu_plugin),
    "magnetometer": ("^libgazebomagnetometerplugin", _magnetometer_plugin),
    "barometer": ("gazebobarometerplugin", _barometer_plugin),
    "gnss": ("^libgazebogpsplugin", _gnss_plugin),
}
