"""Which vehicle is in each row of a batch, with its delay and its MODEL."""

import functools
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from quadsim_ros.api.blanks import Memo, Sparse, distinct
from quadsim_ros.kernel import Indices
from quadsim_ros.physics.changes import change_records
from quadsim_ros.physics.model import MODEL, configure_body, configure_model, differ_in_body_only
from quadsim_ros.physics.sensor_faults import check_faults
from quadsim_ros.physics.starting import first_conditions
from quadsim_ros.simulation.simulation import Simulation, words_of
from quadsim_ros.specs.vehicle import Vehicle


def object_array(items: Sequence[Any]) -> NDArray[Any]:
    """So that slots can index it."""
    array = np.empty(len(items), object)
    array[:] = items
    return array


class Models:
    """Alike vehicles share a MODEL, until a reset makes some of them differ.

    Attributes:
        vehicles, rotor_counts: Of each row.
        delays: Of each row's motor commands, in physics steps.
    """

    def __init__(self, simulation: Simulation, vehicles: Sequence[Vehicle], step: float) -> None:
        """The simulation must have a model for each distinct vehicle."""
        self._simulation, self._step, self._memo = simulation, step, Memo()
        self._fitting_counts: set[int] = set()
        kinds, indices = distinct(vehicles)
        self.vehicles, self.delays = object_array(vehicles), np.zeros(len(vehicles), np.int64)
        self.rotor_counts = np.array([len(each.rotors) for each in kinds])[indices]
        self.most_rotors = int(self.rotor_counts.max())
        simulation.plants.model_indices[:] = indices
        for record, each in zip(simulation.plants.models, kinds, strict=True):
            self._check_world(each)
            configure_model(record, each, simulation.world.gravity, step)

    @functools.cached_property
    def as_tuple(self) -> tuple[Vehicle, ...]:
        """The vehicles, for users."""
        return tuple(self.vehicles)

    def records(self, slots: Indices, vehicles: Sequence[Vehicle]) -> list[Sparse]:
        """The MODEL of a new vehicle for each slot, or InputError. It changes no slot."""
        pairs = zip(slots.tolist(), vehicles, strict=True)
        make = self._record
        return [self._memo.get(functools.partial(make, slot, new), new) for slot, new in pairs]

    def set_vehicles(
        self, slots: Indices, vehicles: Sequence[Vehicle], records: Sequence[Sparse]
    ) -> None:
        """Put vehicles into these slots, with their `records`. Each slot keeps its delay."""
        self._unshare()
        models, rows = self._simulation.plants.models, self._simulation.plants.model_indices[slots]
        words = words_of(models)
        for row, record in zip(rows.tolist(), records, strict=True):
            record.write(words[row])
        models["delay_steps"][rows] = self.delays[slots]
        self.vehicles[slots], self.rotor_counts[slots] = vehicles, models["rotor_count"][rows]
        self.most_rotors = int(self.rotor_counts.max())
        vars(self).pop("as_tuple", None)

    def set_delays(self, slots: Indices, delays: Indices) -> None:
        """In physics steps: one for all these slots, or one each."""
        self.delays[slots] = delays
        longest = int(self.delays.max())
        if longest != self.delays.min():
            self._unshare()
        if longest:
            self._simulation.allow_delay(longest)
        plants = self._simulation.plants
        plants.models["delay_steps"][plants.model_indices[slots]] = self.delays[slots]

    def _unshare(self) -> None:
        plants = self._simulation.plants
        if len(plants.models) < len(plants.states):
            models = words_of(plants.models)[plants.model_indices].view(MODEL).ravel()
            plants.model_indices[:] = np.arange(len(models))
            self._simulation.plants = plants._replace(models=models)

    def _record(self, slot: int, vehicle: Vehicle) -> Sparse:
        self._check_world(vehicle)
        plants, gravity = self._simulation.plants, self._simulation.world.gravity
        records = np.zeros(1, MODEL)
        if differ_in_body_only(vehicle, self.vehicles[slot]):
            words_of(records)[0] = words_of(plants.models)[plants.model_indices[slot]]
            configure_body(records[0]["body"], vehicle, gravity)
        else:
            configure_model(records[0], vehicle, gravity, self._step)
        return Sparse.of(records)

    def _check_world(self, vehicle: Vehicle) -> None:
        """Refuse a vehicle that lacks a rotor or a sensor which the world strikes."""
        world, count = self._simulation.world, len(vehicle.rotors)
        if count not in self._fitting_counts:
            first_conditions(world, count)
            change_records(list(world.schedule), count)
            self._fitting_counts.add(count)
        if world.schedule:
            check_faults(world.schedule, vehicle)
