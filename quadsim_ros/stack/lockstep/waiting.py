"""How long the simulator has waited at a tick, and when to publish that tick again."""

import time
from collections import deque

_REPEAT_AFTER = 0.5  # s of wall time, like all times here
_REPEAT_EARLY = 0.05
_SUSPENDED = 2.0  # a gap this long was not spent waiting, as after Ctrl-Z
EXPLAIN_AFTER = 2.0


class Waiting:
    def __init__(self) -> None:
        self._audiences: deque[int] = deque([0], maxlen=3)
        self.begin()

    def begin(self) -> None:
        self._since = self._published_at = self._looked_at = time.monotonic()

    def so_far(self, now: float, paused: bool) -> float:
        """Call it often. A pause counts only until the wait is worth explaining."""
        if (gap := now - self._looked_at) > _SUSPENDED:
            self._since += gap
        self._looked_at = now
        if paused:
            self._since = max(self._since, now - EXPLAIN_AFTER)
        return now - self._since

    def repeat_is_due(self, now: float, eager: bool = False) -> bool:
        if due := now - self._published_at >= (_REPEAT_EARLY if eager else _REPEAT_AFTER):
            self._published_at = now
        return due

    def note_audience(self, subscribers: int) -> None:
        self._audiences.extend([subscribers] * 3)

    def has_newcomers(self, subscribers: int) -> bool:
        """True twice for each, as discovery may lose the first tick that it is sent."""
        self._audiences.append(subscribers)
        return subscribers > min(self._audiences)
