"""The path of each kind of step. Each starts and ends at rest."""

import functools
import math
from collections.abc import Sequence

import numpy as np

from quadsim_ros.kernel import Floats
from quadsim_ros.maths.quaternions import wrapped
from quadsim_ros.mission.curves import fly_circle, fly_least_snap
from quadsim_ros.mission.heading import Travel
from quadsim_ros.mission.path import AT_REST, PathBuilder, blend_time
from quadsim_ros.mission.pieces import ORDER, YAW
from quadsim_ros.mission.route import fly_route
from quadsim_ros.mission.yaw_profile import TURN_RATE
from quadsim_ros.specs import mission as spec
from quadsim_ros.specs.mission import Programme, Step

BELOW_GROUND = 1.0  # m: where a landing that is never seen gives up
_FINAL_HEIGHT = 2.0
_PEAK_OVER_MEAN = 15 / 8  # of the rate of a turn that is spread over a move


@functools.singledispatch
def plan(step: Step, path: PathBuilder, programme: Programme) -> None:
    """Extend the path by one step."""
    raise TypeError(f"no plan is registered for {type(step).__name__}")


def _go(
    path: PathBuilder,
    place: tuple[float, ...],
    programme: Programme,
    speed: float | None = None,
    yaw: float | None = None,
) -> None:
    """Fly straight, and turn on the way; or afterwards, if the way is too short for that."""
    start = path.time
    fly_route(path, [place], speed or programme.speed, programme.acceleration)
    turn = 0.0 if yaw is None else wrapped(yaw - path.pose[YAW])
    if turn and _PEAK_OVER_MEAN * abs(turn) <= TURN_RATE * (path.time - start):
        path.turn_since(start, turn)
    else:
        path.turn(turn, TURN_RATE)


def _travel(
    path: PathBuilder,
    waypoints: Sequence[Sequence[float]],
    step: spec.Travelling,
    programme: Programme,
    speed: float | None,
    acceleration: float | None = None,
) -> None:
    """Fly through waypoints, with the heading that they, the step or the programme ask for."""
    is_curved = isinstance(step, spec.SmoothPath)
    fly = fly_least_snap if is_curved else fly_route
    limits = (speed or programme.speed, acceleration or programme.acceleration)
    Travel(
        lambda builder, places, least: fly(builder, places, *limits, least),
        is_curved,
        programme.faces_along(step),
    ).through(path, waypoints)


@plan.register
def _take_off(step: spec.TakeOff, path: PathBuilder, programme: Programme) -> None:
    _go(path, (*path.pose[:2], step.altitude), programme, step.speed)


@plan.register
def _go_to(step: spec.GoTo, path: PathBuilder, programme: Programme) -> None:
    if step.yaw_deg is None:
        _travel(path, [step.position], step, programme, step.speed)
    else:
        _go(path, step.position, programme, step.speed, math.radians(step.yaw_deg))


@plan.register
def _vertical(step: spec.Vertical, path: PathBuilder, programme: Programme) -> None:
    _go(path, (*path.pose[:2], step.position[2]), programme, step.speed)


@plan.register
def _hold(step: spec.Hold, path: PathBuilder, programme: Programme) -> None:
    path.cruise(AT_REST, step.duration or 0.0)
    if step.duration is None:
        path.time = math.inf


@plan.register
def _yaw(step: spec.Yaw, path: PathBuilder, programme: Programme) -> None:
    path.turn(step.turn_from(path.pose[YAW]), math.radians(step.rate_deg))


@plan.register
def _orbit(step: spec.Orbit, path: PathBuilder, programme: Programme) -> None:
    x, y, z = step.centre
    bearing = math.atan2(path.pose[1] - y, path.pose[0] - x + 1e-9)
    nearest = (x + step.radius * math.cos(bearing), y + step.radius * math.sin(bearing), z)
    sweep = math.tau * step.turns * (1 if step.direction == "ccw" else -1)
    faces_along = programme.faces_along(step) and not step.face_centre
    if faces_along:
        _travel(path, [nearest], step, programme, None)
        tangent = bearing + math.copysign(math.pi / 2, sweep)
        path.turn(wrapped(tangent - path.pose[YAW]), TURN_RATE)
    else:
        _go(path, nearest, programme, yaw=bearing + math.pi if step.face_centre else None)
    # A speed that the step states is flown; otherwise the turn keeps to the limits.
    speed = step.speed or min(
        programme.speed,
        math.sqrt(0.7 * programme.acceleration * step.radius),
        TURN_RATE * step.radius if faces_along else math.inf,
    )
    along = programme.acceleration * (1.0 if step.speed else 0.7)
    fly_circle(path, step.centre, sweep, speed, along, step.face_centre or faces_along)


@plan.register
def _waypoints(step: spec.Waypoints, path: PathBuilder, programme: Programme) -> None:
    _travel(path, step.waypoints, step, programme, step.speed, step.acceleration)


@plan.register
def _return(step: spec.Return, path: PathBuilder, programme: Programme) -> None:
    height = max(path.pose[2], step.altitude or 0.0)
    _go(path, (*path.pose[:2], height), programme, step.speed)
    _travel(path, [(*path.home, height)], step, programme, step.speed)


@plan.register
def _land(step: spec.Land, path: PathBuilder, programme: Programme) -> None:
    """Sink through whatever lies below; the mission watches for the vehicle to stop."""
    sinking = np.array([0.0, 0.0, -step.speed, 0.0])
    if step.approach_speed and path.pose[2] > _FINAL_HEIGHT:
        _go(path, (*path.pose[:2], _FINAL_HEIGHT), programme, step.approach_speed)
    path.blend(AT_REST, sinking, programme.acceleration)
    path.cruise(sinking, (max(path.pose[2], 0.0) + BELOW_GROUND) / step.speed)


@plan.register
def _trajectory(step: spec.Trajectory, path: PathBuilder, programme: Programme) -> None:
    """A trajectory that starts or ends moving gets a run-up, or room to stop."""
    first, acceleration = step.coefficients[0], programme.acceleration
    entry_velocity = _with_gentle_climb(first[:, 1], rising=True)
    run_up = entry_velocity * blend_time(math.hypot(*entry_velocity), acceleration) / 2
    _go(path, tuple((first[:, 0] - run_up)[:3]), programme, yaw=first[YAW, 0])
    path.blend(AT_REST, entry_velocity, acceleration)
    path.extend(step.durations, step.coefficients)
    powers = np.arange(1, ORDER)
    exit_velocity = step.coefficients[-1][:, 1:] @ (powers * step.durations[-1] ** (powers - 1))
    exit_velocity = _with_gentle_climb(exit_velocity, rising=False)
    path.blend(exit_velocity, AT_REST, acceleration)


def _with_gentle_climb(velocity: Floats, rising: bool) -> Floats:
    """Keeps a run-up or a stop from reaching more than a little below the trajectory's end."""
    limit = 0.5  # m/s
    climb = min(velocity[2], limit) if rising else max(velocity[2], -limit)
    return np.array([velocity[0], velocity[1], climb, 0.0])
