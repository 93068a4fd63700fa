import numpy as np
import pytest
from rig import Rig, hovering

from quadsim_ros.control.outside_commands import VelocityCommand
from quadsim_ros.specs.controller_settings import ControllerSettings, GainSettings

HEAVY = {"simulator.overrides.mass": 1.3, "simulator.vehicle": "rp1_ideal"}


def settled_with_a_load():
    rig = hovering(parameters=HEAVY)
    rig.run(8)
    return rig


def test_settings_that_are_changed_before_the_start_fly_as_if_given():
    limits = {"max_tilt_deg": 5.0, "integral_limit": 0.1, "approach_acceleration": 1.0}
    given = {f"controller.{name}": value for name, value in limits.items()}
    changed, launched = Rig("demo"), Rig("demo", given | {"controller.gains.rate": 20})
    changed.controller.change(ControllerSettings(**limits, gains=GainSettings(rate=20.0)))
    flown = changed.run(7)["command"]
    assert np.array_equal(flown, launched.run(7)["command"])
    assert not np.array_equal(flown, Rig("demo").run(7)["command"])


def test_settings_that_leave_the_loops_alone_leave_the_flight_alone():
    changed, untouched = Rig(), Rig()
    changed.run(1), untouched.run(1)
    changed.controller.change(ControllerSettings(command_timeout=2.0, max_speed=3.0))
    assert np.array_equal(changed.run(1)["command"], untouched.run(1)["command"])


def test_new_gains_keep_the_integral_that_carries_a_load():
    rig = settled_with_a_load()
    rig.controller.change(ControllerSettings(gains=GainSettings(rate=15.0, integral=0.0)))
    assert rig.run(3)["position"][:, 2] == pytest.approx(1.2, abs=0.002)


def test_a_lower_limit_clamps_the_integral():
    rig = settled_with_a_load()
    rig.controller.change(ControllerSettings(integral_limit=1, gains=GainSettings(position=10.0)))
    assert rig.controller.record["position"]["integral"][2] == 1
    rig.run(6)
    assert 1.2 - rig.position[2] == pytest.approx((0.3 * 9.81 - 1) / 10, rel=0.01)


def test_a_higher_gain_on_a_standing_error_is_faded_in():
    rig = hovering(parameters=HEAVY | {"controller.integral_limit": 0})
    rig.run(4)
    thrust, sag = float(rig.controller.record["thrust"]), 1.2 - rig.position[2]
    rig.controller.change(ControllerSettings(integral_limit=0, gains=GainSettings(position=24.0)))
    rig.run(0.004)
    whole_step = 24 * sag - 0.3 * 9.81
    assert 0 < rig.controller.record["thrust"] - thrust < 0.1 * whole_step
    rig.run(5)
    assert 1.2 - rig.position[2] == pytest.approx(0.3 * 9.81 / 24, rel=0.01)


def test_a_lower_top_speed_slows_a_command_under_way():
    rig = hovering()

    def command():
        rig.arbiter.command(VelocityCommand((3.0, 0.0, 0.0), 0.0, False))

    assert rig.run(3, command)["velocity"][-1, 0] == pytest.approx(3, abs=0.05)
    rig.controller.change(ControllerSettings(max_speed=1.0))
    assert rig.run(3, command)["velocity"][-1, 0] == pytest.approx(1, abs=0.05)
