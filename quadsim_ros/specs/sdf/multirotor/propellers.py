"""What each source of rotors gives, and what they share."""

import re
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from quadsim_ros.specs.sdf.elements import Element
from quadsim_ros.specs.sdf.scene import Joint, Link

GRAVITY = 9.81  # m/s^2
ASSUMED_LAG = 0.03  # s
KM_PER_DIAMETER = 0.063  # 0.016 m for a ten-inch propeller


@dataclass(eq=False)
class Propeller:
    """One rotor, in the file's frame. It pushes at its link's centre of mass, as in Gazebo."""

    link: Link
    source: Element  # to blame for a wrong value
    axis: NDArray[np.float64]  # the unit vector of its thrust
    is_ccw: bool
    keys: dict[str, float] = field(default_factory=dict)  # of a rotor in a vehicle file
    aerodynamics: dict[str, float] = field(default_factory=dict)  # likewise


def can_spin(joint: Joint) -> bool:
    """Whether it can make a whole turn."""
    return joint.kind in ("continuous", "revolute") and joint.travel > 7


def swept_diameter(link: Link, axis: NDArray[np.float64]) -> float:
    """The widest of a link's collision shapes across the axis, in m; 0 without any."""
    widths = [
        float(np.max(np.abs(shape.geometry.size) * (np.abs(axis @ shape.pose[:3, :3]) < 0.5)))
        for shape in link.collisions
    ]
    return max(widths, default=0.0)


def in_numbered_order(links: list[Link]) -> list[Link]:
    """By the numbers in their names if those tell them apart, and else as they are."""
    numbers = {link: tuple(map(int, re.findall(r"\d{1,9}", link.name))) for link in links}
    is_numbered = len(set(numbers.values())) == len(links)
    return sorted(links, key=numbers.__getitem__) if is_numbered else links
