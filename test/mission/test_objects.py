"""Missions, vehicles and worlds that fly() is given as objects."""

import functools
import inspect
import json
import sys
import time

import numpy as np
import pytest

from quadsim_ros import InputError, fly, load_vehicle
from quadsim_ros.simulation.setup.objects import Objects
from quadsim_ros.simulation.setup.request import Request

YAML = "format: 1\nspeed: 2\nsteps: [takeoff: 1, path: [[1, 0, 1], [1, 1, 2]], hold: 1, land]"
STEPS = ("takeoff", {"hold": 0.5}, "land")


def step(robot, height=1):
    robot.fly(armed=True, x=0.5, altitude=height)
    if robot.flight.altitude > 0.9 * height:
        robot.fly(land=True)


class Counting:
    """It lands by its own count of calls, which shows whether it is shared."""

    def __init__(self):
        self.calls = 0

    def __call__(self, robot):
        self.calls += 1
        robot.fly(armed=True, altitude=1, land=self.calls > 100)


def without_a_file(text):
    exec(compile(text, "<cell 3>", "exec"), names := {})
    return names["step"]


def test_a_mapping_flies_as_its_file(write, monkeypatch):
    path = write("m.yaml", YAML)
    waypoints = np.array([[1, 0, 1], [1, 1, 2]])
    steps = ({"takeoff": np.int64(1)}, {"path": waypoints}, {"hold": np.float32(1)}, "land")
    expected = fly(path).trace_sha256
    assert fly({"speed": np.float64(2), "steps": steps}).trace_sha256 == expected
    monkeypatch.chdir(path.parent)
    assert fly({"format": 1, "extends": "m.yaml"}).trace_sha256 == expected
    assert fly({"extends": "m.yaml", "speed": 0.5}).trace_sha256 != expected


def test_whatever_can_be_called_flies_as_its_file(write):
    text = inspect.getsource(step)
    expected = fly(write("m.py", text))
    assert expected.outcome == "completed" and expected.trace.position[:, 2].max() > 0.9
    partial = functools.partial(step, height=1)
    for mission in step, lambda robot: step(robot), partial, without_a_file(text):
        assert fly(mission).trace_sha256 == expected.trace_sha256


def test_a_class_is_made_for_each_vehicle_as_a_file_is_run_for_each(write):
    path = write("m.py", inspect.getsource(Counting) + "step = Counting()")
    assert fly(Counting()).trace_sha256 == fly(path).trace_sha256
    assert fly(Counting, vehicles=2).trace_sha256 == fly(path, vehicles=2).trace_sha256


def test_a_fleet_takes_objects_and_an_entry_may_name_its_own(write):
    entries = [{}, {}, {"mission": "demo", "vehicle": "rp1"}]
    mission, world = {"name": "demo", "steps": STEPS}, {"gravity": 9.0}
    files = {
        name: write(f"{name}.yaml", json.dumps({"format": 1} | keys))
        for name, keys in (("mission", mission), ("world", world))
    }
    given = fly(mission, vehicle=load_vehicle("x500"), world=world, vehicles=entries)
    assert given.outcome == "completed"
    assert given.trace_sha256 == fly(**files, vehicle="x500", vehicles=entries).trace_sha256


@pytest.mark.parametrize(
    ("mission", "label"),
    [
        ("square", "square"),
        ({"steps": STEPS}, "<mission>"),
        (functools.partial(step, height=2), "<step>"),
        (lambda robot: None, "<lambda>"),
    ],
)
def test_the_settings_name_what_is_flown(mission, label):
    objects = Objects(mission, load_vehicle("x500"), "course", None)
    settings = objects.plan(Request().with_arguments(objects.arguments, "{}=").settings()).settings
    assert settings.mission.mission == label
    assert (settings.simulator.vehicle, settings.simulator.world) == ("<x500>", "course")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"mission": {}}, "mission: steps: "),
        ({"mission": {"steps": [{"goto": [1, 0, np.nan]}]}}, r"steps\[0\].goto.position\[2\]"),
        ({"mission": {"steps": STEPS, "sped": 1}}, 'sped: unknown key; did you mean "speed"'),
        ({"mission": {"steps": STEPS, "format": 2}}, "format: this release reads format 1"),
        ({"mission": {"extends": "gone.yaml"}}, "extends: gone.yaml: no such mission file"),
        ({"mission": list(STEPS)}, 'a mapping such as {"steps"'),
        ({"mission": lambda: None}, r"must take \(robot\)"),
        ({"mission": without_a_file("async def step(robot): pass")}, "no `yield` or `async`"),
        ({"mission": dict}, "mission dict cannot be called"),
        ({"mission": functools.partial(Counting, 1)}, "TypeError: .*__init__"),
        ({"vehicle": 3}, "vehicle: expected a preset, a file, a Vehicle or a mapping, got 3"),
    ],
)
def test_a_bad_object_is_refused(arguments, message):
    with pytest.raises(InputError, match=message):
        fly(**arguments)


def error_of(result):
    assert result.outcome == "failsafe"
    (error,) = (event.detail for event in result.events if event.kind == "mission_error")
    return error


@pytest.mark.filterwarnings("ignore:.*mission_error")
def test_an_error_shows_its_line():
    error = error_of(fly(functools.partial(step, height=None)))
    assert "test_objects.py:" in error and "TypeError" in error and "0.9 * height" in error
    error = error_of(fly(without_a_file("def step(robot):\n    1 / 0")))
    assert error.startswith("<cell 3>:2: ZeroDivisionError")


@pytest.mark.filterwarnings("ignore:.*mission_error")
def test_a_hang_is_ended_and_leaves_the_caller_alone():
    def hang(robot):
        while True:
            try:  # noqa: SIM105
                time.sleep(9)
            except:  # noqa: E722
                pass

    tracer = sys._getframe().f_trace
    assert "has not returned" in error_of(fly(hang, parameters={"mission.step_timeout": 0.2}))
    assert sys._getframe().f_trace is tracer
