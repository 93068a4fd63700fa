"""cmd_vel's commands, landing by velocity, and the operator after an outside node."""

import math

import numpy as np
import pytest
from rig import Rig, hovering

from quadsim_ros.control.ground import FLYING, LANDED
from quadsim_ros.control.outside_commands import TeleopCommand, TrajectoryCommand, VelocityCommand
from quadsim_ros.control.reference import POINT
from quadsim_ros.maths.quaternions import IDENTITY

UP, DOWN, FORWARD = (TeleopCommand(v, 0.0) for v in ((0, 0, 0.5), (0, 0, -0.5), (0.5, 0, 0)))


def hold_key(rig, command, seconds):
    return rig.run(seconds, lambda: rig.arbiter.command(command))


def test_one_press_of_up_takes_off_and_one_of_forward_goes_a_step_by_the_heading():
    rig = Rig("none", {"simulator.initial.yaw": math.pi / 2})
    assert not hold_key(rig, FORWARD, 1)["command"].any()
    for command in (UP, FORWARD):
        rig.arbiter.command(command)
        rig.run(4)
    # 0.5 m/s for the 0.5 s of command_timeout, from feet of 4 cm.
    assert rig.position == pytest.approx([0, 0.25, 0.29], abs=0.03)


def test_a_disarm_holds_against_a_climb_until_that_is_asked_anew():
    rig = Rig("none")
    hold_key(rig, UP, 0.3)
    rig.arbiter.arm(False)
    assert not hold_key(rig, UP, 2)["command"].any()
    rig.run(1)
    assert hold_key(rig, UP, 3)["position"][-1, 2] > 1


def test_a_descent_lands_and_it_stays_down_until_a_climb():
    rig = hovering()
    hold_key(rig, DOWN, 5)
    assert rig.controller.record["ground"]["phase"] == LANDED
    rig.run(1)
    assert np.abs(hold_key(rig, FORWARD, 2)["velocity"]).max() < 1e-3
    assert hold_key(rig, UP, 3)["position"][-1] == pytest.approx([0, 0, 1.2], abs=0.1)


def test_a_descent_in_the_air_is_not_taken_for_a_landing(write):
    rig = Rig(write("m.yaml", "format: 1\nspeed: 2\nsteps: [{takeoff: 14}, {goto: [0, 0, 1]}]"))
    rig.run(12.5)
    assert rig.body["velocity"][2] == pytest.approx(-2, abs=0.01)
    for velocity in ((0, 0, -2), (3, 0, -0.1), (-3, 0, -0.5)):

        def send(velocity=velocity):
            rig.arbiter.command(VelocityCommand(velocity, 0.0))
            assert rig.controller.record["ground"]["phase"] == FLYING

        rig.run(2, send)


@pytest.mark.parametrize(
    "command", [FORWARD, TrajectoryCommand.of_pose((1, 0, 1.2), IDENTITY)], ids=["twist", "pose"]
)
def test_land_is_refused_while_commands_come_and_works_once_they_have_ended(command):
    rig = hovering("demo")
    hold_key(rig, command, 2)
    accepted, reason = rig.operator.land()
    assert not accepted and "still sending" in reason
    rig.run(2.5)
    where = rig.position
    assert rig.operator.land() == (True, "landing")
    rig.run(8)
    assert rig.position == pytest.approx([*where[:2], 0.04], abs=0.1)
    assert rig.mission.state == "idle" and not rig.arbiter.armed
    rig.operator.resume()  # the programme has kept its place
    assert rig.run(40)["position"][:, 0].max() == pytest.approx(2, abs=0.02)
    assert rig.mission.state == "completed"


@pytest.mark.parametrize(
    ("request_", "height"),
    [(("takeoff",), 1.2), (("hold",), 0.54), (("go_to", (0, 0, 2), 0), 2), (("disarm",), 0.04)],
)
def test_the_operators_other_commands_follow_a_stream_too(request_, height):
    rig = Rig("none")
    hold_key(rig, UP, 1)
    rig.run(2)
    assert getattr(rig.operator, request_[0])(*request_[1:])[0]
    assert rig.run(6)["position"][-1, 2] == pytest.approx(height, abs=0.03)
    assert rig.arbiter.commander == "mission"


def test_a_trajectory_keeps_command_until_its_last_point():
    rig = hovering()
    points = [(t * 10**9, (t - 4, 0, 1.2), IDENTITY, (0, 0, 0), 0, (0, 0, 0)) for t in (4, 7)]
    rig.arbiter.command(TrajectoryCommand(np.array(points, POINT)))
    rig.run(2)
    accepted, reason = rig.operator.land()
    assert not accepted and "mission/resume" in reason
    rig.run(1.1)
    assert rig.operator.land()[0]


def test_a_stream_that_comes_back_outranks_the_landing():
    rig = hovering()
    hold_key(rig, FORWARD, 0.1)
    rig.run(1)
    assert rig.operator.land()[0]
    rig.run(0.02)
    hold_key(rig, UP, 2)
    assert rig.run(6)["position"][-1, 2] > 2 and rig.mission.state == "outside"
