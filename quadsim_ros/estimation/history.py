"""The IMU's running sums over the last second, which take the present state back to a late sample.

Sums stay valid through every correction, which stored states would not.
"""

import math
from typing import Annotated, NamedTuple, TypeAlias

import numpy as np

from quadsim_ros.estimation.kalman import FilterState
from quadsim_ros.formats.schema import Vector
from quadsim_ros.kernel import NANOSECONDS, Records, entry, kernel, layout
from quadsim_ros.maths.quaternions import (
    IDENTITY,
    QUATERNION,
    Quaternion,
    compose,
    from_angle_axis,
    inverse,
    normalised,
    quaternion,
    store_quaternion,
)
from quadsim_ros.maths.vectors import VECTOR, add, add_scaled, norm, scale, store, subtract, vector

LONGEST_LATENCY = NANOSECONDS  # also the limit of each sensor's `latency`

SUMS = layout(
    time="i8",
    velocity=VECTOR,
    position=VECTOR,
    distance="f8",
    rates=VECTOR,  # these two with the gyro's bias
    turn=QUATERNION,
)
History: TypeAlias = Annotated[Records, SUMS]


class PastMotion(NamedTuple):
    """Where the vehicle was and how it moved, `age` s ago."""

    age: float
    position: Vector  # m, in the world
    velocity: Vector  # m/s, in the world
    orientation: Quaternion
    rates: Vector  # rad/s, in the body frame
    distance: float  # m flown until then


def new_histories(count: int, tick: float) -> History:
    """A ring of SUMS in each row, long enough for the latest sample at a tick in s."""
    return np.zeros((count, math.ceil(LONGEST_LATENCY / NANOSECONDS / tick) + 3), SUMS)


@kernel
def begin_history(history: History, time: int, rates: Vector) -> None:
    """Write entry number 0 of a blank ring."""
    history[0]["time"] = time
    store(history[0]["rates"], rates)
    store_quaternion(history[0]["turn"], IDENTITY)


@kernel
def remember(
    history: History, count: int, time: int, gained: Vector, rates: Vector, speed: float
) -> None:
    """Add entry number `count` to the ring, with the world velocity gained since the last."""
    last, entry = history[(count - 1) % len(history)], history[count % len(history)]
    span, velocity = (time - last["time"]) / NANOSECONDS, vector(last["velocity"])
    position = add_scaled(vector(last["position"]), add_scaled(velocity, gained, 0.5), span)
    turn = from_angle_axis(scale(add(vector(last["rates"]), rates), 0.5 * span))
    entry["time"], entry["distance"] = time, last["distance"] + speed * span
    store(entry["velocity"], add(velocity, gained))
    store(entry["position"], position)
    store(entry["rates"], rates)
    store_quaternion(entry["turn"], normalised(compose(quaternion(last["turn"]), turn)))


@entry  # to be compiled once for its many callers
def state_at(state: FilterState, history: History, count: int, time: int) -> PastMotion:
    """The motion at an earlier time, given the number of the newest entry."""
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
    # Zero, unless the time lies between two ticks, or its tick was missed.
    rest, age = (time - then["time"]) / NANOSECONDS, (now["time"] - time) / NANOSECONDS
    rates, bias = vector(then["rates"]), vector(state["gyro_bias"])
    back_turn = compose(inverse(quaternion(now["turn"])), quaternion(then["turn"]))
    back_turn = compose(back_turn, from_angle_axis(add_scaled(scale(rates, rest), bias, age)))
    return PastMotion(
        age,
        add_scaled(position, velocity, rest),
        velocity,
        compose(quaternion(state["orientation"]), back_turn),
        subtract(rates, bias),
        then["distance"] + norm(velocity) * rest,
    )
