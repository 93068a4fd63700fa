"""Shares a range of vehicles among threads."""

import functools
import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait

from quadsim_ros.kernel import numba_version

# In physics steps. Less is not worth waking a thread for; more would keep Ctrl-C waiting.
_LEAST_SHARE, _LARGEST_PIECE = 150, 20_000


def usable_cores() -> int:
    """How many this process may run on."""
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


@functools.cache
def _pool(process: int, threads: int) -> ThreadPoolExecutor:
    """One for each process, since a forked child has none of its parent's threads."""
    return ThreadPoolExecutor(threads, "quadsim-batch")


def share_out(work: Callable[[int, int, int], None], count: int, steps: int, threads: int) -> None:
    """Call `work(thread, begin, end)` until it has covered `count` vehicles of `steps` each."""
    busy = max(min(threads, count, count * steps // _LEAST_SHARE), 1)
    if busy == 1 and count * steps <= _LARGEST_PIECE:
        work(0, 0, count)
        return
    # Several pieces each, since a vehicle on the ground costs more than one in the air.
    piece_steps = min(max(count * steps // (8 * busy), _LEAST_SHARE), _LARGEST_PIECE)
    size = max(piece_steps // steps, 1)
    pieces = iter(range(0, count, size))

    def take_pieces(thread: int) -> None:
        for begin in pieces:
            work(thread, begin, min(begin + size, count))

    others = range(1, busy if numba_version() else 1)
    helpers = [_pool(os.getpid(), threads).submit(take_pieces, thread) for thread in others]
    try:
        take_pieces(0)
    finally:
        list(pieces)  # after an interrupt, this leaves the others nothing more to take
        wait(helpers)
    for helper in helpers:
        helper.result()
