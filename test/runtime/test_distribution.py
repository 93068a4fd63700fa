"""What each distribution is asked for. The expected values are from its source."""

import re

import pytest

from quadsim_ros.runtime.distribution import (
    Distribution,
    bag_record_command,
    discovery_environment,
    discovery_range,
    localhost_setting,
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
def test_discovery_stays_on_this_host_unless_set(export, distribution, given, for_nodes, reach):
    export(given)
    assert discovery_environment(distribution) == for_nodes
    assert discovery_range(distribution) == reach


@pytest.mark.parametrize("distribution", Distribution)
def test_the_advised_setting_brings_a_sourced_ros_back_to_this_host(export, distribution):
    name, value = localhost_setting(distribution).split("=")
    export({ONLY: "0", RANGE: "SUBNET"} | {name: value})
    assert discovery_range(distribution) == "LOCALHOST"


def test_fast_dds_3_renamed_the_profiles_variable():
    names = [profile_variable(distribution).partition("_")[0] for distribution in Distribution]
    assert names == ["FASTRTPS", "FASTRTPS", "FASTDDS", "FASTDDS"]


def test_humbles_recorder_gets_its_topics_with_no_flag():
    command = bag_record_command("bag", ["/odom", "/tf"], distribution=HUMBLE)
    assert command[-4:] == ("-o", "bag", "/odom", "/tf")
    assert "--disable-keyboard-controls" not in command
    later = bag_record_command("bag", ["/odom", "/tf"], distribution=JAZZY)
    assert later[-3:] == ("--topics", "/odom", "/tf")


def test_humbles_recorder_gets_topics_and_patterns_as_one_expression():
    *others, flag, expression = bag_record_command("bag", ["/odom"], ["/my/.*"], HUMBLE)
    assert flag == "--regex" and "/odom" not in others
    names = ["/odom", "/odometry", "/uav/odom", "/my/error", "/not/my/error"]
    assert [name for name in names if re.search(expression, name)] == ["/odom", "/my/error"]
