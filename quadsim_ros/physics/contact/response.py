"""Moves the body through one step without letting its envelope enter anything.

An impact bounces at the start of the step. Then impulses keep every gap from closing by more than
its width, so nothing tunnels and nothing needs pushing out, which would add energy.
"""

from quadsim_ros.formats.schema import Vector
from quadsim_ros.kernel import Record, Records, kernel, layout
from quadsim_ros.maths.quaternions import Quaternion, compose, from_angle_axis, to_body, to_world
from quadsim_ros.maths.vectors import (
    ZERO,
    add_scaled,
    clamp,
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
from quadsim_ros.physics.geometry.envelope import ENVELOPE, TOUCHES, find_touches
from quadsim_ros.physics.rigid_body import Motion, motion_of

COLLIDER = layout(envelope=ENVELOPE, friction="f8", restitution="f8", touches=TOUCHES, last=TOUCHES)

_BOUNCES_ABOVE = 0.1  # m/s: slower impacts stick, or a body would chatter for ever
_SLOP = 1e-4  # m
_STILL = 1e-6  # m/s at the envelope's edge: slower than this, the pose is kept exactly


@kernel
def _twist_in(orientation: Quaternion, motion: Motion) -> Twist:
    return to_body(orientation, motion[1]), motion[3]


@kernel
def _fastest_impact(touches: Record, twist: Twist, step: float) -> tuple[float, Vector]:
    """The speed and normal of the fastest touch that closes within this step; 0 if none does."""
    fastest, normal = 0.0, ZERO
    for index in range(touches["count"]):
        touch = touches["items"][index]
        speed = approach_speed(twist, touch)
        if speed > fastest and speed * step >= touch["gap"]:
            fastest, normal = speed, vector(touch["normal"])
    return fastest, normal


@kernel
def _survey(plant: Record, shapes: Records, free: Motion) -> tuple[float, Vector]:
    """List what the step may touch. Returns its fastest impact, with the normal in the world."""
    body, collider, step = plant["body"], plant["collider"], plant["step"]
    envelope, touches = collider["envelope"], collider["touches"]
    start = motion_of(body)
    speed = max(norm(start[1]), norm(free[1]))
    turning = max(norm(start[3]), norm(free[3]))
    # Generous, since one impulse can send another part off faster than anything came in.
    margin = 3.0 * step * (speed + envelope["reach"] * turning) + 1e-6
    touches["count"] = 0
    if envelope["clearance"] > margin:
        return 0.0, ZERO
    find_touches(envelope, body, shapes, margin, touches)
    impact_speed, normal = _fastest_impact(touches, _twist_in(start[2], free), step)
    return impact_speed, to_world(start[2], normal)


@kernel
def meets_something(plant: Record, shapes: Records, free: Motion) -> bool:
    """Whether the body would touch a shape on its way to `free`."""
    speed, normal = _survey(plant, shapes, free)
    if speed > 0.0:
        note_touch(plant, speed, normal[2])
    else:
        plant["collider"]["last"]["count"] = 0
    return speed > 0.0


@kernel
def bounce(plant: Record) -> bool:
    """Poisson's law: the impulse that stops an impact, and a share of it again. False if none."""
    body, collider, step = plant["body"], plant["collider"], plant["step"]
    touches, start = collider["touches"], motion_of(body)
    twist = _twist_in(start[2], start)
    if _fastest_impact(touches, twist, step)[0] <= _BOUNCES_ABOVE:
        return False
    for index in range(touches["count"]):
        touch = touches["items"][index]
        if approach_speed(twist, touch) * step >= touch["gap"]:
            touch["gap"] = 0.0
    stopped = solve_impulses(body, touches, collider["friction"], twist, 1.0 / step)
    change = (subtract(stopped[0], twist[0]), subtract(stopped[1], twist[1]))
    # Beyond this share the kinetic energy would have grown.
    elastic = -2.0 * energy_product(body, twist, change) / energy_product(body, change, change)
    share = clamp(elastic, 0.0, 1.0 + collider["restitution"])
    store(body["velocity"], to_world(start[2], add_scaled(twist[0], change[0], share)))
    store(body["rates"], add_scaled(twist[1], change[1], share))
    collider["last"]["count"] = 0
    return True


@kernel
def _recall_impulses(touches: Record, last: Record) -> None:
    for index in range(touches["count"]):
        touch = touches["items"][index]
        for earlier in range(last["count"]):
            if last["items"][earlier]["key"] == touch["key"]:
                store(touch["impulse"], vector(last["items"][earlier]["impulse"]))


@kernel
def _remember_impulses(touches: Record, last: Record) -> None:
    last["count"] = 0
    for index in range(touches["count"]):
        touch = touches["items"][index]
        if norm(vector(touch["impulse"])) > 0.0:
            kept = last["items"][last["count"]]
            kept["key"] = touch["key"]
            store(kept["impulse"], vector(touch["impulse"]))
            last["count"] += 1


@kernel
def _safe_share(touches: Record, twist: Twist, step: float) -> float:
    """1, unless the impulses have not settled; then slowing down is always a way out."""
    share = 1.0
    for index in range(touches["count"]):
        touch = touches["items"][index]
        room, travel = max(touch["gap"] + _SLOP, 1e-3 * _SLOP), approach_speed(twist, touch) * step
        if travel > room:
            share = min(share, room / travel)
    return share


@kernel
def constrain(plant: Record, free: Motion) -> Motion:
    """Where the body ends this step, held back by its touches from ending at `free`."""
    body, collider, step = plant["body"], plant["collider"], plant["step"]
    touches, start = collider["touches"], motion_of(body)
    _recall_impulses(touches, collider["last"])
    twist = _twist_in(start[2], free)
    velocity_body, rates = solve_impulses(body, touches, collider["friction"], twist, 1.0 / step)
    _remember_impulses(touches, collider["last"])
    share = _safe_share(touches, (velocity_body, rates), step)
    velocity_body, rates = scale(velocity_body, share), scale(rates, share)
    if norm(velocity_body) + collider["envelope"]["reach"] * norm(rates) < _STILL:
        return start[0], ZERO, start[2], ZERO
    velocity = to_world(start[2], velocity_body)
    turned = compose(start[2], from_angle_axis(scale(rates, step)))
    return add_scaled(start[0], velocity, step), velocity, turned, rates
