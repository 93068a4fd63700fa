"""A real headless Chromium, with WebGL. conftest.py offers it as the `tab` fixture."""

import contextlib
import importlib.util
import shutil
from pathlib import Path
from urllib.parse import urlsplit

from harness import PATIENCE, wait_until

LAPTOP = {"width": 1366, "height": 768}
LOW = {"width": 1366, "height": 641}  # what a browser leaves of that screen
_UNWANTED = (
    # Each window would load two pages for its address bar, and a renderer in reserve.
    *("WebUIOmniboxPopup", "WebUIOmniboxAimPopup", "SpareRendererForSitePerProcess"),
    # From Playwright's list, which ours replaces.
    *("AimEnabled", "LensOverlay", "MediaRouter", "NetworkTimeServiceQuerying", "HttpsUpgrades"),
    *("OptimizationHints", "PreconnectToSearch", "PaintHolding", "DestroyProfileOnBrowserClose"),
)
_FLAGS = [
    f"--disable-features={','.join(_UNWANTED)}",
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

# A floating panel's controls must be whole on the screen, with nothing over them.
_COVERED = """() => {
  const controls = "button, input[type=text], .mantine-Slider-root, .u-over, tr[title], img";
  const scrolls = (e) => e && (e.scrollHeight > e.clientHeight + 1 &&
    /auto|scroll/.test(getComputedStyle(e).overflowY) && e.clientHeight > 0.8 * innerHeight
    || scrolls(e.parentElement));
  const isCovered = (control) => {
    const { left, right, top, bottom, width } = control.getBoundingClientRect();
    if (!width || control.closest(".mantine-Notifications-root") || scrolls(control)) return false;
    const corners = [left + 4, right - 4].flatMap((x) => [[x, top + 4], [x, bottom - 4]]);
    const around = control.closest(".uplot") ?? control;
    return corners.some((corner) => !around.contains(document.elementFromPoint(...corner)));
  };
  const found = [...document.querySelectorAll(controls)].filter(isCovered);
  return found.map((control) => control.textContent || control.className);
}"""
_PLOTS = """() => Object.values(window.__viserTestpoints.uplots ?? {}).map(({chart}) => {
  const seen = chart.series.map((series, index) => index == 0 || series.width > 0);
  return {
    data: chart.data.filter((_, index) => seen[index]).map((column) => [...column]),
    dashed: chart.series.filter((_, index) => index && seen[index]).map((s) => !!s.dash?.length),
    end: chart.scales.x.max,
    span: chart.scales.y.max - chart.scales.y.min,
  };
})"""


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

    def open_deck(self, address, pixels=0.1):
        # Few pixels and few frames, since WebGL runs in software.
        self.page.add_init_script(_FEW_FRAMES)
        self.page.goto(f"{address}/?fixedDpr={pixels}")

    def box(self, label):
        """The input beside that label, on a page of the deck."""
        row = self.page.get_by_text(label, exact=True).locator("xpath=ancestor::*[.//input][1]")
        return row.locator("input:visible").first

    def type(self, label, text, then="Enter", after_each_key=lambda: None):
        """Replace a box's text key by key, as a person does."""
        self.box(label).click()
        self.page.keyboard.press("Control+a")
        for key in text:
            self.page.keyboard.press(key)
            after_each_key()
        if then:
            self.page.keyboard.press(then)

    def plots(self):
        return self.page.evaluate(_PLOTS)

    def covered_controls(self):
        """At both sizes of the window, once the panels have moved. It is left at the lower."""
        self.page.add_style_tag(content=".mantine-Notifications-root {pointer-events: none}")
        found = []
        for size in LAPTOP, LOW:
            self.page.set_viewport_size(size)
            with contextlib.suppress(AssertionError):
                wait_until(lambda: not self.page.evaluate(_COVERED))
            found += self.page.evaluate(_COVERED)
        return found

    def close(self):
        self.page.close()

    def _note_request(self, url):
        if urlsplit(url).scheme not in ("data", "blob"):
            self.requests.append(url)

    def _note_message(self, message):
        if message.type == "error":
            self.errors.append(message.text)
