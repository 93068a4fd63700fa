"""The colour of an obstacle where a pixel sees it, before the light."""

import numpy as np

from quadsim_ros.camera.looks import (
    IMAGE_BY_UV,
    OWN_COLOUR,
    SHAPE_COLOUR,
    VERTEX_COLOURS,
    Look,
    Looks,
    Material,
)
from quadsim_ros.camera.mapping import Patch, interpolated, on_shape, on_triangle
from quadsim_ros.camera.mipmaps import filtered
from quadsim_ros.formats.schema import Vector
from quadsim_ros.geometry.shapes import Shape
from quadsim_ros.geometry.triangles import Corners
from quadsim_ros.kernel import kernel
from quadsim_ros.maths.vectors import vector


@kernel
def _material_row(looks: Looks, look: Look, triangle: int) -> int:
    low, high = look["first_material"], look["end_material"] - 1
    while low < high:
        middle = (low + high + 1) // 2
        if triangle < looks.materials[middle]["first_triangle"]:
            high = middle - 1
        else:
            low = middle
    return int(low)


@kernel
def _at_corners(looks: Looks, material: Material, triangle: int, channel: int) -> Vector:
    # Within the table, even if the mesh's file has changed since the scenery was made.
    face = min(
        material["first_face"] + triangle - material["first_triangle"], material["end_face"] - 1
    )
    faces, values = looks.faces, looks.vertices
    return (
        np.float64(values[faces[face, 0], channel]),
        np.float64(values[faces[face, 1], channel]),
        np.float64(values[faces[face, 2], channel]),
    )


@kernel
def surface_colour(
    looks: Looks, look: Look, shape: Shape, patch: Patch, triangle: int, corners: Corners
) -> tuple[Vector, bool]:
    """From 0 to 255, and whether it is an image's. Only a mesh needs the triangle's number."""
    material = looks.materials[_material_row(looks, look, triangle)]
    source = material["source"]
    if source == SHAPE_COLOUR:
        return vector(look["colour"]), False
    if source == OWN_COLOUR:
        return vector(material["colour"]), False
    if source == VERTEX_COLOURS:
        red = interpolated(corners, patch.point, _at_corners(looks, material, triangle, 0))
        green = interpolated(corners, patch.point, _at_corners(looks, material, triangle, 1))
        blue = interpolated(corners, patch.point, _at_corners(looks, material, triangle, 2))
        return (red.value, green.value, blue.value), False
    if source == IMAGE_BY_UV:
        us = _at_corners(looks, material, triangle, 0)
        vs = _at_corners(looks, material, triangle, 1)
        footprint = on_triangle(corners, patch, us, vs)
    else:
        footprint = on_shape(shape, patch)
    return filtered(looks.mipmaps, material["image"], footprint), True
