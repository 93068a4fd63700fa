"""What the simulator does for any autopilot of the user's that is slow to send its first command.

A node on simulated time may have to calibrate or to be armed, and needs fresh messages meanwhile.
So the simulation runs, but is not scored and does not end. It is reset at the first command.
"""

from collections.abc import Callable
from typing import Protocol

from quadsim_ros.kernel import NANOSECONDS
from quadsim_ros.specs.settings import SimulatorSettings
from quadsim_ros.stack.lockstep.participant import Host, Participant

LATE_AFTER = NANOSECONDS // 8  # a timer of 10 Hz has fired by then


class UserNode(Protocol):
    """The user's node that publishes a topic. A ping's answer shows that it took a message."""

    topic: str  # after remaps
    name: str  # several are joined with "or"
    is_ready: bool  # it runs, and its connections have had time to form
    ready_names: list[str]
    on_newcomer: Callable[[str], None]  # called when another node takes up the topic

    def uses_sim_time(self) -> bool:
        """Whether it says that its parameter use_sim_time is set."""

    def follows_clock(self) -> bool:
        """Whether it is on simulated time, by its own word or by its subscriptions."""

    def without_services(self) -> str:
        """The name of one that cannot be pinged, if there is any."""

    def look(self, at_once: bool = False) -> None:
        """Bring the attributes up to date, if that is due. Call it often."""

    def not_ready(self) -> str:
        """What is awaited before the node can take part, if anything."""

    def owe(self, pings: int) -> None:
        """Add to the pings that it must answer."""

    def not_caught_up(self) -> str:
        """Send the pings that are owed. Empty once all of them are answered."""


class AutopilotParticipant(Participant):
    """Postpones the flight for a silent autopilot, and starts it again at the first command."""

    def __init__(self, host: Host, settings: SimulatorSettings, autopilot: UserNode) -> None:
        super().__init__(host)
        self._by_attitude = settings.autopilot == "external_attitude"
        self._autopilot = autopilot
        # Only once, since the reset may silence the node again.
        self._may_postpone = settings.wait_for_autopilot

    def restart(self) -> None:
        """A flight begins, and counts until it is postponed."""
        super().restart()
        self.has_flight_begun = True

    def _postpone_flight(self) -> None:
        self.has_flight_begun = not self._may_postpone

    def _explain_silence(self) -> None:
        name, topic = self._autopilot.name, self._autopilot.topic
        then = "" if self.has_flight_begun else "; time passes, and the flight starts again at it"
        self._host.warn_rarely(
            "silent", f"waiting for the first command of {name} on {topic}{then}"
        )

    def _start_again(self) -> None:
        self._autopilot.look(at_once=True)  # the command may be that of a node not yet found
        self._host.log.info(f"{self._autopilot.name} commands, so the flight starts again")
        self._may_postpone = False
        self._host.clock.reset()
