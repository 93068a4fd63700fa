"""A bag of the same flight over ROS and direct, in seconds (medians)"""

import statistics
import tempfile
import time
from collections.abc import Iterator

from benchmarks.direct import hold_height
from benchmarks.running import fly_command
from quadsim_ros import fly
from quadsim_ros.direct.repetition import Repetition
from quadsim_ros.simulation.flight import Flight
from quadsim_ros.simulation.setup.objects import Objects
from quadsim_ros.simulation.setup.request import Request

FLIGHTS = {
    "demo": [],
    "figure8, windy, on the estimate": ["figure8", "--world", "windy", "--estimator"],
    "two minutes of hover": ["hover", "--duration", "120"],
}


def seconds(*arguments: str) -> tuple[float, float]:
    """From the first tick to the last, and the whole command."""
    with tempfile.TemporaryDirectory() as folder:
        started = time.perf_counter()
        summary = fly_command(*arguments, "--record", f"{folder}/bag")
        return summary["wall_time"], time.perf_counter() - started


def reading_the_trace() -> tuple[float, float]:
    started = time.perf_counter()
    trace = fly().trace
    flown = time.perf_counter()
    assert trace and len(trace.wind)
    return flown - started, time.perf_counter() - flown


def hooked() -> list[float]:
    """Seconds with its outputs kept for a repetition, as by `fly`, and without."""
    objects, times = Objects("none", None, None, hold_height), []
    request = Request().with_arguments(objects.arguments | {"duration": 20}, "{}")
    for is_kept in (True, False):
        flight = Flight({"": objects.plan(request.settings())}, keep_trace=True)
        if is_kept:
            Repetition(flight)
        times.append(flight.fly().wall_time)
    return times


def measure() -> Iterator[tuple[str, str]]:
    fly(estimator=True)
    for name, flight in FLIGHTS.items():
        rounds = [
            (*seconds(*flight, "--speed", "max"), *seconds(*flight, "--direct")) for _ in range(3)
        ]
        medians = [statistics.median(column) for column in zip(*rounds, strict=True)]
        for part, slow, fast in zip(("flight", "command"), medians[:2], medians[2:], strict=True):
            yield f"{name}: the {part}", f"{slow:.2f}, {fast:.2f}  ({slow / fast:.1f} x)"
    rounds = [reading_the_trace() for _ in range(9)]
    flown, read = (statistics.median(column) for column in zip(*rounds, strict=True))
    yield "fly(), and then the rest of its trace", f"{flown:.3f}, {read:.3f}"
    kept, unkept = (min(column) for column in zip(*(hooked() for _ in range(15)), strict=True))
    yield "a trivial controller: keeping its outputs, against not", f"{kept / unkept:.2f}"
