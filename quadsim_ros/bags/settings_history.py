"""The messages of sim/settings, each with the time from which it holds."""

import bisect
import contextlib
import math
from collections.abc import Mapping
from typing import Any, TypeAlias

from quadsim_ros.bags.recording import SAME_INSTANT, Recording
from quadsim_ros.kernel import NANOSECONDS

SettingsHistory: TypeAlias = list[tuple[float, dict[str, Any]]]


def stamp_in(settings: Mapping[str, Any], key: str = "epoch_ns") -> float | None:
    """One of the stamps of sim/settings, in s. Where an older bag lacks it, it is the epoch."""
    stamp = settings.get(key, settings.get("epoch_ns"))
    with contextlib.suppress(OverflowError):
        return stamp / NANOSECONDS if isinstance(stamp, int) else None
    return None


def settings_history(recording: Recording) -> SettingsHistory:
    """In order of time. Of several messages at one time, only the last is kept."""
    history: SettingsHistory = []
    for arrival, settings in recording.versions.get("settings", ()):
        epoch, (last_time, last) = stamp_in(settings), history[-1] if history else (-math.inf, {})
        is_new_flight = epoch is not None and epoch != stamp_in(last)
        time = max(epoch if epoch is not None and is_new_flight else arrival, last_time)
        if history and time == last_time:
            history.pop()
        history.append((time, settings))
    return history or [(0.0, recording.settings or {})]


def settings_at(history: SettingsHistory, time: float) -> dict[str, Any]:
    """Those that hold at a time in s, or else the first."""
    count = bisect.bisect(history, time + SAME_INSTANT, key=lambda version: version[0])
    return history[max(count - 1, 0)][1]
