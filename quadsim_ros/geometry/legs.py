"""The motion of an obstacle: legs of constant acceleration, one after another in time."""

import math
from typing import Annotated, NamedTuple, TypeAlias

from quadsim_ros.formats.schema import Vector
from quadsim_ros.kernel import Records, kernel, layout
from quadsim_ros.maths.vectors import VECTOR, ZERO, add_scaled, vector

# Times are in s, and the rest is as at `since`. After a last leg that ends, the first comes again.
LEG = layout(since="f8", until="f8", position=VECTOR, velocity=VECTOR, acceleration=VECTOR)
Legs: TypeAlias = Annotated[Records, LEG]


class Translation(NamedTuple):
    """Of an obstacle's `position`, in the world."""

    position: Vector  # m
    velocity: Vector  # m/s


@kernel
def translation_at(legs: Legs, seconds: float) -> Translation:
    """Where one obstacle's legs have taken it at a time of the world."""
    low, high, begin = 0, len(legs) - 1, legs[0]["since"]
    if seconds < begin:
        return Translation(vector(legs[0]["position"]), ZERO)
    if legs[high]["until"] < math.inf:
        seconds = begin + (seconds - begin) % (legs[high]["until"] - begin)
    while low < high:
        middle = (low + high) // 2
        if seconds < legs[middle]["until"]:
            high = middle
        else:
            low = middle + 1
    leg = legs[low]
    span, first, change = seconds - leg["since"], vector(leg["velocity"]), leg["acceleration"]
    mean = add_scaled(first, vector(change), 0.5 * span)
    position = add_scaled(vector(leg["position"]), mean, span)
    return Translation(position, add_scaled(first, vector(change), span))
