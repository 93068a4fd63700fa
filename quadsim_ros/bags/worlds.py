"""Which obstacles there are at each time, as sim/settings tells. Times are in s, on its clock."""

import bisect
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from quadsim_ros.bags.assets import AssetStore
from quadsim_ros.bags.recording import SAME_INSTANT, Recording
from quadsim_ros.bags.settings_history import stamp_in
from quadsim_ros.errors import InputError
from quadsim_ros.formats.document import wrap
from quadsim_ros.formats.schema import read
from quadsim_ros.specs.obstacle import Obstacle, with_names
from quadsim_ros.stack.messages.assets import listed_in


@dataclass(frozen=True, eq=False)
class WorldVersion:
    """The obstacles from one change of the world until the next. Each has a name."""

    obstacles: tuple[Obstacle, ...] = ()
    since: float = 0.0
    epoch: float = 0.0  # the world's time 0, from which their motion counts


@dataclass(frozen=True)
class Stay:
    """The time for which an obstacle is there, unchanged. Setting its state begins another."""

    obstacle: Obstacle
    epoch: float  # as in WorldVersion
    start: float
    end: float = math.inf
    came: bool = False  # in flight, and not with a start or a reset
    went: bool = False  # likewise


class WorldReader:
    """Reads one message after another. An obstacle of the one before is not checked again."""

    def __init__(self, assets: AssetStore | None = None) -> None:
        self._assets = assets or AssetStore()
        self._known: dict[str, Obstacle] = {}
        self._entries: Any = []
        self._named: tuple[Obstacle, ...] = ()
        self._files: Any = None  # which `_obstacles` were given
        self._obstacles: tuple[Obstacle, ...] = ()

    def read(self, settings: Mapping[str, Any]) -> WorldVersion:
        """The world of one sim/settings. Raises InputError for an obstacle that is not valid."""
        world = settings.get("world")
        entries = world.get("obstacles", []) if isinstance(world, dict) else []
        if not isinstance(entries, list):
            raise InputError("world: obstacles: expected a list")
        if entries != self._entries:
            keys = [repr(entry) for entry in entries]
            self._known = {
                key: self._known.get(key) or read(Obstacle, wrap(entry, "world"), f"obstacles[{n}]")
                for n, (key, entry) in enumerate(zip(keys, entries, strict=True))
            }
            self._entries, self._named = entries, with_names([self._known[k] for k in keys])
            self._files = None
        if (files := (digests := listed_in(settings), self._assets.messages)) != self._files:
            self._files = files
            self._obstacles = tuple(self._assets.obstacle(each, digests) for each in self._named)
        since, epoch = (stamp_in(settings, f"world_{key}_ns") or 0.0 for key in ("since", "epoch"))
        return WorldVersion(self._obstacles, since, epoch)


def world_history(recording: Recording) -> tuple[list[WorldVersion], list[str]]:
    """The versions in order of time, at least one; and why any of them has no obstacles."""
    reader, problems = WorldReader(recording.assets), []
    versions: list[WorldVersion] = []
    for _, settings in recording.versions.get("settings") or [(0.0, recording.settings or {})]:
        try:
            version = reader.read(settings)
        except InputError as error:  # as from a later release; the flight is still worth showing
            version = reader.read(settings | {"world": None})
            problems.append(str(error))
        while versions and versions[-1].since >= version.since:
            versions.pop()
        versions.append(version)
    return versions, list(dict.fromkeys(problems))


def world_at(versions: Sequence[WorldVersion], time: float) -> WorldVersion:
    """The version that holds at `time`, or else the first."""
    count = bisect.bisect(versions, time + SAME_INSTANT, key=lambda version: version.since)
    return versions[max(count - 1, 0)]


def counted_from(origin: float, versions: Sequence[WorldVersion]) -> list[WorldVersion]:
    """The versions, on a clock that reads zero at `origin`."""
    return [replace(v, since=v.since - origin, epoch=v.epoch - origin) for v in versions]


def stays_of(versions: Sequence[WorldVersion]) -> list[Stay]:
    """Every obstacle's stays, in order of their starts. A reset ends them all."""
    stays: list[Stay] = []
    present: dict[str | None, int] = {}  # each name's place in `stays`
    for before, version in zip([None, *versions], versions, strict=False):
        in_flight = before is not None and before.epoch == version.epoch
        named = {obstacle.name: obstacle for obstacle in version.obstacles}
        for name, place in list(present.items()):
            was, now = stays[place].obstacle, named.get(name)
            if not (in_flight and (now is was or now == was)):
                stays[present.pop(name)] = replace(stays[place], end=version.since, went=in_flight)
        for name, obstacle in named.items():
            if name not in present:
                present[name] = len(stays)
                stays.append(Stay(obstacle, version.epoch, version.since, came=in_flight))
    return stays
