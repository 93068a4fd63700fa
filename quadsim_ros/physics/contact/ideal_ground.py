"""The ground of a vehicle without feet: it rests at z = 0 until its thrust exceeds its weight."""

from quadsim_ros.formats.schema import Vector
from quadsim_ros.kernel import Record, kernel
from quadsim_ros.maths.quaternions import quaternion, to_world
from quadsim_ros.maths.vectors import ZERO, norm
from quadsim_ros.physics.contact.touchdown import note_touch
from quadsim_ros.physics.rigid_body import Motion


@kernel
def lifts_off(body: Record, force_body: Vector) -> bool:
    lift = to_world(quaternion(body["orientation"]), force_body)[2]
    return bool(lift > body["mass"] * body["gravity"])


@kernel
def stop_at_ground(plant: Record, motion: Motion) -> Motion:
    position, velocity, orientation, _ = motion
    if position[2] >= 0.0:
        return motion
    note_touch(plant, norm(velocity), 1.0)
    return (position[0], position[1], 0.0), ZERO, orientation, ZERO
