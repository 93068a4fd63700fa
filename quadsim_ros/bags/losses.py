"""Notes where messages are lost as a bag is read, and names those stretches of the flight."""

import contextlib
import math
import struct
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from quadsim_ros.bags.cdr import leading_stamp
from quadsim_ros.bags.channel import Handler
from quadsim_ros.kernel import NANOSECONDS, Floats

DAMAGED, CUT_SHORT, MISSING = "is damaged", "was cut short", "is missing"
_MOST_NAMED = 8


def in_gaps(samples: Floats, time: Floats) -> NDArray[np.bool_]:
    """Whether a regular series, sampled at these times, lacks a sample beside each `time`."""
    steps = np.diff(samples, prepend=-np.inf, append=np.inf)
    usual = np.median(steps[1:-1]) if len(samples) > 1 else 0.0
    is_wide = steps[np.searchsorted(samples, time, side="right")] > 1.5 * usual
    return np.logical_and(is_wide, ~np.isin(time, samples))


@dataclass
class Loss:
    """What lay between two messages that were read, in s; infinite at an end of the bag."""

    causes: dict[str, list[str]]  # by file
    start: float
    end: float = math.inf

    def notice(self) -> str:
        """A sentence that tells the user what was lost, and why."""
        cause = ", ".join(f"{file} {' and '.join(each)}" for file, each in self.causes.items())
        if self.end == math.inf:
            lost = "all of it" if self.start == -math.inf else f"all after {self.start:.3f} s"
        elif self.start == -math.inf:
            lost = f"all before {self.end:.3f} s"
        else:
            lost = f"the stretch from {self.start:.3f} s to {self.end:.3f} s"
        return f"{cause}: {lost} is lost, with any events in it, and the rest is used"


class LossLog:
    """The losses of one reading. Each lies between two messages of the handlers that it wraps."""

    def __init__(self) -> None:
        self.file = ""  # the name of the one being read
        self.count = 0  # of the calls to `lose`
        self.all_verified = True  # whether checksums covered all that was delivered
        self.losses: list[Loss] = []
        self._remarks: list[str] = []
        self._last: tuple[bytes | None, int] | None = None
        self._open: Loss | None = None

    def following(self, handle: Handler | None, by_header: bool) -> Handler:
        """Wrap a handler whose messages tell the time, by their header or by their logging."""

        def follow(data: bytes, logged: int) -> None:
            self._last = data if by_header else None, logged
            if self._open:
                self._open.end, self._open = self._time(), None
            if handle:
                handle(data, logged)

        return follow

    def lose(self, cause: str) -> None:
        """Record that messages are lost at this point of the file."""
        self.count += 1
        if not self._open:
            self._open = Loss({}, self._time())
            self.losses.append(self._open)
        if cause not in (causes := self._open.causes.setdefault(self.file, [])):
            causes.append(cause)

    def remark(self, text: str) -> None:
        """Say something of the file that belongs to no stretch of time."""
        self._remarks.append(f"{self.file} {text}")

    def remark_on_index(self) -> None:
        """Report damage that costs no message, since it may still stop other programs."""
        self.remark("has a damaged index or header, which quadsim does without")

    def notices(self) -> list[str]:
        """For the user: the losses in order, and then the remarks."""
        notices = [loss.notice() for loss in self.losses[:_MOST_NAMED]]
        if more := self.losses[_MOST_NAMED:]:
            end = f"{more[-1].end:.3f} s" if more[-1].end < math.inf else "the end"
            notices.append(
                f"{len(more)} more stretches are lost from {more[0].start:.3f} s to {end}"
            )
        return notices + self._remarks

    def _time(self) -> float:
        if not self._last:
            return -math.inf
        data, stamp = self._last
        with contextlib.suppress(struct.error, IndexError):
            stamp = stamp if data is None else leading_stamp(data)
        return stamp / NANOSECONDS
