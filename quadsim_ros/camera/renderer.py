"""Renders what a plant's camera sees. It only reads the plant."""

import numpy as np

from quadsim_ros.camera.culling import WINDOW, find_windows
from quadsim_ros.camera.lens import LENS, aim_lens
from quadsim_ros.camera.shading import SCRATCH, Colours, paints, shade
from quadsim_ros.camera.tracing import Depths, trace
from quadsim_ros.geometry.scenery import Scenery, displacement
from quadsim_ros.geometry.shapes import Shapes
from quadsim_ros.kernel import entry
from quadsim_ros.maths.vectors import add, store, vector
from quadsim_ros.physics.plant import Plant
from quadsim_ros.physics.state import world_seconds
from quadsim_ros.specs.camera import Camera, View


@entry
def _move_shapes(scenery: Scenery, seconds: float, moved: Shapes) -> None:
    for index in range(len(moved)):
        shape = scenery.shapes[index]
        now = add(vector(shape["position"]), displacement(scenery, shape, seconds))
        store(moved[index]["position"], now)


class Renderer:
    """An image is made once per instant, pose and view, into an array that the next overwrites."""

    def __init__(self, plant: Plant, camera: Camera) -> None:
        self._state, self._camera, self.scenery = plant.state, camera, plant.scenery
        self._shapes = plant.scenery.shapes.copy()  # where they are now
        size = (self._camera.height, self._camera.width)
        self._lenses, self._scratch = np.zeros(1, LENS), np.zeros(1, SCRATCH)
        self._windows = np.zeros(len(self._shapes), WINDOW)
        self._paints = paints(self._shapes["paint"].tolist())
        self._depths, self._seen = np.zeros(size, np.float32), np.zeros(size, np.int32)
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
                self._depths.fill(-np.inf)
        return self._depths

    def colour(self, view: View) -> Colours:
        """Rows x columns x red, green and blue. It is black where the depth is -inf."""
        depths = self.depth(view)
        if self._shaded != self._traced:
            self._shaded = self._traced
            scene = self._lenses, self._shapes, self._paints
            shade(*scene, depths, self._seen, self._scratch, self._colours)
        return self._colours

    def _trace(self, view: View) -> None:
        _move_shapes(self.scenery, world_seconds(self._state), self._shapes)
        aim_lens(self._lenses[0], self._camera, self._state["body"], view)
        windows = self._windows[: find_windows(self._lenses, self._shapes, self._windows)]
        nearest_first = windows.take(np.argsort(windows["nearest"]))
        trace(self._lenses, self._shapes, nearest_first, self._depths, self._seen)
