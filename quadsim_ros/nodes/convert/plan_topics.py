"""Publishes the mission's setpoint and status, and the way ahead."""

from quadsim_ros.kernel import NANOSECONDS
from quadsim_ros.mission.mission import Mission
from quadsim_ros.mission.planned_path import planned_points
from quadsim_ros.nodes.convert.course import CourseWriter
from quadsim_ros.nodes.convert.guidance import GuidanceWriter, blank_trajectory, fill_trajectory
from quadsim_ros.nodes.support.base import StackNode
from quadsim_ros.nodes.support.from_content import message_for
from quadsim_ros.stack.messages.guidance import path

_REFERENCE_POINTS = 41
_REFERENCE_SPACING = NANOSECONDS // 20
_REFERENCE_PERIOD = NANOSECONDS // 10


class PlanTopics:
    """mission/setpoint, status, course, reference and path."""

    def __init__(self, node: StackNode) -> None:
        self._node = node
        self._reference = blank_trajectory(node.body_frame, _REFERENCE_POINTS)
        for topic in ("path", "reference", "setpoint", "status"):
            node.publisher(f"mission/{topic}")
        self._course = CourseWriter(node)

    def restart(self, mission: Mission, epoch: int) -> None:
        """Publish for a new mission, whose time 0 is the stamp `epoch`."""
        self._mission, self._epoch = mission, epoch
        self._writer = GuidanceWriter(self._node.body_frame, mission.guidance, mission.rotor_count)
        self._time = self._reference_due = self._plans_shown = 0
        self._reference_is_filled = False

    def publish(self) -> None:
        """After each update of the mission. The reference and the path go only when due."""
        mission, guidance = self._mission, self._mission.guidance
        self._time = int(guidance["now"]["time"])
        self._setpoint = self._writer.setpoint(self._epoch, self._node.world_frame)
        stamp, in_command = self._epoch + self._time, mission.yielded_to or mission.in_command
        self._status = self._writer.status(stamp, mission.state, mission.track.finding, in_command)
        if mission.course.plans_made != self._plans_shown:
            self._plans_shown = mission.course.plans_made
            self._publish_path()
        if self._time >= self._reference_due:
            self._reference_due, self._reference_is_filled = self._time + _REFERENCE_PERIOD, False
            self._publish_reference()
        self._publish_guidance(is_repeat=False)

    def repeat(self) -> None:
        """Send the latest again, for a node that has missed it."""
        self._publish_reference()
        self._publish_guidance(is_repeat=True)

    def _publish_guidance(self, is_repeat: bool) -> None:
        self._course.publish(self._mission, self._epoch + self._time, is_repeat)
        self._node.publisher("mission/setpoint").publish(self._setpoint)
        self._node.publisher("mission/status").publish(self._status)

    def _publish_reference(self) -> None:
        publisher = self._node.publisher("mission/reference")
        if not publisher.get_subscription_count():
            return
        if not self._reference_is_filled:
            self._reference_is_filled = True
            times = [
                self._time + index * _REFERENCE_SPACING for index in range(1, _REFERENCE_POINTS)
            ]
            points = [self._mission.guidance["now"], *self._mission.course.sample(times)]
            fill_trajectory(self._reference, points, self._epoch, self._node.world_frame)
        publisher.publish(self._reference)

    def _publish_path(self) -> None:
        points = planned_points(self._mission.course)
        content = path(points, self._time, self._epoch, self._node.world_frame)
        self._node.publisher("mission/path").publish(message_for("mission/path", content))
