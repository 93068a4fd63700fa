"""A node that starts afresh at every epoch of the simulator."""

import json
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from std_msgs.msg import String

from quadsim_ros.control.gains import Timing
from quadsim_ros.errors import InputError
from quadsim_ros.estimation.model import Site
from quadsim_ros.events import INFO, Event
from quadsim_ros.formats.document import wrap
from quadsim_ros.formats.schema import read, to_plain
from quadsim_ros.kernel import NANOSECONDS, nanoseconds
from quadsim_ros.mission.mission import FlownBy
from quadsim_ros.nodes.support.base import StackNode
from quadsim_ros.nodes.support.messages import (
    BadMessageError,
    check_simulation_time,
    from_stamp,
    json_object,
)
from quadsim_ros.nodes.support.outside_node import OutsideNode
from quadsim_ros.specs.settings import OUTSIDE_AUTOPILOTS, MissionSettings, SimulatorSettings
from quadsim_ros.specs.vehicle import load_vehicle
from quadsim_ros.stack.config import FIRMWARE_SETTINGS, FirmwareConfig, StackConfig
from quadsim_ros.stack.frames import WORLD_FRAME
from quadsim_ros.stack.lockstep.barrier import FEED_AUTOPILOT, LACKS, REACHES
from quadsim_ros.stack.topics import absolute, command_topics
from quadsim_ros.stack.wiring import ROSBAG2

ODOMETRY_TOPICS = ("odom", "odometry/filtered", "sim/feedback")


def read_config(text: str) -> StackConfig:
    """Read the JSON of sim/settings. Raises BadMessageError if it is anything else."""
    settings = json_object(text)
    try:
        simulator = settings["simulator"]
        ours: FlownBy = "user" if settings.get("controller", {}).get("source") else "builtin"
        has_controller = "controller" in settings and simulator["autopilot"] == "builtin"
        return StackConfig(
            stack=settings["stack"],
            epoch=int(settings["epoch_ns"]),
            lockstep=simulator["lockstep"],
            autopilot=simulator["autopilot"],
            waits_for_autopilot=simulator["wait_for_autopilot"],
            flown_by=ours if has_controller else "outside",
            world_frame=simulator.get("world_frame", WORLD_FRAME),
            odometry=ODOMETRY_TOPICS[ODOMETRY_TOPICS.index(settings.get("odometry", "odom"))],
            truth=settings.get("truth", ""),
            control_period=nanoseconds(simulator.get("control_period", 0.0)),
            timing=Timing(tick=simulator["tick"], command_delay=simulator["command_delay"]),
            site=read(Site, wrap(settings["site"], "site")),
            vehicle=load_vehicle(dict(settings["vehicle"])),
            firmware=_read_firmware(settings) if simulator.get("firmware") else None,
            obstacles=settings.get("world", {}).get("obstacles", []),
            world_epoch=int(settings.get("world_epoch_ns", settings["epoch_ns"])),
        )
    except (ValueError, KeyError, TypeError, OverflowError, AttributeError) as error:
        raise BadMessageError(f"these are not a simulator's settings ({error})") from None


def _read_firmware(settings: dict[str, Any]) -> FirmwareConfig:
    own = {name: settings["simulator"][name] for name in FIRMWARE_SETTINGS}
    mission = read(MissionSettings, wrap(settings.get("mission", {}), "mission"))
    recorder = settings.get("recorder") or settings.get(ROSBAG2, {})
    return FirmwareConfig(SimulatorSettings(**own), mission, recorder.get("directory", ""))


class Follower(StackNode):
    """Calls `restart` once sim/settings and sim/epoch agree, and acknowledges the epoch."""

    def __init__(self, name: str) -> None:
        super().__init__(name)
        self.config: StackConfig | None = None
        self.epoch = 0
        self.ticking = False  # set by the subclass once it has seen a tick of this epoch
        self._announced: StackConfig | None = None
        self._announced_epoch: int | None = None
        self._odometry_subscription: Any = None
        self._autopilot: OutsideNode | None = None
        self._links: set[str] = set()  # the autopilots that it has reported reaching
        self._lacked: tuple[int, str] | None = None
        self.publisher("events")
        self.publisher("sim/ack")
        self.subscribe("sim/settings", self._on_settings, latched=True)
        self.subscribe("sim/epoch", self._on_epoch, latched=True)

    def restart(self, config: StackConfig) -> None:
        """Return to the first state."""

    def fly_on_odometry(self, config: StackConfig, callback: Callable[[bytes], None]) -> None:
        """Subscribe to the odometry that the simulator names. No remap may make that the truth."""
        name, truth = config.odometry, config.truth
        # A remap of odom for this node alone is the user's choice of odometry.
        has_own = self.resolve_topic_name("odom") not in (truth, absolute("odom", self.namespace))
        if name == "odometry/filtered" and has_own:
            name = "odom"
        self.odometry_topic = self.resolve_topic_name(name)
        if name != "odom" and self.odometry_topic == truth:
            raise InputError(
                f"with the remaps, {config.odometry} is {truth}, where the simulator publishes "
                "the truth, so it would not fly on the estimate; give the two different names"
            )
        if old := self._odometry_subscription:
            if old.topic_name == self.odometry_topic:
                return
            self.subscribed.remove(old)
        self._odometry_subscription = self.subscribe("odom", callback, name=name, raw=True)

    def lacking(self) -> tuple[int, str] | None:
        """The tick that it cannot answer yet, and the topic that it waits for."""
        return None

    def is_of_this_flight(self, stamp: int) -> bool:
        """For a message of the stack's own. Another robot may use the same topic."""
        check_simulation_time(stamp)
        return self.config is not None and stamp >= self.epoch

    def tell(self, stamp: int, kind: str, detail: str, level: int = INFO) -> None:
        """Publish one event of this flight, which happened at that stamp."""
        self.report([Event((stamp - self.epoch) / NANOSECONDS, kind, detail, level)], self.epoch)

    def share_settings(self, settings: Any) -> None:
        """Have sim/settings, and so the bag, show these as this node's from now on."""
        text = json.dumps({self.role: to_plain(settings)})
        self.publisher("sim/node_settings").publish(String(data=text))

    def housekeeping(self) -> None:
        """Repeat the acknowledgements that may have been lost, and report what it lacks."""
        if self.config and not self.ticking:
            self._acknowledge_restart(self.config)
        elif self.config and not self.config.control_period:
            self._report_links(self.config)  # the first tick has not waited for them
        before, self._lacked = self._lacked, self.lacking() if self.config else None
        if self._lacked and self._lacked == before:  # so that a stall names its true cause
            stamp, topic = self._lacked
            self.acknowledge(stamp, LACKS + topic)

    def _on_settings(self, message: Any) -> None:
        config = read_config(message.data)
        # Another stack's simulator may share the topics until ours has refused to start.
        if self.status_folder is None or config.stack == self.status_folder.folder.name:
            self._announced = config
            self._restart_if_new()

    def _on_epoch(self, message: Any) -> None:
        self._announced_epoch = from_stamp(message.stamp)
        self._restart_if_new()

    def _restart_if_new(self) -> None:
        config = self._announced
        if not config or config.epoch != self._announced_epoch:
            return
        before, self.config = self.config, config
        # Only these change within a flight.
        lockstep, waits = config.lockstep, config.waits_for_autopilot
        if not before or replace(before, lockstep=lockstep, waits_for_autopilot=waits) != config:
            self.epoch, self.ticking, self.world_frame = config.epoch, False, config.world_frame
            self.restart(config)
            self._acknowledge_restart(config)

    def _acknowledge_restart(self, config: StackConfig) -> None:
        self._links.clear()  # the simulator may not have heard them
        self._report_links(config)
        self.acknowledge(self.epoch)

    def _report_links(self, config: StackConfig) -> None:
        """The simulator waits for these before it moves /clock for an autopilot."""
        is_awaited = config.waits_for_autopilot and config.autopilot in OUTSIDE_AUTOPILOTS
        if (config.control_period or is_awaited) and self.role in FEED_AUTOPILOT:
            topics = command_topics(config.autopilot)
            self._autopilot = self._autopilot or OutsideNode(self, topics, ())
            self._autopilot.look()
            for name in set(self._autopilot.ready_names) - self._links:
                self._links.add(name)
                self.acknowledge(self.epoch, REACHES + name)
