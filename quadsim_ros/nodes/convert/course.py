"""mission/course: what the mission's guide follows, exactly, for `now.reference` in another node.

Its numbers are the setpoint's stamp, a count of paths, whether it chases a target, and the CHASE.
The path's PIECEs follow only when they are new or asked for again, since they may be megabytes.
"""

import array
from typing import Any

import numpy as np
from std_msgs.msg import Float64MultiArray

from quadsim_ros.kernel import Records
from quadsim_ros.mission.guide import CHASE, GUIDE
from quadsim_ros.mission.mission import Mission
from quadsim_ros.mission.pieces import PIECE
from quadsim_ros.nodes.support.base import StackNode
from quadsim_ros.nodes.support.messages import BadMessageError

_HEAD = 3 + CHASE.itemsize // 8  # numbers before the pieces; the last is the chase's time


class CourseWriter:
    """Publishes with each setpoint, if anyone subscribes."""

    def __init__(self, node: StackNode) -> None:
        self._publisher = node.publisher("mission/course")
        self._sent: Records | None = None
        self._paths = self._audience = 0

    def publish(self, mission: Mission, stamp: int, is_repeat: bool) -> None:
        """For the setpoint of that stamp."""
        audience, pieces = self._publisher.get_subscription_count(), mission.course.pieces
        if audience:
            self._paths += pieces is not self._sent
            chase = mission.records["chase"]
            head = (stamp, self._paths, mission.record["is_chasing"], *chase.view(float)[:-1])
            numbers = array.array("d", (*head, chase["time"][0]))
            if pieces is not self._sent or audience != self._audience or is_repeat:
                numbers.frombytes(pieces.tobytes())
            self._publisher.publish(Float64MultiArray(data=numbers))
            self._sent = pieces
        self._audience = audience


class CourseListener:
    """Keeps one GUIDE and its `pieces` as they were at the setpoint of `stamp`."""

    def __init__(self, node: StackNode) -> None:
        self.guides, self.pieces = np.zeros(1, GUIDE), np.zeros(1, PIECE)
        self.stamp = self._path = -1.0
        node.subscribe("mission/course", self._on_course, reliable=True)

    def _on_course(self, message: Any) -> None:
        numbers = np.array(message.data)
        is_whole = len(numbers) >= _HEAD and numbers[_HEAD:].nbytes % PIECE.itemsize == 0
        if not (is_whole and abs(numbers[_HEAD - 1]) < 2**62):
            raise BadMessageError("it is not the mission's course")
        if len(numbers) > _HEAD:
            self._path, self.pieces = numbers[1], numbers[_HEAD:].view(PIECE)
        if numbers[1] == self._path:
            self.stamp, self.guides["is_chasing"] = numbers[0], numbers[2]
            self.guides["chase"].view(float)[:-1] = numbers[3 : _HEAD - 1]
            self.guides["chase"]["time"] = numbers[_HEAD - 1]
