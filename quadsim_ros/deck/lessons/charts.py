"""The plots of one exhibit, with a line at the player's time."""

import math
from collections.abc import Sequence

import numpy as np
import viser

from quadsim_ros.analysis.verification.exhibit import Chart
from quadsim_ros.deck import palette
from quadsim_ros.deck.plots import Cursor, Curve, Plot, PlotSets

_MOST_POINTS = 1500
_THEORY = len(palette.CURVES) - 1  # grey


class Charts:
    """The plots in the lessons' side panel."""

    def __init__(self, gui: viser.GuiApi, panel: viser.GuiTabHandle) -> None:
        self._sets = PlotSets(gui, panel, height=120)
        self._span = (0.0, 0.0)
        with panel:
            self._cursor = Cursor(gui)

    def show(self, charts: Sequence[Chart]) -> None:
        """Draw these charts in place of the last. They must share one span of time."""
        plots = self._sets.choose([(chart.title, _curves(chart)) for chart in charts])
        for plot, chart in zip(plots, charts, strict=True):
            _draw(plot, chart)
        self._span = (charts[0].time[0], charts[0].time[-1])

    def point_at(self, time: float) -> None:
        """Move the cursor to a time in s."""
        self._cursor.show(max(time, self._span[0]), *self._span)


def _curves(chart: Chart) -> list[Curve]:
    curves = [Curve(name, index) for index, name in enumerate(chart.measured)]
    curves += [Curve("", index, dashed=True) for index in range(len(chart.commanded))]
    return curves + [Curve(name, _THEORY, dashed=True) for name in chart.theory]


def _draw(plot: Plot, chart: Chart) -> None:
    columns = [*chart.measured.values(), *chart.commanded, *chart.theory.values()]
    values = np.column_stack([np.broadcast_to(column, chart.time.shape) for column in columns])
    last = len(chart.time) - 1
    rows = [*range(0, last, math.ceil(last / _MOST_POINTS)), last]
    plot.show(chart.time[rows], values[rows])
