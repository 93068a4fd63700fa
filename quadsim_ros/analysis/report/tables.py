"""The page's words and numbers: key figures, events, parameters and settings."""

import math
from collections.abc import Callable, Sequence

from quadsim_ros.analysis.page import Cell, Page, Tone
from quadsim_ros.analysis.report.digest import Digest
from quadsim_ros.analysis.report.parameters import MISSING, parameter_rows
from quadsim_ros.analysis.report.placing import is_eventful
from quadsim_ros.analysis.report.settings import setting_texts
from quadsim_ros.analysis.report.style import colour
from quadsim_ros.analysis.report.text import shortened
from quadsim_ros.events import ERROR, INFO, WARNING
from quadsim_ros.specs.obstacle import Obstacle

_FAILURES = ("crashed", "firmware_lost", "not_flown", "off_track", "stalled")
_OUTCOME_TONES: dict[str, Tone] = {"completed": "good", **dict.fromkeys(_FAILURES, "bad")}
_LEVEL_TONES: dict[int, Tone] = {INFO: "plain", WARNING: "warning"}
_MOST_SETTINGS, _UNFOLDED_SETTINGS = 600, 15


def _distance(metres: float) -> str:
    for unit, size in (("km", 1e3), ("m", 1.0), ("cm", 1e-2)):
        if (value := metres / size) >= 1:
            return f"{value:.{2 if value < 10 else 1 if value < 100 else 0}f} {unit}"
    return f"{metres * 1e3:.2f} mm"


def _duration(seconds: float) -> str:
    return f"{seconds:.2f} s" if seconds < 600 else f"{seconds / 60:.1f} min"


_FIGURES: dict[str, tuple[str, Callable[[float], str]]] = {
    "sim_time": ("Flight time", _duration),
    "tracking_rms": ("Tracking error, RMS", _distance),
    "tracking_max": ("Tracking error, worst", _distance),
    "unscored_time": ("Flight not scored", _duration),
    "estimate_error_rms": ("Estimate error, RMS", _distance),
    "estimate_error_max": ("Estimate error, worst", _distance),
    "distance_flown": ("Distance flown", _distance),
    "max_altitude": ("Highest point", "{:.2f} m".format),
    "max_speed": ("Top speed", "{:.2f} m/s".format),
    "max_tilt_deg": ("Largest tilt", "{:.1f}°".format),
    "touchdown_speed": ("Hardest touchdown", "{:.2f} m/s".format),
    "energy_wh": ("Energy", "{:.4g} Wh".format),
    "battery_charge": ("Charge left", "{:.1%}".format),
    "max_current_a": ("Peak current", "{:.1f} A".format),
    "min_voltage": ("Lowest voltage", "{:.2f} V".format),
    "max_rotor_rpm": ("Fastest rotor", "{:,.0f} rpm".format),
    "max_temperature_c": ("Hottest ESC", "{:.1f} °C".format),
}
# Each card's figure, and the one in its remark.
_CARDS = (
    ("sim_time", "distance_flown", "{} flown"),
    ("tracking_rms", "tracking_max", "{} at worst"),
    ("unscored_time", "sim_time", "of {}"),
    ("estimate_error_rms", "estimate_error_max", "{} at worst"),
    ("max_speed", "max_tilt_deg", "tilted up to {}"),
    ("touchdown_speed", "max_altitude", "flew up to {}"),
    ("energy_wh", "battery_charge", "{} charge left"),
    ("max_current_a", "min_voltage", "down to {}"),
)


def add_cards(page: Page, flight: Digest) -> None:
    """Add one flight's outcome and key figures, as cards."""
    shown = _shown(flight)
    cards: list[tuple[str, str | Cell, str]] = [("Outcome", _outcome(flight), _troubles(flight))]
    for name, beside, remark in _CARDS:
        if name in shown:
            beneath = remark.format(shown[beside]) if beside in shown else ""
            cards.append((_FIGURES[name][0], shown[name], beneath))
    page.cards(cards)


def add_comparison(page: Page, flights: dict[str, Digest]) -> None:
    """Add a table of key figures, with a column for each flight."""
    columns = [_shown(flight) for flight in flights.values()]
    rows: list[list[str | Cell]] = [["Outcome", *map(_outcome, flights.values())]]
    rows += [
        [label, *(shown.get(name, MISSING) for shown in columns)]
        for name, (label, _) in _FIGURES.items()
        if any(name in shown for shown in columns)
    ]
    page.table(["", *_keys(flights)], rows)


def add_events(page: Page, flights: dict[str, Digest]) -> None:
    """Add the section with all flights' events in order of time, if there are any."""
    overlaid, rows = len(flights) > 1, []
    for key, flight in zip(_keys(flights), flights.values(), strict=True):
        for event in flight.events:
            kind = Cell(event.kind, _LEVEL_TONES.get(event.level, "bad"))
            cells: list[str | Cell] = [f"{event.time:.3f} s", kind, event.detail]
            rows.append((event.time, [key] * overlaid + cells))
    if not rows:
        return
    page.section("Events")
    if left_out := sum(flight.events_left_out for flight in flights.values()):
        page.text(f"{left_out:,} repeated or lesser events are left out; --json lists them.")
    rows.sort(key=lambda row: row[0])
    page.table(["flight"] * overlaid + ["time", "kind", "detail"], [cells for _, cells in rows])


def add_scenery(page: Page, flights: dict[str, Digest]) -> None:
    """Add the section of obstacles and vehicles that move, come or go, if there are any."""
    rows = []
    for name, flight in flights.items():
        found = [
            (s.start, s.end, str(s.obstacle.name), _in_words(s.obstacle))
            for s in filter(is_eventful, flight.scenery.stays)
        ]
        found += [
            (each.start, each.end, each.name, ", ".join(filter(None, [each.vehicle, each.outcome])))
            for each in flight.scenery.spawned
        ]
        for start, end, own, what in sorted(found):
            times = [f"{max(t, 0.0):.3f} s" if t < math.inf else MISSING for t in (start, end)]
            rows.append([name] * (len(flights) > 1) + [shortened(own), *times, shortened(what)])
    if rows:
        page.section("Obstacles and vehicles")
        page.text("Those that move, or that came or went in flight.")
        header = ["flight"] * (len(flights) > 1) + ["name", "from", "until", "what"]
        _add_folded(page, header, rows, "obstacles and vehicles")


def _in_words(obstacle: Obstacle) -> str:
    if obstacle.path:
        return f"{obstacle.shape}, on a path at {obstacle.path.speed:g} m/s"
    if obstacle.velocity and obstacle.is_moving:
        return "{}, moving at {:g}, {:g}, {:g} m/s".format(obstacle.shape, *obstacle.velocity)
    return "{} at {:g}, {:g}, {:g} m".format(obstacle.shape, *obstacle.position)


def add_settings(page: Page, flights: dict[str, Digest]) -> None:
    """Add the section of settings: all of one flight, or those in which several differ."""
    columns = [setting_texts(each.settings) | each.changed_settings for each in flights.values()]
    names = dict.fromkeys(name for column in columns for name in column)
    rows = [[name, *(column.get(name, MISSING) for column in columns)] for name in names]
    if not rows:
        return
    page.section("Settings")
    if len(flights) > 1:
        rows = [row for row in rows if len(set(row[1:])) > 1]
        page.text("Where the flights differ." if rows else "The flights have the same settings.")
    elif changed := next(iter(flights.values())).changed_settings:
        changes = [row for row in rows if row[0] in changed]
        _add_folded(page, ["changed setting", *_keys(flights)], changes, "changed settings")
        rows = [row for row in rows if row[0] not in changed]
    _add_folded(page, ["setting", *_keys(flights)], rows, "settings")


def add_parameters(page: Page, flights: dict[str, Digest]) -> None:
    """Add the user's nodes' parameters: all of one flight, or those in which several differ."""
    if not any(flight.parameters["parameters"] for flight in flights.values()):
        return
    page.section("Your parameters")
    rows = parameter_rows([flight.parameters for flight in flights.values()])
    if len(flights) > 1:
        page.text("Where the flights differ." if rows else "The flights have the same parameters.")
    cells = [[shortened(node), shortened(name), *values] for node, name, *values in rows]
    _add_folded(page, ["node", "parameter", *_keys(flights)], cells, "parameters")


def _add_folded(page: Page, header: Sequence[str | Cell], rows: list[list[str]], what: str) -> None:
    most = _MOST_SETTINGS // max(sum(isinstance(cell, Cell) for cell in header), 1)
    label = f"{len(rows)} {what}" if len(rows) <= most else f"{most} of {len(rows)} {what}"
    if rows:
        page.table(header, rows[:most], folded_under=label * (len(rows) > _UNFOLDED_SETTINGS))


def _keys(flights: dict[str, Digest]) -> list[Cell]:
    return [Cell(name, colour=colour(number)) for number, name in enumerate(flights)]


def _shown(flight: Digest) -> dict[str, str]:
    figures = flight.figures
    if figures["min_voltage"] is None and not figures["energy_wh"]:  # an ideal supply
        figures = figures | {"energy_wh": None, "battery_charge": None}
    figures = figures | {"unscored_time": figures["unscored_time"] or None}
    return {
        name: show(figures[name])
        for name, (_, show) in _FIGURES.items()
        if figures[name] is not None
    }


def _outcome(flight: Digest) -> Cell:
    outcome = flight.figures["outcome"]
    return Cell(shortened(outcome), _OUTCOME_TONES.get(outcome, "warning"))


def _troubles(flight: Digest) -> str:
    levels = [min(event.level, ERROR) for event in flight.events]
    counts = {"error": levels.count(ERROR), "warning": levels.count(WARNING)}
    listed = ", ".join(f"{n} {name}{'s' * (n > 1)}" for name, n in counts.items() if n)
    if flight.events_left_out:
        return f"{len(levels) + flight.events_left_out:,} events"
    return listed or ("no warnings" if levels else "")
