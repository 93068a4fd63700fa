"""Keeps many records as they first were, in a fraction of their size.

A controller has room for 32 rotors and a journal, so most of a blank one is zero.
"""

from collections.abc import Callable, Sequence

import numpy as np

from quadsim_ros.kernel import Indices, Records
from quadsim_ros.specs.vehicle import Vehicle

CHUNK = 256  # records at a time, which bounds the memory for temporary copies


def distinct(vehicles: Sequence[Vehicle]) -> tuple[list[Vehicle], Indices]:
    """Each object once, and for every entry of the list its index among those."""
    kinds = {id(vehicle): vehicle for vehicle in vehicles}
    rows = {identity: row for row, identity in enumerate(kinds)}
    return list(kinds.values()), np.array([rows[id(vehicle)] for vehicle in vehicles], np.int64)


class Blanks:
    """The first record of each vehicle in a list."""

    def __init__(self, vehicles: Sequence[Vehicle], make: Callable[[Vehicle], Records]) -> None:
        """`make` gives one record, and is called once for a vehicle that is listed many times."""
        kinds, self._row_of = distinct(vehicles)
        sparse = []
        for vehicle in kinds:
            words = make(vehicle).view(np.uint64)
            columns = np.flatnonzero(words).astype(np.uint16)
            sparse.append((columns, words[columns]))
        self._columns = np.flatnonzero(np.bincount(np.concatenate([pair[0] for pair in sparse])))
        self._words = np.zeros((len(sparse), len(self._columns)), np.uint64)
        for row, (columns, values) in zip(self._words, sparse, strict=True):
            row[np.searchsorted(self._columns, columns)] = values

    def restore(self, records: Records, slots: Indices) -> None:
        """Make each slot of `records` the blank of its vehicle."""
        words = records.view(np.uint64).reshape(len(records), -1)
        for begin in range(0, len(slots), CHUNK):
            part = slice(begin, begin + CHUNK)
            words[slots[part]] = 0
            words[slots[part, None], self._columns] = self._words[self._row_of[slots[part]]]
