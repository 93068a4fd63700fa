"""An include opens no scope, so the including file's arguments arrive as ours."""

import re
from collections.abc import Mapping
from pathlib import Path

from quadsim_ros.errors import InputError
from quadsim_ros.specs.inherited_file import judge_inherited_file
from quadsim_ros.specs.parameters import ARGUMENTS, argument_layers, resolve_settings
from quadsim_ros.specs.settings import MAVLINK_AUTOPILOTS, OUTSIDE_AUTOPILOTS

_FOR_SOME_AUTOPILOTS = {
    "control_period": OUTSIDE_AUTOPILOTS,
    "firmware": MAVLINK_AUTOPILOTS,
    "firmware_parameters": MAVLINK_AUTOPILOTS,
}


def drop_the_parents(arguments: dict[str, str], pushed: str, simulator_only: bool) -> list[str]:
    """Empties the arguments that cannot be meant for us, and returns a notice of each."""
    notices = []

    def drop(name: str, reason: object) -> None:
        notices.append(f"{name}:={arguments[name]} is left to the including launch file: {reason}")
        arguments[name] = ""

    if f"/{arguments['namespace'].strip('/')}/" in f"/{pushed}/":
        arguments["namespace"] = ""
    if arguments.get("feedback", "").lower() in ("true", "false"):
        drop("feedback", "ours is a topic")
    if arguments.get("controller") and not re.search(r"\.py(:\w+)?$", arguments["controller"]):
        drop("controller", "ours is FILE.py:NAME")
    others = arguments | {"control_period": ""}
    if arguments["params_file"]:
        is_ours, notice = judge_inherited_file(
            Path(arguments["params_file"]),
            lambda path: _check(path, others),
            unused=("controller", "mission") if simulator_only else (),
        )
        notices += filter(None, [notice])
        if not is_ours:
            arguments["params_file"] = ""
    named = [name for name in _FOR_SOME_AUTOPILOTS if arguments.get(name)]
    if named and not simulator_only:
        try:
            layers = argument_layers({"autopilot": arguments["autopilot"]}, "{}:=")
            simulator = resolve_settings(arguments["params_file"] or None, layers).simulator
        except InputError:
            return notices  # it is reported as the stack starts
        for name in named:
            if simulator.autopilot not in _FOR_SOME_AUTOPILOTS[name]:
                drop(name, f"autopilot is {simulator.autopilot}")
    if arguments.get("firmware") and "/" not in arguments["firmware"]:
        drop("firmware", "ours is the path of a binary, with its folder")
    return notices


def _check(file: Path, arguments: Mapping[str, str]) -> None:
    layers = argument_layers({name: arguments.get(name) for name in ARGUMENTS}, "{}:=")
    resolve_settings(file, layers)
