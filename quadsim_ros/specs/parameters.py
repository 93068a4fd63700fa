"""Lays parameter files and arguments over the defaults, and flattens the result for ROS."""

import dataclasses
import functools
import json
import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from quadsim_ros.specs.document import Entry, merge, wrap
from quadsim_ros.specs.errors import InputError, suggest
from quadsim_ros.specs.presets import config_folder
from quadsim_ros.specs.schema import AUTO, Rule, read, rules
from quadsim_ros.specs.settings import Settings
from quadsim_ros.specs.snapshot import expand_home, is_file, once
from quadsim_ros.specs.yaml_reader import parse, read_document

# The short names that the command line, the launch files and fly() share.
ARGUMENTS = {
    "mission": "mission.mission",
    "vehicle": "simulator.vehicle",
    "world": "simulator.world",
    "speed": "simulator.real_time_factor",
    "seed": "simulator.seed",
    "duration": "simulator.duration",
    "autopilot": "simulator.autopilot",
    "lockstep": "simulator.lockstep",
    "estimator": "estimator.enabled",
    "pilot": "pilot.enabled",
    "deck": "deck.enabled",
    "vehicles": "simulator.vehicles",
    "summary": "simulator.summary",
    "record": "recorder.directory",
}
# What `ros2 param dump` lists beside our settings. Our nodes take time from stamps.
NOT_SETTINGS = ("use_sim_time", "start_type_description_service", "qos_overrides", "peers")
_FILE_PARAMETERS = ("vehicle", "vehicles", "world", "mission", "joystick")
_NODES = {name: spec for name, (spec, _) in rules(Settings).items()}


def resolve_settings(
    params_file: str | Path | None = None, layers: Sequence[Entry] = (), namespace: str = ""
) -> Settings:
    """Defaults, then config/quadsim.yaml, then the user's file, then each layer in turn."""
    files = [once(read_parameter_file, config_folder() / "quadsim.yaml", namespace)]
    if params_file:
        files.append(once(read_parameter_file, expand_home(Path(params_file)), namespace))
    return read(Settings, merge(*files, *layers))


def argument_layers(arguments: Mapping[str, Any], spelling: str) -> list[Entry]:
    """Layers from the short names; `spelling`, such as "--{}", names the origin in errors."""
    return [
        wrap({ARGUMENTS[name]: value}, spelling.format(name))
        for name, value in arguments.items()
        if value not in (None, "")
    ]


def describe_argument(name: str) -> str:
    node, parameter = ARGUMENTS[name].split(".")
    rule = rules(_NODES[node])[parameter][1]
    default = parameter_values(_NODES[node]())[parameter]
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
    if cleaned and not all(
        re.fullmatch(r"(?!.*__)[A-Za-z_]\w*", p, re.ASCII) for p in cleaned.split("/")
    ):
        raise InputError(
            f'namespace "{namespace}": use letters, digits and single underscores, a letter first'
        )
    return cleaned


def read_parameter_file(path: Path, namespace: str = "") -> Entry:
    """Read a ROS 2 parameter file into {node: {parameter: value}}.

    A section named `simulator` holds under any namespace, which in ROS's own parser it does not.
    Sections of other people's nodes are skipped, unless the name looks like a typo of ours.
    """
    merged, any_is_ours = Entry({}, str(path)), False
    sections = sorted(_sections(read_document(path), ""), key=lambda section: _reach(section[0]))
    for selector, section in sections:
        *folders, node = selector.strip("/").split("/")
        node = node.lower()
        parameters = {
            name: beside(path.parent, item) if name in _FILE_PARAMETERS else item
            for name, item in section.mapping(selector).items()
            if name not in NOT_SETTINGS
        }
        if node in ("*", "**"):
            layer = _share_out(parameters)
        elif node in _NODES:
            layer = {node: parameters}
        elif (advice := suggest(node, _nodes_with(parameters))).startswith("did"):
            raise section.error(selector, f"unknown node; {advice}")
        else:
            continue
        any_is_ours = True
        laid_over = merge(merged, wrap(layer, section.origin))
        if _reaches(folders, namespace):
            merged = laid_over
        else:
            read(Settings, laid_over)  # for another namespace, but a mistake in it is still one
    if not any_is_ours:
        raise InputError(
            f"{path}: it has no section for a node of ours: {', '.join(_NODES)} or /**"
        )
    return merged


def _reaches(folders: list[str], namespace: str) -> bool:
    """A namespace that is written as nested keys has lost its capitals."""
    named = "/".join(folders) in ("", namespace, namespace.lower())
    return named or bool({"*", "**"} & set(folders))


def _sections(entry: Entry, selector: str) -> Iterator[tuple[str, Entry]]:
    entries = entry.mapping(selector)
    if "ros__parameters" in entries:
        if len(entries) > 1:
            stray = next(name for name in entries if name != "ros__parameters")
            raise entries[stray].error(f"{selector}.{stray}", "indent it under ros__parameters")
        yield selector, entries["ros__parameters"]
    elif misspelt := [name for name in entries if name.startswith("ros_param")]:
        raise entries[misspelt[0]].error(misspelt[0], 'did you mean "ros__parameters"?')
    elif selector.split("/")[-1].lower() in _NODES:
        yield selector, entry
    else:
        for name, item in entries.items():
            if not isinstance(item.value, dict):
                where = selector or name
                raise item.error(where, f"expected a node's section; {suggest(where, _NODES)}")
            yield from _sections(item, f"{selector}/{name.strip('/')}".lstrip("/"))


def _reach(selector: str) -> tuple[bool, bool]:
    """Sorts wildcards first, so that a more specific section wins."""
    return not selector.endswith("*"), "/" in selector and "*" not in selector


@functools.cache
def _names() -> set[str]:
    return {name for spec in _NODES.values() for name in rules(spec)}


def _nodes_with(parameters: dict[str, Entry]) -> list[str]:
    """Only these can be meant: "my_autopilot" is near "ardupilot", but is someone else's."""
    return [node for node, spec in _NODES.items() if parameters.keys() & rules(spec).keys()]


def _share_out(parameters: dict[str, Entry]) -> dict[str, dict[str, Entry]]:
    for name, item in parameters.items():
        # An unknown name may be meant for someone else's node; a near miss is not.
        if name not in _names() and (advice := suggest(name, _names())).startswith("did"):
            raise item.error(name, f"unknown parameter; {advice}")
    return {
        node: {name: item for name, item in parameters.items() if name in rules(spec)}
        for node, spec in _NODES.items()
    }


def beside(folder: Path, entry: Entry) -> Entry:
    """A file that another file names is looked for beside that one first."""
    if isinstance(entry.value, str) and is_file(folder / entry.value):
        return Entry(str(folder / entry.value), entry.origin)
    return entry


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
            yield prefix + name, list(value), rule
        else:
            yield prefix + name, AUTO if value is None else value, rule


def _flatten_overrides(value: Any, name: str, rule: Rule) -> Iterator[tuple[str, Any, Rule]]:
    if isinstance(value, dict):
        for key, item in value.items():
            yield from _flatten_overrides(item, f"{name}.{key}", rule)
        return
    if isinstance(value, list):
        # As text, since a parameter can hold neither an empty list nor a nested one.
        yield name, json.dumps(value), rule
        return
    try:
        yield name, float(value), rule
    except (TypeError, ValueError):
        yield name, AUTO if value is None else value, rule


def parameter_values(spec: Any) -> dict[str, Any]:
    return {name: value for name, value, _ in flatten(spec)}
