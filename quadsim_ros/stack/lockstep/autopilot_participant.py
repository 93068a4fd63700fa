"""What the simulator does for any autopilot of the user's that is slow to send its first command.

A node on simulated time may have to calibrate or to be armed, and needs fresh messages meanwhile.
So the simulation runs, but is not scored and does not end. It is reset at the first command.
"""

from collections.abc import Callable
from typing import TYPE_CHECKING

from quadsim_ros.kernel import NANOSECONDS
from quadsim_ros.nodes.support.outside_node import OutsideNode
from quadsim_ros.specs.settings import SimulatorSettings
from quadsim_ros.stack.lockstep.participant import Participant
from quadsim_ros.stack.topics import command_topics

if TYPE_CHECKING:
    from quadsim_ros.nodes.simulator import SimulatorNode

LATE_AFTER = NANOSECONDS // 8  # a timer of 10 Hz has fired by then


class AutopilotParticipant(Participant):
    def __init__(
        self,
        node: "SimulatorNode",
        settings: SimulatorSettings,
        on_newcomer: Callable[[str], None] = lambda name: None,
    ) -> None:
        super().__init__(node)
        self._by_attitude = settings.autopilot == "external_attitude"
        topics = command_topics(settings.autopilot)
        self._topic = node.resolve_topic_name(topics[0])
        self._autopilot = OutsideNode(node, topics, node.peers, on_newcomer)
        # Only once, since the reset may silence the node again.
        self._may_postpone = settings.wait_for_autopilot

    def restart(self) -> None:
        super().restart()
        self.has_flight_begun = True

    def _postpone_flight(self) -> None:
        self.has_flight_begun = not self._may_postpone

    def _explain_silence(self) -> None:
        then = "" if self.has_flight_begun else "; time passes, and the flight starts again at it"
        self.node.warn_rarely(
            "silent",
            f"waiting for the first command of {self._autopilot.name} on {self._topic}{then}",
        )

    def _start_again(self) -> None:
        self._autopilot.look(at_once=True)  # the command may be that of a node not yet found
        self.node.get_logger().info(f"{self._autopilot.name} commands, so the flight starts again")
        self._may_postpone = False
        self.node.keeper.reset()
