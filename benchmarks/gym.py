"""Gymnasium environments of 1,024 vehicles under random actions, against the bare Batch"""

import itertools
import statistics
import time
from collections.abc import Iterator

import gymnasium
import numpy as np

import quadsim_ros.gym  # noqa: F401
from quadsim_ros import Batch, load_vehicle
from quadsim_ros.simulation.threads import usable_cores

COUNT, PERIOD, ROUNDS, STEPS = 1024, 0.02, 20, 5
SCALE, WIND, DELAY = (0.8, 1.2), 5.0, 0.02
RANDOMISED = {
    "world": "windy",
    **dict.fromkeys(("mass_scale", "inertia_scale", "thrust_scale", "lag_scale"), SCALE),
    "wind_speed": (0, WIND),
    "command_delay": (0, DELAY),
    **dict.fromkeys(("position_noise", "velocity_noise", "attitude_noise", "rate_noise"), 0.01),
}


def bare_batch(randomised: bool, threads: int) -> Batch:
    """High up, since wrecks on the ground cost more, which would flatter the environment."""
    rp1, random = load_vehicle("rp1"), np.random.default_rng(0)
    start = {"position": (0, 0, 1000), "rotor_speed": rp1.hover_speed(9.81), "threads": threads}
    if not randomised:
        return Batch(rp1, COUNT, **start)
    vehicles = [load_vehicle(rp1, {"mass": mass}) for mass in random.uniform(*SCALE, COUNT)]
    delays = random.uniform(0, DELAY, COUNT).round(3)
    return Batch(vehicles, model=rp1, world="windy", command_delay=delays, **start)


def compare(task: str, action: str, randomised: bool, threads: int) -> str:
    keywords = {"action": action, "threads": threads, **(RANDOMISED if randomised else {})}
    envs = gymnasium.make_vec(f"quadsim_ros/{task}-v0", COUNT, **keywords)
    batch, random = bare_batch(randomised, threads), np.random.default_rng(0)
    hover_speed = batch.vehicles[0].hover_speed(9.81)
    envs.reset(seed=0)

    def both() -> tuple[float, float, int]:
        """The seconds of one step of each, and how many episodes ended."""
        actions = random.uniform(-1, 1, (COUNT, 4)).astype(np.float32)
        shares = 1.0 + actions.astype(float)
        if action == "rates":
            step, command = batch.step_rates, (4.0 * (shares[:, :3] - 1.0), 9.81 * shares[:, 3])
        else:
            step, command = batch.step, (hover_speed * np.sqrt(shares),)
        started = time.perf_counter()
        step(*command, PERIOD)
        between = time.perf_counter()
        _, _, terminated, truncated, _ = envs.step(actions)
        return between - started, time.perf_counter() - between, (terminated | truncated).sum()

    for _ in range(150):  # until the episodes no longer end together
        envs.step(random.uniform(-1, 1, (COUNT, 4)))
    both()  # this builds the batch's controllers
    rounds = np.array([[both() for _ in range(STEPS)] for _ in range(ROUNDS)]).mean(axis=1)
    bare, ours, ended = rounds.T
    return (
        f"{statistics.median(bare / ours):.2f} of its speed; "
        f"{COUNT / statistics.median(ours):.0f} steps/s, {ended.mean():.0f} resets a step"
    )


def measure() -> Iterator[tuple[str, str]]:
    tasks, actions, threads = ("Hover", "Track"), ("rates", "rotors"), sorted({1, usable_cores()})
    for count, randomised, task, action in itertools.product(threads, (0, 1), tasks, actions):
        label = f"{task}, {action}{', all randomised' * randomised}, threads={count}"
        yield label, compare(task, action, bool(randomised), count)
