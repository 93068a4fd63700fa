"""The web server, with the look that every page shares."""

import asyncio
import contextlib
import functools
import os
import queue
import socket
import sys
import threading
import time
import webbrowser
from collections.abc import Callable, Coroutine
from typing import Any, TypeVar

import rich
import viser

from quadsim_ros.deck.boxes import Boxes
from quadsim_ros.deck.origin_check import guarding_new_servers
from quadsim_ros.deck.presence import Presence
from quadsim_ros.errors import InputError

BRAND = (255, 140, 50)
# Room for four buttons in a row and for six digits in a box; a refusal that is easy to read.
_STYLE = """<style>
.mantine-Button-root[data-size=compact-xs]{padding-inline:3px}
.mantine-NumberInput-root{width:3.4rem!important}
.mantine-Notification-description{color:inherit!important}
</style>"""
Done = TypeVar("Done")


class Server(viser.ViserServer):
    """A viser server that tells `say` its address. If the port is taken, it uses the next."""

    def __init__(
        self, title: str, host: str, port: int, say: Callable[[str], None], called: str = "the page"
    ) -> None:
        if not 0 <= port <= 65000:
            raise InputError(f"cannot serve on port {port}; allowed: 0 (any free one) to 65000")
        if not host:  # which a socket would take for every interface
            raise InputError("host: give an address; 127.0.0.1 serves this computer alone")
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        try:  # viser would try a thousand ports, and then wait for ever
            socket.create_server((host, 0), family=family).close()
        except OSError as error:
            raise InputError(f'cannot serve on host "{host}": {error.strerror}') from None
        rich.get_console().quiet = True  # viser's banner; our own output has other consoles
        presence = self._presence = Presence()
        with guarding_new_servers(host, lambda: presence.note_page_request(time.monotonic())):
            super().__init__(host, port, label=title, verbose=False)
        self.gui.configure_theme(
            dark_mode=True, show_logo=False, show_share_button=False, brand_color=BRAND
        )
        self.gui.main_panel.dock_right()
        self.gui.main_panel.set_width(330)
        self.gui.add_html(_STYLE)
        self.boxes = Boxes(self.gui)
        moved = f"port {port} is in use, so " if port not in (0, self.get_port()) else ""
        shown = f"[{host}]" if family == socket.AF_INET6 else host
        self.address = f"http://{shown}:{self.get_port()}"
        say(f"{moved}{called} is at {self.address}")

    def is_open(self) -> bool:
        """Whether a browser shows the page, or is reloading it. Call it often."""
        return self._presence.is_open(set(self.get_clients()), time.monotonic())

    def send_the_rest(self) -> None:
        """Give viser time to send what is waiting. Call it before `stop`, which would drop that."""

        async def let_it_send() -> None:
            for _ in range(15):  # turns of its loop, so that a busy machine takes longer
                await asyncio.sleep(0.02)

        if self.get_clients():
            self.flush()
            asyncio.run_coroutine_threadsafe(let_it_send(), self.get_event_loop()).result()

    def open_browser(self) -> None:
        """Open the page, but only on a desktop: a text browser might take over the terminal."""
        if sys.platform != "linux" or os.environ.keys() & {"DISPLAY", "WAYLAND_DISPLAY"}:
            threading.Thread(target=self._open, daemon=True).start()

    def _open(self) -> None:
        with contextlib.suppress(webbrowser.Error, OSError):
            webbrowser.open(self.address)


def on_server_thread(server: viser.ViserServer, work: Callable[[], Done]) -> Done:
    """Run `work` on the server's thread, and wait for its result.

    An update from any other thread occasionally raises, because viser sets an asyncio event with
    it, which is not thread-safe.
    """

    async def run() -> Done:
        return work()

    return asyncio.run_coroutine_threadsafe(run(), server.get_event_loop()).result()


def at_once(action: Callable[[], None]) -> Callable[[object], Coroutine[None, None, None]]:
    """A callback that viser runs on the server's thread, instead of in its pool."""

    async def callback(_: object) -> None:
        action()

    return callback


class ActionQueue:
    """Holds people's input, to be acted on in order and between two frames."""

    def __init__(self) -> None:
        self.client: viser.ClientHandle | None = None  # whose action is running
        self._waiting: queue.SimpleQueue[tuple[Any, Callable[[], object]]] = queue.SimpleQueue()

    def later(self, action: Callable[[], object]) -> None:
        """Queue an action that has no client. Any thread may call it."""
        self._waiting.put((None, action))

    def when(self, register: Callable[[Any], Any], action: Callable[[Any], object]) -> None:
        """Act on an input's value, as in `when(button.on_click, action)`, if a person set it."""

        async def enqueue(event: Any) -> None:  # on the server's own thread, so in order
            if event.client:
                value = getattr(event.target, "value", None)
                self._waiting.put((event.client, functools.partial(action, value)))

        register(enqueue)

    def run(self) -> None:
        """Run all that are waiting."""
        while not self._waiting.empty():
            self.client, action = self._waiting.get()
            action()
