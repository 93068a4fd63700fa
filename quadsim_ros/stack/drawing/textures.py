"""Lays an obstacle's `texture` on its shape, as the camera sees it."""

import functools
import itertools
import math
from dataclasses import replace
from typing import Any

import numpy as np

from quadsim_ros.formats.image_file import load_image
from quadsim_ros.formats.mesh import Mesh, MeshPart
from quadsim_ros.formats.schema import Vector
from quadsim_ros.kernel import Floats
from quadsim_ros.specs.obstacle import Obstacle

_SIDES = 48
# For a face that turns to +x, +y or +z: the ways in which the image's right and its top lie.
_RIGHT, _UP = np.array([[0, 1, 0], [-1, 0, 0], [1, 0, 0]]), np.eye(3)[[2, 2, 1]]


def textured(obstacle: Obstacle) -> Mesh:
    """Its triangles before `mesh_scale`, with the image. Alike obstacles get the same object."""
    assert obstacle.texture
    mesh = obstacle.mesh
    scale = obstacle.mesh_scale if mesh else (1.0, 1.0, 1.0)
    return _textured(mesh or obstacle.shape, obstacle.texture, scale)


@functools.lru_cache(maxsize=64)
def _textured(shape: Mesh | str, texture: str, scale: Vector) -> Mesh:
    if isinstance(shape, Mesh):
        parts = [_projected(p, shape.bounds, scale) if p.uv is None else p for p in shape.parts]
    else:
        parts = {"box": _box, "cylinder": _cylinder, "sphere": _sphere}[shape]()
    image = load_image(texture)
    return Mesh(tuple(replace(part, image=image, vertex_colours=None) for part in parts))


def _projected(part: MeshPart, bounds: Any, scale: Vector = (1.0, 1.0, 1.0)) -> MeshPart:
    """Each triangle shows what lies on the face of the bounding box that it turns to."""
    corners = part.vertices[part.faces]
    normals = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0]) / scale
    axes = np.abs(normals).argmax(axis=1)
    signs = np.sign(normals[np.arange(len(axes)), axes])
    size = np.maximum(np.ptp(bounds, axis=0), 1e-30) * np.sign(scale)
    shares = (corners - np.mean(bounds, axis=0)) / size
    ways = np.stack([_RIGHT[axes] * signs[:, None], _UP[axes]], axis=-1)
    uv = (0.5 + shares @ ways).reshape(-1, 2).astype(np.float32)
    faces = np.arange(len(uv), dtype=np.int32).reshape(-1, 3)
    return MeshPart(vertices=corners.reshape(-1, 3), faces=faces, uv=uv)


def _box() -> list[MeshPart]:
    vertices = np.array(list(itertools.product((-0.5, 0.5), repeat=3)))
    quads = [(0, 1, 3, 2), (4, 6, 7, 5), (0, 4, 5, 1), (2, 3, 7, 6), (0, 2, 6, 4), (1, 5, 7, 3)]
    faces = np.array(quads, np.int32)[:, [0, 1, 2, 0, 2, 3]].reshape(-1, 3)
    return [_projected(MeshPart(vertices=vertices, faces=faces), vertices[[0, -1]])]


def _cylinder() -> list[MeshPart]:
    bottom, side, top = (
        _wrapped(np.array(radii), np.array(heights))
        for radii, heights in (
            ((0.0, 0.5), (-0.5, -0.5)),
            ((0.5, 0.5), (-0.5, 0.5)),
            ((0.5, 0.0), (0.5, 0.5)),
        )
    )
    return [side, *(_projected(cap, np.outer([-0.5, 0.5], np.ones(3))) for cap in (bottom, top))]


def _sphere() -> list[MeshPart]:
    latitudes = np.linspace(-math.pi / 2, math.pi / 2, _SIDES // 2 + 1)
    return [_wrapped(0.5 * np.cos(latitudes), 0.5 * np.sin(latitudes))]


def _wrapped(radii: Floats, heights: Floats) -> MeshPart:
    """An outline turned about z. The image's middle is toward +x, and its rows go up evenly."""
    u, v = np.meshgrid(np.linspace(0, 1, _SIDES + 1), np.linspace(0, 1, len(radii)))
    turn, radii = math.tau * (u - 0.5), radii[:, None]
    vertices = np.stack([radii * np.cos(turn), radii * np.sin(turn), heights[:, None] + 0 * u], -1)
    grid = np.arange(u.size, dtype=np.int32).reshape(u.shape)
    low, ahead, above, high = grid[:-1, :-1], grid[:-1, 1:], grid[1:, :-1], grid[1:, 1:]
    faces = np.stack([low, ahead, high, low, high, above], axis=-1).reshape(-1, 3)
    uv = np.stack([u, v], axis=-1).reshape(-1, 2).astype(np.float32)
    return MeshPart(vertices=vertices.reshape(-1, 3), faces=faces, uv=uv)
