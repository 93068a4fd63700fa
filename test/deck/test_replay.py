"""`quadsim replay` on a real recording: a quadrotor, then a hexarotor that loses a rotor."""

import re
import signal

import numpy as np
import pytest

pytest.importorskip("rclpy")
pytest.importorskip("viser")

from command import quadsim
from harness import PATIENCE, Sandbox
from nav_msgs.msg import Odometry
from playwright.sync_api import expect
from probe import Probe
from rosbags.highlevel import AnyReader
from rosbags.rosbag2 import StoragePlugin, Writer
from rosbags.typesys import Stores, get_typestore

from quadsim_ros.bags.reader import read_bag
from quadsim_ros.deck.replay.charts import resampled
from quadsim_ros.deck.replay.loading import load_bag
from quadsim_ros.deck.replay.moment import state_at

expect.set_options(timeout=PATIENCE * 1000)
NODES = "Object.entries(window.__viserMutable.nodeRefFromName).filter(([, node]) => node)"
CAMERA = "window.__viserMutable.camera.position.toArray()"


@pytest.fixture(scope="module")
def bag(tmp_path_factory):
    box = Sandbox(tmp_path_factory.mktemp("replayed"))
    probe = Probe(box.domain)
    try:
        flight = box.fly("hover", "--world", "course", "--speed", 2, "--record", "bag")
        events, odometry = probe.events(), probe.collect(Odometry, "odom")

        def high():
            return odometry and odometry[-1].pose.pose.position.z > 1

        probe.until(high)
        assert probe.set_parameter("vehicle", "hexa").successful
        probe.until(lambda: events.count("liftoff") == 2 and not high())
        probe.until(high)
        assert probe.set_parameter("conditions.failed_rotor", 2).successful
        seen = len(odometry)
        probe.until(lambda: len(odometry) > seen + 100)
        flight.process.send_signal(signal.SIGINT)
        flight.summary(130)
    finally:
        probe.close()
        box.close()
    return box.folder / "bag"


def copy(bag, path, names):
    """`names` gives the topics that each one is written as."""
    store, connections = get_typestore(Stores.ROS2_JAZZY), {}
    with (
        AnyReader([bag]) as reader,
        Writer(path, version=9, storage_plugin=StoragePlugin.MCAP) as w,
    ):
        for source, logged, data in reader.messages():
            for topic in names(source.topic):
                if topic not in connections:
                    connections[topic] = w.add_connection(topic, source.msgtype, typestore=store)
                w.write(connections[topic], logged, data)
    return path


def replay(sandbox, tab, *arguments):
    sandbox.uninstall("rclpy")
    for name in ("DISPLAY", "WAYLAND_DISPLAY"):
        sandbox.environment.pop(name, None)
    command = sandbox.quadsim("replay", *arguments, "--port", 0)
    command.wait_for_text("the page is at")
    tab.open_deck(re.search(r"http://127\.0\.0\.1:\d+", command.output)[0])
    expect(shown(tab.page, "time")).not_to_have_text("0.000")  # it plays by itself
    # viser's notice of software WebGL would cover the events.
    tab.page.add_style_tag(content=".mantine-Notifications-root {display: none}")
    return command


def shown(page, part):
    return page.locator(f"[data-player={part}]")


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def wait_for_height(page, height):
    """Of the body in the 3D view."""
    bodies = f"{NODES}.filter(([name]) => name.endsWith('/body'))"
    page.wait_for_function(f"{bodies}.some(([, b]) => Math.abs(b.position.z - {height}) < 1e-5)")


def test_a_replay_is_scrubbed_stepped_and_played(bag, sandbox, tab):
    recording = read_bag(bag)
    time, height = recording.odometry.time, recording.odometry.position[:, 2]
    command, page = replay(sandbox, tab, bag), tab.page
    rotors, altitude = page.locator("tr[title]"), page.locator("[data-figure=altitude]")

    def expect_row(row):
        expect(shown(page, "time")).to_have_text(f"{time[row]:.3f}")
        expect(altitude).to_have_text(f"{height[row]:.2f} m")
        wait_for_height(page, height[row])

    page.keyboard.press("End")
    expect_row(-1)
    expect(rotors).to_have_count(6)
    expect(page.get_by_role("alert").filter(has_text="Rotor 2: failed")).to_be_visible()
    assert page.evaluate(f"{NODES}.some(([name]) => name == '/world/obstacles/box')")
    assert tab.covered_controls() == []

    # By mouse, to late in the first flight.
    line, wanted = page.locator(".mantine-Slider-root"), 0.8 * recording.epochs[1]
    line.click(position={"x": line.bounding_box()["width"] * wanted / time[-1], "y": 5})
    expect(rotors).to_have_count(4)
    row = int(np.argmin(np.abs(time - float(shown(page, "time").text_content()))))
    assert time[row] == pytest.approx(wanted, abs=0.03 * time[-1]) and height[row] > 0.3
    expect_row(row)
    expect(page.get_by_text("Rotor 2: failed")).to_have_count(0)
    expect(page.locator("[data-event=past]")).to_have_count(2)  # armed, liftoff
    cursor = "parseFloat(getComputedStyle(plot, '::after').left) / plot.clientWidth"
    share = page.locator(".u-over").first.evaluate(f"plot => {cursor}")
    assert share == pytest.approx(time[row] / time[-1], abs=0.01)

    camera = page.evaluate(CAMERA)
    page.keyboard.down("ArrowRight")  # held over some frames, in which a camera would turn
    expect_row(row + 1)
    page.keyboard.up("ArrowRight")
    assert page.evaluate(CAMERA) == pytest.approx(camera, abs=1e-3)
    page.keyboard.press("ArrowLeft")
    press(page, "Step back")
    expect_row(row - 1)

    for key in "[[[]":
        page.keyboard.press(key)
    expect(shown(page, "speed")).to_have_text("0.25x")
    page.keyboard.press("Home")
    page.keyboard.press("Shift+ArrowRight")
    expect_row(np.searchsorted(time, 0.25, side="right") - 1)
    press(page, "Next")  # the lift-off
    expect(page.locator("[data-event=past]")).to_have_count(2)
    press(page, "Next")
    expect_row(np.searchsorted(time, recording.epochs[1]))
    expect(page.locator("[data-figure='flight time']")).to_have_text("0.000 s")

    for key in "[[[[ ":  # the space must not press the button again
        page.keyboard.press(key)
    expect(shown(page, "state")).to_have_text("playing")
    page.keyboard.press(" ")
    expect(shown(page, "state")).to_have_text("paused")
    for key in " ]]]]]]]]":
        page.keyboard.press(key)
    expect_row(-1)
    expect(shown(page, "state")).to_have_text("paused")

    # Typed while it plays, from which the box has a new value eight times a second.
    for key in "[[[[[[ ":
        page.keyboard.press(key)
    expect(shown(page, "state")).to_have_text("playing")
    box = page.locator(".mantine-NumberInput-input")
    box.click()
    page.keyboard.press("Control+a")
    for key in "0.6":
        page.keyboard.press(key)
        expect(shown(page, "time")).not_to_have_text(shown(page, "time").text_content())
    assert box.input_value() == "0.6"
    page.keyboard.press("Enter")
    expect_row(np.searchsorted(time, 0.6 + 1e-6) - 1)

    assert tab.errors == [] and all("//127.0.0.1:" in url for url in tab.requests)
    command.process.send_signal(signal.SIGINT)
    assert command.status == 130 and "Traceback" not in command.output


def test_a_fleet_shows_whole_and_says_what_is_missing(bag, sandbox, tab):
    def names(topic):
        return [f"/whole{topic}", *[f"/bare{topic}"] * (topic == "/odom")]

    fleet = copy(bag, sandbox.folder / "fleet", names)
    command, page = replay(sandbox, tab, fleet, "--namespace", "bare"), tab.page
    page.keyboard.press("End")
    assert "x500 stands in" in command.output
    expect(page.get_by_text("x500 stands in")).to_be_visible()
    expect(page.get_by_text("no rotors/telemetry")).to_be_visible()
    expect(page.locator(".u-over")).to_have_count(2)
    page.wait_for_function(f"{NODES}.filter(([name]) => name.endsWith('/body')).length == 2")

    page.get_by_label("Selected").first.click()
    page.get_by_role("option", name="/whole").click()
    expect(page.locator("tr[title]")).to_have_count(6)
    expect(page.locator(".u-over")).to_have_count(4)
    expect(page.get_by_text("stands in")).to_have_count(0)
    page.keyboard.press("Home")  # though the dropdown has the focus
    expect(page.locator("tr[title]")).to_have_count(4)

    page.get_by_role("tab", name="View").click()
    page.get_by_label("Rotors panel").click()
    expect(page.locator("tr[title]").first).to_be_hidden()
    assert tab.errors == []


def test_each_flight_has_its_own_vehicle_plan_and_events(bag):
    (replayed,) = load_bag(str(bag), None, None)
    first, second = replayed.tracks
    assert [track.vehicle.name for track in replayed.tracks] == ["rp1", "hexa"]
    assert not replayed.notices and second.time[0] == replayed.recording.epochs[1]
    for track in first, second:
        assert track.plans[0][0] == track.time[0] and track.worlds[0].obstacles
        assert track.plan(track.time[100])[-1, 2] == pytest.approx(1.2)
        state = state_at(replayed, track, track.time[225])
        assert [event.kind for event in state.events][:2] == ["armed", "liftoff"]
        assert {rotor.condition for rotor in state.rotors} == {"ok"}
    assert second.plan(second.time[-1])[-1, 2] == 0  # the failsafe's landing


@pytest.mark.parametrize(
    ("left_out", "vehicles", "notice"),
    [
        (["sim/settings"], ["rp1", "hexa"], ""),
        (["sim/settings", "vehicle/description"], ["x500", "hexa"], "hexa stands in"),
        (["rotors/state", "mission/status", "battery_state", "events"], ["rp1", "hexa"], ""),
    ],
)
def test_a_bag_may_lack_topics(bag, tmp_path, left_out, vehicles, notice):
    thinned = copy(bag, tmp_path / "thinned", lambda topic: [topic] * (topic[1:] not in left_out))
    (replayed,) = load_bag(str(thinned), None, None)
    assert [track.vehicle.name for track in replayed.tracks] == vehicles
    assert notice in "".join(replayed.notices) and bool(notice) == bool(replayed.notices)
    track = replayed.tracks[0]
    state = state_at(replayed, track, track.time[-1])
    assert state.pose.rotor_speeds[0] * 30 / np.pi == pytest.approx(state.rotors[0].rpm, rel=0.05)


def test_a_plot_keeps_a_spike_of_one_tick():
    time, values = np.arange(900_000) * 0.004, np.zeros((900_000, 1))
    values[[123_457, 899_999], 0] = 5, -3
    grid = np.linspace(0, time[-1], 600)
    drawn = resampled(time, values, grid)[:, 0]
    assert (drawn.max(), drawn.min()) == (5, -3)
    assert grid[drawn.argmax()] == pytest.approx(time[123_457], abs=12)


def test_bad_input_gets_one_message(bag, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    copy(bag, tmp_path / "still", lambda topic: [topic] * (topic == "/battery_state"))
    for arguments, message in (
        (["nowhere"], "nowhere: no such bag"),
        (["still"], "no pose to replay"),
        ([bag, "--namespace", "other"], 'no vehicle in "other"'),
    ):
        command = quadsim("replay", *arguments)
        assert command.status == 2 and message in command.output
        assert len(command.output.splitlines()) == 1
