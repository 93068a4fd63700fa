"""What an episode draws really reaches the flight, and `info` tells it."""

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from quadsim_ros import Simulator, load_vehicle

gymnasium = pytest.importorskip("gymnasium")
from policies import HOVER, NOISES, RANDOMISED, SCALES, TRACK  # noqa: E402


def test_an_episode_flies_as_a_simulator_with_what_it_drew():
    keywords = {name: RANDOMISED[name] for name in (*SCALES, "wind_speed", "command_delay")}
    env, hexa = (
        gymnasium.make(HOVER, vehicle="hexa", action="rotors", **keywords),
        load_vehicle("hexa"),
    )
    env.reset(seed=0)
    env.step(np.ones(6))
    _, info = env.reset()
    batch, rotor, hover_speed = env.unwrapped.batch, hexa.rotors[0], hexa.hover_speed(9.81)
    assert np.linalg.norm(batch.wind[0]) == pytest.approx(info["wind_speed"])
    assert info["command_delay"] > 0
    overrides = {
        "mass": hexa.mass * info["mass_scale"],
        "inertia": np.multiply(hexa.inertia, info["inertia_scale"]),
        "rotor.kf": rotor.kf * info["thrust_scale"],
        "rotor.time_constant": rotor.lags[0] * info["lag_scale"],
        "rotor.time_constant_down": rotor.lags[1] * info["lag_scale"],
    }
    start = {name: rows[0] for name, rows in vars(batch.state).items() if name != "rotor_speeds"}
    simulator = Simulator(
        load_vehicle(hexa, overrides),
        world={"conditions": {"wind": batch.wind[0]}},
        command_delay=info["command_delay"],
        rotor_speed=hover_speed,
        **start,
    )
    for action in np.random.default_rng(0).uniform(-1, 1, (10, 6)):
        env.step(action)
        simulator.step(hover_speed * np.sqrt(1 + action), duration=0.02)
    for name, rows in vars(batch.state).items():
        assert rows[0] == pytest.approx(getattr(simulator.state, name), abs=1e-9)


def test_the_draws_fill_their_ranges_apart_from_each_other_and_anew_in_each_episode():
    envs = gymnasium.make_vec(HOVER, 300, **RANDOMISED | {"world": "empty"})
    first, second = envs.reset(seed=0)[1], envs.reset()[1]
    names = sorted(RANDOMISED.keys() - {"world"})
    for name in names:
        least, most = RANDOMISED[name]
        shares = (first[name] - least) / (most - least)
        assert 0 <= shares.min() < 0.05 and 0.95 < shares.max() <= 1
        assert shares.mean() == pytest.approx(0.5, abs=0.06)
    draws = [info[name] for info in (first, second) for name in names]
    assert np.abs(np.corrcoef(draws) - np.eye(len(draws))).max() < 0.25
    assert np.abs(envs.batch.wind.mean(axis=0)).max() < 0.4  # from every side


def test_each_episode_has_gusts_of_its_own():
    envs = gymnasium.make_vec(HOVER, 2, world="windy")
    winds = [envs.reset(seed=seed) and envs.batch.wind for seed in (0, None)]
    assert len(np.unique(np.concatenate(winds), axis=0)) == 4


def test_noise_has_its_size_and_changes_only_the_observation():
    deviations = dict(zip(NOISES, (0.1, 0.2, 0.003, 0.4), strict=True))
    clean, noisy = (gymnasium.make_vec(TRACK, 400, **given) for given in ({}, deviations))
    for seed in (0, None):
        clean.reset(seed=seed), noisy.reset(seed=seed)
        (truth, rewards, *_), (seen, same, *_) = (
            e.step(np.zeros((400, 4))) for e in (clean, noisy)
        )
    assert np.array_equal(rewards, same)
    true, told = (Rotation.from_matrix(each[:, 6:15].reshape(-1, 3, 3)) for each in (truth, seen))
    errors = seen - truth
    parts = errors[:, :3], errors[:, 3:6], (true.inv() * told).as_rotvec(), errors[:, 15:18]
    assert [part.std() for part in parts] == pytest.approx([*deviations.values()], rel=0.1)
