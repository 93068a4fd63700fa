"""Reads an image file."""

import io
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from quadsim_ros.errors import InputError
from quadsim_ros.formats.file_cache import FileCache, Stamps, stamp
from quadsim_ros.formats.limits import MAX_TEXTURE_BYTES, MAX_TEXTURE_PIXELS, MAX_WORLD_PIXELS
from quadsim_ros.formats.other_formats import refuse_other_format
from quadsim_ros.formats.snapshot import carried
from quadsim_ros.formats.text import read_bytes

Pixels: TypeAlias = NDArray[np.uint8]

# Pillow reads more, but runs another program for some.
_FORMATS = ("PNG", "JPEG", "BMP", "TIFF", "GIF", "WEBP", "DDS", "PPM", "TGA")
_cache = FileCache[Pixels](lambda pixels: pixels.size // 3, MAX_WORLD_PIXELS)


def load_image(path: str) -> Pixels:
    """Rows x columns x red, green and blue, the top row first. Raises InputError.

    It is read-only, and the same object while the file is unchanged.
    """
    return carried(path, lambda file: _cache.get(file, _read_image))


def _read_image(path: str, stamps: Stamps) -> Pixels:
    stamps[path] = stamp(path)
    refuse_other_format(Path(path))
    return decode_image(read_bytes(Path(path), MAX_TEXTURE_BYTES), path)


def decode_image(
    data: bytes, name: str, to_array: Callable[[Any], NDArray[Any]] | None = None
) -> NDArray[Any]:
    """The pixels of an image file's content: by default RGB, and white where it is transparent."""
    try:
        from PIL import Image, UnidentifiedImageError
    except ImportError:
        advice = "install python3-pil with apt, or pillow with pip"
        raise InputError(f"{name}: Pillow is not installed; {advice}") from None

    too_large = f"more than the limit of {MAX_TEXTURE_PIXELS:,} pixels; scale it down"
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # of a size that our own limit refuses
            image = Image.open(io.BytesIO(data), formats=_FORMATS)
            if image.width * image.height <= MAX_TEXTURE_PIXELS:
                pixels = (to_array or _opaque_rgb)(image)
                pixels.flags.writeable = False
                return pixels
        problem = f"{image.width} x {image.height} is {too_large}"
    except InputError:
        raise
    except Image.DecompressionBombError:
        problem = f"has {too_large}"
    except UnidentifiedImageError:
        problem = f"is no image in {', '.join(_FORMATS)}" if data else "is empty"
    except Exception as error:  # each of Pillow's decoders has its own
        problem = f"the image is cut short or damaged ({error})"
    raise InputError(f"{name}: {problem}")


def _opaque_rgb(image: Any) -> Pixels:
    from PIL import Image

    if image.mode.startswith("I"):  # 16 bits of grey, which `convert` would clip
        image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
    if "A" in image.mode or "transparency" in image.info:
        white = Image.new("RGBA", image.size, "white")
        image = Image.alpha_composite(white, image.convert("RGBA"))
    return np.asarray(image.convert("RGB"))
