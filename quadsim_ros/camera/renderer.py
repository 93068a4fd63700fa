"""Renders what a plant's camera sees. It only reads the plant."""

from collections.abc import Sequence

import numpy as np

from quadsim_ros.camera.culling import WINDOW, find_windows
from quadsim_ros.camera.lens import LENS, aim_lens
from quadsim_ros.camera.looks import looks_of
from quadsim_ros.camera.mipmaps import mipmaps_of
from quadsim_ros.camera.outlines import smooth_outlines
from quadsim_ros.camera.shading import SCRATCH, Colours, shade
from quadsim_ros.camera.tracing import Depths, Hits, trace
from quadsim_ros.geometry.scenery import Scenery, displacement
from quadsim_ros.geometry.shapes import Shapes
from quadsim_ros.kernel import entry
from quadsim_ros.maths.vectors import add, store, vector
from quadsim_ros.physics.plant import Plant
from quadsim_ros.physics.state import world_seconds
from quadsim_ros.specs.camera import Camera, View
from quadsim_ros.specs.obstacle import Obstacle


@entry
def _move_shapes(scenery: Scenery, seconds: float, moved: Shapes) -> None:
    for index in range(len(moved)):
        shape = scenery.shapes[index]
        now = add(vector(shape["position"]), displacement(scenery, shape, seconds))
        store(moved[index]["position"], now)


class Renderer:
    """An image is made once per instant, pose and view, into an array that the next overwrites.

    `obstacles` are those that the plant's scenery was made of.
    """

    def __init__(self, plant: Plant, camera: Camera, obstacles: Sequence[Obstacle]) -> None:
        self._state, self._camera, self.scenery = plant.state, camera, plant.scenery
        self._obstacles = obstacles
        self._shapes = plant.scenery.shapes.copy()  # where they are now
        self._moved = plant.scenery._replace(shapes=self._shapes)
        size = (self._camera.height, self._camera.width)
        self._lenses, self._scratch = np.zeros(1, LENS), np.zeros(1, SCRATCH)
        self._windows = np.zeros(len(self._shapes), WINDOW)
        self._hits = Hits(np.zeros(size, np.float32), *np.zeros((2, *size), np.int32))
        self._colours = np.zeros((*size, 3), np.uint8)
        self._traced: tuple[int, bytes, View] | None = None
        self._shaded: tuple[int, bytes, View] | None = None

    def depth(self, view: View) -> Depths:
        """Each pixel's depth along the optical axis, in m: +inf for sky, -inf if unmeasured."""
        wanted = (self._state["time"], self._state["body"].tobytes(), view)
        if self._traced != wanted:
            self._traced = wanted
            if self._camera.powered and not self._state["battery"]["cut_off"]:
                self._trace(view)
            else:
                self._hits.depths.fill(-np.inf)
                self._hits.shapes.fill(0)
        return self._hits.depths

    def colour(self, view: View) -> Colours:
        """Rows x columns x red, green and blue. It is black where the depth is -inf."""
        self.depth(view)
        if self._shaded != self._traced:
            looks = looks_of(self.scenery, self._obstacles)
            scene = self._lenses, self._moved, looks, self._hits
            shade(*scene, self._scratch, self._colours)
            if looks.shapes["has_image"].any():
                smooth_outlines(*scene, self._colours.copy(), self._colours)
            self._shaded = self._traced
        return self._colours

    def compile(self) -> None:
        """Call every entry, with those that only a world with images needs."""
        colours, looks = self.colour("forward"), looks_of(self.scenery, self._obstacles)
        smooth_outlines(self._lenses, self._moved, looks, self._hits, colours.copy(), colours)
        mipmaps_of([colours])

    def _trace(self, view: View) -> None:
        _move_shapes(self.scenery, world_seconds(self._state), self._shapes)
        aim_lens(self._lenses[0], self._camera, self._state["body"], view)
        windows = self._windows[: find_windows(self._lenses, self._shapes, self._windows)]
        nearest_first = windows.take(np.argsort(windows["nearest"]))
        trace(self._lenses, self._moved, nearest_first, self._hits)
