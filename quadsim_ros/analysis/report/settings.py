"""The stack's settings as rows of text, with those that changed in flight or at a reset."""

import json
from collections.abc import Iterator
from typing import Any

from quadsim_ros.analysis.report.parameters import shown_history
from quadsim_ros.analysis.report.text import shortened
from quadsim_ros.bags.recording import ParameterHistory
from quadsim_ros.bags.settings_history import SettingsHistory

_DEEPEST = 6
# These tell runs apart, not flights.
_STAMPS = ("epoch_ns", "view_since_ns", "world_since_ns", "world_epoch_ns")
_INCIDENTAL = ("stack", "started_at", "site", "recorder", "seed", "spawned_vehicles", *_STAMPS)


def setting_texts(settings: dict[str, Any]) -> dict[str, str]:
    """Each value of one sim/settings, by its dotted name."""
    return dict(_flattened({k: v for k, v in settings.items() if k not in _INCIDENTAL}))


def changed_settings(history: SettingsHistory, origin: float) -> dict[str, str]:
    """For each that changed, obstacles aside: its values, with their times since `origin`."""
    histories: dict[str, ParameterHistory] = {}
    for number, (time, settings) in enumerate(history):
        world = settings.get("world")
        rest = {"world": world | {"obstacles": None}} if isinstance(world, dict) else {}
        texts = setting_texts(settings | rest)
        for name in histories | texts:
            values = histories.setdefault(name, [(0.0, None if number else texts.get(name))])
            if values[-1][1] != texts.get(name):
                values.append((time - origin, texts.get(name)))
    return {
        name: shown_history(values, lambda text: text or "not set")
        for name, values in histories.items()
        if len(values) > 1
    }


def _flattened(value: Any, name: str = "", depth: int = 0) -> Iterator[tuple[str, str]]:
    if depth < _DEEPEST and isinstance(value, dict):
        for key, inner in value.items():
            yield from _flattened(inner, f"{name}.{key}" if name else key, depth + 1)
    elif depth < _DEEPEST and isinstance(value, list) and value and isinstance(value[0], dict):
        for index, inner in enumerate(value):
            yield from _flattened(inner, f"{name}[{index}]", depth + 1)
    elif value not in (None, [], ""):
        yield shortened(name), shortened(value if isinstance(value, str) else json.dumps(value))
