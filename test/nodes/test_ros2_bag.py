"""The real `ros2 bag` on a recording of ours. It skips where that command is missing."""

import re
import shutil
from collections import Counter

import pytest

pytest.importorskip("rclpy")
pytest.importorskip("rosbags")
pytest.importorskip("ros2bag", reason="needs ros2 bag")
pytestmark = pytest.mark.skipif(not shutil.which("ros2"), reason="needs ros2 bag")

from made_bags import messages_of  # noqa: E402
from nav_msgs.msg import Odometry  # noqa: E402
from probe import LATCHED, stamp_of  # noqa: E402
from std_msgs.msg import String  # noqa: E402

from quadsim_ros import fly  # noqa: E402
from quadsim_ros.stack.topics import ROBOT_DESCRIPTION  # noqa: E402


def test_it_describes_and_plays_a_bag_with_the_users_topics(sandbox, probe):
    note = probe.node.create_publisher(String, "note", LATCHED)
    note.publish(String(data="mine"))
    probe.add_node("planner", "/").declare_parameter("gain", 1.5)
    options = ("--set", "recorder.topics=note", "--set", "recorder.nodes=planner")
    stack = sandbox.fly("--duration", 0.2, "--speed", "max", "--record", "bag", *options)
    probe.until(lambda: stack.process.poll() is not None)
    assert stack.status == 0, stack.output
    probe.node.destroy_publisher(note)

    counts = Counter(topic for topic, *_ in messages_of(sandbox.folder / "bag"))
    assert (counts["/odom"], counts["/note"], counts["/parameter_events"]) == (51, 1, 1)
    for path in ("bag", "bag/bag_0.mcap"):  # by metadata.yaml, and by the file's own
        info = sandbox.start("ros2", "bag", "info", "--storage", "mcap", path)
        assert info.status == 0, info.output
        listed = re.findall(r"Topic: (\S+) .*? Count: (\d+)", info.stdout)
        assert {topic: int(count) for topic, count in listed} == counts

    odometry = probe.collect(Odometry, "odom")
    notes, models = (probe.collect(String, name, LATCHED) for name in ("note", ROBOT_DESCRIPTION))
    sandbox.start("ros2", "bag", "play", "--loop", "bag")
    probe.until(lambda: notes and models and len(set(map(stamp_of, odometry))) == 51, "the replay")
    heights = {stamp_of(message): message.pose.pose.position.z for message in odometry}
    assert [heights[stamp] for stamp in sorted(heights)] == fly(duration=0.2).trace.position[
        :, 2
    ].tolist()
    assert notes[0].data == "mine" and "<robot" in models[0].data
