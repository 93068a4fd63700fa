"""Publishes /clock, if no other node does. Its time never goes back."""

from rosgraph_msgs.msg import Clock

from quadsim_ros.errors import InputError
from quadsim_ros.kernel import NANOSECONDS
from quadsim_ros.nodes.support.base import StackNode
from quadsim_ros.nodes.support.claim import claim

_TAKEN = "another node publishes {}, so this simulator does not; take time from stamps"


class ClockTopic:
    """One for all the vehicles of a simulator."""

    def __init__(self, node: StackNode, is_wanted: bool) -> None:
        self._node, self._message = node, Clock()
        self._topic = node.resolve_topic_name("/clock")
        self.time = -1  # the last stamp published
        self.period = 0  # in ns; with one, time is published only at its multiples
        self.is_delayed = False  # it follows the tick's messages, instead of leading them
        self._claim = claim(node, self._topic) if is_wanted else None
        self.is_ours = bool(self._claim) and not node.count_publishers(self._topic)
        if self.is_ours:
            self._publisher = node.publisher("/clock")
        elif is_wanted:
            self._give_up()

    @property
    def has_subscribers(self) -> bool:
        return self.is_ours and self._publisher.get_subscription_count() > 0

    def drive_timers(self, period: int) -> None:
        if not self.is_ours:
            raise InputError(
                f"control_period: your timer must run on this simulator's clock, but another node "
                f"publishes {self._topic}. Fly the vehicles as one fleet, or remap /clock for "
                "this stack and its autopilot"
            )
        self.period = period

    def publish(self, stamp: int) -> None:
        if not self.is_ours or stamp < self.time or (self.period and stamp % self.period):
            return
        self.time = stamp
        if self._publisher.get_subscription_count():
            self._message.clock.sec, self._message.clock.nanosec = divmod(stamp, NANOSECONDS)
            self._publisher.publish(self._message)

    def look_for_rivals(self) -> None:
        """Simulators on two computers that start together see each other too late."""
        if not self.is_ours or self._node.count_publishers(self._topic) < 2:
            return
        publishers = self._node.get_publishers_info_by_topic("/clock")
        names = {(each.node_namespace, each.node_name) for each in publishers}
        own = self._node.get_namespace(), self._node.get_name()
        if not self.period and any(name < own and name[1] == own[1] for name in names):
            self._node.destroy_publisher(self._publisher)
            self._give_up()
        elif any(name[1] != own[1] for name in names):
            self._node.warn_rarely(
                "clock",
                f"another node also publishes {self._topic}, so time jumps for whoever reads it. "
                "Stop it, or set simulator.publish_clock to false",
            )

    def _give_up(self) -> None:
        self.is_ours, self.time = False, -1
        if self._claim:
            self._claim.close()
        self._node.get_logger().warning(_TAKEN.format(self._topic))
