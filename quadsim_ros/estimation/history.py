"""The IMU's samples of the last second, which take the present state back to a late sample.

They stay valid through every correction, which stored states would not.
"""

import math
from typing import Annotated, NamedTuple, TypeAlias

import numpy as np

from quadsim_ros.estimation.kalman import FilterState
from quadsim_ros.formats.schema import Vector
from quadsim_ros.kernel import NANOSECONDS, Records, entry, kernel, layout
from quadsim_ros.maths.quaternions import (
    Quaternion,
    compose,
    from_angle_axis,
    quaternion,
    to_world,
)
from quadsim_ros.maths.vectors import VECTOR, add, add_scaled, scale, store, subtract, vector

LONGEST_LATENCY = NANOSECONDS  # also the limit of each sensor's `latency`

# The rates and the specific force are in the body frame, with their biases.
PAST_TICK = layout(time="i8", rates=VECTOR, force=VECTOR, distance="f8")
History: TypeAlias = Annotated[Records, PAST_TICK]


class PastMotion(NamedTuple):
    """Where the vehicle was and how it moved, `age` s ago."""

    age: float
    position: Vector  # m, in the world
    velocity: Vector  # m/s, in the world
    orientation: Quaternion
    rates: Vector  # rad/s, in the body frame
    distance: float  # m flown until then


def new_histories(count: int, tick: float) -> History:
    """A ring of PAST_TICK in each row, long enough for the latest sample at a tick in s."""
    return np.zeros((count, math.ceil(LONGEST_LATENCY / NANOSECONDS / tick) + 3), PAST_TICK)


@kernel
def remember(
    history: History, number: int, time: int, rates: Vector, force: Vector, speed: float
) -> None:
    """Add the entry of that number to the ring."""
    last, new = history[max(number - 1, 0) % len(history)], history[number % len(history)]
    step = speed * (time - last["time"]) / NANOSECONDS
    new["time"], new["distance"] = time, last["distance"] + step
    store(new["rates"], rates)
    store(new["force"], force)


@entry  # to be compiled once for its many callers
def state_at(
    state: FilterState, history: History, newest: int, time: int, gravity: float
) -> PastMotion:
    """The motion at an earlier time: the prediction, run backward from the entry `newest`."""
    gyro_bias, accel_bias = vector(state["gyro_bias"]), vector(state["accel_bias"])
    position, velocity = vector(state["position"]), vector(state["velocity"])
    orientation, now = quaternion(state["orientation"]), history[newest % len(history)]
    later, distance = now, now["distance"]
    pushed = to_world(orientation, subtract(vector(now["force"]), accel_bias))
    for back in range(1, min(newest + 1, len(history))):
        if later["time"] <= time:
            break
        earlier = history[(newest - back) % len(history)]
        span = (later["time"] - max(earlier["time"], time)) / NANOSECONDS  # perhaps part of a tick
        rates = scale(add(vector(earlier["rates"]), vector(later["rates"])), 0.5)
        orientation = compose(orientation, from_angle_axis(scale(subtract(gyro_bias, rates), span)))
        before = to_world(orientation, subtract(vector(earlier["force"]), accel_bias))
        gained = scale(subtract(scale(add(before, pushed), 0.5), (0.0, 0.0, gravity)), span)
        position = add_scaled(position, add_scaled(velocity, gained, -0.5), -span)
        velocity, pushed = subtract(velocity, gained), before
        later, distance = earlier, earlier["distance"]
    age, rates = (now["time"] - time) / NANOSECONDS, subtract(vector(later["rates"]), gyro_bias)
    return PastMotion(age, position, velocity, orientation, rates, distance)
