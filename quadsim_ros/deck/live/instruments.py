"""The panels beside the view: camera, rotors and battery, and plots."""

import math
from collections import deque
from typing import Any

import numpy as np
import viser

from quadsim_ros.camera.mount import VIEWS
from quadsim_ros.deck import palette, readouts
from quadsim_ros.deck.live.context import PanelContext
from quadsim_ros.deck.live.vehicle_state import Remote
from quadsim_ros.deck.plots import XYZ, XYZ_DASHED, Curve, Plot, PlotSets
from quadsim_ros.kernel import numba_version

_WINDOW, _SPACING = 20.0, 0.04  # s of the plots
_NO_PICTURE = "No picture yet." if numba_version() else "The camera needs Numba."
_NO_CAMERA = "This vehicle has no camera."
_OLD_PICTURE = "The picture follows when time runs."
_NO_READING = "No reading yet; one comes when time runs."
_CAMERA_PANEL = "div:has(>div>[data-camera])"


class CameraPanel:
    """The onboard camera's picture, and the buttons that choose its view."""

    def __init__(self, context: PanelContext) -> None:
        self._context, self._shown = context, context.state.image
        self._views = context.gui.add_button_group("View", list(VIEWS))
        context.when(self._views.on_click, self._turn)
        blank = np.zeros((3, 4, 3), np.uint8)
        self._picture = context.gui.add_image(blank, format="jpeg", jpeg_quality=80)
        self._remark = context.gui.add_html("")

    def refresh(self) -> None:
        """Show the newest picture, at most 640 pixels wide, or say why there is none."""
        state = self._context.state
        image, view = state.image, state.setting("simulator.camera.view", "")
        stands = state.simulator_state == "paused" or state.ended_as
        is_old = stands and state.image_stamp < state.setting("view_since_ns", 0)
        remark = _NO_PICTURE if image is None else _OLD_PICTURE if is_old else ""
        self._views.visible = state.has_camera
        if not state.has_camera:
            image, remark = None, _NO_CAMERA
        self._views.label = f"View: {view}"
        self._remark.content = _camera_style(view) + (remark and readouts.remark(remark))
        self._picture.visible = image is not None
        if image is not None and image is not self._shown:
            self._shown, stride = image, math.ceil(image.shape[1] / 640)
            self._picture.image = image[::stride, ::stride]

    def _turn(self, remote: Remote, view: str) -> None:
        remote.set_parameters({"camera.view": view}, self._context.refusals("Camera"))


def _camera_style(view: str) -> str:
    """Fills the button of the active view, and keeps a tall picture off the panel below."""
    place = list(VIEWS).index(view) + 1 if view in VIEWS else 0
    return (
        f"<style data-camera>{_CAMERA_PANEL} .mantine-Button-root:nth-child({place})"
        f"{{background:{palette.CURVES[0]};color:#000}}"
        f"{_CAMERA_PANEL} img{{max-height:max(100vh - 460px,120px);margin:auto}}</style>"
    )


class PowerPanel:
    """The table of rotors, and the battery's gauge."""

    def __init__(self, context: PanelContext) -> None:
        self._context, self._html = context, context.gui.add_html("")

    def refresh(self) -> None:
        """Show the newest readings."""
        state = self._context.state
        gauge = readouts.battery_gauge(state.battery, state.low_charge) if state.battery else ""
        table = readouts.rotor_table(state.rotors) if state.rotors else readouts.remark(_NO_READING)
        self._html.content = table + gauge


class PlotsPanel:
    """Plots of the last 20 s of position and thrust."""

    def __init__(self, context: PanelContext, tab: viser.GuiTabHandle) -> None:
        self._context, gui = context, context.gui
        self._rows: deque[list[float]] = deque()
        self._of: tuple[Any, ...] = ()
        self._position = Plot(gui, "Position, m (setpoint dashed)", XYZ + XYZ_DASHED, height=95)
        self._sets, self._thrusts = PlotSets(gui, tab, height=95), list[Plot]()

    def sample(self) -> None:
        """Add the newest state to the history, which a reset or another vehicle clears."""
        state = self._context.state
        if not (pose := state.pose):
            return
        flight = self._context.remote, state.setting("epoch_ns"), len(state.rotors)
        if flight != self._of:
            self._of = flight
            self._rows.clear()
            curves = [Curve("", index) for index in range(len(state.rotors))]
            self._thrusts = self._sets.choose([("Thrust, N", curves)] if curves else [])
        if self._rows and pose.time - self._rows[-1][0] < _SPACING:
            return
        wanted = state.setpoint[0] if state.setpoint else pose.position
        self._rows.append([pose.time, *pose.position, *wanted, *(r.thrust_n for r in state.rotors)])
        while self._rows[0][0] < pose.time - _WINDOW:
            self._rows.popleft()

    def refresh(self) -> None:
        """Draw the history."""
        if self._rows:
            rows = np.array(self._rows)
            self._position.show(rows[:, 0], rows[:, 1:7])
            for plot in self._thrusts:
                plot.show(rows[:, 0], rows[:, 7:])


class Instruments:
    """The camera, power and plots panels, placed over the 3D view."""

    def __init__(self, context: PanelContext) -> None:
        self.panels = {name: context.gui.add_panel() for name in ("Camera", "Rotors", "Plots")}
        with self.panels["Camera"].add_tab("Camera", viser.Icon.CAMERA):
            self.camera = CameraPanel(context)
        with self.panels["Rotors"].add_tab("Rotors and battery", viser.Icon.PROPELLER):
            self.power = PowerPanel(context)
        with self.panels["Plots"].add_tab("Plots", viser.Icon.CHART_LINE) as tab:
            self.plots = PlotsPanel(context, tab)
        camera, rotors, plots = self.panels.values()
        # The top left corner stays free for refusals.
        camera.float(x=-10, y=10, width=310)
        rotors.float(x=-10, y=-10, width=310)
        plots.float(x=10, y=-10, width=340)
