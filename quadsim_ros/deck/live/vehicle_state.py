"""What the deck has heard of one vehicle, and what it can ask of it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Protocol, TypeAlias

import numpy as np
from numpy.typing import NDArray

from quadsim_ros.bags.worlds import WorldVersion
from quadsim_ros.deck.readouts import BatteryReading, RotorReading
from quadsim_ros.deck.vehicle_view import Pose
from quadsim_ros.events import Event
from quadsim_ros.formats.schema import Vector
from quadsim_ros.kernel import NANOSECONDS, Floats, Records
from quadsim_ros.sensors.lidar import Lidar
from quadsim_ros.specs.settings import RESERVE
from quadsim_ros.specs.vehicle import Vehicle

Answered: TypeAlias = Callable[[bool, str], None]  # whether it was done, and the reason


class Cloud(NamedTuple):
    """A lidar's sweep."""

    time: float  # of its start, in s since the last reset
    points: Records


@dataclass
class VehicleState:
    """The latest of each topic. Fields are replaced, never changed, so `is` tells what is new."""

    vehicle: Vehicle | None = None
    drawn_vehicle: Vehicle | None = None  # with those of its meshes that have come
    world: WorldVersion | None = None
    settings: dict[str, Any] = field(default_factory=dict)  # sim/settings
    outcome: str = ""  # this vehicle's; empty until something fails or its mission is finished
    ended_as: str = ""  # once the flight is over; in a fleet, the outcome of the whole
    has_stack_ended: bool = False
    pose: Pose | None = None  # its time counts from the last reset
    speed: float = 0.0
    setpoint: tuple[Vector, float] | None = None  # position and yaw
    plan: Floats = field(default_factory=lambda: np.zeros((0, 3)))
    rotors: tuple[RotorReading, ...] = ()
    battery: BatteryReading | None = None
    mission: dict[str, str] = field(default_factory=dict)  # the values of mission/status
    commander: str = ""  # as controller/status has it
    outside: str = ""  # likewise: whether an outside node's commands have ended
    armed: bool | None = None  # None if nothing has said
    saturated: bool = False
    simulator_state: str = ""  # "paused", "waiting", or else it runs
    real_time_factor: float = 0.0
    events: tuple[Event, ...] = ()
    image: NDArray[np.uint8] | None = None
    has_camera: bool = True
    image_stamp: int = 0  # ns
    lidar: Lidar | None = None
    cloud: Cloud | None = None
    recent_poses: tuple[Pose, ...] = ()  # in the order of time, for the cloud's points

    @property
    def low_charge(self) -> float:
        """The charge, from 0 to 1, below which the supervisor lands."""
        return float(self.setting("mission.low_charge", RESERVE))

    @property
    def is_spawned(self) -> bool:
        """Whether it came in flight. Its summary is then not the stack's."""
        return self.setting("spawned") is True

    @property
    def stamp(self) -> float:
        """The time of its pose in s, on the clock that all vehicles and the world share."""
        epoch: int = self.setting("epoch_ns", 0)
        return epoch / NANOSECONDS + (self.pose.time if self.pose else 0.0)

    def setting(self, path: str, default: Any = None) -> Any:
        """A value of sim/settings by its dotted path, or `default` if it is missing or null."""
        value: Any = self.settings
        for key in path.split("."):
            value = value.get(key) if isinstance(value, dict) else None
        return default if value is None else value


class Remote(Protocol):
    """One vehicle and its simulator, through their public interface."""

    state: VehicleState

    def trigger(self, service: str, answered: Answered) -> None:
        """Call a Trigger service, named from the vehicle's namespace, without waiting."""

    def pause(self, paused: bool, answered: Answered) -> None:
        """Pause the simulator, or let it run."""

    def set_parameters(self, values: Mapping[str, Any], answered: Answered) -> None:
        """Set parameters of the simulator's node, without waiting."""

    def go_to(self, position: Vector, yaw: float) -> None:
        """Send a goal: a position in m in the world, and a yaw in rad."""

    def watch(self, details: bool, camera: bool, cloud: bool) -> None:
        """Say whether to take the detailed topics, and the images and clouds, which cost time."""

    def keep_open(self, wanted: bool) -> None:
        """Say whether the stack is to wait for a reset when the flight ends."""
