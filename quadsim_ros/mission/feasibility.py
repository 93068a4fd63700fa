"""Plans a programme before the flight, to refuse or warn of what cannot be flown."""

import math
from collections.abc import Iterator

from quadsim_ros.control.capability import Capability
from quadsim_ros.control.position import LEAST_LIFT
from quadsim_ros.errors import InputError
from quadsim_ros.formats.schema import Vector
from quadsim_ros.mission.demands import demands_of
from quadsim_ros.mission.path import PathBuilder
from quadsim_ros.mission.pieces import lowest_height
from quadsim_ros.mission.platforms import NO_PLATFORMS, Platforms
from quadsim_ros.mission.steps import BELOW_GROUND
from quadsim_ros.specs.mission import Land, Programme, SmoothPath, TakeOff, unrolled
from quadsim_ros.specs.settings import RESERVE, Settings
from quadsim_ros.specs.vehicle import Vehicle

_SHORT = 60.0  # s: no pack is worth working out for less


def check_take_off(programme: Programme, height: float) -> None:
    """Refuse a first take-off that is no climb, for a vehicle that stands at that height in m."""
    if isinstance(first := next(unrolled(programme.steps), None), TakeOff):
        _check_climb(programme.name, first, height)


def _check_climb(where: str, step: TakeOff, height: float) -> None:
    if step.altitude <= height:
        raise InputError(
            f"{where}: it takes off to {step.altitude:g} m, but already stands at "
            f"{height:.2f} m; an altitude counts from the ground, not from the start"
        )


def plan_whole_path(
    programme: Programme, start: Vector, platforms: Platforms = NO_PLATFORMS
) -> PathBuilder:
    """Plan every step from a start in m, and refuse a smooth path that goes below the ground.

    The result's `time` is about how long the flight takes; infinite if it never ends.
    """
    path = PathBuilder(0.0, (*start, 0.0), start)
    standing = None  # the platform that it has landed onto, until it flies again
    for number, step in enumerate(unrolled(programme.steps), 1):
        first = len(path)
        if standing and isinstance(step, TakeOff):
            _check_climb(f"{programme.name}: step {number}", step, standing.top_at(path.time)[2])
        platforms.plan(step, path, programme)
        standing = platforms.of(step) if step.needs_flight else standing
        if isinstance(step, Land) and platforms.of(step):
            path.time -= BELOW_GROUND / step.speed
            path.pose[2] += BELOW_GROUND
        elif isinstance(step, Land):
            path.time += path.pose[2] / step.speed  # it was planned to below the ground
            path.pose[2] = 0.0
        elif math.isinf(path.time):
            break
        elif isinstance(step, SmoothPath) and (depth := -lowest_height(path.pieces(first))) > 0.01:
            raise InputError(
                f"{programme.name}: step {number}: the smooth path swings {depth:.2f} m below the "
                "ground; add waypoints, or use a route"
            )
    return path


def notices_for(
    programme: Programme, vehicle: Vehicle, gravity: float, settings: Settings, platforms: Platforms
) -> list[str]:
    """What to tell the user beforehand: the importer's notices, and limits that are exceeded."""
    notices = [f"{programme.name}: {notice}" for notice in programme.notices]
    charge = settings.simulator.initial.charge
    path = plan_whole_path(programme, settings.simulator.initial.position, platforms)
    if programme.steps:
        excesses = excesses_of(path, vehicle, gravity, settings)
        notices += [f"{programme.name}: {excess}; it may go off track" for excess in excesses]
    duration = path.time
    if _SHORT < duration < math.inf and vehicle.power:
        usable = max(charge - RESERVE, 0.0) / (1 - RESERVE)
        endurance = Capability(vehicle, gravity).hover().endurance * usable
        if duration > endurance:
            notices.append(
                f"{programme.name} takes {duration / 60:.1f} min, and {vehicle.name}'s pack lasts "
                f"about {endurance / 60:.1f}; raise mission.speed, or fly the tireless rp1_ideal"
            )
    return notices


def excesses_of(
    path: PathBuilder, vehicle: Vehicle, gravity: float, settings: Settings
) -> Iterator[str]:
    """A sentence for each limit of the vehicle, or of our controller, that the path exceeds."""
    demands = demands_of(path.pieces(), vehicle, gravity)
    tilt, thrust, lift = demands.tilt, demands.thrust, demands.least_lift
    ours = settings.simulator.autopilot == "builtin" and not settings.controller.source
    most_tilt = settings.controller.max_tilt_deg
    if ours and lift.value < LEAST_LIFT * gravity:
        yield (
            f"after {lift.time:.0f} s the path drops at {gravity - lift.value:.1f} m/s^2, "
            f"and the controller at no more than {(1 - LEAST_LIFT) * gravity:.1f}"
        )
    if ours and lift.value > 0 and round(tilt.value) > most_tilt:
        bare, whole = round(demands.tilt_without_drag), round(tilt.value)
        needs = f"{whole} deg of tilt"
        if most_tilt < bare < whole:
            needs = f"{bare} deg of tilt ({whole} with its drag)"
        yield (
            f"after {tilt.time:.0f} s the path needs {needs}, "
            f"and controller.max_tilt_deg is {most_tilt:g}"
        )
    available = Capability(vehicle, gravity).thrust_to_weight
    if thrust.value / gravity > available > 1:  # one that cannot lift itself has its own notice
        yield (
            f"after {thrust.time:.0f} s the path needs a thrust of {thrust.value / gravity:.2f} "
            f"times the weight, and {vehicle.name} has {available:.2f}"
        )
