"""What the simulator does while it waits at a tick: repeat it, explain the wait, and give up."""

from quadsim_ros.specs.settings import SimulatorSettings
from quadsim_ros.stack.lockstep.vehicle import VehicleLockstep
from quadsim_ros.stack.lockstep.waiting import EXPLAIN_AFTER
from quadsim_ros.stack.watchdog import START_ALLOWANCE

_SHOWN_AFTER = 0.5  # s of wall time


class StallWatch:
    """Watches one vehicle. `has_starter` is false for nodes that were started by hand."""

    reads_neighbours = False  # whether its controller waits for the other vehicles' states too

    def __init__(self, lockstep: VehicleLockstep, settings: SimulatorSettings, has_starter: bool):
        self._lockstep, self._timeout = lockstep, settings.stall_timeout
        self._vehicle, self._clock = lockstep.vehicle, lockstep.vehicle.clock
        peers, self._has_starter = lockstep.barrier.peers, has_starter
        self._is_all_ours = settings.autopilot == "builtin" and "controller" in peers

    def look(self, subscribers: int) -> bool:
        """Call it often, with the state's subscriber count. True if the wait is worth showing."""
        lockstep, waiting, now = self._lockstep, self._lockstep.waiting, self._clock.now()
        missing, paused = lockstep.missing(), self._clock.paused
        waited = waiting.so_far(now, paused)
        if not paused:
            waiting.note_subscribers(subscribers)
        if missing:
            self._repeat_if_due(now)
            self._explain(missing, waited)
        elif paused and lockstep.is_published and waiting.newcomer_is_due(now, subscribers):
            lockstep.publish()
        return bool(missing) and waited > _SHOWN_AFTER

    def _repeat_if_due(self, now: float) -> None:
        lockstep, clock = self._lockstep, self._clock.published
        # Discovery often loses the very first tick, and our own nodes do not mind a repeat.
        eager = self._is_all_ours and not lockstep.has_flown and not lockstep.participants
        if lockstep.is_published and lockstep.waiting.repeat_is_due(now, eager):
            # A user's node that is merely slow must not get a tick twice, as it may count them.
            if not lockstep.awaited or any(each.needs_repeat() for each in lockstep.participants):
                lockstep.publish()
            if self.reads_neighbours and lockstep.barrier.lack_of("controller"):
                for other in self._clock.vehicles:
                    other.repeat_if_scored()
            if clock.is_delayed and clock.time == lockstep.barrier.stamp:
                clock.publish(clock.time)

    def _explain(self, missing: list[str], waited: float) -> None:
        if waited >= EXPLAIN_AFTER:
            self._vehicle.warn_rarely("waiting", f"waiting for {' and '.join(missing)}")
        # An outside autopilot may take its time to start, and so may nodes started by hand.
        should_be_ready = self._is_all_ours and (self._lockstep.is_published or self._has_starter)
        is_late = self._lockstep.has_flown or (should_be_ready and waited >= START_ALLOWANCE)
        if is_late and not self._clock.paused and 0 < self._timeout <= waited:
            self._vehicle.log.error(f"stalled for {waited:.0f} s, waiting for {missing[0]}")
            self._clock.ending.finish("stalled")
