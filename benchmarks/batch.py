"""Batches and their peers at 500 Hz, in simulated seconds per second over all vehicles (medians)"""

import contextlib
import multiprocessing
import statistics
import time
import timeit
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import psutil

from benchmarks import peers
from benchmarks.peers.circle import RATE, START, Circling, timer
from quadsim_ros import Batch, Simulator, load_vehicle
from quadsim_ros.simulation.threads import usable_cores

# Vehicles, and the seconds from one setpoint and reading of the positions to the next.
CASES = [(1, 0.02), (1, 1.0), (1024, 0.02), (1024, 1.0)]
_ON_ONE_PACK = 300.0  # s; a round of one vehicle would outlast its charge
OURS = "rp1 with pack, ESCs, rotor and body drag, ground effect, contact; RK4, float64; cascade"
CRAZYFLOW = "rotor lag, linear drag, a floor; Euler, float32; Mellinger, position at 100 Hz"
# Name, package, script with its arguments, the most vehicles that it takes, and what it models.
PEERS = [
    ("crazyflow", "crazyflow", ["with_crazyflow", "1"], 1024, CRAZYFLOW),
    ("crazyflow, sharded", "crazyflow", ["with_crazyflow", str(usable_cores())], 1024, "the same"),
    ("MuJoCo", "mujoco", ["with_mujoco"], 1024, "a box with four forces and drag; no controller"),
    ("PyFlyt", "pyflyt", ["with_pyflyt"], 1, "PyBullet at 240 Hz, rotor lag, drag; PIDs at 120 Hz"),
    ("RotorPy", "rotorpy", ["with_rotorpy"], 1, "rotor lag and drag; RK45; SE3Control"),
]


class Flock:
    def __init__(self, count: int, distinct: bool = False) -> None:
        rp1 = load_vehicle("rp1")
        masses = np.linspace(0.9, 1.1, count).tolist()
        self._flown = 0.0
        self.batch = Batch(
            [replace(rp1, mass=mass) for mass in masses] if distinct else rp1,
            count,
            position=START,
            rotor_speed=rp1.hover_speed(9.81),
            physics_step=1 / RATE,
            tick=1 / RATE,
        )

    def follow(self, position: np.ndarray, velocity: np.ndarray, seconds: float) -> None:
        self._flown += seconds
        if self._flown > _ON_ONE_PACK:
            self.batch.reset(position=position, velocity=velocity)
            self._flown = seconds
        self.batch.step_trajectory(position, seconds, velocity=velocity)

    def positions(self) -> np.ndarray:
        return self.batch.state.position


def side_by_side() -> Iterator[tuple[str, str]]:
    entrants = {"Batch": (timer(Flock), 1024, OURS)}
    with contextlib.ExitStack() as stack:
        for name, package, script, most, model in PEERS:
            if found := peers.find(package):
                speed = stack.enter_context(peers.serving(found[0], *script))
                entrants[name] = speed, most, f"{found[1]}: {model}"
            else:
                yield name, f"skipped: pip install {package}, here or into one of PEER_PYTHONS"
        rounds = {
            (name, case): [] for case in CASES for name in entrants if case[0] <= entrants[name][1]
        }
        for _ in range(6):
            for (name, case), speeds in rounds.items():
                speeds.append(entrants[name][0](*case))
    medians = {key: statistics.median(speeds[1:]) for key, speeds in rounds.items()}
    for name, (_, _, model) in entrants.items():
        yield name, model
        for count, hold in CASES:
            if speed := medians.get((name, (count, hold))):
                ratio = medians["Batch", (count, hold)] / speed
                against = f"  (Batch is {ratio:.2f} x)" if name != "Batch" else ""
                yield f"  {count} x, a setpoint every {hold:g} s", f"{speed:.1f}{against}"


def scaling(count: int, distinct: bool) -> str:
    Flock(1).follow(np.array(START), np.zeros(3), 0.02)
    before, started = psutil.Process().memory_info().rss, time.perf_counter()
    flock = Flock(count, distinct)
    flock.follow(np.array(START), np.zeros(3), 1 / RATE)  # this builds the controllers
    built, memory = time.perf_counter() - started, psutil.Process().memory_info().rss - before
    flight = Circling(flock)
    speed = statistics.median(flight.speed(0.02) for _ in range(5))
    started = time.perf_counter()
    flock.batch.reset()
    reset = (time.perf_counter() - started) * 1e3
    return f"{speed:.0f}; built in {built:.2f} s, {memory / 1e6:.0f} MB, reset in {reset:.0f} ms"


def calls() -> Iterator[tuple[str, str]]:
    """What a learning loop or a planner calls between the steps of 1,024 vehicles, on one core."""
    rp1, random, few = load_vehicle("rp1"), np.random.default_rng(0), np.arange(8)
    aloft = {"position": (0, 0, 500), "rotor_speed": 1660}
    plain, varied = (Batch(rp1, 1024, threads=1, **aloft) for _ in range(2))
    sensing = Batch(rp1, 1024, threads=1, sensors=True, **aloft)
    known, snapshot = [replace(rp1, mass=1 + n / 100) for n in few], Simulator(rp1).snapshot()

    def reset(batch: Batch, vehicles: list) -> None:
        delays, seeds = random.integers(20, size=8) / 1000, random.integers(10**9, size=8)
        batch.reset(few, vehicle=vehicles, command_delay=delays, seed=seeds)

    cases = {
        "step of 0.02 s": lambda: plain.step([1660] * 4, 0.02),
        "the same with sensors, read": lambda: (sensing.step([1660] * 4, 0.02), sensing.sensors),
        "reset 8": lambda: varied.reset(few),
        "with seeds, delays and known vehicles": lambda: reset(varied, known),
        "the same with sensors": lambda: reset(sensing, known),
        "with new masses, by replace": lambda: reset(varied, [replace(v, mass=1.0) for v in known]),
        "a wind each for 8": lambda: varied.set_conditions(few, wind=random.normal(size=(8, 3))),
        "restore one snapshot to all": lambda: plain.restore(snapshot),
    }
    for name, call in cases.items():
        yield name, f"{min(timeit.repeat(call, number=5, repeat=9)) / 5 * 1e3:.2f} ms"


def measure() -> Iterator[tuple[str, str]]:
    yield from side_by_side()
    yield from calls()
    for distinct in (False, True):
        for count in (100, 1000, 10_000):
            with multiprocessing.get_context("spawn").Pool(1) as fresh:
                figures = fresh.apply(scaling, (count, distinct))
            yield f"{count} {'different' if distinct else 'alike'}, every 0.02 s", figures
