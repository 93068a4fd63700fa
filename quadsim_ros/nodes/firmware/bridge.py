"""What the bridges to PX4 and ArduPilot share: the sensors out to a link, its throttles back."""

import math
import time
from abc import abstractmethod
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING

import numpy as np

from quadsim_ros.autopilots.instant import InstantReader
from quadsim_ros.autopilots.link import Link, Listeners
from quadsim_ros.autopilots.navigation import OUTSIDE_DELAY
from quadsim_ros.events import WARNING
from quadsim_ros.kernel import nanoseconds
from quadsim_ros.nodes.convert.sensor_sync import SensorSync
from quadsim_ros.nodes.convert.tick_messages import OdometryReader, joints_template
from quadsim_ros.nodes.firmware.dropped_packets import DroppedPackets
from quadsim_ros.nodes.firmware.outside_poses import OutsidePoses
from quadsim_ros.nodes.support.base import POLL_PERIOD
from quadsim_ros.nodes.support.cdr_templates import stamp_of
from quadsim_ros.nodes.support.follower import Follower
from quadsim_ros.nodes.support.messages import header
from quadsim_ros.nodes.support.parameters import take_settings
from quadsim_ros.physics.readings import FEEDBACK
from quadsim_ros.specs.settings import LinkSettings
from quadsim_ros.stack.config import StackConfig

if TYPE_CHECKING:
    from quadsim_ros.nodes.firmware.started_firmware import StartedFirmware

_AIDS = ("range", "mocap/pose", "vio/odometry")  # which both firmwares get
_EXPLAIN_AFTER = 2.0  # s of wall time


class Bridge(Follower):
    """Shows the firmware each tick once `sensor_topics` and odom have brought all of it."""

    # Refuses a simulator that was started by hand with a tick that the firmware cannot fly at.
    check_tick: Callable[[float], None]

    def __init__(
        self,
        name: str,
        open_link: Callable[[LinkSettings, Listeners], Link],
        sensor_topics: Iterable[str],
    ) -> None:
        super().__init__(name)
        self.settings: LinkSettings = take_settings(self)
        self._dropped = DroppedPackets(self)
        listeners = Listeners(self._on_connected, self._on_lost, self._dropped.add)
        self.link = open_link(self.settings, listeners)
        self._motors, self._command = self.publisher("command/motor_throttle"), b""
        self._truth = np.zeros(1, FEEDBACK)
        self._odometry = OdometryReader(self._truth, with_variances=False)
        self._sensor_sync = SensorSync(self, self._repeat, (*sensor_topics, *_AIDS))
        self._outside_poses = OutsidePoses(self)
        self.subscribe("odom", self._on_odometry, raw=True)
        self._shown = -1
        self._waiting_since = math.inf  # while the firmware owes an answer
        self._explained = ""
        self._started: StartedFirmware | None = None

    @abstractmethod
    def instructions(self, config: StackConfig) -> str:
        """For the log: what the bridge waits for, and how to start that."""

    def restart(self, config: StackConfig) -> None:
        """Fit the link to the vehicle, and forget the last flight's ticks."""
        self.check_tick(config.timing.tick)
        self.link.configure(config.vehicle, config.site.origin)
        self._sensor_sync.restart()
        self._instants = InstantReader(config.vehicle.sensors)
        self._throttles = joints_template(self.body_frame, len(config.vehicle.rotors), "effort")
        self._tick = nanoseconds(config.timing.tick)
        self._gathered: int | None = None
        self._truth_stamp = self._shown = self._answered = -1
        self._waiting_since = math.inf
        if config.firmware:
            from quadsim_ros.nodes.firmware.started_firmware import StartedFirmware  # pymavlink

            self._started = self._started or StartedFirmware(
                self, self.link, self.settings.instance
            )
            self._started.restart(config)
        elif self.link.is_connected:
            self.log.warning(
                "to the firmware a reset is a jump; restart it too, for a fresh estimate"
            )
        delay = self._started.session.station.job.pose_delay if self._started else OUTSIDE_DELAY
        self._outside_poses.restart(config.vehicle, delay)
        if self._explained or not self.link.is_connected:
            self._explain()

    def act(self) -> float:
        """Show the firmware the complete ticks, and publish its answer as throttles."""
        if not self.config:
            return POLL_PERIOD
        self._show_whole_ticks()
        if self._answered == self._shown:
            return POLL_PERIOD
        if self._started:
            throttles = self._started.session.throttles(POLL_PERIOD, self._waiting_since)
        else:  # without lockstep the next tick comes regardless, and must not be kept waiting
            throttles = self.link.answer(
                POLL_PERIOD if self.config.lockstep else self.config.timing.tick
            )
        if throttles is None:
            return 0.0
        if self._started:
            self._started.step(self._shown)
        self._command = self._throttles.filled(self._shown, throttles)
        self._motors.publish(self._command)
        self._answered, self._waiting_since, self._explained = self._shown, math.inf, ""
        return POLL_PERIOD

    def housekeeping(self) -> None:
        """Keep the link alive, explain a silence, and publish /diagnostics."""
        super().housekeeping()
        if not self.config:
            return
        self.link.receive(0.0)  # during a pause as well
        silent = time.monotonic() - self._waiting_since > _EXPLAIN_AFTER
        if silent and not self._explained:
            self._explain()
        state = "silent" if silent else "connected"
        self._dropped.report(self._stamp, state if self.link.is_connected else "waiting")

    def acknowledge(self, stamp: int, remark: str = "") -> None:
        """For the mission too, when it stands in for that node."""
        super().acknowledge(stamp, remark)
        if self._started:
            self.publisher("sim/ack").publish(header(stamp, f"mission{remark}"))

    def close(self) -> None:
        """End a firmware that it has started, and close the link."""
        if self._started:
            self._started.close()
        self.link.close()

    @property
    def _stamp(self) -> int:
        return max(self._shown, self.epoch)

    def _show_whole_ticks(self) -> None:
        while True:
            if self._gathered is None:
                self._gathered = self._sensor_sync.take()
            if self._gathered is None or self._truth_stamp < self._gathered:
                return
            # The firmware's clock is the sum of the spans, so a reset never turns it back.
            span = self._tick if self._shown < 0 else self._gathered - self._shown
            self._shown, self._gathered = self._gathered, None
            self._waiting_since = min(self._waiting_since, time.monotonic())
            samples, truth = self._sensor_sync.samples[0], self._truth[0]["odometry"]
            instant = self._instants.read(self._shown - self.epoch, span, samples, truth)
            if pose := self._outside_poses.take(self._shown):
                instant = instant._replace(pose=pose)
            self.link.send(instant)

    def _on_odometry(self, data: bytes) -> None:
        stamp = stamp_of(data)
        if self.is_of_this_flight(stamp) and stamp > self._truth_stamp:
            self._odometry.read(data)
            self._truth_stamp = stamp

    def _repeat(self) -> None:
        if self._answered == self._shown >= 0:
            if self._started:
                self._started.repeat()
            self._motors.publish(self._command)

    def _explain(self) -> None:
        assert self.config
        if not self._started and (text := self.instructions(self.config)) != self._explained:
            self._explained = text
            self.log.info(text)

    def _on_connected(self, detail: str) -> None:
        self.tell(self._stamp, "firmware_connected", detail)

    def _on_lost(self, detail: str) -> None:
        if not self._started:  # or else its session tells how the process ended
            self.tell(self._stamp, "firmware_lost", detail, WARNING)
            self._explain()
