"""What a flight leaves behind."""

import dataclasses
import math
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias, get_args

from quadsim_ros.events import Event
from quadsim_ros.kernel import NANOSECONDS, Floats
from quadsim_ros.physics.state import PlantState

Outcome: TypeAlias = Literal[
    "stalled",
    "crashed",
    "interrupted",
    "firmware_lost",
    "failsafe",
    "not_flown",
    "off_track",
    "completed",
]
WORST_FIRST: tuple[Outcome, ...] = get_args(Outcome)


@dataclass(frozen=True)
class Trace:
    """The true state at every tick, one row each.

    `time` is in s, the mission's `setpoint` in m in the world, and the rest as in a State.
    """

    time: Floats  # s
    position: Floats  # m, world
    velocity: Floats  # m/s, world
    orientation: Floats  # x, y, z, w
    body_rates: Floats  # rad/s
    rotor_speeds: Floats  # rad/s
    setpoint: Floats  # m, world


@dataclass(frozen=True, kw_only=True)
class Result:
    """How a flight went. Times are in s, lengths in m, speeds in m/s, and the charge from 0 to 1.

    The tracking figures are of the true distance from the mission's setpoint, while airborne.
    `trace_sha256` is the same for two flights only if their motion is, bit for bit. For a fleet,
    `vehicles` holds each one's own result and trace.
    """

    outcome: Outcome
    sim_time: float
    wall_time: float
    real_time_factor: float
    final_position: list[float]
    distance_flown: float
    tracking_rms: float | None  # None if it never flew under a setpoint
    tracking_max: float | None
    max_tilt_deg: float
    touchdown_speed: float | None  # the hardest; None if it never came down
    energy_wh: float
    battery_charge: float
    events: list[Event]
    trace_sha256: str
    unscored_time: float = 0.0  # s of flight that the tracking figures leave out
    trace: Trace | None = dataclasses.field(default=None, repr=False)
    name: str | None = None  # its namespace, in a fleet
    vehicles: "list[Result] | None" = None  # of a fleet

    def summary(self) -> dict[str, Any]:
        """The fields without the trace, ready for JSON."""
        fields = {name: value for name, value in vars(self).items() if name != "trace"}
        if fields.pop("name") is not None:
            fields["name"] = self.name
        if vehicles := fields.pop("vehicles"):
            fields["vehicles"] = [vehicle.summary() for vehicle in vehicles]
        fields["events"] = [
            {"time": e.time, "kind": e.kind, "detail": e.detail} for e in self.events
        ]
        return fields


def progress_of(plant: PlantState, state: str, real_time_factor: float) -> dict[str, Any]:
    """What the status line shows."""
    body = plant["body"]
    return {
        "sim_time": int(plant["time"]) / NANOSECONDS,
        "state": state,
        "position": body["position"].tolist(),
        "speed": math.hypot(*body["velocity"]),
        "real_time_factor": real_time_factor,
    }
