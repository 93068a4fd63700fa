"""Newton's and Euler's equations, and the arithmetic of states that an integrator needs."""

from typing import TypeAlias

import numpy as np

from quadsim_ros.formats.schema import Vector
from quadsim_ros.kernel import Record, kernel, layout
from quadsim_ros.maths.quaternions import (
    QUATERNION,
    Quaternion,
    compose,
    normalised,
    quaternion,
    store_quaternion,
    to_world,
)
from quadsim_ros.maths.vectors import (
    MATRIX,
    VECTOR,
    add_scaled,
    cross,
    scale,
    store,
    subtract,
    transform,
    vector,
)
from quadsim_ros.specs.vehicle import Vehicle

# Position and velocity in the world, orientation, body rates; or the time derivatives of these.
Motion: TypeAlias = tuple[Vector, Vector, Quaternion, Vector]
# Force (N) and torque (N m) about the centre of mass, in the body frame.
Wrench: TypeAlias = tuple[Vector, Vector]

BODY = layout(
    mass="f8",
    gravity="f8",
    inertia=MATRIX,
    inverse_inertia=MATRIX,
    position=VECTOR,
    velocity=VECTOR,
    orientation=QUATERNION,
    rates=VECTOR,
)


def configure_body(body: Record, vehicle: Vehicle, gravity: float) -> None:
    body["mass"], body["gravity"] = vehicle.mass, gravity
    body["inertia"] = vehicle.inertia_tensor
    body["inverse_inertia"] = np.linalg.inv(vehicle.inertia_tensor)


@kernel
def motion_of(body: Record) -> Motion:
    return (
        vector(body["position"]),
        vector(body["velocity"]),
        quaternion(body["orientation"]),
        vector(body["rates"]),
    )


@kernel
def store_motion(body: Record, motion: Motion) -> None:
    store(body["position"], motion[0])
    store(body["velocity"], motion[1])
    store_quaternion(body["orientation"], normalised(motion[2]))
    store(body["rates"], motion[3])


@kernel
def derivative(body: Record, motion: Motion, wrench: Wrench) -> Motion:
    _, velocity, orientation, rates = motion
    force, torque = wrench
    x, y, z = scale(to_world(orientation, force), 1.0 / body["mass"])
    turning = compose(orientation, (0.5 * rates[0], 0.5 * rates[1], 0.5 * rates[2], 0.0))
    gyroscopic = cross(rates, transform(body["inertia"], rates))
    angular_acceleration = transform(body["inverse_inertia"], subtract(torque, gyroscopic))
    return velocity, (x, y, z - body["gravity"]), turning, angular_acceleration


@kernel
def advanced(motion: Motion, slope: Motion, span: float) -> Motion:
    q, dq = motion[2], slope[2]
    return (
        add_scaled(motion[0], slope[0], span),
        add_scaled(motion[1], slope[1], span),
        (q[0] + dq[0] * span, q[1] + dq[1] * span, q[2] + dq[2] * span, q[3] + dq[3] * span),
        add_scaled(motion[3], slope[3], span),
    )
