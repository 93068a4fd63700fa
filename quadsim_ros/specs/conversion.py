"""Writes an SDF or a URDF as a vehicle or a world file, to be read and edited."""

import math
import os
import textwrap
from pathlib import Path
from typing import Any

import yaml

from quadsim_ros.formats.notices import collected_notices, notify
from quadsim_ros.specs.appearance import VehicleMesh
from quadsim_ros.specs.obstacle import Obstacle
from quadsim_ros.specs.presets import FORMAT, read_merged
from quadsim_ros.specs.vehicle import load_vehicle
from quadsim_ros.specs.world import load_world

_LISTS = {"obstacles": Obstacle, "mesh": VehicleMesh}
_MOST_STEPS_UP = 3  # a file that is farther from the output will not be moved with it


def as_yaml(path: Path, kind: str, folder: Path) -> str:
    """The text of a file for that folder, which loads to the same vehicle or world.

    The notices are given, and stand at its top as comments. Raises InputError.
    """
    with collected_notices() as notices:
        (load_vehicle if kind == "vehicle" else load_world)(path)
        keys = {"format": FORMAT} | read_merged(kind, path).plain()
    for notice in notices:
        notify(notice)
    for name, spec in _LISTS.items():
        if items := [_item(item, spec, folder) for item in keys.pop(name, ())]:
            keys[name] = items
    options: dict[str, Any] = {
        "sort_keys": False,
        "allow_unicode": True,
        "default_flow_style": None,
    }
    body: str = yaml.dump(_tidied(keys), Dumper=_Dumper, width=math.inf, **options)
    said = [notice.removeprefix(f"{path}: ").removeprefix(f"{path.name}: ") for notice in notices]
    comments = [f"A {kind}, made by quadsim convert from {path.name}.", *(f"- {s}" for s in said)]
    return "".join(map(_comment, comments)) + body


def _item(given: dict[str, Any], spec: type, folder: Path) -> dict[str, Any]:
    """Without its defaults, and with its files as seen from the folder."""
    kept = {}
    for key, value in given.items():
        if (tuple(value) if isinstance(value, list) else value) != getattr(spec, key, ...):
            kept[key] = _seen_from(folder, value) if key in ("file", "texture") else value
    return kept


def _seen_from(folder: Path, file: str) -> str:
    real = Path(os.path.realpath(Path(file).parent), Path(file).name)
    start = os.path.realpath(folder)
    relative = Path(os.path.relpath(real, start))
    is_near = relative.parts.count("..") <= _MOST_STEPS_UP
    is_apart = os.path.commonpath([real, start]) == real.anchor
    return str(relative) if is_near and not is_apart and str(relative)[0] != "~" else file


class _OneLine(dict[str, Any]):
    """An item of a list, such as an obstacle or a rotor."""


class _Dumper(yaml.SafeDumper):
    def increase_indent(self, flow: bool = False, indentless: bool = False) -> None:
        super().increase_indent(flow, False)


_Dumper.add_representer(
    _OneLine, lambda dumper, keys: dumper.represent_mapping("tag:yaml.org,2002:map", keys, True)
)


def _tidied(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _tidied(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_OneLine(item) if isinstance(item, dict) else item for item in map(_tidied, value)]
    return int(value) if isinstance(value, float) and value.is_integer() else value


def _comment(text: str) -> str:
    printable = "".join(letter if letter.isprintable() else " " for letter in text)
    lines = textwrap.wrap(
        printable, 98, subsequent_indent="  ", break_long_words=False, break_on_hyphens=False
    )
    return "".join(f"# {line}\n" for line in lines)
