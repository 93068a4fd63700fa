"""The places in a tick at which the simulator deals with a user's node."""

from typing import Protocol

from quadsim_ros.events import WARNING, Event
from quadsim_ros.stack.lockstep.barrier import LockstepBarrier
from quadsim_ros.stack.lockstep.clock import SimClock
from quadsim_ros.stack.lockstep.log import Log

# A node that starts to wait just as a message and a ping arrive may see only the ping.
SPARE_PINGS = 1
# One round of the executor takes /clock, and the next runs the timer.
PINGS_FOR_A_TIMER = 2 + SPARE_PINGS


class Host(Protocol):
    """What a participant needs of the vehicle whose ticks it takes part in."""

    barrier: LockstepBarrier
    clock: SimClock
    log: Log

    def warn_rarely(self, subject: str, message: str) -> None:
        """Log a warning, unless one on that subject was logged a moment ago."""

    def tell(self, events: list[Event]) -> None:
        """Publish, log and score these events."""

    def publish_settings(self) -> None:
        """Publish sim/settings, from which our other nodes learn what the barrier waits for."""

    def receive(self, timeout: float, /) -> bool:
        """Take the messages that come within `timeout` s. False if none did."""


class Participant:
    """A base whose hooks do nothing. Each that returns text returns what is awaited, or nothing."""

    delays_clock = False  # /clock must come after the tick's messages have been taken
    has_flight_begun = True  # false while time passes only so that the node can get ready

    def __init__(self, host: Host) -> None:
        self._host, self._barrier, self._clock = host, host.barrier, host.clock.published
        self._now = host.clock.now
        self._has_warned = self._has_named_clock = False

    def restart(self) -> None:
        """A flight begins at the barrier's epoch."""
        self._has_warned = False

    def before_first_tick(self) -> str:
        """The flight's first tick is about to be published."""
        return ""

    def before_publishing(self) -> None:
        """/clock is out, unless it is delayed, and the state is about to follow."""

    def after_publishing(self) -> None:
        """The tick was published, perhaps once more."""

    def before_clock(self) -> str:
        """The tick is out, and a delayed /clock is about to follow."""
        return ""

    def after_clock(self) -> str:
        """The tick and /clock are out, and the tick is about to be scored."""
        return ""

    def needs_repeat(self) -> bool:
        """Whether the wait for this participant is a reason to publish the tick again."""
        return False

    def hear_motors(self, stamp: int) -> None:
        """A well-formed motor command has come."""

    def housekeeping(self) -> None:
        """Called some fifty times a second of wall time, whether or not the flight goes on."""

    def _warn_of_another_clock(self, name: str) -> None:
        """For a node that uses simulated time."""
        if not (self._clock.is_ours or self._has_named_clock):
            self._has_named_clock = True
            self._host.log.warning(
                f"{name} uses simulated time, but {self._clock.topic} is not "
                "this simulator's: its timers run at another's pace, and stop when that ends. Fly "
                "the vehicles as one fleet, or remap /clock for this stack and its nodes"
            )

    def _warn_not_repeatable(self, cause: str) -> None:
        """Once in a flight."""
        if not self._has_warned:
            self._has_warned = True
            self._host.tell([Event(self._barrier.flight_time, "not_repeatable", cause, WARNING)])
