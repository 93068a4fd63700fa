"""Reads a mesh file: STL, OBJ, Collada, glTF or PLY."""

import os
import warnings
from collections.abc import Callable
from pathlib import Path

from quadsim_ros.errors import InputError
from quadsim_ros.formats.file_cache import FileCache, Stamps, stamp
from quadsim_ros.formats.limits import MAX_MESH_BYTES, MAX_WORLD_PIXELS, MAX_WORLD_TRIANGLES
from quadsim_ros.formats.mesh import Mesh
from quadsim_ros.formats.meshes.collada import read_collada
from quadsim_ros.formats.meshes.gltf import read_gltf
from quadsim_ros.formats.meshes.heightmap import HEIGHTMAP, read_heightmap
from quadsim_ros.formats.meshes.joining import join
from quadsim_ros.formats.meshes.obj import read_obj
from quadsim_ros.formats.meshes.ply import read_ply
from quadsim_ros.formats.meshes.source import Instance, Source
from quadsim_ros.formats.meshes.stl import read_stl
from quadsim_ros.formats.other_formats import MESH_FORMATS, format_of, refuse_other_format
from quadsim_ros.formats.snapshot import carried
from quadsim_ros.formats.text import check_file

_READERS: dict[str, Callable[[Source], list[Instance]]] = {
    ".stl": read_stl,
    ".obj": read_obj,
    ".dae": read_collada,
    ".gltf": read_gltf,
    ".glb": read_gltf,
    ".ply": read_ply,
}
MESH_SUFFIXES = tuple(_READERS)


def _cost(mesh: Mesh) -> int:
    """About its bytes."""
    return 100 * mesh.triangle_count + sum(image.size for image in mesh.images)


# Any one world fits, so that nothing is read twice while it is set up.
_cache = FileCache[Mesh](_cost, 100 * MAX_WORLD_TRIANGLES + 3 * MAX_WORLD_PIXELS)


def load_mesh(path: str) -> Mesh:
    """The mesh in a file, or with FILE#NAME one named part of it. Raises InputError.

    IMAGE#heightmap gives an image as terrain.

    It is the same object while the file and its textures are unchanged, so that what is made from
    it can be kept. Its notices are in it, and are not given here.
    """
    return carried(path, lambda file: _cache.get(file, _read_mesh))


def split_submesh(path: str) -> tuple[str, str | None]:
    """FILE#NAME as the file and the name of its part, which is None for a plain path."""
    if path.endswith(HEIGHTMAP):
        return path.removesuffix(HEIGHTMAP), HEIGHTMAP[1:]
    folded = path.lower()
    ends = [at + len(suffix) for suffix in _READERS if (at := folded.find(f"{suffix}#")) >= 0]
    if not ends or os.path.lexists(path):
        return path, None
    return path[: min(ends)], path[min(ends) + 1 :]


def _read_mesh(path: str, stamps: Stamps) -> Mesh:
    file, submesh = split_submesh(path)
    stamps[file] = stamp(file)
    source = Source(Path(file), submesh, stamps)
    if not check_file(source.path, MAX_MESH_BYTES):
        raise source.error("is empty")
    reader = _reader(source)
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # the libraries', about numbers that `join` refuses
            return join(source, reader(source))
    except InputError:
        raise
    except OSError as error:
        raise source.error(f"cannot be read: {error.strerror}") from None
    except Exception as error:  # the libraries raise whatever the damage leads them to
        cause = f"{type(error).__name__}: {error}"[:200]
        raise source.error(f"is damaged or cut short ({cause})") from None


def _reader(source: Source) -> Callable[[Source], list[Instance]]:
    """By what the file holds, or else by its name."""
    if f"#{source.submesh}" == HEIGHTMAP and source.path.suffix.lower() not in _READERS:
        refuse_other_format(source.path)
        return read_heightmap
    found = format_of(source.path)
    if found and found.name not in MESH_FORMATS:
        refuse_other_format(source.path)
    suffix = MESH_FORMATS[found.name] if found else source.path.suffix.lower()
    if suffix not in _READERS:
        raise source.error(f"is no mesh in a format that can be read: {', '.join(_READERS)}")
    return _READERS[suffix]
