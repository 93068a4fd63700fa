"""The planned path as a list of points, to show."""

from collections.abc import Sequence

import numpy as np

from quadsim_ros.control.reference import POINT, Points
from quadsim_ros.formats.schema import Vector
from quadsim_ros.kernel import nanoseconds
from quadsim_ros.maths.quaternions import IDENTITY
from quadsim_ros.mission.course import Course

_SPACING = 0.1  # s
_MOST_POINTS = 2000


def planned_points(course: Course) -> Points:
    """POINTs along the whole of the present plan."""
    start = course.pieces["start"][0]
    end = course.pieces["start"][-1] + course.pieces["duration"][-1]
    count = min(int((end - start) / _SPACING) + 2, _MOST_POINTS)
    points = course.sample([nanoseconds(time) for time in np.linspace(start, end, count)])
    heights = points["position"][:, 2]
    heights[heights < 0.0] = 0.0  # a landing is planned through the ground
    return points


def points_at(places: Sequence[Vector]) -> Points:
    """POINTs with no time and no heading, for a path that only a firmware plans."""
    points = np.zeros(len(places), POINT)
    points["position"], points["orientation"] = np.reshape(places, (-1, 3)), IDENTITY
    return points
