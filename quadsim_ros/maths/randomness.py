"""Seeded random streams that run inside kernels: L'Ecuyer's MRG32k3a.

Its products fit in 64-bit integers, so compiled and interpreted code draw the same numbers.
"""

import math
from typing import Annotated, TypeAlias

from quadsim_ros.kernel import Record, kernel, layout

STREAM = layout(first=("i8", (3,)), second=("i8", (3,)))
Stream: TypeAlias = Annotated[Record, STREAM]
_M1, _M2 = 4294967087, 4294944443


@kernel
def uniform(stream: Stream) -> float:
    """The next uniform draw, strictly between 0 and 1."""
    a, b = stream["first"], stream["second"]
    next_a = (1403580 * a[1] - 810728 * a[0]) % _M1
    next_b = (527612 * b[2] - 1370589 * b[0]) % _M2
    a[0], a[1], a[2] = a[1], a[2], next_a
    b[0], b[1], b[2] = b[1], b[2], next_b
    return float(((next_a - next_b) % _M1 + 1) / (_M1 + 1))


@kernel
def normal(stream: Stream) -> float:
    """The next standard normal draw, made from two uniform ones."""
    return math.sqrt(-2.0 * math.log(uniform(stream))) * math.cos(math.tau * uniform(stream))
