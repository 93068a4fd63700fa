"""The boxes that take typed values. A text counts on Enter, or when its box is left."""

import json
import math
from collections.abc import Awaitable, Callable
from typing import Any, TypeAlias

import viser

from quadsim_ros.deck.refusals import show_refusal
from quadsim_ros.deck.scripts import script_html
from quadsim_ros.errors import InputError

Callback: TypeAlias = Callable[[Any], Awaitable[None]]
Limits: TypeAlias = tuple[float, float]
UNLIMITED = (-math.inf, math.inf)


def typed_number(text: str, low: float, high: float) -> float:
    """Read a typed number within limits. Raises InputError, which says what to type instead."""
    try:
        number = float(text)
    except ValueError:
        number = math.nan
    if not math.isfinite(number):
        raise InputError(f'"{text}" is not a number; type one such as 1.5')
    if not low <= number <= high:
        raise InputError(f"{number:g} is out of range; type a value from {low:g} to {high:g}")
    return number


class Boxes:
    """The server's side of boxes.js, which knows a box by its label."""

    def __init__(self, gui: viser.GuiApi) -> None:
        self._boxes: dict[str, tuple[Any, Limits | None, Callback]] = {}
        channel = gui.add_text("", "", visible=False)
        channel.on_update(self._on_commit)
        gui.add_html(script_html("boxes.js", CHANNEL=channel._impl.uuid))

    def on_input(self, handle: Any, limits: Limits | None = None) -> Callable[[Callback], None]:
        """Use in place of `handle.on_update`, for every slider and text box.

        A number beyond `limits` is refused; without them, one beyond the slider's ends.
        """

        def register(callback: Callback) -> None:
            handle.on_update(callback)
            self._boxes[handle.label] = handle, limits, callback

        return register

    async def _on_commit(self, event: Any) -> None:
        label, text, _ = json.loads(event.target.value)
        handle, limits, callback = self._boxes[label]
        if isinstance(handle, viser.GuiSliderHandle):
            limits = limits or (handle.min, handle.max)
            try:
                handle.value = round(typed_number(text, *limits), handle.precision)
            except InputError as error:
                return show_refusal(event.client, label, str(error))
        else:
            handle.value = text
        await callback(viser.GuiEvent(event.client, event.client_id, handle))
