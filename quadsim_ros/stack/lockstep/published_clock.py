"""The time that other nodes are told on /clock, which may lead or trail the tick."""

from abc import ABC, abstractmethod


class PublishedClock(ABC):
    """One for all the vehicles of a simulator. A subclass does the sending."""

    topic = "/clock"  # its name after remaps
    is_ours = True  # no other node publishes it
    time = -1  # the last stamp published, in ns
    period = 0  # in ns; with one, time is published only at its multiples
    is_delayed = False  # it follows the tick's messages, instead of leading them

    def publish(self, stamp: int) -> None:
        """Publish the stamp, unless time would go back or fall between two periods."""
        if self.is_ours and stamp >= self.time and not (self.period and stamp % self.period):
            self.time = stamp
            self._send(stamp)

    @abstractmethod
    def has_subscribers(self) -> bool:
        """Whether any node hears this clock."""

    @abstractmethod
    def _send(self, stamp: int) -> None: ...
