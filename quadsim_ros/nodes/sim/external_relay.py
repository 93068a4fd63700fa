"""Gives the estimator each sample of a required external/odometry, at a tick that repeats."""

from std_msgs.msg import Float64MultiArray

from quadsim_ros.nodes.convert.external_odometry import (
    EXTERNAL,
    RELAY_QOS,
    RELAYED,
    ExternalListener,
    relayed_message,
)
from quadsim_ros.nodes.sim.odometry_source import OdometrySource
from quadsim_ros.nodes.sim.vehicle import VehicleWiring
from quadsim_ros.specs.settings import ExternalSettings, SimulatorSettings


class ExternalRelay(OdometrySource):
    """What the source sends in answer to one tick goes out with the next."""

    def __init__(
        self, vehicle: VehicleWiring, settings: SimulatorSettings, external: ExternalSettings
    ) -> None:
        super().__init__(vehicle, settings, EXTERNAL, "estimator.external.required")
        self._publisher = vehicle.node.create_publisher(Float64MultiArray, RELAYED, RELAY_QOS)
        self._listener = ExternalListener(
            vehicle.node, external, lambda: self._barrier.stamp, self._on_stamp
        )

    def restart(self) -> None:
        """Forget all samples."""
        super().restart()
        scene, self._relayed, self._settled = self._vehicle.scene, -1, -1
        self._listener.restart(scene.vehicle, self._barrier.epoch, scene.settings.camera.view)

    def before_first_tick(self) -> str:
        """Wait for the estimator's subscription too."""
        is_heard = self._publisher.get_subscription_count() > 0
        return super().before_first_tick() or ("" if is_heard else "node estimator")

    def before_publishing(self) -> None:
        """Send this tick's sample, or that there is none. The first pose starts the flight."""
        barrier = self._barrier
        if self._relayed != barrier.stamp:
            sample = self._listener.queue.take(barrier.stamp)
            self._relayed, self._message = barrier.stamp, relayed_message(barrier.stamp, sample)
            if barrier.start is None and sample and sample.has_position:
                barrier.start = barrier.stamp
        self._publisher.publish(self._message)

    def before_clock(self) -> str:
        """Wait for the source to take this tick, and before the start for the estimator."""
        if self._settled == self._barrier.stamp:
            return ""
        if awaited := self._not_caught_up() or self._not_begun():
            return awaited
        self._settled = self._barrier.stamp
        return ""

    def after_clock(self) -> str:
        """Hear what the source's timer has sent."""
        if not (awaited := super().after_clock()) and self._clocked == self._barrier.stamp:
            self._host.receive(0.0)
        return awaited

    def needs_repeat(self) -> bool:
        """True while the estimator may have missed a tick before the start."""
        return self._settled != self._barrier.stamp and self._is_estimator_behind()

    def _is_estimator_behind(self) -> bool:
        """It publishes nothing yet, and acknowledges each tick with a stamp just past it."""
        barrier = self._barrier
        return barrier.start is None and not barrier.has_done("estimator", barrier.stamp + 1)

    def _not_begun(self) -> str:
        if self._is_estimator_behind():
            return "node estimator"
        if self._barrier.start is not None or self._listener.queue.has_pose:
            return ""
        return self._first_overdue()

    def _on_stamp(self, stamp: int) -> None:
        if self._barrier.lockstep:
            self._check_repeatable(self._barrier.stamp, self._barrier.stamp - stamp)
