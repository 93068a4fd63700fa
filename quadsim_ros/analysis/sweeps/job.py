"""A sweep with every file that it needs, checked and ready to travel."""

import contextlib
import dataclasses
import functools
import hashlib
import json
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from quadsim_ros.analysis.sweeps.distributions import share_for
from quadsim_ros.analysis.sweeps.scripts import Folder, pack_scripts
from quadsim_ros.analysis.sweeps.sweep import Sweep, load_sweep
from quadsim_ros.errors import InputError
from quadsim_ros.firmware.parameter_file import read_firmware_parameters
from quadsim_ros.formats.document import Entry
from quadsim_ros.formats.snapshot import Snapshot, expand_home, recall, remember
from quadsim_ros.formats.text import read_bytes
from quadsim_ros.mission.loading import load_mission
from quadsim_ros.simulation.flight import Flight
from quadsim_ros.simulation.setup.assets import world_with_assets
from quadsim_ros.simulation.setup.controller_source import Source
from quadsim_ros.simulation.setup.fleet import check_that_it_ends, has_estimator, plan_fleet
from quadsim_ros.simulation.setup.preflight import FlightPlan, preflight
from quadsim_ros.simulation.setup.request import Request
from quadsim_ros.specs.fleet import load_fleet_entries
from quadsim_ros.specs.presets import config_folder
from quadsim_ros.specs.settings import SimulatorSettings
from quadsim_ros.specs.vehicle import load_vehicle
from quadsim_ros.specs.world import load_world

_PROBES = 100
_LARGEST_FIRMWARE = 2**30  # bytes
_INTERDEPENDENT = ("tick", "physics_step", "command_delay", "min_altitude", "max_altitude")
_FLIGHT_CODE = (
    *("formats", "specs", "maths", "geometry", "physics", "sensors"),
    *("control", "estimation", "mission", "simulation", "autopilots", "firmware"),
)


@dataclass(frozen=True)
class Job:
    """`snapshot` holds the files, meshes and textures too, and `scripts` the Python."""

    sweep: Sweep
    snapshot: Snapshot
    scripts: dict[Path, Folder]
    estimator: bool  # whether any flight needs it compiled
    release: str

    @property
    def fingerprint(self) -> str:
        """Of all that decides how a row flies. Comments, criteria and the samples do not."""
        sweep = self.sweep
        random = [(name, distribution) for name, distribution, _ in sweep.random]
        texts = self.snapshot.texts.items()
        files = {(p.name, text) for p, text in texts if not p.is_relative_to(config_folder())}
        assets = ((Path(path), asset) for path, asset in self.snapshot.assets.items())
        files |= {(p.name, a.digest) for p, a in assets if not p.is_relative_to(config_folder())}
        files |= {(str(p), data.hex()) for f in self.scripts.values() for p, data in f.items()}
        parts = [sweep.set, sweep.grid, random, sweep.seed, sorted(files)]
        return hashlib.sha256(json.dumps(parts, default=_without_origin).encode()).hexdigest()


def _without_origin(value: Any) -> Any:
    if isinstance(value, Entry):
        return value.plain()
    return [getattr(value, field.name) for field in dataclasses.fields(value)]


@functools.cache
def release() -> str:
    """A digest of the code and presets that a flight goes through."""
    package, config = Path(__file__).parents[2], config_folder()
    files = [path for name in _FLIGHT_CODE for path in sorted((package / name).rglob("*.py"))]
    files += [config / "quadsim.yaml"]
    for kind in ("vehicles", "worlds", "missions"):
        files += sorted(path for path in (config / kind).rglob("*") if path.is_file())
    return hashlib.sha256(b"".join(path.read_bytes() for path in files)).hexdigest()[:16]


def prepare_job(source: str | Path) -> Job:
    """Refuses a bad file, and a sweep of which no flight would start."""
    sweep, snapshot = load_sweep(source), Snapshot()
    scripts: set[Path] = set()
    with snapshot.in_use():
        estimator = has_estimator(_first_that_starts(sweep))
        for where, request in _alternatives(sweep):
            try:
                scripts |= _read_files(request)
            except InputError as error:
                raise InputError(f"{where}: {error}") from None
            estimator |= request.settings().estimator.enabled
    snapshot.complete = True
    packed = pack_scripts(sorted(scripts), sweep.files)
    return Job(sweep, snapshot, packed, estimator, release())


def plan_flight(request: Request) -> dict[str, FlightPlan]:
    """By namespace, which is empty for a vehicle that flies alone."""
    settings = request.settings()
    if settings.simulator.summary or settings.recorder.directory:
        raise InputError("a sweep writes rows, so it takes no simulator.summary and records no bag")
    plans = plan_fleet(request) or {"": preflight(settings, advise=False)}
    check_that_it_ends(plans)
    return plans


def _first_that_starts(sweep: Sweep) -> dict[str, FlightPlan]:
    """A mistake in a name refuses every flight; a value out of range, only some."""
    scattered = (int(share_for(str(probe)) * sweep.size) for probe in range(_PROBES))
    refusals = []
    for row in range(sweep.size) if sweep.size <= _PROBES else (0, *scattered):
        try:
            plans = plan_flight(sweep.request(sweep.varied(row)))
            for plan in plans.values():
                if not plan.python_files:  # no code of the user's runs in this process
                    Flight({"": plan})
            return plans
        except InputError as error:
            refusals.append(error)
    raise refusals[0]


def _alternatives(sweep: Sweep) -> Iterator[tuple[str, Request]]:
    """A request for each set of files that some flight names."""
    seen = set()
    for varied in ({}, *({name: value} for name, value in sweep.listed_values())):
        if any(name.count(".") > 1 for name in varied):
            continue
        request = sweep.request(varied)
        try:
            settings = request.settings()
        except InputError:
            # It may be valid only beside another varied value, as a tick is with its step.
            fixed = tuple(s for s in sweep.set if s[0].split(".")[-1] not in _INTERDEPENDENT)
            request = dataclasses.replace(sweep, set=fixed).request(varied)
            try:
                settings = request.settings()
            except InputError:
                continue
        simulator = settings.simulator
        files: tuple[str, ...] = (
            simulator.vehicle,
            simulator.world,
            simulator.vehicles,
            settings.mission_name,
        )
        files += simulator.firmware, simulator.firmware_parameters
        if (key := (*files, settings.controller.source, settings.estimator.enabled)) not in seen:
            seen.add(key)
            yield next((value.origin for value in varied.values()), sweep.name), request


def _note_firmware(simulator: SimulatorSettings) -> None:
    """A binary does not travel. Its digest does, so that a sweep does not go on with another."""
    binary = expand_home(Path(simulator.firmware))
    if recall(binary) is None:  # every vehicle and world of a grid names it again
        remember(binary, hashlib.sha256(read_bytes(binary, _LARGEST_FIRMWARE)).hexdigest())
    if simulator.firmware_parameters:
        read_firmware_parameters(expand_home(Path(simulator.firmware_parameters)))


def _read_files(request: Request) -> set[Path]:
    """Returns the Python missions and controllers among them."""
    settings = request.settings()
    load_vehicle(settings.simulator.vehicle)
    world_with_assets(load_world(settings.simulator.world))
    if settings.simulator.firmware:
        _note_firmware(settings.simulator)
    source = settings.controller.source
    scripts = [load_mission(settings.mission_name).script, source and Source.read(source).path]
    if load_fleet_entries(settings.simulator.vehicles)[0]:
        with contextlib.suppress(InputError):  # its rows will say why
            scripts += [path for plan in plan_fleet(request).values() for path in plan.python_files]
    return {path for path in scripts if isinstance(path, Path)}
