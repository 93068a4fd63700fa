import math

import numpy as np
import pytest
from rig import Rig, hovering
from scipy.spatial.transform import Rotation

from quadsim_ros.control.outside_commands import (
    AttitudeCommand,
    ThrottleCommand,
    TrajectoryCommand,
    VelocityCommand,
)
from quadsim_ros.control.reference import POINT
from quadsim_ros.maths.quaternions import IDENTITY, from_yaw
from quadsim_ros.specs.controller_settings import ControllerSettings


def stream(rig, command):
    return lambda: rig.arbiter.command(command)


def acceleration(flight):
    return np.diff(flight["velocity"], axis=0) / 0.004


def test_a_pose_is_reached_smoothly_and_held():
    rig = hovering()
    rig.arbiter.command(TrajectoryCommand.of_pose((6, -3, 3), from_yaw(2.5)))
    flight = rig.run(12)
    assert rig.position == pytest.approx([6, -3, 3], abs=0.005)
    assert rig.attitude[2] == pytest.approx(2.5, abs=0.005)
    assert np.linalg.norm(flight["velocity"], axis=1).max() < 2.1
    assert flight["position"][:, 0].max() < 6.03 and "saturation" not in rig.kinds


@pytest.mark.parametrize(("by_heading", "expected"), [(False, [1, 0, 0.2]), (True, [0, 1, 0.2])])
def test_a_velocity_is_in_the_world_or_by_the_heading(by_heading, expected):
    rig = hovering(parameters={"simulator.initial.yaw": math.pi / 2})
    flight = rig.run(4, stream(rig, VelocityCommand((1.0, 0.0, 0.2), 0.0, by_heading)))
    assert flight["velocity"][-1] == pytest.approx(expected, abs=0.01)


def test_an_attitude_and_rates_are_followed():
    rig = hovering()
    banked = tuple(Rotation.from_euler("xyz", (0.2, -0.1, 0.3)).as_quat())
    rig.run(1.5, stream(rig, AttitudeCommand(banked, (0, 0, 0), 10.1)))
    assert rig.attitude == pytest.approx([0.2, -0.1, 0.3], abs=0.01)
    flight = rig.run(0.6, stream(rig, AttitudeCommand(None, (-0.5, 0.3, 0.4), 10.1)))
    assert flight["rates"][-1] == pytest.approx([-0.5, 0.3, 0.4], abs=0.03)


def test_a_throttle_goes_past_every_loop():
    rig = hovering()
    flight = rig.run(0.1, stream(rig, ThrottleCommand([0.4, 0.5, 2.0, -1.0])))
    assert flight["command"][-1].tolist() == [0.4, 0.5, 1, 0]


@pytest.mark.parametrize(
    "command",
    [
        VelocityCommand((3.0, 0.0, 0.0), 1.0),
        AttitudeCommand((0.0, 0.15, 0.0, 0.98869), (0, 0, 0), 10.3),
        AttitudeCommand(None, (0.4, 0.0, 0.0), 10.0),
        ThrottleCommand([0.47] * 4),
    ],
    ids=lambda command: type(command).__name__,
)
def test_a_stream_that_goes_silent_ends_in_a_hold(command):
    rig = hovering()
    rig.run(1, stream(rig, command))
    rig.run(7)
    held = rig.position
    rig.run(2)
    assert rig.position == pytest.approx(held, abs=0.01) and held[2] > 0.8
    assert rig.kinds.count("command_timeout") == 1


def test_a_stream_of_single_points_is_tracked_without_lag():
    rig = hovering()

    def send():
        time = rig.plant.time
        if time % 20_000_000 == 0:
            angle = 1.5 * (time / 1e9 - 4)
            radial, along = (
                np.array([math.cos(a), math.sin(a), 0]) for a in (angle, angle + math.pi / 2)
            )
            point = (time, radial + (-1, 0, 1.2), IDENTITY, 1.5 * along, 0, -2.25 * radial)
            rig.arbiter.command(
                TrajectoryCommand.of_one_point(np.array([point], POINT), 0.5), continues=True
            )

    rig.run(12, send)
    assert rig.position == pytest.approx([math.cos(18) - 1, math.sin(18), 1.2], abs=0.03)


def test_changes_of_level_at_speed_do_not_jolt():
    rig = hovering()
    flights = [rig.run(3, stream(rig, VelocityCommand((2.0, 0.0, 0.0), 0.0)))]
    flights.append(
        rig.run(0.6, stream(rig, AttitudeCommand((0.1, 0.0, 0.0, 0.995), (0, 0, 0), 11.0)))
    )
    rig.arbiter.command(TrajectoryCommand.of_pose((0, 0, 2), IDENTITY))
    flights.append(rig.run(1))
    assert rig.operator.resume()[0]
    flights.append(rig.run(14))
    whole = {"velocity": np.vstack([flight["velocity"] for flight in flights])}
    # An unsmoothed change steps the acceleration by 1 m/s^2 within two or three ticks.
    assert np.linalg.norm(np.diff(acceleration(whole), axis=0), axis=1).max() < 0.15
    assert rig.position == pytest.approx([0, 0, 1.2], abs=0.01)


def test_an_outside_command_pauses_the_programme_and_outranks_the_operator():
    rig = hovering("demo")
    rig.arbiter.command(TrajectoryCommand.of_pose((0, 3, 2), IDENTITY))
    rig.run(0.1)
    assert not rig.operator.land()[0]
    rig.run(30)
    assert rig.mission.state == "outside" and rig.position == pytest.approx([0, 3, 2], abs=0.01)
    rig.operator.resume()
    flight = rig.run(40)
    assert rig.mission.state == "completed" and flight["position"][:, 0].max() == pytest.approx(
        2, abs=0.02
    )


def test_an_outside_node_must_arm_and_may_disarm():
    rig = Rig("none")
    rig.arbiter.command(TrajectoryCommand.of_pose((0, 0, 0.4), IDENTITY))
    assert not rig.run(1)["command"].any()
    assert rig.arbiter.arm(True)[0]
    rig.run(5)
    assert rig.position[2] == pytest.approx(0.4, abs=0.01)
    rig.arbiter.arm(False)
    assert not rig.run(1)["command"].any()


def test_a_silent_throttle_stream_in_a_still_hover_holds():
    rig = Rig(
        "none",
        {
            "simulator.vehicle": "rp1_ideal",
            "simulator.initial.position": (0, 0, 2),
            "simulator.initial.rotor_speed": 1660.0054,
        },
    )
    rig.arbiter.arm(True)
    rig.run(1, stream(rig, ThrottleCommand([1660.0054 / 3671.94] * 4)))
    assert rig.run(3)["position"][-1] == pytest.approx([0, 0, 2], abs=0.02)


def test_a_stream_under_way_obeys_new_settings():
    rig, fast = hovering(), VelocityCommand((3.0, 0.0, 0.0), 0.0)
    rig.run(1, stream(rig, fast))
    rig.arbiter.change(ControllerSettings(max_speed=1.0, command_timeout=4.0))
    assert rig.run(3.5)["velocity"][-1] == pytest.approx([1, 0, 0], abs=0.02)
    assert "command_timeout" not in rig.kinds
    rig.run(1)
    assert "command_timeout" in rig.kinds
