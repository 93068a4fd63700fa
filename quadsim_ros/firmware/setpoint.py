"""Where the firmware wants the vehicle, from what it tells."""

import math
from typing import Any, NamedTuple

from quadsim_ros.firmware.telemetry import Telemetry
from quadsim_ros.formats.schema import Vector
from quadsim_ros.maths.vectors import ZERO, add_scaled, clamp, vector


class Setpoint(NamedTuple):
    """In the world: m, m/s and rad."""

    position: Vector
    velocity: Vector
    yaw: float


class SetpointReader:
    """What the firmware leaves open, as the height in a landing, is taken from its estimate."""

    def __init__(self, telemetry: Telemetry) -> None:
        self._telemetry = telemetry
        self._degrees: tuple[int, int] | None = None
        self._from = self._to = complex(*telemetry.position[:2])  # ArduPilot's present leg

    def read(self) -> Setpoint | None:
        """None while it tells none, or is on the ground."""
        if self._telemetry.is_landed:
            self._from = self._to = complex(*self._telemetry.position[:2])
            return None
        if errors := self._telemetry.fresh("NAV_CONTROLLER_OUTPUT"):
            return self._from_errors(errors)
        target = self._telemetry.fresh("POSITION_TARGET_LOCAL_NED")
        return self._from_target(target) if target else None

    def _from_target(self, target: Any) -> Setpoint | None:
        telemetry = self._telemetry
        place = telemetry.to_world(target.x, target.y, target.z)
        if all(map(math.isnan, place)):
            return None
        velocity = _known((target.vy, target.vx, -target.vz), ZERO)
        place = add_scaled(place, velocity, telemetry.age("POSITION_TARGET_LOCAL_NED"))
        yaw = telemetry.yaw if math.isnan(target.yaw) else math.pi / 2 - target.yaw
        return Setpoint(_known(place, telemetry.position), velocity, yaw)

    def _from_errors(self, errors: Any) -> Setpoint:
        """ArduPilot tells how far it is off its track and height, and where that track leads."""
        telemetry = self._telemetry
        goal = telemetry.fresh("POSITION_TARGET_GLOBAL_INT")
        if goal and (degrees := (goal.lat_int, goal.lon_int)) != self._degrees:
            to = complex(*telemetry.earth.metres(degrees[0] / 1e7, degrees[1] / 1e7))
            self._degrees, self._from, self._to = degrees, self._to, to
        x, y, z = telemetry.position
        here, leg = complex(x, y), self._to - self._from
        along = clamp(((here - self._from) / leg).real, 0.0, 1.0) if leg else 0.0
        if way := self._from + along * leg - here:
            here += way / abs(way) * abs(errors.xtrack_error)
        place = _known((here.real, here.imag, z + errors.alt_error), telemetry.position)
        return Setpoint(place, telemetry.velocity, math.radians(90 - errors.nav_bearing))


def _known(values: Vector, otherwise: Vector) -> Vector:
    pairs = zip(values, otherwise, strict=True)
    return vector([value if math.isfinite(value) else other for value, other in pairs])
