"""What there was around a vehicle: obstacles, and spawned vehicles. Times are the page's, in s."""

import itertools
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from quadsim_ros.analysis.report.decimation import broken_at, outline
from quadsim_ros.bags.jumps import jumps_in
from quadsim_ros.bags.recording import SAME_INSTANT, Recording
from quadsim_ros.bags.settings_history import settings_at, settings_history
from quadsim_ros.bags.worlds import Stay, counted_from, stays_of, world_history
from quadsim_ros.kernel import Floats
from quadsim_ros.specs.obstacle import Obstacle

Span: TypeAlias = tuple[float, float]  # from the first time, and up to the second
_PATH_SAMPLES, _FEWEST_SAMPLES = 24_000, 60  # of all spawned vehicles, and of each


@dataclass(frozen=True)
class SpawnedFlight:
    """Another vehicle, from its spawning until it was deleted or the bag ends."""

    name: str
    vehicle: str
    start: float
    end: float  # infinite if it stayed
    outcome: str  # empty without a summary
    path: Floats  # rows of x, y, z and time


@dataclass(frozen=True)
class Scenery:
    """The obstacles and the spawned vehicles, through all resets."""

    stays: list[Stay]
    spawned: list[SpawnedFlight]

    def during(self, spans: Sequence[Span]) -> "Scenery":
        """What was there at any time in these spans."""
        return Scenery(
            [each for each in self.stays if _meets(each.start, each.end, spans)],
            [each for each in self.spawned if _meets(each.start, each.end + SAME_INSTANT, spans)],
        )

    def by_world(self, epochs: Sequence[float]) -> list[list[Span]]:
        """The flights that start at these times, with those among the same obstacles together."""
        groups: dict[frozenset[Obstacle], list[Span]] = {}
        for span in itertools.pairwise([*epochs, math.inf]):
            obstacles = frozenset(stay.obstacle for stay in self.during([span]).stays)
            groups.setdefault(obstacles, []).append(span)
        return list(groups.values())


def scenery_of(recording: Recording, origin: float, last: float, flights: int = 1) -> Scenery:
    """For a page whose time 0 is the stamp `origin`. `last` is the recording's last stamp."""
    stays = stays_of(counted_from(origin, world_history(recording)[0]))
    count = flights * sum(len(other.epochs) for other in recording.spawned)
    most = max(_PATH_SAMPLES // max(count, 1), _FEWEST_SAMPLES)
    spawned = [f for other in recording.spawned for f in _flights_of(other, origin, last, most)]
    scenery = Scenery(stays, sorted(spawned, key=lambda each: each.start))
    return scenery.during([(0.0, last - origin + 2 * SAME_INSTANT)])


def _meets(start: float, end: float, spans: Sequence[Span]) -> bool:
    return any(start < until and end > since for since, until in spans)


def _flights_of(other: Recording, origin: float, last: float, most: int) -> Iterator[SpawnedFlight]:
    if not (truth := other.odometry):
        return
    history, jumps = settings_history(other), jumps_in(other).tolist()
    for start, following in itertools.pairwise([*other.epochs, math.inf]):
        rows = slice(*np.searchsorted(truth.time, [start, following]))
        if not len(time := truth.time[rows]):
            continue
        kept, summary = outline(truth.position[rows], most), other.summaries.get(start, {})
        path = np.column_stack([truth.position[rows][kept], time[kept] - origin])
        stayed = following == math.inf and (time[-1] >= last or not summary)
        vehicle = settings_at(history, start).get("vehicle")
        yield SpawnedFlight(
            name=f"/{other.namespace}",
            vehicle=str(vehicle.get("name", "")) if isinstance(vehicle, dict) else "",
            start=start - origin,
            end=math.inf if stayed else float(time[-1]) - origin,
            outcome=str(summary.get("outcome", "")),
            path=broken_at([each for each in jumps if start < each <= time[-1]], time[kept], path),
        )
