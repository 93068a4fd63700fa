"""Whatever is handed to the Python interface, it works or raises InputError."""

import dataclasses
import inspect
import math
from dataclasses import replace

import numpy as np
import pytest

from quadsim_ros import Batch, InputError, Simulator, fly, linearise, load_vehicle, load_world
from quadsim_ros.formats.schema import rules
from quadsim_ros.specs.world import Conditions

RP1 = load_vehicle("rp1")
WORLD = load_world(
    {
        "obstacles": [
            {
                "shape": "box",
                "position": [5, 0, 1],
                "size": [2, 2, 2],
                "path": {"points": [[6, 0, 1]]},
            }
        ],
        "schedule": [
            {"time": 0, "push": {"duration": 1}, "payload": {"mass": 0.1}},
            {"time": 0, "damage": {"rotor": 0, "thrust_share": 0.9}},
            {"time": 0, "fault": {"sensor": "gnss", "mode": "drift", "rate": 1}},
        ],
    }
)
NEVER_RIGHT = [math.nan, -math.inf, 1j, object(), [math.nan] * 3, [[1, 2], [3]], 10**5000]
ODD = [
    *NEVER_RIGHT,
    *(None, True, -1, 0, 0.5, 1e300, "", "x", "\0", b"x", {}, {"x": 1}, {1}, len, ...),
    *(
        [],
        [[]],
        [None] * 3,
        ["x"] * 4,
        [1, 2],
        [1e300] * 3,
        [1e300] * 4,
        [[1], [2], 3],
        [10**30] * 3,
    ),
    *(np.array(0.5), np.array("x"), np.ones((3, 3, 3)), np.ones((0, 3)), np.ones((3, 0))),
    *(np.ones(3, complex), np.full(3, None), np.full((3, 4), "x"), np.ones((3, 4), np.float16)),
    *(slice("x"), slice(0, 1, 0), (0, 1), [True] * 3, np.ones((3, 40), bool)),
]
REQUIRED = {
    "rotor_speeds": [1000] * 4,
    "throttle": [0.5] * 4,
    "position": (0, 0, 1),
    "velocity": (0, 0, 1),
    "body_rates": (0, 0, 1),
    "orientation": (0, 0, 0, 1),
    "thrust": 9.0,
    "vehicle": RP1,
}


def is_refused(function, *arguments, **keywords):
    try:
        function(*arguments, **keywords)
    except InputError as error:
        refusal = error
    else:
        return False
    assert type(refusal) is InputError and len(str(refusal)) < 500
    return True


def methods():
    for kind in (Simulator, Batch):
        for name, member in vars(kind).items():
            if inspect.isfunction(member) and (name == "__init__" or name[0] != "_"):
                yield pytest.param(kind, name, id=f"{kind.__name__}.{name}")


@pytest.mark.parametrize(("kind", "method"), list(methods()))
def test_every_argument_of_every_method(kind, method):
    view = Simulator(RP1) if kind is Simulator else Batch(RP1, 3, sensors=True)
    function = kind if method == "__init__" else getattr(view, method)
    parameters, known = inspect.signature(function).parameters, {"snapshot": view.snapshot()}
    needed = {n: (REQUIRED | known).get(n) for n, p in parameters.items() if p.default is p.empty}
    names = [*parameters]
    if method == "set_conditions":
        needed, names = {}, [*names[:-1], *rules(Conditions), "unknown"]
    if method == "__init__":
        needed = {"vehicle": RP1, "world": view.world}
    for name in names:
        for value in ODD:
            try:
                refused = is_refused(function, **(needed | {name: value}))
            except Exception as error:
                pytest.fail(f"{name}=ODD[{[id(each) for each in ODD].index(id(value))}]: {error!r}")
            is_unbounded = name == "threads" and isinstance(value, int)
            assert refused or is_unbounded or not any(value is each for each in NEVER_RIGHT), name
    view.step([1000] * 4)
    assert all(np.isfinite(each).all() for each in vars(view.state).values())


def test_the_argument_of_linearise():
    assert all(is_refused(linearise, value) for value in ODD)


def parts_of(spec):
    yield spec
    for value in vars(spec).values():
        for item in value if isinstance(value, tuple) else [value]:
            if dataclasses.is_dataclass(item):
                yield from parts_of(item)


@pytest.mark.parametrize("whole", [RP1, WORLD])
def test_every_field_of_every_part_under_replace(whole):
    parts = {type(part): part for part in parts_of(whole)}
    assert len(parts) > 8
    for part in parts.values():
        for name in rules(type(part)):
            assert all(is_refused(replace, part, **{name: value}) for value in NEVER_RIGHT), name
            for value in ODD:
                is_refused(replace, part, **{name: value})


@pytest.mark.parametrize(
    ("part", "change", "message"),
    [
        (RP1, {"mass": -1}, "^mass: -1 is out of range; allowed: 0.001 to 5000 kg"),
        (RP1, {"mass": "1.2"}, "^mass: expected a number, got '1.2'"),
        (RP1, {"mass": None}, "^mass: expected a number, got None"),
        (RP1, {"mas": 1}, 'did you mean "mass"'),
        (RP1, {"inertia": (1, 1, 3)}, "^inertia: no real body"),
        (RP1, {"inertia_products": (1, 0, 0)}, "^inertia: no real body"),
        (RP1, {"inertia": (1, 0, 1)}, r"^inertia\[1\]: 0 is out of range"),
        (RP1, {"rotors": ()}, "^rotors: 0 given"),
        (RP1, {"power": {"battery": {}}}, "^power: expected an object of Power"),
        (RP1.rotors[0], {"kf": -1e-6}, "^kf: -1e-06 is out of range"),
        (RP1.rotors[0], {"time_constant": 0}, "^time_constant: 0 is out of range"),
        (RP1.power.battery, {"cells": 2.5}, "^cells: expected a whole number"),
        (WORLD, {"gravity": -9.81}, "^gravity: -9.81 is out of range"),
        (WORLD.obstacles[0], {"shape": "cube"}, '^shape: "cube" is not known'),
    ],
)
def test_replace_names_the_cause(part, change, message):
    with pytest.raises(InputError, match=message):
        replace(part, **change)


def test_replace_allows_what_can_be_beyond_a_files_range():
    air = replace(WORLD.conditions, air_density=1e-9, failed_rotors={1})
    space = replace(load_world("empty"), gravity=0, conditions=air)
    sim = Simulator(replace(RP1, mass=1e4), world=space, position=(0, 0, 1), velocity=(0, 0, 1))
    sim.step([1000] * 4, 1.0)
    assert sim.state.position == pytest.approx([0, 0, 2])
    for rotors in [-3], [2000]:
        with pytest.raises(InputError, match=r"^failed_rotors\[0\]: .* is out of range"):
            replace(air, failed_rotors=rotors)


def test_replace_takes_lists_and_numpy_values():
    made = replace(
        RP1, mass=np.float32(1.25), inertia=np.array([4, 4, 6]) / 1000, rotors=list(RP1.rotors)
    )
    loaded = load_vehicle("rp1", {"mass": 1.25, "inertia": [0.004, 0.004, 0.006]})
    assert made == loaded and hash(made) == hash(loaded)
    assert len({fly(vehicle=each, duration=0.1).trace_sha256 for each in (made, loaded)}) == 1
