"""Loads a mission from wherever it is written."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeAlias

from quadsim_ros.errors import InputError
from quadsim_ros.formats.callables import code_of, name_of
from quadsim_ros.formats.schema import Vector, shown
from quadsim_ros.formats.snapshot import once
from quadsim_ros.maths.vectors import add
from quadsim_ros.mission.importers import import_programme
from quadsim_ros.mission.script import compile_script
from quadsim_ros.specs import mission as spec
from quadsim_ros.specs.mission import Programme, Step, read_programme, unrolled
from quadsim_ros.specs.presets import locate

MissionSource: TypeAlias = str | Path | Programme | Mapping[str, Any] | Callable[..., Any]


def load_mission(
    source: MissionSource,
    speed: float | None = None,
    offset: tuple[float, float] = (0.0, 0.0),
) -> Programme:
    """Load a preset, a YAML or Python mission, another program's file, "none", or an object.

    `speed`, in m/s, replaces that of every step that travels. `offset` moves the mission, in m
    east and north.
    """
    programme = once(_read, source) if isinstance(source, str | Path) else _of_object(source)
    if any(offset):
        moved = tuple(_moved(step, (*offset, 0.0)) for step in unrolled(programme.steps))
        programme = replace(programme, steps=moved, offset=offset)
    if speed is None:
        return programme
    steps = tuple(_at_speed(step, speed) for step in unrolled(programme.steps))
    notices = programme.notices
    if any(isinstance(step, spec.Trajectory) for step in steps):
        notices += ("mission.speed does not apply to a trajectory, which keeps its file's timing",)
    return replace(programme, steps=steps, notices=notices)


def _at_speed(step: Step, speed: float) -> Step:
    travelling = spec.GoTo | spec.Waypoints | spec.Orbit | spec.Return
    if isinstance(step, travelling) and not isinstance(step, spec.Vertical):
        return replace(step, speed=speed)
    if isinstance(step, spec.Land) and step.onto:
        return replace(step, closing_speed=speed)
    return step


def _moved(step: Step, by: Vector) -> Step:
    match step:
        case spec.GoTo():
            return replace(step, position=add(step.position, by))
        case spec.Orbit():
            return replace(step, centre=add(step.centre, by))
        case spec.Waypoints():
            moved = ((*add((x, y, z), by), *yaw) for x, y, z, *yaw in step.waypoints)
            return replace(step, waypoints=tuple(moved))
        case spec.Trajectory():
            coefficients = step.coefficients.copy()
            coefficients[:, :3, 0] += by
            return replace(step, coefficients=coefficients)
    return step


def _of_object(given: object) -> Programme:
    if isinstance(given, Programme):
        return given
    if isinstance(given, Mapping):
        return read_programme(given)
    if not callable(given):
        expected = 'a preset, a file, a mapping such as {"steps": [...]}, or a function of `robot`'
        raise InputError(f"mission: expected {expected}, got {shown(given)}")
    name, code = name_of(given).strip("<>"), code_of(given)
    script = Path(code.co_filename if code else name)
    return Programme(name=name, steps=(), script=script, function=given)


def _read(source: str | Path) -> Programme:
    if str(source).lower() == "none":
        return Programme(name="none", steps=())
    path = locate("mission", source)
    if path.suffix.lower() == ".py":
        compile_script(path)
        return Programme(name=path.stem, steps=(), script=path)
    return import_programme(path) or read_programme(path)
