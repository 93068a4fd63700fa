"""Where the lockstep rules write for people to read."""

from typing import Protocol


class Log(Protocol):
    """A ROS node's logger, or one of the standard library's."""

    def info(self, message: str, /) -> object:
        """Log normal progress."""

    def warning(self, message: str, /) -> object:
        """Log something that may spoil the flight."""

    def error(self, message: str, /) -> object:
        """Log something that has spoilt the flight."""
