"""The user's nodes that take part in one vehicle's ticks."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from quadsim_ros.errors import InputError
from quadsim_ros.kernel import nanoseconds
from quadsim_ros.nodes.sim.feedback_relay import FeedbackRelay
from quadsim_ros.specs.settings import SimulatorSettings
from quadsim_ros.stack.lockstep.outside_autopilot import OutsideAutopilot
from quadsim_ros.stack.lockstep.participant import Participant
from quadsim_ros.stack.lockstep.timer_autopilot import TimerAutopilot

if TYPE_CHECKING:
    from quadsim_ros.nodes.simulator import SimulatorNode


class Participants:
    def __init__(
        self, node: "SimulatorNode", settings: SimulatorSettings, lockstep_is_auto: bool
    ) -> None:
        self.odometry = _odometry_topic(node, settings.feedback)
        self.all: list[Participant] = []
        self.awaited = ""  # what they last held the tick up for
        if self.odometry == "sim/feedback":
            self.all.append(FeedbackRelay(node, settings))
        if settings.control_period:
            node.clock.drive_timers(nanoseconds(settings.control_period))
            self.all.append(TimerAutopilot(node, settings))
        elif settings.has_outside_autopilot:
            self.all.append(OutsideAutopilot(node, settings, lockstep_is_auto))
        node.clock.is_delayed |= any(each.delays_clock for each in self.all)

    def are_ready(self) -> bool:
        return self._ask(each.before_first_tick() for each in self.all)

    def are_ready_for_clock(self) -> bool:
        return self._ask(each.before_clock() for each in self.all)

    def have_answered(self) -> bool:
        return self._ask(each.after_clock() for each in self.all)

    @property
    def has_flight_begun(self) -> bool:
        return all(each.has_flight_begun for each in self.all)

    def allow_repeat(self) -> bool:
        """A node that is merely slow must not get a tick twice, as it may count them."""
        return not self.awaited or any(each.needs_repeat() for each in self.all)

    def _ask(self, answers: Iterable[str]) -> bool:
        self.awaited = next(filter(None, answers), "")
        return not self.awaited


def _odometry_topic(node: "SimulatorNode", feedback: str) -> str:
    """The topic on which our controller and mission fly."""
    resolve, has_estimator = node.resolve_topic_name, "estimator" in node.peers
    if has_estimator and resolve("odometry/filtered") == resolve("odom"):
        raise InputError(
            f"with the remaps, the truth and the estimate are both {resolve('odom')}, so it would "
            "not fly on the estimate; remap odom for your own node alone"
        )
    if not feedback:
        return "odometry/filtered" if has_estimator else "odom"
    if resolve(feedback) == resolve("odom"):
        if any(resolve(name) != resolve(name, only_expand=True) for name in ("odom", feedback)):
            raise InputError(
                f"feedback: with the remaps, {feedback} is {resolve(feedback)}, where the "
                "simulator publishes the truth. Give feedback a name of its own, such as vio, and "
                "remap that to your odometry"
            )
        node.get_logger().warning(f"feedback is {resolve(feedback)}, so it flies on the truth")
        return "odom"
    is_the_estimate = has_estimator and resolve(feedback) == resolve("odometry/filtered")
    return "odometry/filtered" if is_the_estimate else "sim/feedback"
