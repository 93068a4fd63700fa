"""The vehicles among which an episode draws its own.

They are a fixed set, since a Batch takes one that it has met before many times faster.
"""

from dataclasses import replace

import numpy as np

from quadsim_ros.errors import InputError
from quadsim_ros.kernel import Indices
from quadsim_ros.learning.options import SCALES, Options
from quadsim_ros.maths.vectors import scale
from quadsim_ros.specs.vehicle import Vehicle

VARIANT_COUNT = 1024


class Variants:
    """`scales` has a row of SCALES for each variant, spread evenly through their ranges."""

    def __init__(self, vehicle: Vehicle, options: Options) -> None:
        least, most = np.transpose([options.range_of(name) for name in SCALES])
        # A Kronecker sequence: multiples of unrelated irrational numbers never line up.
        shares = np.outer(np.arange(1, VARIANT_COUNT + 1), np.sqrt([2, 3, 5, 7])) % 1.0
        self.scales = least + (most - least) * shares
        self._vehicle = vehicle
        self._made: dict[tuple[float, ...], Vehicle] = {}
        factor = options.range_of("lag_scale")[0]
        lag = factor * min(min(rotor.lags) for rotor in vehicle.rotors)
        if factor < 1.0 and lag < options.physics_step:
            raise InputError(
                f"lag_scale: {factor:g} makes a time constant of {lag:g} s, "
                f"which is shorter than physics_step ({options.physics_step:g} s)"
            )
        for extreme in (least, most):  # so that no later episode is refused
            try:
                _scaled(vehicle, *extreme.tolist())
            except InputError as error:
                given = ", ".join(options.given(SCALES))
                raise InputError(f"{given}: a scaled {vehicle.name} is refused: {error}") from None

    def vehicles(self, numbers: Indices) -> list[Vehicle]:
        """The variants of these numbers. Each is made when it is first wanted."""
        wanted = list(map(tuple, self.scales[numbers].tolist()))
        for scales in wanted:
            if scales not in self._made:
                self._made[scales] = _scaled(self._vehicle, *scales)
        return [self._made[scales] for scales in wanted]


def _scaled(vehicle: Vehicle, mass: float, inertia: float, thrust: float, lag: float) -> Vehicle:
    rotors = (
        replace(
            rotor,
            kf=thrust * rotor.kf,
            time_constant=lag * rotor.lags[0],
            time_constant_down=lag * rotor.lags[1],
        )
        for rotor in vehicle.rotors
    )
    return replace(
        vehicle,
        mass=mass * vehicle.mass,
        inertia=scale(vehicle.inertia, inertia),
        inertia_products=scale(vehicle.inertia_products, inertia),
        rotors=tuple(rotors),
    )
