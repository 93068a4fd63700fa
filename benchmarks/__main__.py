import argparse
import os
import platform

from benchmarks import (
    batch,
    camera,
    deck,
    direct,
    firmware,
    fleet,
    growth,
    gym,
    lidar,
    marker,
    memory,
    meshes,
    paced,
    record,
    report,
    run_time,
    stack,
    start_up,
)

PARTS = {
    "direct": direct,
    "batch": batch,
    "gym": gym,
    "stack": stack,
    "paced": paced,
    "fleet": fleet,
    "firmware": firmware,
    "camera": camera,
    "marker": marker,
    "lidar": lidar,
    "meshes": meshes,
    "deck": deck,
    "start": start_up,
    "record": record,
    "report": report,
    "run_time": run_time,
    "growth": growth,
    "memory": memory,
}

parser = argparse.ArgumentParser(prog="benchmarks")
parser.add_argument(
    "parts", nargs="*", help=f"any of {', '.join(PARTS)}; all but memory by default"
)
names = parser.parse_args().parts or [name for name in PARTS if name != "memory"]
if unknown := set(names) - set(PARTS):
    parser.error(f"unknown: {', '.join(unknown)}")

os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
os.environ.setdefault("ROS_DOMAIN_ID", "100")
print(f"{os.cpu_count()} cores, {platform.machine()}, Python {platform.python_version()}")
for name in names:
    print(f"\n{PARTS[name].__doc__}")
    for label, figure in PARTS[name].measure():
        print(f"  {label:<58}{figure}", flush=True)
