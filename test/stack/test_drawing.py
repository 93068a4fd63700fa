"""What RViz is given, as readers that are not ours read it, and where textures lie."""

from pathlib import Path
from urllib.parse import unquote, urlsplit

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

pytest.importorskip("trimesh")

import trimesh
from mesh_scenes import BLADE, QUARTERS, ROOM, SHIFT, SIGN, room, write_scene

from quadsim_ros import Simulator, load_vehicle, load_world
from quadsim_ros.formats.mesh import Mesh, MeshPart
from quadsim_ros.specs.obstacle import Obstacle
from quadsim_ros.specs.world import World
from quadsim_ros.stack.drawing.rviz_files import rviz_files
from quadsim_ros.stack.frames import fixed_frames
from quadsim_ros.stack.messages.markers import MovingMarkers, fixed_markers
from quadsim_ros.stack.urdf import robot_description

RP1 = load_vehicle("rp1")


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "a cache"))
    return tmp_path / "a cache"


def world_of(folder, *obstacles):
    return load_world(write_scene(folder, obstacles) / "world.yaml")


def markers_of(world):
    markers = fixed_markers(world, RP1, 0, "odom", "base_link")["markers"]
    return [each for each in markers if each.get("ns") == "world"]


def read(uri):
    return trimesh.load_mesh(Path(unquote(urlsplit(uri).path)), process=False)


def in_world(marker):
    mesh, (position, orientation) = read(marker["mesh_resource"]), marker["pose"]
    mesh.vertices = (
        Rotation.from_quat(orientation).apply(mesh.vertices * marker["scale"]) + position
    )
    return mesh


def test_a_mesh_is_where_its_keys_put_it_and_shows_from_both_sides(tmp_path, cache):
    keys = {"scale": [1, -2, 1], "rpy_deg": [0, 0, 90], "position": [0, -SHIFT, 1]}
    (marker,) = markers_of(world_of(tmp_path, ROOM | keys | {"colour": [0, 0.5, 1]}))
    x, y, z = np.moveaxis(room(), -1, 0)
    wanted = np.stack([2 * y, x - SHIFT, z + 1], axis=-1)
    assert in_world(marker).triangles == pytest.approx(np.vstack([wanted, wanted[:, ::-1]]))
    assert (marker["type"], marker["color"]) == (10, (0, 0.5, 1, 1))
    assert not marker["mesh_use_embedded_materials"] and " " not in marker["mesh_resource"]


def test_round_shapes_have_their_sizes_and_what_is_not_visible_has_no_marker(cache):
    at = {"position": (0, 0, 5)}
    cone, *capsule, ellipsoid = markers_of(
        World(
            obstacles=(
                Obstacle(shape="cone", radius=1, height=3, **at),
                Obstacle(shape="capsule", radius=1, height=6, rpy_deg=(0, 90, 0), **at),
                Obstacle(shape="ellipsoid", size=(1, 2, 3), **at),
                Obstacle(shape="sphere", radius=1, visible=False, **at),
            )
        )
    )
    assert in_world(cone).bounds == pytest.approx(np.array([[-1, -1, 3.5], [1, 1, 6.5]]))
    assert [(m["type"], m["scale"]) for m in capsule] == [(3, (2, 2, 4)), *[(2, (2, 2, 2))] * 2]
    places = np.array([each["pose"][0] for each in capsule])
    assert places == pytest.approx(np.array([(0, 0, 5), (-2, 0, 5), (2, 0, 5)]))
    assert (ellipsoid["type"], ellipsoid["scale"]) == (2, (1, 2, 3))


def test_a_moving_mesh_moves_by_its_origin(tmp_path, cache):
    moving = MovingMarkers(world_of(tmp_path, ROOM | {"velocity": [0, 1, 0]}).obstacles)
    assert moving.has_files_to_write
    marker = moving.at(3 * 10**9, 0, "odom")["markers"][1]
    assert not moving.has_files_to_write
    assert in_world(marker).bounds == pytest.approx(np.array([[-2, 1, 0], [2, 5, 2.5]]))


@pytest.mark.parametrize(
    "shape",
    [
        {"shape": "box", "size": [1, 1.2, 1.4]},
        {"shape": "cylinder", "radius": 0.6, "height": 1.2},
        {"shape": "sphere", "radius": 0.7},
        {"shape": "ellipsoid", "size": [1, 1.6, 1.2]},
    ],
    ids=lambda keys: keys["shape"],
)
@pytest.mark.parametrize("turn", [(0, 0, 140), (0, -60, 20), (0, 70, 0)])
def test_a_texture_lies_as_the_camera_sees_it(tmp_path, shape, turn):
    keys = {"position": [2, 0, 5], "rpy_deg": turn, "texture": SIGN["texture"]}
    world = world_of(tmp_path, shape | keys)
    camera = {"width": 64, "height": 64, "fov_deg": 60, "position": [0, 0, 0]}
    simulator = Simulator(load_vehicle("rp1", {"camera": camera}), world=world)
    simulator.reset(position=(0, 0, 5))
    seen, depth = simulator.image()
    agree = []
    for marker in markers_of(world):
        mesh = in_world(marker)
        x, y, z = (mesh.triangles_center - (0, 0, 5)).T
        rows, columns = (np.int32(32 - 32 * np.sqrt(3) * side / x) for side in (z, y))
        u, v = mesh.visual.uv[mesh.faces].mean(axis=1).T
        image = np.asarray(mesh.visual.material.image)
        painted = image[np.int32((1 - v) * 15.99), np.int32(u * 15.99)]
        is_clear = np.minimum(*(abs((a + 0.25) % 0.5 - 0.25) for a in (u, v))) > 0.08
        shows = is_clear & (abs(depth[rows, columns] - x) < 0.03)
        pixels = seen[rows, columns][shows]
        lit = pixels > pixels.max(axis=1, keepdims=True) / 2
        agree += (lit == (painted[shows] > 0)).all(axis=1).tolist()
        assert marker["mesh_use_embedded_materials"] and np.array_equal(image, QUARTERS)
    assert len(agree) >= 4 and np.mean(agree) > 0.9


def test_vertex_colours_become_files_of_one_colour_each(cache):
    colours = np.uint8([(250, 0, 0)] * 3 + [(0, 0, 250)] * 3)
    faces = np.int32([[0, 1, 2], [3, 4, 5]])
    mesh = Mesh(
        (MeshPart(vertices=room()[:2].reshape(-1, 3), faces=faces, vertex_colours=colours),)
    )
    files = {tuple(np.round(file.colour)): file.path for file in rviz_files(mesh, None)}
    assert read(files[1, 0, 0].as_uri()).triangles[0] == pytest.approx(room()[0])
    assert read(files[0, 0, 1].as_uri()).triangles[0] == pytest.approx(room()[1])


def test_a_cache_that_cannot_be_written_is_a_notice(tmp_path, cache):
    cache.write_text("")
    with pytest.warns(UserWarning, match="RViz will lack a mesh"):
        assert markers_of(world_of(tmp_path, ROOM)) == []


def test_the_description_has_the_meshes_on_the_body_and_on_their_propeller(tmp_path, cache):
    urdf = pytest.importorskip("urdf_parser_py.urdf")
    vehicle = load_vehicle(write_scene(tmp_path) / "vehicle.yaml", {"rotor1.axis": [0.3, 0.1, 1]})
    text = robot_description(vehicle, fixed_frames(vehicle, "", "forward"))
    robot = urdf.URDF.from_xml_string(text)

    def moved(points, origin):
        return Rotation.from_euler("xyz", origin.rpy).apply(points) + origin.xyz

    def drawn(link):
        (visual,) = robot.link_map[link].visuals
        points = read(visual.geometry.filename).triangles[0] * visual.geometry.scale
        return moved(points, visual.origin)

    assert drawn("base_link") == pytest.approx(2 * BLADE[0])
    assert robot.link_map["base_link"].visual.material.color.rgba == [1, 0, 0, 1]
    blade = moved(drawn("rotor1_propeller"), robot.joint_map["rotor1_mount"].origin)
    assert blade == pytest.approx(BLADE[0][:, [1, 0, 2]] * (-1, 1, 1) + (-0.174, 0.174, 0.08))
    assert isinstance(robot.link_map["rotor0_propeller"].visual.geometry, urdf.Box)
