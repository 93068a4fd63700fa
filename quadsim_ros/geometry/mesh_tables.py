"""The triangles of meshes and their hierarchies, as the two tables that kernels read."""

import functools
import weakref
from typing import NamedTuple

import numpy as np

from quadsim_ros.formats.mesh import Mesh
from quadsim_ros.geometry.hierarchy import NODE, Nodes
from quadsim_ros.geometry.hierarchy_builder import build_hierarchy
from quadsim_ros.geometry.triangles import TRIANGLE, Triangles

_ALIGNMENT = 32  # bytes, so that no row of a node's bounds lies across two cache lines


class MeshTables(NamedTuple):
    """The leaves of `nodes` are rows of `triangles`."""

    nodes: Nodes
    triangles: Triangles
    roots: dict[Mesh, int]


_built: weakref.WeakKeyDictionary[Mesh, tuple[Nodes, Triangles]] = weakref.WeakKeyDictionary()


def mesh_tables(meshes: tuple[Mesh, ...]) -> MeshTables:
    """For these different meshes. The last few are kept, as a flight asks several times."""
    return _joined(meshes) if meshes else MeshTables(np.zeros(0, NODE), np.zeros(0, TRIANGLE), {})


@functools.lru_cache(maxsize=2)
def _joined(meshes: tuple[Mesh, ...]) -> MeshTables:
    for mesh in meshes:
        if mesh not in _built:
            _built[mesh] = _build(mesh)
    if len(meshes) == 1:
        return MeshTables(*_built[meshes[0]], {meshes[0]: 0})
    trees, leaves = zip(*(_built[mesh] for mesh in meshes), strict=True)
    nodes, roots, first_node, first_triangle = _aligned(*trees), {}, 0, 0
    for mesh, tree in zip(meshes, trees, strict=True):
        children = nodes["children"][first_node : first_node + len(tree)]
        children += np.where(children < 0, -first_triangle, first_node).astype(np.int32)
        roots[mesh] = first_node
        first_node, first_triangle = first_node + len(tree), first_triangle + mesh.triangle_count
    return MeshTables(nodes, np.concatenate(leaves, dtype=TRIANGLE), roots)


def _build(mesh: Mesh) -> tuple[Nodes, Triangles]:
    """About the centre of the mesh's box, where 32 bits are finest."""
    centre = mesh.bounds.mean(axis=0)
    parts = [(part.vertices - centre).astype(np.float32)[part.faces] for part in mesh.parts]
    corners = np.concatenate(parts)
    low, high = (functools.reduce(end, corners.swapaxes(0, 1)) for end in (np.minimum, np.maximum))
    nodes, order = build_hierarchy(low, high)
    triangles = np.empty(len(order), TRIANGLE)
    triangles["corners"], triangles["number"] = corners[order], order
    return _aligned(nodes), triangles


def _aligned(*trees: Nodes) -> Nodes:
    size = sum(tree.nbytes for tree in trees)
    memory = np.empty(size + _ALIGNMENT, np.uint8)
    rows = memory[-memory.ctypes.data % _ALIGNMENT :][:size]
    np.concatenate([tree.view(np.uint8) for tree in trees], out=rows)
    return rows.view(NODE)
