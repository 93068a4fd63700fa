"""The range finder steadies the height, and what it flies over does not mislead it."""

import numpy as np
import pytest
from estimation_rig import Watched, fault, rms, with_only

from quadsim_ros import fly, load_vehicle

WITHOUT = load_vehicle("x500", {"sensors.range.present": False})
HOVER = "format: 1\nsteps: [takeoff: {altitude: 2}, hold: {duration: 15}]"
ACROSS = "format: 1\nspeed: 0.5\nsteps: [takeoff: {altitude: 2.5}, path: [[6, 0, 2.5]], hold: 8]"


def box(position, size, **more):
    return {"shape": "box", "position": position, "size": size, **more}


def height_error(vehicle, mission, **options):
    flights = [Watched(mission, vehicle, seed=seed, **options) for seed in range(5)]
    return rms(np.concatenate([flight.error[:, 2] for flight in flights]))


@pytest.mark.parametrize(
    ("mounting", "share"), [({}, 0.7), ({"position": [0.2, 0.1, 0], "rpy_deg": [20, 0, 40]}, 1)]
)
def test_it_steadies_a_hover(write, mounting, share):
    vehicle, mission = load_vehicle("x500", {"sensors.range": mounting}), write("m.yaml", HOVER)
    assert height_error(vehicle, mission) < share * height_error(WITHOUT, mission)


@pytest.mark.parametrize(
    "obstacle",
    [
        box([3, 0, 0.35], [2, 2, 0.7]),
        box([5, 0, 0.02], [4, 2, 0.04]),
        box([5, 0, 0.15], [8, 4, 0.02], rpy_deg=[0, -2.3, 0]),
        box([5, 0, 0.7], [8, 4, 0.02], rpy_deg=[0, -10, 0]),
        box([6, 0, 0.1], [2, 2, 0.2], velocity=[0, 0, 0.04]),
    ],
    ids=["table", "mat", "gentle slope", "steep slope", "lift"],
)
def test_what_lies_below_does_not_pull_the_height(write, obstacle):
    mission = write("m.yaml", ACROSS)
    assert height_error("x500", mission, obstacles=[obstacle]) < height_error(WITHOUT, mission)


def test_a_vehicle_that_climbs_below_does_not_pull_it_either(write):
    write("high.yaml", "format: 1\nsteps: [takeoff: {altitude: 4}, hold: 22]")
    steps = "[takeoff: {altitude: 1}, hold: 4, path: [[0, 0, 1]], path: [[0, 0, 3]], hold: 1]"
    write("low.yaml", f"format: 1\nspeed: 0.2\nsteps: {steps}")
    high = "{mission: high.yaml, start: [0, 0, 0], parameters: {estimator.enabled: true}}"
    low = "{mission: low.yaml, start: [1, 0, 0]}"
    fleet = write("fleet.yaml", f"format: 1\nvehicles: [{high}, {low}]")
    above, below = fly(vehicles=fleet, vehicle="x500").vehicles
    assert below.final_position == pytest.approx([0, 0, 3], abs=0.05)
    assert above.final_position == pytest.approx([0, 0, 4], abs=0.15)


def test_with_nothing_else_for_the_height_it_uses_a_raised_surface(write):
    options = {
        "obstacles": [box([0, 0, 0.5], [20, 20, 1])],
        "initial": {"position": [0, 0, 1.22]},
        "schedule": [fault(3, "vio", "dropout")],
        "estimator": {"gnss_timeout": 100},
    }
    mission = write("m.yaml", HOVER.replace("altitude: 2", "altitude: 3").replace("15", "6"))
    aided, blind = (
        height_error(with_only("x500", vio={}, range={"present": present}), mission, **options)
        for present in (True, False)
    )
    assert aided < 0.8 * blind


def test_a_silent_range_finder_is_missed_but_not_one_that_is_out_of_range():
    short = load_vehicle("x500", {"sensors.range.max_range": 0.5})
    assert "aiding_lost" not in Watched(vehicle=short, duration=6).kinds
    for mode in ("dropout", "freeze"):
        flight = Watched(schedule=[fault(3, "range", mode)], duration=6)
        assert flight.details("aiding_lost") == ["no usable range sample for 1.0 s"]
