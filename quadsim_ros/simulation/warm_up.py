"""Compiles every kernel once, and tells the user why the first start is slow.

The plant and the autopilot share no large kernel, so two processes compile them side by side. The
direct loop then only links what they left in the cache.
"""

import functools
import importlib.util
import sys
import time
from collections.abc import Callable

import numpy as np

from quadsim_ros.control.reference import GUIDANCE
from quadsim_ros.extras import pip_command
from quadsim_ros.kernel import numba_version, start_numba
from quadsim_ros.kernel.cache import cache_folder, is_complete, mark_complete, use_temporary_cache
from quadsim_ros.kernel.worker import start_worker, work
from quadsim_ros.physics.rotors import MOTOR_COMMAND
from quadsim_ros.sensors.readings import TruthReader
from quadsim_ros.sensors.truth import FEEDBACK
from quadsim_ros.simulation.batch_stepping import load_batch_kernels
from quadsim_ros.simulation.direct import DirectFlight
from quadsim_ros.simulation.setup.preflight import preflight
from quadsim_ros.specs.settings import EstimatorSettings, Settings


def _compile_plant(flight: DirectFlight) -> None:
    flight.plant.update(0, np.zeros(1, MOTOR_COMMAND))


def _compile_the_rest(flight: DirectFlight) -> None:
    start_numba()
    TruthReader().read(flight.plant)
    flight.sensors.update()
    flight.mission.load_kernels()
    flight.controller.update(0, np.zeros(1, FEEDBACK), np.zeros(1, GUIDANCE))
    flight.scorecard.observe(np.zeros(1, GUIDANCE))


_JOBS: dict[str, Callable[[DirectFlight], None]] = {
    "plant": _compile_plant,
    "rest": _compile_the_rest,
    "direct": DirectFlight.start,
    "estimator": DirectFlight.start,
    "batch": lambda _: load_batch_kernels(),
}


def prepare_kernels(estimator: bool = False, batch: bool = False) -> None:
    """Compile what is not yet in the cache, or say how to get Numba. Once per process."""
    if _has_cache():
        _compile_once("flight code", (("plant", "rest"), ("direct",)))
        if estimator:
            _compile_once("estimator", (("estimator",),))
        if batch:
            _compile_once("batch", (("batch",),))


@functools.cache
def _has_cache() -> bool:
    if numba_version() is None:
        state = "too old" if importlib.util.find_spec("numba") else "not installed"
        slow = f"Numba is {state}, so the model runs interpreted"
        _say(f"{slow}; for speed, run: {pip_command('numba')}")
        return False
    if cache_folder() is None:
        _say("every start compiles, since the cache cannot be written; set XDG_CACHE_HOME")
        use_temporary_cache()
    return cache_folder() is not None


@functools.cache
def _compile_once(what: str, rounds: tuple[tuple[str, ...], ...]) -> None:
    if not is_complete(what):
        _say(f"compiling the {what}, once; this takes about half a minute")
        started = time.monotonic()
        # If a worker fails, each kernel compiles on first use, and shows its error there.
        if all(_run_side_by_side(jobs) for jobs in rounds):
            mark_complete(what)
            _say(f"compiled in {time.monotonic() - started:.0f} s")


def _run_side_by_side(jobs: tuple[str, ...]) -> bool:
    workers = [start_worker(__name__, job) for job in jobs]
    statuses = [worker.wait() for worker in workers]
    for worker in workers:
        worker.communicate()
    return not any(statuses)


def _say(message: str) -> None:
    print(f"quadsim: {message}", file=sys.stderr, flush=True)


def _compile(job: str) -> None:
    settings = Settings(estimator=EstimatorSettings(enabled=job == "estimator"))
    _JOBS[job](DirectFlight(preflight(settings)))


if __name__ == "__main__":
    work(lambda: _compile(sys.argv[1]))
