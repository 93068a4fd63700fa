import numpy as np
import pytest

from quadsim_ros import Batch, InputError, Simulator, fly, load_vehicle, load_world


def stopped(speeds):
    return np.flatnonzero(speeds < 1).tolist()


@pytest.mark.parametrize(
    ("first", "second", "without_drive"),
    [
        ({"failed_rotor": 1}, {"failed_rotor": 4}, [4]),
        ({"failed_rotor": 1}, {"failed_rotors": [1, 4]}, [1, 4]),
        ({"failed_rotors": [1, 4]}, {"gust": 1}, [1, 4]),
        ({"failed_rotors": [1, 4]}, {"failed_rotors": []}, []),
        ({"failed_rotors": [1, 4]}, {"failed_rotor": -1}, []),
        ({}, {"failed_rotor": 0, "failed_rotors": [7]}, [0, 7]),
    ],
)
def test_each_change_names_all_the_rotors_without_drive(first, second, without_drive):
    world = load_world({"conditions": first, "schedule": [{"time": 0.1} | second]})
    scheduled, batch = Simulator("coax_octo", world=world), Batch("coax_octo", 2, world=world)
    told, told_batch = Simulator("coax_octo"), Batch("coax_octo", 2)
    for conditions in (first, second):
        told.set_conditions(**conditions)
        told_batch.set_conditions(1, **conditions)
    for each in (scheduled, batch, told, told_batch):
        each.step([300] * 8, 1.0)
        assert stopped(np.atleast_2d(each.state.rotor_speeds)[-1]) == without_drive
    assert stopped(told_batch.state.rotor_speeds[0]) == []


def test_the_controller_finds_both():
    world = load_world({"schedule": [{"time": 3, "failed_rotors": [1, 4]}]})
    flight = fly("hover", vehicle=load_vehicle("coax_octo", {"mass": 2}), world=world, duration=8)
    for kind in ("rotor_failed", "rotor_lost"):
        assert sorted(e.detail.split()[1] for e in flight.events if e.kind == kind) == ["1", "4"]
    assert {1, 4} <= set(stopped(flight.trace.rotor_speeds[-1]))
    assert "rotor_restored" not in [event.kind for event in flight.events]


def test_a_parameter_replaces_the_worlds_list():
    world = load_world({"conditions": {"failed_rotors": [1, 4]}})
    given = {"simulator.conditions.failed_rotor": 2}
    flight = fly("hover", vehicle="coax_octo", world=world, duration=1, parameters=given)
    assert stopped(flight.trace.rotor_speeds[-1]) == [2]


@pytest.mark.parametrize(
    ("conditions", "message"),
    [
        ({"failed_rotors": [1, 4]}, "failed rotor 4 does not exist"),
        ({"failed_rotors": [-1]}, "out of range"),
        ({"failed_rotor": [1, 2]}, "for several, write failed_rotors"),
    ],
)
def test_a_bad_list_is_refused(conditions, message):
    with pytest.raises(InputError, match=message):
        Simulator().set_conditions(**conditions)
