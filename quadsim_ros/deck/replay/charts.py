"""A replay's plots. They show one page of time, and turn it when the cursor runs off."""

from dataclasses import dataclass

import numpy as np
import viser

from quadsim_ros.deck.player import Player
from quadsim_ros.deck.plots import XYZ, XYZ_DASHED, Cursor, Curve, Plot, PlotSets
from quadsim_ros.deck.replay.loading import Replayed
from quadsim_ros.deck.tracks import Track
from quadsim_ros.kernel import Floats

_SPANS = {"2 s": 2.0, "10 s": 10.0, "1 min": 60.0, "all": np.inf}
_WHOLE_UP_TO = 180.0  # s
_POINTS = 600


@dataclass(frozen=True)
class _Chart:
    title: str
    curves: list[Curve]
    series: list[tuple[Floats, Floats]]  # stamps, and a column for each curve


def _charts(replayed: Replayed) -> list[_Chart]:
    recording, motion = replayed.recording, replayed.motion
    position = _Chart("Position, m", XYZ, [(motion.time, motion.position)])
    if setpoints := recording.setpoints:
        series = [*position.series, (setpoints.time, setpoints.position)]
        position = _Chart("Position, m (setpoint dashed)", XYZ + XYZ_DASHED, series)
    speed = np.linalg.norm(motion.velocity, axis=1, keepdims=True)
    charts = [position, _Chart("Speed, m/s", [Curve("")], [(motion.time, speed)])]
    if telemetry := recording.telemetry:
        charts.append(_per_rotor("Thrust, N", telemetry.time, telemetry.thrust_n))
    elif speeds := recording.rotor_speeds:
        charts.append(_per_rotor("Rotor speed, rad/s", speeds.time, speeds.values))
    if (battery := recording.battery) and battery.voltage.any():
        charts.append(_Chart("Battery, V", [Curve("")], [(battery.time, battery.voltage[:, None])]))
    return charts


def _per_rotor(title: str, time: Floats, values: Floats) -> _Chart:
    return _Chart(title, [Curve("", index) for index in range(values.shape[1])], [(time, values)])


def resampled(time: Floats, values: Floats, grid: Floats) -> Floats:
    """Values for an even grid of even length. Where they are denser than it, no peak is lost."""
    first, end = np.searchsorted(time, (grid[0], grid[-1]))
    near = slice(max(first - 1, 0), end + 1)
    time, values = time[near], np.nan_to_num(values[near])
    drawn = np.column_stack([np.interp(grid, time, column) for column in values.T])
    if len(time) > len(grid):
        starts = np.minimum(np.searchsorted(time, grid[::2]), len(time) - 1)
        low, high = np.minimum.reduceat(values, starts), np.maximum.reduceat(values, starts)
        rising = drawn[1::2] >= drawn[::2]
        drawn[::2], drawn[1::2] = np.where(rising, low, high), np.where(rising, high, low)
    return drawn


def held_while_away(tracks: list[Track], times: Floats) -> Floats:
    """The times, with those between two tracks at the earlier one's end: a plot has no gaps."""
    starts, ends = np.array([track.time[[0, -1]] for track in tracks]).T
    latest = np.maximum(np.searchsorted(starts, times, side="right") - 1, 0)
    held: Floats = np.minimum(times, ends[latest])
    return held


class Charts:
    """The replay's tab of plots, with the buttons that choose their span."""

    def __init__(self, gui: viser.GuiApi, player: Player, tab: viser.GuiTabHandle) -> None:
        self._player, self._sets = player, PlotSets(gui, tab, height=100)
        self._cursor = Cursor(gui)
        self._plots: list[tuple[Plot, _Chart]] = []
        self._replayed: Replayed | None = None
        self._page: tuple[float, float] | None = None
        short = player.tracks.end - player.tracks.start <= _WHOLE_UP_TO
        self._span = "all" if short else "1 min"
        with tab:
            player.when(gui.add_button_group("Span", list(_SPANS)).on_click, self._set_span)

    def show(self, replayed: Replayed, time: float) -> None:
        """Show that vehicle's plots for the span that holds `time`, with the cursor there."""
        if replayed is not self._replayed:
            self._build(replayed)
        tracks = self._player.tracks
        span = max(min(_SPANS[self._span], tracks.end - tracks.start), 1e-3)
        start = min(tracks.start + (time - tracks.start) // span * span, tracks.end - span)
        if (page := (start, start + span)) != self._page:
            self._page, grid = page, np.linspace(*page, _POINTS)
            stamps = held_while_away(replayed.tracks, grid) + replayed.origin
            for plot, chart in self._plots:
                parts = [resampled(*series, stamps) for series in chart.series]
                plot.show(grid, np.hstack(parts))
        self._cursor.show(time, *page)

    def _build(self, replayed: Replayed) -> None:
        self._replayed, self._page = replayed, None
        charts = _charts(replayed)
        plots = self._sets.choose([(chart.title, chart.curves) for chart in charts])
        self._plots = list(zip(plots, charts, strict=True))

    def _set_span(self, span: str) -> None:
        self._span = span
        self._player.seek(self._player.time)
