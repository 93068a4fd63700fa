"""Plans a programme before the flight, to refuse or warn of what cannot be flown."""

import math

from quadsim_ros.control.capability import Capability
from quadsim_ros.mission.path import PathBuilder
from quadsim_ros.mission.pieces import lowest_height
from quadsim_ros.mission.steps import plan
from quadsim_ros.specs.errors import InputError
from quadsim_ros.specs.mission import Land, Programme, SmoothPath, unrolled
from quadsim_ros.specs.schema import Vector
from quadsim_ros.specs.settings import RESERVE
from quadsim_ros.specs.vehicle import Vehicle

_SHORT = 60.0  # s: no pack is worth working out for less


def rehearse(programme: Programme, start: Vector) -> float:
    """About how long it takes, in s; infinite if it never ends."""
    path = PathBuilder(0.0, (*start, 0.0), start)
    for number, step in enumerate(unrolled(programme.steps), 1):
        first = len(path)
        plan(step, path, programme)
        if isinstance(step, Land):
            path.time += path.pose[2] / step.speed  # it was planned to below the ground
            path.pose[2] = 0.0
        elif math.isinf(path.time):
            break
        elif isinstance(step, SmoothPath) and (depth := -lowest_height(path.pieces(first))) > 0.01:
            raise InputError(
                f"{programme.name}: step {number}: the smooth path swings {depth:.2f} m below the "
                "ground; add waypoints, or use a route"
            )
    return path.time


def notices_for(
    programme: Programme, vehicle: Vehicle, gravity: float, start: Vector, charge: float
) -> list[str]:
    notices = [f"{programme.name}: {notice}" for notice in programme.notices]
    duration = rehearse(programme, start)
    if _SHORT < duration < math.inf and vehicle.power:
        usable = max(charge - RESERVE, 0.0) / (1 - RESERVE)
        endurance = Capability(vehicle, gravity).hover().endurance * usable
        if duration > endurance:
            notices.append(
                f"{programme.name} takes {duration / 60:.1f} min, and {vehicle.name}'s pack lasts "
                f"about {endurance / 60:.1f}; "
                "raise mission.speed, or fly the tireless rp1_ideal"
            )
    return notices
