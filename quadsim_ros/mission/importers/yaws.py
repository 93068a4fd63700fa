"""The headings in a table, and the yaw of a timed trajectory."""

import math

import numpy as np

from quadsim_ros.kernel import Floats
from quadsim_ros.mission.importers.columns import Columns
from quadsim_ros.mission.importers.itinerary import from_compass, refusals_at, within
from quadsim_ros.mission.importers.smoothing import smooth_trajectory
from quadsim_ros.mission.pieces import YAW, cut
from quadsim_ros.mission.yaw_profile import (
    EASING,
    TURN_RATE,
    course_of,
    held,
    short_way,
    spread,
    with_yaw,
)
from quadsim_ros.specs.mission import ANGLES, Trajectory

_FASTEST = 180.0  # deg/s, of a yaw that the file gives
_SPACING = 0.25  # s between the directions that are faced
_MOVING = 0.2  # m/s: below this a direction may be noise
_ASIDE, _OFTEN = math.radians(45), 0.2  # a nose that far off, for that share of the way, has failed


def read_yaws(columns: Columns) -> Floats:
    """Each row's yaw in degrees, anticlockwise from east; NaN where there is none."""
    yaws = columns.values("yaw", optional=True)
    geographic, largest = "latitude" in columns, np.abs(np.nan_to_num(yaws)).max()
    if largest and not geographic and not columns.has_unit("yaw"):
        in_radians = largest <= math.tau + 0.01
        yaws = np.degrees(yaws) if in_radians else yaws
        columns.notices.append(f"yaw has no unit; {'radians' if in_radians else 'degrees'} assumed")
    row = int(np.abs(np.nan_to_num(yaws)).argmax())
    with refusals_at(columns.table.place(row)):
        within("the yaw", float(np.nan_to_num(yaws[row])), ANGLES, "degrees")
    if geographic or "down" in columns:
        return np.array([from_compass(yaw) for yaw in yaws.tolist()])
    return yaws


def with_given_yaws(
    step: Trajectory, times: Floats, yaws_deg: Floats, notices: list[str]
) -> Trajectory:
    """The trajectory, with the samples' yaws smoothed. It must be the fit to these times."""
    given = ~np.isnan(yaws_deg)
    knots = np.linspace(0.0, times[-1], len(step.durations) + 1)
    asked = np.interp(knots, times[given], np.unwrap(np.radians(yaws_deg[given])))
    yaws = np.interp(knots, spread(knots, asked, math.radians(_FASTEST)), asked)
    if (miss := math.degrees(np.abs(yaws - asked).max())) > 5:
        notices.append(
            f"the yaw is slowed to {_FASTEST:g} deg/s, and so is up to {miss:.0f} deg off"
        )
    coefficients = step.coefficients.copy()
    coefficients[:, YAW] = smooth_trajectory(knots, yaws[:, None])[0].coefficients[:, 0]
    return Trajectory(durations=step.durations, coefficients=coefficients)


def facing_along(step: Trajectory, notices: list[str]) -> Trajectory:
    """The trajectory with the nose along it; unchanged if it turns faster than the nose may."""
    ends = np.cumsum(step.durations)
    times = np.arange(EASING, ends[-1] - EASING, _SPACING)
    velocities = cut(np.append(0.0, ends[:-1]), step.coefficients, times)[:, :3, 1]
    courses = course_of(velocities, _MOVING)
    moving = ~np.isnan(courses)
    if not moving.any():
        return step
    yaws = np.unwrap(held(np.append(courses[moving][0], courses))[1:])
    yaws = np.interp(times, spread(times, yaws, TURN_RATE), yaws)
    if np.mean(np.abs(short_way(yaws - courses)[moving]) > _ASIDE) > _OFTEN:
        notices.append("the path turns too fast to face along it, so the nose points east")
        return step
    durations, coefficients = with_yaw(step.durations, step.coefficients, times, yaws)
    return Trajectory(durations=durations, coefficients=coefficients)
