"""linearise(): a vehicle's equations to first order, about a hover."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.optimize import least_squares
from scipy.spatial.transform import Rotation

from quadsim_ros.api.arguments import one_vehicle
from quadsim_ros.errors import InputError
from quadsim_ros.kernel import Floats
from quadsim_ros.maths.quaternions import compose, quaternion
from quadsim_ros.physics.derivative import Differentiator
from quadsim_ros.physics.starting import Start, started_plant
from quadsim_ros.simulation.simulation import Simulation
from quadsim_ros.simulation.tick import INTEGRATING
from quadsim_ros.simulation.warm_up import prepare_kernels
from quadsim_ros.specs.settings import SimulatorSettings
from quadsim_ros.specs.vehicle import Vehicle
from quadsim_ros.specs.world import World

_POSITION, _VELOCITY, _ATTITUDE, _RATES = (slice(first, first + 3) for first in range(0, 12, 3))
_ROTORS = slice(12, None)
_HEIGHT = 1e12  # m, at which no ground effect is left in a float
_NUDGE = 1e-5  # of a unit, or of a rotor's speed: it balances rounding against truncation
_BALANCED = 1e-7  # m/s^2 and rad/s^2


class _Matrices(NamedTuple):
    A: Floats
    B: Floats


class Linearisation(_Matrices):
    """The pair (A, B) of dx/dt = A x + B u, where x and u are departures from a hover.

    For n rotors x has 12 + n entries: position (m) and velocity (m/s) in the world; the attitude
    error, a rotation vector in rad in the body frame; body rates; and rotor speeds (both rad/s).
    u has the n commanded rotor speeds, in rad/s.

    Attributes:
        rotor_speeds: In the hover, in rad/s. They are also the command that holds it.
        orientation: In the hover, as x, y, z, w. It is level unless the thrust is tilted.
    """

    rotor_speeds: Floats
    orientation: Floats


def linearise(vehicle: str | Path | Vehicle) -> Linearisation:
    """The model about a hover that faces east, in still, standard air, far above the ground.

    `vehicle` is a preset, a file or a Vehicle, and its pack is full. The result unpacks as `A, B`.
    Raises InputError if no rotor speeds within the vehicle's limits hold it still.
    """
    vehicle = one_vehicle(vehicle)
    prepare_kernels()
    rates_of = _equations(vehicle)
    speeds, level = _trim(vehicle, rates_of)
    size = _ROTORS.start + len(speeds)
    hover = np.concatenate([np.zeros(_ROTORS.start), speeds, speeds])
    nudges = np.diag(_NUDGE * np.maximum(hover, 1.0))
    columns = [
        (
            rates_of(level, *np.split(hover + by, [size]))
            - rates_of(level, *np.split(hover - by, [size]))
        )
        / (2 * by.sum())
        for by in nudges
    ]
    result = Linearisation(*map(np.array, np.hsplit(np.transpose(columns), [size])))
    result.rotor_speeds, result.orientation = speeds, level.as_quat()
    return result


def _equations(vehicle: Vehicle) -> Callable[[Rotation, Floats, Floats], Floats]:
    """dx/dt, from the orientation that the attitude error is taken from, x, and the command."""
    step = min(SimulatorSettings.physics_step, *(min(rotor.lags) for rotor in vehicle.rotors))
    simulation = Simulation(World(), step, stages=INTEGRATING)
    simulation.place(0, started_plant(vehicle, World(), Start(position=(0.0, 0.0, _HEIGHT)), step))
    differentiate, state = Differentiator(simulation.plants), simulation.plants.states[0]
    body, count = state["body"], len(vehicle.rotors)

    def rates_of(reference: Rotation, x: Floats, command: Floats) -> Floats:
        # The position is left as it is: at this height nothing depends on it.
        body["velocity"], body["rates"] = x[_VELOCITY], x[_RATES]
        body["orientation"] = (reference * Rotation.from_rotvec(x[_ATTITUDE])).as_quat()
        state["rotors"]["speed"][:count] = x[_ROTORS]
        slope = differentiate(np.array(command))
        motion = slope["body"]
        inverse = reference.as_quat() * (-1, -1, -1, 1)  # SciPy 1.8's inv() has the other sign
        turning = compose(quaternion(inverse), quaternion(motion["orientation"]))
        parts = motion["position"], motion["velocity"], 2 * np.array(turning[:3]), motion["rates"]
        return np.concatenate([*parts, slope["rotors"]["speed"][:count]])

    return rates_of


def _trim(
    vehicle: Vehicle, rates_of: Callable[[Rotation, Floats, Floats], Floats]
) -> tuple[Floats, Rotation]:
    """The rotor speeds and the tilt at which nothing accelerates, searched from equal speeds."""
    usual = vehicle.hover_speed(World.gravity)
    tops = vehicle.top_speeds / usual

    def unpacked(guess: Floats) -> tuple[Floats, Rotation]:
        return usual * guess[2:], Rotation.from_euler("xy", guess[:2])

    def imbalance(guess: Floats) -> Floats:
        speeds, tilt = unpacked(guess)
        rates = rates_of(tilt, np.concatenate([np.zeros(_ROTORS.start), speeds]), speeds)
        return np.concatenate([rates[_VELOCITY], rates[_RATES], rates[_ROTORS] / usual])

    guess = np.concatenate([[0.0, 0.0], np.minimum(1.0, 0.9 * tops)])
    bounds = np.concatenate([[-np.inf] * 2, 0 * tops]), np.concatenate([[np.inf] * 2, tops])
    precisions = dict.fromkeys(("ftol", "xtol", "gtol"), 1e-15)
    at_first = np.abs(imbalance(guess))
    if at_first.max() > 1e-12:
        guess = least_squares(imbalance, guess, "3-point", bounds, **precisions).x
    if np.abs(imbalance(guess)).max() > _BALANCED:
        cause = "its torques cannot be balanced within its rotors' limits"
        if vehicle.full_thrust < vehicle.mass * World.gravity or at_first[6:].max() > _BALANCED:
            cause = "its rotors or its pack are too weak to carry its weight"
        raise InputError(f"{vehicle.name} has no hover to linearise about: {cause}")
    return unpacked(guess)
