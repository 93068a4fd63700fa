"""Whether a browser has the page open. A reload is no break in that."""

import math

_RETURN_TIME = 3.0  # s of wall time in which a browser that has left may come back
_LOADING_TIME = 60.0  # s from its request for the page, which a busy computer is slow to start


class Presence:
    """Tracks the browsers' connections. Every `now` is wall time, in s."""

    def __init__(self) -> None:
        self._open_until = self._loading_until = -math.inf
        self._clients: set[int] = set()

    def note_page_request(self, now: float) -> None:
        """Record a request for the page. A reload makes one well before it connects."""
        if now < self._open_until:
            self._loading_until = now + _LOADING_TIME

    def is_open(self, clients: set[int], now: float) -> bool:
        """Whether the page counts as open. Call it often, with the ids of the connections."""
        if clients - self._clients:
            self._loading_until = -math.inf
        if clients or self._clients:
            self._open_until = now + _RETURN_TIME
        self._clients = clients
        return now < max(self._open_until, self._loading_until)
