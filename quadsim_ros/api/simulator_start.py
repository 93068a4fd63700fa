"""Checks a Simulator's arguments, and turns those of its start into a Start."""

import math
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from quadsim_ros.api.arguments import ABSOLUTE_ZERO, LATEST_START, numbers, whole_steps
from quadsim_ros.errors import InputError
from quadsim_ros.formats.document import wrap
from quadsim_ros.formats.schema import convert, rules, shown
from quadsim_ros.kernel import nanoseconds
from quadsim_ros.physics.starting import Start
from quadsim_ros.specs.settings import Initial, SimulatorSettings

_LARGEST = 1e100  # the model squares these


def changed_start(start: Start, given: Mapping[str, Any], rotors: int, step: float) -> Start:
    """The start with these fields replaced, for a physics step in s."""
    start = replace(start, **{name: _field(name, given[name], rotors, step) for name in given})
    if math.hypot(*start.orientation) < 1e-6:
        raise InputError("orientation: must not be zero; level is (0, 0, 0, 1)")
    if start.position[2] < 0:
        raise InputError("position: z is below the ground; up is positive")
    return start


def _field(name: str, given: Any, rotors: int, step: float) -> Any:
    match name:
        case "charge":
            return setting(Initial, name, given)
        case "seed":
            return setting(SimulatorSettings, name, given)
        case "energy_wh":
            return float(numbers(name, _one(name, given), 1, (), 0))
        case "time":
            steps = whole_steps(name, _one(name, given), 1, step, LATEST_START)
            return int(steps) * nanoseconds(step)
        case "rotor_speed":
            return tuple(max(speed, 0.0) for speed in _per_rotor(name, given, rotors))
        case "esc_temperatures_c":
            values = numbers(name, _per_rotor(name, given, rotors), 1, (rotors,), ABSOLUTE_ZERO)
            return tuple(values.tolist())
    each = finite(name, given, 4 if name == "orientation" else 3)
    if max(map(abs, each)) > _LARGEST:
        raise InputError(f"{name}: {shown(given)} is too large to compute with")
    return tuple(each)


def _one(name: str, given: Any) -> float:
    values = _floats(given)
    if values is None or values.ndim:
        raise InputError(f"{name}: expected a finite number, got {shown(given)}")
    return float(values)


def _per_rotor(name: str, given: Any, rotors: int) -> list[float]:
    values = _floats(given)
    if values is None or values.shape not in ((), (rotors,)):
        raise InputError(
            f"{name}: expected a finite number, or one for each of the {rotors} rotors; "
            f"got {shown(given)}"
        )
    each: list[float] = np.broadcast_to(values, rotors).tolist()
    return each


def setting(spec: type, name: str, value: Any) -> Any:
    """A value as the parameter of that name takes it."""
    return convert(*rules(spec)[name], wrap(value, ""), name)


def finite(name: str, given: ArrayLike, count: int) -> list[float]:
    """So many numbers."""
    values = _floats(given)
    if values is None or values.shape != (count,):
        raise InputError(f"{name}: expected {count} finite numbers, got {shown(given)}")
    each: list[float] = values.tolist()
    return each


def _floats(given: Any) -> Any:
    """An array, or None unless all of it is finite and real."""
    try:
        values = np.asarray(given)
        if values.dtype.kind == "c":
            return None
        values = values.astype(float, copy=False)
    except (TypeError, ValueError, OverflowError):
        return None
    return values if all(map(math.isfinite, values.ravel().tolist())) else None
