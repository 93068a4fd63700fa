"""The user's topics and parameters: their time, their report and their export. No ROS is needed."""

import csv
import math

import numpy as np
import pytest
from bs4 import BeautifulSoup
from command import quadsim
from pinning import STORED

pytest.importorskip("rosbags")

from made_bags import STORE, messages_of, write_bag
from rosbags.typesys import Stores, get_types_from_msg, get_typestore

from quadsim_ros.bags.timeline import Timeline

MS, WALL = 10**6, 1_800_000_000
FIELDS = {bool: 1, int: 2, float: 3, str: 4, bytes: 5, list: 8}  # rcl_interfaces/ParameterType


def new(kind, *fields):
    return STORE.types[kind.replace("/", "/msg/")](*fields)


def parameter(name, value):
    def given(kind):
        return value if type(value) is kind else kind()

    arrays = [np.frombuffer(given(bytes), np.uint8), np.zeros(0, bool), np.zeros(0, np.int64)]
    fields = [*map(given, (bool, int, float, str)), *arrays, np.array(given(list), float), []]
    typed = new("rcl_interfaces/ParameterValue", FIELDS[type(value)], *fields)
    return new("rcl_interfaces/Parameter", name, typed)


def event(logged, node, deleted=(), **values):
    """Stamped by wall time, as a node without use_sim_time does."""
    changed = [parameter(*pair) for pair in values.items()]
    stamp, gone = new("builtin_interfaces/Time", WALL, 0), [parameter(name, 0) for name in deleted]
    message = new("rcl_interfaces/ParameterEvent", stamp, node, [], changed, gone)
    data = STORE.serialize_cdr(message, message.__msgtype__)
    return "/parameter_events", message.__msgtype__, logged, bytes(data)


def with_flight(path, messages, store=STORE):
    whole = messages_of(STORED / "bag") + messages
    return write_bag(path, sorted(whole, key=lambda message: message[2]), store)


def rows_of(path):
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def test_a_message_gets_the_tick_before_its_sending_whenever_it_is_taken():
    timeline = Timeline()
    timeline.hold("ahead of its tick", sent=250, now=300)
    timeline.tick(4, sent=100)
    assert not list(timeline.release(now=300))
    for stamp, sent in ((8, 200), (8, 260), (12, 300)):  # one tick is published twice
        timeline.tick(stamp, sent)
    timeline.hold("behind", sent=150, now=400)
    timeline.hold("before the start", sent=50, now=400)
    timeline.hold("in a pause", sent=350, now=400)
    expected = [(0, "before the start"), (4, "behind"), (8, "ahead of its tick")]
    assert list(timeline.release(now=400)) == expected
    assert list(timeline.release(now=10**9)) == [(12, "in a pause")]


def test_the_key_figures_hold_the_first_values_and_each_real_change(here):
    first = {"gain": 1, "limit": math.inf, "key": b"\xff\x01", "box": [1.0, 2.5], "old": "x"}
    events = [
        event(0, "/planner", **first, start_type_description_service=True),
        event(0, "/simulator", seed=3),
        event(0, "/_ros2cli_1", use_sim_time=False),
        event(100 * MS, "/planner", gain=1, late=7),
        event(210 * MS, "/planner", gain=True),
        event(400 * MS, "/planner", deleted=["old"]),
    ]
    figures = quadsim("report", with_flight(here / "bag", events), "--json").summary()
    expected = first | {"limit": "inf", "key": [255, 1], "late": 7}
    assert figures["parameters"] == {"planner": expected}
    assert figures["parameter_changes"] == [
        {"time": 0.21, "node": "planner", "name": "gain", "value": True},
        {"time": 0.4, "node": "planner", "name": "old", "value": None},
    ]


def test_a_bag_logged_by_wall_time_dates_a_change_by_the_odometry_before_it(here):
    events = [event(0, "/planner", gain=1), event(210 * MS, "/planner", gain=2)]
    messages = messages_of(with_flight(here / "ours", events))
    bag = write_bag(here / "theirs", [(t, k, WALL * 10**9 + ns, d) for t, k, ns, d in messages])
    (change,) = quadsim("report", bag, "--json").summary()["parameter_changes"]
    assert change["time"] == 0.2


def test_compared_flights_show_only_the_parameters_that_differ(here):
    with_flight(here / "soft", [event(0, "/planner", gain=1.0, mode="<b>same</b>")])
    changes = [event(0, "/planner", gain=2.0, mode="<b>same</b>", extra=5)]
    with_flight(here / "hard", [*changes, event(200 * MS, "/planner", gain=3.0)])
    alone, both = quadsim("report", "soft"), quadsim("report", "soft", "hard")
    assert '"<b>same</b>"' in alone.stdout and "same" not in both.stdout
    expected = [
        ["node", "parameter", "soft", "hard"],
        ["planner", "extra", "\N{EN DASH}", "5"],
        ["planner", "gain", "1.0", "2.0, then 3.0 from 0.200 s"],
    ]
    assert [line.split(maxsplit=3) for line in map(str.strip, both.stdout.splitlines())] == expected
    page = BeautifulSoup((here / "comparison.html").read_text(), "html.parser")
    (table,) = (table for table in page.select("main .table") if "planner" in table.text)
    assert [[cell.text for cell in row.select("th, td")] for row in table.select("tr")] == expected


@pytest.fixture
def own_types(here):
    """A bag with the user's nested type, unstamped, beside odometry of theirs on wall time."""
    store = get_typestore(Stores.ROS2_JAZZY)
    store.register(
        get_types_from_msg("string name\ngeometry_msgs/Point at\nbyte mask", "mine/msg/Leg")
    )
    store.register(get_types_from_msg("float64 t\nLeg[] legs\nfloat64[] costs", "mine/msg/Plan"))
    leg = store.types["mine/msg/Leg"]("home", new("geometry_msgs/Point", 1.0, 2.0, 3.0), -16)
    plan = store.types["mine/msg/Plan"](9.5, [leg, leg], np.arange(100.0))
    data = bytes(store.serialize_cdr(plan, "mine/msg/Plan"))
    topic, kind, _, odometry = next(m for m in messages_of(STORED / "bag") if m[0] == "/odom")
    on_wall_time = odometry[:4] + WALL.to_bytes(4, "little") + odometry[8:]
    messages = [(f"/vio{topic}", kind, 209 * MS, on_wall_time), event(0, "/planner", box=[1.0])]
    messages += [("/debug/plan", "mine/msg/Plan", 210 * MS, data)]
    return with_flight(here / "bag", messages, store)


def test_the_users_types_are_exported_on_the_flights_time(here, own_types):
    command = quadsim("export", own_types)
    assert command.status == 0
    assert "costs of /debug/plan was left out where it has more than 64" in command.output
    (row,) = rows_of(here / "bag_export/topics/debug.plan.csv")
    assert (row["t"], row["msg.t"], row["legs.1.at.z"]) == ("0.21", "9.5", "3.0")
    assert row["legs.0.mask"] == "240"  # ROS 2's byte has no sign, and that of rosbags has
    (row,) = rows_of(here / "bag_export/topics/parameter_events.csv")
    assert [row[key] for key in ("t", "node", "name", "value")] == [
        "0.0",
        "/planner",
        "box",
        "[1.0]",
    ]


def test_a_topic_that_is_asked_for_keeps_its_time_and_long_arrays(here, own_types):
    assert quadsim("export", own_types, "--topic", "debug/*").status == 0
    (file,) = (here / "bag_export/topics").iterdir()
    (row,) = rows_of(file)
    assert (row["t"], row["costs.99"]) == ("0.21", "99.0")
