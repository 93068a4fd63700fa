"""The points on which a model's collision shapes stand."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from quadsim_ros.errors import InputError
from quadsim_ros.formats.mesh_file import load_mesh
from quadsim_ros.formats.notices import listed, summary_of
from quadsim_ros.formats.schema import Vector
from quadsim_ros.specs.sdf.multirotor.assembly import Assembly
from quadsim_ros.specs.sdf.multirotor.meshes import mesh_path
from quadsim_ros.specs.sdf.outlines import CORNERS, PRIMITIVES, RIM, mesh_pose, outline
from quadsim_ros.specs.sdf.poses import Pose, as_vector
from quadsim_ros.specs.sdf.scene import Geometry, Shape

# Between the axes and the diagonals, along which the corners of most undercarriages tie.
_OUTWARD = RIM[1::2, :2].T
_BANDS = (0.01, 0.05, 0.2)  # of the depth, above the lowest point, in which feet are sought


def find_feet(assembly: Assembly, shapes: list[Shape], to_body: Pose, arm: float) -> list[Vector]:
    """Up to eight level points in the body frame: the outline of the shapes' underside.

    `arm` is the rotors' distance in m, which sizes feet for a shape that would roll or tip.
    """
    clouds, unread = [np.zeros((1, 3))], []
    for shape in shapes:
        try:
            clouds.append(_points(shape.geometry, to_body @ shape.pose))
        except InputError as error:
            unread.append(str(error))
    if unread:
        assembly.ignored.append(f"a collision shape ({summary_of(unread)})")
    points = np.concatenate(clouds)
    floor = float(points[:, 2].min())
    if floor > -1e-4:
        assembly.assumed.append("no feet, as no collision shape lies below the centre of mass")
        return []
    for band in _BANDS:
        corners = _corners(points[points[:, 2] <= floor * (1 - band), :2])
        if _surround_centre(corners, 0.05 * arm):
            break
    else:
        corners = CORNERS[::2, :2] * arm
        names = listed(shape.name or shape.geometry.kind for shape in shapes)
        assembly.assumed.append(f"four feet, as it would not stand level on {names}")
    return [as_vector(np.append(corner, floor)) for corner in corners]


def _points(geometry: Geometry, pose: Pose) -> Any:
    """Points of a shape at this pose, among which are its lowest."""
    if geometry.mesh:
        if not (path := mesh_path(geometry)):
            raise InputError(geometry.mesh.problem)
        points = np.concatenate([part.vertices for part in load_mesh(path).parts]) * geometry.scale
        pose = mesh_pose(pose, geometry, path)
    elif geometry.kind in PRIMITIVES:
        points = outline(geometry.kind, geometry.size, -pose[2, :3])
    elif geometry.kind == "empty":
        points = np.zeros((0, 3))
    else:
        raise geometry.element.error("this kind is not read")
    return points @ pose[:3, :3].T + pose[:3, 3]


def _corners(points: NDArray[np.float64]) -> NDArray[np.float64]:
    """The outermost in eight directions. Those that lie close together are one foot."""
    outermost = points[np.argmax(points @ _OUTWARD, axis=0)]
    near = np.linalg.norm(outermost[:, None] - outermost, axis=2) <= 0.1 * np.ptp(points, 0).max()
    feet = np.argmax(near, axis=1)
    return np.array([outermost[feet == foot].mean(axis=0) for foot in np.unique(feet)])


def _surround_centre(corners: NDArray[np.float64], margin: float) -> bool:
    """Whether the origin lies this far inside each edge. The corners run anticlockwise."""
    edges = np.roll(corners, -1, axis=0) - corners
    areas = corners[:, 0] * edges[:, 1] - corners[:, 1] * edges[:, 0]
    return len(corners) >= 3 and bool(np.all(areas > margin * np.linalg.norm(edges, axis=1)))
