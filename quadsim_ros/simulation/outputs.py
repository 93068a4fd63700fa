"""The files that a run writes. They are always new, and that is checked before it starts."""

import json
import os
from pathlib import Path

from quadsim_ros.errors import InputError
from quadsim_ros.formats.new_file import write_file
from quadsim_ros.formats.schema import shown
from quadsim_ros.formats.snapshot import expand_home
from quadsim_ros.simulation.result import Result
from quadsim_ros.specs.settings import Settings


def check_outputs(settings: Settings) -> None:
    """Refuse a summary or a bag that could not be written as new."""
    summary, bag = settings.simulator.summary, settings.recorder.directory
    check_new_path("summary", summary)
    check_new_path("record", bag)
    if bag and settings.simulator.firmware:
        check_new_path("record", str(firmware_logs(bag)))
    if summary and bag and _located(summary).resolve() == _located(bag).resolve():
        raise InputError(f"summary: {summary} is also the bag; give each its own name")


def firmware_logs(bag: str) -> Path:
    """The folder beside a bag, for the logs of a firmware."""
    return Path(f"{_located(bag)}_firmware")


def path_argument(argument: str, given: object) -> str:
    """The name of an output that Python was given, as text."""
    if not isinstance(given, str | Path) or "\0" in str(given):
        raise InputError(f"{argument}: expected a path, got {shown(given)}")
    return str(given)


def check_new_path(argument: str, name: str) -> None:
    """Refuse a path that exists or cannot be made. An empty name asks for no output."""
    if not name:
        return
    path = _located(name)
    if os.path.lexists(path):  # true also of a link that leads nowhere
        raise InputError(f"{argument}: {name} exists, and is never overwritten; choose a new name")
    nearest = next(parent for parent in path.parents if os.path.lexists(parent))
    if not os.access(nearest, os.W_OK | os.X_OK) or not nearest.is_dir():
        raise InputError(f"{argument}: {name} cannot be created in {nearest}")


def save_summary(result: Result, name: str) -> None:
    """Nothing is written if `name` is empty. Raises OutputError."""
    if name:
        write_file(expand_home(Path(name)), json.dumps(result.summary()) + "\n")


def _located(name: str) -> Path:
    return expand_home(Path(name)).absolute()
