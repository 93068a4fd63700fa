"""What a report's figures show of meshes, round shapes and colours."""

import json

import numpy as np
import pytest

pytest.importorskip("trimesh")

from mesh_scenes import HEIGHT, PLAN, ROOM, orphaned_bag, write_scene

from quadsim_ros.analysis.report.digest import digest
from quadsim_ros.analysis.report.mesh_drawing import thinned
from quadsim_ros.analysis.report.obstacle_traces import ObstacleTraces, needs_cutting
from quadsim_ros.analysis.report.obstacles import corners
from quadsim_ros.analysis.report.path_figures import PathFigures
from quadsim_ros.analysis.report.placing import Placed, near, place
from quadsim_ros.bags.reader import read_bag
from quadsim_ros.bags.worlds import Stay
from quadsim_ros.formats.asset import Asset
from quadsim_ros.formats.mesh import Mesh, MeshPart
from quadsim_ros.specs.obstacle import Obstacle
from quadsim_ros.specs.world import load_world

PATH = np.array([[0, 0, 0, 0], [0, 0, 1, 1]], float)


@pytest.fixture(scope="module")
def figures(tmp_path_factory):
    return PathFigures({"": digest(read_bag(orphaned_bag(tmp_path_factory.mktemp("room"))))})


def placed(*obstacles):
    return place([Stay(each, 0, 0) for each in obstacles], PATH, 1)


def dark_lines(figure):
    """Of the room: n x 2 ends x 2."""
    (cut,) = (t for t in figure["data"] if t.get("text") == "room" and t["line"]["width"] == 2)
    return np.column_stack([cut["x"], cut["y"]]).reshape(-1, 3, 2)[:, :2]


def length(lines):
    return np.linalg.norm(lines[:, 1] - lines[:, 0], axis=1).sum()


def terrain(count):
    x, y = np.meshgrid(*[np.linspace(-5, 5, count)] * 2)
    vertices = np.stack([x, y, 1 + np.sin(3 * x) * np.cos(3 * y)], axis=-1).reshape(-1, 3)
    at = np.arange(count**2, dtype=np.int32).reshape(count, count)
    faces = [at[:-1, :-1], at[:-1, 1:], at[1:, 1:], at[:-1, :-1], at[1:, 1:], at[1:, :-1]]
    return MeshPart(vertices=vertices, faces=np.stack(faces, axis=-1).reshape(-1, 3))


def test_from_above_a_concave_room_shows_its_walls_and_not_its_outline(figures):
    lines = dark_lines(figures.from_above())
    assert set(PLAN) <= set(map(tuple, lines.reshape(-1, 2).tolist()))
    assert length(lines) == pytest.approx(16)  # its convex outline is 15.4 m long


def test_from_the_side_it_shows_two_walls_and_the_ceiling(figures):
    lines = dark_lines(figures.from_the_side())
    assert length(lines) == pytest.approx(2 * HEIGHT + 4)


def test_in_space_obstacles_have_their_triangles_and_the_vehicle_is_where_it_ended(figures):
    *meshes, vehicle = (trace for trace in figures.in_space()["data"] if trace["type"] == "mesh3d")
    ends = [(vehicle[axis].min(), vehicle[axis].max()) for axis in "xyz"]  # in a hover at 1.2 m
    assert np.array(ends) == pytest.approx(
        np.array([(-0.2, 0.2), (-0.02, 0.274), (1.2, 1.28)]), abs=0.01
    )
    assert sorted(len(each["i"]) for each in meshes) == [12, 16]  # the sign, and the room
    assert [each["showlegend"] for each in meshes] == [True, False]


def test_a_mesh_is_near_by_its_bounds_and_not_by_its_position(tmp_path):
    write_scene(tmp_path, [ROOM, ROOM | {"name": "far", "position": [0, 0, 0]}])
    both = placed(*load_world(tmp_path / "world.yaml").obstacles)
    assert [each.obstacle.name for each in near(both, -np.ones(3), np.ones(3))] == ["room"]


def test_a_figure_does_not_grow_with_the_triangles():
    file = Asset.holding("hills.stl", Mesh((terrain(300),)))
    hills = Placed(Obstacle(shape="mesh", file=file, position=(0, 0, 0)), np.zeros((0, 4)), "")
    traces = ObstacleTraces([hills], np.full(3, -6.0), np.full(3, 6.0))
    (mesh,) = traces.in_space()
    assert 8_000 < len(mesh["i"]) <= 24_000
    assert mesh["z"] == pytest.approx(1 + np.sin(3 * mesh["x"]) * np.cos(3 * mesh["y"]), abs=0.1)
    assert sum(len(trace["x"]) for trace in traces.along(2, 1.2)) <= 3 * 8_000


def test_a_flat_mesh_shows_its_border_alone():
    part = terrain(5)
    flat = Mesh((MeshPart(vertices=part.vertices * (1, 1, 0), faces=part.faces),))
    floor = Obstacle(shape="mesh", file=Asset.holding("floor.stl", flat), position=(0, 0, 0))
    (trace,) = ObstacleTraces(placed(floor), np.full(3, -6.0), np.full(3, 6.0)).along(2, 1.2)
    assert length(np.column_stack([trace["x"], trace["y"]]).reshape(-1, 3, 2)[:, :2]) == 40


def test_thinning_ends_for_any_budget():
    part = terrain(20)
    assert [len(thinned(part.vertices, part.faces, most)[1]) for most in (0, 722)] == [0, 722]


@pytest.mark.parametrize(
    ("keys", "volume"),
    [
        ({"shape": "cone", "radius": 1, "height": 3}, np.pi),
        ({"shape": "capsule", "radius": 1, "height": 5}, 3 * np.pi + 4 * np.pi / 3),
        ({"shape": "ellipsoid", "size": (2, 4, 6)}, 8 * np.pi),
    ],
)
def test_a_round_shape_has_its_size_and_nearly_its_volume(keys, volume):
    obstacle = Obstacle(position=(1, 2, 3), **keys)
    assert np.ptp(corners(obstacle), axis=0) == pytest.approx(obstacle.extent)
    (mesh,) = ObstacleTraces(placed(obstacle), np.zeros(3), np.ones(3)).in_space()
    faces = np.column_stack([mesh[a] for a in "xyz"])[np.column_stack([mesh[a] for a in "ijk"])]
    assert np.linalg.det(faces).sum() / 6 == pytest.approx(volume, rel=0.06)


def test_colours_show_and_what_is_not_visible_does_not():
    ball = {"shape": "sphere", "radius": 1, "position": (0, 0, 0)}
    obstacles = Obstacle(**ball, colour=(0.0, 0.4, 0.8)), Obstacle(**ball, visible=False)
    traces = ObstacleTraces(placed(*obstacles), np.zeros(3), np.ones(3))
    assert [each["color"] for each in traces.in_space()] == ["#0066cc"]
    assert [each["line"]["color"] for each in traces.along(2, None)] == ["#0066cc"]


def test_under_a_ceiling_of_boxes_only_what_stands_in_the_way_is_dark():
    indoor, course = (placed(*load_world(name).named_obstacles) for name in ("indoor", "course"))
    assert needs_cutting(indoor, np.array([0, 0, 1.2]))
    bars = [each for each in course if each.obstacle.bounds[1, 2] < 0.2 < each.centre[2] - 1]
    assert bars and not any(needs_cutting(course, each.centre - (0, 0, 0.5)) for each in bars)
    traces = ObstacleTraces(indoor, np.zeros(3), np.ones(3)).along(2, 1.2)
    looks = {trace["text"]: json.dumps(trace["line"]) for trace in traces}
    assert looks["wall_1"] == looks["wall_5"] != looks["lintel_1"] != looks["ceiling"]
