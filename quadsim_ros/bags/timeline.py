"""Tells the simulated time at which a message was sent, from the wall time of its sending.

The time at which the recorder takes a message will not do: at full speed it is many ticks behind.
"""

import bisect
import heapq
import itertools
from collections.abc import Iterator
from typing import Generic, TypeVar

from quadsim_ros.kernel import NANOSECONDS

Item = TypeVar("Item")
_TICKS_KEPT = 4096
_LONGEST_HOLD = NANOSECONDS // 4  # for when no further tick comes, as in a pause


class Timeline(Generic[Item]):
    """Holds messages until their tick is known. Times are in ns; `sent` and `now` are wall time."""

    def __init__(self) -> None:
        self._stamps, self._sent = [0], [0]  # of the ticks; the first is for all before them
        self._held: list[tuple[int, int, int, Item]] = []
        self._numbers = itertools.count()

    def tick(self, stamp: int, sent: int) -> None:
        """Note when a tick was published. One that is published again keeps its first time."""
        if stamp <= self._stamps[-1]:
            return
        if len(self._stamps) == 2 * _TICKS_KEPT:
            del self._stamps[:_TICKS_KEPT], self._sent[:_TICKS_KEPT]
        self._stamps.append(stamp)
        self._sent.append(sent)

    def hold(self, item: Item, sent: int, now: int) -> None:
        """Keep an item until a later tick shows that all ticks before it have come."""
        heapq.heappush(self._held, (sent, next(self._numbers), now, item))

    def release(self, now: int | None) -> Iterator[tuple[int, Item]]:
        """Yield each item whose tick is known, with that stamp, as sent; all if `now` is None."""
        while self._held:
            sent, _, held_at, item = self._held[0]
            following = bisect.bisect_right(self._sent, sent)
            if following == len(self._sent) and now is not None and now < held_at + _LONGEST_HOLD:
                return
            heapq.heappop(self._held)
            yield self._stamps[max(following - 1, 0)], item
