"""Exit statuses, and stopping on a signal without a traceback."""

import math
import os
import signal
import time
from types import FrameType

EXIT_FAILED, EXIT_BAD_INPUT = 1, 2
STOP_SIGNALS = tuple(s for s in signal.Signals if s.name in ("SIGINT", "SIGTERM", "SIGHUP"))


def status_after(error: Exception) -> int:
    """The exit status: bad input is what is refused before anything flies."""
    from quadsim_ros.errors import HookError, InputError  # too slow for before the handlers are set

    is_refusal = isinstance(error, InputError) and not isinstance(error, HookError)
    return EXIT_BAD_INPUT if is_refusal else EXIT_FAILED


class StopRequest:
    """Until `defer`, a signal ends the process at once. After it, the owner ends its work."""

    def __init__(self, *, quiet_status: bool = False) -> None:
        self.signal: int | None = None
        self._deferred, self._patience, self._first_at = False, math.inf, 0.0
        self._quiet_status = quiet_status
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, self._handle)
        if signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # as nohup leaves it
            signal.signal(signal.SIGHUP, self._handle)

    def defer(self, patience: float = math.inf) -> None:
        """From here on a signal only sets `signal`, for the owner to act on.

        One that comes over `patience` seconds after the first ends the process all the same.
        """
        self._deferred, self._patience = True, patience

    def ignore_further(self) -> None:
        """Ignore signals: Python drops its handlers at exit, when one would spoil the status."""
        for number in STOP_SIGNALS:
            signal.signal(number, signal.SIG_IGN)

    @property
    def exit_status(self) -> int:
        """128 plus the signal's number, as in a shell; 0 without one, or if `quiet_status`."""
        return 0 if self.signal is None or self._quiet_status else 128 + self.signal

    def _handle(self, number: int, frame: FrameType | None) -> None:
        if self.signal is None:
            self.signal, self._first_at = number, time.monotonic()
        if not self._deferred or time.monotonic() - self._first_at > self._patience:
            os._exit(self.exit_status)
