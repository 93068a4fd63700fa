import math
from dataclasses import replace

import pytest
from command import quadsim

from quadsim_ros.analysis.verification import SCENARIOS
from quadsim_ros.analysis.verification.tuning import Tuning
from quadsim_ros.errors import InputError
from quadsim_ros.specs import presets

FIXED = {
    "motor step": ["climb at 0.25 s, m/s", "the same, lag 60 ms"],
    "roll pulse": ["roll at 1.5 s, rad", "y, m", "z, m"],
    "middle axis": ["first flip, s", "second flip, s"],
}


@pytest.mark.parametrize("name", SCENARIOS)
def test_the_scenario_meets_every_figure(name):
    checks = SCENARIOS[name].run().checks
    assert checks and [check for check in checks if not check.passed] == []


@pytest.mark.parametrize("name", SCENARIOS)
def test_closed_forms_follow_a_tuning_and_fixed_figures_stand_aside(name):
    checks = SCENARIOS[name].run(Tuning(0.073, (4e-3, 9e-3, 6e-3), 0.0035)).checks
    assert [check.name for check in checks if not check.passed] == FIXED.get(name, [])
    assert [check.name for check in checks if check.exemption] == FIXED.get(name, [])


def test_a_fixed_figure_still_holds_when_the_slider_has_no_bearing_on_it():
    assert all(c.passed for c in SCENARIOS["roll pulse"].run(Tuning(inertia=(3e-3,) * 3)).checks)


@pytest.mark.parametrize("inertia", [3e-3, 6e-3])
def test_the_roll_shown_is_the_one_checked_and_goes_inversely_with_the_inertia(inertia):
    outcome = SCENARIOS["roll pulse"].run(Tuning(inertia=(inertia, 3e-3, 5e-3)))
    torque = 8 * 8.9e-7 * math.sqrt(9.81 / 4 / 8.9e-7) * 40 * 0.11 / math.sqrt(2)
    assert outcome.checks[0].measured == pytest.approx(torque * 0.12**2 / inertia, rel=1e-4)
    plotted = outcome.exhibits[0].charts[1].measured["roll"][-1]
    assert math.radians(plotted) == pytest.approx(outcome.checks[0].measured, abs=1e-12)


def test_a_body_spun_about_its_largest_axis_has_no_flip_to_time():
    scenario = SCENARIOS["middle axis"]
    first = scenario.run(replace(scenario.defaults, inertia=(2e-3, 7e-3, 6e-3), step=0.005)).checks[
        0
    ]
    assert math.isnan(first.measured) and first.exemption


@pytest.mark.parametrize(
    ("name", "tuning", "reason"),
    [
        ("energy balance", Tuning(lag=0.008), "current limit"),
        ("convergence", Tuning(step=0.005), "well below the lag"),
        ("convergence", Tuning(lag=0.2, step=0.0005), "round-off"),
    ],
)
def test_a_closed_form_says_when_its_premise_is_gone(name, tuning, reason):
    assert any(reason in check.exemption for check in SCENARIOS[name].run(tuning).checks)


@pytest.mark.parametrize(
    ("values", "reason"),
    [
        ({"lag": 0.005, "step": 0.006}, "6 ms is longer than the motor lag of 5 ms"),
        ({"inertia": (7e-3, 1e-3, 5e-3)}, r"7 is more than 1 \+ 5"),
        ({"step": 0.006}, "four times the step, and 24 ms"),
    ],
)
def test_an_impossible_tuning_is_explained(values, reason):
    with pytest.raises(InputError, match=reason):
        SCENARIOS["convergence"].run(Tuning(**values))


def test_the_command_fails_when_the_vehicle_is_not_the_reference(write, monkeypatch):
    reference = presets.presets
    text = reference("vehicle")["rp1_ideal"].read_text()
    mine = write("mine.yaml", text.replace("km: 0.016", "km: 0.017"))
    monkeypatch.setattr(presets, "presets", lambda kind: reference(kind) | {"rp1_ideal": mine})
    checks = quadsim("verify", "--json").summary(1)["checks"]
    failed = [check["name"] for check in checks if not check["passed"]]
    assert failed == [f"rotor {index}: yaw, N m" for index in range(4)]
