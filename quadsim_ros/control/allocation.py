"""Shares thrust and torque among the rotors, within each one's limits.

It minimises |thrusts|^2 + sum(shortfall^2 / slack) by an active-set method. The slacks lie three
decades apart, so that yaw is given up first, then thrust, and tilt last.
"""

from typing import Annotated, TypeAlias

import numpy as np

from quadsim_ros.formats.limits import MAX_ROTORS
from quadsim_ros.formats.schema import Vector
from quadsim_ros.kernel import Floats, Record, kernel, layout
from quadsim_ros.maths.vectors import clamp
from quadsim_ros.physics.state import PER_ROTOR
from quadsim_ros.specs.vehicle import Vehicle

_AXES = 4  # thrust, roll, pitch, yaw
_SLACK = (1e-6, 1e-9, 1e-9, 1e-3)
_FREE, _AT_ZERO, _AT_LIMIT = 0, 1, 2

ALLOCATION = layout(
    count="i8",
    effectiveness=("f8", (_AXES, MAX_ROTORS)),  # each row scaled to unit length
    row_scale=("f8", (_AXES,)),
    pseudo_inverse=("f8", (_AXES, MAX_ROTORS)),  # transposed
    limits=PER_ROTOR,
    thrusts=PER_ROTOR,
    saturated="?",
    demand=("f8", (_AXES,)),
    bounds=("i8", (MAX_ROTORS,)),
    system=("f8", (_AXES, _AXES)),
    multipliers=("f8", (_AXES,)),  # the Lagrange multipliers of the four axes
)
Allocation: TypeAlias = Annotated[Record, ALLOCATION]


def configure_allocation(allocation: Allocation, vehicle: Vehicle) -> None:
    """Fill a blank ALLOCATION with the rotors' effectiveness, its pseudo-inverse and limits."""
    count = allocation["count"] = len(vehicle.rotors)
    lengths = np.linalg.norm(vehicle.effectiveness, axis=1)
    allocation["row_scale"] = 1 / np.where(lengths > 0, lengths, 1)
    scaled = vehicle.effectiveness * allocation["row_scale"][:, None]
    allocation["effectiveness"][:, :count] = scaled
    # Slack only where some axis is out of reach at any thrust, so that all else is met exactly.
    slack = np.diag(_SLACK) * (np.linalg.matrix_rank(scaled, tol=1e-6) < _AXES)
    allocation["pseudo_inverse"][:, :count] = np.linalg.solve(scaled @ scaled.T + slack, scaled)
    allocation["limits"][:count] = vehicle.thrust_limits


@kernel
def _column_dot(matrix: Floats, rotor: int, weights: Floats) -> float:
    total = 0.0
    for axis in range(_AXES):
        total += matrix[axis, rotor] * weights[axis]
    return total


@kernel
def _solve_in_place(system: Floats, values: Floats) -> None:
    """Gaussian elimination; the system is positive definite, so it needs no pivoting."""
    for pivot in range(_AXES):
        for row in range(_AXES):
            if row != pivot:
                factor = system[row, pivot] / system[pivot, pivot]
                for column in range(pivot, _AXES):
                    system[row, column] -= factor * system[pivot, column]
                values[row] -= factor * values[pivot]
    for row in range(_AXES):
        values[row] /= system[row, row]


@kernel
def _find_multipliers(allocation: Allocation) -> None:
    """Solve for the best the free rotors can do, with the others held where they are."""
    matrix, system = allocation["effectiveness"], allocation["system"]
    multipliers = allocation["multipliers"]
    for row in range(_AXES):
        multipliers[row] = allocation["demand"][row]
        for column in range(_AXES):
            system[row, column] = _SLACK[row] if row == column else 0.0
        for rotor in range(allocation["count"]):
            if allocation["bounds"][rotor] == _FREE:
                for column in range(_AXES):
                    system[row, column] += matrix[row, rotor] * matrix[column, rotor]
            else:
                multipliers[row] -= matrix[row, rotor] * allocation["thrusts"][rotor]
    _solve_in_place(system, multipliers)


@kernel
def _move_until_blocked(allocation: Allocation) -> bool:
    """Move the free rotors toward their best thrusts. True if one met a limit on the way."""
    matrix, multipliers = allocation["effectiveness"], allocation["multipliers"]
    thrusts, bounds, limits = allocation["thrusts"], allocation["bounds"], allocation["limits"]
    share, blocker, bound = 1.0, -1, _FREE
    for rotor in range(allocation["count"]):
        best = _column_dot(matrix, rotor, multipliers)
        reachable = clamp(best, 0.0, limits[rotor])
        if bounds[rotor] == _FREE and reachable != best:
            until = (reachable - thrusts[rotor]) / (best - thrusts[rotor])
            if until < share:
                share, blocker, bound = until, rotor, _AT_ZERO if best < 0.0 else _AT_LIMIT
    for rotor in range(allocation["count"]):
        if bounds[rotor] == _FREE:
            way = _column_dot(matrix, rotor, multipliers) - thrusts[rotor]
            thrusts[rotor] = clamp(thrusts[rotor] + share * way, 0.0, limits[rotor])
    if blocker >= 0:
        bounds[blocker] = bound
    return blocker >= 0


@kernel
def _release_one(allocation: Allocation) -> bool:
    """Free the rotor that gains most by leaving its limit. False if none would."""
    most, chosen = 1e-9, -1
    for rotor in range(allocation["count"]):
        bound, limit = allocation["bounds"][rotor], allocation["limits"][rotor]
        if bound != _FREE and limit > 0.0:
            best = _column_dot(allocation["effectiveness"], rotor, allocation["multipliers"])
            gain = best if bound == _AT_ZERO else limit - best
            if gain > most:
                most, chosen = gain, rotor
    if chosen >= 0:
        allocation["bounds"][chosen] = _FREE
    return chosen >= 0


@kernel
def torque_per_newton(allocation: Allocation, rotor: int) -> Vector:
    """The body torque in N m of one rotor's thrust."""
    matrix, scales = allocation["effectiveness"], allocation["row_scale"]
    return matrix[1, rotor] / scales[1], matrix[2, rotor] / scales[2], matrix[3, rotor] / scales[3]


@kernel
def yaw_torque_made(allocation: Allocation) -> float:
    """The yaw torque in N m of the thrusts that were last allocated."""
    total = 0.0
    for rotor in range(allocation["count"]):
        total += allocation["effectiveness"][3, rotor] * allocation["thrusts"][rotor]
    return float(total / allocation["row_scale"][3])


@kernel
def allocate(allocation: Allocation, thrust: float, torque: Vector) -> None:
    """Fill `thrusts` (N), and say in `saturated` whether the demand was out of reach."""
    demand, scales = allocation["demand"], allocation["row_scale"]
    demand[0] = thrust * scales[0]
    for axis in range(3):
        demand[axis + 1] = torque[axis] * scales[axis + 1]
    within_limits = True
    for rotor in range(allocation["count"]):
        best = _column_dot(allocation["pseudo_inverse"], rotor, demand)
        allocation["thrusts"][rotor] = clamp(best, 0.0, allocation["limits"][rotor])
        allocation["bounds"][rotor] = _FREE
        within_limits = within_limits and allocation["thrusts"][rotor] == best
    allocation["saturated"] = False
    if within_limits:
        return
    for _ in range(4 * allocation["count"]):
        _find_multipliers(allocation)
        if not _move_until_blocked(allocation) and not _release_one(allocation):
            break
    for axis in range(_AXES):
        shortfall = abs(allocation["multipliers"][axis]) * _SLACK[axis]
        if shortfall > 0.02 * max(abs(demand[0]), abs(demand[axis])):
            allocation["saturated"] = True
