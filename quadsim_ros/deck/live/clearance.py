"""Finds propellers that would strike each other, which the model does not notice."""

import itertools
import math

import numpy as np

from quadsim_ros.specs.rotor import Rotor
from quadsim_ros.specs.vehicle import Vehicle

_THICKNESS = 0.05  # of the diameter: discs that lie further apart pass over each other


def overlap_warning(vehicle: Vehicle) -> str:
    """A warning about the two propellers that overlap most; empty if none do."""
    pairs = itertools.combinations(enumerate(vehicle.rotors), 2)
    overlaps = [(_overlap(one, other), i, j) for (i, one), (j, other) in pairs]
    depth, first, second = max(overlaps, key=lambda each: round(each[0], 9), default=(0.0, 0, 0))
    if depth < 1e-6:
        return ""
    gap = (vehicle.rotors[first].diameter + vehicle.rotors[second].diameter) / 2 - depth
    return (
        f"The propellers of rotors {first} and {second} overlap by {depth * 1000:.3g} mm, which "
        f"the model ignores. A diameter of up to {math.floor(gap * 1000 + 1e-6) / 1000:g} m fits."
    )


def _overlap(one: Rotor, other: Rotor) -> float:
    """How far two discs overlap, in m, in the plane between them."""
    axis = one.direction + math.copysign(1, one.direction @ other.direction) * other.direction
    axis /= np.linalg.norm(axis)
    offset = np.subtract(other.position, one.position)
    touching = (one.diameter + other.diameter) / 2
    above = offset @ axis
    beside = float(np.linalg.norm(offset - above * axis))
    # A coaxial pair, or discs at two heights, are meant to overlap as seen from above.
    is_coaxial = beside < _THICKNESS * touching and abs(above) >= beside
    return 0.0 if is_coaxial or abs(above) > _THICKNESS * touching else touching - beside
