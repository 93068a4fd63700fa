"""The commands that another node may give the controller. Each writes the setpoint for a tick."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from quadsim_ros.control import setpoint as levels
from quadsim_ros.control.commands import carry_on, set_attitude, set_velocity
from quadsim_ros.control.reference import POINT
from quadsim_ros.formats.schema import Vector
from quadsim_ros.kernel import Record, Records
from quadsim_ros.maths.quaternions import Quaternion, from_yaw, heading, quaternion, to_world
from quadsim_ros.maths.vectors import ZERO, vector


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
class VelocityCommand(Command):
    velocity: Vector
    yaw_rate: float
    by_heading: bool = False  # forward and left of where it faces, level whatever its tilt

    def write(self, setpoint: Record, time: int, odometry: Record) -> None:
        yaw = heading(quaternion(odometry["orientation"])) if self.by_heading else 0.0
        set_velocity(setpoint, to_world(from_yaw(yaw), self.velocity), self.yaw_rate)


@dataclass(frozen=True)
class Hold(VelocityCommand):
    is_stream = False
    velocity: Vector = ZERO
    yaw_rate: float = 0.0


@dataclass(frozen=True)
class AttitudeCommand(Command):
    orientation: Quaternion | None  # None for rates alone
    rates: Vector
    thrust: float  # m/s^2

    def write(self, setpoint: Record, time: int, odometry: Record) -> None:
        level = levels.ATTITUDE if self.orientation else levels.RATES
        orientation = self.orientation or quaternion(odometry["orientation"])
        set_attitude(setpoint, level, orientation, self.rates, self.thrust)


@dataclass(frozen=True)
class ThrottleCommand(Command):
    shares: list[float]

    def write(self, setpoint: Record, time: int, odometry: Record) -> None:
        setpoint["level"] = levels.THROTTLE
        setpoint["rotors"][: len(self.shares)] = self.shares


class TrajectoryCommand(Command):
    """Timed POINTs. Before the first and after the last, it holds that point."""

    is_stream = False

    def __init__(self, points: Records) -> None:
        self._points = points
        self._times = np.ascontiguousarray(points["time"])
        self._part = 0  # -1 before the first point, 0 between, 1 after the last

    @classmethod
    def of_pose(cls, position: Vector, orientation: Quaternion) -> "TrajectoryCommand":
        return cls(np.array([(0, position, orientation, ZERO, 0.0, ZERO)], dtype=POINT))

    @classmethod
    def of_one_point(cls, point: Records, span: float) -> "TrajectoryCommand":
        """Go on from the point as it moves, until the next is overdue."""
        points = np.concatenate([point, point])
        carry_on(points[0], points[1], span)
        return cls(points)

    def position_at(self, time: int) -> Vector:
        """On the straight line between the two points around that time."""
        return vector([np.interp(time, self._times, axis) for axis in self._points["position"].T])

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
