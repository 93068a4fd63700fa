"""An obstacle of a world file: its shape, its name, and how it moves."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from quadsim_ros.formats.document import Entry
from quadsim_ros.formats.limits import MAX_RANGE
from quadsim_ros.formats.mesh import Mesh
from quadsim_ros.formats.mesh_file import load_mesh
from quadsim_ros.formats.schema import FieldError, Rule, Vector, convert, field
from quadsim_ros.geometry.round_meshes import unit_capsule, unit_cone
from quadsim_ros.maths.vectors import vector
from quadsim_ros.specs.appearance import SCALES, check_scale, colour_field, per_axis, read_path

PLACES = (-MAX_RANGE, MAX_RANGE)  # m
_SIZES = (1e-3, 1e5)
_DIMENSIONS = {
    "box": ["size"],
    "cylinder": ["radius", "height"],
    "sphere": ["radius"],
    "cone": ["radius", "height"],
    "capsule": ["radius", "height"],
    "ellipsoid": ["size"],
    "mesh": ["file"],
}


def _read_name(entry: Entry, key: str) -> Any:
    """As text, so that "auto" is a name like any other."""
    return None if entry.value is None else convert(str, Rule(""), entry, key)


@dataclass(frozen=True, kw_only=True)
class ObstaclePath:
    """Straight lines from an obstacle's `position` through each point in turn."""

    points: tuple[Vector, ...] = field("places that it goes to", unit="m", limits=PLACES)
    speed: float = field("along the lines", 1.0, "m/s", (1e-3, 100))
    repeat: Literal["none", "loop", "reverse"] = field("none, loop or reverse", "none")
    acceleration: float | None = field(
        "with it, it comes to rest at each point", None, "m/s^2", (1e-3, 1e3)
    )

    def __post_init__(self) -> None:
        if not self.points:
            raise FieldError("points", "give at least one point to go to")


@dataclass(frozen=True, kw_only=True)
class Obstacle:
    """A shape in the world frame, which may move but never turns. A round one's axis is its z."""

    shape: Literal["box", "cylinder", "sphere", "cone", "capsule", "ellipsoid", "mesh"] = field(
        "box, cylinder, sphere, cone, capsule, ellipsoid or mesh"
    )
    position: Vector = field("of its centre, or of a mesh file's origin", unit="m", limits=PLACES)
    rpy_deg: Vector = field("roll, pitch, yaw", (0.0, 0.0, 0.0), "deg", (-360, 360))
    size: Vector | None = field("of a box or an ellipsoid, end to end", None, "m", _SIZES)
    radius: float | None = field("of a cylinder, sphere, cone or capsule", None, "m", _SIZES)
    height: float | None = field("of a cylinder, cone or capsule, end to end", None, "m", _SIZES)
    name: str | None = field("for events and services", None, reader=_read_name)
    velocity: Vector | None = field("at which it moves for ever", None, "m/s", (-100, 100))
    path: ObstaclePath | None = field("along which it moves", None)
    start_time: float = field("until which it waits at its position", 0.0, "s", (0, 1e8))
    file: str | None = field("a mesh: STL, OBJ, Collada, glTF or PLY", None, reader=read_path)
    scale: float | Vector | None = field("of a mesh: one factor, or one per axis", None, "", SCALES)
    colour: Vector | None = colour_field("red, green, blue")
    texture: str | None = field("an image file that covers it", None, reader=read_path)
    solid: bool = field("or else vehicles pass through it", True)
    visible: bool = field("or else rays pass through it, and it is not drawn", True)

    def __post_init__(self) -> None:
        needed = _DIMENSIONS[self.shape]
        for name in ("size", "radius", "height", "file"):
            if (getattr(self, name) is None) == (name in needed):
                raise FieldError(name, f"a {self.shape} has {' and '.join(needed)}, and no other")
        if self.scale is not None and self.shape != "mesh":
            raise FieldError("scale", f"only a mesh has one; a {self.shape} has its {needed[0]}")
        check_scale(self.scale)
        if self.shape == "capsule" and (self.height or 0.0) < 2 * (self.radius or 0.0):
            raise FieldError("height", "a capsule's is end to end, so at least twice its radius")
        if self.name is not None and not re.fullmatch(r"\w+", self.name, re.ASCII):
            raise FieldError("name", f"{self.name[:60]!r} may have only a-z, A-Z, 0-9 and _")
        if self.velocity is not None and self.path is not None:
            raise FieldError("path", "an obstacle has a velocity or a path, not both")

    @property
    def extent(self) -> Vector:
        """Its full size along its own axes."""
        if self.file:
            return vector(np.ptp(self.bounds, axis=0).tolist())
        across = 2 * (self.radius or 0.0)
        return self.size or (across, across, self.height or across)

    @property
    def bounds(self) -> NDArray[np.float64]:
        """Its least and greatest x, y and z from its `position`, along its own axes: 2 x 3."""
        if self.file:
            return np.sort(load_mesh(self.file).bounds * self.mesh_scale, axis=0)
        return np.outer([-0.5, 0.5], self.extent)

    @property
    def mesh(self) -> Mesh | None:
        """Its triangles before `mesh_scale`. A box, a cylinder and a sphere need none."""
        if self.file:
            return load_mesh(self.file)
        if self.shape == "capsule":
            return unit_capsule(self.extent[2] / self.extent[0] - 1.0)
        if self.shape == "ellipsoid":
            return unit_capsule(0.0)
        return unit_cone() if self.shape == "cone" else None

    @property
    def mesh_scale(self) -> Vector:
        """The factors, along its own axes, that bring `mesh` to its size."""
        if self.file:
            return per_axis(self.scale)
        return per_axis(self.extent[0]) if self.shape == "capsule" else self.extent

    @property
    def is_moving(self) -> bool:
        """Whether it ever leaves its `position`."""
        return self.path is not None or (self.velocity is not None and any(self.velocity))


def check_names(obstacles: Sequence[Obstacle]) -> None:
    """Refuse two obstacles of one name."""
    first: dict[str, int] = {}
    for index, obstacle in enumerate(obstacles):
        if obstacle.name and (earlier := first.setdefault(obstacle.name, index)) != index:
            raise FieldError(
                "obstacles", f'numbers {earlier} and {index} are both named "{obstacle.name}"'
            )


def obstacle_names(obstacles: Sequence[Obstacle]) -> list[str]:
    """Each that has no name gets its shape and its index, as box_0, unless that is taken."""
    given = {obstacle.name for obstacle in obstacles}

    def default(index: int, obstacle: Obstacle) -> str:
        name = f"{obstacle.shape}_{index}"
        while name in given:
            name += "_"
        return name

    return [each.name or default(index, each) for index, each in enumerate(obstacles)]


def with_names(obstacles: Sequence[Obstacle]) -> tuple[Obstacle, ...]:
    """The obstacles, each with its name of `obstacle_names`."""
    pairs = zip(obstacles, obstacle_names(obstacles), strict=True)
    return tuple(each if each.name else replace(each, name=name) for each, name in pairs)
