"""What the live deck would have known of a replayed vehicle at one time."""

import bisect
import math
from collections.abc import Sequence
from dataclasses import replace
from typing import TypeVar

import numpy as np

from quadsim_ros.bags.recording import SAME_INSTANT
from quadsim_ros.bags.settings_history import settings_at
from quadsim_ros.deck.live.vehicle_state import VehicleState
from quadsim_ros.deck.readouts import BatteryReading, RotorReading
from quadsim_ros.deck.replay.loading import Replayed
from quadsim_ros.deck.tracks import Track, row_at
from quadsim_ros.events import ERROR
from quadsim_ros.simulation.result import WORST_FIRST

_Value = TypeVar("_Value")


def state_at(replayed: Replayed, track: Track, time: float) -> VehicleState:
    """The vehicle's state at the player's `time`, which lies in `track`."""
    recording, pose = replayed.recording, track.pose(time)
    stamp = pose.time + replayed.origin
    epoch = _latest([(each, each) for each in recording.epochs], stamp, replayed.origin)
    first = bisect.bisect(recording.events, epoch - SAME_INSTANT, key=lambda event: event.time)
    last = bisect.bisect(recording.events, stamp + SAME_INSTANT, key=lambda event: event.time)
    state = VehicleState(vehicle=track.vehicle, settings=settings_at(replayed.settings, stamp))
    state.pose = replace(pose, time=max(stamp - epoch, 0.0))
    state.speed = math.hypot(*replayed.motion.velocity[row_at(replayed.motion.time, stamp)])
    state.events = tuple(replace(e, time=e.time - epoch) for e in recording.events[first:last])
    state.mission = {"state": _latest(recording.states, stamp, "")}
    state.rotors = _rotors(replayed, stamp)
    state.commander = "mission" if recording.states else ""
    _follow_events(state)
    summary = recording.summary if track is replayed.tracks[-1] else None
    if time >= track.time[-1] and (summary := recording.summaries.get(epoch, summary)):
        state.ended_as = str(summary.get("outcome", ""))
    if battery := recording.battery:
        row = max(row_at(battery.time, stamp), 0)
        columns = battery.voltage, battery.current, battery.percentage
        state.battery = BatteryReading(*(float(column[row]) for column in columns))
    return state


def _follow_events(state: VehicleState) -> None:
    """Set the arming, commander and outcome from the events, as a bag has only the last one."""
    is_ours = state.setting("simulator.autopilot", "builtin") == "builtin"
    is_ours = is_ours or bool(state.setting("simulator.firmware"))
    failures = set()
    for event in state.events:
        if event.kind in ("armed", "disarmed"):
            state.armed = event.kind == "armed"
        elif event.kind == "command":
            state.commander = event.detail.rpartition(" ")[2]
        elif event.kind in ("crash", "collision") and event.level == ERROR:
            failures.add("crashed")
        elif event.kind == "failsafe":
            failures.add("failsafe")
        elif event.kind == "off_track" and is_ours:
            failures.add("off_track")
    if "failsafe" in failures:
        state.commander = "supervisor"
    state.outcome = next((each for each in WORST_FIRST if each in failures), "")


def _rotors(replayed: Replayed, stamp: float) -> tuple[RotorReading, ...]:
    if not (telemetry := replayed.recording.telemetry):
        return ()
    row = max(row_at(telemetry.time, stamp), 0)
    columns = telemetry.rpm, telemetry.thrust_n, telemetry.current_a, telemetry.temperature_c
    table = np.column_stack([column[row] for column in columns])
    conditions = dict(enumerate(_latest(telemetry.conditions, stamp, ())))
    return tuple(
        RotorReading(*values, *conditions.get(index, ()))
        for index, values in enumerate(table.tolist())
        if not math.isnan(values[0])
    )


def _latest(changes: Sequence[tuple[float, _Value]], stamp: float, before: _Value) -> _Value:
    count = bisect.bisect(changes, stamp + SAME_INSTANT, key=lambda change: change[0])
    return changes[count - 1][1] if count else before
