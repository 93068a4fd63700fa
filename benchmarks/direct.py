"""Closed loop without ROS, control at 250 Hz, in simulated seconds per second (medians)"""

import importlib.util
import statistics
import time
from collections.abc import Iterator

import numpy as np

from benchmarks.running import fly_command
from quadsim_ros import Now, fly, load_vehicle

TICK = 0.004
HOVER = load_vehicle("rp1").hover_speed(9.81)


def rotorpy_speed(duration: float = 3.0) -> float:
    """Its vehicle and controller alone, on a circle: no sensors, logging or plots."""
    from rotorpy.controllers.quadrotor_control import SE3Control
    from rotorpy.trajectories.circular_traj import ThreeDCircularTraj
    from rotorpy.vehicles.hummingbird_params import quad_params
    from rotorpy.vehicles.multirotor import Multirotor

    vehicle, controller = Multirotor(quad_params), SE3Control(quad_params)
    path = ThreeDCircularTraj(radius=np.array([1.0, 1.0, 0.0]))
    hover = np.sqrt(quad_params["mass"] * 9.81 / 4 / quad_params["k_eta"])
    state = vehicle.initial_state | {"x": np.array([1.0, 0, 0]), "rotor_speeds": np.full(4, hover)}
    started = time.perf_counter()
    for now in np.arange(0, duration, TICK):
        state = vehicle.step(state, controller.update(now, state, path.update(now)), TICK)
    return duration / (time.perf_counter() - started)


def hold_height(now: Now) -> np.ndarray:
    """A controller that holds rp1's height from its state, and is called at every tick."""
    state = now.state
    return np.full(4, HOVER * (1 + 0.2 * (2 - state.position[2]) - 0.15 * state.velocity[2]))


def python_controller_speed(duration: float = 20.0) -> float:
    result = fly("none", duration=duration, controller=hold_height)
    if abs(result.final_position[2] - 2) > 0.1:
        raise RuntimeError(f"it has not held its height: {result.final_position}")
    return result.real_time_factor


def measure() -> Iterator[tuple[str, str]]:
    if not importlib.util.find_spec("rotorpy"):
        yield "RotorPy", "skipped: pip install rotorpy"
        yield (
            "quadsim fly --direct: rp1, demo",
            f"{fly_command('--direct')['real_time_factor']:.0f}",
        )
        return
    rotorpy_speed(0.2)
    fly()
    fly(estimator=True)
    ways = (["--direct"], ["--direct", "--estimator"])
    rounds = [
        (
            rotorpy_speed(),
            python_controller_speed(),
            *(fly_command(*way)["real_time_factor"] for way in ways),
        )
        for _ in range(5)
    ]
    theirs, hooked, ours, estimated = (
        statistics.median(column) for column in zip(*rounds, strict=True)
    )
    yield "RotorPy: Hummingbird with drag, SE3Control", f"{theirs:.2f}"
    yield "quadsim fly --direct: rp1, demo", f"{ours:.0f}  ({ours / theirs:.0f} x RotorPy)"
    yield "with sensors and the estimator", f"{estimated:.0f}  ({estimated / theirs:.0f} x RotorPy)"
    yield (
        "rp1 under a trivial Python controller",
        f"{hooked:.0f}  ({hooked / theirs:.0f} x RotorPy)",
    )
    for vehicle in ("rp1_ideal", "rp1"):
        speed = fly_command("--direct", "--vehicle", vehicle, numba=False)["real_time_factor"]
        yield f"without Numba: {vehicle}, demo", f"{speed:.2f}"
