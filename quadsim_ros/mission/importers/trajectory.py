"""Checks timed polynomials, and puts a take-off before them and a landing after."""

from collections.abc import Callable

import numpy as np

from quadsim_ros.formats.table import Table
from quadsim_ros.kernel import Floats
from quadsim_ros.mission.importers.itinerary import Itinerary
from quadsim_ros.mission.importers.places import lift
from quadsim_ros.mission.importers.waypoints import suitable_speed
from quadsim_ros.mission.pieces import sample_pieces
from quadsim_ros.specs.mission import SPEEDS, Programme, Trajectory
from quadsim_ros.specs.world import Origin

MAX_ACCELERATION = 50.0  # m/s^2
_FREE_FALL = 9.81  # m/s^2
_FALL = 15.0  # m/s^2: real flights pass free fall for moments, with drag or upside down


def sample(step: Trajectory, derivative: int = 0, count: int = 9) -> Floats:
    """A derivative at `count` even times in each piece: pieces x count x (x, y, z, yaw)."""
    return sample_pieces(step.durations, step.coefficients, derivative, count)


def check_motion(
    step: Trajectory, table: Table, row_of: Callable[[int], int], notices: list[str]
) -> None:
    """Refuse what no multirotor can follow. `row_of` gives the table's row for a piece."""
    velocities, accelerations = (sample(step, derivative)[..., :3] for derivative in (1, 2))
    falls = -accelerations[..., 2].min(axis=1)
    inverted = (
        f"a downward acceleration of {falls.max():.3g} m/s^2, which is faster than a free fall. "
        "That takes inverted flight, which the controller does not do"
    )
    demands = (
        ("a speed", velocities, SPEEDS[1], "m/s"),
        ("an acceleration", accelerations, MAX_ACCELERATION, "m/s^2"),
    )
    for name, values, limit, unit in demands:
        peaks = np.linalg.norm(values, axis=2).max(axis=1)
        if peaks.max() > limit:
            dives = values is accelerations and bool(falls.max() > _FALL)
            raise table.error(
                row_of(int(peaks.argmax())),
                f"the path needs {name} of {peaks.max():.3g} {unit}, which a multirotor cannot "
                f"follow; allowed: up to {limit:g}. Are the units metres and seconds?"
                + (f" If so, it also needs {inverted}" if dives else ""),
            )
    if falls.max() > _FALL:
        row = row_of(int(falls.argmax()))
        raise table.error(row, f"the path needs {inverted}; slow the path down")
    if falls.max() > _FREE_FALL:
        notices.append(f"the path needs {inverted}, so the vehicle will fall behind there")


def programme_of(
    step: Trajectory, table: Table, notices: list[str], home: Origin | None = None
) -> Programme:
    """A take-off, the trajectory and a landing. A low trajectory is raised, in place."""
    step.coefficients[:, 2, 0] += lift(float(sample(step, count=17)[..., 2].min()), notices)
    ends = sample(step, count=2)[..., :3]
    flight = Itinerary(table.path, suitable_speed(ends[0]), home)
    flight.note(*notices)
    flight.ensure_airborne(float(ends[0, 0, 2]))
    flight.add(step)
    x, y, z = ends[-1, -1].tolist()
    flight.place = (x, y, z)
    return flight.finish()
