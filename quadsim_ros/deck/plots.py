"""A small plot against time."""

from collections.abc import Sequence
from dataclasses import dataclass
from html import escape
from typing import Any

import numpy as np
import viser

from quadsim_ros.analysis.axis_range import widened_range
from quadsim_ros.deck import palette
from quadsim_ros.kernel import Floats

_LEAST_SPAN = 0.01  # of the upright axis, whose ticks have at most three decimals


@dataclass(frozen=True)
class Curve:
    """How one line of a plot looks. One without a name is left out of the key."""

    name: str
    colour: int = 0  # its place in the palette
    dashed: bool = False  # for a command


XYZ = [Curve(name, index) for index, name in enumerate("xyz")]
XYZ_DASHED = [Curve("", index, dashed=True) for index in range(3)]


class Plot:
    """A plot with a title, a key and a fixed set of curves. Its height is in pixels."""

    def __init__(
        self, gui: viser.GuiApi, title: str, curves: Sequence[Curve], height: int = 110
    ) -> None:
        axis: Any = {"stroke": palette.FAINT, "grid": {"stroke": "#ffffff12"}, "gap": 2}
        axis |= {"ticks": {"show": False}, "font": "11px sans-serif"}
        series: list[Any] = [{"label": "s"}]
        keys = {}
        for curve in curves:
            colour = palette.CURVES[curve.colour % len(palette.CURVES)]
            dash = {"dash": (5, 4)} if curve.dashed else {}
            series.append({"stroke": colour, "width": 1.5, "points": {"show": False}} | dash)
            if curve.name:
                keys[curve.name] = f'<span style="color:{colour}">{"┄" if dash else "―"}</span>'
        series.append({"width": 0, "points": {"show": False}})  # invisible; it widens the axis
        key = " ".join(f"{mark}&nbsp;{escape(name)}" for name, mark in keys.items())
        self._caption = gui.add_html(
            '<div style="display:flex;justify-content:space-between;gap:12px;padding:0 12px;'
            f'font-size:12px"><b>{escape(title)}</b><span>{key}</span></div>'
        )
        self._count = len(curves)
        # In one message: a page that draws a series before its data has come throws an error.
        self._handle = gui.add_uplot(
            tuple(np.zeros((len(series), 1))),
            tuple(series),
            scales={"x": {"time": False}},
            axes=(axis | {"size": 20}, axis | {"size": 44, "space": 22}),
            legend={"show": False},
            height=height,
            padding=(6, 10, 0, 0),
        )

    def show(self, time: Floats, values: Floats) -> None:
        """Draw n times and n x curves values. Values of another width are ignored."""
        if values.shape[1] == self._count:
            room = np.resize(widened_range([values], _LEAST_SPAN) or values[0, 0], len(time))
            self._handle.data = (time, *np.ascontiguousarray(values.T), room)

    def hide(self, hidden: bool) -> None:
        """Hide the plot with its title, or show it again."""
        self._caption.visible = self._handle.visible = not hidden


class PlotSets:
    """Shows one set of plots in a tab, and hides the rest.

    A plot that is given other curves keeps a stale time axis, and one that is removed while
    its data is under way makes viser log errors.
    """

    def __init__(self, gui: viser.GuiApi, tab: viser.GuiTabHandle, height: int) -> None:
        self._gui, self._tab, self._height = gui, tab, height
        self._sets: dict[Any, list[Plot]] = {}

    def choose(self, layout: Sequence[tuple[str, Sequence[Curve]]]) -> list[Plot]:
        """Show a plot for each title with its curves, making them on first use, and return them."""
        chosen = tuple((title, tuple(curves)) for title, curves in layout)
        if chosen not in self._sets:
            with self._tab:
                self._sets[chosen] = [Plot(self._gui, *each, self._height) for each in chosen]
        for key, plots in self._sets.items():
            for plot in plots:
                plot.hide(key != chosen)
        return self._sets[chosen]


class Cursor:
    """One upright line on every plot of the page, moved without sending their data again."""

    def __init__(self, gui: viser.GuiApi) -> None:
        self._style = gui.add_html("")

    def show(self, time: float, start: float, end: float) -> None:
        """Put the line at `time`. Every plot must run from `start` to `end`, so none may zoom."""
        share = (time - start) / (end - start) if end > start else 0.0
        self._style.content = (
            "<style>.u-over{pointer-events:none}.u-over::after{content:'';position:absolute;"
            f"top:0;bottom:0;left:{share:.2%};border-left:1px solid #fffc}}</style>"
        )
