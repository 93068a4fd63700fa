"""Node `estimator`: the sensors in, odometry/filtered out."""

from nav_msgs.msg import Odometry

from quadsim_ros.estimation.estimator import Estimator
from quadsim_ros.kernel import NANOSECONDS
from quadsim_ros.nodes.convert.sensor_sync import SensorSync
from quadsim_ros.nodes.support.follower import Follower
from quadsim_ros.nodes.support.messages import from_stamp, header, write_odometry
from quadsim_ros.nodes.support.parameters import take_settings
from quadsim_ros.specs.settings import EstimatorSettings
from quadsim_ros.stack.config import StackConfig

_SENSOR_TOPICS = ("imu/data", "imu/mag", "pressure", "gnss/fix", "gnss/velocity")
_LATEST_START = NANOSECONDS // 2  # it is told where the vehicle starts, and cannot find it later


class EstimatorNode(Follower):
    """Runs the filter on each tick's samples, and publishes its estimate."""

    def __init__(self) -> None:
        super().__init__("estimator")
        self._settings: EstimatorSettings = take_settings(self)
        self.load_compiled_code(estimator=True)
        self._message = Odometry(child_frame_id=self.body_frame)
        self.publisher("odometry/filtered")
        self._sensor_sync = SensorSync(self, self._publish, _SENSOR_TOPICS)

    def restart(self, config: StackConfig) -> None:
        """Begin a flight, with a new filter."""
        parts = config.vehicle.sensors, config.site, self._settings, config.timing.tick
        self._sensor_sync.restart()
        Estimator(*parts).update(0, self._sensor_sync.samples)  # loads the compiled code
        self._estimator, self._saw_the_start = Estimator(*parts), False

    def act(self) -> float:
        """Answer every tick whose samples have all come."""
        while (stamp := self._sensor_sync.take()) is not None:
            self._saw_the_start |= stamp - self.epoch < _LATEST_START
            if self._saw_the_start:
                self._answer(stamp)
            else:
                self.warn_rarely("late", "it must see the flight from its start; call sim/reset")
        return super().act()

    def _answer(self, stamp: int) -> None:
        estimate = self._estimator.update(stamp - self.epoch, self._sensor_sync.samples)
        self.report(self._estimator.take_events(), self.epoch)
        self._message.header = header(stamp, self.world_frame)
        write_odometry(estimate["odometry"], self._message)
        self._message.pose.covariance[:] = estimate["pose_covariance"]
        self._message.twist.covariance[:] = estimate["twist_covariance"]
        self._publish()

    def _publish(self) -> None:
        if self._saw_the_start:
            self.publisher("odometry/filtered").publish(self._message)
            if self.config and self.config.control_period:
                self.acknowledge(from_stamp(self._message.header.stamp))
