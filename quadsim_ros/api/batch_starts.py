"""The START records of a batch: how they are kept, changed by a reset's arguments, and checked."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from quadsim_ros.api.arguments import (
    ABSOLUTE_ZERO,
    LATEST_START,
    numbers,
    orientations,
    per_rotor,
    seeds,
    whole_steps,
)
from quadsim_ros.api.blanks import CHUNK, Sparse
from quadsim_ros.errors import InputError
from quadsim_ros.formats.limits import MAX_ROTORS
from quadsim_ros.kernel import Indices, nanoseconds
from quadsim_ros.physics.changes import Changes
from quadsim_ros.physics.model import MODEL
from quadsim_ros.physics.placing import CLEAR
from quadsim_ros.physics.starting import START, Start, Starts, inside, start_plants, start_records
from quadsim_ros.physics.state import PER_ROTOR
from quadsim_ros.simulation.simulation import Simulation, words_of


class StoredStarts:
    """A START for each row, without the words of rotors that no vehicle has, which are most.

    Those rotors are read as the last one that is kept.
    """

    def __init__(self, count: int) -> None:
        self._set_columns(1)
        self._words = words_of(start_records(Start(), 1, 1))[:, self._kept].repeat(count, axis=0)

    def _set_columns(self, rotors: int) -> None:
        sources = np.arange(START.itemsize // 8)
        for kind, offset, *_ in (START.fields or {}).values():
            if kind == np.dtype(PER_ROTOR):
                first = offset // 8
                sources[first + rotors : first + MAX_ROTORS] = first + rotors - 1
        self._rotors = rotors
        self._kept, self._column_of = np.unique(sources, return_inverse=True)

    def read(self, slots: Indices) -> Starts:
        """A copy of those of these slots."""
        return self._words[slots].take(self._column_of, axis=1).view(START).ravel()

    def write(self, slots: Indices, starts: Starts, rotors: int) -> None:
        """Keep these, for vehicles with up to so many rotors."""
        if rotors > self._rotors:
            before = self._column_of
            self._set_columns(rotors)
            self._words = self._words.take(before[self._kept], axis=1)
        self._words[slots] = words_of(starts).take(self._kept, axis=1)


def change_starts(
    starts: Starts, given: Mapping[str, Any], slots: Indices, rotors: int, step: float
) -> None:
    """Write what is not None into the starts of these slots, whose arrays are `rotors` wide."""
    count = len(slots)
    for name, value in given.items():
        if value is None:
            continue
        match name:
            case "orientation":
                starts[name] = orientations(value, count)
            case "rotor_speed":
                _per_rotor(starts[name], np.maximum(per_rotor(name, value, count, rotors), 0.0))
            case "esc_temperatures_c":
                _per_rotor(starts[name], per_rotor(name, value, count, rotors, ABSOLUTE_ZERO))
            case "charge":
                starts[name] = numbers(name, value, count, (), 0, 1)
            case "energy_wh":
                starts[name] = numbers(name, value, count, (), 0)
            case "seed":
                starts[name] = seeds(value, slots)
            case "time":
                steps = whole_steps(name, value, count, step, LATEST_START)
                starts[name] = steps * nanoseconds(step)
            case _:
                starts[name] = numbers(name, value, count, (3,))
    if len(below := slots[starts["position"][:, 2] < 0]):
        raise InputError(f"position: vehicle {below[0]} is below the ground; up is positive")


def _per_rotor(field: Any, values: Any) -> None:
    """The last column also reaches the rotors of a larger vehicle that a later reset may bring."""
    field[:, : values.shape[1]], field[:, values.shape[1] :] = values, values[:, -1:]


def check_clear(
    simulation: Simulation,
    slots: Indices,
    starts: Starts,
    conditions: Changes,
    new_models: Sequence[Sparse] | None,
) -> None:
    """Try the starts in spare slots, so that a refusal leaves the batch as it was."""
    plants = simulation.plants
    for begin in range(0, len(slots), CHUNK):
        part = slice(begin, begin + CHUNK)
        vehicles, tried = slots[part], starts[part]
        count, places = len(tried), np.arange(len(tried), dtype=np.int64)
        spares = plants._replace(
            model_indices=plants.model_indices[vehicles],
            states=np.zeros(count, plants.states.dtype),
            inputs=np.zeros(count, plants.inputs.dtype),
            queues=np.zeros((count, 0), plants.queues.dtype),
            journals=np.zeros(count, plants.journals.dtype),
        )
        if new_models:
            spares = spares._replace(models=np.zeros(count, MODEL), model_indices=places)
            for row, record in zip(words_of(spares.models), new_models[part], strict=True):
                record.write(row)
        stuck, shape = start_plants(spares, places, tried, conditions)
        if shape != CLEAR:
            raise InputError(
                f"position: vehicle {vehicles[stuck]} is {inside(shape, simulation.world)}, "
                f"at {tried[stuck]['position'].tolist()}"
            )
