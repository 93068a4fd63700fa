"""What sensors share: when a sample is due, white noise, and slowly wandering errors."""

import math
from typing import Annotated, TypeAlias

from quadsim_ros.formats.schema import Vector
from quadsim_ros.kernel import NANOSECONDS, Record, kernel, layout
from quadsim_ros.maths.randomness import STREAM, Stream, normal
from quadsim_ros.maths.vectors import ZERO

SAMPLER = layout(period="i8", due="i8", last="i8", span="f8", stream=STREAM)
Sampler: TypeAlias = Annotated[Record, SAMPLER]


@kernel
def takes_sample(sampler: Sampler, time: int) -> bool:
    """True once on the first tick at or after each multiple of the period."""
    if time < sampler["due"]:
        return False
    sampler["due"] = (time // sampler["period"] + 1) * sampler["period"]
    sampler["span"], sampler["last"] = (time - sampler["last"]) / NANOSECONDS, time
    return True


@kernel
def noise(stream: Stream, deviation: float) -> float:
    """A normal error with this standard deviation. With 0, nothing is drawn from the stream."""
    return deviation * normal(stream) if deviation > 0.0 else 0.0


@kernel
def vector_noise(stream: Stream, deviation: float) -> Vector:
    """`noise` on each of three axes."""
    if deviation == 0.0:
        return ZERO
    return deviation * normal(stream), deviation * normal(stream), deviation * normal(stream)


@kernel
def wandered(sampler: Sampler, error: float, deviation: float, correlation_time: float) -> float:
    """The next value of a first-order Gauss-Markov error, exact for any span."""
    memory = math.exp(-sampler["span"] / correlation_time)
    return memory * error + noise(sampler["stream"], deviation * math.sqrt(1.0 - memory * memory))
