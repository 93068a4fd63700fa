"""The replay's page: the player, with the live deck's instruments around it."""

from collections.abc import Sequence

import viser

from quadsim_ros.deck import palette, readouts
from quadsim_ros.deck.live.status import status_html, warnings_of
from quadsim_ros.deck.live.vehicle_state import VehicleState
from quadsim_ros.deck.player import Player
from quadsim_ros.deck.replay.charts import Charts
from quadsim_ros.deck.replay.event_list import EventList, events_of
from quadsim_ros.deck.replay.loading import Replayed
from quadsim_ros.deck.replay.moment import state_at
from quadsim_ros.deck.server import Server
from quadsim_ros.deck.tracks import Track, Tracks
from quadsim_ros.events import WARNING


class ReplayPage:
    """The page for the vehicles of one bag. Make it on the server's thread."""

    def __init__(self, server: Server, fleet: Sequence[Replayed]) -> None:
        gui, player = server.gui, Player(server)
        self.player, self._fleet = player, {each.name: each for each in fleet}
        self._shown: Replayed | None = None
        player.load(Tracks([track for each in fleet for track in each.tracks]))
        self._choice = gui.add_dropdown("Selected", list(self._fleet), visible=len(fleet) > 1)
        player.when(self._choice.on_update, player.select)
        self._status, self._notices = gui.add_html(""), gui.add_html("")
        tabs, self._warnings = gui.add_tab_group(), gui.add_html("")
        events, rotors = gui.add_panel(), gui.add_panel()
        with events.add_tab("Events", viser.Icon.LIST):
            self._events = EventList(gui, player)
        with rotors.add_tab("Rotors and battery", viser.Icon.PROPELLER):
            self._power = gui.add_html("")
        events.float(x=10, y=10, width=290)
        rotors.float(x=-10, y=10, width=290)
        self._charts = Charts(gui, player, tabs.add_tab("Plots"))
        with tabs.add_tab("View"):
            player.scene_view.add_controls()
            panels = {"Events": events, "Rotors": rotors, "Player": player.panel}
            player.scene_view.add_panel_switches(panels)
        player.on_time(self._show)

    def _show(self, time: float) -> None:
        replayed = self._fleet[self.player.selected]
        if replayed is not self._shown:
            self._select(replayed)
        track = self.player.tracks.track_at(replayed.name, time)
        state = state_at(replayed, track, time)
        if track.exists_at(time):
            self._status.content = status_html(state, "flight time")
            self._warnings.content = readouts.banner(warnings_of(state))
            self._power.content = _power_html(state)
        else:
            self._status.content = _absence_html(track, time, state.ended_as)
            self._warnings.content = self._power.content = ""
        self._events.show(time)
        self._charts.show(replayed, time)

    def _select(self, replayed: Replayed) -> None:
        self._shown, self._choice.value = replayed, replayed.name
        self._events.events = events_of(replayed)
        self.player.mark(self._events.events)
        notices = [*replayed.notices, *replayed.recording.notices]
        self._notices.content = readouts.alerts((WARNING, notice) for notice in notices)


def _absence_html(track: Track, time: float, outcome: str) -> str:
    if time < track.spawned_at:
        title, detail = "not spawned yet", f"it comes at {track.spawned_at:.3f} s"
    else:
        title, detail = "deleted", f"at {track.time[-1]:.3f} s" + f", {outcome}" * bool(outcome)
    return readouts.headline(title, palette.FAINT, detail, "nobody")


def _power_html(state: VehicleState) -> str:
    html = readouts.remark("The bag has no rotors/telemetry.")
    if state.rotors:
        html = readouts.rotor_table(state.rotors)
    if not state.battery:
        return html + readouts.remark("The bag has no battery_state.")
    return html + readouts.battery_gauge(state.battery, state.low_charge)
