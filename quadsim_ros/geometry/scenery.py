"""All the shapes of a world, and how far each has moved at a time."""

from typing import NamedTuple

from quadsim_ros.formats.schema import Vector
from quadsim_ros.geometry.hierarchy import Nodes
from quadsim_ros.geometry.legs import Legs, translation_at
from quadsim_ros.geometry.shapes import Shape, Shapes
from quadsim_ros.geometry.triangles import Triangles
from quadsim_ros.kernel import kernel
from quadsim_ros.maths.vectors import ZERO, scale, subtract, vector


class Scenery(NamedTuple):
    """It never changes, so vehicles at different times can share it."""

    shapes: Shapes  # the ground, and then each obstacle where it starts
    legs: Legs
    shape_nodes: Nodes  # the hierarchy of the shapes, whose boxes hold all of their motion
    mesh_nodes: Nodes  # a hierarchy for each different mesh
    triangles: Triangles  # their leaves
    top_speed: float  # m/s, of the fastest obstacle


@kernel
def displacement(scenery: Scenery, shape: Shape, seconds: float) -> Vector:
    """From where a shape starts to where it is at a time of the world, in m."""
    if shape["end_leg"] == 0:
        return ZERO
    legs = scenery.legs[shape["first_leg"] : shape["end_leg"]]
    return subtract(translation_at(legs, seconds).position, vector(legs[0]["position"]))


@kernel
def mean_velocity(scenery: Scenery, shape: Shape, seconds: float, span: float) -> Vector:
    """Of a shape over the next `span` s, so that what moves with it keeps its place on it."""
    if shape["end_leg"] == 0:
        return ZERO
    legs = scenery.legs[shape["first_leg"] : shape["end_leg"]]
    now, then = translation_at(legs, seconds), translation_at(legs, seconds + span)
    if now.velocity == then.velocity:  # free of the rounding in a difference
        return now.velocity
    return scale(subtract(then.position, now.position), 1.0 / span)
