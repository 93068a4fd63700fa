"""A trace as the columns of a table. They are named as in the flight log of `quadsim export`."""

from typing import Any

from quadsim_ros.direct.trace import Trace
from quadsim_ros.maths.angles import roll_pitch_yaw
from quadsim_ros.simulation.snapshots import State


def columns_of(trace: Trace) -> dict[str, Any]:
    """In SI units, with angles in rad."""
    rotors, reference, imu = range(trace.rotor_speeds.shape[1]), trace.reference, trace.imu
    columns = {"t": trace.time} | _motion("", trace) | _named("rotor", rotors, trace.rotor_speeds)
    columns |= _named("command", rotors, trace.commands) | {"is_throttle": trace.is_throttle}
    for prefix, values in zip(("", "v", "a", "j"), reference, strict=False):
        columns |= _named(f"setpoint_{prefix}", "xyz", values)
    columns |= {"setpoint_yaw": reference.yaw, "setpoint_yaw_rate": reference.yaw_rate}
    columns |= trace.battery._asdict() | _named("wind_", "xyz", trace.wind)
    columns |= _named("gyro_", "xyz", imu.gyro) | _named("accel_", "xyz", imu.accelerometer)
    return columns | (_motion("estimate_", estimate) if (estimate := trace.estimate) else {})


def _motion(prefix: str, state: State | Trace) -> dict[str, Any]:
    return (
        _named(prefix, "xyz", state.position)
        | _named(f"{prefix}v", "xyz", state.velocity)
        | _named(f"{prefix}q", "xyzw", state.orientation)
        | _named(prefix, ("roll", "pitch", "yaw"), roll_pitch_yaw(state.orientation))
        | _named(f"{prefix}w", "xyz", state.body_rates)
    )


def _named(prefix: str, parts: Any, values: Any) -> dict[str, Any]:
    return {f"{prefix}{part}": column for part, column in zip(parts, values.T, strict=True)}
