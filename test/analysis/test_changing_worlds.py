"""Reading and reporting the bag of changing_bag.py, whose docstring says what happens when."""

import math
import re
import resource
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from command import quadsim

pytest.importorskip("rosbags")
pytest.importorskip("plotly")

from changing_bag import PILLAR, PLATFORM, changing_bag, changing_messages, crate
from made_bags import write_bag

from quadsim_ros.analysis.report.composition import compose
from quadsim_ros.analysis.report.digest import digest, figures_of
from quadsim_ros.analysis.report.direct import RecordedFlight
from quadsim_ros.analysis.report.path_figures import PathFigures
from quadsim_ros.bags.jumps import jumps_in
from quadsim_ros.bags.reader import read_bag
from quadsim_ros.bags.recording import Recording
from quadsim_ros.bags.worlds import WorldReader, stays_of, world_history
from quadsim_ros.simulation.setup.preflight import preflight
from quadsim_ros.specs.parameters import assignment_layer, resolve_settings


@pytest.fixture(scope="module")
def bag(tmp_path_factory):
    return changing_bag(tmp_path_factory.mktemp("changing") / "bag")


@pytest.fixture(scope="module")
def recording(bag):
    return read_bag(bag)


def traces(flight):
    data = PathFigures({"": flight}).from_above()["data"]
    return {trace.get("name") or trace.get("text"): trace for trace in data}


def rows_of(html):
    rows = re.findall(r"<tr>(.*?)</tr>", html[: html.index("</main>")])
    return [re.findall(r"<td[^>]*>(.*?)</td>", row) for row in rows]


def test_each_obstacle_stays_from_its_coming_to_its_going(recording):
    stays = stays_of(world_history(recording)[0])
    assert [(s.obstacle.name, s.start, s.end, s.came, s.went) for s in stays] == [
        ("pillar", 0, 6, False, False),
        ("platform", 0, 6, False, False),
        ("crate", 1, 3, True, True),
        ("crate", 3, 5, True, True),
        ("ball", 6, math.inf, False, False),
    ]
    assert [stay.obstacle.position[0] for stay in stays[2:4]] == [3, 4]


def test_an_older_bags_world_counts_from_each_epoch_and_an_unreadable_one_is_empty():
    nameless = {key: value for key, value in PLATFORM.items() if key != "name"}
    worlds = [[nameless], [nameless], [{"shape": "torus"}]]
    told = [{"epoch_ns": n * 10**9, "world": {"obstacles": w}} for n, w in enumerate(worlds)]
    old = Recording(name="", namespace="", versions={"settings": [(0.0, each) for each in told]})
    versions, problems = world_history(old)
    assert [(v.since, v.epoch, [o.name for o in v.obstacles]) for v in versions] == [
        (0, 0, ["box_0"]),
        (1, 1, ["box_0"]),
        (2, 2, []),
    ]
    assert len(problems) == 1 and "torus" in problems[0]


def test_only_the_obstacles_that_changed_are_read_again():
    reader = WorldReader()
    first, second = (reader.read({"world": {"obstacles": [PILLAR, crate(x)]}}) for x in (1, 2))
    assert first.obstacles[0] is second.obstacles[0] and second.obstacles[1].position[0] == 2


def test_the_launched_vehicle_comes_first_though_only_the_spawned_one_has_a_summary(recording):
    assert (recording.namespace, recording.summary) == ("", None)
    assert [other.namespace for other in recording.spawned] == ["uav1"]


def test_a_spawned_vehicle_does_not_take_the_summary_of_an_earlier_flight(bag, tmp_path):
    assert figures_of(read_bag(bag, "uav1"))["outcome"] == "interrupted"
    cut = write_bag(tmp_path / "cut", [m for m in changing_messages() if m[2] < 7.5e9])
    figures = figures_of(read_bag(cut, "uav1"))
    assert (figures["outcome"], figures["sim_time"]) == ("unknown", pytest.approx(0.48))


def test_a_jump_is_neither_drawn_nor_counted_as_flown(recording):
    assert jumps_in(recording).tolist() == [3, 6]
    path = digest(recording).paths["flown"]
    assert np.nanmax(np.abs(np.diff(path[:, 1]))) == 0 and np.nanmin(path[:, 1]) == -2
    assert figures_of(replace(recording, epochs=[0.0]))["distance_flown"] == 0
    assert len(jumps_in(replace(recording, settings=None))) == 0  # a robot's odom may be noisy


def test_each_flight_is_drawn_in_its_own_world(recording):
    flight = digest(recording)
    first, second = (traces(flight.during(s)) for s in flight.scenery.by_world(flight.epochs))
    assert {"pillar", "platform", "crate", "ball"} & set(first) == {"pillar", "platform", "crate"}
    assert {"pillar", "platform", "crate", "ball"} & set(second) == {"ball"}
    assert set(first["names"]["text"]) == {
        "/uav1\n2.00 to 3.98 s",  # the tick at 4 s is its successor's
        "/uav1\n4.00 to 5.00 s",
        "platform\nhere at 2.00 s",  # right under the vehicle
        "crate\n1.00 to 3.00 s",
        "crate\n3.00 to 5.00 s",
    }
    assert np.ptp(first["platform"]["x"]) == 1 and abs(first["platform"]["x"].min() + 0.5) < 0.01
    track = second["tracks"]
    assert track["y"] == pytest.approx(-1 + 0.5 * (track["customdata"] - 6))
    assert np.nanmin(second["flown"]["customdata"]) == 6
    others = second["spawned"]
    assert others["x"][:-1] == pytest.approx(others["customdata"][:-1] - 7, abs=1e-5)


def test_the_tables_tell_what_came_and_went_and_which_settings_changed(recording):
    rows = rows_of(compose([digest(recording)]).html())
    for row in (
        ["platform", "0.000 s", "6.000 s", "box, moving at 1, 0, 0 m/s"],
        ["crate", "1.000 s", "3.000 s", "box at 3, 0, 0.5 m"],
        ["/uav1", "4.000 s", "5.000 s", "hexa, crashed"],
        ["/uav1", "7.000 s", "\N{EN DASH}", "racer, interrupted"],
        ["controller.gain", "3, then 5 from 2.480 s"],  # after the last tick that was recorded
    ):
        assert row in rows
    assert list(digest(recording).changed_settings) == ["controller.gain"]


def test_a_spawned_vehicles_report_has_the_world_where_it_then_was(bag):
    flight = digest(read_bag(bag, "uav1"))
    track = traces(flight.during([(0, 2)]))["tracks"]
    assert (track["customdata"][0], track["x"][0]) == (0, 0)  # it had moved for 2 s by then


def test_a_direct_flights_report_has_the_track_of_a_moving_obstacle(write):
    shuttle = "{shape: sphere, radius: 0.2, position: [2, 0, 1], path: {points: [[2, 1, 1]]}}"
    world = write("world.yaml", f"format: 1\nobstacles: [{shuttle}]")
    given = (f"simulator.world={world}", "simulator.duration=2")
    settings = resolve_settings(None, [assignment_layer(text) for text in given], "")
    flight = RecordedFlight({"": preflight(settings)})
    drawn = traces(digest(next(flight.recordings("flight", flight.fly()))))
    track = drawn["tracks"]
    assert track["y"] == pytest.approx(np.minimum(track["customdata"], 1))
    assert drawn["names"]["text"][0].startswith("sphere_0\nhere at ")


def test_the_export_has_each_vehicle_on_the_one_clock(bag, here):
    assert quadsim("export", bag, "--namespace", "uav1", "--format", "tum", "-o", "one").status == 0
    time, _, north = np.loadtxt(here / "one/truth.tum").T[:3]
    assert (time[0], north[time == 4].tolist(), time[-1]) == (2, [5], 8)
    assert quadsim("export", bag, "-o", "all").status == 0
    assert len(np.loadtxt(here / "all/truth.tum")) == 401
    assert (here / "all/topics/uav1.odom.csv").exists()


def test_a_bag_of_more_topics_than_files_may_be_open_is_exported(here):
    _, *message = next(each for each in changing_messages() if each[0] == "/odom")
    limits, count = (
        resource.getrlimit(resource.RLIMIT_NOFILE),
        len(list(Path("/dev/fd").iterdir())) + 50,
    )
    bag = write_bag(here / "bag", [(f"/uav{n}/odom", *message) for n in range(count)])
    resource.setrlimit(resource.RLIMIT_NOFILE, (count, limits[1]))
    try:
        command = quadsim("export", bag, "-o", "all")
    finally:
        resource.setrlimit(resource.RLIMIT_NOFILE, limits)
    assert command.status == 0 and len(list((here / "all/topics").iterdir())) == count
    assert f"/uav9, and {count - 10} more" in command.output
