"""A million triangles: loading, flying and rays, in one core's time"""

import functools
import json
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np

from quadsim_ros import fly, load_world
from quadsim_ros.geometry.rays import cast_ray
from quadsim_ros.geometry.scenery import Scenery
from quadsim_ros.kernel import Floats, entry
from quadsim_ros.maths.vectors import vector
from quadsim_ros.physics.obstacles import scenery_of

MILLION = RAYS = 1_000_000
FORMATS = ("stl", "obj", "dae", "glb", "ply")
HALF = 20.0  # m
# In a fresh process: from the file to a vehicle that has flown a step, after a small world has
# paid for the imports. The memory is the whole process's.
_LOAD = """
import json, re, sys, time
from quadsim_ros import Simulator
for world in sys.argv[1:]:
    started = time.process_time()
    Simulator(world=world, position=(0, 0, 0.3)).step([0] * 4)
peak = re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1]
print(json.dumps([time.process_time() - started, int(peak) * 1.024e-3]))
"""


def landscape(count: int):
    """Rough hills with 100 arches on them, each half of the triangles. `demo` starts on it."""
    import trimesh

    def height(x, y):
        hills = (1 - np.cos(x / 2) * np.cos(y / 3)) * (1 - np.exp(-(x * x + y * y) / 50))
        return 0.3 + hills + 0.01 * np.sin(5 * x) * np.sin(7 * y)

    side = round((count / 4) ** 0.5) + 1
    x, y = np.meshgrid(*[np.linspace(-HALF, HALF, side)] * 2)
    index = np.arange(side * side).reshape(side, side)
    a, b, c, d = index[:-1, :-1], index[:-1, 1:], index[1:, 1:], index[1:, :-1]
    faces = np.concatenate([np.stack([a, b, c], -1), np.stack([a, c, d], -1)]).reshape(-1, 3)
    vertices = np.stack([x, y, height(x, y)], -1).reshape(-1, 3)
    parts, sections = [trimesh.Trimesh(vertices, faces, process=False)], side // 10
    for n in range(100):
        x, y = np.sqrt(25 + 3 * n) * np.array([np.cos(2.4 * n), np.sin(2.4 * n)])
        pose = trimesh.transformations.euler_matrix(np.pi / 2, 0, n)
        pose[:3, 3] = x, y, height(x, y) + 0.5
        parts.append(trimesh.creation.torus(1.5, 0.2, sections, sections, transform=pose))
    return trimesh.util.concatenate(parts)


def saved(mesh, folder: Path, kind: str) -> Path:
    name = f"{len(mesh.faces)}.{kind}"
    mesh.export(folder / name)
    world = folder / f"{name}.yaml"
    world.write_text(f"format: 1\nobstacles: [{{shape: mesh, file: {name}, position: [0, 0, 0]}}]")
    return world


def loading(small: Path, world: Path) -> list[float]:
    command = [sys.executable, "-c", _LOAD, small, world]
    return json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)


def speed_ratio(ours: Callable[[], object], other: Callable[[], object], runs: int) -> str:
    """The median over runs in turn, after one of each; and our median time."""
    times = np.zeros((runs + 1, 2))
    for row in times:
        for column, work in enumerate((ours, other)):
            started = time.process_time()
            work()
            row[column] = time.process_time() - started
    seconds, ratio = statistics.median(times[1:, 0]), statistics.median(times[1:, 1] / times[1:, 0])
    return f"{seconds:.3f} s: {ratio:.2f}"


def flight(world: object, height: float) -> Callable[[], None]:
    start = {"simulator.initial.position": [0, 0, height]}

    def run() -> None:
        result = fly("demo", world=world, parameters=start)
        assert result.outcome == "completed" and result.trace.position[-1, 2] > height

    return run


@entry
def cast_all(scenery: Scenery, origins: Floats, directions: Floats, distances: Floats) -> None:
    for index in range(len(origins)):
        origin, direction = vector(origins[index]), vector(directions[index])
        distances[index] = cast_ray(scenery, 0.0, origin, direction, 1e3)[0]


def ray_sets() -> Iterator[tuple[str, Floats, Floats]]:
    draw = np.random.default_rng(0)
    places, ways = (
        draw.uniform((-15, -15, 2.5), (15, 15, 4), (RAYS, 3)),
        draw.normal(size=(RAYS, 3)),
    )
    yield "at random", places, ways / np.linalg.norm(ways, axis=1, keepdims=True)
    around, up = np.meshgrid(np.linspace(0, 2 * np.pi, 2000), np.linspace(-0.6, 0.1, RAYS // 2000))
    ways = np.stack([np.cos(around) * np.cos(up), np.sin(around) * np.cos(up), np.sin(up)], -1)
    yield "in a sweep", np.tile([0.0, 0.0, 2.0], (RAYS, 1)), ways.reshape(-1, 3)


def against_embree(mesh, world: Path) -> Iterator[tuple[str, str]]:
    from embreex.mesh_construction import TriangleMesh
    from embreex.rtcore_scene import EmbreeScene

    scenery, scene, distances = (
        scenery_of(load_world(world).obstacles),
        EmbreeScene(),
        np.zeros(RAYS),
    )
    TriangleMesh(scene, np.float32(mesh.vertices), np.int32(mesh.faces))
    for name, *rays in ray_sets():
        ours = functools.partial(cast_all, scenery, *rays, distances)
        theirs = functools.partial(scene.run, *np.float32(rays), query="DISTANCE")
        yield f"a million rays {name}: speed / Embree's", speed_ratio(ours, theirs, 7)
        hits = (expected := theirs()) < 1e3
        apart = np.count_nonzero(abs(distances - expected)[hits] > 1e-3)
        yield "  of those that hit, over 1 mm from Embree's", f"{apart} of {hits.sum()}"


def measure() -> Iterator[tuple[str, str]]:
    with tempfile.TemporaryDirectory() as name:
        folder, mesh = Path(name), landscape(MILLION)
        small = saved(landscape(10_000), folder, "ply")
        least = loading(small, small)[1]
        for kind in FORMATS:
            seconds, peak = loading(small, world := saved(mesh, folder, kind))
            yield f"load {kind}: time, and the process's peak", f"{seconds:.1f} s, {peak:.0f} MB"
        for count in (MILLION // 4, 4 * MILLION):
            other = loading(small, saved(landscape(count), folder, "ply"))
            growth = f"{other[0] / seconds:.2f}, {(other[1] - least) / (peak - least):.2f}"
            yield f"ply of {count:,}: time and added memory / a million's", growth
        ratio = speed_ratio(flight(load_world(world), 0.3), flight(load_world("empty"), 0.0), 15)
        yield "fly demo from it and back: speed / the empty world's", ratio
        yield from against_embree(mesh, world)
