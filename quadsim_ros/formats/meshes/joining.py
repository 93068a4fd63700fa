"""Checks the surfaces that a reader found, puts them in place, and joins those of one material."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from quadsim_ros.errors import suggest
from quadsim_ros.formats.mesh import Mesh, MeshPart
from quadsim_ros.formats.meshes.source import Instance, Source, Surface

_LARGEST = 1e12  # in the file's unit; with any scale, squares of it still fit a float32


def join(source: Source, instances: Sequence[Instance]) -> Mesh:
    """The mesh of all the instances, with one part for each material."""
    instances = [each for each in instances if len(each.surface.faces)]
    if 0 < sum(map(_is_out_of_range, instances)) < len(instances):
        instances = [each for each in instances if not _is_out_of_range(each)]
        source.notices.append(f"{source.path}: nodes farther than {_LARGEST:g} are left out")
    if not instances and source.names:
        names = list(dict.fromkeys(filter(None, source.names)))
        advice = suggest(source.submesh or "", names[:50]) if names else "its parts have no names"
        raise source.error(f'has no part named "{source.submesh}"; {advice}')
    if not instances:
        raise source.error("has no triangles")
    source.check_triangles(sum(len(each.surface.faces) for each in instances))
    parts = {each: _checked(source, each) for each in dict.fromkeys(s for s, _ in instances)}
    materials: dict[Any, list[tuple[MeshPart, NDArray[np.float64] | None]]] = {}
    for surface, matrix in instances:
        part = parts[surface]
        material = part.colour, id(part.image), part.uv is None, part.vertex_colours is None
        materials.setdefault(material, []).append((part, matrix))
    with np.errstate(all="ignore"):  # refused just below
        mesh = Mesh(tuple(map(_joined, materials.values())), tuple(dict.fromkeys(source.notices)))
        if not np.isfinite(mesh.bounds).all():
            raise source.error("has a vertex or a transform that is NaN or infinite")
    if np.abs(mesh.bounds).max() > _LARGEST:
        raise source.error(f"has a coordinate of {np.abs(mesh.bounds).max():.3g}; is it damaged?")
    if not np.ptp(mesh.bounds, axis=0).any():
        raise source.error("all of its vertices are one point")
    return mesh


def _is_out_of_range(instance: Instance) -> bool:
    """Exports from SketchUp may have a leftover node at 1e18, which no viewer ever shows."""
    return instance.matrix is not None and bool(np.abs(instance.matrix[:3, 3]).max() > _LARGEST)


def _checked(source: Source, surface: Surface) -> MeshPart:
    """In our types, and without the vertices that no triangle uses."""
    count, faces = len(surface.vertices), np.asarray(surface.faces)
    if np.shape(surface.vertices)[1:] != (3,) or faces.shape[1:] != (3,):
        raise source.error("has a vertex without x, y and z, or a face without three corners")
    if faces.min() < 0 or faces.max() >= count:
        raise source.error(f"a face refers to a vertex that is not among its {count:,}")
    faces = faces.astype(np.int32)
    used: Any
    if count > 8 * faces.size:  # a small part of a list that many surfaces share
        used, renumbered = np.unique(faces, return_inverse=True)
    else:
        used = np.zeros(count, bool)
        used[faces] = True
        renumbered = (np.cumsum(used, dtype=np.int32) - 1)[faces]

    def per_vertex(values: NDArray[Any] | None, columns: int) -> NDArray[Any] | None:
        fits = values is not None and len(values) == count and values.shape[1:] >= (columns,)
        return values[used, :columns] if values is not None and fits else None

    uv, colours = per_vertex(surface.uv, 2), per_vertex(surface.vertex_colours, 3)
    if colours is not None and colours.dtype.kind == "f":
        colours = np.nan_to_num(colours) * (1 if colours.max() > 1.5 else 255) + 0.5
    with np.errstate(all="ignore"):  # a signalling NaN
        return MeshPart(
            vertices=surface.vertices[used].astype(np.float64, copy=False),
            faces=renumbered.reshape(-1, 3).astype(np.int32, copy=False),
            colour=surface.colour,
            vertex_colours=None if colours is None else colours.clip(0, 255).astype(np.uint8),
            uv=None if uv is None else np.nan_to_num(uv.astype(np.float32), posinf=0, neginf=0),
            image=None if uv is None else surface.image,
        )


def _joined(placed: Sequence[tuple[MeshPart, NDArray[np.float64] | None]]) -> MeshPart:
    vertices, faces, start = [], [], 0
    for part, matrix in placed:
        moved = part.vertices
        if matrix is not None:
            moved = np.einsum("ij,nj->ni", matrix[:3, :3], moved) + matrix[:3, 3]
        is_mirrored = matrix is not None and np.linalg.det(matrix[:3, :3]) < 0
        vertices.append(moved)
        faces.append((part.faces[:, ::-1] if is_mirrored else part.faces) + np.int32(start))
        start += len(moved)
    first = placed[0][0]
    return MeshPart(
        vertices=_stacked(vertices),
        faces=_stacked(faces),
        colour=first.colour,
        vertex_colours=_stacked([part.vertex_colours for part, _ in placed]),
        uv=_stacked([part.uv for part, _ in placed]),
        image=first.image,
    )


def _stacked(arrays: Sequence[Any]) -> Any:
    return None if arrays[0] is None else np.ascontiguousarray(np.concatenate(arrays))
