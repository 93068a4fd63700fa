"""The 3D view: the world, its vehicles, and a camera that follows one or stays put."""

import functools
import itertools
import math
from collections.abc import Callable, Mapping

import numpy as np
import viser

from quadsim_ros.deck import palette
from quadsim_ros.deck.obstacle_view import ObstacleView
from quadsim_ros.deck.scripts import script_html
from quadsim_ros.deck.server import at_once
from quadsim_ros.deck.vehicle_view import LAYERS, VehicleView
from quadsim_ros.specs.vehicle import Vehicle

_VIEWPOINT = np.array([-7.2, -4.2, 2.9])  # in reaches of the vehicle: behind it, to the right
_OBSTACLES, _FOCUS = "/world/obstacles", "/world/focus"


class SceneView:
    """The 3D scene. To follow a vehicle it moves the world, so the viewer can orbit and zoom."""

    def __init__(self, server: viser.ViserServer) -> None:
        self.views: dict[str, VehicleView] = {}
        self.selected: str | None = None
        self._server, self._scene = server, server.scene
        self._following, self._framed = True, 0.0
        self._shown = dict.fromkeys(LAYERS, True)
        self._numbers = itertools.count()
        self._root = self._scene.add_frame("/world", show_axes=False)
        self._scene.add_frame(_OBSTACLES, show_axes=False)
        self.obstacles = ObstacleView(self._scene, _OBSTACLES)
        self._focus = self._scene.add_frame(_FOCUS, show_axes=False)
        self._rim = self._scene.add_frame(f"{_FOCUS}/rim", show_axes=False)
        server.gui.add_html(script_html("cutaway.js", FOCUS=_FOCUS, OBSTACLES=_OBSTACLES))
        server.initial_camera.look_at, server.initial_camera.fov = (0, 0, 0), math.radians(50)
        server.initial_camera.near, server.initial_camera.far = 0.05, 5000.0
        # Plain lights and a painted shadow keep it smooth on a laptop, or with no GPU at all.
        self._scene.configure_environment_map(None)
        self._scene.configure_default_lights(enabled=False)
        self._scene.add_light_ambient("/sky", intensity=1.3)
        self._scene.add_light_directional("/sun", intensity=2.4, position=(-2, -1, 4))
        sky = np.linspace(palette.ZENITH, palette.HORIZON, 64)[:, None].repeat(4, axis=1)
        self._scene.set_background_image(sky.astype(np.uint8), format="png")
        self._scene.add_grid(
            "/world/ground",
            infinite_grid=True,
            cell_size=0.5,
            section_size=5.0,
            cell_color=palette.GRID,
            section_color=palette.GRID_BOLD,
            plane_color=palette.GROUND,
            plane_opacity=1.0,
            fade_distance=70.0,
            fade_strength=2.0,
            shadow_opacity=0.0,
        )

    def add_controls(self) -> None:
        """Add the choice of camera and the layers' switches, to the folder or tab that is open."""
        hint = "Drag to orbit, scroll to zoom, right-drag to pan"
        camera = self._server.gui.add_dropdown("3D camera", ("follow", "free"), hint=hint)
        camera.on_update(at_once(lambda: self._follow(camera.value == "follow")))
        for layer in LAYERS:
            self._add_switch(layer, functools.partial(self._toggle, layer))
        self._add_switch("See through walls", functools.partial(setattr, self._focus, "visible"))

    def add_panel_switches(self, panels: Mapping[str, viser.PanelHandle]) -> None:
        """Add a checkbox to hide each of the panels that float over the view."""
        self._server.gui.add_divider()
        for name, panel in panels.items():
            self._add_switch(f"{name} panel", functools.partial(setattr, panel, "visible"))

    def _add_switch(self, label: str, switch: Callable[[bool], None]) -> None:
        box = self._server.gui.add_checkbox(label, True)
        box.on_update(at_once(lambda: switch(box.value)))

    def put(self, name: str, vehicle: Vehicle) -> VehicleView:
        """Add a vehicle, or replace the one of that name. The first is selected."""
        if name in self.views:
            self.views[name].remove()
        path = f"/world/vehicle{next(self._numbers)}"
        view = self.views[name] = VehicleView(self._scene, path, vehicle, name or vehicle.name)
        self._show_layers()
        self.select(name if self.selected is None else self.selected)
        return view

    def remove(self, name: str) -> None:
        """Remove a vehicle. If it was selected, the first of the others is."""
        self.views.pop(name).remove()
        if name == self.selected:
            self.selected = None
            if self.views:
                self.select(next(iter(self.views)))
        self._show_layers()

    def select(self, name: str) -> None:
        """Follow this vehicle. The camera moves if its size differs from the last one's."""
        self.selected = name
        if self.views[name].reach != self._framed:
            self._frame()

    def centre(self) -> None:
        """Keep the followed vehicle in the middle. Call it in the `atomic()` that moved them."""
        if self.selected is not None:
            view = self.views[self.selected]
            self._focus.position, self._rim.position = view.position, (view.reach, 0, 0)
            if self._following:
                self._root.position = -view.position

    def _follow(self, following: bool) -> None:
        self._following = following
        self.centre()
        if following and self.selected is not None:
            self._frame()

    def _frame(self) -> None:
        assert self.selected is not None
        self._framed = self.views[self.selected].reach
        self._server.initial_camera.position = _VIEWPOINT * self._framed
        for client in self._server.get_clients().values():
            client.camera.position, client.camera.look_at = _VIEWPOINT * self._framed, (0, 0, 0)

    def _toggle(self, layer: str, shown: bool) -> None:
        self._shown[layer] = shown
        self._show_layers()

    def _show_layers(self) -> None:
        for view in list(self.views.values()):
            view.label.visible = len(self.views) > 1
            for layer, shown in self._shown.items():
                view.layers[layer].visible = shown
