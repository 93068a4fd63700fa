"""Writes what the deck has set as files that `quadsim fly` takes."""

from typing import Any

import yaml

from quadsim_ros.specs.presets import FORMAT
from quadsim_ros.specs.vehicle import Vehicle


def _without_unset(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _without_unset(item) for key, item in value.items() if item is not None}
    return [_without_unset(item) for item in value] if isinstance(value, list) else value


def _text(usage: str, document: dict[str, Any]) -> str:
    plain = _without_unset({"format": FORMAT} | document)
    body = yaml.safe_dump(plain, sort_keys=False, default_flow_style=None, width=100)
    return f"# quadsim fly {usage} THIS_FILE\n{body}"


def vehicle_file(vehicle: Vehicle) -> str:
    """The text of a vehicle file with every value written out."""
    return _text("--vehicle", vehicle.describe())


def world_file(world: dict[str, Any], conditions: dict[str, Any]) -> str:
    """The text of a world file: the world from sim/settings, with these conditions."""
    return _text("--world", world | {"conditions": conditions})
