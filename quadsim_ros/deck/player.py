"""The player of replays and lessons: tracks in the 3D view, and the controls of its time."""

import time as wall
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import viser

from quadsim_ros.bags.recording import SAME_INSTANT
from quadsim_ros.bags.worlds import world_at
from quadsim_ros.deck import transport
from quadsim_ros.deck.boxes import UNLIMITED
from quadsim_ros.deck.scene_view import SceneView
from quadsim_ros.deck.scripts import script_html
from quadsim_ros.deck.server import ActionQueue, Server, on_server_thread
from quadsim_ros.deck.tracks import Track, Tracks, row_at
from quadsim_ros.deck.vehicle_view import VehicleView
from quadsim_ros.events import Event
from quadsim_ros.kernel import Floats
from quadsim_ros.stack.signals import StopRequest

SPEEDS = (0.01, 0.02, 0.05, 0.1, 0.25, 0.5, 1.0, 2.0, 5.0, 10.0, 30.0, 100.0)
_FRAME_PERIOD, _DETAIL_PERIOD = 1 / 30, 1 / 8  # s of wall time; details are text and trails
_TRAIL_SPAN, _TRAIL_POINTS = 60.0, 600  # s
_MARKS = 250  # places on the time line


class Player:
    """Plays tracks in a scene view. Its actions and frames run on the server's thread."""

    def __init__(self, server: Server, width: int = 740) -> None:
        self.scene_view = SceneView(server)
        self.time, self.speed, self.playing = 0.0, 1.0, False
        self.tracks: Tracks
        self._server, self._actions = server, ActionQueue()
        self.when = self._actions.when
        self._listeners: list[Callable[[float], None]] = []
        self._plans: dict[str, Floats | None] = {}
        self._stale, self._details_due = False, 0.0
        self._scrubbed: float | None = None
        self._add_controls(width)
        self._add_keys()

    @property
    def selected(self) -> str:
        """The name of the vehicle that the camera follows; empty if there is none."""
        return self.scene_view.selected or ""

    def load(self, tracks: Tracks) -> None:
        """Show these tracks, from their start. Playing and the speed stay as they are."""
        self.tracks = tracks
        for name in self.scene_view.views.keys() - tracks.by_name.keys():
            self.scene_view.remove(name)
        self._slider.min, self._slider.max = tracks.start, max(tracks.end, tracks.start + 1e-4)
        self.seek(tracks.start)
        self.select(self.selected or next(iter(tracks.by_name)))

    def select(self, name: str) -> None:
        """Follow this vehicle, and step by its samples."""
        self._view_of(self.tracks.track_at(name, self.time))
        self.scene_view.select(name)
        self._ticks, self._stale = self.tracks.ticks(name), True

    def seek(self, time: float) -> None:
        """Go to a time in s, or to the nearer end of the tracks."""
        self.time, self._stale = min(max(time, self.tracks.start), self.tracks.end), True

    def play(self, playing: bool = True) -> None:
        """Play or pause. At the end, playing starts again from the start."""
        if playing and self.time >= self.tracks.end:
            self.seek(self.tracks.start)
        self.playing, self._stale = playing, True

    def stop_at(self, time: float) -> None:
        """Pause, and go to a time in s."""
        self.play(False)
        self.seek(time)

    def step(self, ticks: int) -> None:
        """Pause, and move by this many of the selected vehicle's samples; back if negative."""
        self.stop_at(self._tick(row_at(self._ticks, self.time) + ticks))

    def tick_before(self, time: float) -> float:
        """The time of the selected vehicle's sample before the one shown at `time`."""
        return self._tick(row_at(self._ticks, time) - 1)

    def tick_from(self, time: float) -> float:
        """The time of the selected vehicle's first sample at or after `time`."""
        return self._tick(int(np.searchsorted(self._ticks, time - SAME_INSTANT)))

    def mark(self, events: Sequence[Event]) -> None:
        """Show on the time line when these happen."""
        start, span = self.tracks.start, max(self.tracks.end - self.tracks.start, SAME_INSTANT)
        worst_last = sorted(events, key=lambda event: event.level)
        levels = {round((e.time - start) / span * _MARKS) / _MARKS: e.level for e in worst_last}
        self._marks.content = transport.marks(levels)

    def set_speed(self, speed: float) -> None:
        """Play at the one of SPEEDS that is nearest to this multiple of real time."""
        self.speed, self._stale = min(SPEEDS, key=lambda each: abs(np.log(each / speed))), True

    def on_time(self, listener: Callable[[float], None]) -> None:
        """Have `listener` called with the time: after any change, and 8 times a second in play."""
        self._listeners.append(listener)

    def serve(self, stop: StopRequest, each_frame: Callable[[], None] = lambda: None) -> None:
        """Draw frames until a signal. Load tracks first. Time passes only while a page is open."""
        stop.defer()
        last = wall.monotonic()
        while stop.signal is None:
            now = wall.monotonic()
            self.advance(now - last if self._server.get_clients() else 0.0)
            each_frame()
            last = now
            wall.sleep(max(now + _FRAME_PERIOD - wall.monotonic(), 0.002))
        self._server.stop()

    def advance(self, elapsed: float) -> None:
        """Draw one frame, `elapsed` seconds of wall time after the last."""
        on_server_thread(self._server, lambda: self._advance(elapsed))

    def _advance(self, elapsed: float) -> None:
        moving = self.playing and elapsed > 0
        if moving:
            self.time = min(self.time + elapsed * self.speed, self.tracks.end)
            if self.time == self.tracks.end:
                self.play(False)
        self._actions.run()
        if moving or self._stale:
            self._details_due -= elapsed
            details, self._stale = self._stale or self._details_due <= 0, False
            self._show(details)

    def _show(self, details: bool) -> None:
        with self._server.atomic():
            for name in self.tracks.by_name:
                track = self.tracks.track_at(name, self.time)
                self._show_vehicle(track, details)
                if name == self.selected:
                    # At the tick shown, or a vehicle would slide about on what carries it.
                    tick = self._tick(row_at(self._ticks, self.time))
                    self.scene_view.obstacles.show(world_at(track.worlds, tick), tick)
            self.scene_view.centre()
        if details:
            self._details_due = _DETAIL_PERIOD
            self._show_controls()
            for listener in self._listeners:
                listener(self.time)

    def _show_vehicle(self, track: Track, details: bool) -> None:
        exists = track.exists_at(self.time)
        if exists or track.name == self.selected:  # the camera waits where it comes or went
            view = self._view_of(track)
            view.show(track.pose(self.time))
            if details or (exists and not view.visible):
                self._show_paths(view, track)
        if track.name in self.scene_view.views:
            self.scene_view.views[track.name].visible = exists

    def _view_of(self, track: Track) -> VehicleView:
        view = self.scene_view.views.get(track.name)
        if view is None or view.vehicle is not track.vehicle:
            view = self.scene_view.put(track.name, track.vehicle)
            view.on_click(lambda: self._actions.later(lambda: self.select(track.name)))
            self._plans[track.name] = None
        return view

    def _show_paths(self, view: VehicleView, track: Track) -> None:
        if (plan := track.plan(self.time)) is not self._plans[track.name]:
            self._plans[track.name] = plan
            view.show_plan(np.zeros((0, 3)) if plan is None else plan)
        view.show_trail(track.trail(self.time - _TRAIL_SPAN, self.time, _TRAIL_POINTS))

    def _show_controls(self) -> None:
        shown = self._tick(row_at(self._ticks, self.time))
        if self.time != self._scrubbed:  # or the update would move a slider being dragged
            self._slider.value, self._scrubbed = round(self.time, 4), None
        self._clock.content = transport.clock(shown, self.tracks.end, self.playing, self.speed)

    def _scrub(self, time: float) -> None:
        self._scrubbed = time
        self.stop_at(time)

    def _tick(self, row: int) -> float:
        return float(self._ticks[min(max(row, 0), len(self._ticks) - 1)])

    def _jump(self, direction: int) -> None:
        self.seek(self.time + direction * self.speed)  # as far as a second of playing

    def _shift_speed(self, notches: int) -> None:
        self.set_speed(SPEEDS[min(max(SPEEDS.index(self.speed) + notches, 0), len(SPEEDS) - 1)])

    def _moves(self) -> dict[str, tuple[Any, Callable[[], None]]]:
        """Each button's key and action."""
        return {
            "Start": ("home", lambda: self.seek(self.tracks.start)),
            "Step back": ("arrowleft", lambda: self.step(-1)),
            "Play / pause": ("space", lambda: self.play(not self.playing)),
            "Step": ("arrowright", lambda: self.step(1)),
            "End": ("end", lambda: self.stop_at(self.tracks.end)),
            "Slower": ("arrowdown", lambda: self._shift_speed(-1)),
            "Faster": ("arrowup", lambda: self._shift_speed(1)),
        }

    def _add_controls(self, width: int) -> None:
        gui, moves = self._server.gui, self._moves()
        self.panel = gui.add_panel()
        with self.panel.add_tab("Player", viser.Icon.PLAYER_PLAY):
            self._clock, self._marks = gui.add_html(""), gui.add_html("")
            gui.add_html(transport.STYLE)
            self._slider = gui.add_slider("Time, s", 0.0, 1.0, 1e-4, 0.0, marks=())
            buttons = gui.add_button_group("Controls", list(moves))
        self.panel.float(x=10, y=-10, width=width)
        self.when(self._server.boxes.on_input(self._slider, UNLIMITED), self._scrub)
        self.when(buttons.on_click, lambda name: moves[name][1]())

    def _add_keys(self) -> None:
        gui = self._server.gui

        def bind(name: str, key: Any, action: Callable[[], None], modifier: Any = None) -> None:
            command = gui.add_command(name, hotkey=key, modifier=modifier)
            self.when(command.on_trigger, lambda _: action())

        for name, (key, action) in self._moves().items():
            bind(name, key, action)
        bind("Jump back", "arrowleft", lambda: self._jump(-1), "shift")
        bind("Jump ahead", "arrowright", lambda: self._jump(1), "shift")
        gui.add_html(script_html("keys.js"))
