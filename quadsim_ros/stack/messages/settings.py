"""sim/settings: all that a flight was set up with, as one JSON object."""

import time
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from quadsim_ros.estimation.model import Site
from quadsim_ros.formats.document import wrap
from quadsim_ros.formats.schema import read, to_plain
from quadsim_ros.simulation.setup.scene import Scene
from quadsim_ros.specs.parameters import parameter_values
from quadsim_ros.specs.settings import Settings, SimulatorSettings
from quadsim_ros.specs.vehicle import Vehicle
from quadsim_ros.specs.world import World
from quadsim_ros.stack.messages.assets import digests_of, files_of
from quadsim_ros.stack.topics import absolute
from quadsim_ros.stack.wiring import flying_nodes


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
    assets_topic: str = ""  # the full name of sim/assets

    def plain(self) -> dict[str, Any]:
        """Ready for JSON, with each peer's settings under its own name."""
        values = vars(self) | {"seed": self.simulator.seed, "vehicle": self.vehicle.describe()}
        values |= {name: to_plain(values[name]) for name in ("simulator", "world", "site")}
        if files := files_of(self.world, self.vehicle):
            values["assets"] = {"topic": self.assets_topic, "files": digests_of(files)}
        del values["peers"], values["assets_topic"]
        return values | dict(self.peers)


def direct_settings(
    settings: Settings, scene: Scene, namespace: str = "", speed: float = 0.0
) -> SharedSettings:
    """Those of a direct flight, as its nodes would have them. A speed of 0 is unlimited."""
    nodes = flying_nodes(settings) + ["recorder"] * bool(settings.recorder.directory)
    # Through parameters, which give numbers where a file or --set gives text.
    given = {
        k: v for k, v in parameter_values(scene.settings).items() if k.startswith("overrides.")
    }
    simulator = replace(
        scene.settings,
        overrides=read(SimulatorSettings, wrap(given, "")).overrides,
        conditions=scene.true_world.conditions,
        lockstep=True,
        real_time_factor=speed,
    )
    return SharedSettings(
        stack="direct",
        started_at=time.time(),
        truth=absolute("odom", namespace),
        odometry="odometry/filtered" if settings.estimator.enabled else "odom",
        simulator=simulator,
        peers={name: to_plain(getattr(settings, name)) for name in nodes},
        vehicle=scene.vehicle,
        world=replace(scene.world, obstacles=scene.world.named_obstacles),
        site=scene.site,
    )
