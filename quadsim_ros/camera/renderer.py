"""Renders what a plant's camera sees. It only reads the plant."""

from collections.abc import Sequence
from typing import TypeAlias

import numpy as np

from quadsim_ros.camera.culling import WINDOW, find_windows
from quadsim_ros.camera.distortion import warp_colours, warp_depths, warp_of
from quadsim_ros.camera.lens import LENS, optical_pose, set_optics
from quadsim_ros.camera.looks import looks_of, with_vehicles
from quadsim_ros.camera.mipmaps import mipmaps_of
from quadsim_ros.camera.mount import VIEWS
from quadsim_ros.camera.outlines import smooth_outlines
from quadsim_ros.camera.shading import SCRATCH, Colours, shade
from quadsim_ros.camera.tracing import Depths, Hits, trace
from quadsim_ros.geometry.scenery import Scenery, displacement
from quadsim_ros.geometry.shapes import SHAPE, Shapes
from quadsim_ros.kernel import entry
from quadsim_ros.maths.quaternions import Quaternion
from quadsim_ros.maths.vectors import add, store, vector
from quadsim_ros.physics.plant import Plant
from quadsim_ros.physics.state import world_seconds
from quadsim_ros.specs.camera import Camera, View
from quadsim_ros.specs.obstacle import Obstacle

NO_SHAPES: Shapes = np.zeros(0, SHAPE)
_Instant: TypeAlias = tuple[int, bytes, Quaternion, bytes]  # all that an image depends on


@entry
def _move_shapes(scenery: Scenery, seconds: float, moved: Shapes) -> None:
    for index in range(len(moved)):
        shape = scenery.shapes[index]
        now = add(vector(shape["position"]), displacement(scenery, shape, seconds))
        store(moved[index]["position"], now)


class Renderer:
    """An image is made once per instant, pose and view, into an array that the next overwrites.

    `obstacles` are those that the plant's scenery was made of. A `view` is one of VIEWS, or the
    orientation of the camera's link on the body. `others` are other vehicles' shapes, in the world.
    """

    def __init__(self, plant: Plant, camera: Camera, obstacles: Sequence[Obstacle]) -> None:
        self.state, self._camera, self.scenery = plant.state, camera, plant.scenery
        self._obstacles, self._warp = obstacles, warp_of(camera)
        self._make_room(0)
        self._lenses, self._scratch = np.zeros(1, LENS), np.zeros(1, SCRATCH)
        set_optics(self._lenses[0], camera, self._warp.margin if self._warp else (0, 0))
        size = self._lenses[0]["size"].tolist()[::-1]
        self._hits = Hits(np.zeros(size, np.float32), *np.zeros((2, *size), np.int32))
        self._pinhole = np.zeros((*size, 3), np.uint8)
        self._depths, self._colours = self._hits.depths, self._pinhole
        if self._warp:
            self._depths = np.zeros((camera.height, camera.width), np.float32)
            self._colours = np.zeros((camera.height, camera.width, 3), np.uint8)
        self._traced: _Instant | None = None
        self._shaded: _Instant | None = None

    def depth(self, view: View | Quaternion, others: Shapes = NO_SHAPES) -> Depths:
        """Each pixel's depth along the optical axis, in m: +inf for sky, -inf if unmeasured."""
        link = VIEWS[view] if isinstance(view, str) else view
        wanted = (self.state["time"], self.state["body"].tobytes(), link, others.tobytes())
        if self._traced != wanted:
            self._traced = wanted
            if self._camera.powered and not self.state["battery"]["cut_off"]:
                self._trace(link, others)
            else:
                self._hits.depths.fill(-np.inf)
                self._hits.shapes.fill(0)
            if self._warp:
                warp_depths(self._warp.places, self._hits, self._depths)
        return self._depths

    def colour(self, view: View | Quaternion, others: Shapes = NO_SHAPES) -> Colours:
        """Rows x columns x red, green and blue. It is black where the depth is -inf."""
        self.depth(view, others)
        if self._shaded != self._traced:
            looks = with_vehicles(looks_of(self.scenery, self._obstacles), len(self._others))
            scene = self._lenses, self._moved, looks, self._hits
            shade(*scene, self._scratch, self._pinhole)
            if looks.shapes["has_image"].any():
                smooth_outlines(*scene, self._pinhole.copy(), self._pinhole)
            if self._warp:
                warp_colours(self._warp.places, self._pinhole, self._colours)
            self._shaded = self._traced
        return self._colours

    def compile(self) -> None:
        """Call every entry, with those that only a world with images, or distortion, needs."""
        colours, looks = self.colour("forward"), looks_of(self.scenery, self._obstacles)
        smooth_outlines(self._lenses, self._moved, looks, self._hits, colours.copy(), colours)
        mipmaps_of([colours])
        warp_colours(places := np.zeros((1, 1, 2)), colours.copy(), colours)
        warp_depths(places, self._hits, self._depths.copy())

    def _make_room(self, count: int) -> None:
        """For the scenery's shapes where they are now, and after them so many others."""
        shapes = np.zeros(len(self.scenery.shapes) + count, SHAPE)
        self._own, self._others = np.split(shapes, [len(self.scenery.shapes)])
        self._own.view(np.uint8)[:] = self.scenery.shapes.view(np.uint8)  # faster than by fields
        self._moved = self.scenery._replace(shapes=shapes)
        self._windows = np.zeros(len(shapes), WINDOW)

    def _trace(self, link: Quaternion, others: Shapes) -> None:
        if len(others) != len(self._others):
            self._make_room(len(others))
        _move_shapes(self.scenery, world_seconds(self.state), self._own)
        self._others[:], lens = others, self._lenses[0]
        lens["position"], lens["orientation"] = optical_pose(self._camera, self.state["body"], link)
        windows = self._windows[: find_windows(self._lenses, self._moved.shapes, self._windows)]
        nearest_first = windows.take(np.argsort(windows["nearest"]))
        trace(self._lenses, self._moved, nearest_first, self._hits)
