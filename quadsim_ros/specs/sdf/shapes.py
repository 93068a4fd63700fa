"""Reads a <geometry> and a <material>."""

import re
from typing import cast

import numpy as np

from quadsim_ros.formats.schema import Vector
from quadsim_ros.specs.sdf.elements import Element
from quadsim_ros.specs.sdf.poses import as_vector
from quadsim_ros.specs.sdf.scene import Geometry, Material, Reference

_ONES = (1.0, 1.0, 1.0)
# Gazebo Classic's materials, such as Gazebo/Red.
_STOCK_COLOURS: dict[str, Vector] = {
    "black": (0.0, 0.0, 0.0),
    "flatblack": (0.1, 0.1, 0.1),
    "darkgrey": (0.175, 0.175, 0.175),
    "darkgray": (0.175, 0.175, 0.175),
    "grey": (0.7, 0.7, 0.7),
    "gray": (0.7, 0.7, 0.7),
    "white": (1.0, 1.0, 1.0),
    "red": (1.0, 0.0, 0.0),
    "green": (0.0, 1.0, 0.0),
    "blue": (0.0, 0.0, 1.0),
    "skyblue": (0.13, 0.44, 0.7),
    "yellow": (1.0, 1.0, 0.0),
    "darkyellow": (0.7, 0.7, 0.0),
    "orange": (1.0, 0.51, 0.05),
    "purple": (1.0, 0.0, 1.0),
    "turquoise": (0.0, 1.0, 1.0),
    "indigo": (0.33, 0.0, 0.5),
    "gold": (0.83, 0.69, 0.22),
    "zincyellow": (0.97, 0.95, 0.21),
    "redbright": (0.87, 0.26, 0.07),
}
# Gazebo's own textures are not here, so each has about its mean colour.
_STOCK_TEXTURES: dict[str, Vector] = {
    "wood": (0.66, 0.48, 0.29),
    "woodfloor": (0.6, 0.42, 0.24),
    "woodpallet": (0.65, 0.55, 0.4),
    "bricks": (0.58, 0.3, 0.22),
    "grass": (0.3, 0.45, 0.18),
    "road": (0.25, 0.25, 0.25),
    "residential": (0.35, 0.35, 0.35),
    "primary": (0.3, 0.3, 0.3),
    "ceilingtiled": (0.85, 0.85, 0.82),
    "paintedwall": (0.85, 0.83, 0.78),
}


def read_geometry(owner: Element) -> Geometry:
    """The geometry of a <collision> or a <visual>, with SDF's defaults."""
    shape = owner.find("geometry/*")
    if shape is None:
        return Geometry("empty", owner)
    if shape.tag == "mesh":
        uri = shape.find("uri", "filename") or shape
        return Geometry(
            "mesh",
            shape,
            mesh=Reference(uri.text, uri),
            scale=_vector(shape, "scale", _ONES),
            submesh=shape.string("submesh/name"),
        )
    return Geometry(shape.tag, shape, _size(shape), _vector(shape, "normal", (0.0, 0.0, 1.0)))


def _size(shape: Element) -> Vector:
    if shape.tag == "box":
        return _vector(shape, "size", _ONES)
    if shape.tag == "plane":
        size = shape.find("size")  # Gazebo passes over a third number
        x, y = size.values(2, 3)[:2] if size and size.text else (1.0, 1.0)
        return x, y, 0.0
    if shape.tag == "ellipsoid":
        x, y, z = _vector(shape, "radii", _ONES)
        return 2 * x, 2 * y, 2 * z
    if shape.tag not in ("sphere", "cylinder", "cone", "capsule"):
        return 0.0, 0.0, 0.0
    width = 2 * shape.number("radius", 0.5 if shape.tag in ("cone", "capsule") else 1.0)
    length = 0.0 if shape.tag == "sphere" else shape.number("length", 1.0)
    return width, width, length + (width if shape.tag in ("sphere", "capsule") else 0.0)


def _vector(element: Element, path: str, default: Vector) -> Vector:
    return cast(Vector, element.numbers(path, default))


def scale_key(scale: Vector) -> dict[str, float | Vector]:
    """A mesh's `scale` in our files, as short as it can be written."""
    return {} if scale == _ONES else {"scale": scale if len(set(scale)) > 1 else scale[0]}


def read_material(visual: Element) -> Material:
    """The looks of a <visual>."""
    script = visual.string("material/script/name")
    albedo = visual.find("material/pbr/*/albedo_map")
    texture = Reference(albedo.text, albedo) if albedo and albedo.text else None
    opacity = 1 - visual.number("transparency", 0.0)
    return Material(_colour(visual, script), texture, script, opacity)


def _colour(visual: Element, script: str) -> Vector | None:
    """The diffuse or else the ambient colour. It tints a stock texture, or replaces a colour."""
    named = re.fullmatch(r"gazebo/(.+?)(transparent|glow)?", script.lower())
    stock = named[1] if named else ""
    tints = [*visual.find_all("material/diffuse"), *visual.find_all("material/ambient")]
    if (tint := next((each for each in tints if each.text), None)) is None:
        return _STOCK_COLOURS.get(stock) or _STOCK_TEXTURES.get(stock)
    # Gazebo Classic takes a value above 1 as a share of 255.
    shares = np.clip([n / 255 if n > 1 else n for n in tint.values(3, 4)[:3]], 0, 1)
    return as_vector(shares * _STOCK_TEXTURES.get(stock, _ONES))
