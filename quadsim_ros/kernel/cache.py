"""Keeps compiled code on disk, and heals what is damaged there.

Numba's own cache misses a changed callee or constant in another file, and compiles again after a
reinstall. Here a file is named by its entry's fingerprint and argument types instead. It ends in a
checksum, since a flipped bit would run as machine code, and one that fails it counts as missing.
"""

import atexit
import contextlib
import functools
import importlib
import os
import pickle
import re
import shutil
import sys
import tempfile
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

from quadsim_ros.extras import installed_numba
from quadsim_ros.kernel.fingerprint import digest, fingerprint

_PACKAGE = Path(__file__).resolve().parents[1]
_IMPORTS_ENTRY = re.compile(rb"^from quadsim_ros\.kernel import (\([^)]*|.*)entry\b", re.MULTILINE)
_STAMPS, _STAMPS_KEPT = "sources", 16  # a file that lists the sources known to give its folder
_CACHES_KEPT = 8
_COMPLETE = " is complete"  # ends the name of an empty file
_CHECKSUM_BYTES = 4
_TEMPORARY = "QUADSIM_TEMPORARY_CACHE"  # the variable by which children find it
_temporary: dict[str, str] = {}
_write_errors: list[OSError] = []


@functools.cache
def cache_folder() -> Path | None:
    """The folder for the package's entries as they are, or None if there is nowhere to write."""
    try:
        given = (os.environ | _temporary).get(_TEMPORARY) or os.environ.get("XDG_CACHE_HOME")
        root = Path(given or Path.home() / ".cache") / "quadsim_ros"
        root.mkdir(parents=True, exist_ok=True)
        folder = _find_folder(root)
        (folder / _STAMPS).touch()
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
    if damaged := [file for file in folder.glob("*.nbc") if _read_checked(file) is None]:
        say(f"the compile cache in {folder} is damaged, so that part is compiled again")
        for file in (*folder.glob(f"*{_COMPLETE}"), *damaged):
            with contextlib.suppress(OSError):
                file.unlink()
    return not damaged and (folder / f"{part}{_COMPLETE}").exists()


def mark_complete(part: str) -> None:
    """Note for `is_complete` that every entry of this part is in the cache."""
    if folder := cache_folder():
        with contextlib.suppress(OSError):  # the next start then only looks again
            (folder / f"{part}{_COMPLETE}").touch()


def is_all_saved() -> bool:
    """Whether everything that this process compiled has reached the cache."""
    return not _write_errors


class EntryCache:
    """Stands in for the cache of a Numba dispatcher, which offers no hook for its key or files."""

    def __init__(self, function: Callable[..., Any], folder: Path) -> None:
        self.cache_path, self._name = folder, f"{function.__module__}.{function.__name__}"
        self._key = fingerprint(function), _toolchain()

    def load_overload(self, types: tuple[Any, ...], context: Any) -> Any:
        """The code for these argument types, or None. What another folder has is copied here."""
        from numba.core.compiler import CompileResult

        context.refresh()
        own = self._file(types, context.codegen())
        for file in (own, *own.parents[1].glob(f"kernels-*/{own.name}")):
            if content := _read_checked(file):
                if file != own:
                    _write_checked(own, content)
                return CompileResult._rebuild(context, *pickle.loads(content))
        return None

    def save_overload(self, types: tuple[Any, ...], compiled: Any) -> None:
        """Write the code for these argument types, unless it holds addresses of this process."""
        from numba.core.serialize import dumps

        if not compiled.library.has_dynamic_globals:
            _write_checked(self._file(types, compiled.codegen), dumps(compiled._reduce()))

    def _file(self, types: tuple[Any, ...], codegen: Any) -> Path:
        key = digest(self._key, codegen.magic_tuple(), [*map(_spelt_out, types)])
        return self.cache_path / f"{self._name}-{key}.nbc"


def _spelt_out(numba_type: Any) -> Any:
    """Numba's name for a type, with a NamedTuple's module and fields, which that leaves out."""
    named = getattr(numba_type, "instance_class", None)
    parts = [*map(_spelt_out, getattr(numba_type, "types", ()))]
    return numba_type.name, named, getattr(named, "_fields", None), parts


def _toolchain() -> Any:
    """The versions, and those of Numba's settings that could change the code."""
    names = sorted(name for name in os.environ if re.match("NUMBA_(?!.*(CACHE|THREAD))", name))
    settings = [(name, os.environ[name]) for name in names]
    return sys.version, np.__version__, installed_numba(), settings


def _find_folder(root: Path) -> Path:
    """Fingerprinting every entry takes many imports, so it is done only if a source was touched."""
    stamp = digest(_toolchain(), sorted(_change_times(str(_PACKAGE))))
    for file in root.glob(f"kernels-*/{_STAMPS}"):
        if stamp in _stamps_in(file):
            return file.parent
    folder = root / f"kernels-{digest(_toolchain(), sorted(set(_fingerprints())))}"
    folder.mkdir(exist_ok=True)
    stamps = [stamp, *_stamps_in(folder / _STAMPS)][:_STAMPS_KEPT]
    _write_checked(folder / _STAMPS, " ".join(stamps).encode())
    return folder


def _change_times(folder: str) -> Iterator[tuple[str, int]]:
    """Each source's path and ctime, which no copy or edit can preserve. `rglob` is far slower."""
    for item in os.scandir(folder):
        if item.name.endswith(".py"):
            yield item.path, item.stat().st_ctime_ns
        elif item.is_dir() and item.name != "__pycache__":
            yield from _change_times(item.path)


def _stamps_in(file: Path) -> list[str]:
    return (_read_checked(file) or b"").decode().split()


def _fingerprints() -> Iterator[str]:
    for source in _PACKAGE.rglob("*.py"):
        if _IMPORTS_ENTRY.search(source.read_bytes()):
            name = ".".join(source.relative_to(_PACKAGE.parent).with_suffix("").parts)
            for value in vars(importlib.import_module(name.removesuffix(".__init__"))).values():
                if hasattr(function := getattr(value, "__wrapped__", None), "compile_options"):
                    yield fingerprint(function)


def _checksum(content: bytes) -> bytes:
    """It starts from 1, so that zeros alone do not pass."""
    return zlib.crc32(content, 1).to_bytes(_CHECKSUM_BYTES, "little")


def _read_checked(file: Path) -> bytes | None:
    """What `_write_checked` was given, or None if the file is missing or damaged."""
    try:
        whole = file.read_bytes()
    except OSError:
        return None
    content = whole[:-_CHECKSUM_BYTES]
    return content if whole[-_CHECKSUM_BYTES:] == _checksum(content) else None


def _write_checked(file: Path, content: bytes) -> None:
    """Replace the file in one step. A failure is only said, since the code is in memory."""
    draft = file.with_suffix(f".{os.urandom(8).hex()}")
    try:
        draft.write_bytes(content + _checksum(content))
        draft.replace(file)
    except OSError as error:
        if not _write_errors:
            say(
                f"{file}: cannot be written: {error.strerror}; "
                "every start compiles until there is room, or XDG_CACHE_HOME names another folder"
            )
        _write_errors.append(error)
        with contextlib.suppress(OSError):
            draft.unlink()


def say(message: str) -> None:
    """Print a notice about compiling on standard error."""
    print(f"quadsim: {message}", file=sys.stderr, flush=True)
