"""`feedback`: the user's odometry, at its own rate, passed on at every tick as sim/feedback."""

import numpy as np

from quadsim_ros.estimation.dead_reckoning import OLDEST_SAMPLE, DeadReckoning
from quadsim_ros.kernel import NANOSECONDS
from quadsim_ros.maths.quaternions import to_world
from quadsim_ros.maths.vectors import vector
from quadsim_ros.nodes.convert.tick_messages import (
    STATE_SIZE,
    OdometryReader,
    as_numbers,
    odometry_template,
)
from quadsim_ros.nodes.sim.odometry_source import OdometrySource
from quadsim_ros.nodes.sim.vehicle import VehicleWiring
from quadsim_ros.nodes.support.cdr_templates import stamp_of
from quadsim_ros.nodes.support.outside_node import name_of
from quadsim_ros.physics.readings import FEEDBACK
from quadsim_ros.sensors.imu import Imu
from quadsim_ros.sensors.vio import Vio, VioSample, body_state
from quadsim_ros.specs.settings import SimulatorSettings
from quadsim_ros.stack.topics import command_topics


def _first_rows(deviation: float) -> list[float]:
    """The first 15 entries of a 6 x 6 covariance, which end with its third variance."""
    return [deviation * deviation * (index % 7 == 0) for index in range(15)]


class FeedbackRelay(OdometrySource):
    """Carries the newest sample forward on the IMU, and in lockstep waits for its source."""

    def __init__(self, vehicle: VehicleWiring, settings: SimulatorSettings) -> None:
        super().__init__(vehicle, settings, settings.feedback, "feedback")
        node = vehicle.node
        self._timed_commands = command_topics(settings.autopilot) if settings.control_period else ()
        self._record = np.zeros(1, FEEDBACK)
        self._reader = OdometryReader(self._record, with_variances=True)
        self._message = odometry_template(node.body_frame, node.world_frame, with_variances=True)
        self._publisher = node.publisher("sim/feedback")
        node.subscribe("odom", self._on_odometry, name=settings.feedback, raw=True)

    def restart(self) -> None:
        """Forget all samples."""
        super().restart()
        sensors = self._vehicle.simulated.spec.sensors
        self._mounting, self._vio = sensors.effective(Imu).mounting, sensors.effective(Vio)
        ours = self._vehicle.node.resolve_topic_name("vio/odometry")
        self._is_ours = self._vio.present and self._topic == ours
        self._reckoning = DeadReckoning(self._vehicle.scene.world.gravity, self._tick)
        self._relayed, self._data = -1, b""  # the last tick that was passed on, and its message
        self._has_sought_race = False

    def after_publishing(self) -> None:
        """Take this tick's IMU sample, and repeat sim/feedback with a repeated tick."""
        stamp, imu = self._barrier.stamp, self._vehicle.state.samples["imu"]
        rates, force = (
            to_world(self._mounting, vector(imu[name].tolist()))
            for name in ("rates", "specific_force")
        )
        self._reckoning.add_imu(stamp, rates, force)
        if self._is_ours and (sample := self._vehicle.state.samples["vio"])["fresh"]:
            self._add_own(sample)
        super().after_publishing()
        if self._relayed == stamp and self._data:
            self._publisher.publish(self._data)

    def before_clock(self) -> str:
        """Once the source has taken this tick, publish sim/feedback, unless it is overdue."""
        stamp, lockstep = self._barrier.stamp, self._barrier.lockstep
        if self._relayed == stamp:
            return ""
        if awaited := self._not_caught_up():
            return awaited
        if overdue := self._overdue():
            if lockstep:
                return overdue
            self._host.warn_rarely("feedback", f"waiting for {overdue}")
        self._relayed, self._data = stamp, b""
        if self._reckoning.sampled_at >= 0 and not overdue:
            self._relay(stamp)
        return ""

    def needs_repeat(self) -> bool:
        """True while the source's odometry is overdue."""
        return self._relayed != self._barrier.stamp and bool(self._overdue())

    def _overdue(self) -> str:
        stamp, newest = self._barrier.stamp, self._reckoning.sampled_at
        if newest < 0:
            return self._first_overdue()
        if stamp - newest > OLDEST_SAMPLE:
            last = f"{newest / NANOSECONDS:.9g} s"
            return f"odometry on {self._topic} (feedback), whose last is stamped {last}"
        return ""

    def _relay(self, stamp: int) -> None:
        if self._barrier.start is None:
            self._barrier.start = stamp
        self._data = self._message.filled(stamp, [*self._reckoning.state(), *self._variances])
        self._publisher.publish(self._data)

    def _add_own(self, sample: VioSample) -> None:
        """From the sensor and not from its topic, so that it comes at the same tick every time."""
        if (stamp := self._barrier.epoch + int(sample["time"])) > self._reckoning.sampled_at:
            self._variances = _first_rows(self._vio.noise) + _first_rows(self._vio.velocity_noise)
            self._reckoning.add_odometry(stamp, body_state(self._vio, sample))

    def _on_odometry(self, data: bytes) -> None:
        if self._is_ours:
            return
        stamp, now = stamp_of(data), self._barrier.stamp
        if not 0 < stamp <= now:  # it has no stamp, or one of another clock
            stamp = now
        if stamp < max(self._barrier.epoch, self._reckoning.sampled_at):
            return
        self._variances = self._reader.read(data)
        state = as_numbers(self._record[0]["odometry"])[:STATE_SIZE].tolist()
        if stamp > self._reckoning.sampled_at and self._barrier.lockstep:
            self._check_arrival(now, stamp)
        self._reckoning.add_odometry(stamp, state)

    def _check_arrival(self, now: int, stamp: int) -> None:
        if self._relayed == now and not self._has_sought_race:
            self._has_sought_race = True
            self._check_for_racing_timers()
        # A timer fires after /clock, and its sample is first used at the next tick.
        used_at = now + self._tick * (self._relayed == now)
        self._check_repeatable(used_at, used_at - stamp)

    def _check_for_racing_timers(self) -> None:
        """The source's timer and the autopilot's fire at the same step of /clock."""
        node = self._vehicle.node
        readers = set(map(name_of, node.get_subscriptions_info_by_topic(self._topic)))
        senders = {
            name_of(publisher)
            for topic in self._timed_commands
            for publisher in node.get_publishers_info_by_topic(topic)
        }
        # All of them, since one may be an idle emergency stop.
        if senders and senders <= readers - set(self._source.ready_names):
            self._warn_not_repeatable(
                f"{' or '.join(sorted(senders))} reads {self._topic}, which is sent just as its "
                f"own timer fires; let it read {node.resolve_topic_name('sim/feedback')}"
            )
