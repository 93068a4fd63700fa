"""Writes the files from which RViz draws a mesh, to a cache where their content names them.

RViz would draw the user's own files otherwise than they are flown: it shows a triangle from one
side only, knows no vertex colours and no named part of a file, lets a file's materials win over a
URDF's colour, and reads each format with a library other than ours.
"""

import contextlib
import functools
import io
import os
import tempfile
import time
import weakref
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from quadsim_ros.formats.mesh import Mesh, MeshPart
from quadsim_ros.formats.notices import notify
from quadsim_ros.formats.packing import digest_of
from quadsim_ros.formats.schema import Vector
from quadsim_ros.stack.drawing.colour_groups import colour_groups, joined

_KEPT_BYTES, _KEPT_FOR = 2**30, 24 * 3600.0  # past both, the longest unused files go; s
_BLOCK = 2**14  # rows at a time, which spares the memory and lets other threads run
_FACET = np.dtype([("normal", "<f4", 3), ("corners", "<f4", (3, 3)), ("spare", "<u2")])


class RvizFile(NamedTuple):
    """One with an image has its own material, and any other may have a colour."""

    path: Path
    colour: Vector | None
    has_image: bool


_written: weakref.WeakKeyDictionary[Mesh, dict[Any, list[RvizFile]]] = weakref.WeakKeyDictionary()


def rviz_files(mesh: Mesh, colour: Vector | None) -> list[RvizFile]:
    """Together they show the mesh, in that colour if one is given. None if the disk refuses."""
    known = _written.setdefault(mesh, {})
    key = colour is None, os.environ.get("XDG_CACHE_HOME")
    if key not in known or not all(file.path.exists() for file in known[key]):
        try:
            known[key] = _write(mesh, with_looks=colour is None)
        except (OSError, RuntimeError) as error:  # the latter for a user with no home
            notify(f"RViz will lack a mesh, since its file cannot be written: {error}")
            known[key] = []
    return [file._replace(colour=colour or file.colour) for file in known[key]]


def _write(mesh: Mesh, with_looks: bool) -> list[RvizFile]:
    root = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache").absolute()
    (folder := root / "quadsim_ros" / "meshes").mkdir(parents=True, exist_ok=True)
    if not with_looks:
        return [_write_plain(folder, joined(mesh.parts))]
    plain = colour_groups(part for part in mesh.parts if part.image is None)
    files = [_write_plain(folder, part) for part in plain]
    return files + [_write_textured(folder, part) for part in mesh.parts if part.image is not None]


def _write_plain(folder: Path, part: MeshPart) -> RvizFile:
    path = folder / f"{_name_of(Mesh((part,)))}.stl"
    _keep(path, _stl(part))
    return RvizFile(path, part.colour, False)


def _write_textured(folder: Path, part: MeshPart) -> RvizFile:
    image = _name_of(part.image)
    material = f"newmtl image\nKa 1 1 1\nKd 1 1 1\nKs 0 0 0\nmap_Kd {image}.png\n"
    _keep(folder / f"{image}.png", _png(part.image))
    _keep(folder / f"{image}.mtl", [material.encode()])
    shape = _name_of(Mesh((MeshPart(vertices=part.vertices, faces=part.faces, uv=part.uv),)))
    _keep(path := folder / f"{shape}-{image}.obj", _obj(part, f"{image}.mtl"))
    return RvizFile(path, None, True)


def _name_of(content: Any) -> str:
    return digest_of(content)[:24]


def _keep(path: Path, content: Iterable[bytes]) -> None:
    """Several stacks may write it at once, and RViz must never see a part of it."""
    if path.exists():
        path.touch()
        return
    _remove_unused(path.parent)
    with tempfile.TemporaryDirectory(dir=path.parent.parent) as drafts:
        with (draft := Path(drafts, path.name)).open("wb") as file:
            file.writelines(content)
        draft.replace(path)


@functools.cache  # once in a process
def _remove_unused(folder: Path) -> None:
    with contextlib.suppress(OSError):  # another process is at it too
        files, size = [(path, path.stat()) for path in folder.iterdir()], 0
        for path, status in sorted(files, key=lambda file: -file[1].st_mtime):
            size += status.st_size
            if size > _KEPT_BYTES and time.time() - status.st_mtime > _KEPT_FOR:
                path.unlink()


def _both_sides(part: MeshPart) -> Any:
    return np.concatenate([part.faces, part.faces[:, ::-1]])


def _in_blocks(rows: Any) -> Iterator[Any]:
    return (rows[start : start + _BLOCK] for start in range(0, len(rows), _BLOCK))


def _stl(part: MeshPart) -> Iterator[bytes]:
    yield bytes(80) + (2 * len(part.faces)).to_bytes(4, "little")
    for faces in _in_blocks(_both_sides(part)):
        facets, corners = np.zeros(len(faces), _FACET), part.vertices[faces]
        normals = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
        lengths = np.maximum(np.linalg.norm(normals, axis=1, keepdims=True), 1e-300)
        facets["corners"], facets["normal"] = corners, normals / lengths
        yield facets.tobytes()


def _obj(part: MeshPart, materials: str) -> Iterator[bytes]:
    yield f"mtllib {materials}\nusemtl image\n".encode()
    for form, rows in (
        (b"v %.9g %.9g %.9g\n", part.vertices),
        (b"vt %.7g %.7g\n", part.uv),
        (b"f %d/%d %d/%d %d/%d\n", np.repeat(_both_sides(part) + 1, 2, axis=1)),
    ):
        for block in _in_blocks(rows):
            yield form * len(block) % tuple(block.ravel().tolist())


def _png(image: Any) -> Iterator[bytes]:
    from PIL import Image  # which has read it

    Image.fromarray(image).save(data := io.BytesIO(), "PNG", compress_level=1)
    yield data.getvalue()
