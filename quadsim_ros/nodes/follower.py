"""A node that starts afresh at every epoch of the simulator."""

from dataclasses import dataclass
from typing import Any

from quadsim_ros.control.gains import Timing
from quadsim_ros.estimation.model import Site
from quadsim_ros.nodes.base import StackNode
from quadsim_ros.nodes.messages import (
    BadMessageError,
    check_simulation_time,
    from_stamp,
    json_object,
)
from quadsim_ros.runtime.frames import WORLD_FRAME
from quadsim_ros.specs.document import wrap
from quadsim_ros.specs.schema import read
from quadsim_ros.specs.vehicle import Vehicle, load_vehicle


@dataclass(frozen=True)
class Briefing:
    """All that a follower may know of sim/settings: never the wind, never the overrides."""

    stack: str
    epoch: int
    lockstep: bool
    autopilot: str
    waits_for_autopilot: bool
    has_controller: bool  # that obeys the mission
    world_frame: str
    timing: Timing
    site: Site
    vehicle: Vehicle


def read_briefing(text: str) -> Briefing:
    settings = json_object(text)
    try:
        simulator = settings["simulator"]
        return Briefing(
            stack=settings["stack"],
            epoch=int(settings["epoch_ns"]),
            lockstep=simulator["lockstep"],
            autopilot=simulator["autopilot"],
            waits_for_autopilot=simulator["wait_for_autopilot"],
            has_controller="controller" in settings and simulator["autopilot"] == "builtin",
            world_frame=simulator.get("world_frame", WORLD_FRAME),
            timing=Timing(tick=simulator["tick"], command_delay=simulator["command_delay"]),
            site=read(Site, wrap(settings["site"], "site")),
            vehicle=load_vehicle(dict(settings["vehicle"])),
        )
    except (ValueError, KeyError, TypeError, OverflowError) as error:
        raise BadMessageError(f"these are not a simulator's settings ({error})") from None


class Follower(StackNode):
    def __init__(self, name: str) -> None:
        super().__init__(name)
        self.briefing: Briefing | None = None
        self.epoch = 0
        self.ticking = False  # set by the subclass once it has seen a tick of this epoch
        self._announced: Briefing | None = None
        self._announced_epoch: int | None = None
        self.outlet("events")
        self.outlet("sim/ack")
        self.listen("sim/settings", self._on_settings, latched=True)
        self.listen("sim/epoch", self._on_epoch, latched=True)

    def restart(self, briefing: Briefing) -> None:
        """Return to the first state."""

    def is_of_this_flight(self, stamp: int) -> bool:
        """For a message of the stack's own. Another robot may use the same topic."""
        check_simulation_time(stamp)
        return self.briefing is not None and stamp >= self.epoch

    def do_chores(self) -> None:
        if self.briefing and not self.ticking:
            self.acknowledge(self.epoch)

    def _on_settings(self, message: Any) -> None:
        briefing = read_briefing(message.data)
        # Another stack's simulator may share the topics until ours has refused to start.
        if self.board is None or briefing.stack == self.board.folder.name:
            self._announced = briefing
            self._restart_if_new()

    def _on_epoch(self, message: Any) -> None:
        self._announced_epoch = from_stamp(message.stamp)
        self._restart_if_new()

    def _restart_if_new(self) -> None:
        briefing = self._announced
        if briefing and briefing.epoch == self._announced_epoch and briefing != self.briefing:
            self.briefing, self.epoch, self.ticking = briefing, briefing.epoch, False
            self.world_frame = briefing.world_frame
            self.restart(briefing)
            self.acknowledge(self.epoch)
