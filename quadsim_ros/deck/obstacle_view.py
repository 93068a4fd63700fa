"""The obstacles in the 3D view. Those that move are batches of their own, which alone are sent."""

import itertools
from typing import Any, NamedTuple

import numpy as np
import viser

from quadsim_ros.bags.worlds import WorldVersion
from quadsim_ros.camera.looks import paints
from quadsim_ros.deck.batches import add_batches
from quadsim_ros.formats.mesh import Mesh
from quadsim_ros.kernel import Floats
from quadsim_ros.physics.obstacles import obstacle_motion, paint_numbers
from quadsim_ros.specs.obstacle import Obstacle
from quadsim_ros.stack.drawing.pieces import Piece, needs_mesh, obstacle_pieces

_BATCH = 512  # obstacles, so that one more or less does not redraw a whole forest


class _Key(NamedTuple):
    form: Mesh | str
    has_colour: bool
    is_moving: bool
    part: int


class _Batch(NamedTuple):
    obstacles: list[Obstacle]
    pieces: list[Piece]  # one of each


class ObstacleView:
    """The meshes of a world's obstacles, under `path` in the scene. Alike ones are instances."""

    def __init__(self, scene: viser.SceneApi, path: str) -> None:
        self._scene, self._path = scene, path
        self._obstacles: tuple[Obstacle, ...] = ()
        self._seconds, self._numbers = 0.0, itertools.count()
        self._batches: dict[_Key, _Batch] = {}
        self._handles: dict[_Key, list[Any]] = {}

    def show(self, world: WorldVersion, time: float) -> None:
        """Draw the world as it is at a time in s, on the clock of its `epoch`."""
        if (seconds := time - world.epoch) != self._seconds:
            self._seconds = seconds
            for key in (key for key in self._handles if key.is_moving):
                positions = self._positions(key).astype(np.float32)
                for handle in self._handles[key]:
                    handle.batched_positions = positions
        if world.obstacles is not self._obstacles:
            self._replace(world.obstacles)

    def _replace(self, obstacles: tuple[Obstacle, ...]) -> None:
        before, self._batches, self._obstacles = self._batches, {}, obstacles
        for index, each in enumerate(obstacles):
            # A file's mesh is sent once, however many there are of it.
            part = 0 if needs_mesh(each) else index // _BATCH
            for piece in obstacle_pieces(each):
                key = _Key(piece.form, piece.colour is not None, each.is_moving, part)
                batch = self._batches.setdefault(key, _Batch([], []))
                batch.obstacles.append(each)
                batch.pieces.append(piece)
        for key in [key for key in before if before[key] != self._batches.get(key)]:
            for handle in self._handles.pop(key):
                handle.remove()
        for key in self._batches:
            if key not in self._handles:
                self._draw(key)

    def _positions(self, key: _Key) -> Floats:
        obstacles, pieces = self._batches[key]
        origins = obstacle_motion(obstacles, self._seconds)[0]
        positions: Floats = origins + np.array([piece.position for piece in pieces])
        return positions

    def _draw(self, key: _Key) -> None:
        obstacles, pieces = self._batches[key]
        colours = paints(paint_numbers(obstacles))  # as the onboard camera sees them
        name = f"mesh{next(self._numbers)}"
        if isinstance(key.form, str):
            name = f"{'coloured_' * key.has_colour}{key.form}{key.part or ''}"
        path = f"{self._path}/{'moving_' * key.is_moving}{name}"
        positions = self._positions(key)
        self._handles[key] = add_batches(self._scene, path, pieces, positions, 0.55 * colours + 50)
