"""Counts the messages of a topic that never came, from the numbers that DDS gives them."""

from collections.abc import Iterable
from typing import Any


class LossCount:
    """The messages of one topic: `taken` have come, and `lost` have not."""

    def __init__(self) -> None:
        self.taken = 0
        self._publishers: set[bytes] = set()
        self._numbers: range | None = range(0)  # of the messages, while they are in sequence

    def follow(self, publishers: Iterable[Any]) -> None:
        """Take the topic's publishers, from the graph."""
        self._publishers.update(bytes(publisher.endpoint_gid) for publisher in publishers)

    def note(self, info: dict[str, Any]) -> None:
        """Take what the middleware says of a message."""
        self.taken += 1
        number = info.get("publication_sequence_number")
        if number is None or self._numbers is None or number < self._numbers.stop:
            self._numbers = None
        else:
            self._numbers = range(self._numbers.start if self._numbers else number, number + 1)

    @property
    def lost(self) -> int:
        """Between the first message and the last. It is known for one publisher, from Jazzy on."""
        is_known = self._numbers and len(self._publishers) == 1
        return len(self._numbers or ()) - self.taken if is_known else 0
