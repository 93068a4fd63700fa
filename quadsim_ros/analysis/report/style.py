"""One look for a flight and for an event, in every figure."""

import textwrap
from typing import Any

from quadsim_ros.analysis.page import COLOURS
from quadsim_ros.events import ERROR, INFO, WARNING, Event

INK = "#27313d"
_LEVELS = {
    INFO: ("#6b7888", "circle", 7),
    WARNING: ("#e09a00", "diamond", 9),
    ERROR: ("#c22a2a", "x", 10),
}


def colour(index: int) -> str:
    """The CSS colour of a curve or a flight, by its number; INK for a negative one."""
    return INK if index < 0 else COLOURS[index % len(COLOURS)]


def level_colour(event: Event) -> str:
    """The CSS colour of an event's level."""
    return _look(event)[0]


def event_markers(events: list[Event], prefix: str = "") -> dict[str, Any]:
    """A plotly trace of the events, without its coordinates."""
    looks = [_look(event) for event in events]
    marker = {key: [look[n] for look in looks] for n, key in enumerate(("color", "symbol", "size"))}
    return {
        "mode": "markers",
        "showlegend": False,
        "hoverinfo": "text",
        "hovertext": ["\n".join(textwrap.wrap(f"{prefix}{event}", 70)) for event in events],
        "marker": marker | {"opacity": 1, "line": {"color": "white", "width": 0.5}},
    }


def _look(event: Event) -> tuple[str, str, int]:
    return _LEVELS.get(event.level, _LEVELS[ERROR])
