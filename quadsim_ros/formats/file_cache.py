"""Keeps what was made of files for as long as they are unchanged, within a budget of memory."""

import os
import threading
import weakref
from collections import OrderedDict
from collections.abc import Callable
from typing import Generic, TypeAlias, TypeVar

Made = TypeVar("Made")
Stamp: TypeAlias = tuple[int, ...] | None
Stamps: TypeAlias = dict[str, Stamp]  # by path

_LEAST_COST = 2**14  # bytes, so that the number of entries is bounded too


def stamp(path: str) -> Stamp:
    """What changes when a file does; None if there is no such file."""
    try:
        status = os.stat(path)  # noqa: PTH116
    except (OSError, ValueError):
        return None
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


class FileCache(Generic[Made]):
    """Past `budget` bytes the least recently used is let go, but is still found while in use."""

    def __init__(self, cost: Callable[[Made], int], budget: int) -> None:
        self._cost, self._budget = cost, budget
        self._alive: weakref.WeakValueDictionary[str, Made] = weakref.WeakValueDictionary()
        self._stamps: dict[str, Stamps] = {}
        self._held: OrderedDict[str, tuple[Made, int]] = OrderedDict()
        self._spent = 0
        self._lock = threading.RLock()

    def get(self, key: str, make: Callable[[str, Stamps], Made]) -> Made:
        """`make(key, stamps)` adds to `stamps` each file that it looks for, before reading it."""
        with self._lock:
            made = self._alive.get(key)
            if made is None or any(stamp(path) != was for path, was in self._stamps[key].items()):
                self._release(key)
                stamps: Stamps = {}
                made = make(key, stamps)
                self._alive[key], self._stamps[key] = made, stamps
            if key in self._held:
                self._held.move_to_end(key)
            else:
                self._hold(key, made)
            return made

    def _hold(self, key: str, made: Made) -> None:
        cost = max(self._cost(made), _LEAST_COST)
        self._held[key] = made, cost
        self._spent += cost
        while self._spent > self._budget and len(self._held) > 1:
            self._release(next(iter(self._held)))
        if len(self._stamps) > 2 * len(self._alive):
            self._stamps = {name: self._stamps[name] for name in list(self._alive)}

    def _release(self, key: str) -> None:
        if key in self._held:
            self._spent -= self._held.pop(key)[1]
