"""Turns the arguments of Batch.set_conditions into CHANGE records: one for all, or one each."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from quadsim_ros.api.arguments import as_array, numbers
from quadsim_ros.errors import InputError
from quadsim_ros.formats.document import wrap
from quadsim_ros.formats.limits import MAX_ROTORS
from quadsim_ros.formats.schema import read, rules
from quadsim_ros.kernel import Indices
from quadsim_ros.physics.changes import CHANGE, Changes, change_records
from quadsim_ros.simulation.simulation import words_of
from quadsim_ros.specs.world import Conditions

_NO_CHANGE = change_records([Conditions()], MAX_ROTORS)
# How deeply the value of each condition is nested when it is for one vehicle.
_DEPTHS = dict.fromkeys(rules(Conditions), 0) | {"wind": 1, "failed_rotors": 1}


def changes_for(conditions: Mapping[str, Any], rotor_counts: Indices, slots: Indices) -> Changes:
    """`rotor_counts` are those of the vehicles in these slots."""
    rows = {
        name: value
        for name, value in conditions.items()
        if _depth(value) > _DEPTHS.get(name, math.inf)
    }
    changes = _NO_CHANGE
    if for_all := {name: value for name, value in conditions.items() if name not in rows}:
        change = read(Conditions, wrap(for_all, "set_conditions"))
        changes = change_records([change], rotor_counts.min(initial=MAX_ROTORS))
    if not rows:
        return changes
    changes = words_of(changes).repeat(len(slots), axis=0).view(CHANGE).ravel()
    for name, value in rows.items():
        if name in ("failed_rotor", "failed_rotors"):
            failed = _failed_bits(name, value, rotor_counts, slots)
            changes["failed_rotors"] = np.nan_to_num(changes["failed_rotors"]).astype(int) | failed
        else:
            rule, shape = rules(Conditions)[name][1], CHANGE[name].shape
            changes[name] = numbers(name, value, len(slots), shape, rule.low, rule.high)
    return changes


def _depth(value: Any, most: int = 2) -> int:
    if isinstance(value, np.ndarray):
        return value.ndim
    if not (most and isinstance(value, list | tuple)):
        return 0
    return 1 + (_depth(value[0], most - 1) if value else 0)


def _failed_bits(name: str, given: Any, rotor_counts: Indices, slots: Indices) -> Indices:
    """A bit for each rotor that fails, for each vehicle."""
    if len(given) != len(slots):
        hint = "; for several rotors, write failed_rotors" * (name == "failed_rotor")
        raise InputError(f"{name}: {len(given)} rows given for {len(slots)} vehicles{hint}")
    rotors = _rotor_table(name, given)
    if (missing := rotors >= rotor_counts[:, None]).any():
        row, column = np.argwhere(missing)[0]
        raise InputError(
            f"{name}[{row}]: rotor {rotors[row, column]} does not exist; "
            f"the rotors of vehicle {slots[row]} are 0 to {rotor_counts[row] - 1}"
        )
    return np.asarray(np.bitwise_or.reduce((1 << rotors + 1) >> 1, axis=1))


def _rotor_table(name: str, given: Any) -> NDArray[np.int64]:
    """A row of rotors for each vehicle, in which -1 is none."""
    if name == "failed_rotor":
        rotors = numbers(name, given, len(given), (), -1, MAX_ROTORS - 1)[:, None]
    else:
        table = as_array(name, given) if isinstance(given, np.ndarray) else _padded(name, given)
        if table.dtype == bool and table.ndim == 2:
            return np.where(table, np.arange(table.shape[1]), -1)
        rotors = numbers(name, table, len(table), table.shape[1:2], -1, MAX_ROTORS - 1)
    if (rotors % 1).any():
        raise InputError(f"{name}: expected whole numbers")
    return rotors.astype(np.int64)


def _padded(name: str, rows: Any) -> NDArray[Any]:
    if not all(_depth(row) == 1 for row in rows):
        raise InputError(f"{name}: expected one list of rotors for all, or a list for each vehicle")
    width = max(map(len, rows))
    return as_array(name, [[*row, *[-1] * (width - len(row))] for row in rows])
