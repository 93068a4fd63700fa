import math

import numpy as np
import pytest

from quadsim_ros import Batch, InputError, Simulator, load_vehicle

IDEAL = load_vehicle("rp1_ideal")
OFF, NORTH = [0] * 4, (0, 0, math.sqrt(0.5), math.sqrt(0.5))


def test_a_force_is_in_the_world_a_torque_in_the_body_and_each_is_held_until_it_changes():
    simulator = Simulator(IDEAL, position=(0, 0, 50), orientation=NORTH)
    simulator.apply(force=(2, 0, 0))
    assert simulator.wrench().force == pytest.approx((0, -2, 0))
    simulator.step(OFF, 0.5)
    simulator.apply(torque=(0.01, 0, 0))
    simulator.step(OFF, 0.5)
    assert simulator.state.velocity == pytest.approx((2 / IDEAL.mass, 0, -9.81))
    assert simulator.state.body_rates == pytest.approx((0.005 / IDEAL.inertia[0], 0, 0))
    simulator.reset()
    simulator.step(OFF, 0.5)
    assert not simulator.state.velocity[:2].any() and not simulator.state.body_rates.any()


def test_the_accelerometer_feels_it():
    simulator = Simulator(IDEAL, position=(0, 0, 50))
    simulator.apply(force=(0, 3, 0))
    simulator.step(OFF)
    assert simulator.sensors.accelerometer == pytest.approx((0, 3 / IDEAL.mass, 0))


@pytest.mark.parametrize("vehicle", ["rp1", "rp1_ideal"])
@pytest.mark.parametrize(("share", "rises"), [(0.9, False), (1.1, True)])
def test_it_lifts_a_vehicle_off_the_ground_only_beyond_its_weight(vehicle, share, rises):
    simulator = Simulator(vehicle)
    simulator.step(OFF, 0.1)
    stood = simulator.state.position[2]
    simulator.apply(force=(0, 0, share * 9.81 * simulator.vehicle.mass))
    simulator.step(OFF, 0.5)
    assert simulator.state.position[2] - stood == pytest.approx(0.981 / 8 * rises, abs=1e-3)


def test_a_batch_pushes_the_chosen_vehicles_as_a_simulator_would():
    batch = Batch("rp1", 4, position=(0, 0, 5), seed=[0] * 4)
    batch.apply([1, 2], force=[(1, 0, 0), (0, 2, 0)], torque=(0, 0, 0.01))
    batch.apply(3, force=(5, 5, 5))
    batch.reset(3)
    batch.step([900] * 4, 0.2)
    for index, force in enumerate([None, (1, 0, 0), (0, 2, 0), None]):
        single = Simulator(position=(0, 0, 5))
        single.apply(force=force, torque=force and (0, 0, 0.01))
        single.step([900] * 4, 0.2)
        assert np.array_equal(batch.state.position[index], single.state.position)
    assert len({tuple(row) for row in batch.state.position}) == 3


def test_a_force_in_the_place_of_which_is_refused():
    with pytest.raises(InputError, match="give force="):
        Batch(count=2).apply([1, 0, 0])


@pytest.mark.parametrize("kind", [Simulator, Batch])
@pytest.mark.parametrize("torque", [(1, 2), (0, 0, math.nan), "much"])
def test_a_bad_wrench_is_refused_whole(kind, torque):
    own = kind(IDEAL, position=(0, 0, 5))
    with pytest.raises(InputError, match="torque"):
        own.apply(force=(1, 0, 0), torque=torque)
    own.step(OFF, 0.1)
    assert not own.state.velocity[..., 0].any()
