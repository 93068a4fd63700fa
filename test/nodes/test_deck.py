"""A real browser drives the real stack. Each step is judged by what the simulator then does."""

import json
import math
import re
import socket

import numpy as np
import pytest
from harness import LONG_TICK, LONG_TICKS

pytest.importorskip("rclpy")
pytest.importorskip("viser")

from browser import Tab
from nav_msgs.msg import Odometry
from probe import BEST_EFFORT, LATCHED, stamp_of, xyz
from rclpy.qos import QoSProfile
from sensor_msgs.msg import Image, JointState
from std_msgs.msg import String

from quadsim_ros import fly, load_vehicle, load_world

NEWEST = QoSProfile(depth=1, reliability=BEST_EFFORT.reliability)
CHEAP = (*LONG_TICKS, "--set", "simulator.overrides.camera.rate=4")
DECK = ("--deck", "--set", "deck.port=0", *CHEAP)


def address_of(program):
    program.wait_for_text("the deck is at")
    return re.search(r"the deck is at (\S+)", program.output)[1]


class Deck:
    def __init__(self, tab, address):
        self.page = tab.page
        tab.open_deck(address)
        self.page.wait_for_selector("[data-figure=altitude]")

    def click(self, name, role="button"):
        self.page.get_by_role(role, name=name, exact=True).dispatch_event("click")

    def open(self, name):
        self.page.get_by_role("tab", name=name, exact=True).click()

    def field(self, label):
        row = self.page.get_by_text(label, exact=True).locator("xpath=ancestor::*[.//input][1]")
        return row.locator("input:visible").first

    def choose(self, label, option):
        self.field(label).click()
        self.click(option, "option")

    def download(self, button, folder):
        with self.page.expect_download() as started:
            self.click(button)
        started.value.save_as(path := folder / started.value.suggested_filename)
        return path

    def shows(self, text):
        self.page.get_by_text(text).first.wait_for()


class Truth:
    def __init__(self, probe, topic="odom"):
        self.probe, self.odometry = probe, probe.collect(Odometry, topic, NEWEST)
        probe.until(lambda: self.odometry)

    @property
    def position(self):
        return xyz(self.odometry[-1].pose.pose.position)

    def reaches(self, *position):
        self.probe.until(lambda: np.linalg.norm(self.position - position) < 0.02, position)


def test_flying_by_hand(sandbox, probe, tab):
    stack = sandbox.fly("none", *DECK, "--speed", 2)
    address = address_of(stack)
    deck, truth, events = Deck(tab, address), Truth(probe), probe.events()
    deck.click("Take off")
    truth.reaches(0, 0, 1.2)
    deck.field("x, east").fill("2")
    truth.reaches(2, 0, 1.2)
    deck.field("Yaw").fill("90")
    probe.until(lambda: truth.odometry[-1].pose.pose.orientation.z > 0.7)
    deck.field("Yaw").blur()
    deck.page.keyboard.press("i")  # forward, which is now north
    truth.reaches(2, 0.5, 1.2)
    deck.page.keyboard.press("r")
    truth.reaches(2, 0.5, 1.7)

    depths = probe.collect(Image, "camera/depth", NEWEST)
    deck.click("down")
    probe.until(lambda: depths and np.isfinite(np.frombuffer(depths[-1].data, np.float32)).all())
    assert np.frombuffer(depths[-1].data, np.float32) == pytest.approx(1.72, abs=0.1)
    deck.page.wait_for_function("[...document.images].some(image => image.naturalWidth == 320)")

    deck.click("Land")
    probe.until(lambda: "disarmed" in events)
    truth.reaches(2, 0.5, 0.04)

    deck.click("Pause")
    deck.shows("paused")
    paused = round(float(deck.page.inner_text("[data-figure^=time]").split()[0]) * 1e9)
    probe.until(lambda: stamp_of(truth.odometry[-1]) == paused)
    deck.click("Step")
    probe.until(lambda: stamp_of(truth.odometry[-1]) == paused + LONG_TICK * 1e9)
    deck.click("Run")
    probe.until(lambda: stamp_of(truth.odometry[-1]) > paused + LONG_TICK * 1e9)

    deck.click("Take off")
    truth.reaches(2, 0.5, 1.2)
    rotors = probe.collect(JointState, "rotors/state", NEWEST)
    deck.open("Conditions")
    deck.choose("Failed rotor", "rotor 2")
    probe.until(lambda: "crash" in events and rotors and rotors[-1].velocity[2] < 1)
    deck.shows("Rotor 2: failed")
    deck.open("Fly")
    deck.click("Reset")
    truth.reaches(0, 0, 0.04)
    assert stack.process.poll() is None and "Traceback" not in stack.output and not tab.errors
    assert all(address.removeprefix("http") in request for request in tab.requests)


def test_editing_and_downloading(sandbox, probe, tab):
    stack = sandbox.fly("none", *DECK, "--world", "course", "--speed", 0.2)
    deck = Deck(tab, address_of(stack))
    descriptions = probe.collect(String, "vehicle/description", LATCHED)
    deck.open("Vehicle")
    deck.choose("Preset", "hexa")
    deck.shows("hexa: 6 rotors")
    for text, explanation in (("1,5", "Mass, kg: "), ("50", "cannot lift itself")):
        deck.field("Mass, kg").fill(text)
        deck.shows(explanation)
    deck.click("Apply and reset")
    deck.field("Ct").fill("twelve")
    deck.shows("Ct: ")
    deck.field("Ct").fill("0.12")
    deck.shows("cannot lift itself")
    deck.field("Mass, kg").fill("1.7")
    deck.shows("6 rotors, 1.7 kg")
    deck.click("Apply and reset")
    probe.until(lambda: len(descriptions) > 1)
    probe.until(lambda: deck.field("Preset").input_value() == "as it flies")
    assert len(descriptions) == 2  # the refused values never reached the flight
    flown = load_vehicle(json.loads(descriptions[-1].data))
    diameter = load_vehicle("hexa").rotors[0].diameter
    assert (flown.mass, len(flown.rotors)) == (1.7, 6)
    assert flown.rotors[5].kf == pytest.approx(0.12 * 1.225 * diameter**4 / math.tau**2)
    vehicle = deck.download("Download vehicle", sandbox.folder)
    assert load_vehicle(vehicle) == flown

    settings = probe.collect(String, "sim/settings", LATCHED)
    deck.open("Conditions")
    deck.field("Wind north").fill("3")
    probe.until(lambda: settings and '"wind": [0.0, 3.0, 0.0]' in settings[-1].data)
    deck.field("Density").fill("1.1")
    probe.until(lambda: '"air_density": 1.1,' in settings[-1].data)
    world = deck.download("Download conditions", sandbox.folder)
    assert load_world(world).conditions.wind == (0, 3, 0)
    assert load_world(world).obstacles == load_world("course").obstacles
    assert fly("hover", vehicle=vehicle, world=world, duration=4).outcome == "completed"


def test_a_taken_port_two_tabs_and_a_closed_one_leave_the_flight_as_it_is(sandbox, probe, tab):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        options = ("--set", f"deck.port={port}", "--set", "simulator.start_paused=true")
        stack = sandbox.fly("--deck", "--duration", 2, *options)
        address = address_of(stack)
    assert f"port {port} is in use, so the deck is at http://127.0.0.1:" in stack.output
    other = Tab(tab.page.context.browser)
    deck, _ = Deck(tab, address), Deck(other, address)
    other.close()
    deck.click("Run")
    assert stack.summary()["trace_sha256"] == fly(duration=2).trace_sha256
    deck.shows("the flight is over")
    assert not sandbox.survivors()


def test_every_vehicle_is_shown_and_the_selected_one_obeys(sandbox, probe, tab):
    for name, north in (("uav0", 0), ("uav1", 2)):
        place = f"simulator.initial.position=[0,{north},0]"
        sandbox.fly("none", "--namespace", name, "--set", place, "--speed", 0.5, *CHEAP)
    first, second = Truth(probe, "uav0/odom"), Truth(probe, "uav1/odom")
    deck = Deck(tab, address_of(sandbox.node("deck", port=0)))
    deck.choose("Selected", "uav1")
    deck.page.wait_for_selector("[data-figure=north]:text('2.00 m')")
    deck.click("Take off")
    probe.until(lambda: second.position[2] > 0.5)
    assert first.position[2] == pytest.approx(0.04)


def test_what_cannot_be_served_is_explained(sandbox):
    node = sandbox.node("deck", host="")
    assert node.status == 2 and "give an address" in node.output
    sandbox.uninstall("viser")
    command = sandbox.fly("--deck")
    assert command.status == 2 and "viser>=" in command.output
