"""What differs between PX4 and ArduPilot, when they are started and commanded."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, TypeAlias

from quadsim_ros.autopilots.link import Link, Listeners
from quadsim_ros.autopilots.tuning import Parameters
from quadsim_ros.specs.settings import LinkSettings
from quadsim_ros.specs.vehicle import Vehicle
from quadsim_ros.specs.world import Origin

Mode: TypeAlias = Literal["mission", "guided", "land"]


@dataclass(frozen=True, kw_only=True)
class Launch:
    """How one run of a firmware is started."""

    binary: Path
    instance: int
    parameters: dict[str, str]
    origin: Origin
    link_port: int  # of the bridge
    station_port: int  # of our ground station: UDP, on loopback
    is_alone: bool  # no other ground station will connect, and nobody reads its log


class Dialect(ABC):
    """One firmware's ways. It holds no state."""

    name: str
    usual_binary: str  # below its checkout
    logs: str  # a pattern, below its working folder
    modes: dict[Mode, tuple[int, int]]  # main mode and sub-mode
    messages: tuple[str, ...]  # that tell its setpoint
    pose_delay: str  # the parameter for the age of an external pose, in ms
    earth_radius: float  # m: of the sphere on which it lays out its local frame
    has_own_gnss: bool  # made from the true position, on that sphere
    link_sets_origin: bool  # of an external pose, so that our ground station need not
    starts_with_home: bool  # item 0 of a mission
    takes_zero_for_here: bool  # and for any field that is left alone, where it refuses NaN
    turns_by_condition: bool  # it ignores a waypoint's heading
    takes_off_by_command: bool  # it ignores a waypoint or a setpoint while it stands
    rejection = ""  # begins a reason not to fly a mission, which it tells only on its console
    turns_above = 0.0  # m: it keeps its heading until it has climbed this far, for its compass
    for_missions: Parameters
    for_steps: Parameters  # ours are small, and set every heading

    @abstractmethod
    def open_link(self, settings: LinkSettings, listeners: Listeners) -> Link:
        """The bridge's socket for that instance."""

    @abstractmethod
    def parameters(self, vehicle: Vehicle, gravity: float) -> Parameters:
        """Those that describe the vehicle."""

    @abstractmethod
    def prepare(self, launch: Launch, folder: Path) -> tuple[list[str], dict[str, str]]:
        """Fill its empty working folder. Returns its command, and variables to add."""

    @abstractmethod
    def mode_name(self, custom_mode: int) -> str:
        """Of the number in a heartbeat."""

    @abstractmethod
    def custom_mode(self, mode: Mode) -> int:
        """The number that a heartbeat has in that mode."""

    def problem_with(self, binary: Path) -> str:
        """Why this program cannot be the firmware; empty if it may be."""
        return ""

    def is_running(self, instance: int) -> bool:
        """Whether that instance is taken, although its bridge's port may be free."""
        return False

    def leftovers(self, instance: int) -> list[Path]:
        """The files outside its folder that it leaves when it is killed."""
        return []
