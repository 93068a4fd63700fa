"""What is drawn against time: each chart, and one flight's curves in it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from quadsim_ros.analysis.report.flight import Flight, length
from quadsim_ros.analysis.report.key_figures import RPM
from quadsim_ros.kernel import Floats
from quadsim_ros.maths.angles import roll_pitch_yaw

_AXES = ("east", "north", "up")
_ANGLES = ("roll", "pitch", "yaw")
_UNKNOWN = 1e6  # m^2, the variance of a position that has been lost


@dataclass(frozen=True)
class Chart:
    """One plot against time, and the section of the page that it belongs to."""

    section: str
    title: str
    unit: str
    caption: str = ""


@dataclass(frozen=True)
class Curve:
    """One line of a chart, with times in s and values in the chart's unit."""

    chart: Chart
    name: str
    time: Floats
    values: Floats
    colour: int = 0  # among the curves of one flight; -1 is for a total
    dash: Literal["solid", "dot"] = "solid"


def curves_of(flight: Flight, overlaid: bool) -> Iterator[Curve]:
    """Yield a flight's curves one at a time, as each is large. `overlaid` is for comparisons."""
    yield from _tracking(flight, overlaid)
    yield from _motion(flight, overlaid)
    yield from _rotors(flight, overlaid)
    yield from _battery(flight)
    yield from _estimator(flight, overlaid)


def _components(
    chart: Chart, names: Sequence[str], time: Floats, table: Floats, apart: bool, scale: float = 1.0
) -> Iterator[Curve]:
    for index, name in enumerate(names):
        own = Chart(chart.section, f"{chart.title}: {name}", chart.unit, chart.caption)
        yield Curve(own if apart else chart, name, time, table[:, index] * scale, index)


def _tracking(flight: Flight, overlaid: bool) -> Iterator[Curve]:
    motion, setpoints, error = flight.motion, flight.recording.setpoints, flight.tracking_error
    if not motion:
        return
    if error is not None:
        caption = "position less setpoint, while airborne under the mission"
        chart = Chart("Tracking", "Tracking error", "cm", caption)
        yield Curve(chart, "distance", motion.time, 100 * length(error), -1)
        if not overlaid:
            yield from _components(chart, _AXES, motion.time, error, False, 100)
    chart = Chart("Tracking", "Position", "m", "dotted: the setpoint")
    for curve in _components(chart, _AXES, motion.time, motion.position, overlaid):
        yield curve
        if setpoints:
            guided = flight.guided(setpoints.time)
            asked = np.where(guided, setpoints.position[:, curve.colour], np.nan)
            yield Curve(curve.chart, "setpoint", setpoints.time, asked, curve.colour, "dot")
    chart = Chart("Tracking", "Speed" if overlaid else "Velocity", "m/s")
    yield Curve(chart, "speed", motion.time, length(motion.velocity), -1)
    if not overlaid:
        yield from _components(chart, _AXES, motion.time, flight.velocity, False)
    if (wind := flight.recording.wind) and (overlaid or wind.velocity.any()):
        chart = Chart("Tracking", "Wind", "m/s")
        if overlaid:
            yield Curve(chart, "speed", wind.time, length(wind.velocity))
        else:
            yield from _components(chart, _AXES, wind.time, wind.velocity, False)


def _motion(flight: Flight, overlaid: bool) -> Iterator[Curve]:
    motion, setpoints, imu = flight.motion, flight.recording.setpoints, flight.recording.imu
    degrees = float(np.degrees(1))
    if motion:
        angles = roll_pitch_yaw(motion.orientation)
        chart = Chart("Attitude", "Tilt", "deg")
        yield from _components(chart, _ANGLES[:2], motion.time, angles, overlaid, degrees)
        chart = Chart("Attitude", "Yaw", "deg", "anticlockwise from east; dotted: the setpoint")
        yaw = angles[:, 2] * degrees
        yaw[np.isfinite(yaw)] = np.unwrap(yaw[np.isfinite(yaw)], period=360)
        yield Curve(chart, "yaw", motion.time, yaw, 2)
        if setpoints:
            asked = np.where(flight.guided(setpoints.time), setpoints.yaw * degrees, np.nan)
            asked += 360 * np.round((np.interp(setpoints.time, motion.time, yaw) - asked) / 360)
            yield Curve(chart, "setpoint", setpoints.time, asked, 2, "dot")
        chart = Chart("Attitude", "Body rates", "deg/s")
        yield from _components(chart, _ANGLES, motion.time, motion.body_rates, overlaid, degrees)
    elif imu:
        chart = Chart("Attitude", "Gyro", "deg/s", "in the IMU's axes")
        yield from _components(chart, "xyz", imu.time, imu.rates, overlaid, degrees)
    if imu and not overlaid:
        chart = Chart("Attitude", "Accelerometer", "m/s²", "specific force, in the IMU's axes")
        yield from _components(chart, "xyz", imu.time, imu.specific_force, False)


def _rotors(flight: Flight, overlaid: bool) -> Iterator[Curve]:
    speeds, telemetry = flight.recording.rotor_speeds, flight.recording.telemetry
    tables = []
    if speeds:
        tables.append(("Rotor speed", "rpm", speeds.time, speeds.values, RPM))
    elif telemetry:
        tables.append(("Rotor speed", "rpm", telemetry.time, telemetry.rpm, 1.0))
    if telemetry:
        tables.append(("Thrust", "N", telemetry.time, telemetry.thrust_n, 1.0))
    if telemetry and np.any(telemetry.current_a > 0):
        tables.append(("Motor current", "A", telemetry.time, telemetry.current_a, 1.0))
        tables.append(("ESC temperature", "°C", telemetry.time, telemetry.temperature_c, 1.0))
    for title, unit, time, table, scale in tables:
        if overlaid and table.size:
            chart = Chart("Rotors", title, unit, "the highest rotor, and dotted the lowest")
            yield Curve(chart, "highest", time, np.fmax.reduce(table, axis=1) * scale)
            yield Curve(chart, "lowest", time, np.fmin.reduce(table, axis=1) * scale, dash="dot")
        else:
            names = [f"rotor {index}" for index in range(table.shape[1])]
            yield from _components(Chart("Rotors", title, unit), names, time, table, False, scale)


def _battery(flight: Flight) -> Iterator[Curve]:
    battery = flight.recording.battery
    if battery and np.any(battery.voltage > 0):
        for title, unit, values in (
            ("Voltage", "V", battery.voltage),
            ("Current drawn", "A", -battery.current),
            ("Power", "W", -battery.current * battery.voltage),
            ("Charge", "%", 100 * battery.percentage),
        ):
            yield Curve(Chart("Battery", title, unit), title.lower(), battery.time, values)


def _estimator(flight: Flight, overlaid: bool) -> Iterator[Curve]:
    error, estimate = flight.estimate_error, flight.recording.estimate
    if not (error and estimate):
        return
    caption = "dotted: three of the filter's own standard deviations"
    for index, (title, axes) in enumerate((("Horizontal", slice(2)), ("Vertical", slice(2, 3)))):
        chart = Chart("Estimator", f"{title} error", "m", caption)
        yield Curve(chart, "error", error.time, length(error.position[:, axes]), index)
        variance = estimate.position_variance[:, axes].sum(axis=1)
        bound = 3 * np.sqrt(np.where((variance > 0) & (variance < _UNKNOWN), variance, np.nan))
        yield Curve(chart, "bound", error.time, bound, index, "dot")
    chart = Chart("Estimator", "Velocity error", "m/s", "estimate less truth")
    if overlaid:
        yield Curve(chart, "error", error.time, length(error.velocity))
    else:
        yield from _components(chart, _AXES, error.time, error.velocity, False)
    angles = np.degrees(np.column_stack([error.tilt, error.heading]))
    chart = Chart("Estimator", "Attitude error", "deg")
    yield from _components(chart, ("tilt", "heading"), error.time, angles, overlaid)
