import copy
import math
import pickle

import numpy as np
import pytest

from quadsim_ros import InputError, Simulator, load_vehicle, load_world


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


def test_an_image_shows_the_world_from_the_present_pose():
    wall = {"shape": "box", "position": [4.5, 0, 2], "size": [1, 2, 4]}
    simulator = Simulator("rp1_ideal", world=load_world({"obstacles": [wall]}), position=(0, 0, 3))
    colour, depth = first = simulator.image()
    assert (colour.shape, colour.dtype, depth.dtype) == ((240, 320, 3), np.uint8, np.float32)
    assert depth[120, 160] == pytest.approx(4 - 0.05) and depth[0, 0] == math.inf
    assert simulator.image(camera="down").depth[120, 160] == pytest.approx(3 + 0.02)
    assert simulator.image("rear").depth[100, 160] == math.inf
    simulator.reset(position=(1, 0, 3))
    assert simulator.image().depth[120, 160] == pytest.approx(3 - 0.05)
    assert first.depth[120, 160] == pytest.approx(4 - 0.05) and first.colour.std() > 10


def test_an_image_needs_a_camera_and_numba(sandbox):
    with pytest.raises(InputError, match=r"camera\.present is false"):
        Simulator(load_vehicle("rp1", {"camera.present": False})).image()
    with pytest.raises(InputError, match='did you mean "down"'):
        Simulator().image("dwon")
    sandbox.uninstall("numba")
    run = sandbox.python("-c", "import quadsim_ros; quadsim_ros.Simulator().image()")
    assert run.status == 1 and "InputError: image: Numba is not installed" in run.output
