"""Watches a flight tick by tick: its figures, its trace, and when it is over."""

import hashlib
import math

import numpy as np

from quadsim_ros.control.reference import BY_POSITION, position_between
from quadsim_ros.events import ERROR, WARNING, Event
from quadsim_ros.formats.schema import Vector
from quadsim_ros.kernel import (
    NANOSECONDS,
    Floats,
    Record,
    Records,
    entry,
    kernel,
    layout,
    nanoseconds,
)
from quadsim_ros.maths.quaternions import tilt
from quadsim_ros.maths.vectors import VECTOR, norm, store, subtract, vector
from quadsim_ros.mission.guide import NEVER
from quadsim_ros.physics.plant import Plant
from quadsim_ros.physics.rigid_body import motion_of
from quadsim_ros.simulation.off_track import likely_cause
from quadsim_ros.simulation.result import Outcome, Result, Trace
from quadsim_ros.specs.settings import SimulatorSettings

SCORE = layout(
    ends_at="i8",
    end_on_crash="?",
    end_with_mission="?",
    failsafe="?",
    rows="i8",
    last_position=VECTOR,
    distance="f8",
    tracked_ticks="i8",
    squared_error="f8",
    max_error="f8",
    max_tilt="f8",
    unscored_ticks="i8",
    # What the path asks, for the cause of an off_track.
    setpoint=VECTOR,
    setpoint_speed="f8",
    hardest_acceleration=VECTOR,  # of late
    hardest_at="i8",
    obstructed_at="i8",  # when it last touched something that it did not stand on; 0 is never
)

# Where each part of a trace row starts, after the position. All before the setpoint is hashed.
_VELOCITY, _ORIENTATION, _RATES, _ROTORS = 3, 6, 10, 13
_SETPOINT_COLUMNS = 3
_BUFFER_ROWS = 2048
_MOST_EVENTS = 10_000
_AFTER_A_CRASH = NANOSECONDS  # long enough to see where it ends up
_JUST_NOW = NANOSECONDS // 10  # sooner after a touch than a lift-off is
_OF_LATE = 3 * NANOSECONDS
_LEFT_BEHIND = 0.5  # m between a vehicle that stands and its setpoint


@kernel
def _note_path(score: Record, point: Record, setpoint: Vector, time: int) -> None:
    store(score["setpoint"], setpoint)
    acceleration, hardest = vector(point["acceleration"]), vector(score["hardest_acceleration"])
    if time == point["time"]:
        score["setpoint_speed"] = norm(vector(point["velocity"]))
        if norm(acceleration) >= norm(hardest) or time - score["hardest_at"] > _OF_LATE:
            store(score["hardest_acceleration"], acceleration)
            score["hardest_at"] = time


@entry
def observe(scores: Records, buffer: Floats, plants: Records, all_guidance: Records) -> bool:
    """Take in one tick. True if the flight ends with it."""
    score, plant, guidance = scores[0], plants[0], all_guidance[0]
    position, velocity, orientation, rates = motion_of(plant["body"])
    time, contact = plant["time"], plant["contact"]
    setpoint = position_between(guidance["now"], guidance["next"], time)

    row = buffer[score["rows"]]
    score["rows"] += 1
    for column, value in enumerate(position + velocity + orientation + rates):
        row[column] = value
    for index in range(plant["rotor_count"]):
        row[_ROTORS + index] = plant["rotors"][index]["speed"]
    store(row[-_SETPOINT_COLUMNS:], setpoint)

    score["distance"] += norm(subtract(position, vector(score["last_position"])))
    store(score["last_position"], position)
    score["max_tilt"] = max(score["max_tilt"], tilt(orientation))
    score["failsafe"] = guidance["failsafe"]
    guided = guidance["armed"] and guidance["level"] == BY_POSITION
    if guided and not contact["supported"] and not contact["crashed"]:
        error = norm(subtract(position, setpoint))
        score["tracked_ticks"] += 1
        score["squared_error"] += error * error
        score["max_error"] = max(score["max_error"], error)
    elif not contact["crashed"]:
        x, y, z = subtract(setpoint, position)  # a landing's setpoint is meant to be below
        if not contact["supported"] or (guided and norm((x, y, max(z, 0.0))) > _LEFT_BEHIND):
            score["unscored_ticks"] += 1
    _note_path(score, guidance["now"], setpoint, time)
    if not contact["supported"] and time - contact["last_touch"] < _JUST_NOW:
        score["obstructed_at"] = time

    wrecked = contact["crashed"] and time >= contact["crash_time"] + _AFTER_A_CRASH
    finished = guidance["finished"] and score["end_with_mission"]
    return bool(finished or time >= score["ends_at"] or (wrecked and score["end_on_crash"]))


class Scorecard:
    def __init__(self, plant: Plant, settings: SimulatorSettings, keep_trace: bool = False) -> None:
        self.records = np.zeros(1, SCORE)
        self.record: Record = self.records[0]
        self.record["ends_at"] = nanoseconds(settings.duration) or NEVER
        self.record["end_on_crash"] = bool(settings.end_on_crash)
        self.record["end_with_mission"] = settings.end_with_mission is not False
        self.record["last_position"] = plant.record["body"]["position"]
        columns = _ROTORS + len(plant.vehicle.rotors) + _SETPOINT_COLUMNS
        self.buffer: Floats = np.empty((_BUFFER_ROWS, columns))
        self.events: list[Event] = []
        self._plant, self._tick = plant, nanoseconds(settings.tick)
        self._ours, self._finding, self._is_off_track = settings.autopilot == "builtin", "", False
        self._digest = hashlib.sha256()
        self._kept: list[Floats] | None = [] if keep_trace else None

    def observe(self, guidance: Records) -> bool:
        if self.record["rows"] == _BUFFER_ROWS:
            self.empty_buffer()
        return observe(self.records, self.buffer, self._plant.records, guidance)

    def explain(self, finding: str) -> list[Event]:
        """The event for the mission's finding that the vehicle is off track, if that is new."""
        plant, is_new, self._finding = self._plant.record, finding != self._finding, finding
        if not (finding and is_new) or plant["contact"]["crashed"]:
            return []
        self._is_off_track = self._ours
        cause = likely_cause(plant, self.record, self._ours)
        time, level = self._plant.time / NANOSECONDS, ERROR if self._ours else WARNING
        return [Event(time, "off_track", f"{finding}; likely cause: {cause}", level)]

    def add_events(self, events: list[Event]) -> None:
        self.events += events[: _MOST_EVENTS - len(self.events)]

    def empty_buffer(self) -> None:
        rows = self.buffer[: self.record["rows"]]
        self._digest.update(rows[:, :-_SETPOINT_COLUMNS].tobytes())
        if self._kept is not None:
            self._kept.append(rows.copy())
        self.record["rows"] = 0

    def result(self, wall_time: float, cut_short: Outcome | None = None) -> Result:
        self.empty_buffer()
        score, plant = self.record, self._plant.record
        sim_time, tracked = self._plant.time / NANOSECONDS, int(score["tracked_ticks"])
        outcome: Outcome = "off_track" if self._is_off_track else "completed"
        outcome = "failsafe" if score["failsafe"] else outcome
        return Result(
            outcome=cut_short or ("crashed" if plant["contact"]["crashed"] else outcome),
            sim_time=sim_time,
            wall_time=wall_time,
            real_time_factor=sim_time / wall_time if wall_time > 0 else 0.0,
            final_position=plant["body"]["position"].tolist(),
            distance_flown=float(score["distance"]),
            tracking_rms=math.sqrt(score["squared_error"] / tracked) if tracked else None,
            tracking_max=float(score["max_error"]) if tracked else None,
            max_tilt_deg=math.degrees(score["max_tilt"]),
            touchdown_speed=float(plant["contact"]["touchdown_speed"]) or None,
            energy_wh=float(plant["battery"]["energy"]) / 3600,
            battery_charge=float(plant["battery"]["charge"]),
            events=sorted(self.events),
            trace_sha256=self._digest.hexdigest(),
            unscored_time=int(score["unscored_ticks"]) * self._tick / NANOSECONDS,
            trace=self._trace(),
        )

    def take_trace(self) -> Trace | None:
        """The trace so far. No more of it is kept."""
        self.empty_buffer()
        trace, self._kept = self._trace(), None
        return trace

    def _trace(self) -> Trace | None:
        if self._kept is None:
            return None
        rows = np.concatenate(self._kept)
        edges = [_VELOCITY, _ORIENTATION, _RATES, _ROTORS, -_SETPOINT_COLUMNS]
        return Trace(np.arange(len(rows)) * self._tick / NANOSECONDS, *np.hsplit(rows, edges))
