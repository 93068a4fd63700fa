"""Puts the page together."""

from collections.abc import Sequence

from quadsim_ros.analysis.page import Page
from quadsim_ros.analysis.report import tables
from quadsim_ros.analysis.report.digest import Digest, most_important
from quadsim_ros.analysis.report.path_figures import PathFigures
from quadsim_ros.analysis.report.scenery import Span
from quadsim_ros.analysis.report.text import shortened
from quadsim_ros.analysis.report.time_figures import time_chart, timeline
from quadsim_ros.events import ERROR

_SECTIONS = ("Tracking", "Attitude", "Rotors", "Battery", "Estimator")
_CAUSES_SHOWN = 4
_WORLDS_SHOWN = 6  # a browser gives a page only a few WebGL contexts


def compose(digests: Sequence[Digest]) -> Page:
    """The report of one flight, or the comparison of several."""
    flights = _by_name(digests)
    if len(flights) == 1:
        page = Page(next(iter(flights)), _description(digests[0]))
    else:
        page = Page(f"{len(flights)} flights compared", shortened(" · ".join(flights)))
    _add_overview(page, flights)
    _add_charts(page, flights)
    tables.add_events(page, flights)
    tables.add_scenery(page, flights)
    tables.add_parameters(page, flights)
    tables.add_settings(page, flights)
    return page


def _by_name(digests: Sequence[Digest]) -> dict[str, Digest]:
    flights: dict[str, Digest] = {}
    for number, flight in enumerate(digests, 1):
        name = flight.figures["name"]
        while name in flights:
            name = f"{name} ({number})"
        flights[name] = flight
    return flights


def _description(flight: Digest) -> str:
    parts, controller = [], flight.settings.get("controller")
    is_users = isinstance(controller, dict) and controller.get("source")
    for label, section, key in (
        ("mission", "mission", "mission"),
        ("vehicle", "vehicle", "name"),
        ("world", "simulator", "world"),
        ("controller", "controller", "source")
        if is_users
        else ("autopilot", "simulator", "autopilot"),
        ("seed", "simulator", "seed"),
    ):
        settings = flight.settings.get(section)
        if isinstance(settings, dict) and isinstance(settings.get(key), str | int):
            parts.append(shortened(f"{label} {settings[key]}"))
    if namespace := flight.figures["namespace"]:
        parts.append(f"namespace {namespace}")
    return " · ".join(parts)


def _add_overview(page: Page, flights: dict[str, Digest]) -> None:
    page.section("Overview")
    if len(flights) == 1:
        tables.add_cards(page, *flights.values())
    else:
        tables.add_comparison(page, flights)
    for name, flight in flights.items():
        prefix = f"{name}: " if len(flights) > 1 else ""
        errors = [event for event in flight.events if event.level >= ERROR]
        if causes := most_important(errors, _CAUSES_SHOWN):
            story = " ".join(f"At {e.time:.2f} s, {e.kind}: {e.detail}." for e in causes)
            page.notice(prefix + story, "bad")
        for remark in _remarks(flight):
            page.notice(f"{prefix or 'Note: '}{remark}.")
    if any(flight.states or flight.events for flight in flights.values()):
        caption = "the mission's states, and events; drag across any chart to zoom them all"
        height = 52 + 46 * len(flights)
        page.figure(timeline(flights), "Timeline", caption, height=height, linked=True)
    name, flight = next(iter(flights.items()))
    worlds = flight.scenery.by_world(flight.epochs) if len(flights) == 1 else []
    if len(worlds) < 2:
        return _add_paths(page, flights, "against the dotted setpoint; drag to turn it")
    if len(worlds) > _WORLDS_SHOWN:
        page.text(f"The paths are drawn in the last {_WORLDS_SHOWN} of {len(worlds)} worlds.")
    for spans in sorted(worlds, key=lambda spans: spans[-1])[-_WORLDS_SHOWN:]:
        _add_paths(page, {name: flight.during(spans)}, _flights_in_words(spans))


def _add_paths(page: Page, flights: dict[str, Digest], caption: str) -> None:
    if any(flight.paths for flight in flights.values()):
        paths = PathFigures(flights)
        page.figure(paths.in_space(), "Path", caption, height=440, half=True)
        cut = paths.where_cut(from_above=True) if paths.is_cut else ""
        page.figure(paths.from_above(), "From above", cut, height=440, half=True)
        if paths.is_cut:
            cut = paths.where_cut(from_above=False)
            page.figure(paths.from_the_side(), "From the side", cut, height=340)


def _flights_in_words(spans: list[Span]) -> str:
    starts = ", ".join(f"{start:.2f} s" for start, _ in spans)
    return shortened(f"of the flight{'s' * (len(spans) > 1)} from {starts}", 70)


def _remarks(flight: Digest) -> list[str]:
    figures = flight.figures
    remarks = [*figures["notices"], *flight.missing_assets]
    if not figures["has_summary"]:
        remarks.append("the bag has no sim/summary, so the key figures come from its messages")
    if figures["resets"] and flight.settings.get("spawned") is True:
        remarks.append("it was reset or spawned again; the key figures cover its last flight")
    elif figures["resets"]:
        remarks.append("the flight was reset; the key figures cover the time since the last reset")
    swings = (event for event in figures["events"] if event["kind"] == "oscillation")
    if swing := next(swings, None):
        remarks.append("oscillation from {time:.0f} s: {detail}".format(**swing))
    if flight.path_is_estimated:
        remarks.append("the bag has no odom, so the estimate is shown in place of the truth")
    return remarks


def _add_charts(page: Page, flights: dict[str, Digest]) -> None:
    charts = dict.fromkeys(curve.chart for flight in flights.values() for curve in flight.curves)
    for section in _SECTIONS:
        members = [chart for chart in charts if chart.section == section]
        if members:
            page.section(section)
        for number, chart in enumerate(members):
            half = number > 0 or len(members) % 2 == 0
            figure = time_chart(chart, flights)
            page.figure(figure, chart.title, chart.caption, height=270, half=half, linked=True)
