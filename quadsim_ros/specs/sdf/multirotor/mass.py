"""The mass and inertia of links, and their sum."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from quadsim_ros.specs.sdf.elements import Element, is_true
from quadsim_ros.specs.sdf.poses import Pose, read_pose
from quadsim_ros.specs.sdf.scene import Link, Shape

_WATER = 1000.0  # kg/m^3, SDF's default density
_LARGEST = 1e12  # of a mass or a moment, so that sums stay finite
# The share of its box that a solid fills, and the variance along each axis over the extent squared.
_SOLIDS = {
    "box": (1.0, (1 / 12, 1 / 12, 1 / 12)),
    "cylinder": (math.pi / 4, (1 / 16, 1 / 16, 1 / 12)),
    "sphere": (math.pi / 6, (1 / 20, 1 / 20, 1 / 20)),
    "ellipsoid": (math.pi / 6, (1 / 20, 1 / 20, 1 / 20)),
}


@dataclass(frozen=True)
class Body:
    """A mass in kg, its centre in m, and its inertia about that in kg m^2; in the file's frame."""

    mass: float
    centre: NDArray[np.float64]
    tensor: NDArray[np.float64]


def combined(bodies: Sequence[Body]) -> Body:
    """The bodies as one, by the theorem of parallel axes."""
    mass = sum(body.mass for body in bodies)
    centre = sum((body.mass * body.centre for body in bodies), np.zeros(3)) / (mass or 1.0)
    tensor = np.zeros((3, 3))
    for body in bodies:
        arm = body.centre - centre
        tensor += body.tensor + body.mass * (arm @ arm * np.eye(3) - np.outer(arm, arm))
    return Body(mass, centre, tensor)


def body_of(link: Link) -> Body:
    """A link's <inertial>. What it leaves out is as in Gazebo: 1 kg, and 1 kg m^2."""
    inertial = link.element.find("inertial")
    if inertial is None:
        return _placed(1.0, np.eye(3), link.pose)
    if is_true(inertial.get("auto")):
        return _from_collisions(link, inertial)
    xx, yy, zz = (_amount(inertial, f"inertia/i{axes}", 1.0) for axes in ("xx", "yy", "zz"))
    xy, xz, yz = (_amount(inertial, f"inertia/i{axes}", 0.0, True) for axes in ("xy", "xz", "yz"))
    tensor = np.array([[xx, xy, xz], [xy, yy, yz], [xz, yz, zz]])
    pose = link.pose @ read_pose(inertial.find("pose"))
    return _placed(_amount(inertial, "mass", 1.0), tensor, pose)


def _amount(element: Element, path: str, default: float, signed: bool = False) -> float:
    value, least = element.number(path, default), -_LARGEST * signed + 0.0
    if not least <= value <= _LARGEST:
        problem = f"{value:g} is out of range; allowed: {least:g} to {_LARGEST:g}"
        raise (element.find(path) or element).error(problem)
    return value


def _placed(mass: float, tensor: NDArray[np.float64], pose: Pose) -> Body:
    return Body(mass, pose[:3, 3], pose[:3, :3] @ tensor @ pose[:3, :3].T)


def _from_collisions(link: Link, inertial: Element) -> Body:
    density = _amount(inertial, "density", _WATER)
    body = combined([_solid(shape, density) for shape in link.collisions])
    if not body.mass:
        raise inertial.error('auto="true" needs a <collision> with a volume')
    mass = _amount(inertial, "mass", body.mass)
    return Body(mass, body.centre, body.tensor * mass / body.mass)


def _solid(shape: Shape, density: float) -> Body:
    kind, size = shape.geometry.kind, np.abs(shape.geometry.size)
    if kind not in _SOLIDS:
        raise shape.geometry.element.error(
            f'<inertial auto="true"> is worked out only for a {", ".join(_SOLIDS)}; '
            "write the values in with: gz sdf --print --expand-auto-inertials"
        )
    share, variances = _SOLIDS[kind]
    mass = _amount(shape.element, "density", density) * share * float(size.prod())
    spread = mass * size**2 * variances
    return _placed(mass, np.diag(spread.sum() - spread), shape.pose)
