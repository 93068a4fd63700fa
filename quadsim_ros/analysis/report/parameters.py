"""The parameters of the user's nodes: as key figures, and as rows of text."""

import json
from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeAlias

from quadsim_ros.analysis.report.text import shortened
from quadsim_ros.bags.recording import ParameterHistory

Nodes: TypeAlias = Mapping[str, Mapping[str, ParameterHistory]]
MISSING = "\N{EN DASH}"
_CHANGES_SHOWN, _VALUE_LENGTH = 4, 120


def parameter_figures(nodes: Nodes, start: float) -> dict[str, Any]:
    """The values at `start`, or else the first that are known, and the changes since."""
    values: dict[str, dict[str, Any]] = {node: {} for node in nodes}
    changes = []
    for node, parameters in nodes.items():
        for name, history in parameters.items():
            first = max(sum(time <= start for time, _ in history) - 1, 0)
            values[node][name] = history[first][1]
            changes += [
                {"time": round(time - start, 6), "node": node, "name": name, "value": value}
                for time, value in history[first + 1 :]
            ]
    changes.sort(key=lambda change: change["time"])
    return {"parameters": values, "parameter_changes": changes}


def parameter_rows(flights: Sequence[Mapping[str, Any]]) -> list[list[str]]:
    """Rows of node, name and a cell for each flight, from `parameter_figures`.

    Of several flights, only the parameters in which they differ.
    """
    columns = [_histories(figures) for figures in flights]
    return [
        [
            *key,
            *(
                shown_history(column[key], _text) if key in column else MISSING
                for column in columns
            ),
        ]
        for key in sorted({key for column in columns for key in column})
        if len(columns) == 1 or len({json.dumps(column.get(key)) for column in columns}) > 1
    ]


def _histories(figures: Mapping[str, Any]) -> dict[tuple[str, str], ParameterHistory]:
    histories = {
        (node, name): [(0.0, value)]
        for node, values in figures["parameters"].items()
        for name, value in values.items()
    }
    for change in figures["parameter_changes"]:
        histories[change["node"], change["name"]].append((change["time"], change["value"]))
    return histories


def shown_history(history: ParameterHistory, text: Callable[[Any], str]) -> str:
    """A first value and its changes in words. `text` writes each value."""
    (_, first), *changes = history
    parts = [f"{text(value)} from {time:.3f} s" for time, value in changes]
    if len(parts) > _CHANGES_SHOWN:
        parts[_CHANGES_SHOWN - 2 : -1] = [f"{len(parts) - _CHANGES_SHOWN + 1} more changes"]
    return ", then ".join([text(first), *parts])


def _text(value: Any) -> str:
    text = "not set" if value is None else json.dumps(value, ensure_ascii=False)
    return shortened(text, _VALUE_LENGTH)
