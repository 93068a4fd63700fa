"""`quadsim report` and `replay` on an hour's bag, with the estimator: one flight, repeated"""

import os
import struct
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from benchmarks.running import fly_command
from quadsim_ros.bags.cdr import leading_stamp
from quadsim_ros.bags.channel import Channel, Handler
from quadsim_ros.bags.storage import Bag
from quadsim_ros.bags.writer import BagWriter
from quadsim_ros.stack.topics import TOPICS, Cadence

HOUR, LAP = 3600 * 10**9, 30 * 10**9


def repeat(source: Path, target: Path) -> int:
    """Flying the hour would give as many messages of the same sizes, and take half of it."""
    messages: list[tuple[str, int, bytes]] = []

    def route(channel: Channel) -> Handler:
        name = channel.topic if channel.topic in TOPICS else channel.topic[1:]
        return lambda data, logged: messages.append((name, logged, data))

    with Bag(source) as bag:
        bag.read(route)
    writer = BagWriter(target, "")
    for shift in range(0, HOUR, LAP):
        for name, logged, data in messages:
            if logged >= LAP or (shift and TOPICS[name].cadence is Cadence.LATCHED):
                continue
            if shift and name != "/tf":
                stamp = struct.pack("<iI", *divmod(leading_stamp(data) + shift, 10**9))
                data = data[:4] + stamp + data[12:]
            writer.write(name, logged + shift, data)
    return writer.close()


def replay(bag: Path) -> str:
    started = time.perf_counter()
    command = [sys.executable, "-m", "quadsim_ros", "replay", str(bag), "--port", "0"]
    no_desktop = {key: value for key, value in os.environ.items() if "DISPLAY" not in key}
    process = subprocess.Popen(command, stderr=subprocess.PIPE, text=True, env=no_desktop)
    if not any("http://" in line for line in process.stderr or ()):
        raise RuntimeError("the replay did not start")
    elapsed = time.perf_counter() - started
    process.terminate()
    return f"served after {elapsed:.0f} s, in {os.wait4(process.pid, 0)[2].ru_maxrss / 1e3:.0f} MB"


def measure() -> Iterator[tuple[str, str]]:
    with tempfile.TemporaryDirectory() as name:
        lap, hour, page = (Path(name) / part for part in ("lap", "hour", "hour.html"))
        options = ("--estimator", "--world", "windy", "--speed", "max", "--record", str(lap))
        fly_command("figure8", *options)
        count = repeat(lap, hour)
        size = sum(file.stat().st_size for file in hour.iterdir())
        yield "the bag", f"{count / 1e6:.1f} million messages, {size / 1e9:.1f} GB"
        started = time.perf_counter()
        command = [sys.executable, "-m", "quadsim_ros", "report", str(hour), "-o", str(page)]
        process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        usage = os.wait4(process.pid, 0)[2]
        elapsed = time.perf_counter() - started
        yield "time", f"{elapsed:.0f} s  ({HOUR / 1e9 / elapsed:.0f} x the flight's own)"
        yield "peak memory", f"{usage.ru_maxrss / 1e3:.0f} MB"
        yield "the page", f"{page.stat().st_size / 1e6:.1f} MB"
        yield "replay", replay(hour)
