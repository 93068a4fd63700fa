"""Turns the description of a node that shares its process into what makes it."""

import importlib
from typing import Any


def node_class(name: str) -> Any:
    """The class of the node with that name."""
    return getattr(importlib.import_module(f"quadsim_ros.nodes.{name}"), f"{name.title()}Node")


def member_options(member: dict[str, Any]) -> dict[str, Any]:
    """Keywords for rclpy's Node, from a member's namespace, parameters and remappings."""
    from rclpy.parameter import Parameter  # not before the process has set up its middleware

    rules = [part for pair in member["remappings"].items() for part in ("-r", ":=".join(pair))]
    return {
        "namespace": f"/{member['namespace']}",
        "parameter_overrides": [Parameter(n, value=v) for n, v in member["parameters"].items()],
        "cli_args": ["--ros-args", *rules],
    }
