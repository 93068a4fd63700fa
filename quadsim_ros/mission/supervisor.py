"""Watches the charge, the fence, the rotors and the estimate, whoever is in command."""

import math
from typing import Annotated, TypeAlias

from quadsim_ros.control.capability import Capability
from quadsim_ros.kernel import Record, kernel, layout
from quadsim_ros.physics.readings import Feedback
from quadsim_ros.specs.settings import MissionSettings
from quadsim_ros.specs.vehicle import Vehicle

# A limit is moved out of reach once it has raised its alarm.
WATCH = layout(
    outside_autopilot="?",  # whose arming is not ours to know
    low_charge="f8",
    max_altitude="f8",
    max_range="f8",
    max_variance="f8",
    failed_rotors="i8",  # a bit each, as the controller last told
    judged_rotors="i8",
)
Watch: TypeAlias = Annotated[Record, WATCH]


@kernel
def _is_low(watch: Watch, feedback: Feedback) -> bool:
    return bool(feedback["battery"]["percentage"] < watch["low_charge"])


@kernel
def _is_outside(watch: Watch, feedback: Feedback) -> bool:
    position = feedback["odometry"]["position"]
    distance = math.sqrt(position[0] * position[0] + position[1] * position[1])
    return bool(position[2] > watch["max_altitude"] or distance > watch["max_range"])


@kernel
def _is_lost(watch: Watch, feedback: Feedback) -> bool:
    return bool(feedback["odometry"]["horizontal_variance"] > watch["max_variance"])


@kernel
def raises_alarm(watch: Watch, armed: bool, feedback: Feedback) -> bool:
    """Whether a limit is passed or the failed rotors have changed, unless known to be disarmed."""
    if not (armed or watch["outside_autopilot"]):
        return False
    new_failure = watch["failed_rotors"] != watch["judged_rotors"]
    astray = _is_outside(watch, feedback) or _is_lost(watch, feedback)
    return bool(new_failure or astray or _is_low(watch, feedback))


class Supervisor:
    """Sets a WATCH's limits, and judges its alarms. `ours` is false under an outside autopilot."""

    def __init__(
        self, watch: Watch, settings: MissionSettings, vehicle: Vehicle, gravity: float, ours: bool
    ) -> None:
        self._watch, self._vehicle, self._gravity = watch, vehicle, gravity
        watch["outside_autopilot"], watch["low_charge"] = not ours, settings.low_charge
        watch["max_altitude"] = settings.fence.max_altitude or math.inf
        watch["max_range"] = settings.fence.max_range or math.inf
        watch["max_variance"] = settings.max_uncertainty**2 or math.inf

    def judge(self, feedback: Feedback) -> str | None:
        """Clear one alarm. Returns why the vehicle must land, or None if it need not."""
        watch = self._watch
        if _is_low(watch, feedback):
            limit, watch["low_charge"] = float(watch["low_charge"]), -1.0
            return f"the charge is below {limit:.0%}"
        if _is_lost(watch, feedback):
            watch["max_variance"] = math.inf
            return "it no longer knows where it is"
        if _is_outside(watch, feedback):
            watch["max_altitude"] = watch["max_range"] = math.inf
            x, y, z = feedback["odometry"]["position"]
            return f"it is beyond the fence, at {x:.1f}, {y:.1f}, {z:.1f} m"
        watch["judged_rotors"] = bits = int(watch["failed_rotors"])
        failed = [index for index in range(len(self._vehicle.rotors)) if bits >> index & 1]
        if not failed or Capability(self._vehicle, self._gravity).without(*failed) == "flies on":
            return None
        return f"it cannot keep full control without rotor {', '.join(map(str, failed))}"
