"""Finds a sustained oscillation in the true body rates, as rate gains that are too high cause."""

import math

import numpy as np

from quadsim_ros.events import WARNING, Event
from quadsim_ros.kernel import Floats

_WINDOW = 1.0  # s
_WINDOWS = 4  # in a row, which no manoeuvre or gust lasts
_SLOWEST = 2.0  # Hz
_LEAST = math.radians(4)  # RMS, in the peak
_AXES = ("roll", "pitch", "yaw")


class OscillationWatch:
    """Gives one event for each stretch in which a rate keeps swinging at one frequency."""

    def __init__(self, tick: float) -> None:
        self._size = max(round(_WINDOW / tick), 8)
        self._span, self._taper = self._size * tick, np.hanning(self._size)[:, None]
        self._frequencies = np.fft.rfftfreq(self._size, tick)
        self._waiting: list[Floats] = []
        self._rows = self._windows = self._in_a_row = 0
        self._peak = 0

    def add(self, rates: Floats) -> list[Event]:
        """Take the next ticks' rates, in rad/s. Returns the events in them."""
        self._waiting.append(rates.copy())
        self._rows += len(rates)
        events = []
        while self._rows >= self._size:
            window, rest = np.split(np.concatenate(self._waiting), [self._size])
            self._waiting, self._rows, self._windows = [rest], len(rest), self._windows + 1
            events += self._judge(window)
        return events

    def _judge(self, rates: Floats) -> list[Event]:
        spectrum = np.abs(np.fft.rfft((rates - rates.mean(axis=0)) * self._taper, axis=0)) ** 2
        squares = 2 * spectrum / (self._size * np.sum(self._taper**2))  # they sum to the variance
        peak, axis = map(int, np.unravel_index(squares.argmax(), squares.shape))
        size = math.sqrt(squares[max(peak - 1, 0) : peak + 2, axis].sum())
        swings = size >= _LEAST and self._frequencies[peak] >= _SLOWEST
        is_the_same = abs(peak - self._peak) <= 1 + peak // 10
        self._in_a_row, self._peak = swings * (self._in_a_row * is_the_same + 1), peak
        if self._in_a_row != _WINDOWS:
            return []
        detail = (
            f"the {_AXES[axis]} rate keeps swinging at {self._frequencies[peak]:.0f} Hz, by "
            f"{math.degrees(size):.0f} deg/s RMS; the firmware's rate gains may be too high"
        )
        return [Event((self._windows - _WINDOWS) * self._span, "oscillation", detail, WARNING)]
