"""Compiles hot code with Numba, or leaves it interpreted where Numba is missing.

A `@kernel` stays an ordinary function, and is compiled into whichever `@entry` calls it. An
`@entry` is a door from Python into compiled code, and is cached on disk.
"""

import functools
import gc
import importlib.metadata
import importlib.util
import re
import sys
from collections.abc import Callable
from typing import Any, TypeAlias, TypeVar, cast

import numpy as np
from numpy.typing import NDArray

from quadsim_ros.kernel.cache import cached

Record: TypeAlias = np.void
Records: TypeAlias = NDArray[np.void]
Floats: TypeAlias = NDArray[np.float64]
Function = TypeVar("Function", bound=Callable[..., Any])

NANOSECONDS = 1_000_000_000
OLDEST_NUMBA = (0, 57)  # 0.55, which Ubuntu 22.04 has, cannot type an array of records in a record

# Without Numba's runtime a kernel cannot allocate, and arrays pass without reference counting.
_OPTIONS: dict[str, Any] = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}
_unregistered: list[Callable[..., Any]] = []


def layout(**fields: Any) -> "np.dtype[np.void]":  # NumPy 1.21 cannot subscript it
    """A record type from `name=type` and `name=(type, shape)` pairs."""
    return np.dtype(list(fields.items()), align=True)


def nanoseconds(seconds: float) -> int:
    return round(seconds * NANOSECONDS)


def kernel(function: Function) -> Function:
    _unregistered.append(function)
    return function


class _Entry:
    """Compiles on first use, so that importing a kernel never imports Numba."""

    def __init__(self, function: Callable[..., Any], **options: bool) -> None:
        self._function, self._options = function, options

    @functools.cached_property
    def _compiled(self) -> Any:
        return _compile(self._function, self._options) if numba_version() else self._function

    @property
    def _numba_type_(self) -> Any:
        """Lets one entry call another, and take its code from the cache."""
        return self._compiled._numba_type_

    def __call__(self, *arguments: Any) -> Any:
        return self._compiled(*arguments)


def entry(function: Function) -> Function:
    return cast(Function, _Entry(function))


def threaded_entry(function: Function) -> Function:
    """An entry that lets go of the interpreter's lock, so that threads run it side by side."""
    return cast(Function, _Entry(function, nogil=True))


@functools.cache
def numba_version() -> str | None:
    """None if Numba is missing, or too old to compile the kernels.

    Found without importing Numba, which a process that only starts others never needs.
    """
    if importlib.util.find_spec("numba") is None:
        return None
    version = importlib.metadata.version("numba")
    major, minor = map(int, re.findall(r"\d+", version)[:2])
    return version if (major, minor) >= OLDEST_NUMBA else None


def start_numba() -> None:
    """Pay for Numba's own start now, while a node has nothing else to do but discover the rest."""
    # Numba imports SciPy's BLAS only to see if it is there. No kernel needs it, and it is slow.
    hidden = sys.modules.setdefault("scipy.linalg", cast(Any, None)) is None
    was_collecting = gc.isenabled()
    gc.disable()  # it makes a great many objects that all stay
    try:
        _do_nothing(np.zeros(1))  # the first array brings imports of its own
    finally:
        if was_collecting:
            gc.enable()
        if hidden:
            del sys.modules["scipy.linalg"]


@entry
def _do_nothing(array: Floats) -> None:
    pass


def _compile(function: Callable[..., Any], options: dict[str, bool]) -> Callable[..., Any]:
    import numba
    from numba.extending import register_jitable

    while _unregistered:
        # Left to itself LLVM keeps most calls, and passes their tuples through memory.
        register_jitable(forceinline=True, **_OPTIONS)(_unregistered.pop())
    return cast(Callable[..., Any], cached(function, numba.njit(**_OPTIONS, **options)))
