"""Compiles hot code with Numba, or leaves it interpreted where Numba is missing.

A `@kernel` stays an ordinary function, and is compiled into whichever `@entry` calls it. An
`@entry` is a door from Python into compiled code, and is cached on disk.
"""

import functools
import gc
import hashlib
import importlib.metadata
import importlib.util
import os
import re
import shutil
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeAlias, TypeVar, cast

import numpy as np
from numpy.typing import NDArray

Record: TypeAlias = np.void
Records: TypeAlias = NDArray[np.void]
Floats: TypeAlias = NDArray[np.float64]
Function = TypeVar("Function", bound=Callable[..., Any])

NANOSECONDS = 1_000_000_000
OLDEST_NUMBA = (0, 57)  # 0.55, which Ubuntu 22.04 has, cannot type an array of records in a record

_PACKAGE = Path(__file__).resolve().parent
_FOLDERS_WITHOUT_KERNELS = ("cli", "nodes", "deck", "analysis", "autopilots")
_CACHES_KEPT = 8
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


@functools.cache
def cache_folder() -> Path | None:
    """A folder for exactly these sources, or None if there is nowhere to write.

    Numba alone would miss a changed callee in another file.
    """
    root = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "quadsim_ros"
    # Numba finds nothing in a cache that has moved, so "is it compiled?" must not either.
    digest = hashlib.sha256(f"{sys.version} {np.__version__} {numba_version()}".encode())
    digest.update(bytes(root))
    for source in sorted(_PACKAGE.rglob("*.py")):
        name = source.relative_to(_PACKAGE)
        if name.parts[0] not in _FOLDERS_WITHOUT_KERNELS:
            digest.update(bytes(name) + b"\0" + source.read_bytes())
    folder = root / f"kernels-{digest.hexdigest()[:16]}"
    try:
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "used").touch()
        folder.touch()
        by_last_use = sorted(root.glob("kernels-*"), key=lambda cache: cache.stat().st_mtime)
    except OSError:
        return None
    for old in by_last_use[:-_CACHES_KEPT]:
        shutil.rmtree(old, ignore_errors=True)
    return folder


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


def _move_into_cache(function: Callable[..., Any]) -> bool:
    """Let it claim a copy of its source in the cache. False if there can be none.

    Numba goes by a source's path and time, so each reinstall and each clone would compile again.
    """
    if (folder := cache_folder()) is None:
        return False
    copy = folder / f"{function.__module__}.py"
    draft = copy.with_suffix(f".{os.getpid()}")
    try:
        if not copy.exists():
            shutil.copyfile(function.__code__.co_filename, draft)
            os.utime(draft, (0, 0))  # the same, whichever process comes last
            draft.replace(copy)
    except OSError:
        return False
    function.__code__ = function.__code__.replace(co_filename=str(copy))
    return True


def _compile(function: Callable[..., Any], options: dict[str, bool]) -> Callable[..., Any]:
    import numba
    from numba.extending import register_jitable

    while _unregistered:
        # Left to itself LLVM keeps most calls, and passes their tuples through memory.
        register_jitable(forceinline=True, **_OPTIONS)(_unregistered.pop())
    folder = cache_folder() if _move_into_cache(function) else None
    # The setting is global and is read on decoration; the user's own functions keep theirs.
    users_folder = numba.config.CACHE_DIR
    numba.config.CACHE_DIR = str(folder or "")
    try:
        return cast(
            Callable[..., Any], numba.njit(cache=bool(folder), **_OPTIONS, **options)(function)
        )
    finally:
        numba.config.CACHE_DIR = users_folder
