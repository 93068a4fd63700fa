"""The lessons' page: choose a scenario, tune it, and watch the flights that were checked."""

import numpy as np
import viser

from quadsim_ros.analysis.verification import SCENARIOS
from quadsim_ros.analysis.verification.exhibit import Exhibit
from quadsim_ros.analysis.verification.recording import Recording
from quadsim_ros.analysis.verification.scenario import Outcome
from quadsim_ros.deck import readouts
from quadsim_ros.deck.lessons import sheets
from quadsim_ros.deck.lessons.charts import Charts
from quadsim_ros.deck.lessons.sliders import Sliders, describe
from quadsim_ros.deck.lessons.texts import TEXTS
from quadsim_ros.deck.player import Player
from quadsim_ros.deck.server import Server, on_server_thread
from quadsim_ros.deck.tracks import Track, Tracks
from quadsim_ros.errors import InputError
from quadsim_ros.events import WARNING

_TITLES = {f"{n}. {name[0].upper()}{name[1:]}": name for n, name in enumerate(SCENARIOS, 1)}
_PLAYING_TIME = 6.0  # s of wall time that a flight should take, roughly
_APART = np.array([0.0, -0.45, 0.0])  # m between vehicles that would be drawn inside each other
_KEY = "Against time in s. Dashed in colour: commands. In grey: theory."


class LessonsPage:
    """The page of all lessons. Each keeps its own tuning, as their defaults differ."""

    def __init__(self, server: Server) -> None:
        self._server = server
        self._outcomes: dict[str, Outcome] = {}
        self._name, self._moved = "", False
        on_server_thread(server, self._build)
        self.refresh()

    def refresh(self) -> None:
        """Fly the lesson if it or its tuning has changed. Call it once a frame.

        A drag then flies only its latest values. It flies on the caller's thread, which leaves the
        server's free to answer the page.
        """
        if (name := _TITLES[self._lesson.value]) != self._name:
            if name not in self._outcomes:
                self._outcomes[name] = SCENARIOS[name].run()
            on_server_thread(self._server, lambda: self._open(name))
        elif self._moved:
            self._moved = False
            self._retune()

    def _retune(self) -> None:
        try:
            if (tuning := self._sliders.read()) != self._outcome.tuning:
                self._outcomes[self._name] = SCENARIOS[self._name].run(tuning)
        except InputError as error:
            kept = f"Nothing has changed: this is still {describe(self._outcome.tuning)}."
            refusal = readouts.alerts([(WARNING, f"{error} {kept}")])
            on_server_thread(self._server, lambda: setattr(self._refusal, "content", refusal))
        else:
            flight = self._flight.options.index(self._flight.value)
            on_server_thread(self._server, lambda: self._show_outcome(flight))

    @property
    def _outcome(self) -> Outcome:
        return self._outcomes[self._name]

    def _build(self) -> None:
        self.player = Player(self._server, width=606)
        self._add_lesson_panel(self._server.gui)
        self._add_plots_panel(self._server.gui)

    def _add_lesson_panel(self, gui: viser.GuiApi) -> None:
        gui.main_panel.set_width(380)
        self._lesson = gui.add_dropdown("Lesson", list(_TITLES))
        paging = gui.add_button_group("Go to", ("Previous", "Next"))
        self._explanation = gui.add_html("")
        gui.add_divider()
        self._sliders = Sliders(gui)
        restore = gui.add_button("Restore the defaults", icon=viser.Icon.RESTORE, color="gray")
        self._refusal = gui.add_html("")
        gui.add_divider()
        self._checks = gui.add_html("")
        when = self.player.when
        when(paging.on_click, lambda button: self._change_lesson(1 if button == "Next" else -1))
        when(restore.on_click, lambda _: self._restore())
        for slider in self._sliders.handles:
            when(self._server.boxes.on_input(slider), lambda _: setattr(self, "_moved", True))

    def _add_plots_panel(self, gui: viser.GuiApi) -> None:
        panel = gui.add_panel()
        with (plots := panel.add_tab("Plots", viser.Icon.CHART_LINE)):
            self._flight = gui.add_dropdown("Flight", [""])
            gui.add_html(readouts.remark(_KEY))
        with panel.add_tab("View", viser.Icon.EYE):
            self.player.scene_view.add_controls()
        panel.dock_left()  # floating, it would cover the time line of a low window
        panel.set_width(350)
        self._charts = Charts(gui, plots)
        self.player.on_time(self._charts.point_at)
        self.player.when(self._flight.on_update, lambda _: self._play_flight())

    def _change_lesson(self, pages: int) -> None:
        titles = list(_TITLES)
        self._lesson.value = titles[(titles.index(self._lesson.value) + pages) % len(titles)]

    def _open(self, name: str) -> None:
        self._name, self._moved = name, False
        self._explanation.content = sheets.explanation(TEXTS[self._name])
        self._sliders.show(self._outcome.tuning)
        self._show_outcome(0)

    def _restore(self) -> None:
        self._sliders.show(SCENARIOS[self._name].defaults)
        self._moved = True

    def _show_outcome(self, flight: int) -> None:
        names = [exhibit.name for exhibit in self._outcome.exhibits]
        self._flight.options, self._flight.value = names, names[flight]
        self._flight.disabled = len(names) == 1
        self._refusal.content = ""
        self._checks.content = sheets.check_list(self._outcome.checks)
        self._play_flight()

    def _play_flight(self) -> None:
        exhibits = {exhibit.name: exhibit for exhibit in self._outcome.exhibits}
        exhibit = exhibits.get(self._flight.value, self._outcome.exhibits[0])
        tracks = _tracks_of(exhibit)
        with self._server.atomic():
            self._charts.show(exhibit.charts)
        self.player.load(tracks)
        self.player.select(next(iter(tracks.by_name)))
        self.player.set_speed(tracks.end / _PLAYING_TIME)
        self.player.play()


def _tracks_of(exhibit: Exhibit) -> Tracks:
    """The tracks of an exhibit's flights, for as long as its plots last."""

    def track(name: str, flight: Recording, place: int) -> Track:
        rows = flight.time <= exhibit.charts[0].time[-1]
        motion = (flight.time, flight.position, flight.orientation, flight.rotor_speeds)
        time, position, orientation, speeds = (column[rows] for column in motion)
        return Track(name, flight.vehicle, time, position + place * _APART, orientation, speeds)

    flights = {exhibit.name: exhibit.flight, **exhibit.beside}
    return Tracks([track(name, flights[name], place) for place, name in enumerate(flights)])
