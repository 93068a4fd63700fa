"""The files that a run writes. They are always new, and that is checked before it starts."""

import json
import os
from pathlib import Path

from quadsim_ros.runtime.result import Result
from quadsim_ros.specs.errors import InputError
from quadsim_ros.specs.settings import Settings


def check_outputs(settings: Settings) -> None:
    summary, bag = settings.simulator.summary, settings.recorder.directory
    check_new_path("summary", summary)
    check_new_path("record", bag)
    if summary and bag and _located(summary).resolve() == _located(bag).resolve():
        raise InputError(f"summary: {summary} is also the bag; give each its own name")


def check_new_path(argument: str, name: str) -> None:
    if not name:
        return
    path = _located(name)
    if os.path.lexists(path):  # true also of a link that leads nowhere
        raise InputError(f"{argument}: {name} exists, and is never overwritten; choose a new name")
    nearest = next(parent for parent in path.parents if parent.exists())
    if not nearest.is_dir() or not os.access(nearest, os.W_OK):
        raise InputError(f"{argument}: {name} cannot be created in {nearest}")


def save_summary(result: Result, name: str) -> None:
    """Nothing is written if `name` is empty."""
    if name:
        path = _located(name)
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("x") as file:
            print(json.dumps(result.summary()), file=file)


def _located(name: str) -> Path:
    return Path(name).expanduser().absolute()
