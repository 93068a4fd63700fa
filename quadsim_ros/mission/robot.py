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
    x: float
    y: float
    z: float


class Attitude(NamedTuple):
    roll: float
    pitch: float
    yaw: float


@dataclass(frozen=True)
class Flight:
    position: Xyz  # m; east, north, up
    velocity: Xyz  # m/s, in the world
    attitude: Attitude  # rad
    body_rates: Xyz  # rad/s
    rotors: tuple[float, ...]  # rad/s
    battery: float  # charge, 0 to 1


@dataclass
class ScriptCommand:
    x: float
    y: float
    altitude: float
    yaw: float
    armed: bool = False
    land: bool = False
    rotors: list[float] | None = None


class Robot:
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
        """An argument left out keeps its value. `rotors` arms, and bypasses the autopilot."""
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
