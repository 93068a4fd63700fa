"""What every panel works with: the page, the selected vehicle, and one thread to act on."""

import functools
import queue
from collections.abc import Callable
from typing import Any

import viser

from quadsim_ros.deck.live.vehicle_state import Answered, Remote, VehicleState
from quadsim_ros.deck.refusals import show_refusal
from quadsim_ros.deck.server import Server


class PanelContext:
    """Actions are queued, and run at the start of a frame, when the vehicle is known."""

    def __init__(self, server: Server) -> None:
        self.gui, self.boxes = server.gui, server.boxes
        self.remote: Remote | None = None
        self._actions: queue.SimpleQueue[tuple[Any, Callable[[], None]]] = queue.SimpleQueue()
        self._client: viser.ClientHandle | None = None

    @property
    def state(self) -> VehicleState:
        return self.remote.state if self.remote else VehicleState()

    def later(self, action: Callable[[], None]) -> None:
        self._actions.put((None, action))

    def when(self, register: Callable[[Any], Any], action: Callable[[Remote, Any], object]) -> None:
        """Act on a person's input, with the input's value; not on the deck's own updates."""

        def run(value: Any) -> None:
            if self.remote:
                action(self.remote, value)

        async def enqueue(event: Any) -> None:  # on the server's own thread, so in order
            if event.client:
                value = getattr(event.target, "value", None)
                self._actions.put((event.client, functools.partial(run, value)))

        register(enqueue)

    def run_actions(self) -> None:
        while not self._actions.empty():
            self._client, action = self._actions.get()
            action()

    def refusals(self, title: str) -> Answered:
        """Tells the person who asked, if it was not done."""
        client = self._client

        def tell(reason: str) -> None:
            if client:
                show_refusal(client, title, reason)

        return self.if_refused(tell)

    def if_refused(self, tell: Callable[[str], None]) -> Answered:
        """An answer comes on the node's thread, so it waits for the next frame."""
        return lambda done, reason: None if done else self.later(lambda: tell(reason))

    def download(self, name: str, text: str) -> None:
        if self._client:
            self._client.send_file_download(name, text.encode(), save_immediately=True)
