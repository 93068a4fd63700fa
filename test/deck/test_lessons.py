import math
import re
import signal

import numpy as np
import pytest
from command import quadsim
from harness import wait_until

pytest.importorskip("viser")

from quadsim_ros.analysis.verification import SCENARIOS
from quadsim_ros.deck.lessons.page import LessonsPage
from quadsim_ros.deck.lessons.texts import TEXTS
from quadsim_ros.deck.server import Server

CLIMB = "climb at 0.25 s, m/s"


def climb_after_the_step(lag):
    """The integral over 0.2 s of g ((1 + 0.1 (1 - exp(-t / lag)))^2 - 1)."""
    once, twice = (-math.expm1(-n * 0.2 / lag) * lag / n for n in (1, 2))
    return 9.81 * (0.21 * 0.2 - 0.22 * once + 0.01 * twice)


def test_a_student_moves_the_sliders(sandbox, tab):
    sandbox.uninstall("rclpy")
    sandbox.environment.pop("DISPLAY", None)
    sandbox.environment.pop("WAYLAND_DISPLAY", None)
    program = sandbox.quadsim("verify", "--deck", "--port", 0)
    program.wait_for_text("http://127.0.0.1:")
    address, page = re.search(r"http://\S+", program.output)[0], tab.page
    tab.open_deck(address)
    page.get_by_role("button", name="Next").click()

    def slider(label):
        return page.get_by_text(label, exact=True).locator("xpath=ancestor::*[.//input][1]")

    def climb(verdict):
        return float(page.inner_text(f'[data-check="{CLIMB}"][data-verdict={verdict}] output'))

    assert climb("pass") == pytest.approx(climb_after_the_step(0.02), abs=1e-6)

    slider("Motor lag, ms").locator(".mantine-Slider-track").click()  # in its middle
    measured, lag_box = climb("exempt"), slider("Motor lag, ms").locator("input[type=text]")
    lag = float(lag_box.input_value()) / 1000
    assert 0.08 < lag < 0.12
    assert measured == pytest.approx(climb_after_the_step(lag), abs=1e-6)
    assert page.inner_text("[data-lesson=tally]") == "4 of 4 pass, 1 does not apply"

    def longer_plot_of_speed():
        plots = (plot for plot in tab.plots() if plot["data"][1][0] > 1000)
        return next((plot for plot in plots if plot["end"] == plot["data"][0][-1] > 0.3), None)

    plot = wait_until(longer_plot_of_speed, "the plot of the new flight")
    time, speed, command, _ = np.array(plot["data"])
    assert plot["dashed"] == [False, True, True]
    assert command == pytest.approx(speed[0] * np.where(time > 0.05, 1.1, 1))
    assert speed == pytest.approx(speed[0] * (1.1 - 0.1 * np.exp(-(time - 0.05).clip(0) / lag)))

    tab.type("Motor lag, ms", "500")
    page.get_by_text("500 is out of range; type a value from 5 to 200").wait_for()
    tab.type("Jz, g m²", "9")
    page.get_by_text("No body has these inertias: 9 is more than 3 + 3").wait_for()
    assert climb("exempt") == measured

    page.get_by_role("button", name="Restore the defaults").click()
    assert climb("pass") == pytest.approx(climb_after_the_step(0.02), abs=1e-6)
    assert lag_box.input_value() == "20"
    assert page.get_by_text("No body has").count() == 0

    tab.box("Lesson").click()
    page.get_by_role("option", name="3. Roll pulse").click()
    wait_until(lambda: len(tab.plots()) == 3, "the most plots that a lesson has")
    assert tab.covered_controls() == []
    page.keyboard.press("ArrowUp")
    page.wait_for_selector("[data-player=speed]:text('0.5x')")

    assert tab.errors == []
    assert {url.split("/")[2] for url in tab.requests} == {address.split("/")[2]}
    program.process.send_signal(signal.SIGINT)
    assert program.status == 130 and "Traceback" not in program.output


def test_every_lesson_plays_a_flight_of_its_scenario():
    assert list(TEXTS) == list(SCENARIOS)
    server = Server("Lessons", "127.0.0.1", 0, print)
    try:
        page = LessonsPage(server)
        for name in SCENARIOS:
            page.player.advance(1.0)
            flight = page._outcomes[name].exhibits[0].flight
            position = page.player.scene_view.views[page.player.selected].position
            rows = flight.time <= page.player.time + 1e-6
            assert page.player.time > 0
            assert position == pytest.approx(flight.position[rows][-1]), name
            page._change_lesson(1)
            page.refresh()
    finally:
        server.stop()


@pytest.mark.parametrize(
    ("arguments", "reason"),
    [(["--port", 0], "add --deck"), (["--deck", "--port", 70000], "70000")],
)
def test_a_wrong_option_is_explained(arguments, reason):
    program = quadsim("verify", *arguments)
    assert program.status == 2 and reason in program.output and "Traceback" not in program.output
