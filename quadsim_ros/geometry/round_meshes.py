"""Cones, capsules and ellipsoids as meshes, about their centres and their z axes."""

import functools

import numpy as np

from quadsim_ros.formats.mesh import Mesh, MeshPart
from quadsim_ros.kernel import Floats

_SIDES = 96  # no facet is further than 0.11 % of the radius from the true surface


@functools.cache
def unit_cone() -> Mesh:
    """1 m wide and high, with its tip up."""
    return _revolved(np.array([0.0, 0.5, 0.0]), np.array([-0.5, -0.5, 0.5]))


@functools.lru_cache(maxsize=256)
def unit_capsule(straight: float) -> Mesh:
    """1 m wide, with that length between its two half spheres."""
    angles = np.linspace(0.0, np.pi / 2, _SIDES // 4 + 1)
    radii, heights = 0.5 * np.sin(angles), 0.5 * (straight + np.cos(angles))
    upper = slice(None if straight else -2, None, -1)  # a ball has one equator
    return _revolved(np.append(radii, radii[upper]), np.append(-heights, heights[upper]))


def _revolved(radii: Floats, heights: Floats) -> Mesh:
    """An outline that rises from the axis to the axis, turned about it."""
    turn = np.linspace(0.0, 2 * np.pi, _SIDES, endpoint=False)
    columns = np.outer(radii, np.cos(turn)), np.outer(radii, np.sin(turn)), heights[:, None]
    vertices = np.stack(np.broadcast_arrays(*columns), axis=-1).reshape(-1, 3)
    here = np.arange(len(vertices), dtype=np.int32).reshape(-1, _SIDES)
    ahead = np.roll(here, -1, axis=1)
    lower = np.stack([here[1:-1], ahead[1:-1], ahead[2:]], axis=-1)
    upper = np.stack([here[:-2], ahead[1:-1], here[1:-1]], axis=-1)
    faces = np.concatenate([lower, upper]).reshape(-1, 3)
    return Mesh((MeshPart(vertices=vertices, faces=faces),))
