"""The points of a table in the world's frame, and the shift that makes a path flyable."""

import math

import numpy as np

from quadsim_ros.formats.limits import MAX_RANGE
from quadsim_ros.formats.table import Table
from quadsim_ros.kernel import Floats
from quadsim_ros.mission.importers.columns import Columns
from quadsim_ros.mission.importers.geodesy import Home
from quadsim_ros.mission.importers.itinerary import Refusal

GROUND = 0.05  # m: a point this close to z = 0 is on the ground
TOO_LOW, RAISED_TO = 0.3, 1.0  # m
_CEILING = 120.0  # m: the usual legal limit, so a first row above it is a height above the sea


def read_places(columns: Columns, far: float) -> Floats:
    """The rows as n x 3: m east, north, up. A path beyond `far` m is moved to the origin."""
    heights, level = _heights(columns)
    if "latitude" in columns:
        places = np.column_stack([_from_first_row(columns, level), heights])
    else:
        places = np.column_stack([columns.values("x"), columns.values("y"), heights])
        places += shift_to_origin(places, far, columns.notices)
    check_range(columns.table, np.abs(places).max(axis=1))
    return places


def check_range(table: Table, distances: Floats) -> None:
    """Refuse the first row whose distance from the origin, in m, is beyond MAX_RANGE."""
    beyond = np.flatnonzero(~(distances <= MAX_RANGE))
    if beyond.size:
        problem = f"{distances[beyond[0]]:.4g} m from the origin; allowed: up to {MAX_RANGE:g} m"
        raise table.error(int(beyond[0]), problem)


def refuse_below_ground(columns: Columns, heights: Floats) -> None:
    """Refuse the first row whose height is negative, with advice on north-east-down files."""
    below = np.flatnonzero(heights < -GROUND)
    if not below.size:
        return
    advice = (
        'Is the file north-east-down? Then head its columns "north,east,down"; '
        "otherwise up is positive, from the ground at 0"
    )
    if "down" in columns and "z" not in columns:
        advice = 'Its column counts down, so it is negative in the air; otherwise head it "up"'
    raise columns.table.error(
        int(below[0]), f"the height is {heights[below[0]]:g} m, below the ground. {advice}"
    )


def shift_to_origin(places: Floats, far: float, notices: list[str]) -> Floats:
    """The shift in m that starts a path at the origin; zero if it comes within `far` m of it."""
    shift = np.zeros(3)
    if np.hypot(places[:, 0], places[:, 1]).min() > far:
        shift[:2] = -places[0, :2]
        notices.append(
            f"the start, at x = {places[0, 0]:.1f} and y = {places[0, 1]:.1f} m, was moved to "
            "the origin"
        )
        if places[:, 2].min() > _CEILING:
            shift[2] = RAISED_TO - places[:, 2].min()
            notices.append(f"the path was lowered by {-shift[2]:.1f} m")
    return shift


def lift(lowest: float, notices: list[str]) -> float:
    """How far to raise a path, in m, whose lowest point is at this height. Notes it if not zero."""
    if lowest >= TOO_LOW:
        return 0.0
    notices.append(
        f"the path was raised by {RAISED_TO - lowest:.2f} m, to keep {RAISED_TO:g} m off the ground"
    )
    return RAISED_TO - lowest


def _heights(columns: Columns) -> tuple[Floats, float]:
    """The heights above the ground, and the ground's above the sea, or NaN if that is unknown."""
    if "z" in columns:
        heights = columns.values("z")
        starts_lowest = heights[0] <= heights.min() + 1.0 and heights[0] < heights.max()
        if not ("latitude" in columns and heights[0] > _CEILING and starts_lowest):
            if "latitude" in columns:
                columns.notices.append("altitudes are taken as heights above the ground")
            return heights, math.nan
    elif "sea level" in columns:
        heights = columns.values("sea level")
        if heights.min() < heights[0] - 1.0:
            raise columns.table.error(
                int(heights.argmin()),
                f"{heights.min():g} m above sea level is below home, the first row "
                f"({heights[0]:g} m), and the ground here is flat",
            )
    else:
        flat = np.zeros(len(columns.table))
        return -columns.values("down") if "down" in columns else flat, math.nan
    columns.notices.append(f"altitudes are taken as above sea level, with home at {heights[0]:g} m")
    return np.maximum(heights - heights[0], 0.0), float(heights[0])


def _from_first_row(columns: Columns, level: float) -> Floats:
    degrees = np.column_stack([columns.values("latitude"), columns.values("longitude")]).tolist()
    offsets: list[tuple[float, float]] = []
    try:
        home = Home(degrees[0][0], degrees[0][1], level)
        columns.home = home.origin
        for latitude, longitude in degrees:
            offsets.append(home.east_north(latitude, longitude))
    except Refusal as refusal:
        raise columns.table.error(len(offsets), str(refusal)) from None
    return np.array(offsets)
