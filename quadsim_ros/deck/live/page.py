"""The live deck: its panels, and the choice of a vehicle."""

import functools
import itertools
from collections.abc import Mapping
from pathlib import Path

import viser

from quadsim_ros.deck import readouts
from quadsim_ros.deck.live.cloud import CloudView
from quadsim_ros.deck.live.conditions import ConditionsPanel
from quadsim_ros.deck.live.context import PanelContext
from quadsim_ros.deck.live.editor import EditorPanel
from quadsim_ros.deck.live.flying import FlyingPanel
from quadsim_ros.deck.live.instruments import Instruments
from quadsim_ros.deck.live.status import status_html, warnings_of, with_the_stacks_end
from quadsim_ros.deck.live.tracker import Tracker
from quadsim_ros.deck.live.vehicle_state import Remote
from quadsim_ros.deck.scene_view import SceneView
from quadsim_ros.deck.server import Server, on_server_thread
from quadsim_ros.events import ERROR

FRAME_PERIOD = 1 / 30  # s of wall time
_SLOWER = 5  # frames for each update of text, plots and trails
_ROOT = "/"  # names the vehicle that has no namespace
_NO_FAILURE = ("", "completed", "interrupted")
_OTHERS_SHOWN = 5  # failures of the vehicles that are not selected


class LivePage:
    """The page of a running stack. `folder` takes the vehicle files that the editor applies."""

    def __init__(self, server: Server, folder: Path) -> None:
        self._server, gui = server, server.gui
        context = self._context = PanelContext(server)
        self._scene_view, self._frames = SceneView(server), itertools.count()
        self._trackers: dict[str, Tracker] = {}
        self._choice = gui.add_dropdown("Selected", [""], visible=False)
        context.when(self._choice.on_update, lambda _, name: self._select(name.strip(_ROOT)))
        self._status = gui.add_html("")
        self._again = gui.add_button("Reset and fly again", icon=viser.Icon.RESTORE, visible=False)
        self._instruments, tabs = Instruments(context), gui.add_tab_group()
        self._warnings = gui.add_html("")
        with tabs.add_tab("Fly"):
            flying = FlyingPanel(context)
        context.when(self._again.on_click, flying.reset)
        with tabs.add_tab("Conditions"):
            conditions = ConditionsPanel(context)
        with tabs.add_tab("Vehicle"):
            editor = EditorPanel(context, folder)
        with tabs.add_tab("View"):
            self._scene_view.add_controls()
            self._cloud = CloudView(server)
            self._scene_view.add_panel_switches(self._instruments.panels)
        self._panels = flying, conditions, editor, self._instruments.power, self._instruments.plots

    def refresh(self, remotes: Mapping[str, Remote], whole: bool = False) -> None:
        """Draw one frame of all vehicles, by namespace. `whole` also updates the slow parts."""
        on_server_thread(self._server, lambda: self._draw(remotes, whole))

    def _draw(self, remotes: Mapping[str, Remote], whole: bool) -> None:
        self._sync_views(remotes)
        selected = self._scene_view.selected
        self._context.remote = None if selected is None else remotes[selected]
        self._context.actions.run()
        watched, is_open = bool(self._server.get_clients()), self._server.is_open()
        shows_camera = is_open and self._instruments.panels["Camera"].visible
        for name, remote in remotes.items():
            remote.keep_open(is_open)
            own = name == selected
            remote.watch(own, own and shows_camera, own and is_open and self._cloud.is_wanted)
        self._instruments.plots.sample()
        frame = next(self._frames)
        slow = whole or frame % _SLOWER == 0
        if not (watched or slow):  # with nobody there, just enough to keep the trails
            return
        with self._server.atomic():
            for name, tracker in self._trackers.items():
                tracker.follow(remotes[name].state, with_trail=slow)
            self._scene_view.centre()
            self._cloud.refresh(state := self._context.state)
            if world := state.world:
                self._scene_view.obstacles.show(world, max(state.stamp, world.since))
        if frame % 2:
            self._instruments.camera.refresh()
        if slow:
            self._show_status(remotes)
            for panel in self._panels:
                panel.refresh()

    def _show_status(self, remotes: Mapping[str, Remote]) -> None:
        state = with_the_stacks_end(self._context.state, [r.state for r in remotes.values()])
        self._status.content = status_html(state, f"time, at {state.real_time_factor:.1f}x")
        needs_reset = bool(state.ended_as) or state.outcome in ("crashed", "failsafe")
        self._again.visible = needs_reset and not state.has_stack_ended
        others = [
            (ERROR, f"{name or _ROOT}: {remote.state.outcome}")
            for name, remote in remotes.items()
            if remote is not self._context.remote and remote.state.outcome not in _NO_FAILURE
        ]
        self._warnings.content = readouts.banner(warnings_of(state) + others[:_OTHERS_SHOWN])

    def _sync_views(self, remotes: Mapping[str, Remote]) -> None:
        for name in self._trackers.keys() - remotes.keys():
            del self._trackers[name]
            self._scene_view.remove(name)
        for name, remote in remotes.items():
            vehicle, tracker = remote.state.drawn_vehicle, self._trackers.get(name)
            if vehicle and not (tracker and tracker.view.vehicle is vehicle):
                view = self._scene_view.put(name, vehicle)
                select = functools.partial(self._select, name)
                view.on_click(functools.partial(self._context.actions.later, select))
                self._trackers[name] = Tracker(view)
        if (selected := self._scene_view.selected) is not None:
            names = [name or _ROOT for name in remotes if name in self._trackers]
            if list(self._choice.options) != names:
                self._choice.options, self._choice.value = names, selected or _ROOT
                self._choice.visible = len(names) > 1

    def _select(self, name: str) -> None:
        if name in self._trackers:
            self._scene_view.select(name)
            self._choice.value = name or _ROOT
