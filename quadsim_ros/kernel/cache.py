"""Keeps compiled code on disk, and heals what is damaged there.

Numba trusts its files: a cut one raises, and a flipped bit runs as machine code. So each ends in a
checksum, and one that fails it counts as missing.
"""

import atexit
import contextlib
import functools
import hashlib
import importlib.metadata
import io
import os
import shutil
import sys
import tempfile
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

_PACKAGE = Path(__file__).resolve().parents[1]
_FOLDERS_WITHOUT_KERNELS = ("cli", "nodes", "deck", "analysis", "autopilots", "bags", "stack")
_CACHES_KEPT = 8
_COMPLETE = " is complete"  # ends the name of an empty file
_CHECKSUM_BYTES = 4
_TEMPORARY = "QUADSIM_TEMPORARY_CACHE"  # the variable by which children find it
_temporary: dict[str, str] = {}
_write_errors: list[OSError] = []


@functools.cache
def cache_folder() -> Path | None:
    """A folder for exactly these sources, or None if there is nowhere to write.

    Numba alone would miss a changed callee in another file.
    """
    try:
        given = (os.environ | _temporary).get(_TEMPORARY) or os.environ.get("XDG_CACHE_HOME")
        root = Path(given or Path.home() / ".cache") / "quadsim_ros"
        folder = root / f"kernels-{_digest(root)}"
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "used").touch()
        folder.touch()
    except (OSError, RuntimeError):  # the latter for a user with no home
        return None
    with contextlib.suppress(OSError):  # another process is removing one
        by_last_use = sorted(root.glob("kernels-*"), key=lambda cache: cache.stat().st_mtime)
        for old in by_last_use[:-_CACHES_KEPT]:
            shutil.rmtree(old, ignore_errors=True)
    return folder


def use_temporary_cache() -> None:
    """Keep compiled code only until this process ends, for it and its children.

    Without one each node would compile for itself, and for so long that it seems hung.
    """
    with contextlib.suppress(OSError):
        _temporary[_TEMPORARY] = folder = tempfile.mkdtemp(prefix="quadsim-cache-")
        atexit.register(shutil.rmtree, folder, ignore_errors=True)
        cache_folder.cache_clear()


def cache_environment() -> dict[str, str]:
    """What a child process needs to find the same cache."""
    return dict(_temporary)


def is_complete(part: str) -> bool:
    """Whether this part, such as "camera", was compiled, and no file has been damaged since."""
    if (folder := cache_folder()) is None:
        return False
    if damaged := [file for file in folder.rglob("*.nb[ic]") if _is_damaged(file)]:
        _say(f"the compile cache in {folder} is damaged, so that part is compiled again")
        for file in (*folder.glob(f"*{_COMPLETE}"), *damaged):
            with contextlib.suppress(OSError):
                file.unlink()
    return not damaged and (folder / f"{part}{_COMPLETE}").exists()


def mark_complete(part: str) -> None:
    if folder := cache_folder():
        with contextlib.suppress(OSError):  # the next start then only looks again
            (folder / f"{part}{_COMPLETE}").touch()


def is_all_saved() -> bool:
    """Whether everything that this process compiled has reached the cache."""
    return not _write_errors


def cached(function: Callable[..., Any], dispatcher_for: Callable[..., Any]) -> Any:
    """Numba's dispatcher for the function, with the cache turned on if there can be one."""
    import numba

    if (folder := cache_folder()) is None or not _point_at_copy(function, folder):
        return dispatcher_for(function)
    dispatcher = dispatcher_for(function)
    if dispatcher is function:  # NUMBA_DISABLE_JIT
        return dispatcher
    # The setting is global and is read here; the user's own functions keep theirs.
    users_folder, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(folder)
    try:
        dispatcher.enable_caching()
    except RuntimeError:  # Numba could make no folder
        _note_write_error(folder, OSError(None, "no folder can be made in it"))
        return dispatcher
    finally:
        numba.config.CACHE_DIR = users_folder
    # Numba offers no hook for how its files are read and written.
    dispatcher._cache._cache_file.__class__ = _checked_files()
    return dispatcher


def _digest(root: Path) -> str:
    try:
        numba_version = importlib.metadata.version("numba")
    except importlib.metadata.PackageNotFoundError:
        numba_version = ""
    digest = hashlib.sha256(f"{sys.version} {np.__version__} {numba_version}".encode())
    # Numba finds nothing in a cache that has moved, so "is it compiled?" must not either.
    digest.update(bytes(root))
    for source in sorted(_PACKAGE.rglob("*.py")):
        name = source.relative_to(_PACKAGE)
        if name.parts[0] not in _FOLDERS_WITHOUT_KERNELS:
            digest.update(bytes(name) + b"\0" + source.read_bytes())
    return digest.hexdigest()[:16]


def _point_at_copy(function: Callable[..., Any], folder: Path) -> bool:
    """Point the function at a cached copy of its source file. False if there can be none.

    Numba goes by a source's path and time, so each reinstall and each clone would compile again.
    """
    copy = folder / f"{function.__module__}.py"
    draft = copy.with_suffix(f".{os.getpid()}")
    try:
        source = Path(function.__code__.co_filename).read_bytes()
        if not (os.access(copy, os.R_OK) and copy.read_bytes() == source):
            draft.write_bytes(source)
            os.utime(draft, (0, 0))  # the same, whichever process comes last
            draft.replace(copy)
    except OSError as error:
        _note_write_error(copy, error)
        with contextlib.suppress(OSError):
            draft.unlink()
        return False
    function.__code__ = function.__code__.replace(co_filename=str(copy))
    return True


@functools.cache
def _checked_files() -> type:
    """Made on first use, since importing Numba is slow."""
    from numba.core.caching import IndexDataCacheFile

    class CheckedFiles(IndexDataCacheFile):
        def load(self, key: Any) -> Any:
            """A new index numbers the files anew, and may name one that holds other code."""
            saved_key, data = super().load(key) or (None, None)
            return data if saved_key == key else None

        def save(self, key: Any, data: Any) -> None:
            try:
                super().save(key, (key, data))
            except OSError as error:  # the code is in memory, so the flight can go on
                _note_write_error(Path(self._index_path), error)

        def _load_index(self) -> Any:
            return {} if _is_damaged(Path(self._index_path)) else super()._load_index()

        def _load_data(self, name: str) -> Any:
            return None if _is_damaged(Path(self._data_path(name))) else super()._load_data(name)

        @contextlib.contextmanager
        def _open_for_write(self, path: str) -> Iterator[io.BytesIO]:
            content = io.BytesIO()
            yield content
            with super()._open_for_write(path) as file:
                # Unpickling stops before the checksum.
                file.write(content.getvalue() + _checksum(content.getvalue()))

    return CheckedFiles


def _checksum(content: bytes) -> bytes:
    """It starts from 1, so that zeros alone do not pass."""
    return zlib.crc32(content, 1).to_bytes(_CHECKSUM_BYTES, "little")


def _is_damaged(file: Path) -> bool:
    try:
        content = file.read_bytes()
    except FileNotFoundError:
        return False
    except OSError:
        return True
    return content[-_CHECKSUM_BYTES:] != _checksum(content[:-_CHECKSUM_BYTES])


def _note_write_error(path: Path, error: OSError) -> None:
    if not _write_errors:
        _say(
            f"{path}: cannot be written: {error.strerror}; "
            "every start compiles until there is room, or XDG_CACHE_HOME names another folder"
        )
    _write_errors.append(error)


def _say(message: str) -> None:
    print(f"quadsim: {message}", file=sys.stderr, flush=True)
