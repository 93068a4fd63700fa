"""What a sweep found: as figures, and as a page."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from quadsim_ros.analysis.page import COLOURS, Cell, Page, titled_axes
from quadsim_ros.analysis.sweeps.criteria import FIGURES
from quadsim_ros.analysis.sweeps.distributions import Choice, Components
from quadsim_ros.analysis.sweeps.flying import Row
from quadsim_ros.analysis.sweeps.sweep import Sweep
from quadsim_ros.kernel import Floats

_VERDICTS = (("true", "passed", COLOURS[0]), ("false", "failed", "#c22a2a"))
_STATISTICS = {"min": 0, "median": 50, "p95": 95, "max": 100}
_MOST_POINTS = 4000
_MOST_LISTED = 200
_MOST_BARS = 40


def tally(sweep: Sweep, rows: Sequence[Row]) -> dict[str, Any]:
    """Counts of flights, outcomes and missed criteria, and each figure's percentiles, for JSON."""
    missed = Counter(name for row in rows for name in row["missed"].split())
    figures = {}
    for name in FIGURES:
        if values := [float(row[name]) for row in rows if row[name]]:
            found = np.percentile(values, list(_STATISTICS.values())).tolist()
            figures[name] = dict(zip(_STATISTICS, found, strict=True))
    return {
        "flights": sweep.size,
        "flown": len(rows),
        "passed": sum(row["passed"] == "true" for row in rows),
        "outcomes": dict(Counter(row["outcome"] for row in rows).most_common()),
        "missed": {name: missed[name] for name in sweep.criteria.described()},
        "figures": figures,
    }


def summary_page(sweep: Sweep, rows: Sequence[Row], command: str) -> Page:
    """The page for one row or more. `command` starts the advice on how to fly a row again."""
    totals = tally(sweep, rows)
    passed, flown, missed = totals["passed"], totals["flown"], totals["missed"]
    page = Page(sweep.name, f"grid points: {sweep.points:,}; samples of each: {sweep.samples:,}")
    page.section("Result")
    rate = Cell(f"{passed:,} of {flown:,}", "good" if passed == flown else "bad")
    outcomes = ((name, f"{n:,}", f"{n / flown:.1%}") for name, n in totals["outcomes"].items())
    page.cards([("passed", rate, f"{passed / flown:.1%}"), *outcomes])
    criteria = (
        (name, text, Cell(f"{missed[name]:,}", "bad" if missed[name] else "good"))
        for name, text in sweep.criteria.described().items()
    )
    page.table(["criterion", "passes with", "flights that miss it"], criteria)
    shown = [name for name, _ in sweep.criteria.bounds] or ["tracking_rms", "energy_wh"]
    shown = [name for name in shown if name in totals["figures"]]
    page.section("Figures")
    for name in shown:
        _add_histogram(page, sweep, rows, name)
    statistics = [
        [_titled(name), *(f"{value:.4g}" for value in found.values())]
        for name, found in totals["figures"].items()
    ]
    page.table(["figure", *_STATISTICS], statistics)
    if sweep.swept:
        page.section("Settings")
        # The figure that fails most flights says most about the settings.
        figure = max(shown, key=lambda name: missed.get(name, 0), default="")
        _add_settings(page, sweep, rows, figure)
    if failed := [row for row in rows if row["passed"] != "true"]:
        page.section("Failed flights")
        rest = f" These are the first {_MOST_LISTED}." if len(failed) > _MOST_LISTED else ""
        page.text(f"To fly one again alone: {command} --row {failed[0]['row']} --report.{rest}")
        header = ["row", *(name.rpartition(".")[2] for name in sweep.swept), "outcome", "why"]
        listed = [
            [row["row"], *(_short(row[name]) for name in sweep.swept), row["outcome"], _why(row)]
            for row in failed[:_MOST_LISTED]
        ]
        page.table(header, listed)
    return page


def _add_histogram(page: Page, sweep: Sweep, rows: Sequence[Row], name: str) -> None:
    values = _numbers([row[name] for row in rows])
    known = np.isfinite(values)
    edges = np.histogram_bin_edges(values[known], _MOST_BARS)
    middles, bars = (edges[1:] + edges[:-1]) / 2, []
    for verdict, label, colour in _VERDICTS:
        counts, _ = np.histogram(values[known & _with(rows, verdict)], edges)
        look = {"type": "bar", "name": label, "marker": {"color": colour}}
        bars.append({**look, "x": middles, "y": counts})
    layout = titled_axes(_titled(name), "flights") | {"barmode": "stack", "bargap": 0.05}
    layout["shapes"] = _limit_lines(sweep, name, "x", "y")
    page.figure({"data": bars, "layout": layout}, name, height=280, half=True)


def _add_settings(page: Page, sweep: Sweep, rows: Sequence[Row], figure: str) -> None:
    listed = [name for name, values in sweep.grid if len(values) <= _MOST_BARS]
    listed += [name for name, drawn, _ in sweep.random if isinstance(drawn, Choice)]
    for name in listed:
        flown = Counter(row[name] for row in rows)
        passed = Counter(row[name] for row in rows if row["passed"] == "true")
        bars = {
            "type": "bar",
            "x": list(flown),
            "y": [100 * passed[value] / count for value, count in flown.items()],
            "text": [f"{passed[value]} of {count}" for value, count in flown.items()],
        }
        layout = titled_axes(name, "passed (%)")
        layout["xaxis"]["type"], layout["yaxis"]["range"] = "category", [0, 100]
        page.figure({"data": [bars], "layout": layout}, name, height=280, half=True)
    if not figure:
        return
    few = rows[:_MOST_POINTS]  # samples count slowest, so these cover the grid
    heights, numbers = _numbers([row[figure] for row in few]), np.array([r["row"] for r in few])
    for name, values in _numeric_settings(sweep, few, listed):
        dots = [
            {
                "mode": "markers",
                "name": label,
                "marker": {"color": colour, "size": 5, "opacity": 0.6},
                "x": values[chosen],
                "y": heights[chosen],
                "text": numbers[chosen],
                "hovertemplate": "row %{text}: %{x:.4g}, %{y:.4g}",
            }
            for verdict, label, colour in _VERDICTS
            if (chosen := _with(few, verdict)).any()
        ]
        layout = titled_axes(name, _titled(figure))
        layout["shapes"] = _limit_lines(sweep, figure, "y", "x")
        caption = f"the first {len(few):,} rows" if len(few) < len(rows) else ""
        page.figure({"data": dots, "layout": layout}, name, caption, height=280, half=True)


def _numeric_settings(
    sweep: Sweep, rows: Sequence[Row], but: Sequence[str]
) -> Iterator[tuple[str, Floats]]:
    vectors = {name: d for name, d, _ in sweep.random if isinstance(d, Components)}
    for name in (name for name in sweep.swept if name not in but):
        if name not in vectors:
            yield name, _numbers([row[name] for row in rows])
            continue
        for index in range(len(vectors[name].parts)):
            cells = [row[name].strip("[]").split(",")[index] for row in rows]
            if len(set(cells)) > 1:
                yield f"{name}[{index}]", _numbers(cells)


def _limit_lines(sweep: Sweep, figure: str, along: str, across: str) -> list[dict[str, Any]]:
    bounds = dict(sweep.criteria.bounds).get(figure)
    return [
        {"type": "line", "line": {"dash": "dash", "width": 1.5}, f"{across}ref": "paper"}
        | {f"{along}0": limit, f"{along}1": limit, f"{across}0": 0, f"{across}1": 1}
        for limit in (bounds.limits if bounds else ())
    ]


def _with(rows: Sequence[Row], verdict: str) -> Any:
    return np.array([row["passed"] == verdict for row in rows])


def _number(cell: str) -> float:
    try:
        return float(cell)
    except ValueError:
        return math.nan


def _numbers(cells: Sequence[str]) -> Floats:
    return np.array([_number(cell) for cell in cells])


def _short(cell: str) -> str:
    if cell.startswith("[") and cell.count("[") == 1:
        return f"[{', '.join(_short(part.strip()) for part in cell[1:-1].split(','))}]"
    return f"{_number(cell):.4g}" if "." in cell and math.isfinite(_number(cell)) else cell


def _titled(figure: str) -> str:
    return f"{figure} ({FIGURES[figure]})" if FIGURES[figure] else figure


def _why(row: Row) -> str:
    missed = row["missed"].split()
    reasons = [f"{name} {_short(row[name]) or 'missing'}" for name in missed if name in FIGURES]
    if "without_events" in missed:
        reasons.append(f"events: {row['events']}")
    return "; ".join(filter(None, [*reasons, row["detail"]]))
