"""Finds what a step may touch, and which of those touches close within it."""

import math

from quadsim_ros.kernel import kernel
from quadsim_ros.maths.quaternions import Quaternion, to_body, to_world
from quadsim_ros.maths.vectors import ZERO, add, dot, scale, subtract, vector
from quadsim_ros.physics.contact.impulses import Twist, approach_speed
from quadsim_ros.physics.contact.touchdown import (
    LEVEL_ENOUGH,
    Hit,
    note_bump,
    note_crush,
    note_touch,
    stay_against,
)
from quadsim_ros.physics.envelope import find_touches
from quadsim_ros.physics.plant import Plant
from quadsim_ros.physics.rigid_body import Motion
from quadsim_ros.physics.state import Touch, Touches
from quadsim_ros.physics.touches import SLOP

_CRUSHED = 0.05  # of the envelope's reach
_OPPOSED = -0.1  # the cosine between two normals
_AGAINST = 10.0 * SLOP  # m


@kernel
def twist_in(orientation: Quaternion, motion: Motion) -> Twist:
    """The motion's velocity and rates, in the frame of a body with that orientation."""
    return Twist(to_body(orientation, motion.velocity), motion.rates)


@kernel
def fastest_impact(touches: Touches, twist: Twist, step: float) -> tuple[float, int]:
    """The speed and index of the fastest touch that closes within this step; 0 if none does."""
    fastest, found = 0.0, 0
    for index in range(touches["count"]):
        touch = touches["items"][index]
        speed = approach_speed(twist, touch)
        if speed > fastest and speed * step >= touch["gap"]:
            fastest, found = speed, index
    return fastest, found


@kernel
def _hit(start: Motion, touch: Touch, speed: float) -> Hit:
    point = add(start.position, to_world(start.orientation, vector(touch["lever"])))
    return Hit(speed, touch["upward"], touch["shape"], point)


@kernel
def _is_trapped(plant: Plant, touch: Touch) -> bool:
    """Whether a surface that moves otherwise keeps the vehicle from giving way to this touch."""
    if plant.state["body"]["position"][2] == 0.0 and touch["upward"] < _OPPOSED:
        return True  # by the ideal ground, which is not among the touches
    for index in range(plant.touches["count"]):
        other = plant.touches["items"][index]
        is_opposed = dot(vector(other["normal"]), vector(touch["normal"])) < _OPPOSED
        moves_alike = vector(other["surface_velocity"]) == vector(touch["surface_velocity"])
        if other["gap"] < _AGAINST and is_opposed and not moves_alike:
            return True
    return False


@kernel
def _let_crushers_pass(plant: Plant, start: Motion) -> None:
    """Nothing stops an obstacle. One that has trapped the vehicle wrecks it, and passes through."""
    touches, too_deep = plant.touches, -_CRUSHED * plant.model["envelope"]["reach"]
    for index in range(touches["count"]):
        touch = touches["items"][index]
        is_moving = vector(touch["surface_velocity"]) != ZERO
        if touch["gap"] < too_deep and is_moving and _is_trapped(plant, touch):
            note_crush(plant, _hit(start, touch, 0.0))
            for other in range(touches["count"]):
                if touches["items"][other]["shape"] == touch["shape"]:
                    touches["items"][other]["gap"] = math.inf


@kernel
def _watch_sides(plant: Plant, start: Motion, twist: Twist) -> None:
    """Apart from the fastest touch, which for a vehicle that stands is mostly what it stands on."""
    touches, fastest, found, is_near = plant.touches, 0.0, 0, False
    for index in range(touches["count"]):
        touch = touches["items"][index]
        if touch["upward"] <= LEVEL_ENOUGH:
            speed, is_near = approach_speed(twist, touch), is_near or touch["gap"] < _AGAINST
            if speed > fastest and speed * plant.model["step"] >= touch["gap"]:
                fastest, found = speed, index
    if fastest > 0.0:
        note_bump(plant, _hit(start, touches["items"][found], fastest))
    elif is_near:
        stay_against(plant)


@kernel
def _dips_in(touches: Touches, start: Motion, free: Motion, step: float) -> bool:
    """Whether a step that ends moving away, as under a stiff force, still ends inside a shape."""
    mean = scale(subtract(free.position, start.position), 1.0 / step)
    twist = Twist(to_body(start.orientation, mean), free.rates)
    for index in range(touches["count"]):
        touch = touches["items"][index]
        if approach_speed(twist, touch) * step > max(touch["gap"] + SLOP, 1e-3 * SLOP):
            return True
    return False


@kernel
def meets_something(plant: Plant, start: Motion, free: Motion) -> bool:
    """Whether the body would touch a shape on its way to `free`. Lists what it may touch."""
    contact, touches, step = plant.state["contact"], plant.touches, plant.model["step"]
    speed = math.sqrt(max(dot(start.velocity, start.velocity), dot(free.velocity, free.velocity)))
    turning = math.sqrt(max(dot(start.rates, start.rates), dot(free.rates, free.rates)))
    closing = speed + plant.model["envelope"]["reach"] * turning + plant.scenery.top_speed
    # Generous, since one impulse can send another part off faster than anything came in.
    margin = 3.0 * step * closing + 1e-6
    touches["count"] = 0
    if contact["clearance"] <= margin:
        contact["clearance"] = find_touches(plant, margin, False)
        if plant.scenery.top_speed > 0.0:
            _let_crushers_pass(plant, start)
        twist = twist_in(start.orientation, free)
        impact_speed, index = fastest_impact(touches, twist, step)
        if impact_speed > 0.0:
            note_touch(plant, _hit(start, touches["items"][index], impact_speed))
            _watch_sides(plant, start, twist)
            return True
        if _dips_in(touches, start, free, step):
            return True
    contact["impulse_count"] = 0
    return False
