"""Gives each message its simulation time, whatever clock the recorder logged it by."""

from quadsim_ros.kernel import NANOSECONDS

_LARGEST_SKEW = 60 * NANOSECONDS
_QUICKEST_RESTART = NANOSECONDS // 5


class Clock:
    """A bag's simulation time in ns, which follows the stamps of one of the vehicle's topics."""

    def __init__(self) -> None:
        self.now: int | None = None  # the newest stamp of the vehicle's state
        self._first = 0  # the end of the first second
        self._reached = self._logged = 0  # the lower of the last two stamps; the last logging
        self.logs_by_stamps = False  # as our recorder does

    def follow(self, stamp: int, logged: int) -> bool:
        """Advance to a stamp. Returns False if time starts again, as when the simulator does.

        Raises ValueError for a stamp that goes back although the recording has not paused.
        """
        # A lone stamp from the future must not make all that follow look like a new start.
        began_again = self.now is not None and stamp <= self._first < self._reached - NANOSECONDS
        if began_again and 0 < logged - self._logged < _QUICKEST_RESTART:
            raise ValueError("a damaged stamp")
        if self.now is None:
            self._first = stamp + NANOSECONDS
        self._reached, self._logged = min(stamp, self.now or 0), logged
        self.now, self.logs_by_stamps = stamp, logged == stamp
        return not began_again

    def place(self, stamp: int | None) -> int:
        """The time of any node's message: its stamp if that is near `now`, or else `now`."""
        if self.now is None:
            return stamp or 0
        return stamp if stamp and abs(stamp - self.now) < _LARGEST_SKEW else self.now

    def place_logged(self, logged: int) -> int | None:
        """The time of a message without a useful stamp; None before the vehicle's first state."""
        return logged if self.logs_by_stamps else self.now
