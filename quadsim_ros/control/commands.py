"""The commands that another node may give the controller. Each writes the order for a tick."""

import math
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from quadsim_ros.control import setpoint as levels
from quadsim_ros.control.reference import POINT
from quadsim_ros.formats.schema import Vector
from quadsim_ros.kernel import NANOSECONDS, Record, Records, kernel
from quadsim_ros.maths.quaternions import (
    Quaternion,
    from_yaw,
    heading,
    quaternion,
    store_quaternion,
    to_world,
)
from quadsim_ros.maths.vectors import ZERO, add_scaled, clamp, norm, scale, store, vector

_FASTEST_TURN = 35.0  # rad/s, a gyro's usual range
_FASTEST_YAW = 6.0  # rad/s at the level of velocity
JUMP = 0.3  # m between one trajectory and the next, beyond which the change is eased


@kernel
def held_to_speed(velocity: Vector, max_speed: float) -> Vector:
    return scale(velocity, 1 / max(norm(velocity) / max_speed, 1.0))


@kernel
def set_velocity(setpoint: Record, velocity: Vector, yaw_rate: float) -> None:
    setpoint["level"] = levels.VELOCITY
    store(setpoint["velocity"], velocity)
    setpoint["rates"][2] = clamp(yaw_rate, -_FASTEST_YAW, _FASTEST_YAW)


@kernel
def set_attitude(
    setpoint: Record, level: int, orientation: Quaternion, rates: Vector, thrust: float
) -> None:
    setpoint["level"], setpoint["thrust"] = level, max(thrust, 0.0)
    store_quaternion(setpoint["orientation"], orientation)
    for axis in range(3):
        setpoint["rates"][axis] = clamp(rates[axis], -_FASTEST_TURN, _FASTEST_TURN)


@kernel
def carry_on(now: Record, then: Record, span: float) -> None:
    """Make `then` the POINT that `now` moves on to in `span` seconds."""
    velocity, acceleration = vector(now["velocity"]), vector(now["acceleration"])
    mean_velocity = add_scaled(velocity, acceleration, span / 2)
    turn = math.copysign(min(abs(now["yaw_rate"] * span), 3.0), now["yaw_rate"])
    then["time"], then["yaw_rate"] = now["time"] + round(span * NANOSECONDS), now["yaw_rate"]
    store(then["position"], add_scaled(vector(now["position"]), mean_velocity, span))
    store(then["velocity"], add_scaled(velocity, acceleration, span))
    store(then["acceleration"], acceleration)
    store_quaternion(then["orientation"], from_yaw(heading(quaternion(now["orientation"])) + turn))


class Command:
    is_stream: ClassVar[bool] = True  # it must be repeated, or it ends in a hold

    def write(self, setpoint: Record, time: int, odometry: Record) -> None:
        raise NotImplementedError


@dataclass(frozen=True)
class Idle(Command):
    """Armed, with nothing to do yet."""

    is_stream = False

    def write(self, setpoint: Record, time: int, odometry: Record) -> None:
        setpoint["level"] = levels.OFF


@dataclass(frozen=True)
class Velocity(Command):
    velocity: Vector
    yaw_rate: float
    by_heading: bool = False  # forward and left of where it faces, level whatever its tilt

    def write(self, setpoint: Record, time: int, odometry: Record) -> None:
        yaw = heading(quaternion(odometry["orientation"])) if self.by_heading else 0.0
        set_velocity(setpoint, to_world(from_yaw(yaw), self.velocity), self.yaw_rate)


@dataclass(frozen=True)
class Hold(Velocity):
    is_stream = False
    velocity: Vector = ZERO
    yaw_rate: float = 0.0


@dataclass(frozen=True)
class Attitude(Command):
    orientation: Quaternion | None  # None for rates alone
    rates: Vector
    thrust: float  # m/s^2

    def write(self, setpoint: Record, time: int, odometry: Record) -> None:
        level = levels.ATTITUDE if self.orientation else levels.RATES
        orientation = self.orientation or quaternion(odometry["orientation"])
        set_attitude(setpoint, level, orientation, self.rates, self.thrust)


@dataclass(frozen=True)
class Throttle(Command):
    shares: list[float]

    def write(self, setpoint: Record, time: int, odometry: Record) -> None:
        setpoint["level"] = levels.THROTTLE
        setpoint["throttles"][: len(self.shares)] = np.clip(self.shares, 0.0, 1.0)


class Trajectory(Command):
    """Timed POINTs. Before the first and after the last, it holds that point."""

    is_stream = False

    def __init__(self, points: Records) -> None:
        self._points = points
        self._times = np.ascontiguousarray(points["time"])
        self._part = 0  # -1 before the first point, 0 between, 1 after the last

    @classmethod
    def of_pose(cls, position: Vector, orientation: Quaternion) -> "Trajectory":
        return cls(np.array([(0, position, orientation, ZERO, 0.0, ZERO)], dtype=POINT))

    @classmethod
    def of_one_point(cls, point: Records, span: float) -> "Trajectory":
        """Go on from the point as it moves, until the next is overdue."""
        points = np.concatenate([point, point])
        carry_on(points[0], points[1], span)
        return cls(points)

    def position_at(self, time: int) -> list[float]:
        return [float(np.interp(time, self._times, axis)) for axis in self._points["position"].T]

    def write(self, setpoint: Record, time: int, odometry: Record) -> None:
        following = int(np.searchsorted(self._times, time, side="right"))
        part = -1 if following == 0 else int(following == len(self._times))
        setpoint["level"] = levels.TRAJECTORY
        setpoint["first"] = self._points[max(following - 1, 0)]
        setpoint["second"] = self._points[min(following, len(self._times) - 1)]
        if part:
            setpoint["second"]["time"] = time
        # Its ends may be moving, while the holds beyond them are not.
        setpoint["changed"] |= part != self._part
        self._part = part
