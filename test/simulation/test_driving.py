"""What is done to a simulation in flight: obstacles come and go, and vehicles move and join."""

import gc
import math
import tracemalloc

import numpy as np
import pytest

from quadsim_ros import InputError, load_vehicle, load_world
from quadsim_ros.camera.renderer import Renderer
from quadsim_ros.formats.document import wrap
from quadsim_ros.formats.schema import read
from quadsim_ros.physics.starting import Start, started_plant
from quadsim_ros.simulation.setup.scene import Scene
from quadsim_ros.simulation.simulation import Simulation
from quadsim_ros.simulation.tick import INTEGRATING, SENSING
from quadsim_ros.simulation.vehicle import ScoredVehicle, SimulatedVehicle
from quadsim_ros.specs.settings import SimulatorSettings

IDEAL = {"ideal": True}
RP1 = load_vehicle("rp1", {"sensors": {"imu": IDEAL | {"position": [0.1, 0, 0]}, "range": IDEAL}})
TICK, FEET, SECOND = 0.002, 0.04, 10**9
STILL, LEVEL = (0, 0, 0), (0, 0, 0, 1)
TABLE = {"shape": "box", "name": "table", "position": [0, 0, 0.5], "size": [2, 2, 1]}
BALL = {"shape": "sphere", "name": "ball", "position": [5, 0, 1], "radius": 0.5}


def obstacles(*entries):
    return load_world({"obstacles": list(entries)}).obstacles


def placed(world=None, **start):
    simulation = Simulation(load_world(world or {}), TICK)
    return placed_in(simulation, **start)


def placed_in(simulation, **start):
    plant = started_plant(RP1, simulation.world, Start(**start), 0.001)
    return SimulatedVehicle(simulation, 0, RP1, plant, 0)


def run(vehicle, seconds):
    vehicle.run(SENSING | INTEGRATING, round(seconds / TICK), then=SENSING)
    return vehicle.plant.state["body"]


def test_a_vehicle_lands_on_a_new_obstacle_and_falls_when_that_is_deleted():
    vehicle = placed(position=(0, 0, 1.2))
    run(vehicle, 0.05)  # by now it has found that nothing is near
    vehicle.simulation.set_obstacles(obstacles(BALL, TABLE))
    assert run(vehicle, 1)["position"][2] == pytest.approx(1 + FEET)
    assert vehicle.samples["range"]["distance"] == pytest.approx(FEET, abs=1e-6)
    vehicle.simulation.set_obstacles(obstacles(BALL))
    assert run(vehicle, 2)["position"][2] < 0.1
    touchdown, *_, crash = vehicle.take_events()  # the first was noted before the deletion
    assert "on table" in touchdown.detail and "on the ground" in crash.detail


def test_obstacles_of_one_name_are_refused_and_change_nothing():
    simulation = placed({"obstacles": [TABLE]}, position=(0, 0, 1)).simulation
    with pytest.raises(InputError, match='both named "ball"'):
        simulation.set_obstacles(obstacles(BALL) * 2)
    assert simulation.world.obstacles == obstacles(TABLE)


def test_memory_stays_flat_as_obstacles_come_and_go():
    vehicle, sizes = placed(), []
    posts = obstacles(*({"shape": "sphere", "position": [9, y, 1], "radius": 1} for y in range(20)))
    tracemalloc.start()
    for batch in range(2):
        for index in range(100):
            mover = BALL | {"name": f"ball_{batch}_{index}", "velocity": [1, 0, 0]}
            vehicle.simulation.set_obstacles(posts + obstacles(mover))
            run(vehicle, TICK)
        gc.collect()
        sizes.append(tracemalloc.get_traced_memory()[0])
    tracemalloc.stop()
    assert sizes[1] - sizes[0] < 50_000  # their records alone come to 250 kB


def test_an_obstacle_keeps_its_colour_when_another_is_deleted():
    unnamed = {"shape": "sphere", "position": [5, 0, 1], "radius": 2}
    vehicle = placed({"obstacles": [TABLE | {"position": [-9, 0, 0]}, unnamed]})

    def image():
        obstacles = vehicle.simulation.world.obstacles
        return Renderer(vehicle.plant, RP1.camera, obstacles).colour("forward")

    before = image()
    vehicle.simulation.set_obstacles(vehicle.simulation.world.named_obstacles[1:])
    assert np.array_equal(image(), before)
    vehicle.simulation.set_obstacles([])
    assert not np.array_equal(image(), before)


def test_a_new_world_brings_its_obstacles_and_its_schedule():
    simulation = placed({"schedule": [{"time": 0.1, "failed_rotor": 1}]}).simulation
    simulation.set_world(
        load_world({"obstacles": [TABLE], "schedule": [{"time": 0.1, "failed_rotor": 2}]})
    )
    vehicle = placed_in(simulation, position=(0, 0, 1))
    assert run(vehicle, 0.5)["position"][2] == pytest.approx(1 + FEET)
    assert [event.detail for event in vehicle.take_events()] == ["rotor 2 has lost its drive"]


@pytest.mark.parametrize(("start", "end"), [(0, 50), (50, 1), (0, 1)])
def test_a_move_is_no_touchdown_and_no_liftoff(start, end):
    vehicle = placed({"obstacles": [TABLE | {"position": [9, 0, 0.5]}]}, position=(0, 0, start))
    vehicle.command["values"] = 300.0
    run(vehicle, 1)
    kept = [vehicle.plant.state[name].tobytes() for name in ("time", "battery")]
    vehicle.move((9, 0, end), STILL, LEVEL, STILL)
    assert [vehicle.plant.state[name].tobytes() for name in ("time", "battery")] == kept
    assert vehicle.plant.state["rotors"]["speed"][0] == pytest.approx(300)
    height = run(vehicle, 1)["position"][2]
    assert (height == pytest.approx(1 + FEET)) if end == 1 else height < 47
    assert vehicle.take_events() == []


def test_the_imu_does_not_feel_a_move():
    vehicle = placed(position=(0, 0, 50))
    run(vehicle, 0.01)
    vehicle.move((3, 0, 9), (1, 0, 0), (0, 0, 1, 1), (0, 0, 2))
    body = run(vehicle, TICK)
    assert body["orientation"] == pytest.approx([0, 0, math.sqrt(0.5), math.sqrt(0.5)], abs=0.01)
    assert vehicle.samples["imu"]["specific_force"] == pytest.approx([-0.4, 0, 0], abs=0.05)


def test_a_move_is_no_distance_flown():
    scene = Scene.load(read(SimulatorSettings, wrap({}, "")))
    vehicle = ScoredVehicle(Simulation(scene.world, TICK), 0, scene)
    vehicle.score()
    vehicle.move((30, 0, 0), STILL, LEVEL, STILL)
    run(vehicle, TICK)
    vehicle.score()
    result = vehicle.scorecard.result()
    assert result.final_position[0] == 30 and result.distance_flown < 1e-9


@pytest.mark.parametrize(
    ("wrong", "cause"),
    [
        ({"position": (0, 0, 0.5)}, "inside an obstacle, table"),
        ({"position": (7, 0, 1)}, "inside an obstacle, ball"),
        ({"position": (3, 3, -0.01)}, "below the ground"),
        ({"position": (math.nan, 0, 5)}, "position.*finite"),
        ({"velocity": (0, 1e4, 0)}, "velocity.*out of range"),
        ({"orientation": (0, 0, 0, 0)}, "orientation"),
    ],
)
def test_a_bad_move_is_refused_and_changes_nothing(wrong, cause):
    vehicle = placed({"obstacles": [TABLE, BALL | {"velocity": [2, 0, 0]}]}, position=(0, 3, 0))
    run(vehicle, 1)
    before = vehicle.plant.state.tobytes()
    good = {"position": (0, 0, 5), "velocity": STILL, "orientation": LEVEL, "body_rates": STILL}
    with pytest.raises(InputError, match=cause):
        vehicle.move(**good | wrong)
    assert vehicle.plant.state.tobytes() == before


def test_an_overlap_is_more_than_a_touch():
    vehicle = placed({"obstacles": [TABLE]}, position=(0, 0, 1))
    run(vehicle, 1)
    raised, arriving = TABLE | {"position": [0, 0, 0.501]}, BALL | {"velocity": [-5, 0, 0]}
    overlaps = [
        vehicle.overlaps(each) for (each,) in map(obstacles, (TABLE, raised, BALL, arriving))
    ]
    assert overlaps == [False, True, False, True]


def test_a_removed_vehicle_stands_still_until_its_slot_is_filled():
    vehicle = placed(position=(0, 0, 9))
    vehicle.remove()
    assert run(vehicle, 0.1)["position"][2] == 9
    assert run(placed_in(vehicle.simulation, position=(0, 0, 9)), 0.1)["position"][2] < 9


def test_a_late_vehicle_goes_by_the_time_of_the_world():
    world = {
        "conditions": {"gust": 3},
        "obstacles": [TABLE | {"velocity": [1, 0, 0]}],
        "schedule": [
            {"time": 1, "wind": [0, 2, 0], "push": {"force": [0, 0, 500], "duration": 1}},
            {"time": 5.5, "failed_rotor": 0},
        ],
    }
    early = placed(world, position=(0, 9, 0))
    late = placed(world, position=(5, 0, 1), world_time=5 * SECOND)
    run(early, 6)
    assert run(late, 1)["position"] == pytest.approx([6, 0, 1 + FEET])
    assert (late.time, late.world_time) == (SECOND, 6 * SECOND)
    winds = [each.plant.state["wind"]["velocity"] for each in (early, late)]
    assert np.array_equal(*winds)
    assert [(event.time, event.kind) for event in late.take_events()] == [(0.5, "rotor_failed")]
