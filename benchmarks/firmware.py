"""`square` on x500 with the SITL binaries that QUADSIM_PX4 and QUADSIM_ARDUPILOT name"""

import os
import statistics
import tempfile
from collections.abc import Iterator

from benchmarks.running import fly_command

RUNS = 3


def measure() -> Iterator[tuple[str, str]]:
    for autopilot in ("px4", "ardupilot"):
        if not (binary := os.environ.get(variable := f"QUADSIM_{autopilot.upper()}")):
            yield autopilot, f"{variable} is not set"
            continue
        flight = ("square", "--vehicle", "x500", "--autopilot", autopilot, "--firmware", binary)
        speeds = {}
        for way, options in (("over ROS", ("--speed", "max")), ("direct", ("--direct",))):
            runs = [fly_command(*flight, *options) for _ in range(RUNS)]
            speeds[way] = statistics.median(run["real_time_factor"] for run in runs)
            traces = len({run["trace_sha256"] for run in runs})
            yield f"{autopilot} {way}: speed, traces in {RUNS} runs", f"{speeds[way]:.2f}, {traces}"
        yield f"{autopilot} direct against ROS", f"{speeds['direct'] / speeds['over ROS']:.1f}"
        with tempfile.TemporaryDirectory() as folder:
            recorded = fly_command(*flight, "--speed", "max", "--record", f"{folder}/bag")
        yield f"{autopilot} over ROS with a bag", f"{recorded['real_time_factor']:.2f}"
