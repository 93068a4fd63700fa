"""Meshes for tests, as obstacles whose files are written on the spot."""

import itertools

import numpy as np
import trimesh

_numbers = itertools.count()


def mesh_obstacle(folder, mesh, **keys):
    path = folder / f"mesh_{next(_numbers)}.ply"
    mesh.export(path)
    return {"shape": "mesh", "file": str(path), "position": (0, 0, 0)} | keys


def sheet(half, cells, height=lambda x, y: 0 * x, seed=0):
    """A square of uneven triangles, half of them wound the other way."""
    draw, line = np.random.default_rng(seed), np.linspace(-half, half, cells + 1)
    x, y = np.meshgrid(line, line)
    for each in (x, y):
        each[1:-1, 1:-1] += draw.uniform(-0.4, 0.4, each[1:-1, 1:-1].shape) * half / cells
    index = np.arange(x.size).reshape(x.shape)
    a, b, c, d = index[:-1, :-1], index[:-1, 1:], index[1:, 1:], index[1:, :-1]
    faces = np.concatenate([np.stack([a, b, c], -1), np.stack([a, d, c], -1)]).reshape(-1, 3)
    return trimesh.Trimesh(np.stack([x, y, height(x, y)], -1).reshape(-1, 3), faces, process=False)
