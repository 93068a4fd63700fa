"""What the world's schedule has done to a sensor. The sensor reads it, and never writes it."""

from typing import Annotated, TypeAlias

from quadsim_ros.formats.schema import Vector
from quadsim_ros.kernel import NANOSECONDS, Record, Records, kernel, layout
from quadsim_ros.maths.vectors import VECTOR, ZERO, scale, vector

HEALTHY, DROPOUT, FREEZE, DRIFT = range(4)

FAULT = layout(mode="i8", since="i8", rate=VECTOR)
Fault: TypeAlias = Annotated[Record, FAULT]
Faults: TypeAlias = Annotated[Records, FAULT]


@kernel
def drift_of(fault: Fault, time: int) -> Vector:
    """The error that a drift has built up by `time`, in ns. A scalar sensor takes the first."""
    if fault["mode"] != DRIFT:
        return ZERO
    return scale(vector(fault["rate"]), (time - fault["since"]) / NANOSECONDS)


@kernel
def is_frozen(fault: Fault, time: int) -> bool:
    """Whether the last value repeats. Never at time 0, so that there is a value to repeat."""
    return bool(fault["mode"] == FREEZE and time > 0)
