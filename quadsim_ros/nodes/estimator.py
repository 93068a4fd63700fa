"""Node `estimator`: the sensors and the user's odometry in, odometry/filtered out."""

from typing import Any

from nav_msgs.msg import Odometry
from std_msgs.msg import Float64MultiArray

from quadsim_ros.estimation.estimator import Estimator
from quadsim_ros.estimation.external import ExternalSample
from quadsim_ros.events import WARNING
from quadsim_ros.kernel import NANOSECONDS
from quadsim_ros.nodes.convert.external_odometry import (
    EXTERNAL,
    RELAY_QOS,
    RELAYED,
    ExternalListener,
    read_relayed,
)
from quadsim_ros.nodes.convert.sensor_sync import SensorSync
from quadsim_ros.nodes.support.follower import Follower
from quadsim_ros.nodes.support.messages import from_stamp, header, write_odometry
from quadsim_ros.nodes.support.parameters import take_settings
from quadsim_ros.specs.settings import EstimatorSettings
from quadsim_ros.stack.config import StackConfig
from quadsim_ros.stack.topics import QUEUE_DEPTH

_SENSOR_TOPICS = (
    *("imu/data", "imu/mag", "pressure", "gnss/fix", "gnss/velocity"),
    *("range", "mocap/pose", "vio/odometry"),
)
_LATEST_START = NANOSECONDS // 2  # it is told where the vehicle starts, and cannot find it later


class EstimatorNode(Follower):
    """Runs the filter on each tick's samples, and publishes its estimate."""

    def __init__(self) -> None:
        super().__init__("estimator")
        self._settings: EstimatorSettings = take_settings(self)
        self.load_compiled_code(estimator=True)
        self._message = Odometry(child_frame_id=self.body_frame)
        self.publisher("odometry/filtered")
        self._sensor_sync = SensorSync(self, self._repeat, _SENSOR_TOPICS)
        self._listener: ExternalListener | None = None
        self._is_relayed = False

    def restart(self, config: StackConfig) -> None:
        """Begin a flight, with a new filter."""
        parts = config.vehicle.sensors, config.site, self._settings, config.timing.tick
        self._sensor_sync.restart()
        Estimator(*parts).update(0, self._sensor_sync.samples)  # loads the compiled code
        self._estimator, self._saw_the_start = Estimator(*parts), False
        self._relayed: dict[int, ExternalSample | None] = {}  # by the stamp of the tick
        self._has_heard_external = False
        if not (self._listener or self._is_relayed):
            self._subscribe_to_external(config)
        if self._listener:
            self._listener.restart(config.vehicle, self.epoch)

    def act(self) -> float:
        """Answer every tick whose samples have all come."""
        while (stamp := self._sensor_sync.take(self._has_external_for)) is not None:
            self._saw_the_start |= stamp - self.epoch < _LATEST_START
            if self._saw_the_start:
                self._answer(stamp)
            else:
                self.warn_rarely("late", "it must see the flight from its start; call sim/reset")
        return super().act()

    def _subscribe_to_external(self, config: StackConfig) -> None:
        """The simulator passes it on if it is required, and the flight is on the estimate."""
        external, sync = self._settings.external, self._sensor_sync
        self._is_relayed = external.required and config.odometry == "odometry/filtered"
        if self._is_relayed:
            self.subscribed.add(Float64MultiArray, RELAYED, self._on_relayed, RELAY_QOS, False)
        else:
            self._listener = ExternalListener(
                self, external, lambda: sync.latest, self._on_external
            )

    def _has_external_for(self, stamp: int) -> bool:
        return not self._is_relayed or stamp in self._relayed

    def _on_relayed(self, message: Any) -> None:
        tick, sample = read_relayed(message)
        self._relayed[tick] = sample
        if len(self._relayed) > QUEUE_DEPTH:
            del self._relayed[next(iter(self._relayed))]

    def _on_external(self, stamp: int) -> None:
        config, is_first = self.config, not self._has_heard_external
        self._has_heard_external = True
        if is_first and config and config.lockstep and config.odometry == "odometry/filtered":
            topic = self.resolve_topic_name(EXTERNAL)
            detail = f"no tick waits for {topic}, unless estimator.external.required is set"
            self.tell(self._sensor_sync.latest, "not_repeatable", detail, WARNING)

    def _answer(self, stamp: int) -> None:
        external = self._listener.queue.take(stamp) if self._listener else self._relayed.get(stamp)
        if external:
            self._estimator.add_external(external)
        estimate = self._estimator.update(stamp - self.epoch, self._sensor_sync.samples)
        self.report(self._estimator.take_events(), self.epoch)
        self._message.header = header(stamp, self.world_frame)
        write_odometry(estimate["odometry"], self._message)
        self._message.pose.covariance[:] = estimate["pose_covariance"]
        self._message.twist.covariance[:] = estimate["twist_covariance"]
        self._publish()

    def _repeat(self) -> None:
        if self._estimator.is_waiting and not self._is_relayed:
            advice = "if that needs time to pass, set the simulator's wait_for_autopilot to false"
            self.warn_rarely("waiting", f"waiting for the first pose on {EXTERNAL}; {advice}")
        self._publish()

    def _publish(self) -> None:
        if not self._saw_the_start:
            return
        if self._estimator.is_waiting:  # without an estimate nothing takes off
            self.acknowledge(from_stamp(self._message.header.stamp) + 1)
            return
        self.publisher("odometry/filtered").publish(self._message)
        if self.config and self.config.control_period:
            self.acknowledge(from_stamp(self._message.header.stamp))
