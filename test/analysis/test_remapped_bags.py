"""Bags whose topics were remapped, made from the stored one. They need no ROS."""

import json

import pytest
from command import quadsim
from pinning import STORED

pytest.importorskip("rosbags")

from made_bags import STORE, messages_of, text_message, write_bag

from quadsim_ros.bags.reader import read_bag
from quadsim_ros.stack.topics import TOPICS, absolute

TICKS = 16


@pytest.fixture(scope="module")
def flight():
    return messages_of(STORED / "bag")


def remapped(flight, namespace, topics, until=10**9):
    """The flight as a stack in that namespace publishes it, with those remaps."""
    for topic, kind, logged, data in flight:
        name = topic if topic in TOPICS else topic[1:]
        if name == "sim/settings":
            settings = json.loads(STORE.deserialize_cdr(data, kind).data)
            data = text_message(json.dumps(settings | {"topics": topics}))
        if logged <= until:
            yield topics.get(name) or absolute(name, namespace), kind, logged, data


@pytest.mark.parametrize(
    ("namespace", "topics"),
    [
        ("", {"odom": "/foo"}),
        ("uav", {"odom": "/truth/odom", "imu/data": "/uav/imu", "rotors/state": "/joint_states"}),
        ("a/b", {"odom": "/foo", "sim/settings": "/config"}),
        ("", {"odom": "/odometry/filtered", "odometry/filtered": "/odom"}),
        ("uav", {"sim/settings": "/other/sim/settings"}),
    ],
)
def test_every_command_gives_what_it_gives_without_the_remaps(here, flight, namespace, topics):
    bag = write_bag(here / "bag", remapped(flight, namespace, topics))
    plain = quadsim("report", STORED / "bag", "--json").summary()
    assert quadsim("report", bag, "--json").summary() == plain | {"namespace": namespace}
    errors = [
        quadsim("compare", each, "--vehicle", "rp1", "--json").summary()["force_rmse_z"]
        for each in (bag, STORED / "bag")
    ]
    assert errors[0] == errors[1]
    for each, folder in ((bag, "remapped"), (STORED / "bag", "plain")):
        assert quadsim("export", each, "-o", folder).status == 0
    for name in ("flight.csv", "truth.tum", "estimate.tum"):
        assert (here / "remapped" / name).read_text() == (here / "plain" / name).read_text()


def test_another_robots_topic_under_the_old_name_is_not_taken_for_ours(here, flight):
    theirs = [("/odom", *rest) for topic, *rest in flight if topic == "/odometry/filtered"]
    bag = write_bag(here / "bag", [*theirs, *remapped(flight, "", {"odom": "/foo"})])
    truth = read_bag(STORED / "bag").odometry.position
    assert read_bag(bag).odometry.position.tolist() == truth.tolist()


@pytest.mark.parametrize("settings", ["sim/settings", "config"])
def test_each_vehicle_has_its_own_remaps(here, flight, settings):
    messages = []
    for name, until in (("one", 10**9), ("two", 200_000_000)):
        topics = {"odom": f"/truth/{name}", "events": "/events"}
        topics |= {"sim/settings": f"/{name}/config"} if settings == "config" else {}
        messages += remapped(flight, name, topics, until)
    bag = write_bag(here / "bag", sorted(messages, key=lambda message: message[2]))
    assert read_bag(bag).notices == ["this is the vehicle in /one; --namespace chooses /two"]
    assert len(read_bag(bag, "two").odometry.time) == 6

    pytest.importorskip("viser")
    from quadsim_ros.deck.replay.loading import load_bag

    fleet = load_bag(str(bag), None, None)
    assert [(each.name, len(each.motion.time)) for each in fleet] == [("/one", TICKS), ("/two", 6)]
    assert all(each.recording.events and not each.notices for each in fleet)


def test_a_users_odometry_is_no_second_vehicle_unless_it_is_asked_for(here, flight):
    theirs = [("/vio/odom", *rest) for topic, *rest in flight if topic == "/odometry/filtered"]
    bag = write_bag(here / "bag", flight + theirs)
    assert read_bag(bag).notices == []
    assert len(read_bag(bag, "vio").odometry.time) == TICKS


def test_export_takes_a_topic_by_its_real_name_or_by_ours(here, flight):
    bag = write_bag(here / "bag", remapped(flight, "uav", {"odom": "/foo"}))
    assert quadsim("export", bag, "--topic", "odom", "--topic", "wind", "-o", "ours").status == 0
    assert (
        quadsim("export", bag, "--topic", "/foo", "--topic", "uav/wind", "-o", "real").status == 0
    )
    for folder in ("ours", "real"):
        assert {file.name for file in here.glob(f"{folder}/*/*")} == {"foo.csv", "uav.wind.csv"}
