"""Reads a <geometry> and a <material>."""

from typing import cast

from quadsim_ros.formats.schema import Vector
from quadsim_ros.specs.sdf.elements import Element
from quadsim_ros.specs.sdf.scene import Geometry, Material, Reference

_ONES = (1.0, 1.0, 1.0)
_SCRIPT_COLOURS: dict[str, Vector] = {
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
        x, y = shape.numbers("size", (1.0, 1.0))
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


def read_material(visual: Element) -> Material:
    """The looks of a <visual>."""
    script = visual.string("material/script/name")
    stock = script.lower().removeprefix("gazebo/").removesuffix("transparent").removesuffix("glow")
    colour = _SCRIPT_COLOURS.get(stock)
    given = visual.find("material/diffuse", "material/ambient")
    if given and given.text:
        red, green, blue = (min(max(value, 0.0), 1.0) for value in given.values(3, 4)[:3])
        colour = red, green, blue
    albedo = visual.find("material/pbr/*/albedo_map")
    texture = Reference(albedo.text, albedo) if albedo and albedo.text else None
    return Material(colour, texture, script, 1 - visual.number("transparency", 0.0))
