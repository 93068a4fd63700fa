"""The obstacles in the 3D view. Those that move are batches of their own, which alone are sent."""

from typing import NamedTuple

import numpy as np
import viser

from quadsim_ros.bags.worlds import WorldVersion
from quadsim_ros.camera.looks import paints
from quadsim_ros.deck import meshes, palette
from quadsim_ros.deck.vehicle_view import wxyz
from quadsim_ros.kernel import Floats
from quadsim_ros.maths.rotations import from_rpy_degrees
from quadsim_ros.physics.obstacles import obstacle_motion, paint_numbers
from quadsim_ros.specs.obstacle import Obstacle

_BATCH = 512  # obstacles, so that one more or less does not redraw a whole forest


class _Key(NamedTuple):
    shape: str
    is_moving: bool
    part: int


class ObstacleView:
    """The meshes of a world's obstacles, under `path` in the scene."""

    def __init__(self, scene: viser.SceneApi, path: str) -> None:
        self._scene, self._path = scene, path
        self._obstacles: tuple[Obstacle, ...] = ()
        self._seconds = 0.0
        self._members: dict[_Key, list[Obstacle]] = {}
        self._handles: dict[_Key, viser.BatchedMeshHandle] = {}

    def show(self, world: WorldVersion, time: float) -> None:
        """Draw the world as it is at a time in s, on the clock of its `epoch`."""
        if (seconds := time - world.epoch) != self._seconds:
            self._seconds = seconds
            for key in (key for key in self._handles if key.is_moving):
                self._handles[key].batched_positions = self._positions(key).astype(np.float32)
        if world.obstacles is not self._obstacles:
            self._replace(world.obstacles)

    def _replace(self, obstacles: tuple[Obstacle, ...]) -> None:
        before, self._members, self._obstacles = self._members, {}, obstacles
        for index, each in enumerate(obstacles):
            key = _Key(each.shape, each.is_moving, index // _BATCH)
            self._members.setdefault(key, []).append(each)
        for key in before.keys() - self._members.keys():
            self._handles.pop(key).remove()
        for key, members in self._members.items():
            if members != before.get(key):
                self._draw(key)

    def _positions(self, key: _Key) -> Floats:
        return obstacle_motion(self._members[key], self._seconds)[0]

    def _draw(self, key: _Key) -> None:
        if key in self._handles:
            self._handles[key].remove()
        alike, mesh = self._members[key], meshes.unit_solid(key.shape)
        colours = paints(paint_numbers(alike))  # as the onboard camera sees them
        self._handles[key] = self._scene.add_batched_meshes_simple(
            f"{self._path}/{'moving_' * key.is_moving}{key.shape}{key.part or ''}",
            mesh.vertices,
            mesh.faces,
            wxyz([from_rpy_degrees(each.rpy_deg) for each in alike]),
            self._positions(key),
            batched_scales=np.array([each.extent for each in alike]),
            batched_colors=palette.linear(0.55 * colours + 50),
            flat_shading=key.shape != "sphere",
            lod="off",
        )
