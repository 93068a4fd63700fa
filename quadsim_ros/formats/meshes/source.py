"""What every reader is given, and what it gives back."""

import importlib
import os
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import unquote

import numpy as np
from numpy.typing import NDArray

from quadsim_ros.errors import InputError, install_hint
from quadsim_ros.formats.file_cache import Stamps, stamp
from quadsim_ros.formats.image_file import Pixels, decode_image, load_image
from quadsim_ros.formats.limits import (
    MAX_MESH_BYTES,
    MAX_MESH_NODES,
    MAX_TRIANGLES,
    MAX_WORLD_PIXELS,
)
from quadsim_ros.formats.other_formats import refuse_other_format
from quadsim_ros.formats.schema import Vector
from quadsim_ros.formats.text import read_bytes

# Where Gazebo's models keep images, from the folder of their meshes.
_TEXTURE_FOLDERS = ("", "../materials/textures", "textures", "../textures")


@dataclass(frozen=True, eq=False, kw_only=True)
class Surface:
    """Triangles of one material as a file has them, unchecked."""

    vertices: NDArray[Any]
    faces: NDArray[Any]
    colour: Vector | None = None
    vertex_colours: NDArray[Any] | None = None  # floats up to 1, or integers up to 255
    uv: NDArray[Any] | None = None
    image: Pixels | None = None


class Instance(NamedTuple):
    """A surface at its place in the file's scene."""

    surface: Surface
    matrix: NDArray[np.float64] | None = None  # 4 x 4


@dataclass
class Source:
    """A mesh file that is being read. Readers reach other files only through it, on this disk."""

    path: Path
    submesh: str | None  # the one named part that is wanted
    stamps: Stamps
    notices: list[str] = field(default_factory=list)
    names: list[str] = field(default_factory=list)  # of the parts that were passed over
    _images: dict[str, Pixels | None] = field(default_factory=dict)

    def error(self, problem: str) -> InputError:
        """An error to raise, which names the file."""
        return InputError(f"{self.path}: {problem}")

    def library(self, module: str, package: str = "trimesh") -> Any:
        """Import a module that the extra `meshes` brings."""
        try:
            return importlib.import_module(module)
        except ImportError:
            raise self.error(install_hint(package, "meshes")) from None

    def read(self, path: Path | None = None) -> bytes:
        """The content of the mesh file, or of another that it needs."""
        self.stamps[str(path or self.path)] = stamp(str(path or self.path))
        if path:
            refuse_other_format(path)
        return read_bytes(path or self.path, MAX_MESH_BYTES)

    def wants(self, name: str) -> bool:
        """Whether to read the part of this name."""
        if self.submesh in (None, name):
            return True
        self.names.append(name)
        return False

    def check_triangles(self, count: int) -> None:
        """Refuse too many. Readers call it as soon as they can tell."""
        if count > MAX_TRIANGLES:
            limit = f"more than the limit of {MAX_TRIANGLES:,}"
            raise self.error(f"has at least {count:,} triangles, {limit}; simplify it")

    def check_nodes(self, count: int) -> None:
        """Refuse a scene of too many nodes and instances."""
        if count > MAX_MESH_NODES:
            raise self.error(f"its scene has more than {MAX_MESH_NODES:,} nodes and instances")

    def find(self, name: str, folders: tuple[str, ...] = ("",)) -> Path:
        """A file that the mesh names: as written, or else by its last part in these folders."""
        if re.match(r"(?!file:|model:|package:)\w\w+://", name):
            raise InputError(f"{name[:200]} is remote, and nothing is downloaded")
        written = re.sub(r"^file://", "", name).replace("\\", "/")
        for spelling in dict.fromkeys((written, unquote(written))):
            last = spelling.rpartition("/")[2]
            for relative in (Path(spelling), *(Path(folder, last) for folder in folders)):
                path = str(self.path.parent / relative)
                self.stamps[path] = stamp(path)
                if self.stamps[path]:
                    return Path(os.path.realpath(path))
        raise InputError(f"{name[:200]} is missing")

    def image(self, name: str, content: bytes | None = None) -> Pixels | None:
        """A texture from a file, or from `content`. One that cannot be had gives a notice."""
        if name not in self._images:
            self._images[name] = None
            try:
                if content is None:
                    self._images[name] = load_image(str(self.find(name, _TEXTURE_FOLDERS)))
                else:
                    self._images[name] = decode_image(content, name)
            except InputError as error:
                self.notices.append(f"{self.path}: shown without a texture: {error}")
            distinct = {id(each): each.size for each in self._images.values() if each is not None}
            if sum(distinct.values()) // 3 > MAX_WORLD_PIXELS:
                raise self.error(f"its textures have more than {MAX_WORLD_PIXELS:,} pixels")
        return self._images[name]


def as_colour(values: Any) -> Vector | None:
    """Red, green and blue from the first three of some numbers or words; None if they are none."""
    try:
        red, green, blue = (min(1.0, max(0.0, float(value))) for value in values[:3])
    except (TypeError, ValueError):
        return None
    return red, green, blue
