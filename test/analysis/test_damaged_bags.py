"""Whatever is done to a bag's bytes, reading it gives a result or an InputError. Needs no ROS."""

import contextlib
import itertools
import shutil
import sqlite3

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

pytest.importorskip("rosbags")

from rosbags.interfaces import Nodetype
from rosbags.rosbag2 import CompressionFormat, CompressionMode, StoragePlugin, Writer
from rosbags.typesys import Stores, get_typestore

from quadsim_ros.analysis.export.topic_tables import write_topics
from quadsim_ros.bags import collectors
from quadsim_ros.bags.cdr import Cursor, leading_stamp
from quadsim_ros.bags.channel import Channel
from quadsim_ros.bags.decoding import decoder
from quadsim_ros.bags.reader import read_vehicle
from quadsim_ros.bags.storage import Bag
from quadsim_ros.errors import InputError
from quadsim_ros.stack.topics import TOPICS

STORE = get_typestore(Stores.ROS2_JAZZY)
TICKS = 12
COLLECTORS = {
    "odom": collectors.Odometry,
    "imu/data": collectors.Imu,
    "rotors/state": collectors.RotorSpeeds,
    "mission/setpoint": collectors.Setpoints,
    "battery_state": collectors.Battery,
    "wind": collectors.Wind,
}
FORMS = [("MCAP", "NONE"), ("MCAP", "STORAGE"), ("MCAP", "FILE"), ("SQLITE3", "NONE")]
FORMS += [("SQLITE3", "MESSAGE")]
TEXT = "encoded_message_definition"
DEFINITIONS = f"message_definitions SET {TEXT}"
seeded = settings(derandomize=True, database=None, deadline=None, max_examples=25)
# Where, as a share of the length, how many bytes go, and what comes instead.
DAMAGE = st.lists(
    st.tuples(
        st.integers(0, 9999).map(lambda place: place * 7919 % 10000 / 10000),
        st.sampled_from([None, None, None, 0, 7, 10**9]),
        st.binary(min_size=1, max_size=8) | st.sampled_from([b"\xff" * 8, bytes(8), b"\x7f"]),
    ),
    min_size=1,
    max_size=6,
)


def damaged(data, damage):
    for share, gone, instead in damage:
        at = int(share * len(data))
        data = data[:at] + instead + data[at + (len(instead) if gone is None else gone) :]
    return data


def sample(kind, number):
    """A message with two of everything, in which every number is `number`."""

    def value(node, detail):
        if node == Nodetype.NAME:
            return sample(detail, number)
        if node == Nodetype.BASE:
            return {"string": "{}", "bool": True}.get(detail[0], number)
        items = [value(*detail[0])] * (detail[1] if node == Nodetype.ARRAY else 2)
        return np.array(items, detail[0][1][0]) if isinstance(items[0], int) else items

    return STORE.types[kind](*(value(*field) for _, field in STORE.fielddefs[kind][1]))


def serialised(topic, number, little_endian=True):
    kind = TOPICS[topic].type
    return bytes(STORE.serialize_cdr(sample(kind, number), kind, little_endian=little_endian))


@pytest.fixture(scope="module", params=FORMS, ids="-".join)
def file(request, tmp_path_factory):
    storage, compression = request.param
    path = tmp_path_factory.mktemp("damaged") / "bag"
    writer = Writer(path, version=9, storage_plugin=StoragePlugin[storage])
    writer.set_compression(CompressionMode[compression], CompressionFormat.ZSTD)
    with writer:
        topics = {
            topic: writer.add_connection(f"/{topic}", TOPICS[topic].type, typestore=STORE)
            for topic in ("odom", "rotors/state", "rotors/telemetry", "events", "sim/settings")
        }
        for tick, topic in itertools.product(range(TICKS), topics):
            writer.write(topics[topic], tick, serialised(topic, tick))
    with Bag(path) as whole:
        assert len(read_vehicle(whole, None).odometry.time) == TICKS
    return next(path.glob("bag.*"))


@contextlib.contextmanager
def opened(file, data):
    copy = file.parent.parent / "copy" / file.name
    shutil.rmtree(copy.parent, ignore_errors=True)
    copy.parent.mkdir()
    copy.write_bytes(data)
    with Bag(copy) as bag:
        yield bag


@seeded
@given(damage=DAMAGE)
def test_a_garbled_file_is_read_and_exported_or_refused(file, damage):
    with contextlib.suppress(InputError), opened(file, damaged(file.read_bytes(), damage)) as bag:
        write_topics(bag, bag.channels, bag.path.parent / "topics")
        odometry = read_vehicle(bag, None).odometry
        assert not odometry or np.isfinite(odometry.position).all()


@seeded
@given(share=st.floats(0, 1))
@example(share=0.8566)  # within a page of the database
def test_a_cut_file_gives_its_first_messages_and_says_if_it_lacks_any(file, share):
    data = file.read_bytes()
    with contextlib.suppress(InputError), opened(file, data[: int(share * len(data))]) as bag:
        recording = read_vehicle(bag, None)
        heights = recording.odometry.position[:, 2].tolist() if recording.odometry else []
        assert heights == list(range(len(heights)))
        assert len(heights) == TICKS or "cut short" in recording.notices[0]


@pytest.mark.parametrize(
    ("change", "notice"),
    [
        (
            "UPDATE messages SET data = 'text' WHERE id = 9",
            "is damaged: the stretch from 1.000 s to 2.000 s",
        ),
        ("UPDATE topics SET name = x'ff', type = 5 WHERE id = 1", "lacks odom"),
        (f"UPDATE {DEFINITIONS} = replace({TEXT}, 'string message', 'string other')", "unreadable"),
        (f"UPDATE {DEFINITIONS} = 'nav_msgs/Odometry inner' WHERE id = 1", "unreadable"),
    ],
)
@pytest.mark.parametrize("file", [("SQLITE3", "NONE")], indirect=True, ids="-".join)
def test_odd_columns_and_definitions_are_named(file, tmp_path, change, notice):
    with contextlib.closing(sqlite3.connect(shutil.copy(file, tmp_path))) as database, database:
        database.execute(change)
    with Bag(tmp_path) as bag:
        write_topics(bag, bag.channels, tmp_path / "topics")
        recording = read_vehicle(bag, None)
    assert notice in (" ".join(recording.notices) if recording.odometry else "lacks odom")


@pytest.mark.parametrize("file", [("SQLITE3", "NONE")], indirect=True, ids="-".join)
def test_rows_with_huge_numbers_before_a_lost_page_are_read_once(file, tmp_path):
    copy = tmp_path / file.name
    with contextlib.closing(sqlite3.connect(shutil.copy(file, copy))) as database, database:
        database.execute("UPDATE messages SET id = id + 1e11")
    data = copy.read_bytes()
    page = data.index(serialised("odom", TICKS - 1)) // 4096 * 4096
    ticks = []

    def take(data, logged):
        assert logged == len(ticks)
        ticks.append(logged)

    with opened(file, data[:page] + bytes(4096) + data[page + 4096 :]) as bag:
        bag.read(lambda channel: take if channel.topic == "/odom" else None)
    assert TICKS // 2 < len(ticks) < TICKS and "is damaged" in bag.notices[-1]


@pytest.mark.parametrize("topic", COLLECTORS)
@seeded
@given(damage=DAMAGE, little_endian=st.booleans())
def test_a_garbled_message_leaves_its_neighbours_as_they_are(topic, damage, little_endian):
    decode = decoder(Channel(topic, TOPICS[topic].type))
    alone, among = COLLECTORS[topic](decode), COLLECTORS[topic](decode)
    for collector in (alone, among):
        collector.add(1, serialised(topic, 1, little_endian))
    among.add(2, damaged(serialised(topic, 2, little_endian), damage))
    expected, found = alone.result(), among.result()
    for name, (first,) in vars(expected).items():
        assert np.ravel(getattr(found, name)[0])[: first.size].tolist() == first.ravel().tolist()


@seeded
@given(frame=st.text(max_size=9), second=st.integers(-99, 2**31 - 1), little_endian=st.booleans())
def test_the_cursor_finds_what_rosbags_wrote(frame, second, little_endian):
    kind = TOPICS["wind"].type
    message = sample(kind, 5)
    message.header.frame_id, message.header.stamp.sec, message.vector.z = frame, second, -0.25
    data = bytes(STORE.serialize_cdr(message, kind, little_endian=little_endian))
    cursor = Cursor(data)
    cursor.constant(2)
    assert (leading_stamp(data), cursor.string()) == (second * 10**9 + 5, frame)
    assert np.frombuffer(data, "<f8" if little_endian else ">f8", 1, cursor.numbers(3)[2]) == -0.25
    with pytest.raises(ValueError, match="ends too soon"):
        cursor.numbers(1)
