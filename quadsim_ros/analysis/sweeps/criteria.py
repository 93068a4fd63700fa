"""When a flight of a sweep passes. It is judged from its row, so it can be judged again."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

from quadsim_ros.errors import suggest
from quadsim_ros.events import KINDS
from quadsim_ros.formats.document import Entry
from quadsim_ros.formats.schema import FieldError, Rule, convert, field, read

FIGURES = {
    "tracking_rms": "m",
    "tracking_max": "m",
    "max_tilt_deg": "deg",
    "touchdown_speed": "m/s",
    "energy_wh": "Wh",
    "battery_charge": "",
    "sim_time": "s",
    "distance_flown": "m",
    "final_x": "m",
    "final_y": "m",
    "final_z": "m",
}
_Ending = Literal["completed", "crashed", "failsafe", "off_track", "not_flown", "firmware_lost"]
_EventKind = Literal.__getitem__(KINDS)


@dataclass(frozen=True, kw_only=True)
class Bounds:
    """The range, ends included, in which one figure of a flight passes."""

    min: float = field("the least that passes", -math.inf)
    max: float = field("the most that passes", math.inf)

    def __post_init__(self) -> None:
        if self.min > self.max:
            raise FieldError("min", "must not be above max")
        if not self.limits:
            raise FieldError("max", "missing; give min, max or both")

    @property
    def limits(self) -> list[float]:
        """The one or two ends that were given, the lower first."""
        return [limit for limit in (self.min, self.max) if math.isfinite(limit)]

    def __str__(self) -> str:
        if len(self.limits) == 2:
            return f"{self.min:g} to {self.max:g}"
        return f"at least {self.min:g}" if math.isfinite(self.min) else f"at most {self.max:g}"


@dataclass(frozen=True)
class Criteria:
    """What a flight must do to pass: its outcomes, events to avoid, and bounds by figure."""

    outcomes: tuple[str, ...] = ("completed",)
    without_events: tuple[str, ...] = ()
    bounds: tuple[tuple[str, Bounds], ...] = ()

    def missed(self, row: Mapping[str, str]) -> list[str]:
        """The names of the criteria that a row misses. A figure that it lacks misses its bounds."""
        missed = [] if row["outcome"] in self.outcomes else ["outcome"]
        if not row["trace_sha256"]:
            return missed
        if set(self.without_events) & set(row["events"].split()):
            missed.append("without_events")
        return missed + [
            name
            for name, bounds in self.bounds
            if not (row[name] and bounds.min <= float(row[name]) <= bounds.max)
        ]

    def described(self) -> dict[str, str]:
        """What passes, in words, by the criterion's name."""
        events = {"without_events": ", ".join(self.without_events)} if self.without_events else {}
        bounds = {name: f"{limits} {FIGURES[name]}".strip() for name, limits in self.bounds}
        return {"outcome": " or ".join(self.outcomes), **events, **bounds}


def read_criteria(entry: Entry, key: str) -> Criteria:
    """Read and check a sweep's criteria. Without an outcome, only "completed" passes."""
    given = entry.mapping(key)

    def words(name: str, kind: object) -> tuple[str, ...]:
        if (item := given.pop(name, None)) is None:
            return ()
        items = item.value if isinstance(item.value, list) else [item]
        return tuple(convert(kind, Rule(""), each, f"{key}.{name}").lower() for each in items)

    outcomes, events = words("outcome", _Ending), words("without_events", _EventKind)
    for name, item in given.items():
        if name not in FIGURES:
            advice = suggest(name, ["outcome", "without_events", *FIGURES])
            raise item.error(f"{key}.{name}", f"unknown figure; {advice}")
        if not isinstance(item.value, dict):
            raise item.error(f"{key}.{name}", "expected bounds, as in {min: 0, max: 0.1}")
    bounds = tuple((name, read(Bounds, item, f"{key}.{name}")) for name, item in given.items())
    return Criteria(outcomes or ("completed",), events, bounds)
