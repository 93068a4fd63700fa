"""Files as a release wrote or read them. Users keep theirs, so these must always open."""

import csv
import hashlib
import math
import shutil

import numpy as np
import pytest
import yaml
from command import quadsim
from pinning import STORED, listed

from quadsim_ros import fly, load_vehicle, load_world
from quadsim_ros.formats.schema import to_plain
from quadsim_ros.mission.loading import load_mission
from quadsim_ros.specs.joystick import load_joystick
from quadsim_ros.specs.parameters import resolve_settings


def written(name):
    document = yaml.safe_load((STORED / name).read_text())
    return {key: value for key, value in document.items() if key not in ("format", "extends")}


def assert_holds(loaded, given, where=""):
    """Every value that the file gives has arrived."""
    if isinstance(given, dict):
        for key, value in given.items():
            assert_holds(loaded[key], value, f"{where}.{key}")
    elif isinstance(given, list):
        for index, pair in enumerate(zip(loaded, given, strict=True)):
            assert_holds(*pair, f"{where}[{index}]")
    else:
        assert (loaded if isinstance(given, str) else float(loaded)) == given, where


def test_no_stored_file_has_been_edited():
    digests = {
        path.relative_to(STORED).as_posix(): hashlib.sha256(path.read_bytes()).hexdigest()[:16]
        for path in STORED.rglob("*")
        if path.is_file()
    }
    assert digests == listed("stored"), "mend the reader, never the file; list a new file"


def test_the_vehicle():
    given, loaded = written("vehicle.yaml"), load_vehicle(STORED / "vehicle.yaml").describe()
    every, second = given.pop("rotor"), given.pop("rotor1")
    rotors = given["rotors"] = [every | rotor for rotor in given["rotors"]]
    rotors[1] |= second
    kf = rotors[2].pop("ct") * 1.225 * 0.13**4 / math.tau**2
    assert loaded["rotors"][2]["kf"] == pytest.approx(kf)
    assert loaded["rotors"][3]["kf"] == rotors[3].pop("kf") * rotors[3].pop("interference")
    assert_holds(loaded, given)


@pytest.mark.parametrize(
    ("name", "load"), [("world.yaml", load_world), ("joystick.yaml", load_joystick)]
)
def test_the_world_and_the_joystick(name, load):
    assert_holds(to_plain(load(STORED / name)), written(name))


def test_the_mission():
    def spelt_out(step):
        inner = {"steps": list(map(spelt_out, step.steps))} if step.keyword == "repeat" else {}
        return {step.keyword: to_plain(step) | inner}

    programme = load_mission(STORED / "mission.yaml")
    loaded = to_plain(programme) | {"steps": list(map(spelt_out, programme.steps))}
    assert_holds(loaded, written("mission.yaml"))


def test_the_python_mission(capsys):
    assert fly(STORED / "mission.py").outcome == "completed"
    printed = [float(word) for word in capsys.readouterr().out.split()]
    assert printed == pytest.approx([1, -2, 1.5, 0.5, 0, 0, 0.99], abs=0.02)


def test_the_parameters_arrive_and_fly_the_other_files():
    given = {node: part["ros__parameters"] for node, part in written("parameters.yaml").items()}
    for section in given.values():
        files = {key for key, value in section.items() if str(value).endswith(".yaml")}
        section |= {key: str(STORED / section[key]) for key in files}
    assert_holds(to_plain(resolve_settings(STORED / "parameters.yaml")), given)
    result = fly(params_file=STORED / "parameters.yaml")
    assert result.outcome == "completed"
    assert result.final_position == pytest.approx([0.5, -0.5, 0.05], abs=0.5)
    assert result.trace.position[:, 2].max() == pytest.approx(4, abs=0.5)
    assert {"rotor_damaged", "sensor_fault"} < {event.kind for event in result.events}


def test_the_fleet():
    leader, idle, last = fly(vehicles=STORED / "fleet.yaml").vehicles
    assert (leader.name, idle.name, last.name) == ("leader", "uav1", "uav2")
    assert leader.trace.orientation[0] == pytest.approx([0, 0, math.sin(0.25), math.cos(0.25)])
    assert leader.trace.position[:, 2].max() == pytest.approx(4, abs=0.1)
    assert idle.distance_flown == 0 and idle.final_position[:2] == [0, -8]
    assert last.trace.position[:, 0].max() == pytest.approx(-8 + 2, abs=0.1)  # the demo, moved
    assert 0.45 < last.battery_charge < 0.5


def test_the_sweep_resumes_with_the_same_draws(tmp_path):
    """It was stopped with five of its eight rows flown."""

    def rows(folder):
        with (folder / "rows/rows.csv").open(newline="") as file:
            return list(csv.DictReader(file))

    copy = shutil.copytree(STORED / "sweep", tmp_path / "sweep")
    command = quadsim("sweep", copy / "sweep.yaml", "-o", copy / "rows", "-j", 1, "--json")
    assert command.summary()["passed"] == 8 and "resuming after 5 of 8" in command.output
    before, after = rows(STORED / "sweep"), rows(copy)
    assert [{key: row[key] for key in before[0]} for row in after[:5]] == before
    assert after[7]["simulator.conditions.gust"] == before[4]["simulator.conditions.gust"]


def test_the_bag(tmp_path):
    """rp1 with the estimator, at a tick of 40 ms, for 0.6 s of a hover that starts at 1 m."""
    pytest.importorskip("rosbags")
    from quadsim_ros.bags.reader import read_bag

    bag, summary = read_bag(STORED / "bag"), yaml.safe_load((STORED / "summary.json").read_text())
    assert bag.notices == [] and bag.summary["trace_sha256"] == summary["trace_sha256"]
    for series in (bag.odometry, bag.estimate, bag.imu, bag.rotor_speeds):
        assert series.time == pytest.approx(np.arange(16) * 0.04)
    assert bag.odometry.position[0].tolist() == [0, 0, 1]
    assert bag.odometry.position[-1].tolist() == summary["final_position"]
    assert bag.battery.percentage[-1] == pytest.approx(summary["battery_charge"])
    assert bag.wind.velocity[0].tolist() == [1, 0, 0] and bag.telemetry.rpm.shape[1] == 4
    assert bag.states[0][1] == "takeoff" and len(bag.setpoints.time) >= 16
    assert [event.kind for event in bag.events] == [event["kind"] for event in summary["events"]]
    assert load_vehicle(bag.vehicle).mass == 1 and load_world(bag.settings["world"]).gravity == 9.81

    figures = quadsim("report", STORED / "bag", "--json").summary()
    assert figures["distance_flown"] == summary["distance_flown"] and figures["notices"] == []
    assert quadsim("export", STORED / "bag", "-o", tmp_path / "out").status == 0
    now, then = (
        np.genfromtxt(folder / "flight.csv", delimiter=",", names=True)
        for folder in (tmp_path / "out", STORED)
    )
    for column in then.dtype.names:
        assert now[column] == pytest.approx(then[column]), column


def test_the_bag_of_metadata_version_8_with_a_users_topic_and_parameters(tmp_path):
    """rp1_ideal, at a tick of 40 ms, for 0.4 s. A node sent the height, and changed its gain."""
    pytest.importorskip("rosbags")
    figures = quadsim("report", STORED / "bag_8", "--json").summary()
    assert figures["outcome"] == "completed" and figures["notices"] == []
    assert figures["parameters"]["planner"]["limits.box"] == [1, 2]
    change = {"time": 0.2, "node": "planner", "name": "gain", "value": 2.0}
    assert figures["parameter_changes"] == [change]
    assert quadsim("export", STORED / "bag_8", "-o", tmp_path / "out").status == 0
    heights, log = (
        np.genfromtxt(tmp_path / "out" / name, delimiter=",", names=True)
        for name in ("topics/debug.height.csv", "flight.csv")
    )
    assert len(log) == 11 and heights["data"][-11:] == pytest.approx(log["z"])


def test_the_flight_log():
    figures = quadsim("compare", STORED / "flight.csv", "--vehicle", "rp1", "--json").summary()
    assert figures["rows"] == 16 and figures["position_error_500ms"] < 0.1
