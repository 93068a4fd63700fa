"""Keeps many records as they first were, in a fraction of their size.

A controller has room for 32 rotors and a journal, so most of a blank one is zero.
"""

import weakref
from collections.abc import Callable, Hashable, Sequence
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from quadsim_ros.kernel import Indices, Records
from quadsim_ros.simulation.simulation import words_of

Item = TypeVar("Item")
CHUNK = 256  # records at a time, which bounds the memory for temporary copies


def distinct(
    items: Sequence[Item], key: Callable[[Item], Hashable] = id
) -> tuple[list[Item], Indices]:
    """Each object once, and for every entry of the list its index among those."""
    keys = list(map(key, items))
    kinds = dict(zip(keys, items, strict=True))
    rows = {each: row for row, each in enumerate(kinds)}
    return list(kinds.values()), np.array([rows[each] for each in keys], np.int64)


class Sparse(NamedTuple):
    """One record, as those of its words that are not zero."""

    columns: NDArray[np.uint16]
    words: NDArray[np.uint64]

    @classmethod
    def of(cls, records: Records) -> "Sparse":
        """From an array of one record."""
        words = records.view(np.uint64)
        columns = np.flatnonzero(words)
        return cls(columns.astype(np.uint16), words[columns])

    def write(self, row: NDArray[np.uint64]) -> None:
        """Make a row of `words_of` this record."""
        row.fill(0)
        row[self.columns] = self.words


class Memo:
    """The records that were made from a spec, kept for as long as someone else keeps the spec.

    It goes by identity, since hashing a Vehicle takes longer than copying its record.
    """

    def __init__(self) -> None:
        self._made: dict[int, tuple[Any, dict[Hashable, Sparse]]] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy starts empty, since its specs are other objects."""
        return Memo, ()

    def get(self, make: Callable[..., Sparse], spec: Any, key: Hashable = None) -> Sparse:
        """What `make()` gave for this spec and key before; or else what it gives now."""
        made, identity = self._made, id(spec)
        if identity not in made:
            made[identity] = weakref.ref(spec, lambda _: made.pop(identity)), {}
        records = made[identity][1]
        if key not in records:
            records[key] = make()
        return records[key]


class Blanks:
    """The first record of each slot. Slots share rows, until one of them is replaced."""

    def __init__(self, records: Sequence[Sparse], row_of: Indices) -> None:
        self._row_of: Indices | None = row_of
        self._columns: Indices = np.zeros(0, np.int64)
        self._places = np.full(0, -1)  # of each word of a record among the columns
        self._words = np.zeros((len(records), 0), np.uint64)
        self._fill(range(len(records)), records)

    def replace(self, slots: Indices, records: Sequence[Sparse]) -> None:
        """Give each of these slots another blank."""
        if self._row_of is not None:
            self._words, self._row_of = self._words[self._row_of], None
        self._fill(slots.tolist(), records)

    def restore(self, records: Records, slots: Indices) -> None:
        """Make each of these slots of `records` its blank."""
        words = words_of(records)
        for begin in range(0, len(slots), CHUNK):
            part = slots[begin : begin + CHUNK]
            rows = part if self._row_of is None else self._row_of[part]
            words[part] = 0
            words[part[:, None], self._columns] = self._words[rows]

    def _fill(self, rows: Sequence[int], records: Sequence[Sparse]) -> None:
        self._add_columns(np.concatenate([record.columns for record in records]))
        for row, record in zip(rows, records, strict=True):
            self._words[row] = 0
            self._words[row, self._places[record.columns]] = record.words

    def _add_columns(self, needed: NDArray[np.uint16]) -> None:
        if needed.max() < len(self._places) and self._places[needed].min() >= 0:
            return
        added = np.setdiff1d(np.flatnonzero(np.bincount(needed)), self._columns)
        self._columns = np.concatenate([self._columns, added])
        self._words = np.pad(self._words, ((0, 0), (0, len(added))))
        self._places = np.full(self._columns.max() + 1, -1)
        self._places[self._columns] = np.arange(len(self._columns))
