"""Ten times the usual size: CPU seconds at both, then the ratios of time and of peak memory"""

import itertools
import json
import math
import tempfile
import time
import tracemalloc
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np

from quadsim_ros import fly, load_vehicle
from quadsim_ros.analysis.fitting.comparison import compare
from quadsim_ros.analysis.fitting.flight_file import read_flight
from quadsim_ros.analysis.fitting.free_flight import find_free_flight
from quadsim_ros.camera.renderer import Renderer
from quadsim_ros.mission.feasibility import plan_whole_path
from quadsim_ros.mission.loading import load_mission
from quadsim_ros.physics.starting import Start, started_plant
from quadsim_ros.simulation.setup.fleet import plan_fleet
from quadsim_ros.simulation.setup.request import Request
from quadsim_ros.specs.world import load_world

Work = Callable[[], object]
_copies = itertools.count()


def saved(text: str, folder: Path, suffix: str = ".yaml") -> Path:
    """Under a new name each time, as small files are parsed only once."""
    path = folder / f"{next(_copies)}{suffix}"
    path.write_text(text)
    return path


def listed(key: str, items: list[object]) -> str:
    return f"{key}:\n" + "".join(f"- {json.dumps(item)}\n" for item in items)


def forest(count: int) -> str:
    """A tree to every 16 square metres, around a clearing for `demo`."""
    spiral = [(math.sqrt(50 + 16 * n / math.pi), 2.4 * n) for n in range(count)]
    places = [[round(r * math.cos(a), 2), round(r * math.sin(a), 2), 4] for r, a in spiral]
    trees = [{"shape": "cylinder", "position": p, "radius": 0.2, "height": 8} for p in places]
    return "format: 1\n" + listed("obstacles", trees)


def zigzag(count: int) -> list[list[float]]:
    return [[n + 1.0, n % 2 / 2, 2.0] for n in range(count)]


def mission(*steps: object) -> str:
    return "format: 1\nspeed: 2\n" + listed("steps", ["takeoff", *steps, "land"])


def route(count: int) -> str:
    return mission({"route": zigzag(count)})


def smooth_path(count: int) -> str:
    return mission({"path": zigzag(count)})


def short_paths(count: int) -> str:
    points = zigzag(2 * count)
    return mission(*({"path": points[n : n + 2]} for n in range(0, len(points), 2)))


def plan(count: int) -> str:
    places = ([0, 0, 0, None, 45 + y / 1e5, 7 + x / 1e5, z] for x, y, z in zigzag(count))
    items = [{"command": 16, "frame": 3, "params": params} for params in places]
    return json.dumps({"fileType": "Plan", "mission": {"items": items}}, indent=4)


def trajectory(rows: int) -> str:
    times = np.arange(rows) / 100
    return "".join(f"{t:.2f} {math.cos(t):.6f} {math.sin(t):.6f} 1.5 0 0 0 1\n" for t in times)


def flight_log(rows: int) -> str:
    """A level flight of rp1_ideal at 1 m/s."""
    header = "t,x,y,z,vx,vy,vz,qx,qy,qz,qw,wx,wy,wz,ax,ay,az,rotor0,rotor1,rotor2,rotor3\n"
    steady = [0, 5, 1, 0, 0, 0, 0, 0, 1, 0, 0, 0, 0, 0, 9.81, 1660, 1660, 1660, 1660]
    rest = ",".join(f"{value:.6f}" for value in steady)
    return header + "".join(f"{n / 100:.2f},{n / 100:.2f},{rest}\n" for n in range(rows))


def ring(count: int) -> str:
    angles = [math.tau * (n + 0.5) / count for n in range(count)]
    rotors = [
        {"position": [0.3 * math.cos(a), 0.3 * math.sin(a), 0], "spin": ("ccw", "cw")[n % 2]}
        for n, a in enumerate(angles)
    ]
    head = f"format: 1\nextends: rp1\nrotor: {{kf: {4 * 8.9e-7 / count}}}\n"
    return head + listed("rotors", rotors)


def fleet(count: int) -> str:
    """A parameter file with a section for each vehicle."""
    own = "".join(f"/uav{n}/controller: {{max_tilt_deg: 25}}\n" for n in range(count))
    return f"simulator: {{vehicles: {count}}}\n{own}"


def rendering(pixels: int) -> Work:
    height = round(math.sqrt(pixels * 3 / 4))
    vehicle = load_vehicle("rp1", {"camera.width": pixels // height, "camera.height": height})
    world = load_world("course")
    plant = started_plant(vehicle, world, Start(position=(0, 0, 1.3)), 0.001)

    def render() -> None:
        renderer = Renderer(plant, vehicle.camera, world.obstacles)
        for _ in range(10):
            plant.state["time"] += 1
            renderer.colour("forward")

    return render


def cases(folder: Path) -> Iterator[tuple[str, int, int, Callable[[int], Work]]]:
    def on(text: Callable[[int], str], use: Callable[[Path], object], suffix: str = ".yaml"):
        def prepare(size: int) -> Work:
            path = saved(text(size), folder, suffix)
            return lambda: use(path)

        return prepare

    def checked(path: Path) -> float:
        return plan_whole_path(load_mission(path), (0.0, 0.0, 0.0)).time

    def flown(*arguments: object, **options: object) -> None:
        assert fly(*arguments, **options).outcome == "completed"

    def tirelessly(path: Path) -> None:
        flown(path, vehicle="rp1_ideal")

    def compared(path: Path) -> object:
        vehicle = load_vehicle("rp1_ideal")
        return compare(find_free_flight(read_flight(path), vehicle), vehicle)

    yield "load obstacles", 1000, 10_000, on(forest, load_world)
    yield "load and plan a route", 1000, 10_000, on(route, checked)
    yield "load and plan a smooth path", 1000, 10_000, on(smooth_path, checked)
    yield "load and plan short paths", 100, 1000, on(short_paths, checked)
    yield "load a .plan", 1000, 10_000, on(plan, load_mission, ".plan")
    yield "load a trajectory's rows", 6000, 60_000, on(trajectory, load_mission, ".txt")
    yield "load a flight log's rows", 36_000, 360_000, on(flight_log, read_flight, ".csv")
    yield "load rotors", 4, 32, on(ring, load_vehicle)
    yield "load vehicles", 10, 100, on(fleet, lambda path: plan_fleet(Request(path)))
    yield "fly among obstacles", 1000, 10_000, on(forest, lambda path: flown(world=path))
    yield "fly a route", 200, 2000, on(route, tirelessly)
    yield "fly a smooth path", 200, 2000, on(smooth_path, tirelessly)
    yield "fly short paths", 20, 200, on(short_paths, tirelessly)
    yield "fly rotors", 4, 32, on(ring, lambda path: flown(vehicle=path))
    yield "fly vehicles", 10, 100, lambda size: lambda: flown(vehicles=size)
    yield "render pixels", 76_800, 768_000, rendering
    yield "compare a flight log's rows", 6000, 60_000, on(flight_log, compared, ".csv")


def seconds(work: Work) -> float:
    started = time.process_time()
    work()
    return time.process_time() - started


def peak_bytes(work: Work) -> int:
    """Of Python's objects and NumPy's arrays. Kernels allocate nothing."""
    tracemalloc.start()
    work()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def measure() -> Iterator[tuple[str, str]]:
    with tempfile.TemporaryDirectory() as folder:
        for name, usual, large, prepare in cases(Path(folder)):
            prepare(usual)()  # imports and compiles
            short, long = (min(seconds(prepare(n)) for _ in range(3)) for n in (usual, large))
            little, much = (peak_bytes(prepare(n)) for n in (usual, large))
            yield (
                f"{name}: {usual:,} and {large:,}",
                f"{short:.3f}, {long:.3f} s: {long / short:.1f}; "
                f"{much / 1e6:.1f} MB: {much / little:.1f}",
            )
