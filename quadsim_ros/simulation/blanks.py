"""Keeps many records as they first were, in a fraction of their size.

A record has room for 32 rotors, their contacts and a journal, so most of a blank one is zero.
"""

from collections.abc import Callable, Sequence

import numpy as np

from quadsim_ros.kernel import Records
from quadsim_ros.simulation.batch_stepping import Indices
from quadsim_ros.specs.vehicle import Vehicle

CHUNK = 256  # records at a time, which bounds the memory for temporary copies


class Blanks:
    def __init__(self, vehicles: Sequence[Vehicle], make: Callable[[Vehicle], Records]) -> None:
        """`make` gives one record, and is called once for a vehicle that is listed many times."""
        distinct = {id(vehicle): vehicle for vehicle in vehicles}
        rows = {identity: row for row, identity in enumerate(distinct)}
        self._row_of = np.array([rows[id(vehicle)] for vehicle in vehicles])
        sparse = []
        for vehicle in distinct.values():
            words = make(vehicle).view(np.uint64)
            columns = np.flatnonzero(words).astype(np.uint16)
            sparse.append((columns, words[columns]))
        self._columns = np.flatnonzero(np.bincount(np.concatenate([pair[0] for pair in sparse])))
        self._words = np.zeros((len(sparse), len(self._columns)), np.uint64)
        for row, (columns, values) in zip(self._words, sparse, strict=True):
            row[np.searchsorted(self._columns, columns)] = values

    def restore(self, records: Records, slots: Indices, vehicles: Indices) -> None:
        """Make each slot of `records` the blank of the vehicle with that index."""
        words = records.view(np.uint64).reshape(len(records), -1)
        for begin in range(0, len(slots), CHUNK):
            part = slice(begin, begin + CHUNK)
            words[slots[part]] = 0
            words[slots[part, None], self._columns] = self._words[self._row_of[vehicles[part]]]
