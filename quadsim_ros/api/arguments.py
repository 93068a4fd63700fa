"""Checks what a Simulator or a Batch is given, and names the first vehicle that is wrong."""

import math
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from quadsim_ros.errors import InputError
from quadsim_ros.formats.schema import shown
from quadsim_ros.kernel import NANOSECONDS, Floats, Indices, nanoseconds
from quadsim_ros.simulation.snapshots import State
from quadsim_ros.specs.settings import whole_periods
from quadsim_ros.specs.vehicle import Vehicle, load_vehicle

Vehicles: TypeAlias = str | Path | Vehicle | Sequence[str | Path | Vehicle]

LATEST_START = 3600.0  # s; the wind is drawn all the way up to it
ABSOLUTE_ZERO = -273.15  # C
_SOURCES = (Vehicle, str, Path)
_LARGEST = 1e9  # far beyond any flight, and its square is still far from overflow


def whole_number(name: str, given: Any, most: float = math.inf) -> int:
    """A count, which is at least 1."""
    if isinstance(given, bool) or not isinstance(given, int | np.integer) or given < 1:
        raise InputError(f"{name}: expected a whole number of at least 1, got {shown(given)}")
    if given > most:
        raise InputError(f"{name}: {shown(given)} is too many; allowed: up to {most}")
    return int(given)


def vehicle_list(
    name: str, given: Vehicles, count: int | None, what: str = "a batch of"
) -> list[Vehicle]:
    """One for all, or one each. A preset or file is read once, however often it is named."""
    one, is_list = isinstance(given, _SOURCES), isinstance(given, list | tuple) or _has_rows(given)
    sources: list[Any] = list(given) if is_list else [given]  # type: ignore[arg-type]
    if not (sources or count == 0) or not all(isinstance(source, _SOURCES) for source in sources):
        raise InputError(f"{name}: expected a preset, a file or a Vehicle, or a list of them")
    if not one and count not in (None, len(sources)):
        raise InputError(f"{name}: {len(sources)} given for {what} {count}")
    names = dict.fromkeys(source for source in sources if not isinstance(source, Vehicle))
    loaded = {source: load_vehicle(source) for source in names}
    vehicles = [source if isinstance(source, Vehicle) else loaded[source] for source in sources]
    return vehicles * count if one and count is not None else vehicles


def one_vehicle(given: Any) -> Vehicle:
    """From a preset, a file, a mapping with a file's keys, or a Vehicle."""
    return given if isinstance(given, Vehicle) else load_vehicle(given)


def _has_rows(given: Any) -> bool:
    return isinstance(given, np.ndarray) and given.ndim > 0


def as_array(name: str, given: Any) -> NDArray[Any]:
    """Any array of numbers."""
    try:
        values = np.asarray(given)
        if values.dtype.kind in "fiub":
            return values
    except (TypeError, ValueError):
        pass
    raise InputError(f"{name}: expected an array of numbers, got {shown(given)}")


def numbers(
    name: str,
    given: ArrayLike,
    count: int,
    shape: tuple[int, ...],
    low: float = -_LARGEST,
    high: float = _LARGEST,
) -> Floats:
    """One value of that shape for all vehicles, or one each."""
    values = as_array(name, given)
    if values.shape != shape and values.shape != (count, *shape):
        for_all = shape or "one number"
        raise InputError(
            f"{name}: expected the shape {(count, *shape)}, or {for_all} for all; "
            f"got {values.shape}"
        )
    if values.ndim == 0:  # the usual default, for which NumPy's reductions are slow
        within = low <= values.item() <= high
    else:
        within = values.size == 0 or (float(values.min()) >= low and float(values.max()) <= high)
    if not within:
        place = np.argwhere(~((values >= low) & (values <= high)))[0]
        where = name + (str(place.tolist()) if values.ndim else "")
        raise InputError(
            f"{where}: {values[tuple(place)]}; allowed: finite numbers from {low:g} to {high:g}"
        )
    return values.astype(np.float64, copy=False)


def orientations(given: ArrayLike, count: int) -> Floats:
    """One quaternion for all vehicles, or one each. They need not be of unit length."""
    values = numbers("orientation", given, count, (4,))
    zero = np.flatnonzero(np.square(values).sum(axis=-1) < 1e-12)
    if len(zero):
        where = f"[{zero[0]}]" if values.ndim > 1 else ""
        raise InputError(f"orientation{where}: must not be zero; level is (0, 0, 0, 1)")
    return values


def seeds(given: ArrayLike, slots: Indices) -> Indices:
    """One number is the seed of vehicle 0, and the others count on from it."""
    values = numbers("seed", given, len(slots), (), 0, 2**53 - 1)
    if (values % 1).any():
        raise InputError("seed: expected whole numbers")
    whole = values.astype(np.int64)
    return whole if values.ndim else (whole + slots) % 2**53


def with_state(start: dict[str, Any], state: Any, as_rows: bool = False) -> dict[str, Any]:
    """A reset's arguments, in which a State, if there is one, fills those that are None."""
    if state is None:
        return start
    if not isinstance(state, State):
        raise InputError(f"state: expected a State, such as sim.state, got {shown(state)}")
    fields = dict(vars(state))
    speeds = as_array("state.rotor_speeds", fields.pop("rotor_speeds"))
    fields["rotor_speed"] = np.atleast_2d(speeds) if as_rows else speeds
    return start | {name: value for name, value in fields.items() if start[name] is None}


def per_rotor(
    name: str, given: ArrayLike, count: int, rotors: int, low: float = -_LARGEST
) -> Floats:
    """Values for `count` vehicles, with a column for each rotor, or one column for all rotors.

    A flat list has one for each vehicle if it is that long, and otherwise one for each rotor.
    """
    values = as_array(name, given)
    if values.shape == (count,) == (rotors,) and (values != values[0]).any():
        warnings.warn(
            f"{name}: for {count} vehicles of {rotors} rotors, a flat list is taken as one value "
            "for each vehicle. Write [[a], [b], ...] to mean that, or [[a, b, ...]] for each rotor",
            stacklevel=5,
        )
    if values.shape in ((), (count,), (count, 1)):
        values = values.reshape(values.shape[:1])
        return numbers(name, values, count, (), low).reshape(-1, 1)
    if values.shape not in ((rotors,), (1, rotors), (count, rotors)):
        raise InputError(
            f"{name}: expected one number, one for each vehicle {(count,)}, one for each rotor "
            f"{(1, rotors)}, or both {(count, rotors)}; got the shape {values.shape}"
        )
    return numbers(name, values, len(values), (rotors,), low).reshape(-1, rotors)


def whole_steps(name: str, given: ArrayLike, count: int, step: float, longest: float) -> Indices:
    """Times in s, one for all vehicles or one each, as whole numbers of the physics step."""
    seconds = numbers(name, given, count, (), 0, longest)
    steps, rest = np.divmod(np.rint(seconds * NANOSECONDS).astype(np.int64), nanoseconds(step))
    if rest.any():
        first = int(np.flatnonzero(rest)[0])
        raise InputError(
            f"{name}{f'[{first}]' * seconds.ndim}: {seconds.flat[first]:.9g} s is not "
            f"a whole multiple of physics_step ({step:g} s)"
        )
    return np.asarray(steps)


def chosen(which: ArrayLike | slice | None, count: int) -> Indices:
    """As NumPy would index: by a number, a list of them, a slice or a mask. None is all."""
    everyone = np.arange(count, dtype=np.int64)
    try:
        slots: Indices = np.atleast_1d(everyone if which is None else everyone[which])  # type: ignore[index]
        if slots.ndim == 1:
            return np.ascontiguousarray(slots)
    except (IndexError, TypeError, ValueError, OverflowError):
        pass
    raise InputError(
        f"which: expected indices from 0 to {count - 1}, or a mask of {count} booleans; "
        f"got {shown(which)}"
    )


def periods_in(duration: float, name: str, period: float) -> int:
    """How many whole periods make the duration, both in s. `name` is the period's."""
    try:
        count = whole_periods(float(duration), period)
    except (TypeError, ValueError, OverflowError):
        count = None
    if count is None or not 0 <= count * nanoseconds(period) < 2**62:
        raise InputError(
            f"duration: {shown(duration)} s is not a whole multiple of {name} ({period:g} s)"
        )
    return count
