"""Lays parameter files and arguments over the defaults, and flattens the result for ROS."""

import contextlib
import dataclasses
import json
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from quadsim_ros.errors import InputError
from quadsim_ros.formats.document import Entry, merge, wrap
from quadsim_ros.formats.notices import notify
from quadsim_ros.formats.schema import AUTO, Rule, read, rules
from quadsim_ros.formats.snapshot import expand_home, is_replaying, once
from quadsim_ros.formats.yaml_reader import parse
from quadsim_ros.specs.parameter_file import notices_of, read_parameter_file
from quadsim_ros.specs.presets import config_folder
from quadsim_ros.specs.settings import ROS_NAME, Settings

# The short names that the command line, the launch files and fly() share.
ARGUMENTS = {
    "mission": "mission.mission",
    "vehicle": "simulator.vehicle",
    "world": "simulator.world",
    "speed": "simulator.real_time_factor",
    "seed": "simulator.seed",
    "duration": "simulator.duration",
    "autopilot": "simulator.autopilot",
    "firmware": "simulator.firmware",
    "firmware_parameters": "simulator.firmware_parameters",
    "controller": "controller.source",
    "lockstep": "simulator.lockstep",
    "control_period": "simulator.control_period",
    "feedback": "simulator.feedback",
    "estimator": "estimator.enabled",
    "pilot": "pilot.enabled",
    "deck": "deck.enabled",
    "vehicles": "simulator.vehicles",
    "summary": "simulator.summary",
    "record": "recorder.directory",
}


def resolve_settings(
    params_file: str | Path | None = None, layers: Sequence[Entry] = (), namespace: str = ""
) -> Settings:
    """Defaults, then config/quadsim.yaml, then the user's file, then each layer in turn."""
    files = [once(read_parameter_file, config_folder() / "quadsim.yaml", namespace)]
    if params_file:
        files.append(once(read_parameter_file, expand_home(Path(params_file)), namespace))
    return read(Settings, merge(*files, *layers))


def resolve_and_notify(
    params_file: str | Path | None, layers: Sequence[Entry], namespace: str
) -> Settings:
    """The same, with a notice of whatever in the user's file is passed over."""
    if not params_file or is_replaying():
        return resolve_settings(params_file, layers, namespace)
    path, is_fleet = expand_home(Path(params_file)), True
    try:
        settings = resolve_settings(path, layers, namespace)
        is_fleet = settings.simulator.is_fleet
    finally:  # a notice may explain a refusal
        with contextlib.suppress(InputError):
            for notice in notices_of(path, None if is_fleet else namespace):
                notify(notice)
    return settings


def argument_layers(arguments: Mapping[str, Any], spelling: str) -> list[Entry]:
    """Layers from the short names; `spelling`, such as "--{}", names the origin in errors."""
    return [
        wrap({ARGUMENTS[name]: value}, spelling.format(name))
        for name, value in arguments.items()
        if value not in (None, "")
    ]


def describe_argument(name: str) -> str:
    """The help text of a short name, with its unit and default."""
    node, parameter = ARGUMENTS[name].split(".")
    spec = rules(Settings)[node][0]
    rule = rules(spec)[parameter][1]
    default = parameter_values(spec())[parameter]
    unit = f" [{rule.unit}]" if rule.unit else ""
    return f"{rule.doc}{unit}" + (f" (default: {default})" if default != "" else "")


def assignment_layer(assignment: str) -> Entry:
    """A layer from NODE.PARAM=VALUE."""
    name, equals, text = assignment.partition("=")
    if not equals or "." not in name:
        raise InputError(f"--set {assignment}: expected NODE.PARAM=VALUE, as in simulator.seed=3")
    return wrap({name.strip(): parse(text, "--set", numbered=False)}, "--set")


def clean_namespace(namespace: str) -> str:
    """The namespace without outer slashes; empty for the root."""
    cleaned = namespace.strip("/")
    if cleaned and not ROS_NAME.fullmatch(cleaned):
        raise InputError(
            f'namespace "{namespace}": use letters, digits and single underscores, a letter first'
        )
    return cleaned


def flatten(spec: Any, prefix: str = "") -> Iterator[tuple[str, Any, Rule]]:
    """Each parameter's dotted name, its value as ROS can carry it, and its rule."""
    kind: type = type(spec)
    for name, (_, rule) in rules(kind).items():
        value = getattr(spec, name)
        if name == "overrides":
            yield from _flatten_overrides(value.plain() if value else {}, prefix + name, rule)
        elif dataclasses.is_dataclass(value):
            yield from flatten(value, f"{prefix}{name}.")
        elif isinstance(value, tuple):
            yield prefix + name, list(value) or "", rule  # a parameter holds no empty list
        else:
            yield prefix + name, AUTO if value is None else value, rule


def _flatten_overrides(value: Any, name: str, rule: Rule) -> Iterator[tuple[str, Any, Rule]]:
    if isinstance(value, dict):
        for key, item in value.items():
            if item == {}:  # it has no leaf, but may add a camera, a gimbal or a sensor
                yield f"{name}.{key}", "{}", rule
            yield from _flatten_overrides(item, f"{name}.{key}", rule)
    elif isinstance(value, list):
        # As text, since a parameter can hold neither an empty list nor a nested one.
        yield name, json.dumps(value), rule
    else:
        with contextlib.suppress(TypeError, ValueError):
            value = value if isinstance(value, bool) else float(value)
        yield name, AUTO if value is None else value, rule


def parameter_values(spec: Any) -> dict[str, Any]:
    """A node's settings by dotted name, as ROS can carry them."""
    return {name: value for name, value, _ in flatten(spec)}
