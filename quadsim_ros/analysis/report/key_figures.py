"""A flight in numbers. Like the simulator's summary, they cover the time since the last reset."""

import contextlib
import math
import re
from typing import Any

import numpy as np

from quadsim_ros.analysis.report.flight import Flight, length, tilt
from quadsim_ros.analysis.report.parameters import parameter_figures
from quadsim_ros.bags.recording import Odometry
from quadsim_ros.events import ERROR, Event
from quadsim_ros.kernel import Floats

RPM = 60 / math.tau  # per rad/s
_SPEED = re.compile(r"at (\d+\.\d+) m/s")

# The simulator saw every tick, so where its summary has one of these, that value stands.
_SUMMARISED = (
    "sim_time",
    "wall_time",
    "real_time_factor",
    "distance_flown",
    "tracking_rms",
    "tracking_max",
    "unscored_time",
    "max_tilt_deg",
    "touchdown_speed",
    "energy_wh",
    "battery_charge",
)
_FURTHER = (
    "max_speed",
    "max_altitude",
    "max_rotor_rpm",
    "max_current_a",
    "min_voltage",
    "max_temperature_c",
    "estimate_error_rms",
    "estimate_error_max",
)


def key_figures(flight: Flight) -> dict[str, Any]:
    """The flight's figures, ready for JSON. What the recording cannot tell is None."""
    recording, start = flight.recording, flight.epochs[-1]
    summary = recording.summary or {}
    events = [event for event in recording.events if event.time >= start]
    numbers: dict[str, Any] = dict.fromkeys(_SUMMARISED + _FURTHER)
    numbers |= _of_motion(flight, events) | _of_errors(flight) | _of_power(flight)
    numbers |= {name: summary[name] for name in _SUMMARISED if name in summary}
    last = flight.motion.position[-1].tolist() if flight.motion else None
    return {
        "name": recording.name,
        "namespace": recording.namespace,
        "outcome": _text(summary.get("outcome")) or _outcome(flight, events),
        "has_summary": bool(summary),
        "resets": len(flight.resets),
        **{name: _number(value) for name, value in numbers.items()},
        "final_position": last and [_number(value) for value in last],
        "trace_sha256": _text(summary.get("trace_sha256")),
        "events": [
            {"time": round(event.time - start, 6), "kind": event.kind, "detail": event.detail}
            for event in events
        ],
        **parameter_figures(recording.parameters, start),
        "notices": recording.notices,
    }


def _outcome(flight: Flight, events: list[Event]) -> str:
    kinds, states = {event.kind for event in events}, flight.recording.states
    if "crash" in kinds:
        return "crashed"
    if states and states[-1][1] in ("firmware_lost", "not_flown"):
        return states[-1][1]
    if kinds & {"failsafe", "landing_not_seen"}:
        return "failsafe"
    if any((event.kind, event.level) == ("off_track", ERROR) for event in events):
        return "off_track"
    if flight.recording.losses and flight.recording.losses[0][1] < math.inf:
        return "unknown"  # a failsafe may be among the lost events
    return "completed" if states and states[-1][1] == "completed" else "unknown"


def _of_motion(flight: Flight, events: list[Event]) -> dict[str, float]:
    motion = flight.motion
    if not motion:
        return {"sim_time": flight.last - flight.epochs[-1]}
    rows = flight.since_reset(motion.time)
    steps = length(np.diff(motion.position[rows], axis=0))
    return {
        "sim_time": max(motion.time[-1] - flight.epochs[-1], 0.0),
        "distance_flown": np.nansum(steps[~np.isin(motion.time[rows][1:], flight.jumps)]),
        "max_tilt_deg": math.degrees(_highest(tilt(motion.orientation[rows]))),
        "touchdown_speed": _touchdown_speed(flight, motion, events),
        "max_speed": _highest(length(motion.velocity[rows])),
        "max_altitude": _highest(motion.position[rows, 2]),
    }


def _touchdown_speed(flight: Flight, motion: Odometry, events: list[Event]) -> float:
    """The highest speed of a touchdown event, or of a crash while mostly falling; or NaN."""
    speeds = []
    for event in events:
        if event.kind in ("touchdown", "crash") and (told := _SPEED.search(event.detail)):
            velocity = flight.velocity[max(int(np.searchsorted(motion.time, event.time)) - 1, 0)]
            if event.kind == "touchdown" or -2 * velocity[2] > math.hypot(*velocity):
                speeds.append(float(told[1]))
    return max(speeds, default=math.nan)


def _of_errors(flight: Flight) -> dict[str, float]:
    figures: dict[str, float] = {}
    if flight.motion and flight.tracking_error is not None:
        error = length(flight.tracking_error[flight.since_reset(flight.motion.time)])
        figures |= {"tracking_rms": _rms(error), "tracking_max": _highest(error)}
    if estimate := flight.estimate_error:
        error = length(estimate.position[flight.since_reset(estimate.time)])
        figures |= {"estimate_error_rms": _rms(error), "estimate_error_max": _highest(error)}
    return figures


def _of_power(flight: Flight) -> dict[str, float]:
    figures = {}
    if speeds := flight.recording.rotor_speeds:
        figures["max_rotor_rpm"] = RPM * _highest(speeds.values[flight.since_reset(speeds.time)])
    # An ideal drive draws no current, and an ideal supply reads 0 V.
    if (telemetry := flight.recording.telemetry) and np.any(telemetry.current_a > 0):
        rows = flight.since_reset(telemetry.time)
        figures["max_temperature_c"] = _highest(telemetry.temperature_c[rows])
    if battery := flight.recording.battery:
        rows = flight.since_reset(battery.time)
        voltage, current = battery.voltage[rows], 0.0 - battery.current[rows]
        power = voltage * current
        joules = np.nansum((power[1:] + power[:-1]) / 2 * np.diff(battery.time[rows]))
        figures |= {"energy_wh": joules / 3600, "battery_charge": battery.percentage[-1]}
        if np.any(voltage > 0):
            figures |= {"min_voltage": -_highest(-voltage), "max_current_a": _highest(current)}
    return figures


def _highest(values: Floats) -> float:
    return float(np.fmax.reduce(values, axis=None, initial=np.nan))


def _rms(values: Floats) -> float:
    known = values[np.isfinite(values)]
    return math.sqrt(known @ known / len(known)) if len(known) else math.nan


def _number(value: Any) -> float | None:
    if isinstance(value, int | float | np.floating):
        with contextlib.suppress(OverflowError):
            return float(value) if math.isfinite(value) else None
    return None


def _text(value: Any) -> str | None:
    return value if isinstance(value, str) else None
