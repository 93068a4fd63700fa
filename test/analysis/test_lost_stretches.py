"""Damage to a bag is named with its stretch of time, and the rest is kept. Needs no ROS."""

import contextlib
import os
import random
import shutil
import sqlite3
import struct
from dataclasses import replace

import numpy as np
import pytest
from command import quadsim
from full_disk import files_up_to
from harness import ROOT

pytest.importorskip("rosbags")

from made_bags import STORE, messages_of, write_bag
from mcap.reader import make_reader
from mcap.stream_reader import StreamReader
from mcap.writer import CompressionType
from mcap.writer import Writer as McapWriter
from rosbags.rosbag2 import StoragePlugin, Writer

from quadsim_ros.analysis.fitting.flight_file import read_flight
from quadsim_ros.analysis.fitting.recorded_flight import log_of_recording
from quadsim_ros.analysis.report.digest import digest
from quadsim_ros.analysis.report.flight import Flight
from quadsim_ros.bags.new_bag import NewBag
from quadsim_ros.bags.plausibility import without
from quadsim_ros.bags.reader import read_bag, read_fleet
from quadsim_ros.bags.recording import Wind
from quadsim_ros.bags.storage import Bag
from quadsim_ros.bags.vehicles import Vehicles
from quadsim_ros.errors import InputError
from quadsim_ros.stack.topics import TOPICS

RELEASED = ROOT / "test/interface/stored/bag"  # a hover of 16 ticks, with no checksums
TICK, TICKS_A_CHUNK = 40_000_000, 2
WALL = 1_800_000_000 * 10**9
THIRD_CHUNK = "bag_0.mcap is damaged: the stretch from 0.120 s to 0.240 s is lost"
TRIALS = int(os.environ.get("QUADSIM_DAMAGE_TRIALS", "12"))


@pytest.fixture(scope="module")
def messages():
    return messages_of(RELEASED)


@pytest.fixture(scope="module")
def whole():
    return read_bag(RELEASED)


def in_chunks(messages):
    numbers = [min(logged, 15 * TICK) // (TICKS_A_CHUNK * TICK) for _, _, logged, _ in messages]
    return [[m for m, n in zip(messages, numbers, strict=True) if n == each] for each in range(8)]


def record(folder, messages, killed=False):
    """As the recorder does."""
    bag = NewBag(folder)
    for chunk in in_chunks(messages):
        for topic, _, logged, data in chunk:
            bag.write(topic, TOPICS.get(topic) or TOPICS[topic[1:]], logged, data)
        bag.flush()
    (file,) = folder.iterdir()
    unfinished = file.read_bytes()
    bag.close()
    if killed:
        file.write_bytes(unfinished)
        (folder / "metadata.yaml").unlink()
    return file


def by_library(file, chunks, **options):
    """Logged by the wall clock, as `ros2 bag record` does."""
    file.parent.mkdir(exist_ok=True)
    writer, channels = McapWriter(str(file), **options), {}
    writer.start("ros2")
    for chunk in chunks:
        for topic, kind, logged, data in chunk:
            if topic not in channels:
                text = STORE.generate_msgdef(kind, ros_version=2)[0].encode()
                schema = writer.register_schema(kind, "ros2msg", text)
                channels[topic] = writer.register_channel(topic, "cdr", schema)
            writer.add_message(channels[topic], WALL + logged, data, WALL)
        writer.flush()
    writer.finish()
    return file


@pytest.fixture
def file(tmp_path, messages):
    return record(tmp_path / "bag", messages)


def chunks_of(file):
    with file.open("rb") as stream:
        return make_reader(stream).get_summary().chunk_indexes


def flip(file, offset, bit=0):
    data = bytearray(file.read_bytes())
    data[offset] ^= 1 << bit
    file.write_bytes(data)


def place_of(file, row):
    """Of an odometry's three numbers in the file, at the last of them."""
    return file.read_bytes().index(struct.pack("<3d", *row)) + 16


def ticks_of(recording):
    return np.round(recording.odometry.time * 1e9 / TICK).astype(int).tolist()


def all_but(*ticks):
    return [tick for tick in range(16) if tick not in ticks]


def test_a_recording_has_checksums_that_the_library_accepts(file, messages):
    with file.open("rb") as stream:
        found = list(StreamReader(stream, emit_chunks=True, validate_crcs=True).records)
    sums = [value for each in found for name, value in vars(each).items() if name.endswith("crc")]
    assert len(sums) == 8 + 2 and all(sums)  # each chunk's, the data's and the summary's
    with file.open("rb") as stream:
        assert len(list(make_reader(stream, validate_crcs=True).iter_messages())) == len(messages)
    assert sorted(messages_of(file.parent)) == sorted(messages)


def test_each_command_names_the_stretch_of_a_flipped_bit_and_keeps_the_rest(here, file, whole):
    flip(file, place_of(file, whole.odometry.position[4]) + 7, 6)
    heights = whole.odometry.position[all_but(4, 5), 2]
    figures = quadsim("report", "bag", "--json").summary()
    assert figures["max_altitude"] == heights.max() and len(figures["notices"]) == 1
    assert figures["notices"][0].startswith(THIRD_CHUNK)
    for command in (
        ("export", "bag"),
        ("export", "bag", "--topic", "imu/data", "-o", "imu"),
        ("compare", "bag", "--vehicle", "rp1"),
    ):
        done = quadsim(*command)
        assert " ".join(done.output.split()).count(THIRD_CHUNK) == 1, done.output
    log = np.genfromtxt("bag_export/flight.csv", delimiter=",", names=True)
    assert log["z"] == pytest.approx(heights, abs=1e-10)


def test_a_replay_has_the_notice(file, whole):
    pytest.importorskip("viser")
    from quadsim_ros.deck.replay.loading import load_bag

    flip(file, place_of(file, whole.odometry.position[4]))
    (replayed,) = load_bag(str(file), None, None)
    assert replayed.recording.notices[0].startswith(THIRD_CHUNK)


def test_a_chart_draws_no_line_across_the_stretch(file, whole):
    flip(file, place_of(file, whole.odometry.position[4]))
    path = digest(read_bag(file)).paths["flown"]
    assert np.flatnonzero(np.isnan(path[:, 0])).tolist() == [4]


def test_nothing_is_interpolated_across_setpoints_and_wind_that_are_lost(whole):
    gap = np.isin(np.arange(16), [6, 7])
    wind, setpoints = (
        without(series, (series.time > 0.21) & (series.time < 0.3))
        for series in (Wind(whole.odometry.time, np.zeros((16, 3))), whole.setpoints)
    )
    recording = replace(whole, wind=wind, setpoints=setpoints, losses=[(0.2, 0.21)])
    assert np.isnan(Flight(recording).tracking_error[:, 2]).tolist() == gap.tolist()
    assert log_of_recording(RELEASED, recording).spoiled.tolist() == gap.tolist()


@pytest.mark.parametrize(
    "offset", [0, 1, 5, 25, 33, 37, 41, 49, 50, -1], ids=lambda offset: f"byte {offset}"
)
def test_damage_to_any_field_of_a_chunk_costs_that_chunk(file, offset):
    third = chunks_of(file)[2]
    flip(file, third.chunk_start_offset + offset % third.chunk_length)
    recording = read_bag(file)
    assert ticks_of(recording) == all_but(4, 5) and recording.losses == [(0.12, 0.24)]


def test_a_chunk_that_is_cut_out_cleanly_is_missed(file):
    third, fourth = (chunk.chunk_start_offset for chunk in chunks_of(file)[2:4])
    file.write_bytes(file.read_bytes()[:third] + file.read_bytes()[fourth:])
    assert read_bag(file).notices[0].startswith(THIRD_CHUNK)


@pytest.mark.parametrize("where", ["header", "message index", "summary"])
def test_damage_outside_the_messages_costs_none(file, where):
    third = chunks_of(file)[2]
    index = third.chunk_start_offset + third.chunk_length + 1
    summary = file.read_bytes().rindex(b"/odom\3\0\0\0cdr")
    flip(file, {"header": 9, "message index": index, "summary": summary}[where])
    recording = read_bag(file)
    assert ticks_of(recording) == all_but() and not recording.losses
    assert "damaged index or header" in recording.notices[0]


@pytest.mark.parametrize("killed", [False, True])
def test_the_loss_of_the_first_chunk_leaves_the_topics_and_the_start(tmp_path, messages, killed):
    file = record(tmp_path / "bag", messages, killed)
    flip(file, file.read_bytes().index(b'"simulator"'))
    recording = read_bag(file)
    assert ticks_of(recording) == all_but(0, 1) and recording.epochs == [0]
    assert "all before 0.080 s is lost" in recording.notices[0]
    assert "its settings may be what was lost" in read_flight(file).notes[-1]


@pytest.mark.parametrize(
    ("gone", "lost"), [(0, "all before 0.080 s"), (2, "0.120 s to 0.240 s"), (7, "after 0.520 s")]
)
def test_a_missing_file_of_a_split_bag_is_named(tmp_path, messages, gone, lost):
    for number, chunk in enumerate(in_chunks(messages)):
        by_library(tmp_path / f"bag_{number}.mcap", [chunk])
    names = "".join(f"    - bag_{number}.mcap\n" for number in range(8))
    (tmp_path / "metadata.yaml").write_text(f"information:\n  relative_file_paths:\n{names}")
    (tmp_path / f"bag_{gone}.mcap").unlink()
    (notice,) = read_bag(tmp_path).notices
    assert notice.startswith(f"bag_{gone}.mcap is missing") and lost in notice


def damage(data, chance):
    start, length = chance.randrange(len(data)), int(4000 ** chance.random())
    instead = chance.choice(["bit", "bit", "zeros", "noise", "nothing", "end"])
    middle = {
        "bit": bytes([data[start] ^ 1 << chance.randrange(8)]) + data[start + 1 : start + length],
        "zeros": bytes(length),
        "noise": chance.randbytes(length),
    }
    rest = b"" if instead == "end" else data[start + length :]
    return (data[:start] + middle.get(instead, b"") + rest)[: len(data)]


def as_sqlite(folder, messages):
    connections = {}
    with Writer(folder, version=8, storage_plugin=StoragePlugin.SQLITE3) as writer:
        for topic, kind, logged, data in messages:
            if topic not in connections:
                connections[topic] = writer.add_connection(topic, kind, typestore=STORE)
            writer.write(connections[topic], WALL + logged, data)
    return next(folder.glob("*.db3"))


CHECKED = {
    "ours": record,
    "killed": lambda folder, messages: record(folder, messages, killed=True),
    "zstd": lambda folder, messages: by_library(folder / "bag.mcap", in_chunks(messages)),
    "lz4": lambda folder, messages: by_library(
        folder / "bag.mcap", in_chunks(messages), compression=CompressionType.LZ4
    ),
}
UNCHECKED = {
    "released": lambda folder, _: shutil.copytree(RELEASED, folder) / "bag_0.mcap",
    "no checksums": lambda folder, messages: by_library(
        folder / "bag.mcap",
        in_chunks(messages),
        compression=CompressionType.NONE,
        enable_crcs=False,
    ),
    "unchunked": lambda folder, messages: by_library(
        folder / "bag.mcap", [messages], use_chunking=False
    ),
    "sqlite": as_sqlite,
}


@pytest.mark.parametrize("form", CHECKED | UNCHECKED)
def test_random_damage_is_never_silent(tmp_path, messages, whole, form):
    original = (CHECKED | UNCHECKED)[form](tmp_path / "bag", messages)
    data, file = original.read_bytes(), tmp_path / original.name
    for seed in range(TRIALS):
        file.write_bytes(damage(data, random.Random(seed)))
        with contextlib.suppress(InputError), Bag(file) as bag:
            vehicles = Vehicles(bag)
            (recording,) = read_fleet(vehicles, [vehicles.choose("")], ["odom", "imu/data"])
            time = recording.odometry.time if recording.odometry else np.empty(0)
            if form in UNCHECKED:
                assert len(time) == 16 or recording.notices, seed
                assert not len(time) or np.abs(recording.odometry.position).max() < 200, seed
                continue
            if form == "killed" and not len(time):  # the only definition of odom is gone
                assert "damaged" in recording.notices[0] or "cut short" in recording.notices[0]
                continue
            kept = np.isin(whole.odometry.time, time)
            for lost in whole.odometry.time[~kept]:
                assert any(start < lost < end for start, end in recording.losses), seed
            if kept.any():
                assert np.array_equal(recording.odometry.position, whole.odometry.position[kept])
            assert (~kept).sum() <= 4 or len(data) - file.stat().st_size > 4000, seed


def odometry_bag(path, messages, changes):
    """Three seconds at 250 Hz and 0.4 m, with no checksums. `changes` are (second, z) by tick."""
    template = next(each for each in messages if each[0] == "/odom")
    message, rows = STORE.deserialize_cdr(template[3], template[1]), []
    for tick in range(750):
        stamp = message.header.stamp
        second, stamp.nanosec = divmod(tick * 4_000_000, 10**9)
        stamp.sec, message.pose.pose.position.z = changes.get(tick, (second, 0.4))
        data = bytes(STORE.serialize_cdr(message, template[1]))
        rows.append((*template[:2], WALL + tick * 4_000_000, data))
    settings = next(each for each in messages if each[0] == "/sim/settings")
    return write_bag(path, [settings, *rows])


@pytest.mark.parametrize(
    ("tick", "second", "height", "notice"),
    [
        (600, 2, 0.4 * 2.0**1023 * 2, "an impossible sample on odom at 2.400 s was left out"),
        (600, 2, 0.8, "an impossible sample on odom at 2.400 s was left out"),
        (600, 2, -0.4, "an impossible sample on odom at 2.400 s was left out"),
        (749, 2, 102.4, "an impossible sample on odom at 2.996 s was left out"),
        (600, 18, 0.4, "an impossible sample on odom at 18.400 s was left out"),
        (100, 16, 0.4, "an impossible sample on odom at 16.400 s was left out"),
        (600, 0, 0.4, "1 unreadable messages on odom were left out"),
    ],
)
def test_without_checksums_an_impossible_sample_is_left_out(
    tmp_path, messages, tick, second, height, notice
):
    recording = read_bag(odometry_bag(tmp_path / "bag", messages, {tick: (second, height)}))
    assert recording.notices == [notice]
    assert recording.odometry.position[:, 2].tolist() == [0.4] * 749


def test_a_jump_that_stays_is_no_damage(tmp_path, messages):
    after_a_reset = dict.fromkeys(range(500, 750), (2, 50.0))
    recording = read_bag(odometry_bag(tmp_path / "bag", messages, after_a_reset))
    assert not recording.notices and len(recording.odometry.time) == 750


@pytest.mark.parametrize("find", [bytes.index, bytes.rindex], ids=["in the data", "in the summary"])
def test_without_checksums_the_other_copy_of_a_topics_name_stands_in(tmp_path, find):
    file = shutil.copytree(RELEASED, tmp_path / "bag") / "bag_0.mcap"
    flip(file, find(file.read_bytes(), b"/odom\3\0\0\0cdr") + 2)
    recording = read_bag(file)
    assert ticks_of(recording) == all_but() and "two definitions of" in recording.notices[0]


def test_text_that_is_not_unicode_is_not_passed_on(tmp_path):
    file = shutil.copytree(RELEASED, tmp_path / "bag") / "bag_0.mcap"
    flip(file, file.read_bytes().index(b'"outcome": "completed"') + 14, 7)
    recording = read_bag(file)
    assert recording.notices == ["1 unreadable messages on sim/summary were left out"]


def test_a_database_is_read_beyond_a_page_of_zeros(tmp_path, messages, whole):
    file = as_sqlite(tmp_path / "bag", messages)
    with contextlib.closing(sqlite3.connect(file)) as database:
        (size,) = database.execute("PRAGMA page_size").fetchone()
    page, data = place_of(file, whole.odometry.position[6]) // size, file.read_bytes()
    file.write_bytes(data[: page * size] + bytes(size) + data[(page + 1) * size :])
    recording = read_bag(file)
    ((start, end),) = recording.losses
    assert start < 0.24 < end < start + 0.17 and ticks_of(recording)[-1] == 15


def test_a_full_disk_names_the_file_and_leaves_what_was_written(tmp_path, messages):
    size = chunks_of(record(tmp_path / "sized", messages))[4].chunk_start_offset
    with files_up_to(size), pytest.raises(OSError, match=r"write to .*/bag_0.mcap: File too large"):
        record(tmp_path / "bag", messages)
    recording = read_bag(tmp_path / "bag")
    assert ticks_of(recording) == list(range(8))
    assert recording.notices[0].startswith("bag_0.mcap was cut short: all after 0.280 s is lost")
