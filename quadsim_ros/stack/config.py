"""What the stack's other nodes know of the simulator's settings."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

from quadsim_ros.control.gains import Timing
from quadsim_ros.estimation.model import Site
from quadsim_ros.mission.mission import FlownBy
from quadsim_ros.specs.settings import MissionSettings, SimulatorSettings
from quadsim_ros.specs.vehicle import Vehicle

FIRMWARE_SETTINGS = (
    *("autopilot", "firmware", "firmware_parameters"),
    *("tick", "physics_step", "stall_timeout"),
)


class FirmwareConfig(NamedTuple):
    """What a bridge needs to start a firmware and have it fly."""

    simulator: SimulatorSettings  # only those of FIRMWARE_SETTINGS; the others are defaults
    mission: MissionSettings
    bag: str  # empty if none is recorded


@dataclass(frozen=True)
class StackConfig:
    """All that a follower may know of sim/settings: never the wind, never the overrides."""

    stack: str
    epoch: int
    lockstep: bool
    autopilot: str
    waits_for_autopilot: bool
    flown_by: FlownBy
    world_frame: str
    odometry: str  # the topic to fly on
    truth: str  # the full name of the simulator's odom
    control_period: int  # ns
    timing: Timing
    site: Site
    vehicle: Vehicle
    firmware: FirmwareConfig | None = None
    # These may change within a flight, which must not restart a follower.
    obstacles: Any = field(default=(), compare=False)  # unread, as in a world file
    world_epoch: int = field(default=0, compare=False)  # the stamp of the world's time 0

    @property
    def has_controller(self) -> bool:
        """Whether our controller node runs, and obeys the mission."""
        return self.flown_by != "outside"
