"""Tells a running program that Numba is about to compile what the cache lacks."""

from collections.abc import Callable
from typing import Any

from quadsim_ros.kernel import numba_version


def before_compiling(callback: Callable[[Any], None]) -> None:
    """From now on, call it with each Python function that is compiled, but not with its callees."""
    if numba_version() is None:
        return
    from numba.core import event

    class Listener(event.Listener):
        depth = 0  # Numba compiles in one thread at a time

        def on_start(self, started: Any) -> None:
            self.depth += 1
            if self.depth == 1:
                callback(started.data["dispatcher"].py_func)

        def on_end(self, ended: Any) -> None:
            self.depth -= 1

    event.register("numba:compile", Listener())
