"""Heap memory over a recorded hover, in MB: after the first tenth, and at the end"""

import contextlib
import json
import subprocess
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import psutil

from benchmarks.running import FLY

_SENSORS = ("magnetometer", "barometer", "gnss", "range")
_RATES = ["mission.rate", "simulator.telemetry_rate"]
_RATES += [f"simulator.overrides.sensors.{sensor}.rate" for sensor in _SENSORS]
FLIGHTS = {
    # 900,000 ticks. Only the pack's capacity differs, since rp1's own lasts a quarter of an hour.
    "an hour at the defaults": [
        "--duration=3600",
        "--set=simulator.overrides.power.battery.capacity_ah=30",
    ],
    # 360,000 ticks, and 72,000 of each slower message.
    "ten hours, 0.1 s ticks, 2 Hz": [
        "--duration=36000",
        "--vehicle=rp1_ideal",
        "--set=simulator.tick=0.1",
        *(f"--set={rate}=2" for rate in _RATES),
    ],
}


def heap_size(process: psutil.Process) -> float:
    """In MB, without mapped libraries: the system takes back their idle pages, hiding a leak."""
    memory = process.memory_info()
    return (memory.rss - memory.shared) / 1e6


def heap_sizes(options: list[str]) -> tuple[dict[str, list[float]], float]:
    """Each node's samples in MB, and the size of the bag in GB."""
    samples = defaultdict(list)
    with tempfile.TemporaryDirectory() as folder:
        command = [*FLY, "hover", "--speed=max", f"--record={folder}/bag", *options]
        with psutil.Popen(command, stdout=subprocess.PIPE) as stack:
            while stack.poll() is None:
                with contextlib.suppress(psutil.Error, IndexError):
                    for node in stack.children():
                        samples[node.name()].append(heap_size(node))
                time.sleep(2)
            summary = stack.stdout.read()
        if stack.returncode:
            raise SystemExit(f"the flight failed with status {stack.returncode}")
        if f"--duration={json.loads(summary)['sim_time']:.0f}" not in options:
            raise SystemExit("the flight ended early")
        return samples, sum(file.stat().st_size for file in Path(folder, "bag").iterdir()) / 1e9


def measure() -> Iterator[tuple[str, str]]:
    for flight, options in FLIGHTS.items():
        samples, bag_size = heap_sizes(options)
        yield f"{flight}: the bag", f"{bag_size:.1f} GB"
        for name, sizes in samples.items():
            if len(sizes) > 100:  # not a child that compiles, or is yet to be a node
                early, last = sizes[len(sizes) // 10], sizes[-3]
                growth = f"({last / early:.3f} x, peak {max(sizes):.1f})"
                yield f"{flight}: {name}", f"{early:.1f} -> {last:.1f}  {growth}"
