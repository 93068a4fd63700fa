"""Carries an odometry sample forward to the present with the IMU.

The attitude loop needs fresh rates at every tick, which odometry at a camera's rate cannot give.
"""

from collections import deque
from collections.abc import Sequence
from typing import NamedTuple

from quadsim_ros.formats.schema import Vector
from quadsim_ros.kernel import NANOSECONDS
from quadsim_ros.maths.quaternions import (
    compose,
    from_angle_axis,
    normalised,
    quaternion,
    to_body,
    to_world,
)
from quadsim_ros.maths.vectors import add, scale, vector

OLDEST_SAMPLE = 2 * NANOSECONDS  # beyond it the IMU's drift outweighs the odometry


class _ImuSample(NamedTuple):
    stamp: int
    rates: Vector
    specific_force: Vector


class DeadReckoning:
    """The latest odometry, moved on by the IMU samples since. Stamps are in ns.

    A state is 13 numbers: position, orientation, body velocity and rates.
    """

    def __init__(self, gravity: float, tick: int) -> None:
        self._gravity, self._tick = (0.0, 0.0, -gravity), tick
        self._imu: deque[_ImuSample] = deque(maxlen=OLDEST_SAMPLE // tick + 2)
        self._sample: Sequence[float] = ()
        self.sampled_at = self._reached = -1
        self._is_at_full_rate = False

    def add_imu(self, stamp: int, rates: Vector, specific_force: Vector) -> None:
        """Add each tick's IMU sample, in the body frame. One that is not newer is ignored."""
        if not self._imu or stamp > self._imu[-1].stamp:
            self._imu.append(_ImuSample(stamp, rates, specific_force))

    def add_odometry(self, stamp: int, state: Sequence[float]) -> None:
        """Start again from this state, which may be older than the newest IMU sample."""
        self._is_at_full_rate = stamp - self.sampled_at <= self._tick or not self._sample
        self._sample, self.sampled_at, self._reached = state, stamp, stamp
        self._position, self._orientation = vector(state[:3]), quaternion(state[3:7])
        self._velocity = to_world(self._orientation, vector(state[7:10]))

    def state(self) -> Sequence[float]:
        """The state at the newest IMU sample. Odometry that comes at every tick is unchanged."""
        newest = self._imu[-1]
        if self._is_at_full_rate and self.sampled_at == newest.stamp:
            return self._sample
        ticks_behind = -((self._reached - newest.stamp) // self._tick)
        for index in range(max(len(self._imu) - ticks_behind, 0), len(self._imu)):
            self._step(self._imu[max(index - 1, 0)], self._imu[index])
        velocity = to_body(self._orientation, self._velocity)
        return (*self._position, *self._orientation, *velocity, *newest.rates)

    def _step(self, before: _ImuSample, after: _ImuSample) -> None:
        """The trapezoidal rule, from the time reached to `after`."""
        half = (after.stamp - self._reached) / NANOSECONDS / 2
        turn = from_angle_axis(scale(add(before.rates, after.rates), half))
        turned = normalised(compose(self._orientation, turn))
        earlier = to_world(self._orientation, before.specific_force)
        forces = add(earlier, to_world(turned, after.specific_force))
        velocity = add(self._velocity, scale(add(forces, scale(self._gravity, 2.0)), half))
        self._position = add(self._position, scale(add(self._velocity, velocity), half))
        self._orientation, self._velocity, self._reached = turned, velocity, after.stamp
