import math

import numpy as np
import pytest
from rig import Rig, hovering
from scipy.spatial.transform import Rotation

from quadsim_ros import load_vehicle
from quadsim_ros.control.outside_commands import VelocityCommand
from quadsim_ros.control.pilot import Pilot
from quadsim_ros.specs.joystick import load_joystick

ARM, MODE, CONTROL = range(3)


class Gamepad:
    """Axes as game_controller_node gives them: forward and left are positive."""

    def __init__(self, rig):
        self.rig, self.pilot = rig, Pilot(load_joystick("gamepad"), rig.vehicle, 9.81)
        self.hold(0.02)

    def hold(self, seconds, left=(0, 0), right=(0, 0), button=None):
        buttons = [int(index == button) for index in range(4)]
        arbiter = self.rig.arbiter
        return self.rig.run(
            seconds,
            lambda: arbiter.move_sticks(self.pilot.update([*left, *right], buttons, arbiter.armed)),
        )

    def press(self, button, **sticks):
        self.hold(0.02, button=button, **sticks)
        self.hold(0.02, **sticks)


@pytest.fixture
def pad():
    gamepad = Gamepad(hovering(parameters={"simulator.initial.position": (0, 0, 1.2)}))
    gamepad.press(CONTROL)
    return gamepad


@pytest.mark.parametrize("acro", [False, True], ids=["self-level", "acro"])
@pytest.mark.parametrize(
    ("sticks", "moves"),
    [
        ({"right": (0, 0.3)}, (1, 0, 0)),
        ({"right": (0.3, 0)}, (0, 1, 0)),
        ({"right": (-0.3, 0)}, (0, -1, 0)),
        ({"left": (0, 0.2)}, (0, 0, 1)),
    ],
    ids=["forward", "left", "right", "up"],
)
def test_each_stick_moves_it_the_way_a_pilot_expects(pad, acro, sticks, moves):
    if acro:
        pad.press(MODE)
    velocity = pad.hold(0.3, **sticks)["velocity"][-1]
    assert velocity @ moves > 0.95 * np.linalg.norm(velocity) > 0.05


def test_self_level_banks_by_the_stick_and_yaws_left_through_many_turns(pad):
    pad.hold(1, right=(0, 1), left=(0, 0.05))
    assert pad.rig.attitude[1] == pytest.approx(math.radians(30), abs=0.01)
    rates = pad.hold(5, left=(1, 0.08))["rates"]
    assert rates[-1, 2] == pytest.approx(2 + 1.5, abs=0.02)
    assert rates[:, 2].sum() * 0.004 > 2.5 * math.tau


def test_a_full_flip_in_acro_and_then_self_level(pad):
    pad.hold(1, left=(0, 0.4))
    pad.press(MODE)
    flip = [pad.hold(0.66, right=(-1, 0), left=(0, -0.5)), pad.hold(0.3)]
    assert sum(part["rates"][:, 0].sum() for part in flip) * 0.004 == pytest.approx(6.6, abs=0.15)
    assert Rotation.from_quat(flip[0]["orientation"]).apply([0, 0, 1])[:, 2].min() < -0.99
    assert pad.rig.attitude[0] == pytest.approx(6.6 - math.tau, abs=0.15)  # acro does not level it
    pad.press(MODE)
    pad.hold(0.8)
    assert pad.rig.attitude[:2] == pytest.approx([0, 0], abs=0.01) and "crash" not in pad.rig.kinds


def test_neither_a_jump_of_a_stick_nor_a_change_of_mode_kicks(pad):
    first_tick = pad.hold(0.004, right=(1, 1), left=(1, 0))["rates"][-1]
    assert np.abs(first_tick).max() < 0.03
    pad.hold(1, right=(0, 0.7), left=(0, 0.1))
    rates = np.vstack([pad.hold(0.02, button=MODE)["rates"], pad.hold(0.5)["rates"]])
    assert np.abs(rates).max() < 0.05 and pad.rig.attitude[1] > 0.3  # acro keeps the bank


def test_it_arms_only_at_low_throttle():
    pad = Gamepad(Rig("none"))
    pad.press(ARM)
    assert not pad.rig.arbiter.armed and pad.pilot.messages == [
        "not armed: lower the throttle first"
    ]
    pad.press(ARM, left=(0, -1))
    assert pad.rig.arbiter.armed
    assert pad.hold(1, left=(0, 0.2))["position"][-1, 2] > 1


def test_a_lost_joystick_ends_in_a_hold(pad):
    pad.hold(1, right=(0, 1), left=(0, 0.1))
    assert np.abs(pad.rig.run(8)["velocity"][-1]).max() < 0.01
    assert "joystick_lost" in pad.rig.kinds and pad.rig.position[2] > 1


def test_the_pilot_outranks_an_outside_command_and_returns_control(pad):
    pad.rig.arbiter.command(VelocityCommand((5.0, 0.0, 0.0), 0.0))
    assert np.abs(pad.hold(0.4)["velocity"][-1, 0]) < 0.01
    assert not pad.rig.operator.resume()[0]
    pad.hold(1, right=(0.5, 0))
    pad.press(CONTROL)
    pad.rig.operator.resume()
    pad.hold(10)
    assert pad.rig.position == pytest.approx([0, 0, 1.2], abs=0.02)


def test_a_transmitter_has_a_linear_throttle_shaped_rates_and_switches():
    pilot = Pilot(load_joystick("transmitter"), load_vehicle("rp1"), 9.81)
    assert not pilot.update([0, 0, -1, 0, 1, 1, -1, -1], [], False).armed  # on from the start
    pilot.update([0, 0, -1, 0, -1, 1, -1, -1], [], False)
    assert pilot.update([0, 0, -1, 0, 1, 1, -1, -1], [], False).armed
    sticks = pilot.update([0.505, 0.005, 0.5, 0, 1, 1, -1, -1], [], True)
    assert (sticks.roll, sticks.pitch, sticks.throttle) == pytest.approx(
        (-3.5 / 2 - 8 / 4, 0, 0.75)
    )


def test_a_pilot_who_was_lost_can_come_back_and_return_control(pad):
    pad.rig.run(2)
    pad.press(CONTROL)
    pad.hold(1)
    assert pad.rig.arbiter.commander == "mission" and pad.rig.operator.land()[0]


def test_control_that_is_returned_between_two_slow_setpoints_stays_armed():
    pad = Gamepad(Rig("none", {"mission.rate": 1}))
    pad.press(ARM, left=(0, -1))
    pad.hold(0.6, left=(0, 0.3))
    pad.press(CONTROL)
    assert pad.hold(6)["position"][-1, 2] > 1 and "touchdown" not in pad.rig.kinds
