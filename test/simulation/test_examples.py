"""The examples of the hooks, as they are shipped. test/nodes flies two of them over ROS."""

import functools
import math
import runpy

import numpy as np
import pytest
from harness import ROOT

from quadsim_ros import HookError, InputError, fly, load_vehicle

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


def fly_raptor(vehicle, overrides=None, **arguments):
    pytest.importorskip("foundation_policy")
    vehicle = load_vehicle(vehicle, overrides)
    return fly("demo", vehicle=vehicle, controller=f"{EXAMPLES}/raptor.py:Raptor", **arguments)


def rotors(*places):
    spins = ["cw", "ccw"] * 2
    return {"rotors": [{"position": [x, y, 0], "spin": spins.pop()} for x, y in places]}


@pytest.mark.parametrize(
    ("vehicle", "overrides"),
    [
        ("crazyflie", None),
        ("racer", None),
        ("x500", None),
        ("racer", rotors((0.1, 0.1), (0.1, -0.1), (-0.1, -0.1), (-0.1, 0.1))),  # spins reversed
        ("racer", rotors((0.14, 0), (0, 0.14), (-0.14, 0), (0, -0.14))),
    ],
)
def test_raptor_flies_the_demo_to_15_cm(vehicle, overrides):
    result = fly_raptor(vehicle, overrides)
    assert result.outcome == "completed" and result.tracking_max < 0.15


@pytest.mark.parametrize(
    ("vehicle", "inertia", "shakes"),
    [("rp1", 1e-5, True), ("rp1", 3e-6, False), ("racer", 2e-5, True)],
)
def test_the_inertia_of_the_rotors_is_what_shakes_raptor_in_yaw(vehicle, inertia, shakes):
    trace = fly_raptor(vehicle, {"rotor.inertia": inertia}, duration=5).trace
    yaw_rate = trace.body_rates[trace.time > 3, 2]
    assert yaw_rate.std() > 0.5 if shakes else yaw_rate.std() < 0.01
    assert abs(yaw_rate.mean()) < 0.05


def test_raptor_refuses_what_it_cannot_fly():
    with pytest.raises(InputError, match="four rotors, and hexa has 6"):
        fly_raptor("hexa")
    with pytest.raises(InputError, match="neighbouring rotors turn opposite ways"):
        fly_raptor("racer", {"rotor0.spin": "cw", "rotor2.spin": "ccw"})
    with pytest.raises(HookError, match=r"set simulator\.tick to 0\.01 or less"):
        fly_raptor("racer", parameters={"simulator.tick": 0.02})


def test_mppi_goes_round_a_pole_that_the_built_in_controller_hits():
    steps = [{"takeoff": 0.5}, {"goto": [2, 0, 0.5]}, {"land": 0.6}]
    flight = functools.partial(fly, {"steps": steps}, world=EXAMPLES / "pole_world.yaml")
    assert "collision" in [event.kind for event in flight().events]
    result = flight(controller=f"{EXAMPLES}/mppi.py:Mppi")
    assert result.outcome == "completed"
    places = result.trace.position
    assert np.linalg.norm(places[:, :2] - [1, 0], axis=1).min() > 0.35  # it touches at 0.27
    assert places[-1, :2] == pytest.approx([2, 0], abs=0.1)
    again = flight(controller=f"{EXAMPLES}/mppi.py:Mppi", duration=1).trace.position
    assert np.array_equal(again, places[: len(again)])
