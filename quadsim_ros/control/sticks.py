"""Acro and self-level: from a pilot's sticks to the orientation that the attitude loop follows.

Both modes only choose a rate, which is smoothed and integrated into one target. So neither a jump
of a stick nor a change of mode can kick.
"""

from dataclasses import dataclass

from quadsim_ros.control.outside_commands import AttitudeCommand
from quadsim_ros.control.setpoint import OFF
from quadsim_ros.control.state import ControllerState
from quadsim_ros.formats.schema import Vector
from quadsim_ros.maths.quaternions import (
    angle_axis,
    compose,
    from_angle_axis,
    from_yaw,
    heading,
    inverse,
    normalised,
    quaternion,
    to_body,
)
from quadsim_ros.maths.vectors import add, add_scaled, norm, scale, subtract, vector
from quadsim_ros.physics.readings import OdometryRecord

_SMOOTHING = 0.03  # s
_LEVELLING_GAIN, _FASTEST_LEVELLING = 9.0, 6.0  # 1/s, rad/s
_MAX_LEAD = 0.7  # rad that the target may run ahead of a vehicle that cannot follow


@dataclass(frozen=True)
class Sticks:
    """What the pilot asks for, already shaped."""

    roll: float  # rad/s in acro, rad in self-level
    pitch: float
    yaw: float  # rad/s
    throttle: float  # share of full thrust
    engaged: bool
    armed: bool
    acro: bool


class StickFlying:
    """The pilot's target orientation and thrust, which start from what the vehicle is doing."""

    def __init__(self, controller: ControllerState, odometry: OdometryRecord) -> None:
        self._target = quaternion(odometry["orientation"].tolist())
        self._rates = vector(odometry["rates"].tolist())
        self._thrust = 0.0 if controller["level"] == OFF else float(controller["thrust"])
        self._full_thrust = float(controller["position"]["full_force"])

    def attitude(self, sticks: Sticks, odometry: OdometryRecord, span: float) -> AttitudeCommand:
        """Move the target on by `span` s of these sticks, and return it as a command."""
        share = span / (span + _SMOOTHING)
        asked = (sticks.roll, sticks.pitch, sticks.yaw) if sticks.acro else self._levelling(sticks)
        self._rates = add_scaled(self._rates, subtract(asked, self._rates), share)
        self._thrust += (sticks.throttle * self._full_thrust - self._thrust) * share
        self._target = normalised(compose(self._target, from_angle_axis(scale(self._rates, span))))

        orientation = quaternion(odometry["orientation"].tolist())
        ahead = angle_axis(compose(inverse(orientation), self._target))
        if norm(ahead) > _MAX_LEAD:
            lead = from_angle_axis(scale(ahead, _MAX_LEAD / norm(ahead)))
            self._target = compose(orientation, lead)
        return AttitudeCommand(self._target, self._rates, self._thrust)

    def _levelling(self, sticks: Sticks) -> Vector:
        bank = from_angle_axis((sticks.roll, sticks.pitch, 0.0))
        wanted = compose(from_yaw(heading(self._target)), bank)
        way = angle_axis(compose(inverse(self._target), wanted))
        gain = min(_LEVELLING_GAIN, _FASTEST_LEVELLING / max(norm(way), 1e-9))
        return add(scale(way, gain), to_body(self._target, (0.0, 0.0, sticks.yaw)))
