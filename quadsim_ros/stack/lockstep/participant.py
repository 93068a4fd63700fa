"""The places in a tick at which the simulator deals with a user's node."""

from typing import TYPE_CHECKING

from quadsim_ros.events import WARNING, Event
from quadsim_ros.kernel import NANOSECONDS

if TYPE_CHECKING:
    from quadsim_ros.nodes.simulator import SimulatorNode

# A node that starts to wait just as a message and a ping arrive may see only the ping.
SPARE_PINGS = 1
# One round of the executor takes /clock, and the next runs the timer.
PINGS_FOR_A_TIMER = 2 + SPARE_PINGS


class Participant:
    """Each method that returns text returns what is still awaited, or nothing."""

    delays_clock = False  # /clock must come after the tick's messages have been taken
    has_flight_begun = True  # false while time passes only so that the node can get ready

    def __init__(self, node: "SimulatorNode") -> None:
        self.node = node
        self._has_warned = self._has_named_clock = False

    def restart(self) -> None:
        """A flight begins at the node's stamp."""
        self._has_warned = False

    def before_first_tick(self) -> str:
        return ""

    def before_publishing(self) -> None:
        """/clock is out, unless it is delayed, and the state is about to follow."""

    def after_publishing(self) -> None:
        """The tick was published, perhaps once more."""

    def before_clock(self) -> str:
        return ""

    def after_clock(self) -> str:
        return ""

    def needs_repeat(self) -> bool:
        """Whether the wait for it is a reason to publish the tick again."""
        return False

    def hear_motors(self, stamp: int) -> None:
        """A well-formed motor command has come."""

    def housekeeping(self) -> None:
        pass

    def warn_of_another_clock(self, name: str) -> None:
        """For a node that uses simulated time."""
        if not (self.node.clock.is_ours or self._has_named_clock):
            self._has_named_clock = True
            self.node.get_logger().warning(
                f"{name} uses simulated time, but {self.node.resolve_topic_name('/clock')} is not "
                "this simulator's: its timers run at another's pace, and stop when that ends. Fly "
                "the vehicles as one fleet, or remap /clock for this stack and its nodes"
            )

    def warn_not_repeatable(self, cause: str) -> None:
        """Once in a flight."""
        if not self._has_warned:
            self._has_warned, time = True, self.node.plant.time / NANOSECONDS
            self.node.tell([Event(time, "not_repeatable", cause, WARNING)])
