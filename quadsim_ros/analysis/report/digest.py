"""The little of a recording that a page shows, so that the rest can be freed before the next."""

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from quadsim_ros.analysis.report.charts import Curve, curves_of
from quadsim_ros.analysis.report.decimation import broken_at, extremes, outline
from quadsim_ros.analysis.report.flight import Flight, length, reset_events
from quadsim_ros.analysis.report.key_figures import key_figures
from quadsim_ros.analysis.report.parameters import parameter_figures
from quadsim_ros.analysis.report.scenery import Scenery, Span, scenery_of
from quadsim_ros.analysis.report.settings import changed_settings
from quadsim_ros.analysis.report.text import shortened
from quadsim_ros.analysis.report.vehicle_figure import vehicle_at_the_end
from quadsim_ros.bags.recording import Recording
from quadsim_ros.bags.settings_history import settings_history
from quadsim_ros.events import Event
from quadsim_ros.formats.mesh import MeshPart
from quadsim_ros.kernel import Floats

# What a page may hold, shared between its flights. A sample of a curve takes 11 bytes.
_CURVE_SAMPLES, _SAMPLES_PER_CURVE, _PATH_SAMPLES = 320_000, 8_000, 24_000
_CURVES_BESIDE_ROTORS = 36
_EVENTS, _STATES = 1_000, 2_000


@dataclass(frozen=True)
class Digest:
    """What a page shows of one flight. Times are in s since the flight's start."""

    figures: dict[str, Any]
    settings: dict[str, Any]  # the last
    changed_settings: dict[str, str]
    epochs: list[float]
    scenery: Scenery
    vehicle: MeshPart | None  # its own meshes, where the last flight ended
    missing_assets: list[str]  # notices
    parameters: dict[str, Any]  # as in the figures, but through all resets
    span: tuple[float, float]
    curves: list[Curve]
    paths: dict[str, Floats]  # flown, setpoint, estimate: rows of x, y, z, time, speed
    path_is_estimated: bool
    events: list[Event]  # with the resets
    events_left_out: int
    event_places: Floats  # a position for each event
    states: list[tuple[float, float, str]]  # start, end, name

    def during(self, spans: Sequence[Span]) -> "Digest":
        """With only those spans' paths, events and scenery."""

        def holds(times: Any) -> Any:
            rounded = np.asarray(times, np.float32)[:, None]  # as a path's times are
            starts, ends = np.array(spans, np.float32).T
            return ((starts <= rounded) & (rounded < ends)).any(axis=1)

        kept = holds([event.time for event in self.events])
        return replace(
            self,
            paths={
                name: rows[holds(rows[:, 3]) | np.isnan(rows[:, 3])]
                for name, rows in self.paths.items()
                if np.isfinite(rows[holds(rows[:, 3]), :3]).all(axis=1).any()
            },
            events=list(itertools.compress(self.events, kept)),
            event_places=self.event_places[kept],
            scenery=self.scenery.during(spans),
            vehicle=self.vehicle if spans[-1][1] == math.inf else None,
        )


def figures_of(recording: Recording) -> dict[str, Any]:
    """A recording's key figures, ready for JSON, without the work for a page."""
    with np.errstate(all="ignore"):  # a bag may hold any number
        return key_figures(Flight(recording))


def digest(recording: Recording, flights: int = 1) -> Digest:
    """Reduce a recording to its share of a page that shows this many `flights`."""
    flight = Flight(recording)
    all_events = recording.events + reset_events(recording)
    events = most_important(all_events, _EVENTS // flights)
    with np.errstate(all="ignore"):
        scenery = scenery_of(recording, flight.origin, flight.last, flights)
        vehicle = vehicle_at_the_end(recording, flights)
        return Digest(
            figures=key_figures(flight),
            settings=recording.settings or {"vehicle": recording.vehicle or {}},
            changed_settings=changed_settings(settings_history(recording), flight.origin),
            epochs=[epoch - flight.origin for epoch in flight.epochs],
            scenery=scenery,
            vehicle=vehicle,
            missing_assets=recording.assets.notices,
            parameters=parameter_figures(recording.parameters, flight.origin),
            span=(flight.first - flight.origin, flight.last - flight.origin),
            curves=_curves(flight, flights),
            paths=_paths(flight, flights),
            path_is_estimated=bool(recording.estimate and not recording.odometry),
            events=[
                Event(e.time - flight.origin, shortened(e.kind, 40), shortened(e.detail), e.level)
                for e in events
            ],
            events_left_out=len(all_events) - len(events),
            event_places=_places(flight, events),
            states=_states(flight)[: _STATES // flights],
        )


def most_important(events: list[Event], most: int) -> list[Event]:
    """At most `most` events in order of time: the first of each kind, and then the gravest."""
    firsts = {event.kind: event for event in reversed(events)}

    def rank(index: int) -> tuple[bool, int, float]:
        event = events[index]
        # Multiples of the golden ratio spread the choice among equals over the whole flight.
        return firsts[event.kind] is not event, -event.level, index * 0.618034 % 1

    kept = sorted(sorted(range(len(events)), key=rank)[:most])
    return sorted((events[index] for index in kept), key=lambda event: event.time)


def _curves(flight: Flight, flights: int) -> list[Curve]:
    speeds, telemetry = flight.recording.rotor_speeds, flight.recording.telemetry
    widths = speeds.values.shape[1] if speeds else 0, telemetry.rpm.shape[1] if telemetry else 0
    count = flights * (_CURVES_BESIDE_ROTORS + 4 * (max(widths) if flights == 1 else 2))
    curves = []
    for curve in curves_of(flight, overlaid=flights > 1):
        kept = extremes(curve.values, min(_CURVE_SAMPLES // count, _SAMPLES_PER_CURVE))
        time, values = curve.time[kept], curve.values[kept]
        if np.isfinite(values).any():
            values = broken_at(flight.breaks, time, values)
            time = broken_at(flight.breaks, time, time - flight.origin)
            curves.append(replace(curve, time=time, values=values))
    return curves


def _paths(flight: Flight, flights: int) -> dict[str, Floats]:
    recording = flight.recording
    estimate = recording.estimate if recording.odometry and flights == 1 else None
    sources = {"flown": flight.motion, "setpoint": recording.setpoints, "estimate": estimate}
    paths = {}
    for name, source in sources.items():
        if source:
            kept = outline(source.position, _PATH_SAMPLES // flights)
            time, speed = source.time[kept], length(source.velocity[kept])
            rows = np.column_stack([source.position[kept], time - flight.origin, speed])
            if name == "setpoint":
                rows[~flight.guided(time)] = np.nan
            rows = broken_at(flight.breaks, time, rows)
            if np.isfinite(rows[:, :3]).all(axis=1).any():
                paths[name] = rows
    return paths


def _places(flight: Flight, events: list[Event]) -> Floats:
    if not flight.motion:
        return np.full((len(events), 3), np.nan)
    rows = np.searchsorted(flight.motion.time, [event.time for event in events])
    return flight.motion.position[np.minimum(rows, len(flight.motion.time) - 1)]


def _states(flight: Flight) -> list[tuple[float, float, str]]:
    states = flight.recording.states
    ends = [*(start for start, _ in states[1:]), flight.last]
    if flight.recording.is_spawned and flight.motion:  # its last state ends when it is deleted
        time = flight.motion.time
        gone = [*time[np.searchsorted(time, flight.resets) - 1], flight.last]
        lives = np.searchsorted(flight.resets, [start for start, _ in states], side="right")
        ends = [min(end, gone[life]) for end, life in zip(ends, lives, strict=False)]
    return [
        (start - flight.origin, end - flight.origin, shortened(name, 40))
        for (start, name), end in zip(states, ends, strict=False)
        if end > start
    ]
