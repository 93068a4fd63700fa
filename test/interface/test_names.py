"""The names that users write in scripts, files and commands."""

import argparse
import ast
import dataclasses
import inspect
import json
import re
import runpy
import signal
import typing

import gymnasium
import pinning
import pytest
from command import quadsim
from harness import ROOT
from pinning import hold_to_list, listed

import quadsim_ros
from quadsim_ros import gym, testing
from quadsim_ros.analysis.sweeps import criteria, distributions, sweep
from quadsim_ros.cli.main import command_line
from quadsim_ros.events import KINDS
from quadsim_ros.formats.schema import rules
from quadsim_ros.gym.environments import VectorEnvironment
from quadsim_ros.learning.options import Options, read_arguments
from quadsim_ros.mission import robot
from quadsim_ros.physics import sensor_faults
from quadsim_ros.simulation.result import Outcome
from quadsim_ros.specs.cameras import Gimbal, NamedCamera
from quadsim_ros.specs.fleet import FleetEntry
from quadsim_ros.specs.joystick import JoystickMap
from quadsim_ros.specs.mission import STEPS, Programme
from quadsim_ros.specs.parameter_file import SHARED_NAMES
from quadsim_ros.specs.parameters import flatten, resolve_settings
from quadsim_ros.specs.presets import presets

OF_A_VEHICLE = ["describe()", "effectiveness", "inertia_tensor", "thrust_limits", "top_speeds"]
OF_A_VEHICLE += ["hover_speed(gravity)"]


def signature(name, parameters):
    bare = [each.replace(annotation=each.empty) for each in parameters if each.name != "self"]
    return f"{name}{inspect.Signature(bare)}"


def signatures(heading, name, function):
    """A keyword that a later release has added is an entry of its own, so that no entry changes."""
    parameters, known = inspect.signature(function).parameters.values(), listed("python")
    keywords = (each for each in parameters if each.kind is each.KEYWORD_ONLY)
    added = {
        each.name: entry
        for each in keywords
        if (entry := signature(name, [each])) in known.get(heading, ())
    }
    first = signature(name, [each for each in parameters if each.name not in added])
    return (
        [first, *added.values()]
        if first in known.get(heading, ())
        else [signature(name, parameters)]
    )


def members(kind, heading=""):
    if kind in (quadsim_ros.Vehicle, quadsim_ros.World):  # the rest is for the model's own use
        return list(rules(kind)) + [
            each for each in OF_A_VEHICLE if hasattr(kind, each.split("(")[0])
        ]
    fields = (
        [each.name for each in dataclasses.fields(kind)] if dataclasses.is_dataclass(kind) else []
    )
    found = [*fields, *getattr(kind, "_fields", ())]
    ours = [each for each in reversed(kind.__mro__) if each.__module__.startswith("quadsim_ros")]
    for name, member in (item for each in ours for item in vars(each).items()):
        if inspect.isfunction(member) and (name == "__len__" or not name.startswith("_")):
            found += signatures(heading or kind.__name__, name, member)
        elif not name.startswith("_") and name not in found:
            found.append(name)
    return found


def test_python_names():
    public = {name: getattr(quadsim_ros, name) for name in quadsim_ros.__all__}
    kinds = {name: each for name, each in public.items() if inspect.isclass(each)}
    found = {name: members(kind) for name, kind in kinds.items()}
    found["quadsim_ros"] = list(kinds)
    found["functions"] = [
        entry
        for n, each in public.items()
        if n not in kinds
        for entry in signatures("functions", n, each)
    ]
    for made in (quadsim_ros.Simulator(), quadsim_ros.Batch()):
        name = type(made).__name__
        attributes = [each for each in vars(made) if not each.startswith("_")]
        found[name] = [*signatures(name, name, type(made)), *attributes, *found[name]]
    found["Linearisation"] += vars(quadsim_ros.linearise("rp1_ideal"))
    nows = []
    quadsim_ros.fly(duration=0.004, observers=[nows.append])
    found["Now"] += [each for each in vars(nows[0]) if not each.startswith("_")]
    trace = quadsim_ros.fly(duration=0.004).trace
    found["Trace.battery"], found["Trace.imu"] = trace.battery._fields, trace.imu._fields
    found["Result.to_dataframe()"] = list(
        quadsim_ros.fly(duration=0.004, estimator=True).to_dataframe()
    )
    found["robot"], found["robot.flight"] = members(robot.Robot, "robot"), members(robot.Flight)
    found["robot.flight.position"] = members(robot.Xyz)
    found["robot.flight.attitude"] = members(robot.Attitude)
    found["testing"] = [
        entry
        for n in ("attached", "running")
        for entry in signatures("testing", n, getattr(testing, n))
    ]
    found["testing.running"] = members(testing.running)
    found["testing.RunningStack"] = members(testing.RunningStack, "testing.RunningStack")
    hold_to_list("python", found | names_for_learning())


def names_for_learning():
    ids = [name for name in gymnasium.registry if name.startswith("quadsim_ros/")]
    found = {"gym": [*signatures("gym", "as_controller", gym.as_controller), *ids]}
    for name in ids:
        environment = gymnasium.make(name)
        observation, info = environment.reset(seed=0)
        found[name] = [f"observation {len(observation)}", *(f"info {key}" for key in info)]
        found[name] += [f"max_episode_steps={environment.spec.max_episode_steps}"]
        found[name] += [each for each in ["batch"] if hasattr(environment.unwrapped, each)]
    options = [each for each in dataclasses.fields(Options) if each.name != "task"]
    for function in (read_arguments, VectorEnvironment):
        options += inspect.signature(function).parameters.values()
    found["gym arguments"] = [f"{o.name}={o.default}" for o in options if o.name != "keywords"]
    return found


def test_parameters_and_their_defaults():
    """One that a later release has made live has a second entry, so that no entry changes."""
    found, before = {}, listed("parameters")
    for node, settings in vars(resolve_settings()).items():
        for name, value, rule in flatten(settings):
            entry = f"{name} = {json.dumps(value)}{f' {rule.unit}' * bool(rule.unit)}"
            found.setdefault(node, []).extend([entry] * (not rule.live or entry in before[node]))
            found[node] += [f"{entry}, live"] * rule.live
    hold_to_list("parameters", found)


def test_names_that_a_wildcard_section_reaches():
    """A new parameter belongs in OWN_SECTION_ONLY instead, or it changes what stored files mean."""
    hold_to_list("wildcard", {"/**": sorted(SHARED_NAMES)})


def test_commands_and_their_options():
    (commands,) = (each.choices for each in command_line()._actions if each.choices)
    found = {}
    for name, parser in {"": command_line(), **commands}.items():
        options = found[f"quadsim {name}".strip()] = []
        for action in parser._actions:
            value = "=" if action.nargs != 0 else ""
            value += "|".join(action.choices) if isinstance(action.choices, tuple) else ""
            options += [f"{spelling}{value}" for spelling in action.option_strings]
            if not action.option_strings and action.nargs != argparse.PARSER:
                options.append(f"{action.metavar}{action.nargs or ''}")
    hold_to_list("commands", found)


SHOW_SETUP = """
import json, os, runpy, sys, setuptools
os.chdir(sys.argv[1])
setuptools.setup = lambda **package: print(json.dumps(package))
runpy.run_path("setup.py")
"""


def test_executables_extras_and_presets(sandbox):
    # In a process of its own: setuptools refuses to load once anything has loaded distutils.
    package = sandbox.python("-c", SHOW_SETUP, ROOT).summary()
    scripts = package["entry_points"]["console_scripts"]
    found = {"executables": [script.split()[0] for script in scripts]}
    found["extras"] = [name for name in package["extras_require"] if name not in ("bench", "test")]
    for kind in ("vehicle", "world", "mission", "joystick", "sweep"):
        found[f"{kind} presets"] = list(presets(kind))
    hold_to_list("package", found)
    assert package["version"] == quadsim_ros.__version__
    assert f"<version>{package['version']}<" in (ROOT / "package.xml").read_text()


def test_launch_arguments():
    pytest.importorskip("launch_ros")
    found = {}
    for file in sorted((ROOT / "launch").glob("*.launch.py")):
        description = runpy.run_path(file)["generate_launch_description"]()
        found[file.name] = [argument.name for argument in description.get_launch_arguments()]
    from quadsim_ros.actions import ARGUMENTS, Stack

    own = inspect.signature(Stack).parameters.keys() - {"arguments"}
    hold_to_list("launch", found | {"Stack": [*ARGUMENTS, *sorted(own)]})


def within(kind):
    return [kind, *(inner for part in typing.get_args(kind) for inner in within(part))]


def sections(spec, path):
    """Each section's keys, with their defaults, units and choices."""
    found, defaults = {path: []}, {each.name: each.default for each in dataclasses.fields(spec)}
    for name, (kind, rule) in rules(spec).items():
        inner = [
            each for each in within(kind) if dataclasses.is_dataclass(each) and not rule.reader
        ]
        words = [each for each in within(kind) if isinstance(each, str)]
        entry = f"{name} ({'|'.join(words)})" if words else name
        if defaults[name] is dataclasses.MISSING:
            entry += ", required"
        elif defaults[name] is not None and not inner and not rule.reader:
            entry += f" = {json.dumps(defaults[name])}"
        found[path].append(f"{entry}, in {rule.unit}" if rule.unit else entry)
        if inner:
            found |= sections(inner[0], f"{path}.{name}")
    return found


def test_the_keys_of_each_file_and_their_defaults():
    specs = {
        "vehicle": quadsim_ros.Vehicle,
        "vehicle.cameras": NamedCamera,
        "vehicle.cameras.gimbal": Gimbal,
        "world": quadsim_ros.World,
        "mission": Programme,
        **{f"mission.steps.{keyword}": step for keyword, step in STEPS.items()},
        "fleet.vehicles": FleetEntry,
        "joystick": JoystickMap,
        "sweep": sweep.Sweep,
        "sweep.random.normal": distributions.Normal,
    }
    found = {
        path: keys for name, spec in specs.items() for path, keys in sections(spec, name).items()
    }
    found["mission.steps"] = [f"{keyword}({step.shorthand})" for keyword, step in STEPS.items()]
    found["sweep.random"], found["sweep.criteria"] = distributions.KINDS, criteria.FIGURES
    hold_to_list("files", found)


# The functions that take an event's kind, and as which argument.
MAKERS = {
    "report": 0,
    "give_up": 1,
    "Event": 1,
    "event_code": 0,
    "_report": 0,
    "tell": 1,
    "_hold": 0,
    "_tell": 0,
}


def test_outcomes_and_kinds_of_event():
    kinds = {kind for _, kind, _, _ in sensor_faults._MODES.values()}
    for file in (ROOT / "quadsim_ros").rglob("*.py"):
        if file.relative_to(ROOT).parts[1] in ("deck", "analysis"):
            continue  # they only show events
        for call in ast.walk(ast.parse(file.read_text(encoding="utf-8"))):
            name = isinstance(call, ast.Call) and ast.unparse(call.func).split(".")[-1]
            if name in MAKERS and len(call.args) > MAKERS[name]:
                kinds |= set(re.findall(r"'(\w+)'", ast.unparse(call.args[MAKERS[name]])))
    assert kinds == set(KINDS)
    hold_to_list("events", {"outcomes": typing.get_args(Outcome), "kinds": sorted(kinds)})


def test_the_docs_explain_every_kind_of_event():
    page = (ROOT / "docs/events.md").read_text(encoding="utf-8")
    assert [kind for kind in listed("events")["kinds"] if f"`{kind}`" not in page] == []


def test_exit_statuses(write):
    def signalling(number):
        script = f"import signal\ndef step(robot):\n    signal.raise_signal({number:d})"
        return write(f"{number.name}.py", script)

    flights = {
        "completed": ["demo"],
        "its duration is reached": ["hover", "--duration", 1],
        "crashed": ["none", "--duration", 2, "--set", "simulator.initial.position=[0, 0, 5]"],
        "failsafe": ["demo", "--set", "mission.fence.max_altitude=0.5"],
        "bad input": ["gone.yaml"],
        "a bad option": ["--no-such-option"],
        "SIGINT": [signalling(signal.SIGINT)],
        "SIGTERM": [signalling(signal.SIGTERM)],
    }
    found = [
        f"{quadsim('fly', '--direct', *words).status} if {case}" for case, words in flights.items()
    ]
    hold_to_list("statuses", {"quadsim fly": found})


@pytest.mark.parametrize(
    ("found", "message"),
    [
        (["odom"], r"(?s)BREAKS USERS.*topics: wind"),
        (["odom", "gale"], r"(?s)BREAKS USERS.*topics: wind.*are new.*topics: gale"),
        (["odom", "wind", "rain"], r"(?s)^These are new.*add them to ros.yaml.*topics: rain"),
    ],
)
def test_a_difference_is_explained(found, message, tmp_path, monkeypatch):
    monkeypatch.setattr(pinning.tempfile, "tempdir", str(tmp_path))
    with pytest.raises(pytest.fail.Exception, match=message):
        hold_to_list("ros", {"topics": found}, {"topics": ["odom", "wind"]})
