"""Images at halving sizes, and their average over the part that a pixel covers."""

import math
from collections.abc import Sequence
from typing import Annotated, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from quadsim_ros.camera.pattern import Pair
from quadsim_ros.formats.schema import Vector
from quadsim_ros.kernel import Record, Records, entry, kernel, layout
from quadsim_ros.maths.vectors import ZERO, add_scaled, clamp

LEVEL = layout(first="i8", width="i8", height="i8")  # `first` is a row of the texels
Level: TypeAlias = Annotated[Record, LEVEL]
Levels: TypeAlias = Annotated[Records, LEVEL]
Texels: TypeAlias = NDArray[np.uint8]  # n x red, green, blue; an image's bottom row is first
Repeats: TypeAlias = tuple[bool, bool]  # along u and v; or else the last texel goes on

_MOST_SAMPLES = 6  # along a pixel that lies at a slant
# Of the image's side. From 512 texels on that is bilinear, and a small marker keeps sharp cells.
_LEAST_BLUR = 1 / 512


class Mipmaps(NamedTuple):
    """Each image has a run of `levels`, from its full size down to one texel."""

    levels: Levels
    texels: Texels


class Footprint(NamedTuple):
    """A pixel's middle and its two sides on an image, which spans u and v from 0 to 1."""

    place: Pair
    per_column: Pair
    per_row: Pair
    repeats: Repeats


def mipmaps_of(images: Sequence[NDArray[np.uint8]]) -> tuple[Mipmaps, list[int]]:
    """Also each image's first level. An image is rows x columns x 3, with the top row first."""
    rows: list[tuple[int, int, int]] = []
    firsts, count = [], 0
    for image in images:
        firsts.append(len(rows))
        for halvings in range(max(image.shape[:2]).bit_length()):
            height, width = (max(side >> halvings, 1) for side in image.shape[:2])
            rows.append((count, width, height))
            count += width * height
    mipmaps = Mipmaps(np.array(rows, LEVEL), np.empty((count, 3), np.uint8))
    for image, first in zip(images, firsts, strict=True):
        start, width, height = rows[first]
        mipmaps.texels[start : start + width * height].reshape(image.shape)[:] = image[::-1]
        _fill_smaller_levels(mipmaps, first)
    return mipmaps, firsts


@kernel
def _covered(middle: float, width: float, count: int, repeats: bool) -> Pair:
    """Where a width of at most 1 begins and ends, in texels."""
    middle = middle - np.floor(middle) if repeats else middle
    middle = min(middle, 1.0) if middle > 0.0 else 0.0  # also for NaN
    return (middle - 0.5 * width) * count, (middle + 0.5 * width) * count


@kernel
def _within(index: int, count: int, repeats: bool) -> int:
    if index < 0:
        return index + count if repeats else 0
    if index >= count:
        return index - count if repeats else count - 1
    return index


@kernel
def _average(texels: Texels, level: Level, place: Pair, size: Pair, repeats: Repeats) -> Vector:
    """Over a rectangle, in which each texel counts by its area."""
    columns, rows, total = level["width"], level["height"], ZERO
    left, right = _covered(place[0], size[0], columns, repeats[0])
    bottom, top = _covered(place[1], size[1], rows, repeats[1])
    per_area = 1.0 / ((right - left) * (top - bottom))
    for row in range(math.floor(bottom), math.ceil(top)):
        first = level["first"] + _within(row, rows, repeats[1]) * columns
        share = (min(top, row + 1.0) - max(bottom, float(row))) * per_area
        for column in range(math.floor(left), math.ceil(right)):
            at = first + _within(column, columns, repeats[0])
            colour = float(texels[at, 0]), float(texels[at, 1]), float(texels[at, 2])
            width = min(right, column + 1.0) - max(left, float(column))
            total = add_scaled(total, colour, share * width)
    return total


@entry
def _fill_smaller_levels(mipmaps: Mipmaps, index: int) -> None:
    while mipmaps.levels[index]["width"] * mipmaps.levels[index]["height"] > 1:
        larger, level = mipmaps.levels[index], mipmaps.levels[index + 1]
        size = 1.0 / level["width"], 1.0 / level["height"]
        for row in range(level["height"]):
            for column in range(level["width"]):
                place = (column + 0.5) * size[0], (row + 0.5) * size[1]
                colour = _average(mipmaps.texels, larger, place, size, (False, False))
                at = level["first"] + row * level["width"] + column
                for channel in range(3):
                    # To the even one, since halves are common here, and would add up.
                    mipmaps.texels[at, channel] = round(colour[channel])
        index += 1


@kernel
def _length(side: Pair, level: Level) -> float:
    """In texels."""
    return math.sqrt((side[0] * level["width"]) ** 2 + (side[1] * level["height"]) ** 2)


@kernel
def _blur(first: float, second: float, count: int) -> float:
    """The width along u or v of a sample with these two sides."""
    width = math.sqrt(first * first + second * second)
    # A surface seen edge-on has no finite width, and this comparison also catches NaN.
    return max(width, min(_LEAST_BLUR, 1.0 / count)) if width < 1.0 else 1.0


@kernel
def filtered(mipmaps: Mipmaps, index: int, footprint: Footprint) -> Vector:
    """The colour, from 0 to 255, of the image whose first level that is."""
    whole, long, short = mipmaps.levels[index], footprint.per_column, footprint.per_row
    if _length(long, whole) < _length(short, whole):
        long, short = short, long
    slant = _length(long, whole) / max(_length(short, whole), 1.0)
    samples = int(clamp(slant + 0.5, 1.0, float(_MOST_SAMPLES))) if slant < math.inf else 1
    step = long[0] / samples, long[1] / samples
    size = _blur(step[0], short[0], whole["width"]), _blur(step[1], short[1], whole["height"])
    level = whole
    while max(size[0] * level["width"], size[1] * level["height"]) > 2.5:
        index += 1
        level = mipmaps.levels[index]
    total = ZERO
    for sample in range(samples):
        along = sample - 0.5 * (samples - 1)
        place = footprint.place[0] + along * step[0], footprint.place[1] + along * step[1]
        colour = _average(mipmaps.texels, level, place, size, footprint.repeats)
        total = add_scaled(total, colour, 1.0 / samples)
    return total
