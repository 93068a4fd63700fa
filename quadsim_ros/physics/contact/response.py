"""Moves the body through one step without letting its envelope enter anything.

An impact bounces at the start of the step. Then impulses keep every gap from closing by more than
its width, so nothing tunnels and nothing needs pushing out, which would add energy.
"""

import math

from quadsim_ros.formats.schema import Vector
from quadsim_ros.kernel import kernel
from quadsim_ros.maths.quaternions import Quaternion, compose, from_angle_axis, to_body, to_world
from quadsim_ros.maths.vectors import (
    ZERO,
    add_scaled,
    clamp,
    dot,
    norm,
    scale,
    store,
    subtract,
    vector,
)
from quadsim_ros.physics.contact.impulses import (
    Twist,
    approach_speed,
    energy_product,
    solve_impulses,
)
from quadsim_ros.physics.contact.touchdown import note_touch
from quadsim_ros.physics.envelope import find_touches
from quadsim_ros.physics.plant import Plant
from quadsim_ros.physics.rigid_body import Motion
from quadsim_ros.physics.state import ContactState, Touches

_BOUNCES_ABOVE = 0.1  # m/s: slower impacts stick, or a body would chatter for ever
_SLOP = 1e-4  # m
_STILL = 1e-6  # m/s at the envelope's edge: slower than this, the pose is kept exactly


@kernel
def _twist_in(orientation: Quaternion, motion: Motion) -> Twist:
    return Twist(to_body(orientation, motion.velocity), motion.rates)


@kernel
def _fastest_impact(touches: Touches, twist: Twist, step: float) -> tuple[float, Vector]:
    """The speed and normal of the fastest touch that closes within this step; 0 if none does."""
    fastest, normal = 0.0, ZERO
    for index in range(touches["count"]):
        touch = touches["items"][index]
        speed = approach_speed(twist, touch)
        if speed > fastest and speed * step >= touch["gap"]:
            fastest, normal = speed, vector(touch["normal"])
    return fastest, normal


@kernel
def _survey(plant: Plant, start: Motion, free: Motion) -> tuple[float, Vector]:
    """List what the step may touch. Returns its fastest impact, with the normal in the world."""
    envelope, step = plant.model["envelope"], plant.model["step"]
    body, contact, touches = plant.state["body"], plant.state["contact"], plant.touches
    speed = math.sqrt(max(dot(start.velocity, start.velocity), dot(free.velocity, free.velocity)))
    turning = math.sqrt(max(dot(start.rates, start.rates), dot(free.rates, free.rates)))
    # Generous, since one impulse can send another part off faster than anything came in.
    margin = 3.0 * step * (speed + envelope["reach"] * turning) + 1e-6
    touches["count"] = 0
    if contact["clearance"] > margin:
        return 0.0, ZERO
    contact["clearance"] = find_touches(envelope, body, plant.shapes, margin, touches)
    impact_speed, normal = _fastest_impact(touches, _twist_in(start.orientation, free), step)
    return impact_speed, to_world(start.orientation, normal)


@kernel
def meets_something(plant: Plant, start: Motion, free: Motion) -> bool:
    """Whether the body would touch a shape on its way to `free`."""
    speed, normal = _survey(plant, start, free)
    if speed > 0.0:
        note_touch(plant, speed, normal[2])
    else:
        plant.state["contact"]["impulse_count"] = 0
    return speed > 0.0


@kernel
def bounce(plant: Plant, start: Motion) -> bool:
    """Poisson's law: the impulse that stops an impact, and a share of it again. False if none."""
    model, touches = plant.model, plant.touches
    body, step = model["body"], model["step"]
    twist = _twist_in(start.orientation, start)
    if _fastest_impact(touches, twist, step)[0] <= _BOUNCES_ABOVE:
        return False
    for index in range(touches["count"]):
        touch = touches["items"][index]
        if approach_speed(twist, touch) * step >= touch["gap"]:
            touch["gap"] = 0.0
    stopped = solve_impulses(body, touches, model["friction"], twist, 1.0 / step)
    change = Twist(subtract(stopped.velocity, twist.velocity), subtract(stopped.rates, twist.rates))
    # Beyond this share the kinetic energy would have grown.
    elastic = -2.0 * energy_product(body, twist, change) / energy_product(body, change, change)
    share = clamp(elastic, 0.0, 1.0 + model["restitution"])
    velocity = to_world(start.orientation, add_scaled(twist.velocity, change.velocity, share))
    store(plant.state["body"]["velocity"], velocity)
    store(plant.state["body"]["rates"], add_scaled(twist.rates, change.rates, share))
    plant.state["contact"]["impulse_count"] = 0
    return True


@kernel
def _recall_impulses(touches: Touches, contact: ContactState) -> None:
    for index in range(touches["count"]):
        touch = touches["items"][index]
        for earlier in range(contact["impulse_count"]):
            if contact["impulses"][earlier]["key"] == touch["key"]:
                store(touch["impulse"], vector(contact["impulses"][earlier]["impulse"]))


@kernel
def _remember_impulses(touches: Touches, contact: ContactState) -> None:
    contact["impulse_count"] = 0
    for index in range(touches["count"]):
        touch = touches["items"][index]
        if norm(vector(touch["impulse"])) > 0.0:
            kept = contact["impulses"][contact["impulse_count"]]
            kept["key"] = touch["key"]
            store(kept["impulse"], vector(touch["impulse"]))
            contact["impulse_count"] += 1


@kernel
def _safe_share(touches: Touches, twist: Twist, step: float) -> float:
    """1, unless the impulses have not settled; then slowing down is always a way out."""
    share = 1.0
    for index in range(touches["count"]):
        touch = touches["items"][index]
        room, travel = max(touch["gap"] + _SLOP, 1e-3 * _SLOP), approach_speed(twist, touch) * step
        if travel > room:
            share = min(share, room / travel)
    return share


@kernel
def constrain(plant: Plant, start: Motion, free: Motion) -> Motion:
    """Where the body ends this step, held back by its touches from ending at `free`."""
    model, touches = plant.model, plant.touches
    body, step = model["body"], model["step"]
    _recall_impulses(touches, plant.state["contact"])
    twist = _twist_in(start.orientation, free)
    velocity_body, rates = solve_impulses(body, touches, model["friction"], twist, 1.0 / step)
    _remember_impulses(touches, plant.state["contact"])
    share = _safe_share(touches, Twist(velocity_body, rates), step)
    velocity_body, rates = scale(velocity_body, share), scale(rates, share)
    if norm(velocity_body) + model["envelope"]["reach"] * norm(rates) < _STILL:
        return Motion(start.position, ZERO, start.orientation, ZERO)
    velocity = to_world(start.orientation, velocity_body)
    turned = compose(start.orientation, from_angle_axis(scale(rates, step)))
    return Motion(add_scaled(start.position, velocity, step), velocity, turned, rates)
