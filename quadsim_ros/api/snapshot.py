"""Snapshot: an exact copy of all that moves in some vehicles, to put back or into others."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from quadsim_ros.camera.rig import CameraRig
from quadsim_ros.errors import InputError
from quadsim_ros.events import Event
from quadsim_ros.formats.schema import rules, shown
from quadsim_ros.kernel import NANOSECONDS, Indices, Records
from quadsim_ros.simulation.simulation import Simulation, words_of
from quadsim_ros.specs.vehicle import Vehicle
from quadsim_ros.specs.world import World


class ControllerCopy(NamedTuple):
    """The built-in controllers of a batch, and all that their records were made from."""

    words: NDArray[np.uint64]
    is_running: NDArray[np.bool_]
    models: list[Vehicle]
    settings: Any
    tick: int


@dataclass(frozen=True, eq=False, repr=False)
class Contents:
    """A row for each vehicle: what it must fit, and the words of each table of `_tables`."""

    world: World
    step: int  # ns
    vehicles: Sequence[Vehicle]
    delays: Indices  # in steps
    tables: dict[str, NDArray[np.uint64]]
    events: tuple[Event, ...] = ()
    controllers: ControllerCopy | None = None
    cameras: CameraRig | None = None  # of a Simulator


class Snapshot:
    """The whole state of one vehicle or of several, to be handed to `restore`.

    It never changes, and can be restored any number of times. `len` counts its vehicles.
    """

    def __init__(self, contents: Contents) -> None:
        self._contents = contents

    def __len__(self) -> int:
        return len(self._contents.vehicles)

    def __repr__(self) -> str:
        return f"<Snapshot of {len(self)} vehicle{'s' * (len(self) != 1)}>"


def _tables(simulation: Simulation, longest_delay: int) -> dict[str, NDArray[np.uint64]]:
    """Views of all that a plant and its sensors keep from step to step."""
    plants, data = simulation.plants, simulation.data
    records: dict[str, Records] = {"states": plants.states, "inputs": plants.inputs}
    if len(data.suites):
        records |= {"suites": data.suites, "samples": data.samples}
    tables = {name: words_of(table) for name, table in records.items()}
    if longest_delay:
        used = (longest_delay + 1) * plants.queues.itemsize // 8
        tables["queues"] = words_of(plants.queues)[:, :used]
    return tables


def _timing(simulation: Simulation, slots: Indices) -> tuple[int, Indices]:
    """The physics step in ns, and each slot's delay in steps."""
    models = simulation.plants.models
    return int(models["step_ns"][0]), models["delay_steps"][simulation.plants.model_indices[slots]]


def take(
    simulation: Simulation, slots: Indices, vehicles: Sequence[Vehicle], **more: Any
) -> Snapshot:
    """Copy these slots, which hold these vehicles. `more` are further fields of Contents."""
    step, delays = _timing(simulation, slots)
    tables = {
        name: rows[slots] for name, rows in _tables(simulation, delays.max(initial=0)).items()
    }
    return Snapshot(Contents(simulation.world, step, vehicles, delays, tables, **more))


def fitting(
    snapshot: Snapshot, simulation: Simulation, slots: Indices, vehicles: Sequence[Vehicle]
) -> Contents:
    """What the snapshot holds, or InputError if it cannot go on in these slots as it would have."""
    if not isinstance(snapshot, Snapshot):
        raise InputError(f"snapshot: expected what snapshot() returns, got {shown(snapshot)}")
    contents, (step, delays) = snapshot._contents, _timing(simulation, slots)
    if len(snapshot) not in (1, len(slots)):
        raise InputError(
            f"snapshot: it holds {len(snapshot)} vehicles, and is restored to {len(slots)}; "
            "it must hold one, or one for each"
        )
    if contents.world is not simulation.world:
        require_alike("world", [contents.world], [simulation.world])
    if contents.step != step:
        raise InputError(
            f"snapshot: its physics_step is {contents.step / NANOSECONDS:g} s, "
            f"and here it is {step / NANOSECONDS:g} s"
        )
    require_alike("vehicle", contents.vehicles, vehicles)
    if len(rows := np.flatnonzero(contents.delays != delays)):
        own, here = contents.delays[rows[0] % len(snapshot)], delays[rows[0]]
        raise InputError(
            f"snapshot: its command_delay is {own * step / NANOSECONDS:g} s, "
            f"and that of vehicle {slots[rows[0]]} is {here * step / NANOSECONDS:g} s"
        )
    return contents


def require_alike(what: str, copied: Sequence[Any], present: Sequence[Any]) -> None:
    """Refuse specs that differ in more than their names. One that is copied stands for all."""
    pairs = zip([*copied] * len(present) if len(copied) == 1 else copied, present, strict=True)
    for one, other in {(id(pair[0]), id(pair[1])): pair for pair in pairs}.values():
        if one is other:
            continue
        spec: type = type(one)
        keys = (key for key in rules(spec) if key != "name")
        if unlike := [key for key in keys if getattr(one, key) != getattr(other, key)]:
            raise InputError(
                f"snapshot: its {what} differs from the one here, in {', '.join(unlike)}"
            )


def put(contents: Contents, simulation: Simulation, slots: Indices) -> bool:
    """Copy `fitting` contents into these slots. True if their sensors still need a start."""
    tables = _tables(simulation, contents.delays.max(initial=0))
    for name in tables.keys() & contents.tables.keys():
        tables[name][slots] = contents.tables[name]
    simulation.plants.journals["count"][slots] = 0
    return "suites" in tables and "suites" not in contents.tables
