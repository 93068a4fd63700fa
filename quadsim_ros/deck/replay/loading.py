"""Reads a bag's vehicles, and cuts their flights into tracks at the resets."""

import itertools
import math
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from quadsim_ros.bags.reader import read_fleet  # first: it has the install hint
from quadsim_ros.formats.snapshot import expand_home

# isort: split
from quadsim_ros.bags.channel import Progress
from quadsim_ros.bags.jumps import jumps_in
from quadsim_ros.bags.recording import Odometry, Recording
from quadsim_ros.bags.settings_history import SettingsHistory, settings_at, settings_history
from quadsim_ros.bags.storage import Bag
from quadsim_ros.bags.vehicles import Vehicles
from quadsim_ros.bags.worlds import WorldVersion, counted_from, world_history
from quadsim_ros.deck.tracks import Track
from quadsim_ros.errors import InputError
from quadsim_ros.kernel import Floats
from quadsim_ros.specs.vehicle import Vehicle, load_vehicle

_SERIES = ("odom", "rotors/state", "rotors/telemetry", "battery_state", "mission/setpoint")
_DOCUMENTS = ("vehicle/description", "sim/settings", "sim/summary")
_TOPICS = (*_SERIES, *_DOCUMENTS, "mission/status", "mission/path", "events", "sim/epoch")
_FALLBACK_PRESETS = {6: "hexa", 8: "coax_octo"}  # by the number of rotors


@dataclass(frozen=True)
class Replayed:
    """One vehicle of a bag. The recording keeps the headers' time; the tracks count from origin."""

    name: str
    recording: Recording
    motion: Odometry
    settings: SettingsHistory
    origin: float
    tracks: list[Track]
    notices: list[str]  # what is missing, and what is shown instead


def load_bag(path: str, namespace: str | None, progress: Progress | None) -> list[Replayed]:
    """Read every vehicle that has a pose. The one in `namespace`, if given, comes first."""
    with Bag(expand_home(Path(path))) as bag:
        vehicles = Vehicles(bag)
        spaces = vehicles.namespaces
        if namespace is not None or not spaces:
            spaces = list(dict.fromkeys([vehicles.choose(namespace), *spaces]))
        true = all(vehicles.channels("odom", space) for space in spaces)
        topics = _TOPICS if true else (*_TOPICS, "odometry/filtered")
        recordings = read_fleet(vehicles, spaces, topics, progress)
    moving = [(each, motion) for each in recordings if (motion := each.motion)]
    if not moving or (namespace is not None and moving[0][0] is not recordings[0]):
        raise InputError(
            f"{path}: the vehicle in /{spaces[0]} has no pose to replay; "
            "it needs odom or odometry/filtered"
        )
    origin = min(_origin(recording, motion) for recording, motion in moving)
    builders = [_TrackBuilder(recording, motion, origin) for recording, motion in moving]
    # A spawned vehicle's own settings tell nothing of the time before it, or after.
    launched = next((each for each in builders if not each.recording.is_spawned), None)
    replayed = [
        each.build(launched if launched and each.recording.is_spawned else each)
        for each in builders
    ]
    for each in replayed:
        each.notices.extend(f"{notice}." for notice in each.recording.assets.notices)
    return replayed


def _origin(recording: Recording, motion: Odometry) -> float:
    """The start of the first flight, so that times agree with a report's."""
    return min([float(motion.time[0]), *recording.epochs[:1]])


class _TrackBuilder:
    def __init__(self, recording: Recording, motion: Odometry, origin: float) -> None:
        self.recording, self._motion, self._origin = recording, motion, origin
        self._settings, self._jumps = settings_history(recording), jumps_in(recording)
        self._name = f"/{recording.namespace}"
        self._notices = [] if recording.odometry else ["There is no odom: this is the estimate."]

    @cached_property
    def worlds(self) -> list[WorldVersion]:
        versions, problems = world_history(self.recording)
        self._notices += [f"The bag's world cannot be read: {problem}" for problem in problems[:1]]
        return counted_from(self._origin, versions)

    def build(self, launched: "_TrackBuilder") -> Replayed:
        time = self._motion.time
        cuts = np.unique([0, *np.searchsorted(time, self.recording.epochs), len(time)])
        tracks: list[Track] = []
        for first, end in itertools.pairwise(cuts):
            track = self._track(slice(first, end), launched.worlds)
            if self.recording.is_spawned:
                # Without a summary it was not deleted: the bag was cut short.
                lasts = end == len(time) and not self.recording.summary
                gone_at = math.inf if lasts else launched.tick_after(time[end - 1]) - self._origin
                track = replace(track, spawned_at=track.time[0], gone_at=gone_at)
            if tracks and track.vehicle == tracks[-1].vehicle:  # so that it is not drawn anew
                track = replace(track, vehicle=tracks[-1].vehicle)
            tracks.append(track)
        notices = list(dict.fromkeys(self._notices))
        recorded = self.recording, self._motion, self._settings
        return Replayed(self._name, *recorded, self._origin, tracks, notices)

    def tick_after(self, stamp: float) -> float:
        row = np.searchsorted(self._motion.time, stamp, side="right")
        return float(self._motion.time[row]) if row < len(self._motion.time) else math.inf

    def _track(self, rows: slice, worlds: list[WorldVersion]) -> Track:
        recording, time = self.recording, self._motion.time[rows]
        speeds = thrusts = None
        if telemetry := recording.telemetry:
            thrusts = _held(telemetry.time, telemetry.thrust_n, time)
        if state := recording.rotor_speeds:
            speeds = _held(state.time, state.values, time)
        elif telemetry:
            speeds = _held(telemetry.time, telemetry.rpm, time) * (np.pi / 30)
        epoch = max((each for each in recording.epochs if each <= time[0]), default=-np.inf)
        settings = settings_at(self._settings, time[0])
        orientation = self._motion.orientation[rows]
        return Track(
            self._name,
            self._vehicle(settings, time, speeds),
            time - self._origin,
            self._motion.position[rows],
            orientation / np.linalg.norm(orientation, axis=1, keepdims=True),
            speeds,
            thrusts,
            [(t - self._origin, path) for t, path in recording.plans if epoch <= t <= time[-1]],
            worlds,
            (
                self._jumps[(time[0] < self._jumps) & (self._jumps <= time[-1])] - self._origin
            ).tolist(),
        )

    def _vehicle(self, settings: dict[str, Any], time: Floats, speeds: Floats | None) -> Vehicle:
        description = settings.get("vehicle")
        if not description and (versions := self.recording.versions.get("vehicle")):
            middle = (time[0] + time[-1]) / 2
            description = [versions[0], *(each for each in versions if each[0] <= middle)][-1][1]
        if vehicle := self._described(description):
            return self.recording.assets.vehicle(vehicle)
        count = 4 if speeds is None else int(np.isfinite(speeds[-1]).sum())
        preset = _FALLBACK_PRESETS.get(count, "x500")
        self._notices.append(f"The bag does not describe its vehicle: {preset} stands in for it.")
        return load_vehicle(preset)

    def _described(self, description: Any) -> Vehicle | None:
        """Load a description, if it is a mapping: a text would be taken for a file's name."""
        try:
            return load_vehicle(description) if isinstance(description, dict) else None
        except InputError as error:
            self._notices.append(f"The bag's vehicle cannot be read: {error}")
            return None


def _held(times: Floats, values: Floats, at: Floats) -> Floats:
    """The newest row at each time."""
    rows = np.maximum(np.searchsorted(times, at, side="right") - 1, 0)
    return values[rows]
