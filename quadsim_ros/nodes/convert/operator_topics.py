"""The operator's services and goals, for whichever node holds the mission."""

import functools
from collections.abc import Callable
from typing import Any, Protocol

from quadsim_ros.formats.schema import Vector
from quadsim_ros.maths.quaternions import heading
from quadsim_ros.mission.operator import Answer
from quadsim_ros.nodes.support.base import StackNode
from quadsim_ros.nodes.support.messages import BadMessageError, check_world_frame, xyz, xyzw


class Operated(Protocol):
    """It also has a method for each service, which returns an Answer."""

    @property
    def cruise_altitude(self) -> float:
        """The height in m for a goal that gives none."""

    def go_to(self, position: Vector, yaw: float) -> Answer:
        """Fly to a goal. A message is a warning."""


def serve_operator(node: StackNode, operator: Callable[[], Operated | None]) -> None:
    """Offer mission/takeoff and the others. `operator` gives None until there is a flight."""

    def on_goal(topic: str, message: Any) -> None:
        check_world_frame(message, node.world_frame)
        position, yaw = xyz(message.pose.position), heading(xyzw(message.pose.orientation))
        if (present := operator()) is None:
            raise BadMessageError("no simulator yet")
        if topic == "mission/goal_2d":
            position = (position[0], position[1], present.cruise_altitude)
        if warning := present.go_to(position, yaw)[1]:
            node.warn_rarely("goal", f"{topic}: {warning}")

    def on_service(name: str) -> Answer:
        present = operator()
        answer: Answer = getattr(present, name)() if present else (False, "no simulator yet")
        return answer

    for topic in ("mission/goal", "mission/goal_2d"):
        node.subscribe_reliably(topic, functools.partial(on_goal, topic))
    for name in ("takeoff", "hold", "land", "disarm", "resume"):
        node.serve_trigger(f"mission/{name}", functools.partial(on_service, name))
