"""SDF and URDF as XML, their URIs and includes, and their poses."""

import math
import pickle
import shutil

import numpy as np
import pytest
from sdf_samples import include, joint, link, quad, sdf, shape, tags

from quadsim_ros import InputError, load_vehicle
from quadsim_ros.formats import limits
from quadsim_ros.formats.snapshot import Snapshot
from quadsim_ros.specs.sdf.lookup import SEARCH_PATHS, find_description
from quadsim_ros.specs.sdf.reading import read_scene

QUARTER = math.pi / 2


@pytest.fixture
def put(tmp_path, monkeypatch):
    """Writes a file in any folder, on a machine without Gazebo."""
    for variable in (*SEARCH_PATHS, "AMENT_PREFIX_PATH", "GZ_FUEL_CACHE_PATH"):
        monkeypatch.delenv(variable, raising=False)
    monkeypatch.setenv("HOME", str(tmp_path / "home"))

    def put_file(name, text):
        (path := tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        return path

    return put_file


def places(path):
    models = read_scene(path).walk()
    return {p + k.name: k.pose[:3, 3].round(9).tolist() for p, model in models for k in model.links}


def placed(name, pose, attributes="", tag="link", more=""):
    return f'<{tag} name="{name}"><pose {attributes}>{pose}</pose>{more}</{tag}>'


@pytest.mark.parametrize(
    "spoil",
    [
        lambda text: f'\n<!-- a -- b --->\n<?xml version="1.0" encoding="latin-1"?>{text}',
        lambda text: text.replace("<link ", '<ignition:x gz:type="y"/><link '),
        lambda text: text.replace("<link ", "<note>R&D, &nbsp; <![CDATA[<!--]]></note><link "),
        lambda text: f"<!DOCTYPE sdf>{text}</sdf> and more",
        lambda text: text.replace("<link ", "<!-- <xacro:if/> {% if %} --><p>{{ p }}</p><link "),
    ],
)
def test_what_gazebo_takes_is_taken(put, spoil):
    assert places(put("m.sdf", spoil(sdf(link("a", "1 2 3 0 0 0"))))) == {"a": [1, 2, 3]}


LOOP = placed("a", "", 'relative_to="b"') + placed("b", "", 'relative_to="a"')


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('<!DOCTYPE sdf [<!ENTITY a "b">]>' + sdf("&a;"), "m.sdf:1: a DOCTYPE that declares"),
        (sdf("<!--\n\n--><link>"), "m.sdf:6: not valid XML.*<link> of line 5"),
        (sdf("<a>" * 100), "nested deeper than 64"),
        (sdf("<xacro:include/>"), "m.sdf:3: is a template in xacro.*xacro m.sdf > expanded.sdf"),
        (sdf("<robotNamespace/><xacro:if/>"), "expanded.sdf"),
        (sdf("{% for n in range(4) %}"), "template in Jinja"),
        (sdf("<%= mass %>"), "template in ERB"),
        (sdf(link("a", "${x} 0 0 0 0 0")), "m.sdf:3: <pose>.*expand the file with xacro"),
        (sdf(link("a", "1 2 nan 0 0 0")), "m.sdf:3: <pose>: expected 6 numbers"),
        (sdf(link("base") + placed("a", "", 'relative_to="bsae"')), 'did you mean "base"'),
        (sdf(LOOP), "depends on itself"),
        ("<mujoco></mujoco>", "MuJoCo"),
        (sdf(link("a", "0,5 0,5 0,5")), "expected 6 numbers"),
        ("\n", "is empty"),
        ("<sdf/>", "holds no <model>"),
        ('<robot><joint><parent link="a"/></joint></robot>', 'parent "a" is no link'),
    ],
)
def test_a_bad_file_is_refused_by_line_and_cause(put, text, message):
    with pytest.raises(InputError, match=message):
        read_scene(put("m.sdf", text))


def test_poses_follow_frames_joints_and_nested_models(put):
    content = [
        placed("tip", "1 0 0 0 0 0", 'relative_to="mount"'),
        '<frame name="mount" attached_to="arm"><pose>0 0 2 0 0 0</pose></frame>',
        placed("arm", "1 0 0 0 0 90", 'degrees="true"'),
        joint("arm", "tip", inside=tags(pose="3 0 0 0 0 0")),
        placed("past", "0 0 0 0 0 0", 'relative_to="arm_joint"'),
        placed("pod", "0 0 5 0 0 1 0", 'rotation_format="quat_xyzw"', "model", link("eye")),
        placed("lens", "1 0 0 0 0 0", 'relative_to="pod::eye"'),
    ]
    assert places(put("m.sdf", sdf("".join(content)))) == {
        "tip": [1, 1, 2],
        "arm": [1, 0, 0],
        "past": [1, 3, 0],
        "lens": [-1, 0, 5],
        "pod::eye": [0, 0, 5],
    }


def test_a_long_chain_of_frames_is_followed(put):
    chain = (placed(f"f{n}", "1 0 0 0 0 0", f'relative_to="f{n + 1}"') for n in range(2000))
    assert places(put("m.sdf", sdf("".join(chain) + link("f2000"))))["f0"] == [2000, 0, 0]


@pytest.mark.parametrize(
    ("version", "axis", "expected"),
    [
        ("1.4", "<xyz>2 0 0</xyz>", [1, 0, 0]),
        ("1.6", "<xyz>2 0 0</xyz>", [0, 1, 0]),
        ("1.6", tags(xyz="1 0 0", use_parent_model_frame=1), [1, 0, 0]),
        ("1.10", '<xyz expressed_in="__model__">1 0 0</xyz>', [1, 0, 0]),
        ("1.10", "<xyz>1 0 0</xyz>", [0, 1, 0]),
    ],
)
def test_a_joints_axis_is_in_the_frame_that_its_version_says(put, version, axis, expected):
    content = link("base") + link("a", f"0 0 0 0 0 {QUARTER}") + joint("a", inside=tags(axis=axis))
    scene = read_scene(put("m.sdf", sdf(content, version=version)))
    np.testing.assert_allclose(scene.joints[0].axis, expected, atol=1e-12)


def test_a_shape_in_an_unknown_frame_is_on_its_link_with_a_notice(put):
    visual = placed("v", "0 0 1 0 0 0", 'relative_to="gone"', "visual")
    scene = read_scene(put("m.sdf", sdf(link("a", "2 0 0 0 0 0", inside=visual))))
    assert scene.links[0].visuals[0].pose[:3, 3].tolist() == [2, 0, 1]
    assert 'no frame is named "gone"' in scene.notices[0]


def test_an_include_is_named_placed_and_merged(put):
    put("part/model.sdf", sdf(tags(pose="0 0 7 0 0 0") + link("end", "1 0 0 0 0 0"), "part"))
    turned = tags(name="b", pose=f"0 5 0 0 0 {QUARTER}")
    content = [
        include("model://part"),
        include("model://part", turned + tags(static="true")),
        include("part", tags(name="c", pose="4 4 4 0 0 1", placement_frame="end")),
        include("model://part", tags(name="d") + '<pose relative_to="b::end"/>', merge=True),
        placed("beyond", "1 0 0 0 0 0", 'relative_to="end"'),
    ]
    path = put("m.sdf", sdf("".join(content)))
    assert places(path) == {
        "part::end": [1, 0, 7],
        "b::end": [0, 6, 0],
        "c::end": [4, 4, 4],
        "end": [0, 7, 0],
        "beyond": [0, 8, 0],
    }
    assert [model.static for model in read_scene(path).models] == [False, True, False]


def test_a_urdfs_joints_place_its_links(put):
    text = f"""<robot name="r"><material name="red"><color rgba="1 0 0 1"/></material>
        <link name="a"/><link name="b"/>
        <link name="c"><visual><geometry><cylinder radius="1" length="3"/></geometry>
          <material name="red"/></visual></link>
        <joint name="c" type="continuous"><origin xyz="2 0 0"/>
          <parent link="b"/><child link="c"/></joint>
        <joint name="ab" type="fixed"><origin xyz="0 0 1" rpy="0 0 {QUARTER}"/>
          <parent link="a"/><child link="b"/></joint></robot>"""
    path = put("r.urdf", text)
    assert places(path)["c"] == [0, 2, 1]
    scene = read_scene(path)
    visual = scene.links[2].visuals[0]
    assert (visual.geometry.size, visual.material.colour) == ((2, 2, 3), (1, 0, 0))
    np.testing.assert_allclose(scene.joints[0].axis, [0, 1, 0], atol=1e-12)


def test_includes_that_loop_nest_or_multiply_are_refused(put):
    put("b/model.sdf", sdf(include("model://a")))
    with pytest.raises(InputError, match=r"include each other: a/model.sdf -> b/model.sdf -> a/"):
        read_scene(put("a/model.sdf", sdf(include("model://b"))))
    for count, length, message in ((1, limits.MAX_INCLUDE_DEPTH + 1, "deep"), (50, 9, "parts")):
        put(f"{length}.sdf", sdf("<frame/>" * 1000))
        files = [put(f"{n}.sdf", sdf(include(f"{n + 1}.sdf") * count)) for n in range(length)]
        with pytest.raises(InputError, match=message):
            read_scene(files[0])


FUEL = "https://fuel.gazebosim.org/1.0/Some One/models/My Part"


@pytest.mark.parametrize(
    ("uri", "folder", "variable"),
    [
        ("model://part", "work/a/b/part", ""),
        ("model://part", "work/models/part", ""),
        ("model://part", "home/.gazebo/models/part", ""),
        ("file://../part", "work/a/part", ""),
        ("model://part", "far/part", "GZ_SIM_RESOURCE_PATH"),
        ("model://part", "far/part", "GAZEBO_MODEL_PATH"),
        ("package://pkg/part", "far/share/pkg/part", "AMENT_PREFIX_PATH"),
        (FUEL, "home/.gz/fuel/fuel.gazebosim.org/some one/models/my part/3", ""),
    ],
)
def test_a_model_is_found(put, monkeypatch, tmp_path, uri, folder, variable):
    path = put("work/a/b/m.sdf", sdf(include(uri)))
    assert [missing.uri for missing in read_scene(path).missing] == [uri]
    put(f"{folder}/model.sdf", sdf(link("found"), "part"))
    monkeypatch.setenv(variable or "UNUSED", f"/nowhere:{tmp_path}/far")
    assert list(places(path)) == ["part::found"]


def test_a_model_that_wraps_its_remote_namesake_does_not_find_itself(put):
    scene = read_scene(put("My Part/model.sdf", sdf(include(FUEL))))
    assert f'gz fuel download -u "{FUEL}"' in scene.missing[0].problem


def test_a_folder_gives_the_newest_file_of_its_model_config(put):
    listed = '<model><sdf version="1.10">new.sdf</sdf><sdf version="1.9">old.sdf</sdf></model>'
    config, new = put("m/model.config", listed), put("m/new.sdf", "")
    put("m/old.sdf", "")
    assert find_description(config.parent) == find_description(config) == new


@pytest.mark.filterwarnings("ignore:.*(assumed|ignored)")
def test_a_snapshot_loads_the_same_without_the_files_or_the_search_path(put, monkeypatch, tmp_path):
    put("far/quad/model.sdf", quad(shape("collision", tags(box=tags(size="1 1 1")))))
    put("far/outer/model.sdf", sdf(include("model://quad")))
    monkeypatch.setenv("GZ_SIM_RESOURCE_PATH", str(tmp_path / "far"))
    with (snapshot := Snapshot()).in_use():
        first = load_vehicle("model://outer")
    snapshot.complete = True
    shutil.rmtree(tmp_path / "far")
    monkeypatch.delenv("GZ_SIM_RESOURCE_PATH")
    with pickle.loads(pickle.dumps(snapshot)).in_use():
        assert load_vehicle("model://outer") == first


def test_the_snapshot_of_a_yaml_file_holds_no_lookups(put):
    """They would change the fingerprint by which a stopped sweep is resumed."""
    path = put("mine.yaml", "format: 1\nextends: x500")
    with (snapshot := Snapshot()).in_use():
        load_vehicle(path)
    assert {file.name for file in snapshot.texts} == {"mine.yaml", "x500.yaml"}


def test_a_short_pose_is_completed_only_where_gazebo_did_so(put):
    short = link("a", "1 2 3 0 0")
    with pytest.warns(UserWarning, match="m.sdf:3: <pose>: has 5 of its 6 numbers"):
        assert places(put("m.sdf", sdf(short, version="1.5"))) == {"a": [1, 2, 3]}
    with pytest.raises(InputError, match="expected 6 numbers"):
        places(put("m.sdf", sdf(short, version="1.9")))


def test_bare_ampersands_are_limited(put, monkeypatch):
    monkeypatch.setattr("quadsim_ros.specs.sdf.elements.MAX_XML_ELEMENTS", 10)
    read_scene(put("m.sdf", sdf("&" * 10)))
    with pytest.raises(InputError, match="limit of 10 comments and bare ampersands"):
        read_scene(put("m.sdf", sdf("&" * 11)))
