"""sim/settings: all that a flight was set up with, as one JSON object."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from quadsim_ros.estimation.model import Site
from quadsim_ros.formats.schema import to_plain
from quadsim_ros.specs.settings import SimulatorSettings
from quadsim_ros.specs.vehicle import Vehicle
from quadsim_ros.specs.world import World


@dataclass(frozen=True, kw_only=True)
class SharedSettings:
    """The defaults are those of a first flight, in which nothing has changed. Stamps are in ns."""

    stack: str  # tells this run from any other
    started_at: float  # wall time
    epoch_ns: int = 0
    view_since_ns: int = 0
    topics: Mapping[str, str] = field(default_factory=dict)  # those that are remapped
    truth: str  # the full name of odom
    odometry: str  # the topic that our controller and mission fly on
    simulator: SimulatorSettings
    peers: Mapping[str, Any]  # the other nodes' settings
    vehicle: Vehicle
    world: World
    world_since_ns: int = 0
    world_epoch_ns: int = 0
    spawned: bool = False
    spawned_vehicles: Mapping[str, str] = field(default_factory=dict)
    site: Site

    def plain(self) -> dict[str, Any]:
        """Ready for JSON, with each peer's settings under its own name."""
        values = vars(self) | {"seed": self.simulator.seed, "vehicle": self.vehicle.describe()}
        values |= {name: to_plain(values[name]) for name in ("simulator", "world", "site")}
        del values["peers"]
        return values | dict(self.peers)
