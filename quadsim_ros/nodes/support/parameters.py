"""Declares a node's settings as ROS parameters, and reads them through the one loader."""

import math
from collections.abc import Callable
from typing import Any

from rcl_interfaces.msg import (
    FloatingPointRange,
    IntegerRange,
    ParameterDescriptor,
    SetParametersResult,
)

from quadsim_ros.errors import InputError, suggest
from quadsim_ros.formats.document import merge, wrap
from quadsim_ros.formats.schema import Rule, read, rules
from quadsim_ros.nodes.support.base import StackNode
from quadsim_ros.specs.parameter_file import NODES, NOT_SETTINGS, SHARED_NAMES
from quadsim_ros.specs.parameter_names import is_meant_for
from quadsim_ros.specs.parameters import flatten, parameter_values, resolve_settings


def take_parameter(node: StackNode, name: str) -> Any:
    """A parameter that the wiring passes and that is no setting; None if it was not given."""
    if not node.has_parameter(name):
        return None
    value = node.get_parameter(name).value
    node.undeclare_parameter(name)
    return value


def read_settings(node: StackNode) -> Any:
    """The node's section of the settings, with its parameter overrides laid on top."""
    given = {
        name: parameter.value
        for name, parameter in node.get_parameters_by_prefix("").items()
        if not name.startswith(NOT_SETTINGS)
    }
    # An unknown name may be meant for every node of a launch, by SetParameter; a slip is not.
    known = rules(NODES[node.role])
    for name, value in list(given.items()):
        node.undeclare_parameter(name)
        if not is_meant_for(NODES[node.role], wrap({name: value}, "parameter"), SHARED_NAMES):
            advice = suggest(name, known.keys() - {name.partition(".")[0]})
            hint = f"; {advice}" * advice.startswith("did")
            node.log.warning(f"parameter {name} is not this node's, and is ignored{hint}")
            del given[name]
    return getattr(resolve_settings(layers=[wrap({node.role: given}, "parameter")]), node.role)


def declare_settings(
    node: StackNode, settings: Any, on_change: Callable[[Any, set[str]], None] | None = None
) -> None:
    """`on_change` gets the new settings and the names set, and may refuse with an InputError."""
    for name, value, rule in flatten(settings):
        node.declare_parameter(name, value, _descriptor(value, rule), ignore_override=True)

    def apply(parameters: list[Any]) -> SetParametersResult:
        nonlocal settings
        changes = {p.name: p.value for p in parameters if not p.name.startswith(NOT_SETTINGS)}
        for name in (name for name, value in changes.items() if value is None):
            return SetParametersResult(successful=False, reason=f"{name} cannot be deleted")
        try:
            if changes and on_change:
                merged = merge(wrap(parameter_values(settings), ""), wrap(changes, ""))
                changed = read(type(settings), merged)
                on_change(changed, set(changes))
                settings = changed
        except InputError as error:
            return SetParametersResult(successful=False, reason=str(error))
        return SetParametersResult(successful=True)

    node.add_on_set_parameters_callback(apply)


def take_settings(node: StackNode, on_change: Callable[[Any, set[str]], None] | None = None) -> Any:
    """Read the node's settings, and declare them as they are."""
    declare_settings(node, settings := read_settings(node), on_change)
    return settings


def _descriptor(value: Any, rule: Rule) -> ParameterDescriptor:
    descriptor = ParameterDescriptor(
        description=f"{rule.doc} [{rule.unit}]" if rule.unit else rule.doc,
        additional_constraints=rule.allowed,
        read_only=not rule.live,
        dynamic_typing=True,
    )
    if math.isfinite(rule.low) and type(value) is int:
        descriptor.integer_range = [IntegerRange(from_value=int(rule.low), to_value=int(rule.high))]
    elif math.isfinite(rule.low) and not isinstance(value, list):
        limits = FloatingPointRange(from_value=float(rule.low), to_value=float(rule.high))
        descriptor.floating_point_range = [limits]
    return descriptor
