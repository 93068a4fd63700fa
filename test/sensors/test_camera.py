"""What the camera sees, against the geometry that contact uses."""

import numpy as np
import pytest
from camera_rig import AXES, camera_at
from scipy.ndimage import map_coordinates
from scipy.spatial.transform import Rotation

from quadsim_ros import load_vehicle
from quadsim_ros.camera.renderer import Renderer
from quadsim_ros.geometry.shapes import distance_to
from quadsim_ros.physics.obstacles import scenery_of
from quadsim_ros.physics.starting import Start, started_plant
from quadsim_ros.simulation.simulation import Simulation
from quadsim_ros.simulation.tick import INTEGRATING
from quadsim_ros.simulation.vehicle import SimulatedVehicle
from quadsim_ros.specs.world import Obstacle, World

pytest.importorskip("numba")


def test_a_moving_obstacle_is_seen_where_it_is_now_with_its_pattern():
    crate = Obstacle(shape="box", position=(3, -20, 5), size=(1, 9, 9), velocity=(0.5, 2, 0))
    moving = camera_at((0, 0, 5), crate, world_time=10 * 10**9)
    assert moving.depth("forward")[120, 160] == pytest.approx(7.5)
    there = Obstacle(shape="box", position=(8, 0, 5), size=(1, 9, 9))
    assert np.array_equal(moving.colour("forward"), camera_at((0, 0, 5), there).colour("forward"))


def test_depth_is_along_the_axis_and_infinite_in_the_sky():
    wall = Obstacle(shape="box", position=(4.5, 0, 2), size=(1, 20, 1))
    renderer = camera_at((0, 0, 2), wall)
    depth = renderer.depth("forward")
    assert depth.shape == (240, 320) and np.all(depth[:100] == np.inf)
    assert depth[100:140] == pytest.approx(4.0)
    assert depth[239] == pytest.approx(2 * 160 / 119.5)
    red, _, blue = renderer.colour("forward")[0, 0]
    assert blue > red
    assert renderer.depth("down") == pytest.approx(2.0)


@pytest.mark.parametrize("view", AXES)
def test_every_ray_ends_on_the_first_surface_that_contact_knows(view):
    random = np.random.default_rng(5)
    sizes = {"box": {"size": (3, 1, 0.4)}, "cylinder": {"radius": 0.5, "height": 3}}
    obstacles = [
        Obstacle(
            shape=shape,
            position=tuple(np.add((0, 0, 4), Rotation.random(None, random).apply((3.2, 0, 0)))),
            rpy_deg=tuple(random.uniform(-90, 90, 3)),
            **sizes.get(shape, {"radius": 0.7}),
        )
        for shape in ("box", "cylinder", "sphere") * 6
    ]
    attitude = Rotation.from_euler("xyz", (20, -15, 70), degrees=True)
    small = {"camera.width": 24, "camera.height": 16, "camera.fov_deg": 120}
    renderer = camera_at((0, 0, 4), *obstacles, overrides=small, orientation=attitude.as_quat())

    shapes = list(scenery_of(obstacles).shapes)

    def clearance(point):
        point = tuple(point.tolist())
        return min(distance_to(shape, point)[0] for shape in shapes)

    hits = 0
    for (row, column), depth in np.ndenumerate(renderer.depth(view)):
        focal = 12 / np.tan(np.radians(60))
        ray = attitude.apply(np.dot((column - 11.5, row - 7.5, focal), AXES[view]) / focal)
        if depth < 10:
            end = (0, 0, 4) + depth * ray
            assert clearance(end) == pytest.approx(0, abs=1e-5)
            hits += end[2] > 0.01
        way = np.linspace(0, min(depth, 7), 16)[1:-1]
        assert min(clearance((0, 0, 4) + along * ray) for along in way) > 0
    assert hits > 40


@pytest.mark.parametrize("height", [0.3, 3.0, 100.0])
def test_the_ground_can_be_tracked_to_a_tenth_of_a_pixel(height):
    """By Lucas and Kanade's method, in every 20 x 20 window."""
    shift = np.array([0.4, -0.3])  # rows, columns
    first, second = (
        camera_at((*(pixels * height / 160), height)).colour("down").mean(axis=2)
        for pixels in (0 * shift, shift)
    )
    errors = []
    for top, left in np.ndindex(11, 15):
        window = np.mgrid[top * 20 + 10 : top * 20 + 30, left * 20 + 10 : left * 20 + 30]
        before, found = first[tuple(window)], np.zeros(2)
        slopes = np.reshape(np.gradient(before), (2, -1)).T
        for _ in range(5):
            after = map_coordinates(second, window + found[:, None, None], order=1)
            found += np.linalg.lstsq(slopes, (before - after).ravel(), rcond=None)[0]
        errors.append(np.linalg.norm(found - shift))
    assert np.median(errors) < 0.1 and max(errors) < 0.5


def test_it_is_dark_when_unpowered_and_after_the_pack_cuts_out():
    unpowered = camera_at((0, 0, 1), overrides={"camera.powered": False})
    assert not unpowered.colour("down").any() and np.all(unpowered.depth("down") == -np.inf)

    rp1 = load_vehicle("rp1")
    start = started_plant(rp1, World(), Start(position=(0, 0, 50), charge=1e-4), 0.001)
    vehicle = SimulatedVehicle(Simulation(World(), 0.004), 0, rp1, start, 0)
    renderer, vehicle.command["values"] = Renderer(vehicle.plant, rp1.camera, ()), 1660
    assert renderer.colour("down").mean() > 50
    vehicle.run(INTEGRATING, 250)
    assert vehicle.plant.state["battery"]["cut_off"] and not renderer.colour("down").any()
