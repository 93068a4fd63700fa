"""Reading and exporting real recordings, in each form that `ros2 bag record` can give them."""

import contextlib
import csv
import json
import re
import shutil
import sqlite3
import tracemalloc
import xml.etree.ElementTree as ElementTree

import numpy as np
import pytest
from command import quadsim

pytest.importorskip("rclpy")

from evo.core import metrics, sync
from evo.tools import file_interface
from harness import ROOT, Sandbox, wait_until
from mcap.reader import make_reader
from mcap.writer import CompressionType
from mcap.writer import Writer as McapWriter
from rosbags.highlevel import AnyReader
from rosbags.rosbag2 import CompressionFormat, CompressionMode, StoragePlugin, Writer
from rosbags.typesys import Stores, get_types_from_msg, get_typestore

from quadsim_ros import fly
from quadsim_ros.bags.new_bag import NewBag
from quadsim_ros.bags.reader import read_bag
from quadsim_ros.errors import InputError
from quadsim_ros.stack.distribution import profile_variable
from quadsim_ros.stack.topics import TOPICS

WALL = 1_800_000_000 * 10**9
STORE = get_typestore(Stores.ROS2_JAZZY)


@pytest.fixture(scope="module")
def bag(tmp_path_factory):
    box = Sandbox(tmp_path_factory.mktemp("recorded"))
    box.fly("--estimator", "--duration", 3, "--speed", "max", "--record", "bag").summary()
    box.close()
    return box.folder / "bag"


@pytest.fixture(scope="module")
def trace():
    return fly(estimator=True, duration=3).trace


@pytest.fixture(scope="module")
def messages(bag):
    with AnyReader([bag]) as reader:
        return [(c.topic, c.msgtype, logged, bytes(data)) for c, logged, data in reader.messages()]


def rewrite(path, messages, storage="MCAP", compression="NONE", store=STORE):
    """Logged by the wall clock, as `ros2 bag record` does by default."""
    writer, connections = Writer(path, version=9, storage_plugin=StoragePlugin[storage]), {}
    writer.set_compression(CompressionMode[compression], CompressionFormat.ZSTD)
    with writer:
        for topic, kind, logged, data in messages:
            if topic not in connections:
                connections[topic] = writer.add_connection(topic, kind, typestore=store)
            writer.write(connections[topic], WALL + 3 * logged, data)
    return path


def assert_holds(recording, trace, ticks=751):
    assert recording.odometry.time == pytest.approx(trace.time[:ticks], abs=1e-12)
    assert np.array_equal(recording.odometry.position, trace.position[:ticks])


def rows_of(path):
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def test_every_series_equals_what_rosbags_decodes(bag, messages, trace):
    recording = read_bag(bag)
    assert_holds(recording, trace)
    assert not recording.notices and recording.summary["sim_time"] == 3
    assert [event.kind for event in recording.events] == ["armed", "liftoff"]
    assert recording.states[0] == (0, "takeoff") and recording.vehicle["name"] == "rp1"
    last = {topic: STORE.deserialize_cdr(data, kind) for topic, kind, _, data in messages}
    estimate, point = last["/odometry/filtered"], last["/mission/setpoint"].points[0]
    for values, expected in (
        (recording.estimate.position_variance, estimate.pose.covariance[14]),
        (recording.estimate.orientation, estimate.pose.pose.orientation.w),
        (recording.estimate.velocity, estimate.twist.twist.linear.z),
        (recording.estimate.body_rates, estimate.twist.twist.angular.z),
        (recording.imu.rates, last["/imu/data"].angular_velocity.z),
        (recording.imu.specific_force, last["/imu/data"].linear_acceleration.z),
        (recording.rotor_speeds.values, last["/rotors/state"].velocity[3]),
        (recording.motor_commands.values, last["/command/motors"].velocity[3]),
        (recording.setpoints.position, point.transforms[0].translation.z),
        (recording.setpoints.acceleration, point.accelerations[0].linear.z),
        (recording.telemetry.thrust_n, float(last["/rotors/telemetry"].status[3].values[1].value)),
        (recording.battery.current, last["/battery_state"].current),
    ):
        assert values.flat[-1] == expected


@pytest.mark.parametrize(
    ("storage", "compression"),
    [("MCAP", "STORAGE"), ("MCAP", "FILE"), ("SQLITE3", "NONE"), ("SQLITE3", "MESSAGE")],
)
def test_split_and_compressed_bags_on_wall_time(tmp_path, messages, trace, storage, compression):
    folder = tmp_path / "vol d'été"
    folder.mkdir()
    size = len(messages) // 11 + 1  # eleven parts, so that 10 sorts before 2 by its letters
    for number in range(11):
        part = messages[number * size : (number + 1) * size]
        written = rewrite(tmp_path / f"part_{number}", part, storage, compression)
        shutil.move(next(written.glob("part_*")), folder)
    recording = read_bag(folder)
    assert_holds(recording, trace)
    assert not recording.notices


@pytest.mark.parametrize("options", [{"compression": CompressionType.LZ4}, {"use_chunking": False}])
def test_files_of_the_mcap_library(tmp_path, messages, trace, options):
    with (tmp_path / "one.mcap").open("wb") as file:
        writer = McapWriter(file, **options)
        writer.start("ros2")
        schema = writer.register_schema("nav_msgs/msg/Odometry", "ros2idl", b"")
        channel = writer.register_channel("/odom", "cdr", schema)
        for topic, _, logged, data in messages:
            if topic == "/odom":
                writer.add_message(channel, WALL + logged, data, WALL)
        writer.finish()
    recording = read_bag(tmp_path / "one.mcap")
    assert_holds(recording, trace)
    assert recording.imu is recording.summary is None and recording.epochs == [0]


def test_a_namespace_is_found_and_can_be_chosen(tmp_path, messages, trace):
    first = [(f"/uav0{topic}", *rest) for topic, *rest in messages]
    second = [(f"/b/uav1{topic}", *rest) for topic, *rest in messages if rest[1] <= 10**9]
    path = rewrite(tmp_path / "two", first + second)
    assert_holds(read_bag(path), trace)
    assert "/b/uav1" in read_bag(path).notices[0]
    assert_holds(read_bag(path, "/b/uav1"), trace, ticks=251)
    with pytest.raises(InputError, match='did you mean "/uav0"'):
        read_bag(path, "uav")


def test_repeats_garbage_wall_stamps_and_a_second_run_do_not_spoil_it(tmp_path, messages, trace):
    spoilt = []
    for topic, kind, logged, data in messages:
        if topic == "/command/motors":
            data = data[:4] + (WALL // 10**9).to_bytes(4, "little") + data[8:]
        spoilt += [(topic, kind, logged, data)] * (2 if topic == "/odom" else 1)
        if logged == 10**9:
            spoilt.append((topic, kind, logged, data[:30]))
    recording = read_bag(rewrite(tmp_path / "spoilt", spoilt + messages))
    assert_holds(recording, trace)
    assert recording.motor_commands.time[-1] == pytest.approx(3, abs=0.01)
    assert "time starts again" in recording.notices[0]
    assert "1 unreadable messages on odom were left out" in recording.notices


@pytest.mark.parametrize("form", [("MCAP", "NONE"), ("MCAP", "STORAGE"), ("MCAP", "FILE")])
def test_a_file_that_is_cut_short_gives_what_came_before(tmp_path, messages, trace, form):
    folder = rewrite(tmp_path / "cut", messages, *form)
    (folder / "metadata.yaml").unlink()
    (file,) = folder.iterdir()
    file.write_bytes(file.read_bytes()[: file.stat().st_size * 2 // 3])
    recording = read_bag(folder)
    assert "cut short" in recording.notices[0] and len(recording.odometry.time) > 375
    assert_holds(recording, trace, len(recording.odometry.time))


def test_a_fit_names_a_damaged_stretch(bag, here):
    (file,) = shutil.copytree(bag, here / "bag").glob("*.mcap")
    with file.open("rb") as stream:
        second = make_reader(stream).get_summary().chunk_indexes[1]
    data = bytearray(file.read_bytes())
    data[second.chunk_start_offset + 100] ^= 1
    file.write_bytes(data)
    # With the whole bag too: where a chunk ends depends on the load, and the rest may be too short.
    fit = quadsim("fit", "bag", bag, "--vehicle", "rp1", "-o", "a.yaml", "--json").summary()
    assert "bag_0.mcap is damaged" in fit["notes"][0]


def test_a_database_that_is_cut_short_is_named(tmp_path, messages):
    (file,) = rewrite(tmp_path / "cut", messages, "SQLITE3").glob("*.db3")
    file.write_bytes(file.read_bytes()[: file.stat().st_size * 2 // 3])
    assert read_bag(file).notices[0].startswith("cut.db3 was cut short")


def test_a_database_that_was_left_with_its_log(tmp_path, messages, trace):
    (file,) = rewrite(tmp_path / "live", messages, "SQLITE3").glob("*.db3")
    with contextlib.closing(sqlite3.connect(file, isolation_level=None)) as database:
        database.execute("PRAGMA journal_mode = WAL")
        database.execute("DELETE FROM messages WHERE timestamp > ?", [WALL + 3 * 10**9])
        shutil.copytree(file.parent, tmp_path / "killed")
    assert_holds(read_bag(tmp_path / "killed"), trace, ticks=251)


def test_a_killed_recording_lacks_less_than_its_last_second(sandbox):
    # By UDP: a recorder that is killed with shared memory's lock takes the simulator's summary too.
    sandbox.environment[profile_variable()] = str(ROOT / "config/fastdds.xml")
    stack = sandbox.fly("--speed", "max", "--record", "bag", "--set", "simulator.stall_timeout=3")
    recorder = stack.node("recorder")
    stack.wait_for_text("liftoff")
    wait_until(lambda: sum(f.stat().st_size for f in sandbox.folder.glob("bag/*")) > 1.5e6)
    recorder.kill()
    flown = stack.summary(1)["sim_time"]
    recording = read_bag(sandbox.folder / "bag")
    assert "cut short" in recording.notices[0] and recording.summary is None
    assert flown - 1 < recording.odometry.time[-1] <= flown


def test_what_is_no_bag_is_refused(here, write):
    write("junk.mcap", "not a bag at all")
    write("notes.txt", "")
    for name, cause in (
        ("gone", "no such bag"),
        (".", "no topics"),
        ("notes.txt", "not a ROS 2 bag"),
    ):
        command = quadsim("export", name)
        assert command.status == 2 and cause in command.output, command.output


@pytest.fixture(scope="module")
def exported(bag):
    box = Sandbox(bag.parent)
    box.uninstall("rclpy")
    assert box.quadsim("export", bag).status == 0
    again = box.quadsim("export", bag)
    assert again.status == 2 and "never overwritten" in again.output
    return bag.parent / "bag_export"


def test_evo_reads_the_tum_files(exported, trace):
    truth, estimate, setpoint = (
        file_interface.read_tum_trajectory_file(exported / f"{name}.tum")
        for name in ("truth", "estimate", "setpoint")
    )
    assert truth.check()[0] and setpoint.check()[0]
    assert truth.positions_xyz == pytest.approx(trace.position)
    assert truth.orientations_quat_wxyz[:, 0] == pytest.approx(trace.orientation[:, 3])
    error = metrics.APE()
    error.process_data(sync.associate_trajectories(truth, estimate))
    assert 1e-3 < error.get_statistic(metrics.StatisticsType.rmse) < 0.2


def test_the_flight_log_and_the_topics_are_csv(exported, trace):
    log = np.genfromtxt(exported / "flight.csv", delimiter=",", names=True)
    assert " ".join(log.dtype.names) == (
        "t x y z vx vy vz qx qy qz qw wx wy wz ax ay az rotor0 rotor1 rotor2 rotor3"
    )
    assert log["vx"] == pytest.approx(trace.velocity[:, 0], abs=1e-9)
    assert log["az"].mean() == pytest.approx(9.81, abs=0.3)
    odometry = rows_of(exported / "topics/odom.csv")
    assert [float(row["pose.pose.position.z"]) for row in odometry] == list(trace.position[:, 2])
    assert rows_of(exported / "topics/rotors.telemetry.csv")[-1]["name"] == "rotor3"
    (summary,) = rows_of(exported / "topics/sim.summary.csv")
    assert json.loads(summary["data"])["outcome"] == "completed" and summary["t"] == "3.0"


def test_a_type_of_the_users_own_is_exported_by_the_bags_definition(here):
    store, kind = get_typestore(Stores.EMPTY), "mine/msg/Gains"
    store.register(get_types_from_msg("string note\nfloat64[] values", kind))
    sent = [store.types[kind]('a,"b"\n', np.arange(count) / 2) for count in (1, 3)]
    messages = [("/gains", kind, 0, store.serialize_cdr(message, kind)) for message in sent]
    command = quadsim("export", rewrite(here / "own", messages, store=store))
    assert command.status == 0 and "holds no vehicle" in command.output
    rows = rows_of(here / "own_export/topics/gains.csv")
    assert [(row["note"], row["values.2"]) for row in rows] == [('a,"b"\n', ""), ('a,"b"\n', "1.0")]


def test_each_curve_of_the_plotjuggler_layout_is_in_a_recording(messages):
    last = {topic: STORE.deserialize_cdr(data, kind) for topic, kind, _, data in messages}
    curves = list(ElementTree.parse(ROOT / "config/quadsim.plotjuggler.xml").iter("curve"))
    assert curves
    for name in (curve.get("name") for curve in curves):
        topic = next(topic for topic in last if name.startswith(f"{topic}/"))
        value, steps = last[topic], re.findall(r"\w+", name.removeprefix(topic))
        if hasattr(value, "name"):  # PlotJuggler lists a JointState by its names
            steps = [steps[1], str(value.name.index(steps[0]))]
        for step in steps:
            step = "w" if step in ("roll", "pitch", "yaw") else step  # it derives these
            value = value[int(step)] if step.isdigit() else getattr(value, step)
        assert isinstance(value, float), name


def test_a_long_recording_is_indexed_whole_and_its_writer_does_not_grow(tmp_path):
    bag, chunks = NewBag(tmp_path / "bag"), 3000

    def write(stamps):
        for stamp in stamps:
            bag.write("/clock", TOPICS["/clock"], stamp, b"\0\1\0\0" + bytes(8))
            bag.flush()

    write([0])
    tracemalloc.start()
    write(range(1, chunks))
    kept = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    assert bag.close() == chunks and kept < 10 * chunks  # one chunk's index has 74 bytes
    assert {file.name for file in (tmp_path / "bag").iterdir()} == {"bag_0.mcap", "metadata.yaml"}
    with (tmp_path / "bag/bag_0.mcap").open("rb") as file:
        by_index = make_reader(file).iter_messages(reverse=True)
        assert [message.log_time for _, _, message in by_index] == list(range(chunks))[::-1]
