"""Reads a mesh file."""

import functools

import numpy as np

from quadsim_ros.formats.mesh import Mesh, MeshPart


@functools.cache
def load_mesh(path: str) -> Mesh:
    """The same object for the same file, so that what is made from it can be kept."""
    import trimesh

    whole = trimesh.load_mesh(path, process=False)
    return Mesh((MeshPart(vertices=np.array(whole.vertices), faces=whole.faces.astype(np.int32)),))
