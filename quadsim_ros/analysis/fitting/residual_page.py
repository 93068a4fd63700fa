"""A fit's coefficients and residuals, as a page."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from quadsim_ros.analysis.fitting.result import Fit, Residuals
from quadsim_ros.analysis.fitting.vehicle_file import uncertainty_text
from quadsim_ros.analysis.page import COLOURS, Page, titled_axes
from quadsim_ros.kernel import Floats

_MOST_POINTS = 6000  # in one plot, which shows them twice over
_FEW_POINTS = 200


def residual_page(fit: Fit, title: str, subtitle: str, problem: str | None) -> Page:
    """The page of a fit. `problem`, if any, is shown at the top as an error."""
    page = Page(title, subtitle)
    if problem:
        page.notice(problem, "bad")
    page.section("Coefficients")
    rows = [[each.key, f"{each.value:.4g}", uncertainty_text(each)] for each in fit.coefficients]
    page.table(["key", "value", "standard uncertainty"], rows)
    page.section("Residuals")
    sources = list(dict.fromkeys(series.source for series in fit.residuals))
    for kind in dict.fromkeys((series.quantity, series.against) for series in fit.residuals):
        _add_plots(page, [s for s in fit.residuals if (s.quantity, s.against) == kind], sources)
    if fit.undetermined:
        page.section("Not determined")
        page.table(["key", "why"], [[left.key, left.reason] for left in fit.undetermined])
    if fit.notes:
        page.section("Notes")
        for note in fit.notes:
            page.text(note)
    return page


def _add_plots(page: Page, group: Sequence[Residuals], sources: list[str]) -> None:
    first, values, errors = group[0], [], []
    for series in group:
        stride = len(series.abscissa) * len(group) // _MOST_POINTS + 1
        rows = np.argsort(series.abscissa, kind="stable")[::stride]
        colour = COLOURS[sources.index(series.source) % len(COLOURS)]
        x = series.abscissa[rows]
        dots = {"color": colour, "size": 7, "opacity": 0.8}
        if len(rows) > _FEW_POINTS:
            dots |= {"size": 3, "opacity": 0.35}
        line = {"color": colour, "width": 1.5}
        values += [
            _trace(series, x, series.measured[rows], mode="markers", marker=dots),
            _trace(series, x, series.modelled[rows], mode="lines", line=line, showlegend=False),
        ]
        errors.append(_trace(series, x, series.errors[rows], mode="markers", marker=dots))
    layout = titled_axes(first.against, first.unit)
    layout |= {"showlegend": True, "legend": {"itemsizing": "constant"}}
    rms = np.sqrt(np.mean(np.concatenate([series.errors for series in group]) ** 2))
    name = first.quantity[:1].upper() + first.quantity[1:]
    caption = "measured (dots) and fitted (line)"
    page.figure({"data": values, "layout": layout}, name, caption, half=True)
    caption = f"measured less fitted; RMS {rms:.3g} {first.unit}"
    page.figure({"data": errors, "layout": layout}, f"{name}: residual", caption, half=True)


def _trace(series: Residuals, x: Floats, y: Floats, **style: Any) -> dict[str, Any]:
    data = {"x": x.astype(np.float32), "y": y.astype(np.float32)}
    return {"type": "scatter", "name": series.source, "legendgroup": series.source, **data, **style}
