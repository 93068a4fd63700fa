"""What a firmware must know of a vehicle's rotors, so that it flies without tuning by hand."""

from typing import TypeAlias

import numpy as np

from quadsim_ros.specs.vehicle import Vehicle

# A value under each name that some version has for it. A firmware ignores the names that it lacks.
Parameters: TypeAlias = dict[tuple[str, ...], float]


def hover_thrust(vehicle: Vehicle, gravity: float) -> float:
    """The share of full thrust that carries the weight."""
    return vehicle.mass * gravity / max(vehicle.full_thrust, 1e-9)


def gain_shares(vehicle: Vehicle, suited: tuple[float, float, float]) -> list[float]:
    """The share of a firmware's default rate gain that suits roll, pitch and yaw.

    Its gains ask for a share of full torque, and so suit one top angular acceleration about each
    axis: `suited`, in rad/s^2. A more agile vehicle oscillates on them.
    """
    torques = np.maximum(vehicle.effectiveness[1:], 0) @ vehicle.thrust_limits
    shares = np.multiply(suited, vehicle.inertia) / np.maximum(torques, 1e-12)
    return [round(min(float(share), 1.0), 3) for share in shares]


def by_name(parameters: Parameters) -> dict[str, str]:
    """Each name, with its value as a firmware reads it."""
    return {name: f"{value + 0.0:.10g}" for names, value in parameters.items() for name in names}
