"""Where a lidar's beams point, and when each is fired."""

import math
from typing import Annotated, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from quadsim_ros.kernel import Records, layout
from quadsim_ros.maths.vectors import VECTOR

# In the order of firing. The phase is the share of a sweep that has passed by then.
BEAM = layout(direction=VECTOR, phase="f8", ring="i8")
Beams: TypeAlias = Annotated[Records, BEAM]

# Turns of the azimuth, and sways of the elevation, per firing. Both are irrational, so the
# pattern never closes.
_TURNS, _SWAYS = (1 + math.sqrt(5)) / 2 / 500, math.sqrt(2) / 7000
_LINES = 4


class LidarModel(NamedTuple):
    """The nominal figures of a kind of lidar."""

    rings: int
    elevations_deg: tuple[float, float]  # the lowest and the highest
    points_per_second: int
    min_range: float  # m
    max_range: float
    noise: float  # m RMS


MODELS = {
    "vlp16": LidarModel(16, (-15.0, 15.0), 300_000, 0.5, 100.0, 0.015),
    "os1_64": LidarModel(64, (-22.5, 22.5), 655_360, 0.3, 120.0, 0.02),
    "mid360": LidarModel(_LINES, (-7.0, 52.0), 200_000, 0.1, 40.0, 0.02),
    "planar": LidarModel(1, (0.0, 0.0), 7_200, 0.1, 25.0, 0.01),
}


def azimuth_step(fov_deg: float, columns: int) -> float:
    """In rad. A fan has a column on each edge, and a full turn does not repeat its first."""
    return math.radians(fov_deg) / (columns if fov_deg == 360 else max(columns - 1, 1))


def spinning(elevations_deg: ArrayLike, columns: int, fov_deg: float, clockwise: bool) -> Beams:
    """A column of beams that turns through a field of view about x. Ring 0 is the lowest."""
    turned = np.arange(columns)[:, None] * azimuth_step(fov_deg, columns)
    azimuths = (turned - math.radians(fov_deg) / 2) * (-1 if clockwise else 1)
    elevations = np.radians(np.sort(elevations_deg))
    return _beams(azimuths, elevations, turned / math.tau, np.arange(len(elevations)))


def non_repeating(elevations_deg: tuple[float, float], first: int, columns: int) -> Beams:
    """Four lines that spin fast and sway up and down, from the firing with the number `first`."""
    lines, own = np.arange(_LINES), np.arange(columns)[:, None]
    sway = np.abs(2 * (((first + own) * _SWAYS + lines / _LINES) % 1) - 1)
    low, high = np.radians(elevations_deg)
    azimuths = ((first + own) * _TURNS + lines / _LINES) % 1 * math.tau
    return _beams(azimuths, low + (high - low) * sway, own / columns, lines)


def listed(directions_deg: ArrayLike, first: int, columns: int) -> Beams:
    """Azimuths and elevations in turn, from the one with the number `first`, and round again."""
    own = np.arange(columns)
    azimuths, elevations = np.radians(np.take(directions_deg, first + own, axis=0, mode="wrap")).T
    return _beams(azimuths, elevations, own / columns, 0)


def _beams(
    azimuths: ArrayLike, elevations: ArrayLike, phases: ArrayLike, rings: ArrayLike
) -> Beams:
    level = np.cos(elevations)
    beams = np.zeros(np.broadcast(azimuths, elevations).shape, BEAM)
    for axis, part in enumerate((level * np.cos(azimuths), level * np.sin(azimuths))):
        beams["direction"][..., axis] = part
    beams["direction"][..., 2] = np.sin(elevations)
    beams["phase"], beams["ring"] = phases, rings
    return beams.ravel()
