"""A pattern for feature trackers: layers of square cells, each cell a random shade.

Cells have corners at every distance, a hash of their place never repeats, and their average over
a pixel has a closed form, so that they do not shimmer.

This is most of the camera's work. It is done for a strip of pixels at a time, without branches
and with 32-bit integers, so that the compiler uses vector instructions.
"""

import math
from typing import Annotated, Any, TypeAlias

import numpy as np

from quadsim_ros.kernel import Record, kernel, layout

Pair: TypeAlias = tuple[float, float]

STRIP_LENGTH = 32
_PAIRS, _VALUES = ("f8", (2, STRIP_LENGTH)), ("f8", (STRIP_LENGTH,))
# Each pixel's middle and two sides on its surface; and the results, which are both about 0.
STRIP = layout(place=_PAIRS, per_column=_PAIRS, per_row=_PAIRS, lightness=_VALUES, tint=_VALUES)
Strip: TypeAlias = Annotated[Record, STRIP]

_LAYERS = 7
_COARSEST = 64.0  # m; with a quarter of that in each next layer, the finest is 16 mm
# Each layer is also turned, so that no two share an edge.
_COSINE, _SINE = 4.0 * math.cos(0.6), 4.0 * math.sin(0.6)
_BLUR = 1.25  # pixels
_FARTHEST = 2e9  # cells that 32 bits count


@kernel
def set_pixel(strip: Strip, pixel: int, place: Pair, per_column: Pair, per_row: Pair) -> None:
    """Store a pixel's middle and its two sides, in m along the two axes of its surface."""
    for axis in range(2):
        # The offset keeps the origin, where flights start, from being a corner of every layer.
        strip["place"][axis, pixel] = place[axis] / _COARSEST + 0.37
        strip["per_column"][axis, pixel] = per_column[axis] * (_BLUR / _COARSEST)
        strip["per_row"][axis, pixel] = per_row[axis] * (_BLUR / _COARSEST)


@kernel
def leave_plain(strip: Strip, pixel: int) -> None:
    """Give a pixel no pattern, by making it larger than the coarsest cell."""
    set_pixel(strip, pixel, (0.0, 0.0), (_COARSEST, 0.0), (0.0, _COARSEST))


@kernel
def _stirred(bits: Any, factor: int) -> Any:
    word = np.uint32(bits)
    return np.uint32(np.uint32(word ^ (word >> np.uint32(15))) * np.uint32(factor))


@kernel
def _shade(column_key: Any, row: Any) -> float:
    """From -0.5 to 0.5."""
    bits = _stirred(_stirred(column_key + row, 0x2C1B3C6D), 0x297A2D39)
    return float(np.int32(bits)) * 0.5**32


@kernel
def _along_column(layer: int, column: Any, row: Any, share: float) -> float:
    key = np.int32(_stirred(_stirred(column + layer * 0x1234567, 0x6C8E9CF5), 0x4F1BBCDD))
    shade = _shade(key, row)
    return shade + share * (_shade(key, row + 1) - shade)


@kernel
def _span(strip: Strip, axis: int, pixel: int) -> tuple[float, Any, float]:
    """A pixel's width in cells, the cell in which it begins, and its share that is in the next."""
    width = abs(strip["per_column"][axis, pixel]) + abs(strip["per_row"][axis, pixel])
    # A surface seen edge-on has no finite width, and these comparisons also catch NaN.
    width = width + 1e-12 if width < 1.0 else 1.0
    start = strip["place"][axis, pixel] - 0.5 * width
    start = start if abs(start) < _FARTHEST else 0.0
    cell = np.floor(start)
    return width, np.int32(cell), max(start + width - cell - 1.0, 0.0) / width


@kernel
def _add_layer(strip: Strip, layer: int) -> bool:
    """False if its cells are too small for every pixel."""
    weight, sign, showing = 1.0 if layer > 1 else 0.4, -1.0 if layer & 1 else 1.0, 0
    for pixel in range(STRIP_LENGTH):
        width, column, across = _span(strip, 0, pixel)
        height, row, up = _span(strip, 1, pixel)
        left = _along_column(layer, column, row, up)
        average = left + across * (_along_column(layer, column + 1, row, up) - left)
        # A layer fades out as its cells shrink from two pixels to one.
        strength = min(2.0 - 2.0 * max(width, height), 1.0)
        strip["lightness"][pixel] += weight * strength * average
        strip["tint"][pixel] += sign * strength * average
        showing += strength > 0.0
    return showing > 0


@kernel
def _into_next_layer(pairs: Any) -> None:
    for pixel in range(STRIP_LENGTH):
        x, y = pairs[0, pixel], pairs[1, pixel]
        pairs[0, pixel], pairs[1, pixel] = _COSINE * x - _SINE * y, _SINE * x + _COSINE * y


@kernel
def fill_pattern(strip: Strip) -> None:
    """Find each pixel's lightness and tint. This uses up what `set_pixel` stored."""
    for pixel in range(STRIP_LENGTH):
        strip["lightness"][pixel] = strip["tint"][pixel] = 0.0
    for layer in range(_LAYERS):
        if not _add_layer(strip, layer):
            return
        _into_next_layer(strip["place"])
        _into_next_layer(strip["per_column"])
        _into_next_layer(strip["per_row"])
