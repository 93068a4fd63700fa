"""What the views rely on: slots that are apart, a state that can be copied, and the inputs."""

import numpy as np
import pytest

from quadsim_ros import load_vehicle, load_world
from quadsim_ros.physics.model import MODEL
from quadsim_ros.physics.starting import Start, started_plant
from quadsim_ros.physics.state import INPUTS, STATE
from quadsim_ros.simulation.simulation import Simulation
from quadsim_ros.simulation.tick import INTEGRATING
from quadsim_ros.simulation.vehicle import SimulatedVehicle

RP1, HEXA = load_vehicle("rp1"), load_vehicle("hexa")
WINDY, STILL = load_world("windy"), load_world("empty")


def placed(simulation, slot, vehicle=RP1, delay=0.0, **start):
    plant = started_plant(vehicle, simulation.world, Start(**start), 0.001, delay)
    own = SimulatedVehicle(simulation, slot, vehicle, plant, 0)
    own.command["values"] = 0.9 * vehicle.hover_speed(9.81)
    return own


def motion(vehicle):
    return vehicle.plant.state["body"].tobytes()


def test_a_copied_state_goes_on_bit_for_bit_and_the_model_never_changes():
    simulation = Simulation(WINDY, 0.004, slots=2)
    first = placed(simulation, 0, position=(0, 0, 0.3), body_rates=(2, 1, 0))
    second, model = placed(simulation, 1, seed=5), first.plant.model.tobytes()
    while not first.plant.state["contact"]["impulse_count"]:  # in the middle of a touch
        first.run(INTEGRATING)
    simulation.plants.states[1] = simulation.plants.states[0]
    simulation.run_all(INTEGRATING, 200, 4, threads=2)
    assert motion(first) == motion(second) and first.plant.model.tobytes() == model


def test_a_vehicle_can_come_and_go_while_another_flies():
    shared = Simulation(WINDY, 0.004, slots=3)
    flying = placed(shared, 1, delay=0.004, position=(0, 0, 9))
    alone = placed(Simulation(WINDY, 0.004), 0, delay=0.004, position=(0, 0, 9))
    shared.run_all(INTEGRATING, 10, 4, threads=1)
    guest = placed(shared, 2, HEXA, delay=0.02, position=(0, 0, 9))
    shared.run_all(INTEGRATING, 10, 4, threads=1)
    guest.plant.inputs["active"] = False
    shared.run_all(INTEGRATING, 10, 4, threads=1)
    alone.run(INTEGRATING, 30)
    assert motion(flying) == motion(alone)
    assert shared.plants.states["time"].tolist() == [0, 120_000_000, 40_000_000]


def test_local_air_acts_as_that_much_wind():
    breeze = load_world({"conditions": {"wind": [3, -1, 0.5]}})
    blown, washed = (placed(Simulation(w, 0.004), 0, position=(0, 0, 500)) for w in (breeze, STILL))
    washed.plant.inputs["air_velocity"] = (3, -1, 0.5)
    velocities = []
    for vehicle in (blown, washed):
        vehicle.run(INTEGRATING, 100)
        velocities.append(vehicle.plant.state["body"]["velocity"])
    assert velocities[0] == pytest.approx(velocities[1], abs=1e-6) and velocities[0][0] > 0.1


@pytest.mark.parametrize("kind", [MODEL, STATE, INPUTS])
def test_every_field_has_a_word_of_its_own_so_that_lanes_can_interleave_them(kind):
    def offsets(dtype, start):
        if dtype.subdtype:
            base, shape = dtype.subdtype
            items = range(np.prod(shape))
            return [at for item in items for at in offsets(base, start + item * base.itemsize)]
        if dtype.names:
            return [at for inner, by in dtype.fields.values() for at in offsets(inner, start + by)]
        return [start]

    assert offsets(kind, 0) == list(range(0, kind.itemsize, 8))
