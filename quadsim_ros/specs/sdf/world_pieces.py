"""Turns the collisions and visuals of a model into pieces, each of which becomes an obstacle."""

import functools
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from quadsim_ros.errors import InputError
from quadsim_ros.formats.image_file import load_image
from quadsim_ros.formats.mesh_file import load_mesh
from quadsim_ros.formats.meshes.heightmap import HEIGHTMAP
from quadsim_ros.formats.schema import Vector
from quadsim_ros.specs.sdf.classic_materials import Scripts
from quadsim_ros.specs.sdf.elements import Element
from quadsim_ros.specs.sdf.lookup import find_file
from quadsim_ros.specs.sdf.outlines import PRIMITIVES, mesh_pose, outline
from quadsim_ros.specs.sdf.poses import Pose, as_vector, moved, position_of, rpy_deg_of
from quadsim_ros.specs.sdf.scene import Geometry, Link, Reference, Shape
from quadsim_ros.specs.sdf.shapes import scale_key

THINNEST = 1e-3  # m, of any obstacle
_TERRAIN = (0.45, 0.5, 0.33)
# On a box's top Gazebo has an image's top toward +x, and we toward +y.
_QUARTER_TURN = np.array([[0, 1, 0, 0], [-1, 0, 0, 0], [0, 0, 1, 0], [0, 0, 0, 1]], float)


@dataclass(frozen=True, kw_only=True)
class Piece:
    """A collision, a visual, or both where they coincide. A plane lies in its x and y."""

    names: tuple[str, ...]  # of its link, and its own
    element: Element
    kind: str
    pose: Pose
    size: Vector
    file: str | None = None
    scale: Vector = (1.0, 1.0, 1.0)
    solid: bool = False
    visible: bool = False
    colour: Vector | None = None
    texture: str | None = None

    def keys(self) -> dict[str, Any]:
        """Those of an obstacle in a world file, but for its name."""
        pose, kind = self.pose, self.kind
        # A negative length is left for the world file's rules to refuse.
        x, y, z = as_vector(np.array([max(n, THINNEST) if n >= 0 else n for n in self.size]))
        if kind == "plane":
            kind, pose = "box", moved(pose, (0.0, 0.0, -THINNEST / 2))
        elif kind == "box" and self.texture:
            pose, x, y = pose @ _QUARTER_TURN, y, x
        keys: dict[str, Any] = {"shape": kind, "position": position_of(pose)}
        keys["rpy_deg"] = rpy_deg_of(pose)
        if kind == "mesh":
            keys["file"] = self.file
            keys |= scale_key(self.scale)
        elif kind in ("box", "ellipsoid"):
            keys["size"] = x, y, z
        else:
            keys["radius"] = radius = max(x / 2, THINNEST) if x >= 0 else x / 2
            if kind != "sphere":
                keys["height"] = max(z, 2 * radius) if kind == "capsule" else z
        looks = {"texture": self.texture} if self.texture else {"colour": self.colour}
        return keys | looks | {"solid": self.solid, "visible": self.visible}

    def lowest(self) -> float:
        """The z of its lowest point."""
        up = self.pose[2, :3]
        if self.file:
            clouds = [part.vertices for part in load_mesh(self.file).parts]
        else:
            clouds = [outline(self.kind, self.size, -up)]
        heights = (np.einsum("ni,i", points, up * self.scale).min() for points in clouds)
        return float(self.pose[2, 3] + min(heights))


class PieceReader:
    """Keeps what it could not read, in lists for the notices."""

    def __init__(self) -> None:
        self.missing_collisions: list[Reference] = []
        self.unshown: list[str] = []  # why a visual is left out
        self.untextured: list[str] = []
        self.unknown: list[Element] = []  # kinds of geometry that we lack
        self._scripts = Scripts()
        self._find = functools.cache(find_file)
        self._problem = functools.cache(_problem_of)

    def of_link(self, link: Link, prefix: str, place: Pose) -> list[Piece]:
        """Its pieces, at their poses within the frame `place`."""
        pieces: dict[Any, Piece] = {}
        unshown = len(self.unshown)
        shapes = [(shape, True) for shape in link.collisions]
        shapes += [(shape, False) for shape in link.visuals if shape.material.opacity > 0]
        for shape, is_solid in shapes:
            if piece := self._piece(shape, (prefix + link.name, shape.name), place, is_solid):
                where = piece.kind, piece.size, piece.file, piece.scale, *piece.pose.round(6).flat
                same = pieces.get(where, piece)
                pieces[where] = replace(piece, names=same.names, solid=same.solid)
        if len(self.unshown) > unshown:
            return [replace(piece, visible=True) for piece in pieces.values()]
        return list(pieces.values())

    def _piece(
        self, shape: Shape, names: tuple[str, str], place: Pose, solid: bool
    ) -> Piece | None:
        if shape.geometry.kind == "heightmap":
            shape = _as_terrain(shape)
        geometry = shape.geometry
        if geometry.kind not in (*PRIMITIVES, "mesh"):
            self.unknown += [geometry.element] * (geometry.kind != "empty")
            return None
        piece = Piece(
            names=names,
            element=geometry.element,
            kind=geometry.kind,
            pose=place @ shape.pose @ _facing(geometry.normal),
            size=geometry.size,
            solid=solid,
            visible=not solid,
        )
        if geometry.mesh:
            if (file := self._mesh_file(geometry.mesh, geometry.submesh, solid)) is None:
                return None
            pose = mesh_pose(piece.pose, geometry, file)
            piece = replace(piece, pose=pose, file=file, scale=geometry.scale)
        return piece if solid else self._painted(piece, shape)

    def _mesh_file(self, mesh: Reference, submesh: str, solid: bool) -> str | None:
        if (path := self._find(mesh.uri, mesh.element.file)) is None:
            if solid:
                self.missing_collisions.append(mesh)
            else:
                self.unshown.append(mesh.problem)
            return None
        file = f"{path}#{submesh}" if submesh else str(path)
        if problem := self._problem(load_mesh, file):
            if solid:
                raise mesh.element.error(problem)
            self.unshown.append(problem)
            return None
        return file

    def _painted(self, piece: Piece, visual: Shape) -> Piece:
        material = visual.material
        colour, image = self._scripts.of(visual.element) if material.script else (None, None)
        if material.texture:
            image = self._find(material.texture.uri, material.texture.element.file)
            self.untextured += [] if image else [material.texture.problem]
        if image and (problem := self._problem(load_image, str(image))):
            self.untextured.append(problem)
            image = None
        texture = str(image) if image else None
        return replace(piece, colour=material.colour or colour, texture=texture)


def _as_terrain(shape: Shape) -> Shape:
    """A heightmap from an image as a mesh. One from an elevation model stays as it is."""
    given = shape.geometry.element
    uri = given.find("uri")
    if uri is None or not uri.text.lower().endswith((".png", ".jpg", ".jpeg", ".bmp")):
        return shape
    size, offset = (np.array(given.numbers(key, (n, n, n))) for key, n in (("size", 1), ("pos", 0)))
    geometry = Geometry(
        "mesh", given, mesh=Reference(uri.text, uri), scale=as_vector(size), submesh=HEIGHTMAP[1:]
    )
    material = replace(shape.material, colour=shape.material.colour or _TERRAIN)
    return replace(shape, geometry=geometry, pose=moved(shape.pose, offset), material=material)


def _problem_of(load: Any, file: str) -> str | None:
    try:
        load(file)
    except InputError as error:
        return str(error)
    return None


def _facing(normal: Vector) -> Pose:
    """The turn of a plane with this normal, as Gazebo draws it."""
    pose = np.eye(4)
    if normal != (0, 0, 1) and (longest := max(map(abs, normal))):
        z = np.divide(normal, longest)
        z /= np.linalg.norm(z)
        y = np.cross(z, (1, 0, 0) if np.hypot(z[1], z[2]) > 1e-6 else (0, 1, 0))
        y /= np.linalg.norm(y)
        pose[:3, :3] = np.column_stack([np.cross(y, z), y, z])
    return pose
