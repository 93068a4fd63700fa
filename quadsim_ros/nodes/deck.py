"""Node `deck`: serves the flight deck, for every vehicle in or below its namespace."""

import os
import tempfile
import time
from pathlib import Path

from quadsim_ros.deck.live.page import FRAME_PERIOD, LivePage
from quadsim_ros.deck.server import Server, on_server_thread
from quadsim_ros.nodes.convert.deck_remote import DeckRemote
from quadsim_ros.nodes.support.base import StackNode
from quadsim_ros.nodes.support.parameters import take_settings

_SEARCH_PERIOD = 0.5  # s of wall time
_NICENESS = 5  # on a busy machine the flight comes first


class DeckNode(StackNode):
    """Runs the deck's web server, at a low priority. No other node waits for it."""

    def __init__(self) -> None:
        super().__init__("deck")
        settings, say = take_settings(self), self.log.info
        self._server = Server("quadsim", settings.host, settings.port, say, called="the deck")
        self._folder = tempfile.TemporaryDirectory(prefix="quadsim-deck-")
        self._page = on_server_thread(self._server, self._build_page)
        self._remotes: dict[str, DeckRemote] = {}
        self._next_frame = self._next_search = 0.0
        if settings.open_browser:
            self._server.open_browser()
        os.nice(_NICENESS)

    def _build_page(self) -> LivePage:
        os.nice(_NICENESS)  # on Linux each thread has its own
        return LivePage(self._server, Path(self._folder.name))

    def close(self) -> None:
        """Stop the server, and remove its temporary files."""
        self._server.stop()
        self._folder.cleanup()

    def act(self) -> float:
        """Draw one frame. It sleeps between frames, as the topics would wake it every tick."""
        time.sleep(max(self._next_frame - time.monotonic(), 0.0))
        self._next_frame = time.monotonic() + FRAME_PERIOD
        self.subscribed.deliver(0.0)
        self._page.refresh(self._remotes)
        for remote in self._remotes.values():
            remote.send_parameters()
        return 0.0

    def housekeeping(self) -> None:
        """Look for vehicles that have come or gone, twice a second."""
        if time.monotonic() < self._next_search:
            return
        self._next_search = time.monotonic() + _SEARCH_PERIOD
        vehicles = self._namespaces_with("vehicle/description")
        simulators = self._namespaces_with("sim/summary")
        inside = [name for name in vehicles if _lies_in(name, self.namespace)]
        # The last vehicle stays on the page, with its outcome, until another comes.
        for name in self._remotes.keys() - set(inside) if inside else ():
            self._remotes.pop(name).close()
        for name in inside:
            around = [space for space in simulators if _lies_in(name, space)]
            if name not in self._remotes and around:
                self._remotes[name] = DeckRemote(self, name, around[-1])

    def wind_down(self) -> None:
        """Send the browsers a last frame, with the flight's outcome."""
        self.subscribed.deliver(0.0)
        self._page.refresh(self._remotes, whole=True)
        self._server.send_the_rest()

    def _namespaces_with(self, topic: str) -> list[str]:
        """The namespaces in which someone publishes the topic, shortest first."""
        names = [name for name, _ in self.get_topic_names_and_types() if name.endswith(f"/{topic}")]
        found = [
            name.removesuffix(topic).strip("/") for name in names if self.count_publishers(name)
        ]
        return sorted(found, key=lambda name: (len(name), name))


def _lies_in(namespace: str, outer: str) -> bool:
    return not outer or f"{namespace}/".startswith(f"{outer}/")
