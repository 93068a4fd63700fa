"""When a simulator's flight is over, whether it stays open for a reset, and its exit status."""

from collections.abc import Callable
from dataclasses import replace

from quadsim_ros.simulation.fleet_result import combined
from quadsim_ros.simulation.result import Outcome, Result
from quadsim_ros.stack.lockstep.log import Log
from quadsim_ros.stack.lockstep.outcome import FlightOutcome
from quadsim_ros.stack.lockstep.pacing import WallClock
from quadsim_ros.stack.signals import EXIT_FAILED

_LOOK_PERIOD = 0.25  # s of wall time


class Ending:
    """One for all the vehicles of a simulator."""

    def __init__(self, is_kept_open: Callable[[], bool], log: Log, now: WallClock) -> None:
        self._is_kept_open, self._log, self._now = is_kept_open, log, now
        self.flights: dict[str, FlightOutcome] = {}  # by namespace
        self.spawned: dict[str, FlightOutcome] = {}  # these neither end it nor count in its result
        self.outlasts_duration = False  # whether it may be kept open even after that
        self.awaited: list[str] = []  # the namespaces whose ends end a fleet's flight
        self.announce: Callable[[Result], None] | None = None  # takes a fleet's result
        self.started_at: float | None = None  # the wall time of the first scored tick
        self.ended_as: Outcome | None = None  # while an ended flight is kept open
        self.is_finished = False  # the summaries are out, or on their way
        self.exit_status: int | None = None
        self._ended_at = self._next_look = 0.0

    def end_if_over(self) -> bool:
        """Call it after each scored tick. True if the flight has ended with it.

        The simulator then finishes, unless someone keeps it open and `duration` has not passed.
        """
        awaited = self.awaited or self.flights
        for name in awaited:
            if self.flights[name].ended is None:
                return False
        is_out_of_time = any(self.flights[name].is_out_of_time for name in awaited)
        if (is_out_of_time and not self.outlasts_duration) or not self._is_kept_open():
            self.finish()
            return True
        self.ended_as, self._ended_at = self.so_far().outcome, self._now()
        until = "" if self.outlasts_duration else ", until the deck is closed"
        self._log.info(
            f"the flight has ended as {self.ended_as}; the stack waits for a reset{until}"
        )
        return True

    def so_far(self) -> Result:
        """The result that the summary would have now, without its wall time."""
        results = {name: flight.so_far() for name, flight in self.flights.items()}
        if not self.announce:
            return results.popitem()[1]
        return combined({name: replace(each, name=name) for name, each in results.items()})

    def conclude_spawned(self, name: str) -> None:
        """Publish the summary of a spawned vehicle, whose flight ends here."""
        self.spawned.pop(name).conclude(0.0, "interrupted", name)

    def finish_unless_kept_open(self) -> None:
        """Call it often while an ended flight waits for a reset."""
        if (now := self._now()) >= self._next_look:
            self._next_look = now + _LOOK_PERIOD
            if not self._is_kept_open():
                self.finish()

    def finish(self, cut_short: Outcome | None = None) -> None:
        """Publish the summaries and set `exit_status`. Only the first call counts."""
        if self.is_finished:
            return
        self.is_finished = True
        ended_at = self._ended_at if self.ended_as else self._now()
        wall_time = 0.0 if self.started_at is None else ended_at - self.started_at
        # Once the flight is over, a signal no longer interrupts any of its vehicles.
        cut_short = None if self.ended_as else cut_short
        for name in list(self.spawned):
            self.conclude_spawned(name)
        results = {
            name: flight.conclude(wall_time, cut_short, name if self.announce else None)
            for name, flight in self.flights.items()
        }
        result = combined(results) if self.announce else results.popitem()[1]
        if self.announce:
            self.announce(result)
        self.exit_status = 0 if result.outcome in ("completed", "interrupted") else EXIT_FAILED
