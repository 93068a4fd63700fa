"""The launch action `Stack`, which is `<quadsim_stack>` in XML and YAML."""

import contextlib
import json
import os
from collections.abc import Iterable, Mapping
from typing import Any, List  # noqa: UP035

from launch import Action, Substitution
from launch.frontend import Entity, Parser, expose_action
from launch.utilities import normalize_to_list_of_substitutions, perform_substitutions
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import Parameter
from launch_ros.utilities import evaluate_parameters, normalize_parameters

from quadsim_ros.errors import suggest
from quadsim_ros.nodes.support.launching import LAUNCH_ARGUMENTS, start_stack

ARGUMENTS = (*LAUNCH_ARGUMENTS, "simulator_only")
_CHILDREN = List[Entity]  # noqa: UP006  launch does not recognise list[Entity]


@expose_action("quadsim_stack")
class Stack(Action):
    """A simulator, with the nodes that fly it.

    It takes the launch files' arguments, as values or substitutions, and sees no others. It
    follows PushRosNamespace and SetRemap. At the end of the flight it ends its own processes,
    and with `shutdown=True` the launch too.

    simulator_only: as simulator.launch.py, without our controller and mission
    parameters: as a Node's, with the node's name first: `[{"simulator.tick": 0.002}]`
    remappings: as a Node's, for every node of the stack
    on_exit: actions to run once its processes have ended
    """

    def __init__(
        self,
        *,
        parameters: Iterable[Any] | Mapping[str, Any] = (),
        remappings: Iterable[tuple[Any, Any]] = (),
        on_exit: Any = (),
        condition: Any = None,
        **arguments: Any,
    ) -> None:
        super().__init__(condition=condition)
        for name in arguments:
            if name not in ARGUMENTS:
                raise TypeError(f'Stack has no argument "{name}"; {suggest(name, ARGUMENTS)}')
        self._arguments = {
            name: _as_substitutions(value) for name, value in arguments.items() if value is not None
        }
        listed = [parameters] if isinstance(parameters, Mapping) else list(parameters)
        self._parameters = normalize_parameters(listed)
        self._remappings = [list(map(_as_substitutions, rule)) for rule in remappings]
        self._on_exit = [on_exit] if isinstance(on_exit, Action) else list(on_exit)

    @classmethod
    def parse(cls, entity: Entity, parser: Parser) -> tuple[type["Stack"], dict[str, Any]]:
        """Read the XML or YAML tag, with its `param` and `remap` children, into keywords."""
        _, arguments = super().parse(entity, parser)
        for name in ARGUMENTS:
            value = _attribute(entity, name)
            arguments[name] = parser.parse_substitution(value) if isinstance(value, str) else value
        parameters = entity.get_attr("param", data_type=_CHILDREN, optional=True)
        arguments["parameters"] = Node.parse_nested_parameters(parameters or [], parser)
        arguments["remappings"] = [
            [parser.parse_substitution(rule.get_attr(end)) for end in ("from", "to")]
            for rule in entity.get_attr("remap", data_type=_CHILDREN, optional=True) or []
        ]
        return cls, arguments

    def execute(self, context: Any) -> list[Any]:
        """Resolve the substitutions, and return the actions that start the stack."""
        arguments = {
            name: perform_substitutions(context, value) for name, value in self._arguments.items()
        }
        remappings = [
            (perform_substitutions(context, source), perform_substitutions(context, target))
            for source, target in self._remappings
        ]
        parameters = [
            dict([each.evaluate(context)]) if isinstance(each, Parameter) else each
            for each in evaluate_parameters(context, self._parameters)
        ]
        return start_stack(context, arguments, "{}", parameters, remappings, self._on_exit)


def _attribute(entity: Entity, name: str) -> Any:
    """XML's text stays text, so that `record="1e3"` names a folder. YAML has numbers of its own."""
    try:
        return entity.get_attr(name, optional=True)
    except TypeError:
        with contextlib.suppress(TypeError):
            return entity.get_attr(name, data_type=None)
    raise TypeError(f"quadsim_stack: {name} takes one value; put a list or a mapping in quotes")


def _as_substitutions(value: Any) -> list[Substitution]:
    def as_text(part: Any) -> Any:
        return str(part) if isinstance(part, int | float | os.PathLike) else part

    parts = value if isinstance(value, list | tuple) else [value]
    if any(isinstance(part, Mapping) for part in parts):  # as the vehicles of a fleet
        parts = [json.dumps(value)]
    return list(normalize_to_list_of_substitutions([as_text(part) for part in parts]))
