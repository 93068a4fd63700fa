"""The obstacles' colours, images and meshes' materials, as the tables that shading reads."""

import colorsys
import functools
import math
import weakref
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Annotated, Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from quadsim_ros.camera.mipmaps import Mipmaps, mipmaps_of
from quadsim_ros.errors import InputError
from quadsim_ros.formats.image_file import load_image
from quadsim_ros.formats.mesh import Mesh, MeshPart
from quadsim_ros.formats.notices import notify
from quadsim_ros.geometry.scenery import Scenery
from quadsim_ros.kernel import Floats, Record, Records, layout
from quadsim_ros.maths.vectors import VECTOR
from quadsim_ros.specs.obstacle import Obstacle

# Of each shape. Colours go from 0 to 255.
LOOK = layout(
    colour=VECTOR,
    ambient="f8",  # the light on a face that is edge-on to the sun
    sunlight="f8",  # and what one that faces it has more
    first_material="i8",
    end_material="i8",
    has_image="?",
)
Look: TypeAlias = Annotated[Record, LOOK]
# Where a material's colour comes from: its shape, itself, the vertices, or an image.
SHAPE_COLOUR, OWN_COLOUR, VERTEX_COLOURS, IMAGE_BY_UV, IMAGE_ON_SHAPE = range(5)
# Of a whole shape, or of one part of a mesh.
MATERIAL = layout(
    source="i8",
    colour=VECTOR,
    image="i8",  # its first level in the mipmaps
    first_triangle="i8",  # by the mesh's numbers
    first_face="i8",
    end_face="i8",
)
Material: TypeAlias = Annotated[Record, MATERIAL]

# Colours that go by name are all bright. Others may be dark, or a ceiling's, and need more light.
_OUTDOOR_LIGHT, _EVEN_LIGHT = (0.68, 0.32), (0.82, 0.18)
_VEHICLE_COLOUR = (64.0, 66.0, 76.0)


class Looks(NamedTuple):
    """Instances of one mesh share its materials, and all share each image."""

    shapes: Annotated[Records, LOOK]
    materials: Annotated[Records, MATERIAL]
    faces: NDArray[np.int32]  # n x 3 rows of `vertices`
    vertices: NDArray[np.float32]  # n x 3: a colour, or u, v and 0
    mipmaps: Mipmaps


def paints(numbers: Sequence[int]) -> Floats:
    """The colour of each of `paint_numbers`.

    Steps of the golden ratio keep the hues furthest apart.
    """
    hues = np.array(numbers) * (math.sqrt(5) - 1) / 2 % 1
    colours = [colorsys.hsv_to_rgb(hue, 0.72, 225.0) for hue in hues.tolist()]
    return np.array(colours).reshape(-1, 3)


_kept: dict[int, Looks] = {}


def looks_of(scenery: Scenery, obstacles: Sequence[Obstacle]) -> Looks:
    """For the obstacles that the scenery was made of. They are kept as long as it is."""
    key = id(scenery.shapes)
    if key not in _kept:
        _kept[key] = _new_looks(scenery, obstacles)
        weakref.finalize(scenery.shapes, _kept.pop, key, None)
    return _kept[key]


def with_vehicles(looks: Looks, count: int) -> Looks:
    """With so many more shapes at the end, which are parts of other vehicles."""
    if not count:
        return looks
    shapes = np.concatenate([looks.shapes, np.zeros(count, LOOK)], dtype=LOOK)
    materials = np.concatenate([looks.materials, np.zeros(1, MATERIAL)], dtype=MATERIAL)
    materials["source"][-1], added = SHAPE_COLOUR, shapes[-count:]
    added["colour"], (added["ambient"], added["sunlight"]) = _VEHICLE_COLOUR, _OUTDOOR_LIGHT
    added["first_material"], added["end_material"] = len(materials) - 1, len(materials)
    return looks._replace(shapes=shapes, materials=materials)


def _new_looks(scenery: Scenery, obstacles: Sequence[Obstacle]) -> Looks:
    looks, tables = np.zeros(len(scenery.shapes), LOOK), _Tables()
    looks["colour"] = paints(scenery.shapes["paint"].tolist())
    for look, obstacle in zip(looks[1:], obstacles, strict=True):
        if not obstacle.visible:
            continue
        if obstacle.colour:
            look["colour"] = np.multiply(obstacle.colour, 255.0)
        is_given = obstacle.colour or obstacle.texture or obstacle.file
        look["ambient"], look["sunlight"] = _EVEN_LIGHT if is_given else _OUTDOOR_LIGHT
        try:
            mesh = obstacle.mesh if obstacle.texture or not obstacle.colour else None
            run = tables.materials_of(mesh, obstacle.texture)
        except InputError as error:  # it was there at the start, and the flight should go on
            notify(f"{error}; the camera now shows that obstacle in a plain colour")
            run = tables.materials_of(None, None)
        look["first_material"], look["end_material"], look["has_image"] = run
    return Looks(looks, *tables.joined())


@dataclass(frozen=True)
class _Image:
    """Equal only to one of the very same array."""

    identity: int
    pixels: NDArray[np.uint8] = field(compare=False)


@functools.lru_cache(maxsize=1)
def _mipmaps(images: tuple[_Image, ...]) -> tuple[Mipmaps, list[int]]:
    """The last are kept, since an obstacle that is spawned seldom brings a new image."""
    return mipmaps_of([image.pixels for image in images])


class _Tables:
    """Collects materials, with the faces, vertices and images that they need."""

    def __init__(self) -> None:
        self._runs: dict[tuple[Mesh | None, str | None], tuple[int, int, bool]] = {}
        self._materials: list[Material] = []
        self._images: dict[_Image, list[int]] = {}  # with the materials that show each
        self._faces, self._vertices = [np.zeros((0, 3), np.int32)], [np.zeros((0, 3), np.float32)]
        self._face_count = self._vertex_count = 0

    def materials_of(self, mesh: Mesh | None, texture: str | None) -> tuple[int, int, bool]:
        """Their first row, their end, and whether any has an image."""
        if (mesh, texture) not in self._runs:
            first, image = len(self._materials), load_image(texture) if texture else None
            triangles = 0
            for part in mesh.parts if mesh else [None]:
                self._materials.append(material := np.zeros(1, MATERIAL)[0])
                material["first_triangle"] = triangles
                self._describe(material, part, image)
                triangles += len(part.faces) if part else 0
            has_image = any(each["source"] >= IMAGE_BY_UV for each in self._materials[first:])
            self._runs[mesh, texture] = first, len(self._materials), has_image
        return self._runs[mesh, texture]

    def joined(self) -> tuple[Records, NDArray[np.int32], NDArray[np.float32], Mipmaps]:
        """The tables of `Looks` after its shapes."""
        materials = np.array(self._materials, MATERIAL)
        mipmaps, firsts = _mipmaps(tuple(self._images))
        for rows, first in zip(self._images.values(), firsts, strict=True):
            materials["image"][rows] = first
        return materials, np.concatenate(self._faces), np.concatenate(self._vertices), mipmaps

    def _describe(
        self, material: Material, part: MeshPart | None, image: NDArray[np.uint8] | None
    ) -> None:
        image = part.image if part and image is None else image
        if image is not None:
            self._images.setdefault(_Image(id(image), image), []).append(len(self._materials) - 1)
            material["source"] = IMAGE_ON_SHAPE
            if part and part.uv is not None:
                material["source"] = IMAGE_BY_UV
                self._add_vertices(material, part, np.pad(part.uv, ((0, 0), (0, 1))))
        elif part and part.vertex_colours is not None:
            material["source"] = VERTEX_COLOURS
            self._add_vertices(material, part, part.vertex_colours)
        elif part and part.colour:
            material["source"], material["colour"] = OWN_COLOUR, np.multiply(part.colour, 255.0)

    def _add_vertices(self, material: Material, part: MeshPart, values: NDArray[Any]) -> None:
        material["first_face"] = self._face_count
        material["end_face"] = self._face_count = self._face_count + len(part.faces)
        self._faces.append((part.faces + self._vertex_count).astype(np.int32, order="C"))
        self._vertices.append(values.astype(np.float32, order="C"))
        self._vertex_count += len(values)
