"""Checks that the meshes and textures of obstacles load, and holds their sum to the limits."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import TypeVar

from quadsim_ros.errors import InputError
from quadsim_ros.formats.document import Entry
from quadsim_ros.formats.image_file import Pixels, load_image
from quadsim_ros.formats.limits import MAX_RANGE, MAX_WORLD_PIXELS, MAX_WORLD_TRIANGLES
from quadsim_ros.formats.mesh import Mesh
from quadsim_ros.formats.mesh_file import load_mesh
from quadsim_ros.formats.notices import notify, summary_of
from quadsim_ros.formats.schema import FieldError
from quadsim_ros.specs.appearance import is_uri
from quadsim_ros.specs.obstacle import Obstacle
from quadsim_ros.specs.sdf.lookup import not_found

Loaded = TypeVar("Loaded")


def check_files(obstacles: Sequence[Obstacle], given: Entry, key: str = "obstacles") -> None:
    """Raise InputError at the line that names a bad file. `given` is their list, or one of them."""
    files = _Files()
    for index, obstacle in enumerate(obstacles):
        is_listed = isinstance(given.value, list)
        entry = given.value[index] if is_listed else given
        try:
            files.add(obstacle)
        except FieldError as error:
            name, problem = error.name, error.problem
            blamed = entry.value.get(name, entry) if isinstance(entry.value, dict) else entry
            raise blamed.error(f"{key}[{index}].{name}" if key else name, problem) from None
    if files.notices:
        notify(summary_of(list(dict.fromkeys(files.notices))))


@dataclass
class _Files:
    meshes: set[Mesh] = field(default_factory=set)
    images: dict[int, Pixels] = field(default_factory=dict)
    notices: list[str] = field(default_factory=list)
    triangles: int = 0
    pixels: int = 0

    def add(self, obstacle: Obstacle) -> None:
        if obstacle.texture:
            self._count("texture", [_loaded(load_image, obstacle.texture, "texture")])
        if not obstacle.file:
            return
        mesh = _loaded(load_mesh, obstacle.file, "file")
        if (size := max(obstacle.extent)) > MAX_RANGE:
            advice = "a file in mm needs scale: 0.001"
            raise FieldError(
                "scale", f"the mesh is {size:,.0f} m across, over {MAX_RANGE:,.0f}; {advice}"
            )
        if obstacle.visible and not (obstacle.colour or obstacle.texture):
            self.notices += mesh.notices
        if mesh not in self.meshes:
            self.meshes.add(mesh)
            self.triangles += mesh.triangle_count
            if self.triangles > MAX_WORLD_TRIANGLES:
                limit = f"the limit of {MAX_WORLD_TRIANGLES:,} triangles"
                raise FieldError("file", f"with it the world's meshes have more than {limit}")
            self._count("file", mesh.images)

    def _count(self, key: str, images: list[Pixels]) -> None:
        for image in images:
            if id(image) not in self.images:
                self.images[id(image)] = image
                self.pixels += image.size // 3
        if self.pixels > MAX_WORLD_PIXELS:
            limit = f"the limit of {MAX_WORLD_PIXELS:,} pixels"
            raise FieldError(key, f"with it the world's textures have more than {limit}")


def _loaded(load: Callable[[str], Loaded], path: str, key: str) -> Loaded:
    try:
        return load(path)
    except InputError as error:
        raise FieldError(key, not_found(path) if is_uri(path) else str(error)) from None
