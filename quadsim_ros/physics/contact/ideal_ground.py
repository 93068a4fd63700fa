"""The ground of a vehicle without feet: it rests at z = 0 until its thrust exceeds its weight."""

from quadsim_ros.formats.schema import Vector
from quadsim_ros.kernel import kernel
from quadsim_ros.maths.vectors import ZERO, norm
from quadsim_ros.physics.contact.touchdown import note_touch
from quadsim_ros.physics.model import BodyModel
from quadsim_ros.physics.plant import Plant
from quadsim_ros.physics.rigid_body import Motion


@kernel
def lifts_off(body: BodyModel, force: Vector) -> bool:
    """Whether a force in the world frame exceeds the weight."""
    return bool(force[2] > body["mass"] * body["gravity"])


@kernel
def stop_at_ground(plant: Plant, motion: Motion) -> Motion:
    """The motion as it is; or, below the ground, at rest on it."""
    position, velocity, orientation, _ = motion
    if position[2] >= 0.0:
        return motion
    note_touch(plant, norm(velocity), 1.0)
    return Motion((position[0], position[1], 0.0), ZERO, orientation, ZERO)
