"""Smooths the outlines of obstacles that carry an image, since a marker's border may be one.

A pixel that such an outline crosses takes a share of the neighbour beyond it.
"""

import math

from quadsim_ros.camera.lens import Lens, Lenses, ray_through, world_fan
from quadsim_ros.camera.looks import Looks
from quadsim_ros.camera.shading import Colours
from quadsim_ros.camera.tracing import Hits, ground_slack, showing_within
from quadsim_ros.formats.schema import Vector
from quadsim_ros.geometry.rays import meet_shape
from quadsim_ros.geometry.scenery import Scenery
from quadsim_ros.kernel import entry, kernel
from quadsim_ros.maths.vectors import add_scaled, scale, vector

_HALVINGS = 4  # they place an outline to within a 64th of a pixel


@kernel
def _sees(scenery: Scenery, lens: Lens, ray: Vector, own: int, other: int) -> bool:
    """Whether, of these two shapes, the ray sees `own`."""
    earlier, later = min(own, other), max(own, other)
    slack = ground_slack(scenery.shapes[later], lens)
    origin = vector(lens["position"])
    earlier_depth = meet_shape(scenery, scenery.shapes[earlier], origin, ray, math.inf)
    limit = showing_within(earlier_depth, earlier, later, slack)
    depth = meet_shape(scenery, scenery.shapes[later], origin, ray, math.inf)
    if depth == math.inf and limit == math.inf:
        return own == 0  # the sky, or else something behind both
    return (depth < limit) == (own == later)


@kernel
def _share_beyond(
    scenery: Scenery, lens: Lens, ray: Vector, step: Vector, own: int, other: int
) -> float:
    """Of a pixel, beyond the outline between it and the neighbour that is one `step` away."""
    inside, outside, probe = 0.0, 0.5, 0.5
    for _ in range(_HALVINGS + 1):
        if not _sees(scenery, lens, add_scaled(ray, step, probe), own, other):
            outside = probe
        elif probe == 0.5:
            return 0.0
        else:
            inside = probe
        probe = 0.5 * (inside + outside)
    return 0.5 - probe


@kernel
def _mix(own: Colours, other: Colours, share: float, mixed: Colours) -> None:
    for channel in range(3):
        mixed[channel] = int((1.0 - share) * own[channel] + share * other[channel] + 0.5)


@entry
def smooth_outlines(
    lenses: Lenses, scenery: Scenery, looks: Looks, hits: Hits, sharp: Colours, colours: Colours
) -> None:
    """Change `colours`, of which `sharp` is a copy."""
    lens, seen, (rows, columns) = lenses[0], hits.shapes, hits.shapes.shape
    fan = world_fan(lens)
    for row in range(rows):
        above, below = max(row - 1, 0), min(row + 1, rows - 1)
        for column in range(columns):
            left, right = max(column - 1, 0), min(column + 1, columns - 1)
            own, most = seen[row, column], 0.0
            is_alike = seen[above, column] == own == seen[below, column]
            if is_alike and seen[row, left] == own == seen[row, right]:
                continue
            for y, x in ((above, column), (below, column), (row, left), (row, right)):
                other = seen[y, x]
                has_image = looks.shapes[own]["has_image"] or looks.shapes[other]["has_image"]
                if other == own or not has_image:
                    continue
                step = add_scaled(scale(fan[1], float(x - column)), fan[2], float(y - row))
                ray = ray_through(fan, column, row)
                share = _share_beyond(scenery, lens, ray, step, own, other)
                if share > most:
                    most = share
                    _mix(sharp[row, column], sharp[y, x], share, colours[row, column])
