"""The camera at 320 x 240, in frames per second of one core's time (medians), and stereo"""

import statistics
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from benchmarks.meshes import MILLION, landscape, saved
from benchmarks.stereo import stereo_rows
from quadsim_ros import fly, load_vehicle
from quadsim_ros.camera.mount import VIEWS
from quadsim_ros.camera.renderer import Renderer
from quadsim_ros.formats.limits import MAX_OBSTACLES
from quadsim_ros.physics.starting import Start, started_plant
from quadsim_ros.specs.camera import View
from quadsim_ros.specs.world import Obstacle, World, load_world

POSES = 100


def forest() -> World:
    """Trunks, a tree to every 16 square metres, around and across the course."""
    places = np.random.default_rng(0).uniform(-200, 200, (MAX_OBSTACLES, 2)).tolist()
    trees = (
        Obstacle(shape="cylinder", position=(x, y, 4.0), radius=0.2, height=8.0) for x, y in places
    )
    return World(obstacles=tuple(trees))


def frame_rate(world: World, poses: np.ndarray, view: View, image: str = "colour") -> float:
    vehicle = load_vehicle("rp1")
    plant = started_plant(vehicle, world, Start(), 0.001)
    renderer = Renderer(plant, vehicle.camera, world.obstacles)
    render, body = getattr(renderer, image), plant.state["body"]
    render(view)
    rates = []
    for _ in range(5):
        started = time.process_time()
        for pose in poses:
            plant.state["time"] += 1
            body["position"], body["orientation"] = pose[:3], pose[3:]
            render(view)
        rates.append(len(poses) / (time.process_time() - started))
    return statistics.median(rates)


def poses_along(name: str) -> np.ndarray:
    """Of the preset mission in the preset world of that name."""
    trace = fly(name, world=name).trace
    return np.hstack([trace.position, trace.orientation])[:: len(trace.position) // POSES]


def measure() -> Iterator[tuple[str, str]]:
    course, poses = load_world("course"), poses_along("course")
    for view in VIEWS:
        yield f"course, {view}: colour and depth", f"{frame_rate(course, poses, view):.0f}"
    yield "course, forward: depth alone", f"{frame_rate(course, poses, 'forward', 'depth'):.0f}"
    rate = frame_rate(forest(), poses, "forward")
    yield f"a forest of {MAX_OBSTACLES} trees, forward: colour and depth", f"{rate:.0f}"
    with tempfile.TemporaryDirectory() as folder:
        world = load_world(saved(landscape(MILLION), Path(folder), "ply"))
        above = poses + [0, 0, 2, 0, 0, 0, 0]  # clear of its hills
        for image, what in (("colour", "colour and depth"), ("depth", "depth alone")):
            rate = frame_rate(world, above, "forward", image)
            yield f"a million triangles, forward: {what}", f"{rate:.0f}"
    indoor, poses = load_world("indoor"), poses_along("indoor")
    for view in ("forward", "down"):
        yield f"indoor, {view}: colour and depth", f"{frame_rate(indoor, poses, view):.0f}"
    yield "indoor, forward: depth alone", f"{frame_rate(indoor, poses, 'forward', 'depth'):.0f}"
    yield from stereo_rows()
