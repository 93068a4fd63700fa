"""Reads an image file."""

import functools

import numpy as np
from numpy.typing import NDArray


@functools.cache
def load_image(path: str) -> NDArray[np.uint8]:
    """Rows x columns x red, green and blue, the top row first."""
    from PIL import Image

    with Image.open(path) as image:
        return np.asarray(image.convert("RGB"))
