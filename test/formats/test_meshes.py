import contextlib
import gc
import struct
import sys
import weakref
import zlib

import numpy as np
import pytest

pytest.importorskip("trimesh")
pytest.importorskip("collada")

import mesh_samples as made
from mesh_samples import CORNERS, FACES, FILES, PIXELS, USE, collada, collada_material, gltf, png

from quadsim_ros import InputError
from quadsim_ros.formats.file_cache import FileCache
from quadsim_ros.formats.image_file import load_image
from quadsim_ros.formats.mesh_file import load_mesh

TEXTURED = '<texture texture="sampler"/>'


@pytest.fixture
def saved(tmp_path):
    def save(name, content):
        (path := tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return str(path)

    return save


def triangles(mesh):
    return np.concatenate([part.vertices[part.faces] for part in mesh.parts]).tolist()


@pytest.mark.parametrize("name", FILES)
def test_each_format_gives_the_triangles_that_were_written(saved, name):
    mesh = load_mesh(saved(name.upper(), FILES[name]))
    assert triangles(mesh) == CORNERS[FACES].tolist()
    (part,) = mesh.parts
    assert (part.vertices.dtype, part.faces.dtype) == (np.float64, np.int32)
    assert part.colour is part.image is part.vertex_colours is None and not mesh.notices


@pytest.mark.parametrize("name", FILES)
def test_a_mesh_is_known_by_its_content_whatever_its_name(saved, name):
    assert load_mesh(saved("a.mesh", FILES[name])).triangle_count == 4


@pytest.mark.parametrize("name", [name for name in FILES if name != "a.obj"])
def test_a_file_that_was_cut_short_is_called_so(saved, name):
    with pytest.raises(InputError, match=f"{name}: .*cut short"):
        load_mesh(saved(name, FILES[name][:-20]))


@pytest.mark.parametrize("name", FILES)
def test_damage_anywhere_gives_a_sound_mesh_or_a_refusal(saved, name):
    random = np.random.default_rng(0)
    for number in range(40):
        data = bytearray(FILES[name])
        data[random.integers(len(data))] = random.choice(list(b"\0\xff9- "))
        with contextlib.suppress(InputError):
            assert np.isfinite(triangles(load_mesh(saved(f"{number}{name}", bytes(data))))).all()


def test_text_is_read_in_batches_without_losing_a_triangle(saved, monkeypatch):
    monkeypatch.setattr("quadsim_ros.formats.meshes.stl._BATCH", 100)
    two_solids = made.text_stl().upper().replace(b"\n", b"\r\n") + made.text_stl()
    assert triangles(load_mesh(saved("a.stl", two_solids))) == CORNERS[FACES].tolist() * 2


def test_collada_has_its_unit_and_its_nodes_but_is_not_turned_upright(saved):
    library = f'<library_nodes><node id="one"><scale>2 2 2</scale>{USE}</node></library_nodes>'
    nodes = (
        '<node name="left"><instance_node url="#one"/></node><node name="right">'
        '<translate>100 0 0</translate><rotate>0 0 1 90</rotate><instance_node url="#one"/></node>'
    )
    asset = '<unit meter="0.01"/><up_axis>Y_UP</up_axis>'
    path = saved("a.dae", collada(nodes, library, asset))
    assert [len(part.faces) for part in load_mesh(path).parts] == [8]
    assert load_mesh(path).bounds == pytest.approx(np.array([[0, 0, 0], [1, 0.04, 0.06]]))
    right = load_mesh(f"{path}#right").bounds
    assert right == pytest.approx(np.array([[0.96, 0, 0], [1, 0.02, 0.06]]))
    with pytest.raises(InputError, match='no part named "rihgt"; did you mean "right"'):
        load_mesh(f"{path}#rihgt")


def test_a_gltf_scene_places_each_instance(saved):
    half = 0.5**0.5
    nodes = [
        {"translation": [10, 0, 0], "children": [1]},
        {"mesh": 0, "name": "turned", "rotation": [0, 0, half, half], "scale": [1, 1, 2]},
        {"mesh": 0, "matrix": [1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 0, 0, -5, 1]},
        {"mesh": 0, "translation": [99, 99, 99]},  # in no scene
    ]
    path = saved("a.glb", made.glb(nodes=nodes, scenes=[{"nodes": [0, 2]}]))
    assert load_mesh(path).bounds == pytest.approx(np.array([[0, 0, -5], [10, 2, 6]]))
    assert load_mesh(f"{path}#turned").bounds == pytest.approx(np.array([[8, 0, 0], [10, 1, 6]]))


def test_obj_polygons_relative_indices_groups_and_unused_vertices(saved):
    path = saved(
        "a.obj",
        "v 99 99 99\r\no floor\r\nv 0 0 0\r\nv 1 0 0\r\n v\t1 1 0\r\nv 0 1 0 # last\r\nvn 0 0 1\r\n"
        "f -4//1 -3//1 -2//1 -1//1\r\no wall\r\nv 0 0 2\r\nf 2 3 -1\r\n",
    )
    assert load_mesh(path).triangle_count == 3
    assert load_mesh(f"{path}#floor").bounds.tolist() == [[0, 0, 0], [1, 1, 0]]
    assert triangles(load_mesh(f"{path}#wall")) == [[[0, 0, 0], [1, 0, 0], [0, 0, 2]]]


def test_obj_has_a_part_for_each_material(saved):
    saved("my maps/a b.png", png())
    saved("a.mtl", "newmtl red\nKd 1 0 0\nnewmtl sign\nmap_Kd -s 1 1 1 my maps\\a b.png\n")
    faces = "usemtl red\nf 1 3 2\nusemtl sign\nf 1/1 2/2 4/3\nusemtl red\nf 2 3 4\n"
    vertices = made.obj().decode().partition("f")[0] + "vt 0 0\nvt 1 0\nvt 0.5 1\n"
    red, sign = load_mesh(saved("a.obj", f"mtllib a.mtl\n{vertices}{faces}")).parts
    assert (red.colour, len(red.faces), red.image) == ((1, 0, 0), 2, None)
    assert sign.uv[sign.faces].tolist() == [[[0, 0], [1, 0], [0.5, 1]]]
    assert np.array_equal(sign.image, PIXELS)


def test_collada_colours_and_textures_where_gazebo_keeps_them(saved):
    blue = collada(libraries=collada_material("<color>0 0 1 1</color>"))
    assert load_mesh(saved("blue.dae", blue)).parts[0].colour == (0, 0, 1)
    saved("materials/textures/a b.png", png())
    textured = collada(libraries=collada_material(TEXTURED, "file://C:\\maps\\a%20b.png"))
    (part,) = load_mesh(saved("meshes/a.dae", textured)).parts
    assert np.array_equal(part.image, PIXELS)
    assert np.array_equal(part.uv[part.faces], made.UV[FACES])


def test_a_gltf_texture_has_its_origin_moved_to_the_lower_left(saved):
    saved("a.png", png())
    base = {"baseColorFactor": [0, 1, 0, 1], "baseColorTexture": {"index": 0}}
    looks = {"textures": [{"source": 0}], "images": [{"uri": "a.png"}]}
    (part,) = load_mesh(
        saved("a.gltf", gltf(materials=[{"pbrMetallicRoughness": base}], **looks))
    ).parts
    assert part.colour == (0, 1, 0) and np.array_equal(part.image, PIXELS)
    assert part.uv.tolist() == [[0, 1], [1, 1], [0, 0], [1, 0]]


def test_ply_colours_of_vertices_and_of_faces(saved):
    colour = "property uchar red\nproperty uchar green\nproperty uchar blue\n"
    header, rows = made.ply().decode().split("end_header\n")
    rows = rows.splitlines()
    painted = [f"{row} {n} 0 200" for n, row in enumerate(rows)]
    of_vertices = [header.replace("element face", f"{colour}element face") + "end_header"]
    (part,) = load_mesh(saved("v.ply", "\n".join(of_vertices + painted[:4] + rows[4:]))).parts
    assert part.vertex_colours.tolist() == [[n, 0, 200] for n in range(4)]
    of_faces = [f"{header}{colour}end_header", *rows[:4], *painted[4:]]
    (part,) = load_mesh(saved("f.ply", "\n".join(of_faces))).parts
    assert part.vertex_colours[part.faces][..., 0].tolist() == [[n] * 3 for n in range(4, 8)]


@pytest.mark.parametrize(
    ("image", "cause"),
    [
        ("gone.png", "gone.png is missing"),
        ("https://example.invalid/a.png", "nothing is downloaded"),
    ],
)
def test_a_texture_that_cannot_be_had_is_a_notice(saved, image, cause):
    mesh = load_mesh(saved("a.dae", collada(libraries=collada_material(TEXTURED, image))))
    assert mesh.triangle_count == 4 and cause in mesh.notices[0]


def doubling(levels):
    uses = (f'<instance_node url="#n{n}"/>' * 2 for n in range(levels))
    nodes = "".join(f'<node id="n{n + 1}">{use}</node>' for n, use in enumerate(uses))
    library = f'<library_nodes><node id="n0">{USE}</node>{nodes}</library_nodes>'
    return collada(f'<node><instance_node url="#n{levels}"/></node>', library)


def with_entity():
    declared = b'?><!DOCTYPE COLLADA [<!ENTITY a "aaaa"><!ENTITY b "&a;&a;">]>'
    return collada(asset="&b;").replace(b"?>", declared)


def many_gltf_instances():
    tree = made.gltf_tree(nodes=[{"mesh": 0}] * 6, scenes=[{"nodes": list(range(6))}])
    tree["accessors"][1]["count"] = 3_000_000
    return gltf(**tree)


REFUSED = {
    "empty.stl": (b"", "is empty"),
    "none.stl": (bytes(84), "has no triangles"),
    "nan.stl": (made.binary_stl(CORNERS * np.float32("nan")), "NaN"),
    "point.stl": (made.binary_stl(CORNERS * 0), "are one point"),
    "words.stl": (b"hello " * 30, "is no STL file"),
    "lfs.stl": (b"version https://git-lfs.github.com/spec/v1\n", "Git LFS pointer.*git lfs pull"),
    "nan.obj": (made.obj().replace(b"v 1 ", b"v nan "), "NaN"),
    "index.obj": (made.obj() + b"\nf 1 2 9", "refers to a vertex"),
    "cloud.obj": (b"v 0 0 0\nv 1 1 1\n", "no faces"),
    "cloud.ply": (made.ply(faces=0), "point cloud"),
    "many.ply": (made.ply(faces=5_000_001), "more than the limit of 5,000,000"),
    "a.fbx": (b"Kaydara FBX Binary", "an FBX mesh.*export it as STL"),
    "a.3ds": (b"MM....", "no mesh in a format that can be read"),
    "nan.dae": (collada().replace(b"array>0", b"array>nan"), "NaN"),
    "bomb.dae": (doubling(60), "more than 100,000 nodes"),
    "loop.dae": (collada('<node id="a"><instance_node url="#a"/></node>'), "contain themselves"),
    "entity.dae": (with_entity(), "XML entities"),
    "wide_entity.dae": (with_entity().decode().encode("utf-16"), "XML entities"),
    "other.dae": (collada().replace(b'"#shape"', b'"b.dae#shape"'), "not in the file"),
    "loop.gltf": (gltf(nodes=[{"children": [0]}]), "its own ancestor"),
    "many.gltf": (many_gltf_instances(), "6,000,000 triangles"),
    "draco.gltf": (gltf(extensionsRequired=["KHR_draco_mesh_compression"]), "needs KHR_draco"),
    "remote.gltf": (
        gltf(buffers=[{"byteLength": 128, "uri": "https://example.invalid/a.bin"}]),
        "nothing is downloaded",
    ),
}


@pytest.mark.parametrize("name", REFUSED)
def test_a_bad_mesh_is_refused_with_its_cause(saved, name):
    with pytest.raises(InputError, match=f"{name}: .*{REFUSED[name][1]}"):
        load_mesh(saved(name, REFUSED[name][0]))


@pytest.mark.parametrize(("count", "cause"), [(5_000_001, "5,000,000"), (11_000_000, "512 MiB")])
def test_a_large_stl_is_refused_by_its_header_or_its_size(tmp_path, count, cause):
    with (tmp_path / "a.stl").open("wb") as sparse:
        sparse.write(bytes(80) + struct.pack("<I", count))
        sparse.truncate(84 + 50 * count)
    with pytest.raises(InputError, match=f"limit of {cause}"):
        load_mesh(str(tmp_path / "a.stl"))


def test_without_the_extra_the_refusal_says_how_to_get_it(saved, monkeypatch):
    monkeypatch.setitem(sys.modules, "trimesh.exchange.stl", None)
    with pytest.raises(
        InputError, match=r"trimesh is not installed; run: .*pip install.*pycollada"
    ):
        load_mesh(saved("a.stl", FILES["text.stl"]))


def test_a_mesh_is_kept_until_its_file_or_its_texture_changes(saved):
    path = saved("a.dae", collada(libraries=collada_material(TEXTURED, "a.png")))
    bare = load_mesh(path)
    assert load_mesh(path) is bare and not bare.images
    saved("a.png", png())
    assert load_mesh(path).images
    saved("a.dae", collada(asset='<unit meter="2"/>'))
    assert load_mesh(path).bounds[1].tolist() == [2, 4, 6]


def test_the_cache_lets_go_past_its_budget_but_not_of_what_is_in_use():
    cache = FileCache(lambda array: 10**6, 2 * 10**6)

    def get(key):
        return cache.get(key, lambda key, stamps: np.zeros(1))

    used, others = get("used"), [weakref.ref(get(str(n))) for n in range(5)]
    gc.collect()
    assert [other() is not None for other in others] == [False] * 3 + [True] * 2
    assert get("used") is used


@pytest.mark.parametrize(
    ("pixels", "expected"),
    [
        (PIXELS, PIXELS),
        (np.array([[7]], np.uint8), [[[7, 7, 7]]]),
        (np.array([[0x8000]], np.uint16), [[[128, 128, 128]]]),
        (np.array([[[0, 0, 0, 0], [1, 2, 3, 255]]], np.uint8), [[[255, 255, 255], [1, 2, 3]]]),
    ],
)
def test_any_image_becomes_opaque_rgb(saved, pixels, expected):
    path = saved("a.png", png(pixels))
    assert np.array_equal(load_image(path), expected) and load_image(path) is load_image(path)


def claiming(width):
    header = b"IHDR" + struct.pack(">II", width, width) + png()[24:29]
    return png()[:12] + header + struct.pack(">I", zlib.crc32(header)) + png()[33:]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "is empty"),
        (png()[:45], "cut short"),
        (b"%!PS-Adobe-3.0 EPSF-3.0\n%%BoundingBox: 0 0 1 1\n", "is no image in PNG"),
        (claiming(8193), "8193 x 8193 is more than the limit"),
        (claiming(100_000), "has more than the limit"),
    ],
    ids=["empty", "short", "postscript", "large", "huge"],
)
def test_a_bad_image_is_refused_with_its_cause(saved, content, cause):
    with pytest.raises(InputError, match=f"a.png: .*{cause}"):
        load_image(saved("a.png", content))
