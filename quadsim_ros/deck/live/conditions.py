"""The air and a failed rotor, which act at once."""

import functools
import time
from collections.abc import Callable
from typing import Any

from quadsim_ros.deck import readouts
from quadsim_ros.deck.live.context import PanelContext
from quadsim_ros.deck.live.files import world_file
from quadsim_ros.deck.live.vehicle_state import Remote
from quadsim_ros.formats.schema import AUTO, rules
from quadsim_ros.specs.world import Conditions

_SETTLES = 0.5  # s of wall time; until then an echo of an earlier value would drag a slider back


class ConditionsPanel:
    """The tab that sets the simulator's `conditions.*`: air, wind, drag and a failed rotor."""

    def __init__(self, context: PanelContext) -> None:
        self._context, gui = context, context.gui
        self._settings: dict[str, Any] = {}
        self._touched_at = 0.0
        self._scalars = {
            "air_density": gui.add_slider("Density", 0.3, 1.5, 0.005, 1.225, hint="kg/m³")
        }
        self._wind = [
            gui.add_slider(f"Wind {way}", -20.0, 20.0, 0.1, 0.0, hint="m/s, where the air goes")
            for way in ("east", "north", "up")
        ]
        self._scalars["gust"] = gui.add_slider("Gusts", 0.0, 10.0, 0.1, 0.0, hint="m/s, their peak")
        self._scalars["turbulence"] = gui.add_slider(
            "Turbulence", 0.0, 5.0, 0.1, 0.0, hint="m/s RMS"
        )
        self._own_drag = gui.add_checkbox("Own drag", True, hint="The vehicle file's drag area")
        self._scalars["drag_area"] = gui.add_slider("Drag area", 0.0, 0.5, 0.001, 0.02, hint="m²")
        self._failed = gui.add_dropdown("Failed rotor", ["none"])
        gui.add_html(readouts.remark("These act at once, and stay through a reset."))
        download = gui.add_button(
            "Download conditions", hint="For quadsim fly --world", color="gray"
        )

        for name, slider in self._scalars.items():
            self._watch(slider, name, functools.partial(self._set, name))
        for slider in self._wind:
            self._watch(slider, "wind", self._set_wind)
        context.when(self._own_drag.on_update, self._set_own_drag)
        context.when(self._failed.on_update, self._fail)
        context.when(download.on_click, self._download)

    def _watch(self, slider: Any, name: str, action: Callable[[Remote, Any], None]) -> None:
        """Act on a slider. Its box takes all that the simulator allows, which is more."""
        slider.precision, rule = 4, rules(Conditions)[name][1]
        self._context.when(self._context.boxes.on_input(slider, (rule.low, rule.high)), action)

    def refresh(self) -> None:
        """Show the simulator's conditions if they have changed, unless one was just set here."""
        state = self._context.state
        if state.settings is self._settings or time.monotonic() - self._touched_at < _SETTLES:
            return
        self._settings, conditions = state.settings, state.setting("simulator.conditions", {})
        shown = [(slider, conditions.get(name)) for name, slider in self._scalars.items()]
        for slider, value in (*shown, *zip(self._wind, conditions.get("wind") or (), strict=False)):
            if value is not None:
                slider.min, slider.max = min(slider.min, value), max(slider.max, value)
                slider.value = value
        own = conditions.get("drag_area") is None
        self._own_drag.value = self._scalars["drag_area"].disabled = own
        count = len(state.setting("vehicle.rotors", ()))
        names = ["none", *(f"rotor {index}" for index in range(count))]
        failed = state.setting("simulator.conditions.failed_rotor", -1)
        chosen = names[failed + 1] if failed + 1 < len(names) else "none"
        if listed := conditions.get("failed_rotors"):
            chosen = f"rotors {', '.join(map(str, sorted({*listed, failed} - {-1})))}"
            names.append(chosen)
        self._failed.options, self._failed.value = names, chosen

    def _set(self, name: str, remote: Remote, value: Any) -> None:
        self._touched_at, self._settings = time.monotonic(), {}  # a refused value is put back
        value = float(value) if isinstance(value, int) and name != "failed_rotor" else value
        remote.set_parameters({f"conditions.{name}": value}, self._context.refusals("Conditions"))

    def _set_wind(self, remote: Remote, _: object) -> None:
        self._set("wind", remote, [float(slider.value) for slider in self._wind])

    def _set_own_drag(self, remote: Remote, own: bool) -> None:
        self._set("drag_area", remote, AUTO if own else self._scalars["drag_area"].value)

    def _fail(self, remote: Remote, name: str) -> None:
        if name in self._failed.options and not name.startswith("rotors"):
            if remote.state.setting("simulator.conditions.failed_rotors"):
                self._set("failed_rotors", remote, AUTO)
            self._set("failed_rotor", remote, self._failed.options.index(name) - 1)

    def _download(self, remote: Remote, _: object) -> None:
        if world := remote.state.setting("world"):
            conditions = remote.state.setting("simulator.conditions", {})
            self._context.download("conditions.yaml", world_file(world, conditions))
