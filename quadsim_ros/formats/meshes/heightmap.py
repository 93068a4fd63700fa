"""An image as terrain, as Gazebo takes a heightmap."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from quadsim_ros.formats.image_file import decode_image
from quadsim_ros.formats.meshes.source import Instance, Source, Surface

HEIGHTMAP = "#heightmap"  # after an image's path


def read_heightmap(source: Source) -> list[Instance]:
    """A square of 1 m about the origin, with the image's top toward +y.

    Black is at z = 0, and the brightest pixel at 1 m.
    """

    def heights_of(image: Any) -> NDArray[Any]:
        source.check_triangles(2 * (image.width - 1) * (image.height - 1))
        return np.asarray(image if image.mode.startswith("I") else image.convert("L"), float)

    heights = decode_image(source.read(), str(source.path), heights_of)[::-1]
    rows, columns = heights.shape
    uv = np.dstack(np.meshgrid(np.linspace(0, 1, columns), np.linspace(0, 1, rows))).reshape(-1, 2)
    vertices = np.column_stack([uv - 0.5, heights.ravel() / (heights.max() or 1.0)])
    first = np.arange(heights.size, dtype=np.int32).reshape(rows, columns)[:-1, :-1].reshape(-1, 1)
    faces = (first + np.array([0, 1, columns + 1, 0, columns + 1, columns], np.int32)).reshape(
        -1, 3
    )
    return [Instance(Surface(vertices=vertices, faces=faces, uv=uv))]
