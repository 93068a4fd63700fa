"""The examples of the hooks, as they are shipped. test/nodes flies two of them over ROS."""

import math
import runpy

import numpy as np
import pytest
from harness import ROOT

from quadsim_ros import fly, load_vehicle

EXAMPLES = ROOT / "examples"


def printed(name, capsys):
    runpy.run_path(str(EXAMPLES / name), run_name="__main__")
    lines = (line.partition(": ") for line in capsys.readouterr().out.splitlines())
    return {who: rest.replace(",", "").split() for who, _, rest in lines}


def test_the_lqr_flies_the_figure_of_eight_in_wind(capsys):
    outcome, centimetres, *_ = printed("lqr.py", capsys)["LQR"]
    assert outcome == "completed" and float(centimetres) < 5


def test_the_slung_load_is_carried_round_the_square(capsys):
    alone, loaded = printed("slung_load.py", capsys).values()
    assert loaded[0] == "completed" and float(loaded[1]) > 10 * float(alone[1])
    assert float(loaded[4]) > 1.1 * float(alone[4])


def test_the_slung_load_weighs_and_swings_as_a_pendulum():
    kind, places = runpy.run_path(str(EXAMPLES / "slung_load.py"))["SlungLoad"], []
    load, rp1 = kind(None), load_vehicle("rp1_ideal")
    load.hook, load.velocity[1] = np.zeros(3), 0.2
    both = rp1.hover_speed(9.81 * (1 + load.mass / rp1.mass))
    trace = fly(
        "none",
        vehicle=rp1,
        duration=5,
        parameters={"simulator.initial.position": [0, 0, 5], "simulator.initial.rotor_speed": both},
        controller=lambda now: [both] * 4,
        forces=[load],
        observers=[lambda now: places.append(load.position[1] - now.truth.position[1])],
    ).trace
    assert trace.position[-1, 2] == pytest.approx(5, abs=0.05)
    crossings = trace.time[np.flatnonzero(np.diff(np.sign(places[1:])))]
    length = load.length + load.mass * 9.81 / load.stiffness
    # Both ends are free, so the two swing about their common centre of mass.
    expected = math.tau * math.sqrt(length / 9.81 * rp1.mass / (rp1.mass + load.mass))
    assert 2 * np.diff(crossings).mean() == pytest.approx(expected, rel=0.01)


def test_the_formation_flies_the_mission(capsys):
    results = printed("formation.py", capsys)
    assert results.keys() == {"leader", "left", "right"}
    assert all(each[0] == "completed" and float(each[1]) < 10 for each in results.values())


def test_a_follower_goes_by_its_leader_and_not_by_its_own_mission():
    follower = {"mission": "hover", "controller": f"{EXAMPLES}/formation.py:Follower"}
    fleet = [{"name": "leader", "mission": "square"}, follower]
    leader, behind = fly(vehicles=fleet, parameters={"mission.max_error": 0}).vehicles
    apart = behind.trace.position - leader.trace.position
    assert np.ptp(behind.trace.position[:, 0]) > 1.5 and np.abs(apart - apart[0]).max() < 0.5
