"""The ground of a vehicle without feet: it rests at z = 0 until its thrust exceeds its weight."""

from quadsim_ros.formats.schema import Vector
from quadsim_ros.kernel import kernel
from quadsim_ros.maths.vectors import ZERO, norm, store, vector
from quadsim_ros.physics.contact.touchdown import Hit, note_touch
from quadsim_ros.physics.envelope import add_ground_touch
from quadsim_ros.physics.model import BodyModel
from quadsim_ros.physics.plant import Plant
from quadsim_ros.physics.rigid_body import Motion

_RISING = 1e-6  # m/s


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
    on_ground = (position[0], position[1], 0.0)
    note_touch(plant, Hit(norm(velocity), 1.0, 0, on_ground))
    return Motion(on_ground, ZERO, orientation, ZERO)


@kernel
def brace(plant: Plant) -> None:
    """Let the touches shove a vehicle that rests here, but neither turn nor sink it."""
    add_ground_touch(plant)
    for index in range(plant.touches["count"]):
        store(plant.touches["items"][index]["lever"], vector(plant.state["rigid_body"]["centre"]))


@kernel
def slide_on_ground(motion: Motion) -> Motion:
    """The motion of a shoved vehicle: exactly along the ground, unless it is lifted."""
    (x, y, _), (east, north, up), orientation, rates = motion
    return motion if up > _RISING else Motion((x, y, 0.0), (east, north, 0.0), orientation, rates)
