"""How one vehicle's flight stands, and its result at the end."""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import Protocol

from quadsim_ros.kernel import nanoseconds
from quadsim_ros.simulation.fleet_result import closed
from quadsim_ros.simulation.result import Outcome, Result
from quadsim_ros.specs.settings import SimulatorSettings
from quadsim_ros.stack.lockstep.barrier import LockstepBarrier
from quadsim_ros.stack.lockstep.log import Log

_DRAIN_PATIENCE = 3.0  # s of wall time


class Scored(Protocol):
    """What the end of a flight needs of a vehicle."""

    barrier: LockstepBarrier
    log: Log

    def result(self, cut_short: Outcome | None = None) -> Result:
        """The score up to the present tick, with every event so far."""

    def flush(self) -> None:
        """Finish all that must come before the summary."""

    def publish_summary(self, result: Result) -> None:
        """Tell the flight's result, once."""

    def wait_until(self, condition: Callable[[], bool], patience: float, stoppable: bool) -> bool:
        """Take messages for at most `patience` s, or if `stoppable` until a signal comes."""


class FlightOutcome:
    """The outcome of one vehicle, whose flight may end before its fleet's does."""

    def __init__(self, vehicle: Scored, settings: SimulatorSettings) -> None:
        self._vehicle, self._barrier, self._settings = vehicle, vehicle.barrier, settings
        self.ended: Result | None = None  # the score at the tick that ended the flight

    @property
    def is_out_of_time(self) -> bool:
        """Whether the flight has lasted its `duration`."""
        return 0 < nanoseconds(self._settings.duration) <= self._barrier.stamp - self._barrier.epoch

    def so_far(self) -> Result:
        """The result that the summary would have now."""
        present = self._vehicle.result()
        return closed(self.ended or present, present.events, 0.0, None)

    def known(self, mission_is_finished: bool) -> str:
        """The outcome for sim/outcome: empty until something fails or the flight is finished."""
        # In a fleet a vehicle can still be wrecked after its own flight has ended.
        present = self._vehicle.result()
        outcome = closed(present, present.events, 0.0, None).outcome
        return outcome if outcome != "completed" or mission_is_finished or self.ended else ""

    def conclude(self, wall_time: float, cut_short: Outcome | None, name: str | None) -> Result:
        """Publish the summary, once the recorder has all that came before it."""
        vehicle, last = self._vehicle, self._barrier.stamp
        vehicle.flush()
        result = self.ended or vehicle.result(cut_short)
        has_flown = last > self._barrier.epoch
        is_recorded = has_flown and self._recorder_reaches(last, hurried=bool(cut_short))
        if has_flown and not is_recorded:
            vehicle.log.error("the recorder does not answer, so the bag may lack its end")
            result = replace(result, outcome=cut_short or "stalled")
        result = closed(result, vehicle.result().events, wall_time, name)
        vehicle.publish_summary(result)
        if is_recorded:
            self._recorder_reaches(last + 1, hurried=bool(cut_short))  # it has the summary
        return result

    def _recorder_reaches(self, stamp: int, hurried: bool) -> bool:
        def reached() -> bool:
            return self._barrier.has_done("recorder", stamp)

        if not hurried:
            self._vehicle.wait_until(reached, self._settings.stall_timeout or math.inf, True)
        return self._vehicle.wait_until(reached, _DRAIN_PATIENCE, False)
