"""The figures that `quadsim verify` stores, computed again from the equations of RP-1.

The integration shares nothing with the simulator: the attitude is a matrix, the rotor speeds are
states rather than a closed form, and SciPy's DOP853 chooses the steps.
"""

import math

import numpy as np
import pytest
from command import quadsim
from scipy.integrate import solve_ivp

from quadsim_ros.analysis.verification import SCENARIOS
from quadsim_ros.analysis.verification.check import Basis
from quadsim_ros.cli import verify

MASS, KF, KM = 1.0, 8.9e-7, 0.016
# Front right, rear left, front left, rear right; the first two turn counter-clockwise.
X, Y = 0.11 / math.sqrt(2) * np.array([[1, -1, 1, -1], [-1, 1, 1, -1]])
TWIST = KM * np.array([-1, -1, 1, 1])
HOVER = np.full(4, math.sqrt(MASS * 9.81 / 4 / KF))


def integrate(schedule, lag=0.02, inertia=(3e-3, 3e-3, 5e-3), gravity=9.81, rates=(0, 0, 0)):
    """From 1 m, through (until, command) pairs: the last state, and when the y rate was zero."""

    def slope(_, state, command):
        _, velocity, turn, rate, speeds = np.split(state, [3, 6, 15, 18])
        turn, thrusts = turn.reshape(3, 3), KF * speeds**2
        torque = np.array([Y @ thrusts, -X @ thrusts, TWIST @ thrusts])
        return np.concatenate(
            [
                velocity,
                turn[:, 2] * thrusts.sum() / MASS - [0, 0, gravity],
                np.cross(turn, rate).ravel(),  # each row r of the matrix moves as r x rate
                (torque - np.cross(rate, inertia * rate)) / inertia,
                (command - speeds) / lag,
            ]
        )

    state = np.concatenate([[0, 0, 1, 0, 0, 0], np.eye(3).ravel(), rates, schedule[0][1]])
    time, crossings = 0.0, []
    y_rate = (lambda _, state, __: state[16]) if any(rates) else None
    for until, command in schedule:
        options = {"rtol": 1e-11, "atol": 1e-11, "args": (command,), "events": y_rate}
        solution = solve_ivp(slope, (time, until), state, "DOP853", **options)
        time, state = until, solution.y[:, -1]
        crossings += solution.t_events[0].tolist() if y_rate else []
    return state, crossings


def motor_step():
    schedule = [(0.05, HOVER), (0.25, 1.1 * HOVER)]
    return [integrate(schedule, lag)[0][5] for lag in (0.02, 0.06)]


def roll_pulse():
    pulse = np.array([-40, 40, 40, -40])
    state, _ = integrate([(0.1, HOVER), (0.22, HOVER + pulse), (0.34, HOVER - pulse), (1.5, HOVER)])
    turn = state[6:15].reshape(3, 3)
    return [math.atan2(turn[2, 1], turn[2, 2]), state[1], state[2]]


def middle_axis():
    body = {"inertia": (2e-3, 4e-3, 6e-3), "gravity": 1e-6, "rates": (0.1, 6, 0.1)}
    return integrate([(5.0, np.zeros(4))], **body)[1]


REFERENCES = {"motor step": motor_step, "roll pulse": roll_pulse, "middle axis": middle_axis}


@pytest.mark.parametrize("name", REFERENCES)
def test_the_stored_figures_and_the_simulator_agree_with_dop853(name):
    checks = [each for each in SCENARIOS[name].run().checks if each.basis is Basis.INTEGRATION]
    for check, figure in zip(checks, REFERENCES[name](), strict=True):
        assert check.expected == pytest.approx(figure, abs=check.tolerance), check.name
        assert check.measured == pytest.approx(figure, abs=1e-7), check.name


def test_the_command_says_how_many_checks_are_of_each_kind(monkeypatch):
    monkeypatch.setattr(verify, "SCENARIOS", {name: SCENARIOS[name] for name in REFERENCES})
    assert [line.strip() for line in quadsim("verify").stdout.splitlines()[-4:]] == [
        "15 of 15 checks pass",
        "7 against a separate DOP853 integration",
        "5 of symmetry, conservation, convergence and rest",
        "3 against closed forms",
    ]
