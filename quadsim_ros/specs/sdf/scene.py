"""What an SDF or a URDF holds, with its includes read and its poses resolved.

Every pose is in the frame of the whole file: the world's, or that in which a lone model's own
<pose> places it. Each part keeps its `element`, for messages and for what is not read here.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from quadsim_ros.formats.schema import Vector
from quadsim_ros.specs.sdf.elements import Element
from quadsim_ros.specs.sdf.lookup import find_file, find_in_model, not_found
from quadsim_ros.specs.sdf.poses import Pose


@dataclass(frozen=True)
class Reference:
    """A URI, and the element that gives it."""

    uri: str
    element: Element

    def find(self) -> Path | None:
        """The absolute path of the mesh or image, if it is on this machine. Each call searches."""
        return find_file(self.uri, self.element.file)

    @property
    def problem(self) -> str:
        """The message for when it is missing: "file:line: URI is not found; what to do"."""
        if not self.uri:
            return str(self.element.error("names no file"))
        problem = not_found(self.uri)
        if expected := find_in_model(self.uri, self.element.file):
            problem = f"{self.uri[:300]} is not found, though its model is; put it at {expected}"
        return f"{self.element.origin}: {problem}"


@dataclass(frozen=True)
class Geometry:
    """A shape about its own origin. Cylinders, capsules and cones lie along z, a cone's tip up.

    Attributes:
        kind: "box", "cylinder", "sphere", "capsule", "ellipsoid", "cone", "plane" or "mesh";
            else the tag that the file has, such as "heightmap" or "polyline"; or "empty".
        size: The full extents along x, y and z in m, so twice a radius. A capsule's z takes in
            its caps, and a plane's is 0. All are 0 for a mesh and for the other kinds.
        normal: A plane's, of any length.
        mesh: A mesh's file.
        scale: A mesh's factors.
        submesh: The name of the one part of the mesh that is meant, or "".
    """

    kind: str
    element: Element
    size: Vector = (0.0, 0.0, 0.0)
    normal: Vector = (0.0, 0.0, 1.0)
    mesh: Reference | None = None
    scale: Vector = (1.0, 1.0, 1.0)
    submesh: str = ""


@dataclass(frozen=True)
class Material:
    """How a visual looks."""

    colour: Vector | None = None  # diffuse, or else ambient, or else that of a Gazebo/ script
    texture: Reference | None = None  # the albedo map
    script: str = ""  # the name of a Gazebo Classic material, such as "Gazebo/Wood"
    opacity: float = 1.0  # from <transparency>


@dataclass(frozen=True)
class Shape:
    """A collision or a visual."""

    name: str
    element: Element
    pose: Pose
    geometry: Geometry
    material: Material


@dataclass(frozen=True)
class Sensor:
    """A <sensor>. Its `kind` is its type, such as "imu"."""

    name: str
    element: Element
    pose: Pose
    kind: str


@dataclass(frozen=True, eq=False)
class Link:
    """A rigid body."""

    name: str
    element: Element
    pose: Pose
    collisions: list[Shape]
    visuals: list[Shape]
    sensors: list[Sensor]


@dataclass(frozen=True)
class Joint:
    """A joint at its zero position. `parent` and `child` are None for the world."""

    name: str
    element: Element
    pose: Pose
    kind: str  # its type, such as "revolute"
    parent: Link | None
    child: Link | None
    axis: NDArray[np.float64]  # a unit vector in the file's frame, or zero

    @property
    def travel(self) -> float:
        """In rad or m. Gazebo Classic's models fix a part by a joint with limits of 0."""
        if self.kind in ("fixed", "continuous"):
            return 0.0 if self.kind == "fixed" else math.inf
        try:  # a limit may be "inf"
            lower = float(self.element.string("axis/limit/lower", "-inf"))
            return float(self.element.string("axis/limit/upper", "inf")) - lower
        except ValueError:
            raise self.element.error("expected numbers as the limits of its axis") from None


@dataclass(eq=False)
class Model:
    """A <model>, or a <world>, which has only `models`. A merged include is part of its parent.

    Attributes:
        name: Its own, or that which its <include> gives it.
        element: The <model> or <world>, which may be in an included file.
        static: Whether it or a model around it is static.
        plugins: Its own, its <include>'s, and those of the models that are merged into it.
        missing: The includes in it that were not found. Whether that matters is for the caller.
        notices: What was passed over in reading it, for the caller to give.
    """

    name: str
    element: Element
    pose: Pose
    static: bool
    links: list[Link] = field(default_factory=list)
    joints: list[Joint] = field(default_factory=list)
    models: list["Model"] = field(default_factory=list)
    plugins: list[Element] = field(default_factory=list)
    missing: list[Reference] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)

    @property
    def is_world(self) -> bool:
        """Whether it is a <world>."""
        return self.element.tag == "world"

    @property
    def all_notices(self) -> list[str]:
        """Its own and those of all models within, each once."""
        return list(dict.fromkeys(notice for _, model in self.walk() for notice in model.notices))

    def walk(self, prefix: str = "") -> Iterator[tuple[str, "Model"]]:
        """Itself and all models within, each with the prefix of its parts' names, as "a::b::"."""
        yield prefix, self
        for model in self.models:
            yield from model.walk(f"{prefix}{model.name}::")
