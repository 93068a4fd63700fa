"""A flight as the fit and the comparison take it, from a flight-log CSV or a bag."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.transform import Rotation

from quadsim_ros.analysis.bags.flight_table import flight_table
from quadsim_ros.analysis.bags.reader import is_bag, read_bag
from quadsim_ros.analysis.bags.recording import Recording
from quadsim_ros.kernel import Floats, Records
from quadsim_ros.physics.replay import STATE
from quadsim_ros.specs.errors import InputError
from quadsim_ros.specs.limits import MAX_TABLE_BYTES
from quadsim_ros.specs.table import Table, read_table
from quadsim_ros.specs.text import read_text
from quadsim_ros.specs.vehicle import Vehicle, load_vehicle
from quadsim_ros.specs.world import Conditions, World, load_world

_STATE_COLUMNS = {
    "position": ("x", "y", "z"),
    "velocity": ("vx", "vy", "vz"),
    "orientation": ("qx", "qy", "qz", "qw"),
    "rates": ("wx", "wy", "wz"),
}
_FORCE_COLUMNS = ("ax", "ay", "az")
_COLUMNS = ("t", *(name for names in _STATE_COLUMNS.values() for name in names), *_FORCE_COLUMNS)
_OTHER_UNIT = re.compile(r"[(\[]\s*([mun]s|[mck]m|ft|km/h|deg.*|°.*|rpm|hz|g)\s*[)\]]")
_LARGEST = 1e6  # of anything but time; squares and cubes of more would overflow a fit
_BUMP = 0.3  # s that are left out around a collision


@dataclass(frozen=True)
class FlightLog:
    path: Path
    states: Records  # STATE, ascending in time
    specific_force: Floats  # n x 3, at the centre of mass, in the body frame
    rotor_speeds: Floats  # n x rotors
    spoiled: NDArray[np.bool_]  # rows that a bag's events or schedule rule out
    resets: tuple[float, ...] = ()
    world: World = field(default_factory=World)  # gravity and density; the wind is in `states`
    flown: Vehicle | None = None  # a bag's plant, with its overrides
    notes: tuple[str, ...] = ()


def is_flight(path: Path) -> bool:
    """By the names in it, so that a damaged log is still refused as a log."""
    if is_bag(path):
        return True
    words = set(re.findall(r"[a-z0-9_]+", read_text(path, MAX_TABLE_BYTES)[:20_000].lower()))
    return 2 * len(words.intersection(_COLUMNS)) > len(_COLUMNS)


def read_flight(path: Path, namespace: str | None = None) -> FlightLog:
    if is_bag(path):
        return _from_recording(path, read_bag(path, namespace))
    return _from_csv(read_table(path))


def _arrays(columns: Mapping[str, Floats]) -> tuple[Records, Floats, Floats]:
    states = np.zeros(len(columns["t"]), STATE)
    states["time"] = columns["t"]
    for part, names in _STATE_COLUMNS.items():
        states[part] = np.column_stack([columns[name] for name in names])
    count = sum(name.startswith("rotor") for name in columns)
    speeds = np.column_stack([columns[f"rotor{index}"] for index in range(count)])
    return states, np.column_stack([columns[name] for name in _FORCE_COLUMNS]), speeds


def _from_csv(table: Table) -> FlightLog:
    columns = {name: table.numbers(place) for name, place in _find_columns(table).items()}
    states, force, speeds = _arrays(columns)

    def refuse(wrong: NDArray[np.bool_], problem: str) -> None:
        if wrong.any():
            raise table.error(int(wrong.argmax()), problem)

    for name, values in columns.items():
        limit = 1e10 if name == "t" else _LARGEST
        refuse(np.abs(values) > limit, f'column "{name}": allowed: up to {limit:g} in SI units')
    refuse(np.diff(states["time"], prepend=-np.inf) < 1e-9, "t must be later than in the row above")
    length = np.linalg.norm(states["orientation"], axis=1)
    refuse(np.abs(length - 1) > 0.1, "qx, qy, qz, qw must be a quaternion of length 1")
    # A filtered speed may dip just below zero as its rotor stops.
    backward = speeds.min(axis=1) < -0.02 * np.abs(speeds).max()
    refuse(backward, "a rotor's speed is negative; give rad/s without the sign of its spin")
    return FlightLog(table.path, states, force, speeds.clip(0), np.zeros(len(states), bool))


def _find_columns(table: Table) -> dict[str, int]:
    names = [re.sub(r"\s*[(\[].*", "", title) for title in table.header]
    count = len({name for name in names if re.fullmatch(r"rotor[0-9]+", name)})
    wanted = [*_COLUMNS, *(f"rotor{index}" for index in range(max(count, 1)))]
    if missing := [name for name in wanted if name not in names]:
        problem = f"has no column {', '.join(missing)}" if names else "has no header"
        raise InputError(
            f"{table.path}: {problem}; a flight log has {', '.join(_COLUMNS)}, rotor0, rotor1, ..."
        )
    for name in wanted:
        if names.count(name) > 1:
            raise InputError(f'{table.path}: has two columns "{name}"; keep one')
        if _OTHER_UNIT.search(table.header[names.index(name)]):
            title = table.title(names.index(name))
            raise InputError(f"{table.path}: {title}: a flight log is in s, m and rad; convert it")
    return {name: names.index(name) for name in wanted}


def _from_recording(path: Path, recording: Recording) -> FlightLog:
    states, force, speeds = _arrays(flight_table(recording))
    # After a change of vehicle only the last one is described.
    speeds = speeds[:, np.isfinite(speeds[-1])]
    whole = np.isfinite(speeds).all(axis=1) & np.isfinite(force).all(axis=1)
    states, force, speeds = states[whole], force[whole], np.ascontiguousarray(speeds[whole])
    time, notes = states["time"], list(recording.notices)

    settings = recording.settings or {}
    simulator = settings.get("simulator", {})
    world = load_world(settings.get("world", {}))
    conditions = load_world({"conditions": simulator.get("conditions", {})}).conditions
    conditions = conditions.over(world.conditions)
    if wind := recording.wind:
        for axis in range(3):
            states["wind"][:, axis] = np.interp(time, wind.time, wind.velocity[:, axis])
    else:
        states["wind"] = conditions.wind or 0.0
        if not settings or conditions.gust or conditions.turbulence or world.schedule:
            air = "steady" if settings else "still"
            notes.append(f"it has no wind topic, so the air is taken as {air}")

    spoiled = _in_contact(time, recording)
    changes = [
        change.time
        for change in world.schedule
        if change.damage or change.air_density or change.drag_area is not None
    ]
    if changes:
        epochs = np.array(recording.epochs or [0.0])
        since = time - epochs[(np.searchsorted(epochs, time, "right") - 1).clip(0)]
        if (changed := since >= min(changes) - 1e-6).any():
            spoiled |= changed
            notes.append(
                f"it is left out from {min(changes):g} s on, when the world's schedule changes "
                "the density, the drag or a propeller"
            )

    flown = None
    if description := recording.vehicle or settings.get("vehicle"):
        flown = load_vehicle(description, simulator.get("overrides") or None)
    air_only = World(
        gravity=world.gravity, conditions=Conditions(air_density=conditions.air_density)
    )
    resets = tuple(recording.epochs)
    return FlightLog(path, states, force, speeds, spoiled, resets, air_only, flown, tuple(notes))


def _in_contact(time: Floats, recording: Recording) -> NDArray[np.bool_]:
    touching = np.zeros(len(time), bool)
    liftoffs = [event.time for event in recording.events if event.kind == "liftoff"]
    for event in recording.events:
        ends = {"touchdown": liftoffs, "collision": [event.time + _BUMP], "crash": []}
        if event.kind in ends:
            later = [end for end in (*ends[event.kind], *recording.epochs) if end > event.time]
            span = np.searchsorted(time, [event.time - 0.01, min(later, default=np.inf)])
            touching[slice(*span)] = True
    return touching


def force_from_motion(states: Records, gravity: float) -> Floats:
    """The specific force that the change of velocity shows, in the body frame."""
    order: Literal[1, 2] = 2 if len(states) > 2 else 1
    acceleration = np.gradient(states["velocity"], states["time"], axis=0, edge_order=order)
    acceleration[:, 2] += gravity
    return np.asarray(Rotation.from_quat(states["orientation"]).inv().apply(acceleration))
