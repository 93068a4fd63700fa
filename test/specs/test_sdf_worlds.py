import math
import shutil
import sys

import numpy as np
import pytest
from command import quadsim
from scipy.spatial.transform import Rotation
from sdf_samples import include

from quadsim_ros import InputError, fly, load_vehicle, load_world
from quadsim_ros.formats.notices import collected_notices
from quadsim_ros.formats.snapshot import Snapshot
from quadsim_ros.specs.obstacle import Obstacle
from quadsim_ros.stack.run_time.refusal import RefusalError
from quadsim_ros.stack.run_time.resources import read_resource

BOX = "<box><size>1 2 3</size></box>"
PLANE = "<plane><normal>0 0 1</normal><size>100 100</size></plane>"
MESH = "<mesh><uri>model://rock/a.dae</uri></mesh>"
RED = "<material><diffuse>1 0 0 1</diffuse></material>"
PICTURE = "<material><pbr><metal><albedo_map>a.png</albedo_map></metal></pbr></material>"
MOTOR = """<link name="rotor_{n}"><pose>{x} {y} 0 0 0 0</pose><inertial><mass>0.25</mass><inertia>
<ixx>1e-4</ixx><iyy>1e-4</iyy><izz>1e-4</izz></inertia></inertial></link>
<plugin name="gz::sim::systems::MulticopterMotorModel" filename="gz-sim-multicopter-motor-model">
<linkName>rotor_{n}</linkName><motorNumber>{n}</motorNumber><motorConstant>8e-6</motorConstant>
<turningDirection>{spin}</turningDirection><maxRotVelocity>1000</maxRotVelocity></plugin>"""
QUAD = '<model name="my-quad">{}</model>'.format(
    "".join(
        MOTOR.format(n=n, x=x, y=y, spin="ccw" if x * y < 0 else "cw")
        for n, (x, y) in enumerate([(0.2, -0.2), (-0.2, 0.2), (0.2, 0.2), (-0.2, -0.2)])
    )
)


def model(name="a", collision=BOX, visual=..., pose="5 0 2 0 0 0", looks="", static=True):
    visual = collision if visual is ... else visual
    parts = collision and f'<collision name="c"><geometry>{collision}</geometry></collision>'
    parts += visual and f'<visual name="v"><geometry>{visual}</geometry>{looks}</visual>'
    link = f'<link name="link">{parts}</link>'
    return f'<model name="{name}"><static>{static}</static><pose>{pose}</pose>{link}</model>\n'


def sdf(content):
    return f'<sdf version="1.9">{content}</sdf>'


def world_text(*parts):
    return sdf(f'<world name="default">\n{"".join(parts)}</world>')


@pytest.fixture
def load(write):
    def loaded(*parts):
        with collected_notices() as notices:
            return load_world(write("yard.world", world_text(*parts))), "\n".join(notices)

    return loaded


@pytest.fixture
def rock(tmp_path):
    """A model's folder with a tetrahedron from 0 to (1, 2, 3), and a picture beside the world."""
    pytest.importorskip("trimesh")
    from mesh_samples import USE, collada, png

    (folder := tmp_path / "rock").mkdir()
    (folder / "a.dae").write_bytes(collada(f'<node name="top">{USE}</node>'))
    (folder / "model.sdf").write_text(sdf(model("rock", MESH)))
    (tmp_path / "a.png").write_bytes(png())
    return folder


@pytest.mark.parametrize(
    ("geometry", "keys"),
    [
        (BOX, {"shape": "box", "size": (1, 2, 3)}),
        ("<sphere><radius>2</radius></sphere>", {"shape": "sphere", "radius": 2}),
        ("<ellipsoid><radii>1 2 1</radii></ellipsoid>", {"shape": "ellipsoid", "size": (2, 4, 2)}),
        *(
            (
                f"<{shape}><radius>0.2</radius><length>0.2</length></{shape}>",
                {"shape": shape, "radius": 0.2, "height": height},
            )
            for shape, height in (("cylinder", 0.2), ("cone", 0.2), ("capsule", 0.6))
        ),
    ],
)
def test_a_collision_and_its_visual_are_one_obstacle_of_the_models_name(load, geometry, keys):
    world, notices = load(model("Wall 1", geometry, pose=f"5 0 2 0 0 {math.pi / 2}", looks=RED))
    expected = {"name": "Wall_1", "position": (5, 0, 2), "rpy_deg": (0, 0, 90), "colour": (1, 0, 0)}
    assert world.obstacles == (Obstacle(**keys, **expected),) and not notices


def test_shapes_that_differ_are_touched_or_seen(load):
    world, _ = load(model(visual="<sphere/>"), model("b", "", BOX), model("b", BOX, ""))
    found = [(each.name, each.solid, each.visible) for each in world.obstacles]
    assert found == [("a", 1, 0), ("a_visual", 0, 1), ("b", 0, 1), ("b_2", 1, 0)]


def test_a_world_without_any_visual_shows_its_collisions(load):
    assert load(model(visual=""))[0].obstacles[0].visible


def test_an_upright_plane_is_a_thin_wall_behind_its_face(load):
    wall = "<plane><normal>-1 0 0</normal><size>4 6</size></plane>"
    (obstacle,) = load(model(collision=wall, pose="5 0 3 0 0 0"))[0].obstacles
    assert (obstacle.position, obstacle.size) == ((5.0005, 0, 3), (4, 6, 0.001))
    facing = Rotation.from_euler("xyz", obstacle.rpy_deg, degrees=True).apply([0, 0, 1])
    assert facing == pytest.approx([-1, 0, 0])


def test_the_surroundings(load):
    world, _ = load(
        "<gravity>0 0 -3.7</gravity><magnetic_field>0 2e-5 -4e-5</magnetic_field>"
        "<wind><linear_velocity>5 2 0</linear_velocity></wind>"
        "<atmosphere><temperature>273.15</temperature><pressure>100000</pressure></atmosphere>"
        "<spherical_coordinates><latitude_deg>47</latitude_deg><longitude_deg>8</longitude_deg>"
        "<elevation>400</elevation></spherical_coordinates>"
    )
    assert (world.name, world.gravity, world.origin.geodetic) == ("yard", 3.7, (47, 8, 400))
    assert (world.magnetic_field_ut, world.conditions.wind) == ((0, 20, -40), (5, 2, 0))
    assert world.conditions.temperature_c == 0
    assert world.conditions.air_density == pytest.approx(1.2754, abs=1e-4)  # IUPAC's dry air


def test_gazebos_stock_magnetic_field_gives_way_to_that_of_the_origin(load):
    site = "<spherical_coordinates><latitude_deg>-33</latitude_deg></spherical_coordinates>"
    stock = "<magnetic_field>6e-06 2.3e-05 -4.2e-05</magnetic_field>"
    assert load(site, stock)[0].magnetic_field_ut == load(site)[0].magnetic_field_ut


def test_a_heading_turns_the_world_and_its_wind(load):
    world, notices = load(
        "<spherical_coordinates><heading_deg>90</heading_deg></spherical_coordinates>"
        "<wind><linear_velocity>3 0 0</linear_velocity></wind>",
        model(),
    )
    assert (world.obstacles[0].position, world.obstacles[0].rpy_deg) == ((0, 5, 2), (0, 0, 90))
    assert world.conditions.wind == (0, 3, 0) and "turned 90 deg" in notices


def test_the_saved_state_moves_and_scales_a_model(load):
    state = """<state><model name="a"><pose>1 1 1 0 0 0</pose><scale>2 1 0.5</scale>
    <link name="link"><pose>1 1 4 0 0 0</pose></link></model></state>"""
    (obstacle,) = load(model(), state)[0].obstacles
    assert (obstacle.position, obstacle.size) == ((1, 1, 4), (2, 2, 1.5))


@pytest.mark.parametrize(
    "ground",
    [
        model(collision=PLANE, pose="0 0 0 0 0 0"),
        model(collision="<box><size>60 40 0.03</size></box>", pose="30 0 -0.03 0 0 0"),
        "<include><uri>model://sun</uri></include><include><uri>model://ground_plane</uri></include>",
        "<include><uri>https://fuel.gazebosim.org/1.0/a/models/Ground Plane</uri></include>",
    ],
)
def test_the_usual_grounds_are_ours(load, ground):
    world, notices = load(ground)
    assert not world.obstacles and not notices


def test_a_raised_slab_is_the_ground_only_under_the_start(load):
    slab = "<box><size>20 20 0.1</size></box>"
    world, notices = load(
        model("road", slab, pose="0 0 0 0 0 0"), model("deck", slab, pose="40 0 0 0 0 0")
    )
    assert [each.name for each in world.obstacles] == ["deck"]
    assert "road, with its top at z = 0.05 m, is taken for the ground" in notices


def test_what_is_left_out_or_assumed_is_named(load):
    world, notices = load(
        model("pit", pose="5 0 0 0 0 0"),
        model("crate", static=False),
        model("hills", "<heightmap/>"),
        QUAD,
        '<population name="cans"/><actor name="walker"/><plugin filename="libdoor.so"/>',
        '<plugin filename="gz-sim-physics-system"/>',
    )
    assert [each.name for each in world.obstacles] == ["pit", "crate"]
    ends = ("z = 0: pit", "held fixed: crate", "out: my-quad", ": cans", ": walker", ": libdoor.so")
    assert all(any(line.endswith(end) for line in notices.splitlines()) for end in ends), notices
    assert "<heightmap> is left out" in notices


def test_all_missing_models_are_named_with_what_to_do(load):
    uris = ("https://fuel.gazebosim.org/1.0/me/models/Oak", "model://no_such_barn")
    with pytest.raises(InputError, match=r"world:2: .*Oak is remote.*gz fuel download.*such_barn"):
        load(*(f"<include><uri>{uri}</uri></include>" for uri in uris))


def test_a_missing_mesh_is_refused_as_a_collision_and_noted_as_a_visual(load):
    with pytest.raises(InputError, match=r"world:2: model://rock/a.dae is not found"):
        load(model(collision=MESH))
    world, notices = load(model(visual=MESH))
    assert [(o.shape, o.visible) for o in world.obstacles] == [("box", True)]
    assert "a.dae is not found" in notices


def test_a_value_out_of_range_is_refused_at_its_line(load):
    with pytest.raises(InputError, match=r"world:3: obstacles\[1\].size\[0\]: -1.0 is out of"):
        load(model(), model("b", "<box><size>-1 1 1</size></box>"))


def test_an_included_mesh_and_a_lone_model(load, rock):
    (obstacle,) = load("<include><uri>model://rock</uri></include>")[0].obstacles
    assert (obstacle.name, obstacle.file) == ("rock", str(rock / "a.dae"))
    assert load_world(rock).obstacles == (obstacle,)


def test_a_submesh_is_scaled_and_centred(load, rock):
    part = "<scale>2 2 1</scale><submesh><name>top</name><center>true</center></submesh></mesh>"
    (obstacle,) = load(model(collision=MESH.replace("</mesh>", part)))[0].obstacles
    assert obstacle.file.endswith("a.dae#top")
    assert (obstacle.bounds + obstacle.position).tolist() == [[4, -2, 0.5], [6, 2, 3.5]]


def test_a_heightmap_has_its_top_row_to_the_north_and_its_brightest_pixel_at_its_height(load, rock):
    from mesh_samples import png

    (rock / "hill.png").write_bytes(png(np.array([[0, 0, 400], [0, 100, 0], [0] * 3], np.uint16)))
    hill = "<heightmap><uri>rock/hill.png</uri><size>20 10 8</size><pos>0 0 1</pos></heightmap>"
    world, notices = load(model("hill", hill, pose="0 0 0 0 0 0"))
    (terrain,) = world.obstacles
    places = terrain.mesh.parts[0].vertices * terrain.scale + terrain.position
    assert places[places[:, 2] > 1].tolist() == [[0, 0, 3], [10, 5, 9]]
    assert terrain.mesh.triangle_count == 8 and "hill is 3.00 m high at (0.0, 0.0)" in notices


def test_a_marker_on_the_ground_is_a_picture_just_above_it(load, rock):
    marker = "<plane><size>0.5 0.25</size></plane>"
    (sheet,) = load(model("tag", "", marker, "1 0 0 0 0 0", PICTURE))[0].obstacles
    assert (sheet.size, sheet.rpy_deg, sheet.solid) == ((0.5, 0.25, 0.001), (0, 0, 0), False)
    assert sheet.position == (1, 0, 0) and sheet.texture.endswith("a.png")


def test_the_picture_on_a_box_has_its_top_toward_the_boxs_x_as_in_gazebo(load, rock):
    (box,) = load(model(looks=PICTURE))[0].obstacles
    assert (box.size, box.rpy_deg) == ((2, 1, 3), (0, 0, -90))


def test_classic_materials_also_from_a_snapshot_without_the_files(load, rock):
    (rock / "scripts").mkdir()
    (rock / "a.png").write_bytes((rock.parent / "a.png").read_bytes())
    (rock / "scripts/a.material").write_text(
        "material Rock/Blue\n{\n diffuse 0 0 1 1\n // texture a.png\n}\n"
        "material Rock/Sign\n{ texture_unit { texture a.png } }"
    )
    uris = "<uri>model://rock/scripts</uri><uri>model://rock</uri>"
    script = f"<material><script>{uris}<name>{{}}</name></script></material>"
    names = ("Rock/Blue", "Rock/Sign", "Gazebo/Grass")
    with (snapshot := Snapshot()).in_use():
        world, _ = load(*(model(looks=script.format(name)) for name in names))
        shutil.rmtree(rock)
        snapshot.complete = True
        assert load_world(rock.parent / "yard.world") == world
    blue, sign, grass = world.obstacles
    assert (blue.colour, blue.texture, sign.texture) == ((0, 0, 1), None, str(rock / "a.png"))
    assert np.argmax(grass.colour) == 1


def test_a_yaml_world_extends_an_sdf(write):
    write("yard.sdf", world_text(model()))
    world = load_world(write("windy.yaml", "format: 1\nextends: yard.sdf\nconditions.gust: 1"))
    assert (world.name, len(world.obstacles), world.conditions.gust) == ("windy", 1, 1)


def test_files_are_found_from_the_yaml_that_names_them(write, rock):
    meshes = ("a.dae", "model://rock/a.dae", "'package://rock/a.dae#top'")
    lines = "".join(f"- {{shape: mesh, position: [5, 0, 0], file: {file}}}\n" for file in meshes)
    (rock / "base.yaml").write_text(f"format: 1\nobstacles:\n{lines}")
    world = load_world(write("top.yaml", "format: 1\nextends: rock/base.yaml"))
    assert [each.mesh.triangle_count for each in world.obstacles] == [4, 4, 4]


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ("file: gone.stl", r"4: obstacles\[0\].file: .*gone.stl: cannot be read: No such file"),
        ("file: model://gone/a.stl", r"4: .*model://gone/a.stl is not found.*RESOURCE_PATH"),
        ("file: https://example.invalid/a.stl", r"4: .*nothing is downloaded"),
        ("file: rock/a.dae\n  texture: rock/a.dae", r"5: obstacles\[0\].texture: .*COLLADA mesh"),
        (
            "file: rock/a.dae\n  scale: 1e5",
            r"5: obstacles\[0\].scale: the mesh is 300,000 m across",
        ),
    ],
)
def test_a_bad_file_is_refused_at_the_line_that_names_it(write, rock, keys, cause):
    text = f"format: 1\nobstacles:\n- shape: mesh\n  {keys}\n  position: [5, 0, 0]"
    with pytest.raises(InputError, match=f"bad.yaml:{cause}"):
        load_world(write("bad.yaml", text))


def test_a_worlds_triangles_are_limited_with_each_file_counted_once(rock, monkeypatch):
    monkeypatch.setattr("quadsim_ros.specs.obstacle_files.MAX_WORLD_TRIANGLES", 7)
    whole = {"shape": "mesh", "position": [5, 0, 0], "file": rock / "a.dae"}
    load_world({"obstacles": [whole] * 3})
    with pytest.raises(InputError, match=r"obstacles\[1\].file: .*more than the limit of 7"):
        load_world({"obstacles": [whole, whole | {"file": f"{rock}/a.dae#top"}]})


def test_a_vehicles_missing_mesh_is_only_a_notice(write):
    with pytest.warns(UserWarning, match=r"quad.yaml:3: mesh: not drawn: .*gone.stl"):
        load_vehicle(write("quad.yaml", "format: 1\nextends: rp1\nmesh: gone.stl"))


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_a_converted_world_is_the_same_also_when_it_is_moved(here, rock):
    parts = model(static=False, pose="5 0 2 0.1 0.2 0.3", looks=PICTURE), model("b", MESH)
    (here / "yard.sdf").write_text(world_text("<gravity>0 0 -9</gravity>", *parts))
    assert quadsim("convert", "yard.sdf", "-o", "out/yard.yaml").status == 0
    text = (here / "out/yard.yaml").read_text()
    assert "# - models that are not static are held fixed: a\n" in text
    assert "  - {name: b, shape: mesh, position: [5, 0, 2], file: ../rock/a.dae}\n" in text
    first, second = (fly("hover", world=w, duration=1) for w in ("yard.sdf", "out/yard.yaml"))
    assert np.array_equal(first.trace.position, second.trace.position)
    poses = (
        [(o.position, o.rpy_deg) for o in load_world(w).obstacles]
        for w in ("yard.sdf", "out/yard.yaml")
    )
    assert next(poses) == next(poses)


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_a_converted_vehicle_is_the_same_and_nothing_is_overwritten(here):
    (here / "quad.sdf").write_text(sdf(QUAD))
    assert "wrote the vehicle to quad.yaml" in quadsim("convert", "quad.sdf").output
    assert load_vehicle("quad.yaml") == load_vehicle("quad.sdf")
    (here / "quad.yaml").write_text("mine")
    again = quadsim("convert", "quad.sdf")
    assert again.status == 2 and (here / "quad.yaml").read_text() == "mine"


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("gone.sdf", "No such file"),
        ("a.yaml", "is no SDF"),
        (".", "no model.sdf"),
        ("q.sdf --as world", "is a multirotor"),
    ],
)
def test_convert_refuses_with_the_cause_and_writes_nothing(here, words, cause):
    (here / "a.yaml").write_text("format: 1")
    (here / "q.sdf").write_text(sdf(QUAD))
    command = quadsim("convert", *words.split(), "-o", "out.yaml")
    assert command.status == 2 and cause in command.output and not (here / "out.yaml").exists()


def test_check_counts_the_triangles_of_a_model_and_of_a_mesh(rock):
    assert "rock: a mesh of 4 triangles (a.dae, 1 x 2 x 3 m)" in quadsim("check", rock).output
    assert "from [0, 0, 0] to [1, 2, 3]" in quadsim("check", rock / "a.dae").output


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_a_mesh_a_model_and_a_multirotor_can_be_spawned(rock):
    assert read_resource((rock / "a.dae").as_uri(), "").entity.extent == (1, 2, 3)
    assert read_resource(str(rock), "").entity.file == str(rock / "a.dae")
    crate = read_resource("", sdf(model("crate", visual="<sphere/>")))
    assert (crate.name, crate.entity.shape, crate.entity.visible) == ("crate", "box", True)
    quad = read_resource("", sdf(QUAD))
    assert quad.name == "my_quad" and load_vehicle(quad.entity.vehicle.value).mass == 1
    with pytest.raises(RefusalError, match="has 2 shapes"):
        read_resource("", sdf(f'<model name="pair">{model()}{model("b")}</model>'))


def test_what_is_passed_over_in_an_include_is_named(load, write):
    write("crate.sdf", sdf(model()))
    write("walker.sdf", sdf('<actor name="walker"/>'))
    motor = '<plugin filename="gz-sim-multicopter-motor-model-system"/>'
    world, notices = load(
        include("crate.sdf", "<experimental:params/>"),
        include("walker.sdf"),
        include("model://absent_quad", motor),
    )
    assert len(world.obstacles) == 1
    causes = ("are not applied", 'actor "walker" is left out', "left out: model://absent_quad")
    assert all(cause in notices for cause in causes), notices


def test_missing_models_and_collision_meshes_are_named_together(load):
    with pytest.raises(InputError, match=r"no_such_barn is not.*Also missing: model://rock/a.dae"):
        load(include("model://no_such_barn"), model(collision=MESH))


def test_a_missing_mesh_is_not_blamed_on_a_model_that_is_found(load, rock):
    (rock / "a.dae").unlink()
    with pytest.raises(InputError, match=r"though its model is; put it at .*rock/a.dae"):
        load(model(collision=MESH))
    with pytest.raises(InputError, match="<mesh>: names no file"):
        load(model(collision="<mesh/>"))


@pytest.mark.parametrize(
    ("material", "colour"),
    [
        ("<diffuse>255 51 0 1</diffuse>", (1, 0.2, 0)),
        ("<diffuse/><ambient>0 1 0 1</ambient>", (0, 1, 0)),
        ("<script><name>Gazebo/Grey</name></script><ambient>0 1 0 1</ambient>", (0, 1, 0)),
        ("<script><name>Gazebo/RedTransparent</name></script>", (1, 0, 0)),
        ("<script><name>Red</name></script>", None),
    ],
)
def test_colours_are_as_in_gazebo(load, material, colour):
    assert load(model(looks=f"<material>{material}</material>"))[0].obstacles[0].colour == colour


def test_a_brick_wall_from_the_building_editor_is_not_white(load):
    bricks = "<script><name>Gazebo/Bricks</name></script><ambient>1 1 1 1</ambient>"
    red, green, blue = load(model(looks=f"<material>{bricks}</material>"))[0].obstacles[0].colour
    assert 1 > red > green > blue


def test_a_third_number_in_a_planes_size_is_passed_over(load):
    (sheet,) = load(model(collision="<plane><size>2 3 4</size></plane>"))[0].obstacles
    assert sheet.size == (2, 3, 0.001)


def test_check_says_why_a_model_is_neither_a_vehicle_nor_a_world(write):
    command = quadsim("check", write("bare.sdf", sdf(model("bare", "", static=False))))
    assert command.status == 2
    assert "no motor plugin" in command.output and "no <collision>" in command.output


def test_without_the_libraries_a_visual_gives_way_to_its_collision(load, rock, monkeypatch):
    for module in ("collada", "PIL"):
        monkeypatch.setitem(sys.modules, module, None)
    world, notices = load(model(visual=MESH), model("b", looks=PICTURE))
    assert [(o.shape, o.visible, o.texture) for o in world.obstacles] == [("box", True, None)] * 2
    assert "pycollada is not installed" in notices and "pillow with pip" in notices
