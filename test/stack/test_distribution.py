"""What each distribution is asked for. The expected values are from its source."""

import re
import struct

import pytest

from quadsim_ros.stack.distribution import (
    Distribution,
    bag_record_command,
    discovery_environment,
    discovery_range,
    localhost_setting,
    loses_latched_bytes,
    profile_variable,
)

HUMBLE, JAZZY, KILTED, LYRICAL = Distribution
RANGE, ONLY = "ROS_AUTOMATIC_DISCOVERY_RANGE", "ROS_LOCALHOST_ONLY"


@pytest.fixture
def export(monkeypatch):
    def set_variables(variables):
        for name, value in ({RANGE: None, ONLY: None} | variables).items():
            monkeypatch.setenv(name, value) if value else monkeypatch.delenv(name, raising=False)

    return set_variables


@pytest.fixture
def install(monkeypatch):
    return lambda which: monkeypatch.setattr(
        "quadsim_ros.stack.distribution.installed", lambda: which
    )


@pytest.mark.parametrize(
    ("version", "distribution"),
    [("3.3.21", HUMBLE), ("7.1.11", JAZZY), ("9.1.6", KILTED), ("10.0.10", LYRICAL)]
    + [("4.1.7", HUMBLE), ("11.0.0", LYRICAL)],  # Iron, and Rolling
)
def test_rclpys_version_names_the_distribution(version, distribution):
    assert Distribution.of_rclpy(version) is distribution


@pytest.mark.parametrize(
    ("distribution", "given", "for_nodes", "reach"),
    [
        (KILTED, {}, {RANGE: "LOCALHOST"}, "LOCALHOST"),
        (HUMBLE, {}, {ONLY: "1"}, "LOCALHOST"),
        (HUMBLE, {RANGE: "SUBNET"}, {ONLY: "0"}, "SUBNET"),
        # As a sourced ROS 2 leaves them.
        (LYRICAL, {RANGE: "SUBNET"}, {RANGE: "SUBNET"}, "SUBNET"),
        (HUMBLE, {ONLY: "0"}, {ONLY: "0"}, "SUBNET"),
        # With the variable of another distribution as well.
        (HUMBLE, {ONLY: "0", RANGE: "OFF"}, {ONLY: "0"}, "SUBNET"),
        (JAZZY, {ONLY: "1", RANGE: "SUBNET"}, {RANGE: "SUBNET"}, "LOCALHOST"),
        (KILTED, {ONLY: "1", RANGE: "SUBNET"}, {RANGE: "SUBNET"}, "SUBNET"),
    ],
)
def test_discovery_stays_on_this_host_unless_set(
    install, export, distribution, given, for_nodes, reach
):
    install(distribution)
    export(given)
    assert discovery_environment() == for_nodes
    assert discovery_range() == reach


@pytest.mark.parametrize("distribution", Distribution)
def test_the_advised_setting_brings_a_sourced_ros_back_to_this_host(install, export, distribution):
    install(distribution)
    name, value = localhost_setting().split("=")
    export({ONLY: "0", RANGE: "SUBNET"} | {name: value})
    assert discovery_range() == "LOCALHOST"


def test_fast_dds_3_renamed_the_profiles_variable(install):
    names = []
    for distribution in Distribution:
        install(distribution)
        names.append(profile_variable().partition("_")[0])
    assert names == ["FASTRTPS", "FASTRTPS", "FASTDDS", "FASTDDS"]


def test_humbles_recorder_gets_its_topics_with_no_flag(install):
    install(HUMBLE)
    command = bag_record_command("bag", ["/odom", "/tf"], [])
    assert command[-4:] == ("-o", "bag", "/odom", "/tf")
    assert "--disable-keyboard-controls" not in command
    install(JAZZY)
    later = bag_record_command("bag", ["/odom", "/tf"], [])
    assert later[-3:] == ("--topics", "/odom", "/tf")


def test_humbles_recorder_gets_topics_and_patterns_as_one_expression(install):
    install(HUMBLE)
    *others, flag, expression = bag_record_command("bag", ["/odom"], ["/my/.*"])
    assert flag == "--regex" and "/odom" not in others
    names = ["/odom", "/odometry", "/uav/odom", "/my/error", "/not/my/error"]
    assert [name for name in names if re.search(expression, name)] == ["/odom", "/my/error"]


@pytest.mark.parametrize(
    ("version", "loses"), [("6.2.10", False), ("9.3.5", False), ("9.4.8", True), ("9.4.9", False)]
)
def test_only_lyricals_early_middleware_loses_latched_bytes(tmp_path, monkeypatch, version, loses):
    manifest = tmp_path / "share/rmw_fastrtps_cpp/package.xml"
    manifest.parent.mkdir(parents=True)
    manifest.write_text(f"<package><version>{version}</version></package>")
    monkeypatch.setenv("AMENT_PREFIX_PATH", f"{tmp_path / 'overlay'}:{tmp_path}")
    assert loses_latched_bytes() is loses


def test_a_range_is_read_from_a_bag_of_humbles_that_has_no_definitions():
    pytest.importorskip("rosbags")
    from quadsim_ros.bags.channel import Channel
    from quadsim_ros.bags.decoding import decoder

    # The stamp, the frame "abc", the radiation, the field of view, both limits and the range.
    data = b"\0\1\0\0" + struct.pack("<iII4sB3x4f", 1, 0, 4, b"abc\0", 1, 0.5, 0.25, 8, 1.5)
    assert decoder(Channel("/range", "sensor_msgs/msg/Range"))(data).range == 1.5
