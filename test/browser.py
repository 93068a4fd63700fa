"""A real headless Chromium, with WebGL. conftest.py offers it as the `tab` fixture."""

import contextlib
import importlib.util
import shutil
from pathlib import Path
from urllib.parse import urlsplit

from harness import PATIENCE

LAPTOP = {"width": 1440, "height": 900}
_FLAGS = [
    "--use-angle=swiftshader",  # WebGL without a GPU
    "--enable-unsafe-swiftshader",
    "--disable-gpu-compositing",  # or the whole page goes through that slow renderer
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
_FEW_FRAMES = """{
  const frame = window.requestAnimationFrame.bind(window);
  window.requestAnimationFrame = draw => setTimeout(frame, 250 - Date.now() % 250, draw);
  window.cancelAnimationFrame = clearTimeout;
}"""


def _executable():
    return shutil.which("chromium") or shutil.which("chromium-browser")


def what_is_missing():
    if importlib.util.find_spec("playwright") is None:
        return "playwright is not installed"
    return None if _executable() else "chromium is not on the PATH"


@contextlib.contextmanager
def chromium():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=_executable(), args=_FLAGS)
        with contextlib.closing(browser):
            yield browser


class Tab:
    """Playwright's `page`, with every request it has made and every error it has met."""

    def __init__(self, browser):
        self.page = browser.new_page(viewport=LAPTOP)
        self.page.set_default_timeout(PATIENCE * 1000)
        self.requests, self.errors = [], []
        self.page.on("request", lambda request: self._note_request(request.url))
        self.page.on("websocket", lambda socket: self._note_request(socket.url))
        self.page.on("pageerror", lambda error: self.errors.append(str(error)))
        self.page.on("console", self._note_message)

    def open_file(self, path):
        """Open a page of analysis/page.py, and wait until its figures are drawn."""
        self.page.goto(Path(path).absolute().as_uri())
        self.page.wait_for_selector("body[data-drawn]")
        return self.page

    def open_deck(self, address):
        # Few pixels and few frames, since WebGL runs in software.
        self.page.add_init_script(_FEW_FRAMES)
        self.page.goto(f"{address}/?fixedDpr=0.1")

    def close(self):
        self.page.close()

    def _note_request(self, url):
        if urlsplit(url).scheme not in ("data", "blob"):
            self.requests.append(url)

    def _note_message(self, message):
        if message.type == "error":
            self.errors.append(message.text)
