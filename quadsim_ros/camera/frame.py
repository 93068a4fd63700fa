"""One frame of a camera: its images with their noise, and its point cloud."""

import functools

import numpy as np
from numpy.typing import NDArray

from quadsim_ros.camera.distortion import pixel_rays
from quadsim_ros.camera.renderer import Renderer
from quadsim_ros.camera.shading import Colours
from quadsim_ros.camera.tracing import Depths
from quadsim_ros.geometry.shapes import Shapes
from quadsim_ros.maths.quaternions import Quaternion
from quadsim_ros.maths.seeding import source_code
from quadsim_ros.specs.cameras import NamedCamera

_NEAREST = 1e-3  # m; noise takes no depth behind the lens


class Frame:
    """Each part is made when it is first read, and holds until the renderer's plant moves.

    Its noise depends on the seed, the camera's name and the time in ns, and on nothing else.
    """

    def __init__(
        self,
        camera: NamedCamera,
        renderer: Renderer,
        mounting: Quaternion,
        others: Shapes,
        seed: int,
        time: int,
    ) -> None:
        self._camera, self._renderer, self._view = camera, renderer, (mounting, others)
        self._seed, self._time = seed, time

    @functools.cached_property
    def colour(self) -> Colours:
        """Rows x columns x red, green and blue. It is black where the depth is -inf."""
        clean = self._renderer.colour(*self._view)
        if not self._camera.noise:
            return clean
        noisy = clean + np.float32(self._camera.noise) * self._normal("colour", clean.shape)
        noisy[self._renderer.depth(*self._view) == -np.inf] = 0.0
        colours: Colours = np.rint(noisy).clip(0, 255).astype(np.uint8)
        return colours

    @functools.cached_property
    def depth(self) -> Depths:
        """Along the optical axis, in m: +inf for sky, -inf if unmeasured."""
        clean = self._renderer.depth(*self._view)
        if not self._camera.depth_noise:
            return clean
        is_measured = np.isfinite(clean)
        spread = np.float32(self._camera.depth_noise) * np.where(is_measured, clean, 0) ** 2
        noisy = np.maximum(clean + spread * self._normal("depth", clean.shape), _NEAREST)
        return np.where(is_measured, noisy, clean).astype(np.float32)

    @functools.cached_property
    def points(self) -> NDArray[np.float32]:
        """Rows x columns x 3, in m in the optical frame; NaN where the depth is not finite."""
        points = np.empty((*self.depth.shape, 3), np.float32)
        points[..., 2] = depth = np.where(np.isfinite(self.depth), self.depth, np.nan)
        for axis in range(2):
            points[..., axis] = pixel_rays(self._camera)[..., axis] * depth
        return points

    def _normal(self, part: str, shape: tuple[int, ...]) -> NDArray[np.float32]:
        source = source_code(f"{self._camera.name}/{part}")
        # Words of a fixed width, since NumPy runs integers of different lengths together.
        words = np.array([self._seed, source, self._time], "<u8").view("<u4")
        return np.random.default_rng(words).standard_normal(shape, np.float32)
