"""Driving a recorded stack from a test: wall time, and heap memory over spawns and deletes"""

import contextlib
import io
import tempfile
import time
from collections.abc import Callable, Iterator

import psutil

from benchmarks.memory import heap_size
from quadsim_ros.testing import RunningStack, running


def milliseconds(work: Callable[[], object], count: int) -> float:
    started = time.perf_counter()
    for _ in range(count):
        work()
    return (time.perf_counter() - started) / count * 1e3


def launch_and_end() -> None:
    with running(mission="hover") as stack:
        stack.step()


def come_and_go(stack: RunningStack) -> None:
    stack.spawn("second", "rp1", position=(3, 0, 0))
    stack.spawn("crate", "box", position=(0, 3, 0.5))
    stack.step(5)
    stack.delete("second")
    stack.delete("crate")


def heap_sizes() -> dict[str, float]:
    nodes = (node for starter in psutil.Process().children() for node in starter.children())
    return {node.name(): heap_size(node) for node in nodes}


def measure() -> Iterator[tuple[str, str]]:
    with tempfile.TemporaryDirectory() as folder, contextlib.redirect_stderr(io.StringIO()):
        launch = milliseconds(launch_and_end, 5)
        with running(mission="hover", record=f"{folder}/bag") as stack:
            stack.step()
            reset = milliseconds(lambda: stack.reset(position=(1, 0, 0)), 20)
            yield (
                "a launch with its end, and a reset to a new start",
                f"{launch:.0f} ms, {reset:.0f} ms",
            )
            single, many = milliseconds(stack.step, 500), milliseconds(lambda: stack.step(500), 1)
            yield (
                "a tick: stepped alone, and in one step of 500",
                f"{single:.2f}, {many / 500:.2f} ms",
            )
            come_and_go(stack)
            sizes = [heap_sizes()]
            for _ in range(3):
                each = milliseconds(lambda: come_and_go(stack), 100)
                sizes.append(heap_sizes())
            yield "a vehicle and a box spawned, flown 5 ticks and deleted", f"{each:.0f} ms"
            for name in sizes[0]:
                figures = ", ".join(f"{size[name]:.1f}" for size in sizes)
                yield f"{name}, after 1, 101, 201 and 301 of those", f"{figures} MB"
