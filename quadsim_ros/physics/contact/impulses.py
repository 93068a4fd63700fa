"""Contact impulses with Coulomb friction, by projected Gauss-Seidel, in the body frame."""

from typing import TypeAlias

from quadsim_ros.formats.schema import Vector
from quadsim_ros.kernel import Record, kernel
from quadsim_ros.maths.vectors import (
    add,
    add_scaled,
    cross,
    dot,
    norm,
    scale,
    store,
    subtract,
    transform,
    vector,
)

Twist: TypeAlias = tuple[Vector, Vector]  # velocity and rates

_MOST_SWEEPS = 200
_SETTLED = 1e-9  # m/s


@kernel
def point_velocity(twist: Twist, touch: Record) -> Vector:
    return add(twist[0], cross(twist[1], vector(touch["lever"])))


@kernel
def approach_speed(twist: Twist, touch: Record) -> float:
    return -dot(point_velocity(twist, touch), vector(touch["normal"]))


@kernel
def pushed(body: Record, twist: Twist, touch: Record, impulse: Vector) -> Twist:
    turn = transform(body["inverse_inertia"], cross(vector(touch["lever"]), impulse))
    return add_scaled(twist[0], impulse, 1.0 / body["mass"]), add(twist[1], turn)


@kernel
def energy_product(body: Record, a: Twist, b: Twist) -> float:
    """Twice the kinetic energy, when both are the same twist."""
    return float(body["mass"] * dot(a[0], b[0]) + dot(a[1], transform(body["inertia"], b[1])))


@kernel
def _turning_mobility(body: Record, touch: Record, direction: Vector) -> float:
    arm = cross(vector(touch["lever"]), direction)
    return dot(arm, transform(body["inverse_inertia"], arm))


@kernel
def solve_impulses(
    body: Record, touches: Record, friction: float, twist: Twist, closing_rate: float
) -> Twist:
    """The twist at which no gap closes faster than gap * closing_rate. Starts from the impulses."""
    for index in range(touches["count"]):
        touch = touches["items"][index]
        twist = pushed(body, twist, touch, vector(touch["impulse"]))
    for _ in range(_MOST_SWEEPS):
        largest_change = 0.0
        for index in range(touches["count"]):
            touch = touches["items"][index]
            normal, before = vector(touch["normal"]), vector(touch["impulse"])
            excess = approach_speed(twist, touch) - max(touch["gap"], 0.0) * closing_rate
            if excess <= 0.0 and dot(before, before) == 0.0:
                continue
            mobility = 1.0 / body["mass"] + _turning_mobility(body, touch, normal)
            old_push = dot(before, normal)
            push = max(old_push + excess / mobility, 0.0)
            twist = pushed(body, twist, touch, scale(normal, push - old_push))

            velocity = point_velocity(twist, touch)
            slip = add_scaled(velocity, normal, -dot(velocity, normal))
            old_grip = add_scaled(before, normal, -old_push)
            grip, slip_speed = old_grip, norm(slip)
            if slip_speed > 0.0:
                turning = _turning_mobility(body, touch, scale(slip, 1.0 / slip_speed))
                grip = add_scaled(grip, slip, -1.0 / (1.0 / body["mass"] + turning))
            if norm(grip) > friction * push:
                grip = scale(grip, friction * push / norm(grip))
            twist = pushed(body, twist, touch, subtract(grip, old_grip))

            after = add_scaled(grip, normal, push)
            store(touch["impulse"], after)
            largest_change = max(largest_change, norm(subtract(after, before)) * mobility)
        if largest_change < _SETTLED:
            break
    return twist
