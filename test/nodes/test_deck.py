"""A real browser drives the real stack. Each step is judged by what the simulator then does."""

import contextlib
import json
import math
import re
import signal
import socket

import numpy as np
import pytest
from harness import LONGEST_TICK, LONGEST_TICKS, Sandbox, wait_until

pytest.importorskip("rclpy")
pytest.importorskip("viser")

from browser import Tab
from diagnostic_msgs.msg import DiagnosticArray
from geometry_msgs.msg import PoseStamped, Transform
from nav_msgs.msg import Odometry
from probe import BEST_EFFORT, LATCHED, Probe, stamp_of, values_of, xyz
from rclpy.qos import QoSProfile
from rclpy.time import Time
from sensor_msgs.msg import Image, JointState
from std_msgs.msg import Empty, Header, String
from std_srvs.srv import Trigger
from trajectory_msgs.msg import MultiDOFJointTrajectory, MultiDOFJointTrajectoryPoint

from quadsim_ros import fly, load_vehicle, load_world
from quadsim_ros.testing import running

NEWEST = QoSProfile(depth=1, reliability=BEST_EFFORT.reliability)
CHEAP = (*LONGEST_TICKS, "--set", "simulator.overrides.camera.rate=4")
DECK = ("--deck", "--set", "deck.port=0", *CHEAP)
RED, GREEN = "rgb(255, 107, 107)", "rgb(105, 219, 124)"
PAUSED = ("--set", "simulator.start_paused=true")
# A flight that runs fast while the browser works only takes the cores from it.
SLOW, FAST = 0.25, 3.0
SHORT_MISSION = "format: 1\nsteps: [{hold: 0.3}]"


def address_of(program):
    program.wait_for_text("the deck is at")
    return re.search(r"the deck is at (\S+)", program.output)[1]


class Deck:
    def __init__(self, tab, address):
        self.tab, self.page, self.address = tab, tab.page, address
        self.field, self.type = tab.box, tab.type
        tab.open_deck(address)
        self.page.wait_for_selector("[data-figure=altitude]")

    @property
    def time(self):
        return float(self.page.inner_text("[data-figure^=time]").split()[0])

    def click(self, name, role="button"):
        self.page.get_by_role(role, name=name, exact=True).dispatch_event("click")

    def open(self, name):
        self.page.get_by_role("tab", name=name, exact=True).click()

    def choose(self, label, option):
        self.field(label).click()
        self.page.get_by_role("option", name=option, exact=True).click()

    def download(self, button, folder):
        with self.page.expect_download() as started:
            self.click(button)
        started.value.save_as(path := folder / started.value.suggested_filename)
        return path

    def shows(self, text):
        self.page.get_by_text(text).first.wait_for()

    def colour_of(self, title):
        """In one step, since the page replaces its headline six times a second."""
        script = """title => [...document.querySelectorAll("b")]
            .filter(each => each.innerText == title).map(each => getComputedStyle(each).color)[0]"""
        return self.page.wait_for_function(script, arg=title).json_value()

    def wait_for_a_refresh(self):
        """The page sends the boxes' values together with the time."""
        self.page.wait_for_function(
            "([time]) => document.querySelector('[data-figure^=time]').innerText != time",
            arg=[self.page.inner_text("[data-figure^=time]")],
            polling=20,
        )


class Truth:
    def __init__(self, probe, topic="odom"):
        self.probe, self.odometry = probe, probe.collect(Odometry, topic, NEWEST)
        probe.until(lambda: self.odometry)

    @property
    def position(self):
        return xyz(self.odometry[-1].pose.pose.position)

    def flies_until(self, condition, what="the condition"):
        self.probe.set_speed(FAST)
        self.probe.until(condition, what)
        self.probe.set_speed(SLOW)

    def reaches(self, *position):
        self.flies_until(lambda: np.linalg.norm(self.position - position) < 0.02, position)

    def hovers_at(self, *position):
        """The vehicle is still braking when it first comes within reach."""
        self.reaches(*position)
        reached = stamp_of(self.odometry[-1])
        self.flies_until(lambda: stamp_of(self.odometry[-1]) > reached + 1e9, "a second's hover")


@pytest.fixture(scope="class")
def session(chromium, tmp_path_factory):
    with contextlib.closing(Sandbox(tmp_path_factory.mktemp("by_hand"))) as box:
        lidar = ("--set", "simulator.overrides.sensors.lidar.model=planar")
        stack = box.fly("none", *DECK, *lidar, "--speed", SLOW, *PAUSED)
        with contextlib.closing(Tab(chromium)) as tab:
            yield box, stack, Deck(tab, address_of(stack))


class TestFlyingByHand:
    """One stack and one page. Each test starts from a reset."""

    @pytest.fixture
    def probe(self, session):
        with contextlib.closing(Probe(session[0].domain)) as probe:
            yield probe

    @pytest.fixture
    def deck(self, session, probe):
        _, stack, deck = session
        deck.open("Fly")
        epochs = probe.collect(Header, "sim/epoch", LATCHED)
        statuses = probe.collect(DiagnosticArray, "mission/status", NEWEST)
        probe.until(lambda: epochs)
        deck.click("Reset")
        deck.click("Run")
        # The page may say "idle" already, and the mission forgets what it is asked before a reset.
        probe.until(lambda: epochs[-1] != epochs[0], "the reset")
        epoch = Time.from_msg(epochs[-1].stamp).nanoseconds
        probe.until(lambda: statuses and stamp_of(statuses[-1]) >= epoch, "the mission's restart")
        deck.page.wait_for_selector("b:text-is('idle')")
        yield deck
        assert stack.process.poll() is None and "Traceback" not in stack.output
        assert not deck.tab.errors
        assert all(deck.address.removeprefix("http") in url for url in deck.tab.requests)

    def test_buttons_boxes_and_keys_fly_it_and_the_heading_shows(self, deck, probe):
        truth, events = Truth(probe), probe.events()
        deck.click("Take off")
        truth.reaches(0, 0, 1.2)
        deck.page.wait_for_selector("[data-status=commander]:text('the operator')")
        deck.type("x, east", "1.25", then="Tab")
        deck.type("Yaw", "90")
        deck.page.wait_for_selector("[data-figure=heading]:text('90° N')")
        truth.reaches(1.25, 0, 1.2)
        deck.page.keyboard.press("i")  # forward, which is now north
        deck.page.keyboard.press("r")
        truth.reaches(1.25, 0.5, 1.7)
        deck.shows("the operator")
        deck.click("Land")
        truth.flies_until(lambda: "disarmed" in events)
        truth.reaches(1.25, 0.5, 0.04)

    def test_the_active_camera_view_shows(self, deck, probe):
        deck.click("Take off")
        Truth(probe).reaches(0, 0, 1.2)
        depths = probe.collect(Image, "camera/depth", NEWEST)
        deck.click("down")
        deck.shows("View: down")
        probe.until(lambda: depths and np.isfinite(np.frombuffer(depths[-1].data, "f4")).all())
        assert np.frombuffer(depths[-1].data, "f4") == pytest.approx(1.22, abs=0.1)

    def test_it_takes_the_lidars_cloud_only_while_that_is_switched_on(self, deck, probe):
        deck.open("View")
        for subscribers in (1, 0):
            probe.until(lambda n=subscribers: probe.node.count_subscribers("/lidar/points") == n)
            deck.page.get_by_label("Lidar cloud").click()

    def test_no_panel_covers_a_control(self, deck):
        deck.page.wait_for_function("[...document.images].some(each => each.naturalWidth == 320)")
        assert deck.tab.covered_controls() == []

    def test_keys_work_after_a_dropdown_and_a_checkbox(self, deck, probe):
        truth = Truth(probe)
        settings = probe.collect(String, "sim/settings", LATCHED)
        deck.choose("Speed", "0.5x")
        probe.until(lambda: settings and '"real_time_factor": 0.5' in settings[-1].data)
        deck.page.keyboard.press("r")
        truth.reaches(0, 0, 0.54)
        deck.open("View")
        deck.page.get_by_label("Trail").click()
        deck.page.keyboard.press("r")
        truth.reaches(0, 0, 1.04)

    def test_a_density_is_sent_once_and_whole(self, deck, probe):
        settings = probe.collect(String, "sim/settings", LATCHED)

        def densities():
            documents = (json.loads(message.data) for message in settings)
            return [each["simulator"]["conditions"]["air_density"] for each in documents]

        probe.until(lambda: settings)
        deck.open("Conditions")
        deck.type("Density", "0.9", then="Escape")
        deck.type("Density", "0.7", after_each_key=deck.wait_for_a_refresh)
        probe.until(lambda: 0.7 in densities())
        assert densities() == [1.225, 0.7]
        deck.type("Density", "70")
        deck.shows("70 is out of range; type a value from 0.001 to 10")
        probe.until(lambda: deck.field("Density").input_value() == "0.7")
        deck.type("Density", "1.225")
        probe.until(lambda: densities() == [1.225, 0.7, 1.225])

    def test_a_reload_while_paused_keeps_the_rotors_and_the_plots(self, deck, probe):
        truth = Truth(probe)
        deck.click("Take off")
        truth.hovers_at(0, 0, 1.2)
        deck.click("Pause")
        deck.shows("paused")
        epoch = probe.latched_json("sim/settings")["epoch_ns"]
        probe.until(lambda: stamp_of(truth.odometry[-1]) == epoch + round(deck.time * 1e9))
        paused = stamp_of(truth.odometry[-1])
        deck.click("Step")
        probe.until(lambda: stamp_of(truth.odometry[-1]) == paused + LONGEST_TICK * 1e9)

        deck.page.reload()
        deck.page.wait_for_selector("tr[title] >> nth=3")
        probe.until(lambda: len(deck.tab.plots()) == 2)
        position, thrust = sorted((np.array(p["data"]) for p in deck.tab.plots()), key=len)[::-1]
        assert position[3].min() < 0.5 and position[3, -1] == pytest.approx(1.2, abs=0.02)
        assert thrust[1:, -1] == pytest.approx(9.81 / 4, abs=0.05)
        deck.click("Run")
        probe.until(lambda: stamp_of(truth.odometry[-1]) > paused + LONGEST_TICK * 1e9)

    def test_a_refused_target_says_why_and_what_to_do(self, deck, probe):
        truth = Truth(probe)
        deck.type("x, east", "30")
        deck.shows("30 is out of range; type a value from -20 to 20")
        points = [MultiDOFJointTrajectoryPoint(transforms=[Transform()]) for _ in range(2)]
        points[1].time_from_start.sec = 3000
        trajectory = MultiDOFJointTrajectory(points=points)
        probe.publisher(MultiDOFJointTrajectory, "command/trajectory").publish(trajectory)
        deck.page.wait_for_selector("[data-status=commander]:text('an outside node')")
        # At first it may be the start of a stream, which has other advice.
        statuses = probe.collect(DiagnosticArray, "controller/status", NEWEST)
        probe.until(lambda: statuses and values_of(statuses[-1].status[0])["outside"] != "stream")
        heard = deck.time
        wait_until(lambda: deck.time > heard + 0.2, "the page to catch up")
        deck.page.keyboard.press("i")
        deck.shows("Target: refused")
        deck.shows('in charge; press "Back to the programme" first')
        assert truth.position[0] == pytest.approx(0, abs=0.02)

    def test_a_wreck_is_headlined_as_one(self, deck, probe):
        truth, events = Truth(probe), probe.events()
        deck.type("Altitude", "3")
        truth.reaches(0, 0, 3)
        rotors = probe.collect(JointState, "rotors/state", NEWEST)
        deck.open("Conditions")
        deck.choose("Failed rotor", "rotor 2")
        truth.flies_until(lambda: "crash" in events and rotors and rotors[-1].velocity[2] < 1)
        deck.shows("Rotor 2: failed")
        assert deck.colour_of("crashed") == RED
        deck.shows("the supervisor")
        deck.choose("Failed rotor", "none")
        deck.open("Fly")
        deck.click("Take off")
        deck.shows("press Reset to fly again")
        deck.click("Reset and fly again")
        truth.reaches(0, 0, 0.04)


def test_a_box_keeps_its_text_in_a_mission_whose_end_waits_for_the_browser(sandbox, probe, tab):
    steps = "[{takeoff: 1}, {goto: {position: [-15, 0, 1], speed: 0.2}}]"
    (sandbox.folder / "m.yaml").write_text(f"format: 1\nsteps: {steps}")
    stack = sandbox.fly("m.yaml", *DECK, "--speed", 2, *PAUSED)
    deck, goals = Deck(tab, address_of(stack)), probe.collect(PoseStamped, "mission/goal")
    deck.click("Run")
    probe.until(lambda: float(deck.field("x, east").input_value()) < 0)
    truth = Truth(probe)
    deck.type("x, east", "3", then=None)
    typed_at = truth.position[0]
    probe.until(lambda: truth.position[0] < typed_at - 0.4)
    assert deck.field("x, east").input_value() == "3" and not goals
    deck.page.keyboard.press("Enter")
    probe.until(lambda: goals)
    assert [goal.pose.position.x for goal in goals] == [3]

    deck.click("Disarm")
    deck.shows("the flight is over")
    assert deck.colour_of("crashed") == RED
    deck.page.reload()
    deck.page.wait_for_selector("tr[title] >> nth=3")
    deck.click("Run")
    deck.shows("the flight is over; press Reset to fly again")
    assert stack.process.poll() is None
    tab.close()
    assert stack.summary(1)["outcome"] == "crashed"


@pytest.mark.parametrize("fleet", [(), ("--vehicles", 2)])
def test_a_stack_that_is_kept_open_flies_again_and_has_its_last_summary(sandbox, probe, fleet):
    mission = sandbox.folder / "m.yaml"
    mission.write_text(SHORT_MISSION)
    keep_open = probe.node.create_publisher(Empty, "sim/keep_open", 1)
    outcomes = probe.collect(String, f"{'uav1/' * bool(fleet)}sim/outcome", LATCHED)
    stack = sandbox.fly(mission, *fleet, *LONGEST_TICKS, "--speed", 0, "--record", "bag", *PAUSED)
    probe.pause(False)  # the flight is shorter than the discovery of the publisher

    def ends():
        return [end for each in outcomes if (end := json.loads(each.data))["ended_as"]]

    probe.until(ends)
    assert ends() == [{"epoch_ns": 0, "outcome": "completed", "ended_as": "completed"}]
    assert "call sim/reset" in probe.call(Trigger, "sim/step").message
    probe.trigger("sim/reset")
    probe.until(lambda: len(ends()) == 2)
    if fleet:
        stack.process.send_signal(signal.SIGINT)
    else:
        probe.node.destroy_publisher(keep_open)
    summary = stack.summary(130 if fleet else 0)
    assert summary["outcome"] == "completed" and summary["sim_time"] == pytest.approx(0.3, abs=0.03)


def test_editing_and_downloading_after_the_missions_end(sandbox, probe, tab):
    (sandbox.folder / "m.yaml").write_text(SHORT_MISSION)
    stack = sandbox.fly("m.yaml", *DECK, "--world", "course", *PAUSED)
    deck = Deck(tab, address_of(stack))
    deck.click("Run")
    deck.shows("Reset and fly again")
    assert deck.colour_of("completed") == GREEN
    descriptions = probe.collect(String, "vehicle/description", LATCHED)
    deck.open("Vehicle")
    deck.choose("Preset", "hexa")
    deck.shows("hexa: 6 rotors")
    for text, explanation in (("1,5", "Mass, kg: "), ("50", "cannot lift itself")):
        deck.type("Mass, kg", text)
        deck.shows(explanation)
    deck.click("Apply and reset")
    deck.type("Ct", "twelve")
    deck.shows("Ct: ")
    deck.type("Ct", "0.12")
    deck.shows("cannot lift itself")
    deck.type("Mass, kg", "1.7", then=None)  # the click commits it
    deck.page.get_by_role("button", name="Apply and reset").click()
    probe.until(lambda: len(descriptions) > 1)
    probe.until(lambda: deck.field("Preset").input_value() == "as it flies")
    assert len(descriptions) == 2  # the refused values never reached the flight
    flown = load_vehicle(json.loads(descriptions[-1].data))
    diameter = load_vehicle("hexa").rotors[0].diameter
    assert (flown.mass, len(flown.rotors)) == (1.7, 6)
    assert flown.rotors[5].kf == pytest.approx(0.12 * 1.225 * diameter**4 / math.tau**2)
    vehicle = deck.download("Download vehicle", sandbox.folder)
    assert load_vehicle(vehicle) == flown
    deck.type("Diameter, m", "0.4")
    deck.shows("overlap by")

    settings = probe.collect(String, "sim/settings", LATCHED)
    deck.open("Conditions")
    deck.type("Wind north", "3")
    probe.until(lambda: settings and '"wind": [0.0, 3.0, 0.0]' in settings[-1].data)
    world = deck.download("Download conditions", sandbox.folder)
    assert load_world(world).conditions.wind == (0, 3, 0)
    assert load_world(world).obstacles == load_world("course").named_obstacles
    tab.close()
    assert fly("hover", vehicle=vehicle, world=world, duration=4).outcome == "completed"
    assert stack.summary()["outcome"] == "completed"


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
    deck.shows("the stack has ended")
    assert not sandbox.survivors()


def test_every_vehicle_is_shown_and_the_selected_one_obeys(sandbox, probe, tab):
    lame = ["simulator.conditions.failed_rotors=[0,2]", "simulator.overrides.camera.present=false"]
    for name, assignments in (("uav0", lame), ("uav1", ["simulator.initial.position=[0,2,0]"])):
        options = (part for each in assignments for part in ("--set", each))
        sandbox.fly("none", "--namespace", name, "--speed", SLOW, *CHEAP, *options)
    first, second = Truth(probe, "uav0/odom"), Truth(probe, "uav1/odom")
    deck = Deck(tab, address_of(sandbox.node("deck", port=0)))
    deck.choose("Selected", "uav0")
    deck.shows("Rotors 0, 2: failed")
    deck.shows("This vehicle has no camera")
    deck.open("Conditions")
    probe.until(lambda: deck.field("Failed rotor").input_value() == "rotors 0, 2")
    deck.choose("Failed rotor", "rotor 1")
    deck.shows("Rotor 1: failed")
    deck.open("Fly")
    deck.choose("Selected", "uav1")
    deck.page.wait_for_selector("[data-figure=north]:text('2.00 m')")
    deck.click("Take off")
    probe.set_speed(FAST, "uav1/simulator")
    probe.until(lambda: second.position[2] > 0.5)
    assert first.position[2] == pytest.approx(0.04)


def test_what_is_spawned_moves_obeys_and_goes_while_the_stack_flies_on(tab):
    nodes = "window.__viserMutable.nodeRefFromName"
    bodies = f"Object.keys({nodes}).filter(name => name.endsWith('/body') && {nodes}[name]).length"
    # The east of the first box that moves, from its instance's matrix.
    box = f"{nodes}['/world/obstacles/moving_box']"
    east = f"{box}?.getObjectByProperty('isInstancedMesh2', true)?.getPositionAt(0).x"
    parameters = {"deck.port": 0, "simulator.tick": LONGEST_TICK}
    with running(mission="none", deck=True, parameters=parameters) as stack:
        wait_until(lambda: "the deck is at" in stack.output)
        deck = Deck(tab, re.search(r"the deck is at (\S+)", stack.output)[1])
        stack.step(round(1 / LONGEST_TICK))
        crate = {"shape": "box", "size": [1, 1, 1], "velocity": [1, 0, 0]}
        stack.spawn("crate", crate, position=(3, 0, 0.5))
        stack.spawn("uav1", {"mission": "none"}, position=(0, 3, 0))
        deck.page.wait_for_function(f"{east} == 3 && {bodies} == 2")

        deck.choose("Selected", "uav1")

        def obeys():  # the deck may not have found its service yet
            stack.step()
            if deck.page.locator("[data-figure=north]:text('3.00 m')").count():
                deck.click("Take off")
            return stack.state_of("uav1").rotor_speeds.any()

        wait_until(obeys)
        stack.wait_until(lambda: stack.state_of("uav1").position[2] > 0.5)
        assert stack.state.position[2] == pytest.approx(0.04)

        def shows_the_crate():  # the deck may miss the last tick of a step
            stack.step()
            return abs(deck.page.evaluate(east) - stack.state_of("crate").position[0]) < 0.2

        wait_until(shows_the_crate)
        stack.delete("uav1")
        stack.delete("crate")
        deck.page.wait_for_function(f"!{box} && {bodies} == 1")
        deck.page.wait_for_selector("[data-figure=north]:text('0.00 m')")
        assert "ended" not in deck.page.inner_text("[data-status=detail]") and tab.errors == []


def test_what_cannot_be_served_is_explained(sandbox):
    node = sandbox.node("deck", host="")
    assert node.status == 2 and "give an address" in node.output
    sandbox.uninstall("viser")
    command = sandbox.fly("--deck")
    assert command.status == 2 and "viser>=" in command.output
