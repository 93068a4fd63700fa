"""Where a still picture shows each obstacle, and what it writes beside it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from quadsim_ros.analysis.report.text import shortened
from quadsim_ros.bags.worlds import Stay
from quadsim_ros.kernel import Floats
from quadsim_ros.physics.obstacles import centre_offset, obstacle_motion
from quadsim_ros.specs.obstacle import Obstacle

_MOST = 200
_TRACK_SAMPLES, _SAMPLES_PER_TRACK, _FEWEST_SAMPLES = 10_000, 600, 3


@dataclass(frozen=True)
class Placed:
    """An obstacle as it is drawn. One that moves stands where it was nearest to the vehicle."""

    obstacle: Obstacle
    track: Floats  # rows of x, y, z and time; none if it stands still
    label: str  # empty for one that is always there, and in one place
    distance: float = 0.0  # m from its centre to the vehicle, at least; only with a label

    @property
    def centre(self) -> Floats:
        """Of its bounds, in the world. A mesh's may be far from its `position`."""
        return np.add(self.obstacle.position, centre_offset(self.obstacle))

    @property
    def reach(self) -> float:
        """No part of it is further from its centre, in m."""
        return math.hypot(*self.obstacle.extent) / 2


def place(stays: Sequence[Stay], path: Floats, last: float) -> list[Placed]:
    """Place them about a path of x, y, z and time, for a flight whose last time is `last`."""
    path = path[np.isfinite(path[:, :4]).all(axis=1)]
    stays = [stay for stay in stays if stay.obstacle.visible]
    count = _TRACK_SAMPLES // max(sum(stay.obstacle.is_moving for stay in stays), 1)
    count = min(max(count, _FEWEST_SAMPLES), _SAMPLES_PER_TRACK)
    plain = {stay.obstacle: None for stay in stays if not is_eventful(stay)}
    placed = [Placed(obstacle, np.zeros((0, 4)), "") for obstacle in plain]
    return placed + [_place(stay, path, last, count) for stay in filter(is_eventful, stays)]


def is_eventful(stay: Stay) -> bool:
    """Whether the obstacle moves, or came or went in flight."""
    return stay.obstacle.is_moving or stay.came or stay.went


def near(placed: Sequence[Placed], low: Floats, high: Floats) -> list[Placed]:
    """Those that reach into a box: first those with a label, then the nearest to its middle."""
    found = []
    for each in placed:
        centres = np.vstack([each.centre, each.track[:, :3]])
        if np.all((centres + each.reach >= low) & (centres - each.reach <= high), axis=1).any():
            found.append(each)
    middle = (low + high) / 2
    found.sort(key=lambda each: (not each.label, math.dist(each.centre, middle) - each.reach))
    return found[:_MOST]


def label_of(name: str, start: float | None, end: float | None) -> str:
    """A name with the times at which it came and went, as far as it did."""
    if start is not None and end is not None:
        return f"{shortened(name, 30)}\n{start:.2f} to {end:.2f} s"
    times = [f"\n{word} {t:.2f} s" for word, t in (("from", start), ("to", end)) if t is not None]
    return shortened(name, 30) + "".join(times)


def _place(stay: Stay, path: Floats, last: float, count: int) -> Placed:
    obstacle, start = stay.obstacle, max(stay.start, 0.0)
    times = np.linspace(start, max(min(stay.end, last), start), count)
    origins = np.tile(obstacle.position, (count, 1))
    if obstacle.is_moving:
        origins = np.vstack([obstacle_motion([obstacle], time - stay.epoch)[0] for time in times])
    centres, distances = origins + centre_offset(obstacle), np.zeros(count)
    if len(path):
        vehicle = np.column_stack([np.interp(times, path[:, 3], axis) for axis in path.T[:3]])
        distances = np.linalg.norm(centres - vehicle, axis=1)
    row = int(distances.argmin())
    span = stay.start if stay.came else None, stay.end if stay.went else None
    return Placed(
        replace(obstacle, position=tuple(origins[row].tolist())),
        np.column_stack([centres, times])[: count * obstacle.is_moving],
        label_of(str(obstacle.name), *span) + f"\nhere at {times[row]:.2f} s" * obstacle.is_moving,
        float(distances[row]),
    )
