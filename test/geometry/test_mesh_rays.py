"""Rays and distances through the hierarchy, against every triangle or shape tried in turn."""

import math

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from quadsim_ros import load_world
from quadsim_ros.geometry.discs import Disc, separation
from quadsim_ros.geometry.hierarchy import NODE
from quadsim_ros.geometry.hierarchy_builder import build_hierarchy
from quadsim_ros.geometry.rays import cast_ray
from quadsim_ros.geometry.triangles import normal_toward
from quadsim_ros.kernel.simd import LOCAL_SIZE
from quadsim_ros.physics.obstacles import distance_from, scenery_of

trimesh = pytest.importorskip("trimesh")
from made_meshes import mesh_obstacle, sheet  # noqa: E402


def obstacles(*keys):
    return load_world({"obstacles": list(keys)}).obstacles


def cast(scenery, origin, toward, seconds=0.0):
    direction = np.divide(toward, np.linalg.norm(toward))
    return cast_ray(scenery, seconds, tuple(map(float, origin)), tuple(direction.tolist()), 1e5)


def by_linear_algebra(triangles, origin, direction):
    a, b, c = triangles.swapaxes(0, 1)
    system = np.stack([b - a, c - a, np.broadcast_to(-direction, a.shape)], axis=-1)
    u, v, distance = np.linalg.solve(system, (origin - a)[..., None])[..., 0].T
    return distance[(u >= 0) & (v >= 0) & (u + v <= 1) & (distance > 0)].min(initial=math.inf)


@pytest.mark.parametrize("scale", [1, (0.5, -2, 3)])
@pytest.mark.parametrize("place", [(0, 0, 500), (9e4, -9e4, 500)])
def test_rays_and_distances_are_those_of_the_nearest_triangle(scale, place, tmp_path):
    draw = np.random.default_rng(0)
    corners = draw.uniform(3, 7, (900, 1, 3)) + draw.normal(0, 0.2, (900, 3, 3))
    soup = trimesh.Trimesh(corners.reshape(-1, 3), np.arange(2700).reshape(-1, 3), process=False)
    keys = mesh_obstacle(tmp_path, soup, position=place, scale=scale, rpy_deg=(20, -30, 40))
    other = {"shape": "cone", "position": (0, 0, -9), "radius": 1, "height": 1}  # shares the tables
    both, turn = obstacles(other, keys), Rotation.from_euler("xyz", (20, -30, 40), degrees=True)
    triangles = (turn.apply(corners.reshape(-1, 3) * scale) + place).reshape(-1, 3, 3)
    scenery, hits = scenery_of(both), 0
    for _ in range(60):
        origin = triangles.mean(axis=(0, 1)) + draw.normal(0, 2, 3)
        direction = Rotation.random(random_state=draw.integers(1 << 30)).apply([1, 0, 0])
        expected, (distance, shape) = (
            by_linear_algebra(triangles, origin, direction),
            cast(scenery, origin, direction),
        )
        assert (distance if shape == 2 else math.inf) == pytest.approx(expected, abs=1e-4)
        hits += shape == 2
        nearest = trimesh.triangles.closest_point(triangles, np.tile(origin, (900, 1)))
        least = np.linalg.norm(nearest - origin, axis=1).min()
        assert distance_from(both[1], origin) == pytest.approx(least, abs=1e-5)
    assert hits > 10


def test_no_ray_slips_through_an_edge_or_a_corner(tmp_path):
    ball = trimesh.creation.icosphere(2, 3.0)
    scenery = scenery_of(obstacles(mesh_obstacle(tmp_path, ball, position=(0, 0, 9))))
    corners = np.float32(ball.vertices).astype(float)
    for target in (*corners, *corners[ball.edges_unique].mean(axis=1)):
        assert cast(scenery, (0, 0, 9), target)[0] == pytest.approx(np.linalg.norm(target))


def test_a_ray_along_an_axis_meets_a_flat_mesh_and_a_moving_one(tmp_path):
    keys = mesh_obstacle(tmp_path, sheet(1, 8), position=(0, 0, 2), velocity=(-2, 0, 0.5))
    scenery = scenery_of(obstacles(keys))
    assert cast(scenery, (0, 0, 5), (0, 0, -1)) == pytest.approx((3, 1))
    assert cast(scenery, (0, 0, 5), (0, 0, -1), seconds=1) == (5, 0)
    assert cast(scenery, (-200, 0, 5), (0, 0, 1), seconds=100) == pytest.approx((47, 1))


def test_among_many_shapes_a_ray_meets_the_one_that_it_would_meet_first_alone():
    draw = np.random.default_rng(0)
    boxes = [
        {"shape": "box", "position": draw.uniform(0, 9, 3), "size": draw.uniform(0.1, 3, 3)}
        | {"rpy_deg": draw.uniform(-90, 90, 3)}
        | ({"path": {"points": [draw.uniform(0, 9, 3)]}} if n % 4 == 0 else {})
        for n in range(60)
    ]
    every = obstacles(*boxes)
    together, alone = scenery_of(every), [scenery_of([each]) for each in every]
    for _ in range(30):
        ray = draw.uniform(0, 9, 3), draw.normal(size=3), draw.uniform(0, 9)
        assert cast(together, *ray)[0] == min(cast(each, *ray)[0] for each in alone)


@pytest.mark.parametrize(
    ("keys", "point", "expected"),
    [
        ({"shape": "cone", "radius": 1, "height": 2}, (2, 0, 0), 3 / math.sqrt(5)),
        ({"shape": "cone", "radius": 1, "height": 2}, (0, 0, 3), 2),
        ({"shape": "capsule", "radius": 0.5, "height": 3}, (3, 0, 5), 4.5),
        ({"shape": "ellipsoid", "size": (2, 4, 6)}, (0, 5, 0), 3),
    ],
)
def test_round_shapes_have_their_true_surfaces(keys, point, expected):
    (obstacle,) = obstacles(keys | {"position": (0, 0, 0)})
    assert distance_from(obstacle, point) == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize("spread", [0.0, 1.5])
def test_boxes_that_defeat_the_heuristic_still_fit_a_searchs_stack(spread):
    """All alike; or each so much larger than the last that every split takes off only a few."""
    high = np.float32(np.tile(1e-12 * spread ** np.linspace(0, 150, 20_000), (3, 1)).T)
    nodes, order = build_hierarchy(high / 2, high)
    assert nodes.dtype == NODE and sorted(order) == list(range(20_000))
    depth, level, leaves = 0, np.array([0]), []
    while level.size:
        is_used = nodes["bounds"][level, 0] <= nodes["bounds"][level, 3]
        children = nodes["children"][level][is_used]
        depth, level = depth + 1, children[children >= 0]
        leaves += (~children[children < 0]).tolist()
    assert sorted(leaves) == list(range(20_000)) and 7 * depth < LOCAL_SIZE


def test_a_discs_separation_is_that_of_its_nearest_point():
    draw, turns = np.random.default_rng(0), np.linspace(0, 2 * np.pi, 720)
    flat = np.concatenate(
        [r * np.c_[np.cos(turns), np.sin(turns), 0 * turns] for r in np.linspace(0, 1, 30)]
    )
    for seed in range(25):
        corners, turn = draw.normal(size=(3, 3)), Rotation.random(random_state=seed)
        disc = Disc(tuple(draw.normal(size=3) + 1), tuple(turn.apply([0, 0, 1])), 1.0)
        points = turn.apply(flat) + disc.centre
        nearest = trimesh.triangles.closest_point(np.tile(corners, (len(points), 1, 1)), points)
        found = separation(disc, corners, normal_toward(corners, disc.centre))
        least = np.linalg.norm(nearest - points, axis=1).min()
        assert max(found.distance, 0) == pytest.approx(least, abs=0.02 if least < 0.1 else 2e-3)
