"""When to send the next state, and with which time, so that the firmware's clock runs evenly.

The firmware has no lockstep. Its clock is the wall's, times a rate that it takes from each pair
of packets: their difference in time over the gap between their arrivals. Two packets that arrive
together make it leap by seconds, and lose its receiver. A difference of zero leaves the rate
alone, so the time in a packet moves only when the gap can be trusted.

A state that arrives while it boots is written to sensors that do not exist yet, and crashes it. So
a silent firmware only gets probes: packets whose time runs backwards, which it echoes unread.
"""

from collections import deque

_LONGEST_DIFFERENCE = 0.019  # s: the firmware takes no rate from 0.02 or more
_LEAST_GAP = 0.6  # of a tick's wall time
_POLL = 0.01  # s of wall time between packets while the simulator stands still
_STANDSTILL = 0.1  # s of wall time without a new state, and at least three ticks
_CRAWL = 1e-6  # the clock's rate in a standstill; zero cannot be set
_LOST_AFTER = 1.0  # s of wall time without an answer, after which the firmware is gone
_PROBE_AFTER = 0.1  # and after which it may be booting
_ECHOES = 2  # half a second apart, so that it has booted by the last
_MUTE_AFTER = 10  # echoes with no answer between them
_WINDOW = 64  # ticks over which the simulator's speed is measured


class Pacing:
    """Decides when a state packet is due, and its time. Every `now` is wall time, in s."""

    def __init__(self) -> None:
        self.time = 0.0  # for the packet; the firmware drops one that goes back
        self._sent_at = self._state_at = self._unanswered_for = 0.0
        self._silent_for, self._echoes = _PROBE_AFTER, 0
        self._answered_at: float | None = None
        self._is_fresh = self._is_crawling = self._is_running = False
        self._history: deque[tuple[float, float]] = deque(maxlen=_WINDOW)
        self.restart(0.004, 1.0)

    def restart(self, tick: float, speed: float) -> None:
        """Start anew, at a tick in s and a real-time factor. It polls until it is answered."""
        self._tick, self._speed = tick, speed
        self._is_heard = self._is_running = False
        self._history.clear()

    @property
    def is_lost(self) -> bool:
        """Whether the firmware has left packets unanswered for so long that it counts as gone."""
        return self._unanswered_for >= _LOST_AFTER

    @property
    def is_mute(self) -> bool:
        """Whether the firmware runs, since it echoes, but its motor loop does not."""
        return self._echoes >= _MUTE_AFTER

    def expects_answer(self, now: float) -> bool:
        """Whether motor outputs for the last packet should arrive at any moment."""
        return self._is_running and self._answered_at is None and now - self._sent_at < _POLL

    def note_state(self, now: float, simulated_time: float) -> None:
        """Record that the simulator has given a new state, and measure its speed from that."""
        self._is_fresh, self._state_at = True, now
        self._history.append((now, simulated_time))
        then, earlier = self._history[0]
        if len(self._history) > _WINDOW // 4 and now > then:
            self._speed = (simulated_time - earlier) / (now - then)

    def note_echo(self) -> None:
        """Record that a probe was echoed. After enough echoes, real states are sent again."""
        self._echoes += 1
        if self._echoes % _ECHOES == 0:
            self._silent_for = 0.0

    def note_answer(self, now: float) -> None:
        """Record that the firmware has sent motor outputs."""
        self._silent_for, self._echoes = 0.0, 0
        self._answered_at, self._unanswered_for = now, 0.0
        self._is_heard, self._is_running = True, not self._is_crawling

    def due_at(self) -> float:
        """The wall time at which to send the next packet."""
        period = self._tick / self._speed
        if self._is_fresh:
            return self._sent_at + _LEAST_GAP * period
        if not self._is_heard:
            return self._sent_at + _POLL
        return max(self._sent_at + _POLL, self._state_at + max(_STANDSTILL, 3 * period))

    @property
    def is_probing(self) -> bool:
        """Whether the firmware may be booting, so that it must get probes and no states."""
        return self._silent_for >= _PROBE_AFTER

    def advance(self, now: float) -> float:
        """Record that a packet is being sent, and return its time: negative for a probe."""
        is_probe = self.is_probing
        gap = now - self._sent_at
        difference = gap * self._speed
        self._is_crawling = self._is_heard and not self._is_fresh
        if self._is_crawling:
            self._is_running, difference = False, gap * _CRAWL
            self._history.clear()
        else:
            # A hold-up of our own is not held against the firmware.
            self._unanswered_for += min(gap, _STANDSTILL)
            self._silent_for += min(gap, _PROBE_AFTER / 4)
            self._is_running &= not self.is_lost
        was_prompt = self._answered_at is not None and self._answered_at - self._sent_at < gap / 2
        if not self._is_running or (was_prompt and difference <= _LONGEST_DIFFERENCE):
            self.time += min(difference, _LONGEST_DIFFERENCE)
        self._sent_at, self._answered_at, self._is_fresh = now, None, False
        return -now if is_probe else self.time
