"""What an outside node finds on the graph, with every node of ours running."""

import contextlib
import importlib.util

import psutil
import pytest

pytest.importorskip("rclpy")
pytest.importorskip("rosbags")
pytest.importorskip("pymavlink")
pytest.importorskip("viser")

from diagnostic_msgs.msg import DiagnosticArray
from harness import Sandbox
from pinning import entries, hold_to_list, keys_of, listed
from probe import BEST_EFFORT, Probe, values_of
from rcl_interfaces.srv import ListParameters

BRIDGES = ("px4", "ardupilot", "betaflight")
OPTIONAL = (
    *("sensors.lidar.model=planar", "sensors.mocap.present=true", "sensors.vio.present=true"),
    "cameras.eye.gimbal=true",
)
# Every rclpy node has these.
STANDARD = ("rcl_interfaces", "type_description_interfaces")


@pytest.fixture(scope="module")
def box(tmp_path_factory):
    with contextlib.closing(Sandbox(tmp_path_factory.mktemp("graph"))) as sandbox:
        yield sandbox


@pytest.fixture(scope="module")
def stack(box):
    """The bridges wait in a namespace without a simulator, so they speak to no firmware.

    No program is forked from the tests' server, so each node imports all that it needs.
    """
    for bridge in BRIDGES:
        place = f"instance:={box.betaflight_instance}" if bridge == "betaflight" else "port:=0"
        options = ["--ros-args", "-r", "__ns:=/aside", "-p", place]
        box.python("-m", "quadsim_ros.nodes", bridge, *options)
    options = ["--estimator", "--pilot", "--deck", "--record", "bag", "--set", "deck.port=0"]
    options += ["--speed", 0.2, "--set", "pilot.start_driver=false"]
    for key in OPTIONAL:
        options += ["--set", f"simulator.overrides.{key}"]
    return box.python("-m", "quadsim_ros", "fly", "hover", *options)


@pytest.fixture(scope="module")
def probe(box, stack):
    with contextlib.closing(Probe(box.domain)) as probe:
        yield probe


def graph(node):
    def relative(name):
        shared = name in ("/clock", "/tf", "/tf_static", "/diagnostics")
        return name if shared else name.removeprefix("/aside").removeprefix("/")

    found = []
    for topic, _ in node.get_topic_names_and_types():
        ends = [("publishes", end) for end in node.get_publishers_info_by_topic(topic)]
        ends += [("reads", end) for end in node.get_subscriptions_info_by_topic(topic)]
        for role, end in ends:
            qos = end.qos_profile
            quality = qos.reliability.name.lower()
            quality += " latched" * (qos.durability.name == "TRANSIENT_LOCAL")
            found.append((end.node_name, role, relative(topic), end.topic_type, quality))
    for name, namespace in node.get_node_names_and_namespaces():
        with contextlib.suppress(Exception):  # it is not yet fully discovered
            services = node.get_service_names_and_types_by_node(name, namespace)
            found += [(name, "serves", relative(each), kind, "") for each, (kind,) in services]
    headings = {}
    for name, role, what, kind, quality in sorted(set(found)):
        # What the deck reads depends on what a browser shows.
        if name != "probe" and (name, role) != ("deck", "reads") and not kind.startswith(STANDARD):
            headings.setdefault(f"{name} {role}", []).append(f"{what} {kind} {quality}".strip())
    return headings


def test_a_fresh_interpreter_has_no_thread_that_keeps_it_from_forking_its_nodes(stack):
    assert stack.node("simulator").cmdline() == psutil.Process(stack.process.pid).cmdline()


def test_topics_and_services_with_their_types_and_qos(probe):
    def is_installed(entry):
        return importlib.util.find_spec(entry.split()[1].split("/")[0])

    expected = {name: list(filter(is_installed, under)) for name, under in listed("graph").items()}
    with contextlib.suppress(AssertionError):  # the comparison says what never came
        probe.until(lambda: entries(expected) <= entries(graph(probe.node)))

    hold_to_list("graph", graph(probe.node), expected)


def test_each_node_declares_the_listed_parameters(probe):
    for node, parameters in listed("parameters").items():
        service = f"{'aside/' * (node in BRIDGES)}{node}/list_parameters"
        wanted = {entry.split()[0] for entry in parameters}
        probe.until(
            lambda: wanted <= set(probe.call(ListParameters, service).result.names),  # noqa: B023
            f"the parameters of {node}",
        )


def test_the_fields_of_json_and_of_statuses(probe):
    description, settings = map(probe.latched_json, ("vehicle/description", "sim/settings"))
    assert settings["vehicle"] == description
    found = keys_of(description, "vehicle/description")
    # A node's section holds its parameters.
    found |= keys_of(settings, "sim/settings", opaque=["vehicle", *listed("parameters")])
    for topic in ("rotors/telemetry", "mission/status", "controller/status"):
        messages = probe.collect(DiagnosticArray, topic, BEST_EFFORT)
        found[topic] = list(values_of(probe.until(messages.copy, topic)[0].status[0]))
    messages = probe.collect(DiagnosticArray, "/diagnostics", BEST_EFFORT)

    def simulators():
        return [each for message in messages for each in message.status if "simulator" in each.name]

    found["/diagnostics"] = list(values_of(probe.until(simulators, "/diagnostics")[0]))
    hold_to_list("messages", found)
