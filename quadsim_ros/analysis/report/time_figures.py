"""The plotly figures that have time along x."""

from typing import Any

from quadsim_ros.analysis.axis_range import widened_range
from quadsim_ros.analysis.report.charts import Chart
from quadsim_ros.analysis.report.digest import Digest, most_important
from quadsim_ros.analysis.report.style import INK, colour, event_markers, level_colour
from quadsim_ros.analysis.report.text import shortened
from quadsim_ros.events import INFO

_MARKED_EVENTS, _RULED_EVENTS = 60, 12  # in one chart
_DECIMALS = {"rpm": 0, "deg/s": 1, "W": 1, "°C": 1, "%": 2, "A": 2}
_LABELLED_STATES = 200
_STATE_COLOURS = {"takeoff": "#cfe8dc", "land": "#f6dfc0", "hold": "#e6eaf0", "idle": "#f1f3f6"}
_OTHER_STATE = "#cfe2f3"
_EVENT_AXIS = {"range": [0.93, 1.01], "domain": [0.93, 1], "visible": False, "fixedrange": True}


def timeline(flights: dict[str, Digest]) -> dict[str, Any]:
    """A row per flight: the mission's states as bars, and the events above them."""
    data = []
    for row, flight in enumerate(flights.values()):
        states, events = flight.states, flight.events
        names = [name for _, _, name in states]
        bars = {
            "type": "bar",
            "orientation": "h",
            "base": [start for start, _, _ in states],
            "x": [end - start for start, end, _ in states],
            "y": [row + 0.17] * len(states),
            "width": 0.52,
            "text": names if len(names) <= _LABELLED_STATES else "",
            "textposition": "inside",
            "textangle": 0,
            "insidetextanchor": "middle",
            "textfont": {"color": INK},
            "hoverinfo": "text",
            "hovertext": [f"{name}, {start:.2f} to {end:.2f} s" for start, end, name in states],
            "marker": {
                "color": [_STATE_COLOURS.get(name, _OTHER_STATE) for name in names],
                "line": {"color": "white", "width": float(len(names) <= _LABELLED_STATES)},
            },
        }
        places = {"x": [event.time for event in events], "y": [row - 0.27] * len(events)}
        data += [bars, event_markers(events) | places]
    rows = {
        "range": [len(flights) - 0.5, -0.5],
        "tickvals": list(range(len(flights))),
        "ticktext": [shortened(name, 28) for name in flights],
        "showticklabels": len(flights) > 1,
        "fixedrange": True,
        "showgrid": False,
        "zeroline": False,
        "showline": False,
    }
    layout = {
        "xaxis": _time_axis(flights),
        "yaxis": rows,
        "barmode": "overlay",
        "showlegend": False,
        "uniformtext": {"mode": "hide", "minsize": 11},
        "margin": {"l": 16, "t": 22, "b": 26},
    }
    return {"data": data, "layout": layout}


def time_chart(chart: Chart, flights: dict[str, Digest]) -> dict[str, Any]:
    """The figure of one chart: every flight's curves in it, with the events above them."""
    overlaid = len(flights) > 1
    data: list[dict[str, Any]] = []
    rules = []
    for number, (name, flight) in enumerate(flights.items()):
        for curve in flight.curves:
            if curve.chart != chart:
                continue
            key, solid = number if overlaid else curve.colour, curve.dash == "solid"
            label = shortened(name, 40) if overlaid else curve.name
            trace = {
                "x": curve.time,
                "y": curve.values,
                "mode": "lines",
                "name": label if solid or not overlaid else f"{label}, {curve.name}",
                "legendgroup": str(key),
                "showlegend": solid,
                "line": {"color": colour(key), "width": 1.4, "dash": curve.dash},
                "hovertemplate": f"%{{y:,.{_DECIMALS.get(chart.unit, 3)}f}} {chart.unit}",
            }
            data.append(trace)
        events = most_important(flight.events, max(_MARKED_EVENTS // len(flights), 3))
        places = {"x": [event.time for event in events], "y": [0.97] * len(events), "yaxis": "y2"}
        data.append(event_markers(events, f"{name}: " if overlaid else "") | places)
        grave = [event for event in events if event.level > INFO or event.kind == "reset"]
        for event in most_important(grave, max(_RULED_EVENTS // len(flights), 1)):
            line = {"color": colour(number) if overlaid else level_colour(event), "width": 1}
            ends = {"x0": event.time, "x1": event.time, "y0": 0, "y1": 0.97, "yref": "paper"}
            rules.append({"type": "line", "line": line, "opacity": 0.4, "layer": "below", **ends})
    layout = {
        "xaxis": _time_axis(flights),
        # The curves leave a strip at the top to the events.
        "yaxis": _value_axis(chart, flights) | {"domain": [0, 0.93]},
        "yaxis2": _EVENT_AXIS,
        "shapes": rules,
        "hovermode": "x unified",
        "showlegend": overlaid or sum(trace["showlegend"] for trace in data) > 1,
        "legend": {"tracegroupgap": 0},
        "margin": {"b": 30},
    }
    return {"data": data, "layout": layout}


def _value_axis(chart: Chart, flights: dict[str, Digest]) -> dict[str, Any]:
    """The y axis, which spans at least ten of the smallest steps that the hover label shows."""
    axis = {"title": {"text": chart.unit}, "exponentformat": "none"}
    curves = [c.values for flight in flights.values() for c in flight.curves if c.chart == chart]
    limits = widened_range(curves, 10.0 ** (1 - _DECIMALS.get(chart.unit, 3)))
    return axis | {"range": list(limits)} if limits else axis


def _time_axis(flights: dict[str, Digest]) -> dict[str, Any]:
    start = min(flight.span[0] for flight in flights.values())
    end = max(flight.span[1] for flight in flights.values())
    margin = 0.008 * (end - start) or 0.5
    return {
        "range": [start - margin, end + margin],
        "ticksuffix": " s",
        "hoverformat": ".3f",
        "zeroline": False,
        "ticklabelstandoff": 5,
    }
