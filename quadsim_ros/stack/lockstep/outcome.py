"""How one vehicle's flight stands (sim/outcome), and its result at the end (sim/summary)."""

import json
import math
import time
from dataclasses import replace
from typing import TYPE_CHECKING

from rclpy.duration import Duration
from std_msgs.msg import String

from quadsim_ros.kernel import nanoseconds
from quadsim_ros.nodes.sim.progress_log import ProgressLog
from quadsim_ros.nodes.support.base import qos_profile
from quadsim_ros.simulation.fleet_result import closed
from quadsim_ros.simulation.result import Outcome, Result

if TYPE_CHECKING:
    from quadsim_ros.nodes.simulator import SimulatorNode

_DRAIN_PATIENCE = 3.0  # s of wall time
_PUBLISH_PERIOD = 0.1  # s of wall time


class FlightOutcome:
    def __init__(self, node: "SimulatorNode", progress_log: ProgressLog) -> None:
        self._node, self._progress_log = node, progress_log
        self.ended: Result | None = None  # the score at the tick that ended the flight
        node.publisher("sim/summary")
        qos = qos_profile(reliable=True, latched=True, depth=1)
        self._publisher = node.create_publisher(String, "sim/outcome", qos)
        self._published, self._due = "", 0.0

    @property
    def is_out_of_time(self) -> bool:
        return 0 < nanoseconds(self._node.settings.duration) <= self._node.plant.time

    def so_far(self) -> Result:
        """The result that the summary would have now."""
        scorecard = self._node.scorecard
        return closed(self.ended or scorecard.result(0.0), scorecard.events, 0.0, None)

    def publish(self, mission_is_finished: bool) -> None:
        """Call it often. The outcome is empty until something fails or the flight is finished."""
        node = self._node
        if (now := time.monotonic()) < self._due:
            return
        self._due = now + _PUBLISH_PERIOD
        if not self._publisher.get_subscription_count():
            return
        # In a fleet a vehicle can still be wrecked after its own flight has ended.
        outcome = closed(node.scorecard.result(0.0), node.scorecard.events, 0.0, None).outcome
        is_known = outcome != "completed" or mission_is_finished or self.ended
        text = json.dumps(
            {
                "epoch_ns": node.barrier.epoch,
                "outcome": outcome if is_known else "",
                "ended_as": node.keeper.ended_as or "",
            }
        )
        if text != self._published:
            self._published = text
            self._publisher.publish(String(data=text))

    def conclude(self, wall_time: float, cut_short: Outcome | None) -> Result:
        """Publish the summary, once the recorder has all that came before it."""
        node = self._node
        last, result = node.stamp, self.ended or node.scorecard.result(0.0, cut_short)
        has_flown = node.plant.time > 0
        is_recorded = has_flown and self._recorder_reaches(last, hurried=bool(cut_short))
        if has_flown and not is_recorded:
            node.get_logger().error("the recorder does not answer, so the bag may lack its end")
            result = replace(result, outcome=cut_short or "stalled")
        name = node.namespace if node.keeper.announce else None
        result = closed(result, node.scorecard.events, wall_time, name)
        summary = node.publisher("sim/summary")
        summary.publish(String(data=json.dumps(result.summary())))
        self._progress_log.conclude(result)
        if not node.keeper.announce:
            self._progress_log.file(result, node.settings.summary)
        if is_recorded:
            self._recorder_reaches(last + 1, hurried=bool(cut_short))  # its word for the summary
        summary.wait_for_all_acked(Duration(seconds=0.5))
        return result

    def _recorder_reaches(self, stamp: int, hurried: bool) -> bool:
        node = self._node

        def reached() -> bool:
            return node.barrier.has_done("recorder", stamp)

        if not hurried:
            patience = node.settings.stall_timeout or math.inf
            node.spin_until(lambda: reached() or node.is_told_to_stop(), patience)
        return node.spin_until(reached, _DRAIN_PATIENCE)
