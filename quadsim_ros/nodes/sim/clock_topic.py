"""Publishes /clock, if no other node does. Its time never goes back."""

from rosgraph_msgs.msg import Clock

from quadsim_ros.kernel import NANOSECONDS
from quadsim_ros.nodes.support.base import StackNode
from quadsim_ros.nodes.support.claim import claim
from quadsim_ros.stack.lockstep.published_clock import PublishedClock


class ClockTopic(PublishedClock):
    """Unless `is_wanted`, it leaves /clock to others without a warning."""

    def __init__(self, node: StackNode, is_wanted: bool) -> None:
        self._node, self._message = node, Clock()
        self.topic = node.resolve_topic_name("/clock")
        self._claim = claim(node, self.topic) if is_wanted else None
        self.is_ours = bool(self._claim) and not node.count_publishers(self.topic)
        if self.is_ours:
            self._publisher = node.publisher("/clock")
        elif is_wanted:
            self._give_up()

    def has_subscribers(self) -> bool:
        """Whether /clock is ours, and any node subscribes to it."""
        return self.is_ours and self._publisher.get_subscription_count() > 0

    def _send(self, stamp: int) -> None:
        if self._publisher.get_subscription_count():
            self._message.clock.sec, self._message.clock.nanosec = divmod(stamp, NANOSECONDS)
            self._publisher.publish(self._message)

    def look_for_rivals(self) -> None:
        """Yield to, or warn of, a second publisher that discovery showed too late."""
        if not self.is_ours or self._node.count_publishers(self.topic) < 2:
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
                f"another node also publishes {self.topic}, so time jumps for whoever reads it. "
                "Stop it, or set simulator.publish_clock to false",
            )

    def _give_up(self) -> None:
        self.is_ours, self.time = False, -1
        if self._claim:
            self._claim.close()
        self._node.log.warning(
            f"another node publishes {self.topic}, so this simulator does not; "
            "take time from stamps"
        )
