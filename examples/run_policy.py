"""Flies the policy that train_policy.py saved in the working folder, as hover_policy.zip.

quadsim fly hover --duration 20 --controller examples/run_policy.py:Hover --direct
ros2 launch quadsim_ros full_stack.launch.py mission:=hover controller:=examples/run_policy.py:Hover
"""

import torch
from stable_baselines3 import PPO

from quadsim_ros.gym import as_controller

torch.set_num_threads(1)
model = PPO.load("hover_policy.zip", device="cpu")


def policy(observation):
    return model.predict(observation, deterministic=True)[0]


Hover = as_controller(policy, "quadsim_ros/Hover-v0")
