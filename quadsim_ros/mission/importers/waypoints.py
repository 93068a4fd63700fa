"""A table of waypoints, each perhaps with a heading, a wait or a speed."""

import math

import numpy as np

from quadsim_ros.kernel import Floats
from quadsim_ros.mission.importers.columns import Columns
from quadsim_ros.mission.importers.items import is_given
from quadsim_ros.mission.importers.itinerary import Itinerary, Refusal
from quadsim_ros.mission.importers.places import GROUND, lift, read_places, refuse_below_ground
from quadsim_ros.mission.importers.yaws import read_yaws
from quadsim_ros.specs.mission import Programme

_FAR = 2e4  # m: beyond a battery's reach, so these are map coordinates


def read_waypoints(columns: Columns) -> Programme:
    """Import the rows as a route, with a landing at each point that lies on the ground."""
    places = read_places(columns, _FAR)
    refuse_below_ground(columns, places[:, 2])
    if places[:, 2].max() <= GROUND:
        places[:, 2] += lift(float(places[:, 2].min()), columns.notices)
    yaws = [None if math.isnan(yaw) else yaw for yaw in read_yaws(columns).tolist()]
    holds, speeds = (columns.values(role, optional=True).tolist() for role in ("hold", "speed"))
    flight = Itinerary(columns.table.path, suitable_speed(places), columns.home)
    flight.note(*columns.notices)
    for row in range(len(places)):
        try:
            if is_given(speeds[row]):
                flight.set_speed(speeds[row])
            _visit(flight, places, row, yaws[row])
            if is_given(holds[row]):
                flight.hold(holds[row])
        except Refusal as refusal:  # not `refusals_at`, which would slow every row
            raise columns.table.error(row, str(refusal)) from None
    return flight.finish()


def suitable_speed(places: Floats) -> float:
    """A speed for a route's size: 1 m/s in a room, 5 m/s over 100 m, and 10 m/s from 400 m on."""
    size = float(np.linalg.norm(np.ptp(np.vstack([places, np.zeros(3)]), axis=0)))
    return round(min(max(math.sqrt(size) / 2, 1.0), 10.0), 1)


def _visit(flight: Itinerary, places: Floats, row: int, yaw: float | None) -> None:
    """A point on the ground is reached from above, and left upwards."""
    x, y, z = places[row].tolist()
    if z > GROUND:
        if row and not flight.airborne:
            flight.take_off(z)
        flight.fly_to((x, y, z), yaw)
    elif flight.airborne:
        flight.fly_to((x, y, flight.place[2]), yaw)
        flight.land()
    elif math.dist((x, y), flight.place[:2]) > GROUND:
        ahead = places[row:, 2][places[row:, 2] > GROUND]
        flight.fly_to((x, y, float(ahead[0]) if ahead.size else 1.0), yaw)
        if row:  # the first point is only where the file's vehicle stood
            flight.land()
