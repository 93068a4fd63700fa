"""Trains Hover-v0 with Stable-Baselines3's PPO, and saves the policy for run_policy.py.

pip install stable-baselines3
python examples/train_policy.py
"""

import argparse
import time

import gymnasium
import numpy as np
import torch
from stable_baselines3 import PPO
from stable_baselines3.common.vec_env import VecEnv

import quadsim_ros.gym  # noqa: F401

ENV_ID = "quadsim_ros/Hover-v0"
EVALUATION_SEED, EVALUATION_EPISODES = 1_000_000, 100


class ForBaselines(VecEnv):
    """Stable-Baselines3 has a vector interface of its own. This gives it Gymnasium's."""

    def __init__(self, env_id, count, **keywords):
        self.envs = gymnasium.make_vec(env_id, count, autoreset_mode="SameStep", **keywords)
        super().__init__(count, self.envs.single_observation_space, self.envs.single_action_space)

    def reset(self):
        observations, _ = self.envs.reset(seed=self._seeds)
        self._reset_seeds()
        return observations

    def step_async(self, actions):
        self.actions = actions

    def step_wait(self):
        observations, rewards, terminated, truncated, info = self.envs.step(self.actions)
        ended, infos = terminated | truncated, [{} for _ in range(self.num_envs)]
        for index in np.flatnonzero(ended):
            infos[index]["terminal_observation"] = info["final_obs"][index]
            infos[index]["TimeLimit.truncated"] = not terminated[index]
        return observations, rewards, ended, infos

    def close(self):
        self.envs.close()

    def get_attr(self, name, indices=None):
        return [getattr(self.envs, name) for _ in self._get_indices(indices)]

    def set_attr(self, name, value, indices=None):
        setattr(self.envs, name, value)

    def env_method(self, name, *arguments, indices=None, **keywords):
        return [getattr(self.envs, name)(*arguments, **keywords)]

    def env_is_wrapped(self, wrapper_class, indices=None):
        return [False for _ in self._get_indices(indices)]


def evaluate(model):
    """One episode from each of the same seeds, which training does not use."""
    envs = gymnasium.make_vec(ENV_ID, EVALUATION_EPISODES)
    observations, _ = envs.reset(seed=EVALUATION_SEED)
    returns, distances = np.zeros((2, envs.num_envs))
    flying, lost = np.ones(envs.num_envs, bool), 0
    while flying.any():
        actions, _ = model.predict(observations, deterministic=True)
        observations, rewards, terminated, truncated, info = envs.step(actions)
        returns[flying] += rewards[flying]
        distances[flying] = info["distance"][flying]
        lost += terminated[flying].sum()
        flying &= ~(terminated | truncated)
    return (
        f"mean return {returns.mean():.1f}, {lost} of {envs.num_envs} crashed or strayed, "
        f"{distances.mean():.3f} m from the goal at the end"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--steps", type=int, default=2_000_000)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--output", default="hover_policy.zip")
    arguments = parser.parse_args()

    torch.set_num_threads(1)  # the network is too small to gain from more
    model = PPO(
        "MlpPolicy",
        ForBaselines(ENV_ID, 256),
        n_steps=64,
        batch_size=1024,
        n_epochs=5,
        learning_rate=lambda remaining: 2e-3 * remaining,
        policy_kwargs={"log_std_init": -1.0},
        seed=arguments.seed,
        device="cpu",
    )
    print(f"before: {evaluate(model)}", flush=True)
    wall, cpu = time.perf_counter(), time.process_time()
    model.learn(arguments.steps)
    wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
    print(f"trained: {model.num_timesteps} steps in {wall:.0f} s, and {cpu:.0f} s of CPU time")
    print(f"after: {evaluate(model)}")
    model.save(arguments.output)


if __name__ == "__main__":
    main()
