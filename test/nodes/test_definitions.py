"""Definitions made from the installed classes, against rosbags' own of the same types."""

import pytest

pytest.importorskip("rclpy")
pytest.importorskip("rosbags")

from command import quadsim
from made_bags import STORE, decoded_topics, messages_of
from rcl_interfaces.msg import ParameterEvent
from rclpy.parameter import Parameter
from rosbags.typesys import get_types_from_msg

from quadsim_ros.bags.new_bag import NewBag
from quadsim_ros.nodes.recording.definitions import definition_of
from quadsim_ros.nodes.recording.user_parameters import event_bytes
from quadsim_ros.nodes.support.from_content import message_class
from quadsim_ros.stack.topics import TOPICS, Cadence, Topic


@pytest.mark.parametrize(
    "kind",
    [
        "nav_msgs/msg/Odometry",
        "rcl_interfaces/msg/ParameterDescriptor",  # bounded sequences
        "rcl_interfaces/msg/ParameterEvent",  # every kind of array
        "std_msgs/msg/Empty",
        "visualization_msgs/msg/MarkerArray",
    ],
)
def test_a_definition_has_the_fields_of_every_type_inside(kind):
    types = get_types_from_msg(definition_of(message_class(kind)), kind)
    assert {name: fields for name, (_, fields) in types.items()} == {
        name: STORE.fielddefs[name][1] for name in types
    }
    assert len(types) == 1 + STORE.generate_msgdef(kind, ros_version=2)[0].count("MSG: ")


def test_a_type_that_differs_from_jazzys_is_stored_as_it_is_installed(tmp_path):
    humbles = STORE.generate_msgdef(TOPICS["range"].type, ros_version=2)[0]
    bag = NewBag(tmp_path / "bag")
    bag.define(TOPICS["range"].type, humbles.replace("float32 variance\n", ""))
    bag.write("/range", TOPICS["range"], 0, b"\0\1\0\0" + bytes(8) + b"\1" + bytes(23))
    bag.close()
    ((_, message),) = decoded_topics(tmp_path / "bag")["/range"]
    assert message.range == 0 and not hasattr(message, "variance")


def test_a_wide_string_does_not_keep_rosbags_from_opening_the_bag(tmp_path):
    bag = NewBag(tmp_path / "bag")
    bag.define("mine/msg/Wide", "wstring text\n")
    bag.write("/wide", Topic("mine/msg/Wide", "", Cadence.SPORADIC), 0, b"\0\1\0\0" + bytes(4))
    bag.close()
    assert [topic for topic, *_ in messages_of(tmp_path / "bag")] == ["/wide"]
    assert (
        "cannot read a wstring" in quadsim("export", tmp_path / "bag", "-o", tmp_path / "o").output
    )


def test_a_strict_reader_takes_a_snapshot_of_parameters():
    values = [True, 3, 1.5, "text", [b"a"], [True], [1, 2], [0.5], ["a", "bc"], None]
    parameters = [Parameter(f"p{n}", value=v).to_parameter_msg() for n, v in enumerate(values)]
    data = event_bytes(ParameterEvent(node="/planner", new_parameters=parameters), 1_500_000_000)
    event = STORE.deserialize_cdr(data, "rcl_interfaces/msg/ParameterEvent")
    assert (event.stamp.sec, event.stamp.nanosec, len(event.new_parameters)) == (1, 5 * 10**8, 10)
    assert event.new_parameters[8].value.string_array_value == ["a", "bc"]
