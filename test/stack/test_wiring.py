import json

import pytest

from quadsim_ros import InputError
from quadsim_ros.simulation.setup.request import Request
from quadsim_ros.specs.parameters import argument_layers
from quadsim_ros.stack.fleet_wiring import wire_request


def wired(simulator_only=False, **arguments):
    request = Request(layers=argument_layers(arguments, "{}"))
    return wire_request(request, simulator_only=simulator_only)


@pytest.mark.parametrize(
    ("arguments", "peers", "lockstep"),
    [
        ({}, ["controller", "mission"], True),
        ({"lockstep": False}, ["controller", "mission"], False),
        ({"autopilot": "external"}, ["mission"], False),
        ({"autopilot": "external", "lockstep": True}, ["mission"], True),
        ({"record": "a new bag"}, ["controller", "mission", "recorder"], True),
        ({"pilot": True}, ["controller", "mission", "pilot"], True),
        ({"simulator_only": True}, [], False),
    ],
)
def test_who_runs_and_whom_the_simulator_waits_for(arguments, peers, lockstep):
    simulator, *others = wired(**arguments).members
    assert [member.name for member in others] == peers
    assert list(json.loads(simulator.parameters["peers"])) == peers
    assert simulator.parameters["lockstep"] is lockstep


@pytest.mark.parametrize("argument", ["record", "summary"])
def test_nothing_is_overwritten(tmp_path, argument):
    with pytest.raises(InputError, match="never overwritten"):
        wired(**{argument: tmp_path})


def test_a_link_to_nothing_is_not_written_through(tmp_path):
    (tmp_path / "link").symlink_to("gone")
    with pytest.raises(InputError, match="never overwritten"):
        wired(summary=tmp_path / "link")


def test_the_summary_is_not_the_bag_under_another_spelling(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(InputError, match="is also the bag"):
        wired(summary="flight", record=tmp_path / "flight")


def test_simulators_alone_run_free_in_a_fleet_as_one_does():
    request = Request(layers=argument_layers({"vehicles": 2}, "{}"))
    (process,) = wire_request(request, simulator_only=True).members
    _, *vehicles = (json.loads(node) for node in process.command[3:])
    alone = wired(simulator_only=True).members[0].parameters
    assert [node["namespace"] for node in vehicles] == ["uav0", "uav1"]
    for name in ("autopilot", "lockstep", "end_on_crash", "peers"):
        assert {node["parameters"][name] for node in vehicles} == {alone[name]}


def test_the_estimator_is_compiled_for_a_fleet_in_which_one_vehicle_has_it(write):
    def has_estimator(entry):
        fleet = write("p.yaml", f"simulator: {{vehicles: [{{}}, {entry}]}}")
        return wire_request(Request(fleet)).has_estimator

    assert has_estimator("{parameters: {estimator.enabled: true}}") and not has_estimator("{}")
