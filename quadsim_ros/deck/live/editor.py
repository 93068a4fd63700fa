"""The vehicle editor. Applying hands the simulator a vehicle file, which resets the flight."""

import itertools
import re
from pathlib import Path

import viser

from quadsim_ros.control.capability import Capability
from quadsim_ros.deck import readouts
from quadsim_ros.deck.live.clearance import overlap_warning
from quadsim_ros.deck.live.context import PanelContext
from quadsim_ros.deck.live.edits import GROUPS, edited, shown_value
from quadsim_ros.deck.live.files import vehicle_file
from quadsim_ros.deck.live.vehicle_state import Remote
from quadsim_ros.errors import InputError
from quadsim_ros.events import ERROR, WARNING
from quadsim_ros.formats.new_file import OutputError, write_file
from quadsim_ros.specs.presets import presets
from quadsim_ros.specs.vehicle import Vehicle, load_vehicle

_FLYING = "as it flies"
_LABELS = {key: label for labels in GROUPS.values() for key, label in labels.items()}


class EditorPanel:
    """The tab that edits a vehicle. Applied ones are written to `folder`, for the simulator."""

    def __init__(self, context: PanelContext, folder: Path) -> None:
        self._context, self._folder, gui = context, folder, context.gui
        self._numbers = itertools.count()
        self._flying: Vehicle | None = None
        self._base: Vehicle | None = None
        self._preset = gui.add_dropdown("Preset", [_FLYING, *presets("vehicle")])
        actions = gui.add_button_group("", ["Apply and reset", "Download vehicle"])
        self._verdict = gui.add_html("")
        self._fields: dict[str, viser.GuiTextHandle] = {}
        for group, labels in GROUPS.items():
            with gui.add_folder(group, expand_by_default=group in ("Body", "Propeller")):
                self._fields |= {key: gui.add_text(label, "") for key, label in labels.items()}
        context.when(self._preset.on_update, self._choose)
        for field in self._fields.values():
            context.when(context.boxes.on_input(field), lambda *_: self._preview())
        context.when(actions.on_click, self._act)

    def refresh(self) -> None:
        """Fill the fields anew if the simulator flies another vehicle."""
        if (vehicle := self._context.state.vehicle) and vehicle is not self._flying:
            self._flying, self._preset.value = vehicle, _FLYING
            self._start_from(vehicle)

    def _start_from(self, base: Vehicle) -> None:
        self._base = base
        for key, field in self._fields.items():
            field.value = shown_value(base, key)
            field.disabled = not field.value
        self._preview()

    def _preview(self) -> Vehicle | None:
        """The vehicle as the fields have it, with its figures or what is wrong with it."""
        if self._base is None:
            return None
        try:
            vehicle = edited(self._base, {key: field.value for key, field in self._fields.items()})
        except InputError as error:
            self._refuse(str(error))
            return None
        capability = Capability(vehicle)
        if problem := capability.problem():
            self._refuse(problem)
            return None
        verdict = readouts.remark(_figures(vehicle, capability))
        if overlap := overlap_warning(vehicle):
            verdict += readouts.alerts([(WARNING, overlap)])
        self._verdict.content = verdict
        return vehicle

    def _choose(self, remote: Remote, name: str) -> None:
        if base := load_vehicle(name) if name in presets("vehicle") else self._flying:
            self._start_from(base)

    def _act(self, remote: Remote, action: str) -> None:
        if not (vehicle := self._preview()):
            return
        if action == "Download vehicle":
            name = re.sub(r"[^\w-]+", "_", vehicle.name)
            return self._context.download(f"{name}.yaml", vehicle_file(vehicle))
        path = self._folder / f"vehicle{next(self._numbers)}.yaml"
        try:
            write_file(path, vehicle_file(vehicle))
        except OutputError as error:
            return self._refuse(str(error))
        remote.set_parameters({"vehicle": str(path)}, self._context.if_refused(self._refuse))

    def _refuse(self, reason: str) -> None:
        reason = re.sub(r"rotors\[\d+\]\.", "rotor.", reason.removeprefix("overrides: "))
        key, _, rest = reason.partition(": ")
        explained = f"{_LABELS[key]}: {rest}" if key in _LABELS else reason
        self._verdict.content = readouts.alerts([(ERROR, f"{explained}. Nothing was changed.")])


def _figures(vehicle: Vehicle, capability: Capability) -> str:
    text = f"{vehicle.name}: {len(vehicle.rotors)} rotors, {vehicle.mass:g} kg, "
    text += f"thrust {capability.thrust_to_weight:.1f} x weight"
    if vehicle.power:
        hover = capability.hover()
        text += f", hovers {hover.endurance / 60:.0f} min on {hover.power:.0f} W"
    return text
