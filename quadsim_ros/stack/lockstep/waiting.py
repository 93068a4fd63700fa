"""How long the simulator has waited at a tick, and when to publish that tick again."""

from collections import deque

_REPEAT_AFTER = 0.5  # s of wall time, like all times here
_REPEAT_EARLY = 0.05
_SUSPENDED = 2.0  # a gap this long was not spent waiting, as after Ctrl-Z
EXPLAIN_AFTER = 2.0


class Waiting:
    """The timers of one vehicle's wait. Every `now` is wall time, in s."""

    def __init__(self, now: float) -> None:
        self._subscriber_counts: deque[int] = deque([0], maxlen=3)
        self.begin(now)

    def begin(self, now: float) -> None:
        """Start the wait at a new tick."""
        self._since = self._published_at = self._looked_at = now

    def so_far(self, now: float, paused: bool) -> float:
        """The length of the wait. Call it often. A pause counts only up to EXPLAIN_AFTER."""
        if (gap := now - self._looked_at) > _SUSPENDED:
            self._since += gap
        self._looked_at = now
        if paused:
            self._since = max(self._since, now - EXPLAIN_AFTER)
        return now - self._since

    def repeat_is_due(self, now: float, eager: bool = False) -> bool:
        """True twice a second, or twenty times if `eager`."""
        if due := now - self._published_at >= (_REPEAT_EARLY if eager else _REPEAT_AFTER):
            self._published_at = now
        return due

    def note_subscribers(self, count: int) -> None:
        """Take this many subscribers to have the present tick."""
        self._subscriber_counts.extend([count] * 3)

    def newcomer_is_due(self, now: float, count: int) -> bool:
        """True at two repeats after the count has grown, as discovery may lose the first."""
        if not self.repeat_is_due(now):
            return False
        self._subscriber_counts.append(count)
        return count > min(self._subscriber_counts)
