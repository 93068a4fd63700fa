"""The controller's gains and limits, set as `ros2 param` sets them."""

import json
import math

import pytest
import yaml

pytest.importorskip("rclpy")

from nav_msgs.msg import Odometry
from probe import LATCHED
from rcl_interfaces.srv import GetParameters, ListParameters, SetParametersAtomically
from rclpy.parameter import Parameter, parameter_value_to_python
from std_msgs.msg import String

from quadsim_ros import fly


def value_of(probe, name):
    answer = probe.call(GetParameters, "controller/get_parameters", names=[name])
    return parameter_value_to_python(answer.values[0])


def names_of(probe):
    return probe.call(ListParameters, "controller/list_parameters").result.names


def set_all(probe, values):
    given = [Parameter(name, value=value).to_parameter_msg() for name, value in values.items()]
    service = "controller/set_parameters_atomically"
    return probe.call(SetParametersAtomically, service, parameters=given).result


def check_that_bad_values_change_nothing(probe):
    for name, value, reason in [
        ("gains.rate", math.nan, "nan"),
        ("gains.rate", 0, "range"),
        ("max_tilt_deg", 90.0, "range"),
        ("max_tilt_deg", "auto", "expected a finite number"),
        ("max_speed", True, "expected a finite number"),
        ("gains.yaw", [1.0, 2.0], "expected one value"),
        ("gains.yaw", None, "cannot be deleted"),
        ("gains_in_use.rate", 5.0, "read-only"),
        ("source", "mine.py:Mine", "read-only"),
    ]:
        result = set_all(probe, {"gains.attitude": 3.0, name: value})
        assert not result.successful and name in result.reason and reason in result.reason
    assert value_of(probe, "gains.attitude") == "auto"


def test_gains_that_are_set_and_then_a_reset_fly_as_a_launch_with_them(sandbox, probe):
    options = ("--set", "simulator.command_delay=0.018", "--set", "simulator.start_paused=true")
    stack = sandbox.fly("--duration", 6, "--set", "controller.gains.velocity=2", *options)
    shown, odometry = (
        probe.collect(String, "sim/settings", LATCHED),
        probe.collect(Odometry, "odom"),
    )
    probe.until(lambda: odometry)
    assert set_all(probe, {"gains.rate": 15, "integral_limit": 0.0}).successful
    assert probe.set_parameter("gains.velocity", "auto", "controller").successful
    check_that_bad_values_change_nothing(probe)
    probe.until(lambda: json.loads(shown[-1].data)["controller"]["gains"] == {"rate": 15})

    assert probe.trigger("sim/reset").success
    probe.set_speed(0)
    probe.pause(False)
    given = {"controller.gains.rate": 15, "controller.integral_limit": 0}
    direct = fly(duration=6, parameters=given | {"simulator.command_delay": 0.018})
    assert stack.summary()["trace_sha256"] == direct.trace_sha256


def test_the_gains_in_use_follow_and_a_dump_stays_automatic(sandbox, probe, write):
    sandbox.fly("hover", "--set", "simulator.start_paused=true")
    probe.until(lambda: "gains_in_use.yaw_rate" in names_of(probe))
    # The rotors are led to a lag of 12 ms, and half a tick is 2 ms.
    assert value_of(probe, "gains_in_use.rate") == pytest.approx(0.5 / 0.014)
    dump = {name: value_of(probe, name) for name in names_of(probe)}
    file = write("dump.yaml", yaml.dump({"/controller": {"ros__parameters": dump}}))
    loaded = fly(vehicle="hexa", params_file=file, duration=2)
    assert loaded.trace_sha256 == fly(vehicle="hexa", duration=2).trace_sha256

    assert probe.set_parameter("gains.velocity", 2.8, "controller").successful
    assert value_of(probe, "gains_in_use.position") == pytest.approx(2.8)
    assert value_of(probe, "gains.position") == "auto"
    assert probe.set_parameter("vehicle", "hexa").successful
    probe.until(lambda: value_of(probe, "gains_in_use.rate") < 30, "the slower vehicle's gain")
    assert value_of(probe, "gains_in_use.velocity") == 2.8


def test_a_limit_acts_in_flight(sandbox, probe):
    load = ("--set", "simulator.overrides.mass=1.3", "--set", "controller.integral_limit=0")
    sandbox.fly("hover", "--speed", 5, *load)
    odometry = probe.collect(Odometry, "odom")
    probe.until(lambda: odometry and odometry[-1].header.stamp.sec >= 5)
    assert odometry[-1].pose.pose.position.z < 1
    assert probe.set_parameter("integral_limit", 5, "controller").successful
    probe.until(lambda: odometry[-1].pose.pose.position.z > 1.18, "the sag to be taken up")
