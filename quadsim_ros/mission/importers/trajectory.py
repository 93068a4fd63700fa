"""Checks timed polynomials, and puts a take-off before them and a landing after."""

import math
from collections.abc import Callable

import numpy as np

from quadsim_ros.kernel import Floats
from quadsim_ros.mission.importers.itinerary import Itinerary
from quadsim_ros.mission.importers.places import lift
from quadsim_ros.mission.importers.waypoints import suitable_speed
from quadsim_ros.mission.pieces import ORDER
from quadsim_ros.specs.mission import SPEEDS, Programme, Trajectory
from quadsim_ros.specs.table import Table

MAX_ACCELERATION = 50.0  # m/s^2
_FALL = 15.0  # m/s^2: real flights pass free fall for moments, with drag or upside down


def sample(step: Trajectory, derivative: int = 0, count: int = 9) -> Floats:
    """Evenly from the start of each piece to its end: pieces x count x (x, y, z, yaw)."""
    powers = np.arange(derivative, ORDER)
    factors = np.array([math.perm(power, derivative) for power in powers.tolist()])
    times = step.durations[:, None] * np.linspace(0, 1, count)
    basis = factors * times[..., None] ** (powers - derivative)
    values: Floats = basis @ step.coefficients[:, :, derivative:].transpose(0, 2, 1)
    return values


def check_motion(step: Trajectory, table: Table, row_of: Callable[[int], int]) -> None:
    velocities, accelerations = (sample(step, derivative)[..., :3] for derivative in (1, 2))
    demands = (
        ("a speed", np.linalg.norm(velocities, axis=2), SPEEDS[1], "m/s"),
        ("an acceleration", np.linalg.norm(accelerations, axis=2), MAX_ACCELERATION, "m/s^2"),
        ("a downward acceleration", -accelerations[..., 2], _FALL, "m/s^2"),
    )
    for name, values, limit, unit in demands:
        peaks = values.max(axis=1)
        if peaks.max() > limit:
            raise table.error(
                row_of(int(peaks.argmax())),
                f"the path needs {name} of {peaks.max():.3g} {unit}, which a multirotor cannot "
                f"follow; allowed: up to {limit:g}. Are the units metres and seconds?",
            )


def programme_of(step: Trajectory, table: Table, notices: list[str]) -> Programme:
    step.coefficients[:, 2, 0] += lift(float(sample(step, count=17)[..., 2].min()), notices)
    ends = sample(step, count=2)[..., :3]
    flight = Itinerary(table.path, suitable_speed(ends[0]))
    flight.note(*notices)
    flight.ensure_airborne(float(ends[0, 0, 2]))
    flight.add(step)
    x, y, z = ends[-1, -1].tolist()
    flight.place = (x, y, z)
    return flight.finish()
