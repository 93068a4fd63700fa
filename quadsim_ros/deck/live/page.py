"""The live deck: its panels, and the choice of a vehicle."""

import functools
import itertools
from collections.abc import Mapping
from pathlib import Path

import viser

from quadsim_ros.deck import readouts
from quadsim_ros.deck.live.conditions import ConditionsPanel
from quadsim_ros.deck.live.craft_state import Remote
from quadsim_ros.deck.live.desk import Desk
from quadsim_ros.deck.live.editor import EditorPanel
from quadsim_ros.deck.live.flying import FlyingPanel
from quadsim_ros.deck.live.instruments import Instruments
from quadsim_ros.deck.live.status import status_html, warnings_of
from quadsim_ros.deck.live.tracker import Tracker
from quadsim_ros.deck.server import on_server_thread
from quadsim_ros.deck.stage import Stage

FRAME_PERIOD = 1 / 30  # s of wall time
_SLOWER = 5  # frames for each update of text, plots and trails


class LivePage:
    def __init__(self, server: viser.ViserServer, folder: Path) -> None:
        self._server, gui = server, server.gui
        desk = self._desk = Desk(server)
        self._stage, self._frames = Stage(server), itertools.count()
        self._trackers: dict[str, Tracker] = {}
        self._choice = gui.add_dropdown("Selected", [""], visible=False)
        desk.when(self._choice.on_update, lambda _, name: self._select(name))
        self._status = gui.add_html("")
        self._instruments, tabs = Instruments(desk), gui.add_tab_group()
        self._warnings = gui.add_html("")
        with tabs.add_tab("Fly"):
            flying = FlyingPanel(desk)
        with tabs.add_tab("Conditions"):
            conditions = ConditionsPanel(desk)
        with tabs.add_tab("Vehicle"):
            editor = EditorPanel(desk, folder)
        with tabs.add_tab("View"):
            self._stage.add_controls()
            self._stage.add_panel_switches(self._instruments.panels)
        self._panels = (
            flying,
            conditions,
            editor,
            self._instruments.power,
            self._instruments.plots,
        )

    def refresh(self, remotes: Mapping[str, Remote], whole: bool = False) -> None:
        """One frame. `remotes` holds every vehicle, by its namespace."""
        on_server_thread(self._server, lambda: self._draw(remotes, whole))

    def _draw(self, remotes: Mapping[str, Remote], whole: bool) -> None:
        self._cast(remotes)
        selected = self._stage.selected
        self._desk.remote = None if selected is None else remotes[selected]
        self._desk.run_actions()
        watched = bool(self._server.get_clients())
        for name, remote in remotes.items():
            details = watched and name == selected
            remote.watch(details, details and self._instruments.panels["Camera"].visible)
        frame = next(self._frames)
        slow = whole or frame % _SLOWER == 0
        if not (watched or slow):  # with nobody there, just enough to keep the trails
            return
        with self._server.atomic():
            for name, tracker in self._trackers.items():
                tracker.follow(remotes[name].state, with_trail=slow)
            self._stage.centre()
        self._instruments.plots.sample()
        if frame % 2:
            self._instruments.camera.refresh()
        if slow:
            self._status.content = status_html(self._desk.state)
            self._warnings.content = readouts.banner(warnings_of(self._desk.state))
            for panel in self._panels:
                panel.refresh()

    def _cast(self, remotes: Mapping[str, Remote]) -> None:
        for name in self._trackers.keys() - remotes.keys():
            del self._trackers[name]
            self._stage.remove(name)
        for name, remote in remotes.items():
            vehicle, tracker = remote.state.vehicle, self._trackers.get(name)
            if vehicle and not (tracker and tracker.craft.vehicle is vehicle):
                craft = self._stage.put(name, vehicle)
                craft.on_click(
                    functools.partial(self._desk.later, functools.partial(self._select, name))
                )
                self._trackers[name] = Tracker(craft)
        if (selected := self._stage.selected) is not None:
            if world := remotes[selected].state.world:
                self._stage.set_world(world)
            if list(self._choice.options) != (
                names := [name for name in remotes if name in self._trackers]
            ):
                self._choice.options, self._choice.value = names, selected
                self._choice.visible = len(names) > 1

    def _select(self, name: str) -> None:
        if name in self._trackers:
            self._stage.select(name)
            self._choice.value = name
