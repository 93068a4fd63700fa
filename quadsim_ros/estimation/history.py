"""The IMU's running sums over the last second, which take the present state back to a late fix.

Sums stay valid through every correction, which stored states would not.
"""

import math
from typing import Annotated, NamedTuple, TypeAlias

import numpy as np

from quadsim_ros.estimation.kalman import FilterState
from quadsim_ros.formats.schema import Vector
from quadsim_ros.kernel import NANOSECONDS, Records, kernel, layout
from quadsim_ros.maths.vectors import VECTOR, add, add_scaled, store, subtract, vector
from quadsim_ros.sensors.gnss import MAX_GNSS_LATENCY

SUMS = layout(time="i8", velocity=VECTOR, position=VECTOR)
History: TypeAlias = Annotated[Records, SUMS]


class PastMotion(NamedTuple):
    """Where the vehicle was and how it moved, in the world: m and m/s."""

    position: Vector
    velocity: Vector


def new_histories(count: int, tick: float) -> History:
    """A ring of SUMS in each row, long enough for the latest fix at a tick in s."""
    return np.zeros((count, math.ceil(MAX_GNSS_LATENCY / tick) + 3), SUMS)


@kernel
def remember(history: History, count: int, time: int, gained: Vector) -> None:
    """Add entry number `count` to the ring, with the world velocity gained since the last."""
    last, entry = history[(count - 1) % len(history)], history[count % len(history)]
    span, velocity = (time - last["time"]) / NANOSECONDS, vector(last["velocity"])
    position = add_scaled(vector(last["position"]), add_scaled(velocity, gained, 0.5), span)
    entry["time"] = time
    store(entry["velocity"], add(velocity, gained))
    store(entry["position"], position)


@kernel
def state_at(state: FilterState, history: History, count: int, time: int) -> PastMotion:
    """Position and velocity at an earlier time, given the number of the newest entry."""
    now = then = history[count % len(history)]
    for back in range(1, min(count + 1, len(history))):
        if then["time"] <= time:
            break
        then = history[(count - back) % len(history)]
    offset = subtract(vector(state["velocity"]), vector(now["velocity"]))
    velocity = add(vector(then["velocity"]), offset)
    travelled = subtract(vector(now["position"]), vector(then["position"]))
    travelled = add_scaled(travelled, offset, (now["time"] - then["time"]) / NANOSECONDS)
    position = subtract(vector(state["position"]), travelled)
    # Zero, unless the tick of that time was missed.
    rest = (time - then["time"]) / NANOSECONDS
    return PastMotion(add_scaled(position, velocity, rest), velocity)
