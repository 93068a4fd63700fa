"""`course` paced at real time, as the share of it that the stack holds"""

import re
import shutil
import subprocess
import sys
from collections.abc import Iterator

import psutil

from benchmarks.running import fly_command

FLIGHT = ("course", "--world", "course")


def watched(browser: str) -> tuple[float, float]:
    """The speed, and the cores that the deck's node used."""
    from playwright.sync_api import sync_playwright

    options = ("--deck", "--set", "deck.port=0", "--set", "simulator.start_paused=true", "--json")
    command = [sys.executable, "-m", "quadsim_ros", "fly", *FLIGHT, *options]
    stack = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)
    assert stack.stderr and stack.stdout
    address = next(found for line in stack.stderr if (found := re.search(r"http\S+", line)))[0]
    node = next(each for each in psutil.Process(stack.pid).children() if each.name() == "deck")
    with sync_playwright() as playwright:
        flags = ["--use-angle=swiftshader", "--disable-gpu-compositing"]
        flags += ["--disable-background-networking", "--disable-component-update"]
        page = playwright.chromium.launch(executable_path=browser, args=flags).new_page()
        page.goto(f"{address}/?fixedDpr=0.1")  # few pixels, in place of a GPU
        page.wait_for_selector("text=paused", timeout=120_000)
        page.get_by_role("button", name="Run", exact=True).click()
        page.wait_for_function("[...document.images].some(image => image.naturalWidth == 320)")
        # The summary's own figure would include the pause.
        first = page.wait_for_function(_SAMPLE, arg=2).json_value()
        node.cpu_percent()
        last = page.wait_for_function(_SAMPLE, arg=30, timeout=300_000).json_value()
        cores = node.cpu_percent() / 100
    stack.communicate()
    return (last[0] - first[0]) / (last[1] - first[1]), cores


_SAMPLE = """least => {
  const time = parseFloat(document.querySelector("[data-figure^=time]").innerText);
  return time >= least && [time, performance.now() / 1000];
}"""


def measure() -> Iterator[tuple[str, str]]:
    yield "without the deck", f"{fly_command(*FLIGHT)['real_time_factor']:.3f}"
    if browser := shutil.which("chromium") or shutil.which("chromium-browser"):
        speed, cores = watched(browser)
        yield "with the deck and its camera, and Chromium", f"{speed:.3f}"
        yield "cores that the deck's node uses", f"{cores:.2f}"
