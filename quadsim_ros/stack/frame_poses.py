"""The pose in the body frame of each frame that is fixed to it."""

from quadsim_ros.formats.schema import Vector
from quadsim_ros.maths.quaternions import IDENTITY, Quaternion, compose, to_world
from quadsim_ros.maths.vectors import ZERO, add
from quadsim_ros.specs.camera import View
from quadsim_ros.specs.vehicle import Vehicle
from quadsim_ros.stack.frames import fixed_frames


def poses_in_body(vehicle: Vehicle, view: View) -> dict[str, tuple[Vector, Quaternion]]:
    """Positions in m and orientations, by the frames' names without a namespace."""
    poses = {"base_link": (ZERO, IDENTITY)}
    for frame in fixed_frames(vehicle, "", view):
        if frame.parent in poses:  # or else it hangs from a joint
            place, turn = poses[frame.parent]
            place = add(place, to_world(turn, frame.position))
            poses[frame.name] = place, compose(turn, frame.orientation)
    return poses
