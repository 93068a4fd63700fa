"""Heap memory over ten recorded hours of hover, in MB: after the first tenth, and at the end"""

import contextlib
import subprocess
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator

import psutil

from benchmarks.running import FLY

# No pack lasts ten hours. The rates keep it to 360,000 ticks, and 72,000 of each slower message.
_FLIGHT = "hover --vehicle rp1_ideal --set simulator.tick=0.1 --speed max --duration 36000"
_SENSORS = ("magnetometer", "barometer", "gnss", "range")
_RATES = ["mission.rate", "simulator.telemetry_rate"]
_RATES += [f"simulator.overrides.sensors.{sensor}.rate" for sensor in _SENSORS]


def measure() -> Iterator[tuple[str, str]]:
    samples = defaultdict(list)
    with tempfile.TemporaryDirectory() as folder:
        command = [*FLY, *_FLIGHT.split(), "--record", f"{folder}/bag"]
        command += [f"--set={rate}=2" for rate in _RATES]
        with psutil.Popen(command, stdout=subprocess.DEVNULL) as stack:
            while stack.poll() is None:
                with contextlib.suppress(psutil.Error, IndexError):
                    for node in stack.children():
                        # Without mapped libraries: the system takes back their idle pages,
                        # which would hide a leak.
                        memory = node.memory_info()
                        samples[node.name()].append((memory.rss - memory.shared) / 1e6)
                time.sleep(2)
    if stack.returncode:
        raise SystemExit(f"the flight failed with status {stack.returncode}")
    for name, sizes in samples.items():
        if len(sizes) > 100:  # not a child that compiles, or is yet to be a node
            early, last = sizes[len(sizes) // 10], sizes[-3]
            yield name, f"{early:.1f} -> {last:.1f}  ({last / early:.3f} x, peak {max(sizes):.1f})"
