"""Finds where vehicles meet. Each is the sphere that encloses it, and none is pushed aside."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from quadsim_ros.events import ERROR, WARNING, Event
from quadsim_ros.kernel import NANOSECONDS, Floats
from quadsim_ros.physics.plant import Plant


def reach_of(plant: Plant) -> float:
    """The radius of the sphere that encloses the vehicle, in m."""
    return float(plant.model["envelope"]["reach"])


class Collisions:
    """Follows the paths of named vehicles, and reports each new touch of two."""

    def __init__(self, plants: Mapping[str, Plant], tick: int) -> None:
        self._names, self._tick = list(plants), tick
        self._reaches = np.array([reach_of(plant) for plant in plants.values()])
        self._crash_speeds = [plant.model["crash_speed"] for plant in plants.values()]
        self._last = np.array([plant.state["body"]["position"] for plant in plants.values()])
        self._touching = np.zeros((len(plants), len(plants)), bool)

    def watch(self, time: int, positions: Floats) -> list[tuple[str, Event]]:
        """`positions` is ticks x vehicles x 3, from `time` in ns. Returns who has which event."""
        paths = np.concatenate([self._last[None], positions])
        first, second = self._neighbours(paths)
        offsets = paths[:, first] - paths[:, second]
        moves = np.diff(offsets, axis=0)
        # The nearest point on the way, so that fast vehicles do not pass between two ticks.
        lengths = (moves * moves).sum(axis=2)
        shares = np.clip(-(offsets[:-1] * moves).sum(axis=2) / np.maximum(lengths, 1e-300), 0, 1)
        nearest = offsets[:-1] + shares[..., None] * moves
        reaches = self._reaches[first] + self._reaches[second]
        touching = (nearest * nearest).sum(axis=2) <= reaches**2
        fresh = touching & ~np.concatenate([self._touching[None, first, second], touching[:-1]])
        self._last, self._touching[first, second] = paths[-1], touching[-1]

        events = []
        for row, pair in np.argwhere(fresh).tolist():
            when = (time + row * self._tick) / NANOSECONDS
            speed = float(np.sqrt(lengths[row, pair])) * NANOSECONDS / self._tick
            # On the line between them when they are nearest, where their spheres meet.
            before, after = paths[row : row + 2, second[pair]]
            share = self._reaches[second[pair]] / reaches[pair]
            point = before + shares[row, pair] * (after - before) + share * nearest[row, pair]
            place = ", ".join(f"{each:.2f}" for each in point.round(2) + 0.0)
            for one, other in (first[pair], second[pair]), (second[pair], first[pair]):
                detail = f"with {self._names[other]} at {speed:.2f} m/s, at [{place}]"
                level = ERROR if speed > self._crash_speeds[one] else WARNING
                events.append((self._names[one], Event(when, "collision", detail, level)))
        return events

    def _neighbours(self, paths: Floats) -> tuple[NDArray[np.intp], ...]:
        """The pairs whose boxes around their paths overlap. Following all would cost the square."""
        margins = self._reaches[:, None] + 1e-6
        low, high = paths.min(axis=0) - margins, paths.max(axis=0) + margins
        below = (low[:, None] <= high).all(axis=2)
        return np.nonzero(np.triu(below & below.T, 1))
