"""Node `estimator`: the sensors in, odometry/filtered out."""

from nav_msgs.msg import Odometry

from quadsim_ros.estimation.estimator import Estimator
from quadsim_ros.kernel import NANOSECONDS
from quadsim_ros.nodes.convert.messages import from_stamp, header, write_odometry
from quadsim_ros.nodes.convert.sensor_sync import SampleGatherer
from quadsim_ros.nodes.support.follower import Briefing, Follower
from quadsim_ros.nodes.support.parameters import declare_settings, read_settings
from quadsim_ros.simulation.warm_up import prepare_kernels
from quadsim_ros.specs.settings import EstimatorSettings

_LATEST_START = NANOSECONDS // 2  # it is told where the vehicle starts, and cannot find it later


class EstimatorNode(Follower):
    def __init__(self) -> None:
        super().__init__("estimator")
        self._settings: EstimatorSettings = read_settings(self)
        declare_settings(self, self._settings)
        if self.board is None:
            prepare_kernels(estimator=True)
        self.load_compiled_code()
        self._message = Odometry(child_frame_id=self.body_frame)
        self.outlet("odometry/filtered")
        self._gatherer = SampleGatherer(self, self._publish)

    def restart(self, briefing: Briefing) -> None:
        parts = briefing.vehicle.sensors, briefing.site, self._settings, briefing.timing.tick
        self._gatherer.restart()
        Estimator(*parts).update(0, self._gatherer.samples)  # loads the compiled code
        self._estimator, self._saw_the_start = Estimator(*parts), False

    def act(self) -> float:
        while (stamp := self._gatherer.take()) is not None:
            self._saw_the_start |= stamp - self.epoch < _LATEST_START
            if self._saw_the_start:
                self._answer(stamp)
            else:
                self.warn_rarely("late", "it must see the flight from its start; call sim/reset")
        return super().act()

    def _answer(self, stamp: int) -> None:
        estimate = self._estimator.update(stamp - self.epoch, self._gatherer.samples)
        self.report(self._estimator.take_events(), self.epoch)
        self._message.header = header(stamp, self.world_frame)
        write_odometry(estimate["odometry"], self._message)
        self._message.pose.covariance[:] = estimate["pose_covariance"]
        self._message.twist.covariance[:] = estimate["twist_covariance"]
        self._publish()

    def _publish(self) -> None:
        if self._saw_the_start:
            self.outlet("odometry/filtered").publish(self._message)
            if self.briefing and self.briefing.control_period:
                self.acknowledge(from_stamp(self._message.header.stamp))
