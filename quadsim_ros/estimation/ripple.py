"""Measures the ripple that the rotors' vibration leaves in the integrated velocity.

Vibration shakes the IMU and not the body. It sums to nothing, so the filter need not allow for it,
but at any instant it is an error of 1 or 2 mm/s, which is more than motion capture leaves.
"""

from typing import Annotated, TypeAlias

from quadsim_ros.formats.schema import Vector
from quadsim_ros.kernel import Record, kernel, layout
from quadsim_ros.maths.vectors import clamp

# Three high-pass stages for each of the body's x and y, along which the true force is smooth.
_STAGES = 3
RIPPLE = layout(slow=("f8", (2, _STAGES)), variance="f8")  # that is in m^2/s^2, per axis
Ripple: TypeAlias = Annotated[Record, RIPPLE]

_CORNER = 20.0  # rad/s: above a vehicle's motion, and below most aliases of its rotors
_MEMORY = 0.2  # s
_LARGEST = 0.01  # m/s; more is an impact


@kernel
def measure_ripple(ripple: Ripple, force: Vector, span: float) -> None:
    """Take the mean specific force of a step of `span` s, in the body frame."""
    share, square = min(_CORNER * span, 1.0), 0.0
    for axis in range(2):
        slow = ripple["slow"][axis]
        slow[0] += force[axis] * span - share * slow[0]  # the integral, through the first stage
        fast = slow[0]
        for stage in range(1, _STAGES):
            slow[stage] += share * (fast - slow[stage])
            fast = (fast - slow[stage]) / (1.0 - 0.5 * share)  # a gain of one at high frequency
        square += 0.5 * clamp(fast, -_LARGEST, _LARGEST) ** 2
    ripple["variance"] += (square - ripple["variance"]) * span / (span + _MEMORY)
