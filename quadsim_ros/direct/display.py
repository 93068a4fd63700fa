"""A result as a notebook shows it: a few lines, and one picture."""

import base64
import importlib.util
import io
from collections.abc import Sequence
from html import escape
from typing import Any

import numpy as np

from quadsim_ros.analysis.report.decimation import extremes, outline
from quadsim_ros.analysis.report.digest import most_important
from quadsim_ros.analysis.report.direct import motion_of
from quadsim_ros.analysis.report.flight import Flight, length
from quadsim_ros.analysis.report.style import INK, colour
from quadsim_ros.analysis.summary_rows import summary_rows
from quadsim_ros.direct.trace import Trace, history_of
from quadsim_ros.errors import install_hint
from quadsim_ros.events import INFO
from quadsim_ros.kernel import Floats
from quadsim_ros.simulation.result import Result

_MOST_VEHICLES, _MOST_EVENTS, _MOST_POINTS = 8, 4, 2000
_SIZE, _DOTS_PER_INCH = (9.0, 2.5), 160  # shown at 100, so that it is sharp on a fine screen
_LEAST_VIEW = np.array([[-0.5, -0.5], [0.5, 0.5]])  # m, or rounding errors would fill a hover's
_SETPOINT = {"color": INK, "linewidth": 0.8, "linestyle": "--"}
_CELL = 'style="text-align:left;padding:1px 12px 1px 0"'


def html_of(result: Result, traces: Sequence[tuple[Result, Trace]]) -> str:
    """It needs no script, so it also shows where a notebook is only viewed."""
    summary: dict[str, Any] = result.summary() | {"events": []}
    summary["vehicles"] = summary.get("vehicles", [])[:_MOST_VEHICLES]
    rows = [("outcome", result.outcome), *summary_rows(summary)]
    if (hidden := len(result.vehicles or ()) - _MOST_VEHICLES) > 0:
        rows.append(("", f"and {hidden} more vehicles"))
    trouble = [event for event in result.events if event.level > INFO]
    for event in most_important(trouble, _MOST_EVENTS):
        rows.append((event.kind.replace("_", " "), f"at {event.time:.1f} s, {event.detail}"))
    if len(trouble) > _MOST_EVENTS:
        rows.append(("", f"and {len(trouble) - _MOST_EVENTS} more in .events"))
    lines = (f"<tr><th {_CELL}>{escape(a)}</th><td {_CELL}>{escape(b)}</td></tr>" for a, b in rows)
    flown = [(own, trace) for own, trace in traces[:_MOST_VEHICLES] if len(trace.time)]
    picture = _picture(flown) if flown else ""
    return f"<div><table>{''.join(lines)}</table>{picture}</div>"


def _picture(flights: Sequence[tuple[Result, Trace]]) -> str:
    if importlib.util.find_spec("matplotlib") is None:
        return f"<p>{escape(install_hint('matplotlib', 'notebook'))}</p>"
    from matplotlib.figure import Figure  # without pyplot, which would show it a second time

    figure = Figure(figsize=_SIZE, dpi=_DOTS_PER_INCH, constrained_layout=True)
    above, height, last = figure.subplots(1, 3)
    is_scored = any(result.tracking_rms is not None for result, _ in flights)
    for index, (result, trace) in enumerate(flights):
        flight = Flight(motion_of("", result, trace, history_of(trace)))
        wanted = np.where(flight.guided(trace.time)[:, None], trace.setpoint, np.nan)
        wanted[:, 2] = np.maximum(wanted[:, 2], 0.0)  # a landing is planned through the ground
        flown = {"color": colour(index), "linewidth": 1.4, "label": result.name or "flown"}
        dashed = _SETPOINT | ({"label": "setpoint"} if index == len(flights) - 1 else {})
        above.plot(*trace.position[0, :2], "o", color=colour(index), markersize=4)
        above.update_datalim(trace.position[0, :2] + _LEAST_VIEW)
        for path, look in [(trace.position, flown), (wanted, dashed)][: 1 + is_scored]:
            above.plot(*path[outline(path, _MOST_POINTS), :2].T, **look)
            _plot(height, trace.time, path[:, 2], look)
        assert flight.tracking_error is not None
        values = flight.tracking_error if is_scored else trace.velocity
        _plot(last, trace.time, length(values), flown)
    above.set(xlabel="x, east (m)", ylabel="y, north (m)", aspect="equal", adjustable="datalim")
    height.set(xlabel="time (s)", ylabel="height (m)")
    last.set(xlabel="time (s)", ylabel="tracking error (m)" if is_scored else "speed (m/s)")
    last.set_ylim(bottom=0)
    height.legend(fontsize="x-small", frameon=False, ncol=1 + len(flights) // 4)
    picture = io.BytesIO()
    figure.savefig(picture, format="png")
    source = f"data:image/png;base64,{base64.b64encode(picture.getvalue()).decode()}"
    return f'<img src="{source}" width="{_SIZE[0] * 100:.0f}" alt="the path, height and error">'


def _plot(axes: Any, time: Floats, values: Floats, look: dict[str, Any]) -> None:
    kept = extremes(values, _MOST_POINTS)
    axes.plot(time[kept], values[kept], **look)
