"""Starts our programs, and keeps the working folder off their import path.

Python puts it there for `-m` and `-c`, and for an empty or relative entry of PYTHONPATH, so a
user's `queue.py` would run in place of the library's. This module runs before that is undone, and
therefore imports only what Python has loaded already.
"""

# ruff: noqa: PTH100, PTH117, PTH120, PTH121
import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

_THIS_FILE = os.path.abspath(__file__)


def python_command(module: str, *arguments: str) -> list[str]:
    """Like `python -m`, for a module of this very copy of the package."""
    return [sys.executable, _THIS_FILE, module, *arguments]


def python_path(entries: "Iterable[str] | None" = None) -> dict[str, str]:
    """A child's PYTHONPATH: these entries, by default our own, without the working folder."""
    kept = _without_working_folder(_given_path() if entries is None else entries)
    return {"PYTHONPATH": os.pathsep.join(map(os.path.abspath, kept))}


def drop_working_folder() -> None:
    """For a program's first line. What follows the standard library is installed, and stays."""
    library = os.path.dirname(os.__file__)
    count = sys.path.index(library) if library in sys.path else len(sys.path)
    sys.path[:count] = _without_working_folder(sys.path[:count])


def _given_path() -> list[str]:
    return os.environ.get("PYTHONPATH", "").split(os.pathsep)


def _without_working_folder(entries: "Iterable[str]") -> list[str]:
    """It stays only where PYTHONPATH gives its full name, which nobody does by accident."""
    is_wanted = any(os.path.isabs(entry) and _is_working_folder(entry) for entry in _given_path())
    return [entry for entry in entries if entry and (is_wanted or not _is_working_folder(entry))]


def _is_working_folder(entry: str) -> bool:
    try:
        return os.path.samefile(entry, os.curdir)
    except OSError:
        return False


def _run_module() -> None:
    package = os.path.dirname(_THIS_FILE)
    if os.path.realpath(sys.path[0]) == os.path.dirname(os.path.realpath(_THIS_FILE)):
        del sys.path[0]  # a script's own folder, unless PYTHONSAFEPATH is set
    import importlib.machinery
    import importlib.util
    import runpy

    # By its place, since the parent may have found it in the working folder.
    spec = importlib.machinery.PathFinder.find_spec("quadsim_ros", [os.path.dirname(package)])
    assert spec and spec.loader
    sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(sys.modules[spec.name])
    del sys.argv[0]
    runpy.run_module(sys.argv[0], run_name="__main__", alter_sys=True)


if __name__ == "__main__":
    _run_module()
