"""Waits in lockstep for a user's node that makes odometry from the simulator's topics."""

from collections import deque

from quadsim_ros.kernel import NANOSECONDS, nanoseconds
from quadsim_ros.nodes.sim.vehicle import VehicleWiring
from quadsim_ros.nodes.support.outside_node import OutsideNode
from quadsim_ros.specs.settings import SimulatorSettings
from quadsim_ros.stack.lockstep.participant import PINGS_FOR_A_TIMER, SPARE_PINGS, Participant

_FIRST_SAMPLE_WITHIN = 10 * NANOSECONDS  # a filter may need some seconds of sensor data


class OdometrySource(Participant):
    """The publisher of `topic`, which the parameter named `asked_by` makes a part of the flight.

    A subclass passes its samples on, and sets the barrier's `start` with the first.
    """

    def __init__(
        self, vehicle: VehicleWiring, settings: SimulatorSettings, topic: str, asked_by: str
    ) -> None:
        super().__init__(vehicle)
        self._vehicle, self._asked_by = vehicle, asked_by
        self._tick, self.delays_clock = nanoseconds(settings.tick), settings.in_lockstep
        self._source = OutsideNode(vehicle.node, (topic,), vehicle.barrier.peers)
        self._topic = self._source.topic
        self._is_ours = False  # one of the vehicle's sensors, for which nothing need wait

    def restart(self) -> None:
        """Our nodes have nothing to fly on until the first sample."""
        super().restart()
        self._begun = self._clocked = -1  # stamps
        self._arrivals: deque[tuple[int, int]] = deque(maxlen=3)  # the tick, and the sample's age
        self._barrier.start = None

    def before_first_tick(self) -> str:
        """Wait for the source to spin: a filter must see the flight from its start."""
        return "" if self._is_ours else self._source.not_ready()

    def after_publishing(self) -> None:
        """The source has one more message to take on each topic."""
        if self._barrier.lockstep:
            self._source.owe(1)

    def after_clock(self) -> str:
        """A timer of the source must fire before the next tick's messages reach it."""
        if not (self._source.uses_sim_time() and self._barrier.lockstep):
            return ""
        if self._clocked != self._barrier.stamp:
            self._clocked = self._barrier.stamp
            self._source.owe(PINGS_FOR_A_TIMER * (self._clock.time == self._clocked))
        return self._source.not_caught_up()

    def housekeeping(self) -> None:
        """Look for the source on the graph."""
        self._source.look()
        if self._source.uses_sim_time():
            self._warn_of_another_clock(self._source.name)

    def _not_caught_up(self) -> str:
        """Empty once the source has taken this tick, and its answer has been heard."""
        if self._is_ours or not self._barrier.lockstep:
            return ""
        if self._begun != self._barrier.stamp:
            self._begun = self._barrier.stamp
            self._source.owe(SPARE_PINGS)
        if awaited := self._source.not_caught_up():
            return f"{awaited} ({self._asked_by} on {self._topic})"
        self._host.receive(0.0)  # a sample that came just before the last answer
        return ""

    def _first_overdue(self) -> str:
        """For a flight that has had no sample."""
        is_late = self._barrier.stamp - self._barrier.epoch > _FIRST_SAMPLE_WITHIN
        return f"the first odometry on {self._topic} ({self._asked_by})" * is_late

    def _check_repeatable(self, used_at: int, age: int) -> None:
        """Samples from a thread or a wall timer come when they happen to be ready."""
        if mute := self._source.without_services():
            self._warn_not_repeatable(f"{mute} has no parameter services, by which to wait for it")
        self._arrivals.append((used_at, age))
        if len(self._arrivals) == 3:
            (first, _), (second, earlier_age), (third, last_age) = self._arrivals
            step = max(self._tick, self._clock.period)
            is_uneven = abs((third - second) - (second - first)) > step
            if is_uneven or abs(last_age - earlier_age) >= step:
                self._warn_not_repeatable(
                    f"{self._topic} comes unevenly in simulated time, as from a thread or a wall "
                    "timer (any timer without use_sim_time), which the simulator cannot wait for"
                )
