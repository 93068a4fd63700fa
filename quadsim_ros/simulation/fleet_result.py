"""The result of each vehicle in a fleet, and of the whole."""

import hashlib
import math
from collections.abc import Iterable, Mapping
from dataclasses import replace

import numpy as np

from quadsim_ros.events import ERROR, Event
from quadsim_ros.simulation.result import WORST_FIRST, Result


def closed(result: Result, events: Iterable[Event], wall_time: float, name: str | None) -> Result:
    """With all events up to its own end. A collision above its crash speed makes it a crash."""
    own = sorted(event for event in events if event.time <= result.sim_time)
    struck = any((event.kind, event.level) == ("collision", ERROR) for event in own)
    return replace(
        result,
        outcome=min(result.outcome, "crashed" if struck else "completed", key=WORST_FIRST.index),
        events=own,
        name=name,
        wall_time=wall_time,
        real_time_factor=result.sim_time / wall_time if wall_time > 0 else 0.0,
    )


def named(name: str, event: Event) -> Event:
    """The event, with a vehicle's name before its detail."""
    return replace(event, detail=f"{name}: {event.detail}")


def combined(by_name: Mapping[str, Result]) -> Result:
    """A fleet's result: the worst outcome, sums, the RMS of the errors, and otherwise the worst."""
    results = list(by_name.values())
    longest = max(results, key=lambda result: result.sim_time)
    squares = [result.tracking_rms**2 for result in results if result.tracking_rms is not None]
    events = [named(name, event) for name, result in by_name.items() for event in result.events]
    return Result(
        outcome=min((result.outcome for result in results), key=WORST_FIRST.index),
        sim_time=longest.sim_time,
        wall_time=longest.wall_time,
        real_time_factor=longest.real_time_factor,
        final_position=np.mean([result.final_position for result in results], axis=0).tolist(),
        distance_flown=sum(result.distance_flown for result in results),
        tracking_rms=math.sqrt(sum(squares) / len(squares)) if squares else None,
        tracking_max=_largest(result.tracking_max for result in results),
        max_tilt_deg=max(result.max_tilt_deg for result in results),
        touchdown_speed=_largest(result.touchdown_speed for result in results),
        energy_wh=sum(result.energy_wh for result in results),
        battery_charge=min(result.battery_charge for result in results),
        events=sorted(events),
        trace_sha256=hashlib.sha256("".join(r.trace_sha256 for r in results).encode()).hexdigest(),
        unscored_time=sum(result.unscored_time for result in results),
        vehicles=results,
    )


def _largest(values: Iterable[float | None]) -> float | None:
    return max((value for value in values if value is not None), default=None)
