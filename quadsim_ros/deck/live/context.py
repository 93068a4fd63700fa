"""What every panel works with: the page, the selected vehicle, and one thread to act on."""

from collections.abc import Callable
from typing import Any

from quadsim_ros.deck.live.vehicle_state import Answered, Remote, VehicleState
from quadsim_ros.deck.refusals import show_refusal
from quadsim_ros.deck.server import ActionQueue, Server


class PanelContext:
    """What the panels share. Actions wait for the next frame, when the vehicle is known."""

    def __init__(self, server: Server) -> None:
        self.gui, self.boxes = server.gui, server.boxes
        self.remote: Remote | None = None
        self.actions = ActionQueue()

    @property
    def state(self) -> VehicleState:
        """The selected vehicle's state; an empty one if there is no vehicle yet."""
        return self.remote.state if self.remote else VehicleState()

    def when(self, register: Callable[[Any], Any], action: Callable[[Remote, Any], object]) -> None:
        """Call `action` with the selected vehicle and an input's value, if a person set that."""
        self.actions.when(register, lambda value: self.remote and action(self.remote, value))

    def refusals(self, title: str) -> Answered:
        """A callback for a request, which shows a refusal to the person who asked."""
        client = self.actions.client

        def tell(reason: str) -> None:
            if client:
                show_refusal(client, title, reason)

        return self.if_refused(tell)

    def if_refused(self, tell: Callable[[str], None]) -> Answered:
        """A callback for a request, which passes a refusal's reason to `tell` in the next frame."""
        return lambda done, reason: None if done else self.actions.later(lambda: tell(reason))

    def download(self, name: str, text: str) -> None:
        """Send a text file to the browser whose action is running."""
        if client := self.actions.client:
            client.send_file_download(name, text.encode(), save_immediately=True)
