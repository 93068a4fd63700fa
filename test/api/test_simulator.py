import copy
import math
import pickle

import pytest

from quadsim_ros import InputError, Simulator, load_vehicle


def test_a_step_changes_the_state_and_a_reset_restores_it():
    simulator = Simulator(load_vehicle("rp1_ideal"), position=(0, 0, 1), rotor_speed=1660.0)
    before = simulator.state
    simulator.step([1700.0] * 4, duration=0.004)
    speed = 1700 - 40 * math.exp(-0.2)
    assert simulator.time == 0.004
    assert simulator.state.rotor_speeds == pytest.approx([speed] * 4)
    assert simulator.wrench().force == pytest.approx([0, 0, 4 * 8.9e-7 * speed**2])
    assert before.position.tolist() == [0, 0, 1] and simulator.state.position[2] > 1
    simulator.reset()
    assert (simulator.time, simulator.state.position.tolist()) == (0, [0, 0, 1])


@pytest.mark.parametrize(
    ("speeds", "duration"),
    [([1] * 3, 0.004), ([math.nan] * 4, 0.004), ("fast", 0.004), ([1] * 4, 0.0015), ([1] * 4, -1)],
)
def test_a_bad_step_is_refused(speeds, duration):
    with pytest.raises(InputError):
        Simulator().step(speeds, duration)


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda sim: pickle.loads(pickle.dumps(sim))])
def test_a_copy_flies_on_as_the_original_does(clone):
    original = Simulator(world="windy", position=(0, 0, 2))
    original.step([1700] * 4, 0.1)
    seen = []
    for each in (clone(original), original):
        each.step([1500, 1600, 1700, 1800], 0.1)
        seen.append((each.time, *each.state.position, *each.sensors.gyro, *each.wrench().force))
    assert seen[0] == seen[1] and seen[0][0] == 0.2
