"""A rotor: its lag behind its target, and the force and torque that it puts on the body."""

import math

from quadsim_ros.formats.limits import MAX_ROTORS
from quadsim_ros.formats.schema import Vector
from quadsim_ros.kernel import Record, kernel, layout
from quadsim_ros.maths.vectors import VECTOR, add_scaled, clamp, dot, scale, vector
from quadsim_ros.specs.rotor import Rotor

PER_ROTOR = ("f8", (MAX_ROTORS,))
# In rad/s; or with `throttle`, as shares of the top speed at the present voltage.
MOTOR_COMMAND = layout(throttle="?", values=PER_ROTOR)

ROTOR = layout(
    position=VECTOR,
    axis=VECTOR,
    torque_per_newton=VECTOR,
    handedness="f8",
    radius="f8",
    stated_kf="f8",  # in standard air, undamaged
    induced_per_speed="f8",  # m/rad: the wake's speed in still air, over the rotor's
    km="f8",
    inertia="f8",
    max_speed="f8",
    top_speed="f8",  # on a full pack
    lag_up="f8",
    lag_down="f8",
    inertia_per_lag_up="f8",
    inertia_per_lag_down="f8",
    decay_up="f8",  # over half a step
    decay_down="f8",
    thrust_share="f8",  # what damage has left
    kf="f8",  # in today's air, with that damage
    ground_gain="f8",
    speed="f8",
    target="f8",
    angle="f8",
)


def configure_rotor(rotor: Record, spec: Rotor, step: float) -> None:
    rotor["position"], rotor["axis"] = spec.position, spec.direction
    rotor["handedness"], rotor["radius"] = spec.handedness, spec.diameter / 2
    rotor["stated_kf"], rotor["km"], rotor["inertia"] = spec.kf, spec.km, spec.inertia
    rotor["induced_per_speed"] = spec.induced_per_speed
    rotor["max_speed"], rotor["torque_per_newton"] = spec.max_speed, spec.torque_per_newton
    rotor["lag_up"], rotor["lag_down"] = spec.lags
    rotor["inertia_per_lag_up"], rotor["inertia_per_lag_down"] = (
        spec.inertia / lag for lag in spec.lags
    )
    rotor["decay_up"], rotor["decay_down"] = (math.exp(-0.5 * step / lag) for lag in spec.lags)
    rotor["thrust_share"] = rotor["ground_gain"] = 1.0


@kernel
def half_step_decay(rotor: Record, target: float) -> float:
    return float(rotor["decay_up"] if target >= rotor["speed"] else rotor["decay_down"])


@kernel
def speed_after(rotor: Record, target: float, half_steps: int) -> float:
    """The first-order lag in closed form, 0, 1 or 2 half steps from now."""
    if half_steps == 0:
        return float(rotor["speed"])
    decay = half_step_decay(rotor, target)
    remaining = decay if half_steps == 1 else decay * decay
    return float(target + (rotor["speed"] - target) * remaining)


@kernel
def target_reaching(rotor: Record, speed: float) -> float:
    """The target that takes the rotor to `speed` in one step."""
    decay = half_step_decay(rotor, speed)
    return float(max(speed - rotor["speed"] * decay * decay, 0.0) / (1.0 - decay * decay))


@kernel
def static_thrust(rotor: Record, speed: float) -> float:
    """With no airspeed, and far from the ground."""
    return float(rotor["kf"] * speed * speed)


@kernel
def reaction_torque(rotor: Record, speed: float) -> float:
    """On the body, about the rotor's axis: the blades' drag, and the effort of speeding up."""
    rising = rotor["target"] >= rotor["speed"]
    effort = rotor["inertia_per_lag_up"] if rising else rotor["inertia_per_lag_down"]
    spin_up = effort * (rotor["target"] - speed)
    return float(-rotor["handedness"] * (rotor["km"] * static_thrust(rotor, speed) + spin_up))


@kernel
def inflow(induced: float, along: float, across_squared: float) -> float:
    """The air's speed down through a disc, where `induced` is that of a hover.

    Momentum theory's root for a climb stands in for the flow in Glauert's relation. That needs no
    iteration, is exact in a climb and in fast flight, and stays smooth in a descent.
    """
    axial = 0.5 * along + math.sqrt(0.25 * along * along + induced * induced)
    return along + induced * induced / math.sqrt(across_squared + axial * axial + 1e-12)


@kernel
def hub_force(rotor: Record, air: Record, speed: float, airspeed: Vector) -> Vector:
    """Thrust and drag, from the hub's velocity through the air; all in the body frame."""
    axis = vector(rotor["axis"])
    along = dot(airspeed, axis)
    across = add_scaled(airspeed, axis, -along)
    blades = air["density_ratio"] * rotor["thrust_share"]
    # Flow faster than the blade tips lifts no more, so a stopped rotor gives nothing.
    tip_speed = speed * rotor["radius"]
    edgewise = min(dot(across, across), tip_speed * tip_speed)
    thrust = static_thrust(rotor, speed) * rotor["ground_gain"]
    if air["kf_growth"] > 0.0:
        thrust *= 1.0 + air["kf_growth"] * (speed * air["per_kf_speed"] - 1.0)
    thrust += blades * (air["kh"] * edgewise - air["kz"] * speed * along)
    drag = blades * air["kd"] * speed
    if air["ki"] + air["kw"] > 0.0:
        induced = rotor["induced_per_speed"] * speed
        flow = inflow(induced, along, dot(across, across))
        thrust -= blades * air["ki"] * speed * (flow - induced)
        drag += blades * air["kw"] * clamp(flow, 0.0, tip_speed)
    return add_scaled(scale(axis, thrust), across, -drag)


@kernel
def spin(rotor: Record, step: float) -> None:
    angle = rotor["angle"] + speed_after(rotor, rotor["target"], 1) * step
    rotor["angle"] = angle if angle < math.tau else angle - math.tau * math.floor(angle / math.tau)
    speed = speed_after(rotor, rotor["target"], 2)
    rotor["speed"] = speed if speed > 1e-9 else 0.0  # the tail would end in slow subnormals
