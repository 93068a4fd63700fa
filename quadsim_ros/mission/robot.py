"""What a Python mission sees and commands: the `robot` of `def step(robot)`."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple

from quadsim_ros.formats.limits import MAX_RANGE
from quadsim_ros.kernel import Record
from quadsim_ros.maths.quaternions import heading, quaternion, roll_pitch_yaw, to_world
from quadsim_ros.maths.vectors import clamp, vector


class Xyz(NamedTuple):
    """A vector. In the world x is east, y north and z up; in the body, forward, left and up."""

    x: float
    y: float
    z: float


class Attitude(NamedTuple):
    """Euler angles in rad, as in REP 103.

    Positive roll lowers the right side, and positive pitch lowers the nose. Yaw is anticlockwise
    from east, between -pi and pi.
    """

    roll: float
    pitch: float
    yaw: float


@dataclass(frozen=True)
class Flight:
    """The vehicle's state as the mission knows it, which is the estimate if an estimator runs.

    Attributes:
        position: In m, in the world: east, north, up.
        velocity: In m/s, in the world.
        attitude: Roll, pitch and yaw, in rad.
        body_rates: In rad/s, about the body's forward, left and up axes.
        rotors: Each rotor's speed in rad/s, in the vehicle's order.
        battery: The charge, from 0 to 1.
    """

    position: Xyz  # m; east, north, up
    velocity: Xyz  # m/s, in the world
    attitude: Attitude  # rad
    body_rates: Xyz  # rad/s
    rotors: tuple[float, ...]  # rad/s
    battery: float  # charge, 0 to 1

    @property
    def altitude(self) -> float:
        """In m above z = 0, as `Robot.fly` takes it. It is `position.z`."""
        return self.position.z


@dataclass
class ScriptCommand:
    """All that a script has asked for through `Robot.fly`. `rotors` are throttles, 0 to 1."""

    x: float
    y: float
    altitude: float
    yaw: float
    armed: bool = False
    land: bool = False
    rotors: list[float] | None = None


class Robot:
    """The argument of a Python mission's `step(robot)`, which is called at `mission.rate`.

    Read `robot.time`, in s since the start or the last reset, and `robot.flight`. Command the
    vehicle with `robot.fly(...)`:

        def step(robot):
            robot.fly(armed=True, x=1, altitude=2)
            if robot.flight.altitude > 1.9:
                robot.fly(land=True)

    The mission ends once the vehicle has landed and is disarmed.
    """

    __slots__ = ("_command", "_feedback", "_rotor_count", "time")

    def __init__(self, feedback: Record, rotor_count: int) -> None:
        odometry = feedback["odometry"]
        self._feedback, self._rotor_count = feedback, rotor_count
        x, y, z = odometry["position"].tolist()
        yaw = heading(quaternion(odometry["orientation"].tolist()))
        self._command = ScriptCommand(x, y, z, yaw)
        self.time = 0.0  # s since the start or the last reset

    @property
    def flight(self) -> Flight:
        """The vehicle's state at this step: position, velocity, attitude, rates, rotors, charge."""
        odometry = self._feedback["odometry"]
        orientation = quaternion(odometry["orientation"].tolist())
        return Flight(
            position=Xyz(*odometry["position"].tolist()),
            velocity=Xyz(*to_world(orientation, vector(odometry["velocity_body"].tolist()))),
            attitude=Attitude(*roll_pitch_yaw(orientation)),
            body_rates=Xyz(*odometry["rates"].tolist()),
            rotors=tuple(self._feedback["rotors"]["speeds"][: self._rotor_count].tolist()),
            battery=float(self._feedback["battery"]["percentage"]),
        )

    def fly(
        self,
        *,
        armed: bool | None = None,
        x: float | None = None,
        y: float | None = None,
        altitude: float | None = None,
        yaw: float | None = None,
        land: bool | None = None,
        rotors: Iterable[float] | None = None,
    ) -> None:
        """Set the command, which holds until it is changed. An argument left out keeps its value.

        The target starts where the vehicle stands. The setpoint eases towards it, within the
        parameters `operator.speed` and `operator.acceleration`.

        Args:
            armed: Whether the rotors may turn. The vehicle starts disarmed.
            x: The target, in m east in the world.
            y: The target, in m north.
            altitude: The target, in m above z = 0. A negative one counts as 0.
            yaw: The heading, in rad anticlockwise from east.
            land: Whether to land, instead of flying to the target.
            rotors: A throttle from 0 to 1 for each rotor. It arms the vehicle and bypasses the
                autopilot, until a target or a landing is asked for.

        Raises:
            ValueError: A number is not finite, or `rotors` has the wrong length or comes with a
                target or a landing.
        """
        command = self._command
        given = {"x": x, "y": y, "altitude": altitude, "yaw": yaw}
        target = {name: _finite(name, value) for name, value in given.items() if value is not None}
        if rotors is not None:
            if target or land:
                raise ValueError("give either rotors, or a target for the autopilot")
            shares = [clamp(_finite("rotors", share), 0.0, 1.0) for share in rotors]
            if len(shares) != self._rotor_count:
                raise ValueError(f"rotors has {len(shares)} values, for {self._rotor_count} rotors")
            command.rotors, command.armed, command.land = shares, True, False
        elif target or land:
            command.rotors = None
        for name, value in target.items():
            lowest = 0.0 if name == "altitude" else -MAX_RANGE
            setattr(command, name, clamp(value, lowest, MAX_RANGE))
        command.armed = command.armed if armed is None else bool(armed)
        command.land = command.land if land is None else bool(land)


def _finite(name: str, value: Any) -> float:
    if not math.isfinite(value):
        raise ValueError(f"{name} is {value}; it must be a finite number")
    return float(value)
