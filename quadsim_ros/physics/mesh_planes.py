"""Chooses the triangles of one mesh that hold back one part of the envelope.

A touch is a plane that a part must stay before. Each part takes its nearest triangle's, and then
those of triangles that stand out from the planes which it has. A triangle that is level with one,
or behind it, needs no plane of its own, and so nothing catches on the edge between two.

A mesh has no inside, so a foot keeps a skin's width from it, and is known to be on its own side.
A part that has got through all the same is found by the line from the body's origin.
"""

import math
from typing import NamedTuple

from quadsim_ros.formats.schema import Vector
from quadsim_ros.geometry.discs import Disc, Separation, above_plane, from_point, separation
from quadsim_ros.geometry.hierarchy import NONE, box_for, new_stack, next_near
from quadsim_ros.geometry.rays import meet_mesh
from quadsim_ros.geometry.shapes import Shape
from quadsim_ros.geometry.triangles import Corners, corners_of, normal_toward, scaled
from quadsim_ros.kernel import Floats, kernel
from quadsim_ros.maths.vectors import (
    UP,
    ZERO,
    add_scaled,
    dot,
    norm,
    scale,
    subtract,
    vector,
)
from quadsim_ros.physics.plant import Plant
from quadsim_ros.physics.touches import SLOP

SKIN = 2.0 * SLOP  # m
_ON_PLANE = 1e-9  # m, within which a part counts as on the body's side
_SUNK = 20.0 * SLOP  # m by which a fast turn can carry a foot into a corner
_TWICE_DRAWN = 1e-5  # of an arm, within which two triangles are the two sides of one surface
# Cosines between a new normal and one that the part has
_SAME = 1.0 - 1e-9  # it adds nothing
_ALIKE = 0.9  # it can wait for planes that differ more
_GENTLE = 0.3  # the two meet in a crease, and not in a corner
_NOWHERE = Separation(0.0, UP, ZERO, ZERO)


class Part(NamedTuple):
    """A part of the envelope, in the frame of a mesh."""

    disc: Disc
    thickness: float
    origin: Vector  # of the body
    travel: Vector  # m in one step, along the planes that it has
    planes: Floats  # four numbers each: a normal n, and n . x of its points
    plane_count: int


class _Candidate(NamedTuple):
    rank: float  # the least is taken
    separation: Separation


@kernel
def _plane(part: Part, number: int) -> tuple[Vector, float]:
    planes, first = part.planes, 4 * number
    return (planes[first], planes[first + 1], planes[first + 2]), planes[first + 3]


@kernel
def _stands_out(part: Part, corners: Corners) -> bool:
    for number in range(part.plane_count):
        normal, level = _plane(part, number)
        highest = max(dot(corners[0], normal), dot(corners[1], normal), dot(corners[2], normal))
        if highest < level + 0.1 * SLOP:
            return False
    return True


@kernel
def _is_within(disc: Disc, corners: Corners, limit: float) -> bool:
    """False only if it is sure to be further. This spares most triangles of a fine mesh."""
    first, second = subtract(corners[1], corners[0]), subtract(corners[2], corners[0])
    size = math.sqrt(max(dot(first, first), dot(second, second)))
    return norm(from_point(disc, corners[0])) - size <= limit


@kernel
def _beside_planes(part: Part, corners: Corners, found: Separation, margin: float) -> _Candidate:
    """For a part that has planes already. What it is about to hit ranks first."""
    nearest, likeness = add_scaled(found.point, found.normal, -found.distance), -1.0
    face = above_plane(part.disc, corners[0], normal_toward(corners, part.origin))
    is_sunk = found.distance < _SUNK - part.thickness and face.distance < 0.0
    for number in range(part.plane_count):
        normal, level = _plane(part, number)
        is_gentle = dot(face.normal, normal) > _GENTLE and face.distance > -_SUNK
        # At a crease the way from the edge lies along the surface, and would be a wall.
        if dot(nearest, normal) < level + SLOP and (is_gentle or is_sunk):
            found = face
    for number in range(part.plane_count):
        likeness = max(likeness, dot(found.normal, _plane(part, number)[0]))
    rank = found.distance - part.thickness + min(dot(found.normal, part.travel), 0.0)
    if rank >= 0.0 and likeness > _ALIKE:
        rank += margin
    return _Candidate(math.inf if likeness > _SAME else rank, found)


@kernel
def _half_box(disc: Disc) -> Vector:
    x, y, z = disc.axis
    across = math.sqrt(y * y + z * z), math.sqrt(x * x + z * z), math.sqrt(x * x + y * y)
    return scale(across, disc.radius)


@kernel
def _passed_triangle(plant: Plant, shape: Shape, part: Part, is_strict: bool) -> int:
    """The row of the last one between the body's origin and a part that has got through, or NONE.

    An arm or a leg touches nothing, so unless `is_strict` it may cut a corner: in, and out again.
    """
    arm, share, passed = subtract(part.disc.centre, part.origin), 0.0, NONE
    while True:
        start = add_scaled(part.origin, arm, share)
        further, row = meet_mesh(plant.scenery, shape, start, arm, 1.0 - share)
        if row == NONE or is_strict:
            return passed if row == NONE else row
        share, passed = share + further + _TWICE_DRAWN, row if passed == NONE else NONE


@kernel
def _best_triangle(
    plant: Plant, shape: Shape, part: Part, margin: float, is_first: bool
) -> _Candidate:
    """Its rank is inf if there is none within the margin."""
    scenery, disc, size = plant.scenery, part.disc, vector(shape["scale"])
    best, limit = _Candidate(math.inf, _NOWHERE), part.thickness + margin
    box, stack, top = box_for(disc.centre, _half_box(disc), size), new_stack(shape["root"]), 1
    while True:
        row, top = next_near(scenery.mesh_nodes, stack, top, box, max(limit, 0.0))
        if row == NONE:
            return best
        corners = scaled(corners_of(scenery.triangles[row]), size)
        if not (_stands_out(part, corners) and _is_within(disc, corners, max(limit, 0.0))):
            continue
        normal = normal_toward(corners, disc.centre)
        if dot(subtract(disc.centre, corners[0]), normal) < _ON_PLANE:
            normal = normal_toward(corners, part.origin)
        if normal == ZERO or above_plane(disc, corners[0], normal).distance > limit:
            continue
        found = separation(disc, corners, normal)
        if found.distance > limit:
            continue
        candidate = _beside_planes(part, corners, found, margin)
        if is_first and candidate.rank < math.inf:
            candidate = _Candidate(found.distance - part.thickness, candidate.separation)
            limit = found.distance
        if candidate.rank < best.rank:
            best = candidate


@kernel
def next_plane(
    plant: Plant, shape: Shape, part: Part, margin: float, is_first: bool, is_strict: bool
) -> _Candidate:
    """One mesh's next plane for a part. A part that has got through leaves by the shortest way."""
    row = _passed_triangle(plant, shape, part, is_strict) if is_first else NONE
    back = _NOWHERE
    if row != NONE:
        corners = scaled(corners_of(plant.scenery.triangles[row]), vector(shape["scale"]))
        back = above_plane(part.disc, corners[0], normal_toward(corners, part.origin))
        margin = -back.distance - part.thickness - _ON_PLANE
    best = _best_triangle(plant, shape, part, margin, is_first)
    if row == NONE:
        return best
    if best.rank < math.inf and part.disc.radius == 0.0 and not is_strict:
        distance, normal, point, _ = best.separation
        back = Separation(-distance, scale(normal, -1.0), point, point)
    return _Candidate(back.distance - part.thickness, back)
