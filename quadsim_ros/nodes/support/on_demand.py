"""Publishes latched messages that are costly to make, only once somebody wants them."""

from collections import deque
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, TypeAlias

Make: TypeAlias = Callable[[], Any]  # gives the message, or None for none


class OnDemand:
    """They are made in a thread, so that a viewer that joins does not hold up the flight.

    With `is_recorded` they are made at once instead, since a bag must have each at its time.
    """

    def __init__(self, publisher: Any, is_recorded: bool, keeps_all: bool = False) -> None:
        self._publisher, self._is_recorded = publisher, is_recorded
        self._waiting: deque[Make] = deque(maxlen=None if keeps_all else 1)
        self._making: Future[Any] | None = None

    def offer(self, make: Make, is_costly: bool = True) -> None:
        """Unless it `keeps_all`, this replaces a message that is still waiting."""
        if is_costly and not self._is_recorded:
            self._waiting.append(make)
        else:
            self._waiting.clear()
            self._making = None
            self._publish(make())

    def housekeeping(self) -> None:
        """Call it often."""
        if self._making and self._making.done():
            made, self._making = self._making, None
            self._publish(made.result())
        if self._waiting and not self._making and self._publisher.get_subscription_count():
            thread = ThreadPoolExecutor(1)
            self._making = thread.submit(self._waiting.popleft())
            thread.shutdown(wait=False)

    def _publish(self, message: Any) -> None:
        if message is not None:
            self._publisher.publish(message)
