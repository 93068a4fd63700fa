"""The vector environment, held against Gymnasium's own vector of single ones."""

import copy
import math

import numpy as np
import pytest

from quadsim_ros import InputError

gymnasium = pytest.importorskip("gymnasium")
from gymnasium.vector import AutoresetMode  # noqa: E402
from gymnasium.wrappers.vector import NormalizeObservation, RecordEpisodeStatistics  # noqa: E402
from policies import HOVER, RANDOMISED, TRACK  # noqa: E402


def assert_same(ours, theirs, mask=...):
    """Bit for bit. In an info, only the rows that its masks name count."""
    if isinstance(ours, tuple):
        for pair in zip(ours, theirs, strict=True):
            assert_same(*pair)
    elif isinstance(ours, dict):
        assert ours.keys() == theirs.keys()
        for name in ours:
            assert_same(ours[name], theirs[name], ours.get(f"_{name}", ...))
    else:
        assert ours.dtype == theirs.dtype
        assert np.array_equal(list(ours[mask]), list(theirs[mask]))


def flown(envs, seed, steps=40):
    envs.reset(seed=seed)
    actions = np.random.default_rng(0).uniform(-1, 1, (steps, *envs.action_space.shape))
    return np.array([envs.step(each)[0] for each in actions])


@pytest.mark.parametrize("mode", AutoresetMode)
@pytest.mark.parametrize(
    ("env_id", "keywords"),
    [
        (HOVER, {}),
        (TRACK, RANDOMISED),
        (HOVER, {"action": "rotors", "vehicle": "hexa", **RANDOMISED}),
    ],
)
def test_it_returns_what_a_vector_of_single_environments_does(env_id, keywords, mode):
    keywords = {"max_episode_steps": 25, "max_error": 0.35, "start_distance": 0.3, **keywords}
    ours = gymnasium.make_vec(env_id, 4, autoreset_mode=mode, **keywords)
    theirs = gymnasium.make_vec(env_id, 4, "sync", {"autoreset_mode": mode}, **keywords)
    assert ours.metadata["autoreset_mode"] is mode
    assert (ours.observation_space, ours.action_space) == (
        theirs.observation_space,
        theirs.action_space,
    )
    assert_same(ours.reset(seed=11), theirs.reset(seed=11))
    ours.action_space.seed(0)
    endings = np.zeros(2)
    for _ in range(80):
        actions = ours.action_space.sample()
        assert_same(result := ours.step(actions), theirs.step(actions))
        endings += np.sum(result[2:4], axis=1)
        if mode is AutoresetMode.DISABLED and (ended := result[2] | result[3]).any():
            assert_same(*(envs.reset(options={"reset_mask": ended}) for envs in (ours, theirs)))
    assert endings.min() > 1


def test_threads_and_the_global_generator_change_nothing():
    keywords = {"max_episode_steps": 15, **RANDOMISED}
    one, three = (gymnasium.make_vec(TRACK, 64, threads=n, **keywords) for n in (1, 3))
    before = np.random.get_state()[1].copy()
    assert np.array_equal(flown(one, 5), flown(three, 5))
    assert np.array_equal(np.random.get_state()[1], before)


def test_a_seed_gives_its_episodes_again_and_no_seed_gives_new_ones():
    envs = gymnasium.make_vec(TRACK, 3, max_episode_steps=15, **RANDOMISED)
    first, unseeded, again = flown(envs, [7, 8, 9]), flown(envs, None), flown(envs, 7)
    assert np.array_equal(first, again) and not np.array_equal(first, unseeded)
    fresh = [gymnasium.make_vec(HOVER, 2).reset()[0] for _ in range(2)]
    assert len(np.unique(np.concatenate(fresh), axis=0)) == 4


def test_a_copy_goes_on_as_the_original():
    envs = gymnasium.make_vec(TRACK, 3, max_episode_steps=15, **RANDOMISED)
    flown(envs, 0, 5)
    other, actions = copy.deepcopy(envs), np.full((3, 4), 0.1)
    for _ in range(30):
        assert_same(envs.step(actions), other.step(actions))


def test_each_renders_its_own_camera():
    keywords = {"render_mode": "rgb_array", **RANDOMISED}
    envs, single = gymnasium.make_vec(HOVER, 2, **keywords), gymnasium.make(HOVER, **keywords)
    envs.reset(seed=0), single.reset(seed=1)
    first, second = envs.render()
    assert np.array_equal(second, single.render()) and not np.array_equal(first, second)
    single.step([0, 1, 0, 0])
    assert not np.array_equal(second, single.render())


def test_the_standard_wrappers_work():
    envs = gymnasium.make_vec(HOVER, 8, max_episode_steps=5)
    envs = NormalizeObservation(RecordEpisodeStatistics(envs))
    envs.reset(seed=0)
    steps = [envs.step(np.zeros((8, 4))) for _ in range(11)]
    statistics = steps[-1][4]["episode"]
    assert statistics["l"].tolist() == [5] * 8
    assert statistics["r"] == pytest.approx(sum(step[1] for step in steps[-5:]))


def test_what_it_returned_stays_as_it_was():
    envs = gymnasium.make_vec(HOVER, 2, max_episode_steps=1, autoreset_mode="SameStep")
    envs.reset(seed=0)
    kept = copy.deepcopy(result := envs.step(np.zeros((2, 4))))
    envs.step(np.ones((2, 4))), envs.reset()
    assert_same(result, kept)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda envs: envs.step(np.zeros(4)), r"action: expected the shape \(3, 4\); got \(4,\)"),
        (lambda envs: envs.step([[0] * 4, [0] * 4, [0, math.inf, 0, 0]]), r"action\[2, 1\]: inf"),
        (lambda envs: envs.reset(seed=[1, 2]), "seed: expected one, or a list of 3"),
        (lambda envs: envs.reset(seed=[1, 2, -3]), "seed: expected a whole number"),
        (lambda envs: envs.reset(options={"reset_mask": [0, 1]}), "an array of 3 booleans"),
        (lambda envs: envs.reset(options={"mask": None}), "takes only reset_mask"),
        (lambda _: gymnasium.make_vec(HOVER, 0), "num_envs: expected a whole number"),
        (lambda _: gymnasium.make_vec(HOVER, max_episode_steps=0), "max_episode_steps: expected"),
        (lambda _: gymnasium.make_vec(HOVER, autoreset_mode="next"), "allowed: NextStep, SameStep"),
    ],
)
def test_bad_input_is_refused_and_changes_nothing(call, message):
    envs, other = gymnasium.make_vec(HOVER, 3), gymnasium.make_vec(HOVER, 3)
    envs.reset(seed=0), other.reset(seed=0)
    with pytest.raises(InputError, match=message):
        call(envs)
    assert_same(envs.step(np.zeros((3, 4))), other.step(np.zeros((3, 4))))
    assert_same(envs.reset(), other.reset())


def test_it_must_be_reset_whole_before_anything_else():
    envs = gymnasium.make_vec(HOVER, 2)
    with pytest.raises(gymnasium.error.ResetNeeded):
        envs.step(np.zeros((2, 4)))
    with pytest.raises(gymnasium.error.ResetNeeded):
        envs.reset(options={"reset_mask": np.array([True, False])})
