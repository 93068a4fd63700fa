"""The parameters of the user's nodes, from the ParameterEvents in a bag."""

import json
import math
from collections.abc import Collection
from typing import Any

import numpy as np

from quadsim_ros.bags.recording import ParameterHistory
from quadsim_ros.formats.schema import rules
from quadsim_ros.specs.settings import Settings
from quadsim_ros.stack.topics import absolute
from quadsim_ros.stack.wiring import ROSBAG2

PARAMETER_EVENTS, PARAMETER_EVENTS_TYPE = "/parameter_events", "rcl_interfaces/msg/ParameterEvent"
# The field of a ParameterValue that each ParameterType uses; 0 is "not set".
_SCALARS = ("bool", "integer", "double", "string")
_FIELDS = dict(enumerate((*_SCALARS, *(f"{kind}_array" for kind in ("byte", *_SCALARS))), 1))
# The client libraries declare these by themselves.
_BOILERPLATE = (
    "start_type_description_service",
    "qos_overrides./parameter_events.",
    "qos_overrides./clock.",
)


def roles_in(settings: dict[str, Any]) -> set[str]:
    """The names of the stack's own nodes, from its sim/settings."""
    return {"simulator", "deck", *(settings.keys() & {*rules(Settings), ROSBAG2})}


def _for_json(value: Any) -> Any:
    if isinstance(value, np.ndarray | list):
        return [_for_json(item) for item in (value if isinstance(value, list) else value.tolist())]
    return str(value) if isinstance(value, float) and not math.isfinite(value) else value


def _value_of(message: Any) -> Any:
    if message.type not in _FIELDS:
        return None
    value = getattr(message, f"{_FIELDS[message.type]}_value")
    return _for_json(value.astype(np.uint8) if _FIELDS[message.type] == "byte_array" else value)


def values_in(event: Any) -> dict[str, Any]:
    """A ParameterEvent's values by name, ready for JSON. A deleted one is None."""
    given = (*event.new_parameters, *event.changed_parameters)
    values = {each.name: _value_of(each.value) for each in given}
    return values | {each.name: None for each in event.deleted_parameters}


class ParameterLog:
    """Gathers the history of every node's parameters."""

    def __init__(self) -> None:
        self._nodes: dict[str, dict[str, ParameterHistory]] = {}

    def add(self, time: float, event: Any) -> None:
        """Take a ParameterEvent. Only a value that differs from the one before is a change."""
        for name, value in values_in(event).items():
            if not name.startswith(_BOILERPLATE):
                history = self._nodes.setdefault(event.node, {}).setdefault(name, [])
                if not history or json.dumps(history[-1][1]) != json.dumps(value):  # 1 is not true
                    history.append((time, value))

    def of_vehicle(
        self, namespace: str, roles: Collection[str], namespaces: Collection[str]
    ) -> dict[str, dict[str, ParameterHistory]]:
        """The histories of the user's nodes, by their names relative to the vehicle's namespace.

        Left out are the stack's own `roles`, hidden nodes, and the nodes of other vehicles.
        """
        own, inside = {absolute(role, namespace) for role in roles}, f"/{namespace}/"
        prefixes = {f"/{space}/" for space in {namespace, *namespaces} if space}
        found = {}
        for node, parameters in sorted(self._nodes.items()):
            nearest = max(filter(node.startswith, prefixes), key=len, default=inside)
            if nearest == inside and node not in own and "/_" not in node:
                name = node.removeprefix(inside if namespace else "/")
                found[name] = dict(sorted(parameters.items()))
        return found
