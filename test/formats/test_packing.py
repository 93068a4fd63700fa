import copy
import hashlib
import json
import pickle
import zlib
from dataclasses import replace

import numpy as np
import pytest

from quadsim_ros.errors import InputError
from quadsim_ros.formats.asset import Asset
from quadsim_ros.formats.mesh import Mesh, MeshPart
from quadsim_ros.formats.mesh_file import load_mesh
from quadsim_ros.formats.packing import digest_of, pack, split_header, unpack, with_header

RANDOM = np.random.default_rng(1)
IMAGE = RANDOM.integers(0, 256, (5, 7, 3), np.uint8)
PLAIN = MeshPart(vertices=RANDOM.normal(size=(4, 3)), faces=np.int32([[0, 1, 2], [1, 2, 3]]))
TEXTURED = replace(PLAIN, uv=RANDOM.random((4, 2), np.float32), image=IMAGE)
PAINTED = replace(PLAIN, vertices=np.round(PLAIN.vertices), vertex_colours=IMAGE[0, :4])
MESH = Mesh((replace(PLAIN, colour=(0.1, 0.2, 0.3)), TEXTURED, PAINTED, TEXTURED))


def test_every_value_and_type_comes_back():
    unpacked = unpack(pack(MESH), digest_of(MESH), "a")
    for part, original in zip(unpacked.parts, MESH.parts, strict=True):
        for name, value in vars(original).items():
            assert np.array_equal(getattr(part, name), value), name
            assert getattr(getattr(part, name), "dtype", None) == getattr(value, "dtype", None)
    assert len(unpacked.images) == 1 and digest_of(unpacked) == digest_of(MESH)
    assert np.array_equal(unpack(pack(IMAGE), digest_of(IMAGE), "a"), IMAGE)


def test_the_digest_goes_by_the_content_alone():
    moved = replace(PLAIN, vertices=np.nextafter(PLAIN.vertices, 9))
    others = [PLAIN, moved, TEXTURED, replace(TEXTURED, image=IMAGE[::-1]), MESH.parts[0]]
    assert len({digest_of(Mesh((part,))) for part in others}) == len(others)
    assert digest_of(copy.deepcopy(MESH)) == digest_of(MESH)


def test_any_damage_is_refused_by_name_or_changes_nothing():
    packed, digest = pack(MESH), digest_of(MESH)
    for place in range(len(packed)):
        for damaged in packed[:place], packed[:place] + b"\x7f" + packed[place + 1 :]:
            try:
                outcome = digest_of(unpack(damaged, digest, "a.stl"))
            except InputError as error:
                outcome = str(error)[:6]
            assert outcome in ("a.stl:", digest)


@pytest.mark.parametrize(
    ("part", "problem"),
    [
        (replace(PLAIN, faces=np.int32([[0, 1, 4]])), "a corner that is not there"),
        (replace(PLAIN, faces=np.int32([[0, 1, -1]])), "a corner that is not there"),
        (replace(PLAIN, vertices=PLAIN.vertices * np.inf), "not finite"),
    ],
)
def test_what_a_kernel_could_not_take_is_refused_despite_its_digest(part, problem):
    with pytest.raises(InputError, match=problem):
        unpack(pack(Mesh((part,))), digest_of(Mesh((part,))), "a")


@pytest.mark.parametrize(
    ("change", "problem"),
    [
        ({"images": [[10**5, 10**5]]}, "limit of 67,108,864 pixels"),
        ({"images": [[8000, 8000]] * 7}, "limit of 400,000,000 pixels"),
        ({"parts": [split_header(pack(MESH))[0]["parts"][0] | {"faces": 10**9}]}, "triangles"),
        ({"images": [[1, 1]], "parts": []}, "damaged"),  # its body is far larger
        ({"format": 2}, "a later release"),
    ],
)
def test_sizes_are_held_to_the_limits_before_anything_is_unpacked(change, problem):
    header, body = split_header(pack(MESH))[0] | change, bytes(10**6)
    digest = hashlib.sha256(json.dumps(header).encode() + body).hexdigest()
    with pytest.raises(InputError, match=problem):
        unpack(with_header(header, zlib.compress(body)), digest, "a")


def test_an_asset_is_its_path_and_needs_no_file():
    asset = pickle.loads(pickle.dumps(Asset.holding("/gone/a.stl", MESH)))
    assert asset == "/gone/a.stl" and json.dumps(asset) == '"/gone/a.stl"'
    assert load_mesh(asset).triangle_count == 8
    assert asset == Asset.holding("/gone/a.stl", MESH)
    assert asset != Asset.holding("/gone/a.stl", Mesh((PLAIN,)))


def test_the_first_format_as_bags_hold_it_stays_readable():
    """Never change these values."""
    header = {
        "format": 1,
        "images": [[1, 2]],
        "parts": [
            {
                "vertices": 3,
                "is_single": False,
                "faces": 1,
                "colour": [1.0, 0.5, 0.0],
                "vertex_colours": True,
                "uv": True,
                "image": 0,
            }
        ],
    }
    body = bytes.fromhex(
        "78013bc1c46cc3cc3c6b2608ecb467c001489167049ac104c49c48186a6c0392050df600ee681059"
    )
    digest = "d9899def095c3a79a29e24f24ac1245f7eaac2803e660b2f109c56fb0dae9862"
    (part,) = unpack(with_header(header, body), digest, "a").parts
    assert np.array_equal(part.vertices, np.eye(3) * 0.1) and part.faces.tolist() == [[0, 1, 2]]
    assert np.array_equal(part.vertex_colours, np.eye(3) * 9) and part.colour == (1, 0.5, 0)
    assert part.uv.tolist() == [[0, 0], [1, 0], [0, 1]]
    assert part.image.tolist() == [[[200, 2, 3], [4, 5, 6]]]
