"""Colours, textures and meshes in the camera's image."""

import numpy as np
import pytest
from camera_rig import AXES, INTRINSICS, camera_at, find_marker, turned
from PIL import Image

from quadsim_ros import Simulator
from quadsim_ros.camera.looks import looks_of
from quadsim_ros.formats.notices import notices_to
from quadsim_ros.physics.obstacles import scenery_of
from quadsim_ros.specs.world import Obstacle

pytest.importorskip("numba")

RED, GREEN, BLUE, YELLOW = (255, 0, 0), (0, 255, 0), (0, 0, 255), (255, 255, 0)
QUARTERS = [[RED, GREEN], [BLUE, YELLOW]]
SQUARE = "v -1 -1 0\nv 1 -1 0\nv 1 1 0\nv -1 1 0\n"
CUBE = {"shape": "box", "size": (2, 2, 2)}


@pytest.fixture
def png(tmp_path):
    def save(pixels, name="image.png"):
        Image.fromarray(np.array(pixels, np.uint8)).save(tmp_path / name)
        return str(tmp_path / name)

    return save


@pytest.fixture
def mesh(write):
    pytest.importorskip("trimesh")

    def obstacle(text, name="mesh.obj", position=(0, 0, 0), **keys):
        return Obstacle(shape="mesh", file=str(write(name, text)), position=position, **keys)

    return obstacle


def from_above(*obstacles, height=2.0):
    """With x to the right and y at the top; at 2 m a metre is 80 pixels."""
    north = turned(yaw=90).as_quat()
    return camera_at((0, 0, height), *obstacles, orientation=north).colour("down")


def hue(pixel):
    """Without the light and the pattern."""
    return tuple(255 * (pixel > 0.5 * pixel.max()))


def quarters(image, reach=30):
    return [[hue(image[120 + y, 160 + x]) for x in (-reach, reach)] for y in (-reach, reach)]


@pytest.mark.parametrize(
    "shape",
    [
        CUBE,
        {"shape": "sphere", "radius": 1},
        {"shape": "cylinder", "radius": 1, "height": 2},
        {"shape": "cone", "radius": 1, "height": 2},
        {"shape": "ellipsoid", "size": (2, 3, 2)},
    ],
    ids=lambda keys: keys["shape"],
)
def test_a_colour_shows_with_a_pattern_to_track(shape):
    middle = from_above(Obstacle(position=(0, 0, 1), colour=(1, 0.5, 0), **shape), height=4)
    middle = middle[100:140, 140:180].reshape(-1, 3)
    assert middle.mean(axis=0) / middle[:, 0].mean() == pytest.approx((1, 0.5, 0), abs=0.02)
    assert middle[:, 0].std() > 5


@pytest.mark.parametrize("attitude", [{"yaw": 0}, {"yaw": 200}, {"pitch": -90}, {"pitch": 90}])
def test_white_is_bright_and_keeps_its_pattern_whichever_way_it_faces(attitude):
    turn = turned(**attitude)
    place = tuple(np.add((0, 0, 9), turn.apply((3, 0, 0))))
    wall = Obstacle(shape="box", position=place, size=(4, 4, 4), colour=(1, 1, 1))
    image = camera_at((0, 0, 9), wall, orientation=turn.as_quat()).colour("forward")
    assert image.mean() > 120 and image.std() > 5 and np.mean(image == 255) < 0.15


def test_an_invisible_obstacle_is_in_neither_image():
    hidden = camera_at((0, 0, 4), Obstacle(position=(0, 0, 1), visible=False, **CUBE))
    assert np.array_equal(hidden.colour("down"), camera_at((0, 0, 4)).colour("down"))
    assert hidden.depth("down") == pytest.approx(4)


@pytest.mark.parametrize("yaw", [0, 90, 180, 270])
def test_a_texture_stands_upright_and_unmirrored_on_each_side_of_a_box(png, yaw):
    box, turn = Obstacle(position=(0, 0, 1), texture=png(QUARTERS), **CUBE), turned(yaw=yaw)
    camera = camera_at(tuple(turn.apply((-3, 0, 1))), box, orientation=turn.as_quat())
    assert quarters(camera.colour("forward")) == QUARTERS


@pytest.mark.parametrize("shape", [CUBE, {"shape": "cylinder", "radius": 1, "height": 2}])
def test_a_texture_on_top_has_its_top_toward_the_obstacles_y(png, shape):
    keys = {"position": (0, 0, 1), "texture": png(QUARTERS), **shape}
    assert quarters(from_above(Obstacle(**keys), height=4)) == QUARTERS
    quarter_turn = from_above(Obstacle(rpy_deg=(0, 0, 90), **keys), height=4)
    assert quarters(quarter_turn) == [[GREEN, YELLOW], [RED, BLUE]]


@pytest.mark.parametrize("shape", [{"shape": "sphere"}, {"shape": "cylinder", "height": 2}])
def test_a_texture_wraps_once_with_its_middle_toward_x(png, shape):
    round_one = Obstacle(position=(0, 0, 1), radius=1, texture=png(QUARTERS), **shape)
    front = camera_at((3, 0, 1), round_one).colour("rear")
    back = camera_at((-3, 0, 1), round_one).colour("forward")
    assert quarters(front) == QUARTERS and quarters(back) == [[GREEN, RED], [YELLOW, BLUE]]


def test_a_tiny_image_has_sharp_cells_and_no_pattern(png):
    board = png(np.indices((10, 10)).sum(axis=0) % 2 * 255)
    image = from_above(Obstacle(shape="box", position=(0, 0, -1), size=(2, 2, 2), texture=board))
    cells = image[40:200, 80:240, 0].reshape(10, 16, 10, 16)[:, 1:-1, :, 1:-1]
    assert np.ptp(cells, axis=(1, 3)).max() <= 1
    assert cells[0, 0, 0, 0] < 5 and cells[0, 0, 1, 0] > 240


def test_a_large_image_is_interpolated_from_close_by(png):
    stripes = png(np.tile([0, 255], (1024, 512)))
    floor = Obstacle(shape="box", position=(0, 0, -1), size=(256, 256, 2), texture=stripes)
    steps = np.abs(np.diff(from_above(floor)[120, :, 0].astype(int)))  # 20 pixels to a stripe
    assert np.median(steps) == pytest.approx(0.96 * 255 / 20, abs=1) and steps.max() < 15


@pytest.mark.parametrize("side", [1024, 777])
def test_a_fine_texture_averages_out_instead_of_shimmering(png, side):
    noise = png(np.random.default_rng(0).integers(0, 2, (side, side)) * 255)
    floor = Obstacle(shape="box", position=(0, 0, -1), size=(2, 2, 2), texture=noise)
    first, second = (
        camera_at((x, 0, 4), floor).colour("down")[90:150, 130:190] for x in (0, 0.002)
    )
    assert first.mean() == pytest.approx(0.96 * 127.5, abs=2)
    assert np.abs(first.astype(int) - second).max() < 8


def test_lines_along_a_floor_stay_apart_at_a_slant(png):
    lanes = png(np.tile(np.repeat([0, 255], 4), (1024, 128)).T)  # each is 16 cm wide, along x
    floor = Obstacle(shape="box", position=(0, 0, -1), size=(40, 40, 2), texture=lanes)
    row = camera_at((0, 0, 1), floor).colour("forward")[140, 150:170, 0]  # 8 m ahead
    assert row.min() < 30 and row.max() > 215


def test_the_outline_of_a_textured_obstacle_lies_between_pixels(png):
    floor = Obstacle(
        shape="box", position=(0, 0, -1), size=(9, 9, 2), texture=png([[255]], "w.png")
    )
    for width in (1.0, 1.006, 1.017):
        black = Obstacle(shape="box", position=(0, 0, -1), size=(width, 1, 2), texture=png([[0]]))
        row = from_above(floor, black)[120, :, 0].astype(float)
        covered = (row[0] - row) / (row[0] - row[160])
        assert covered.sum() == pytest.approx(80 * width, abs=0.1)


def test_each_part_of_a_mesh_has_its_own_material(mesh, write, png):
    png(QUARTERS)
    write("looks.mtl", "newmtl a\nKd 0 0 1\nnewmtl b\nKd 1 1 1\nmap_Kd image.png\n")
    uv = "vt 0 0\nvt 2 0\nvt 2 2\nvt 0 2\n"  # the image twice each way
    faces = "usemtl a\nf 1 2 3\nusemtl b\nf 1/1 3/3 4/4\n"
    image = from_above(mesh(f"mtllib looks.mtl\n{SQUARE}{uv}{faces}"))
    assert hue(image[160, 220]) == BLUE
    assert [[hue(image[y, x]) for x in (100, 130)] for y in (60, 90)] == QUARTERS
    assert hue(image[60, 180]) == RED


def test_vertex_colours_blend_across_a_triangle(mesh):
    header = ["ply", "format ascii 1.0", "element vertex 3"]
    header += [f"property float {axis}" for axis in "xyz"]
    header += [f"property uchar {name}" for name in ("red", "green", "blue")]
    header += ["element face 1", "property list uchar int vertex_indices", "end_header"]
    rows = ["-1 -1 0 255 0 0", "1 -1 0 0 255 0", "-1 1 0 0 0 255", "3 0 1 2\n"]
    pixel = from_above(mesh("\n".join(header + rows), "mesh.ply"))[180, 120].astype(float)
    assert pixel / pixel.sum() == pytest.approx((0.625, 0.25, 0.125), abs=0.02)


def test_an_obstacles_own_look_replaces_its_meshs(mesh, write, png):
    write("looks.mtl", "newmtl a\nKd 0 0 1\n")
    plain = f"mtllib looks.mtl\n{SQUARE}usemtl a\nf 1 2 3 4\n"
    assert hue(from_above(mesh(plain, colour=(0, 1, 0)))[120, 160]) == GREEN
    assert quarters(from_above(mesh(plain, texture=png(QUARTERS)))) == QUARTERS
    upside_down = f"{SQUARE}vt 1 1\nvt 0 1\nvt 0 0\nvt 1 0\nf 1/1 2/2 3/3 4/4\n"
    image = from_above(mesh(upside_down, "uv.obj", texture=png(QUARTERS)))
    assert quarters(image) == [[YELLOW, BLUE], [GREEN, RED]]


@pytest.mark.parametrize("winding", ["1 2 3 4", "4 3 2 1"])
def test_a_scaled_turned_and_moving_mesh_looks_like_that_box_from_either_side(mesh, png, winding):
    keys = {"rpy_deg": (20, 10, 30), "velocity": (0.1, 0, 0), "texture": png(QUARTERS)}
    sheet = mesh(f"{SQUARE}f {winding}\n", position=(0, 0, 1), scale=(0.5, 0.8, 1), **keys)
    below = tuple((0, 0, 1) - turned(20, 10, 30).apply((0, 0, 0.0005)))
    box = Obstacle(shape="box", position=below, size=(1, 1.6, 0.001), **keys)
    first, second = (camera_at((0, 0, 3), each, world_time=3 * 10**9) for each in (sheet, box))
    assert np.mean(np.abs(first.depth("down") - second.depth("down")) > 1e-5) < 1e-4
    assert np.mean(np.abs(first.colour("down").astype(int) - second.colour("down")) > 9) < 1e-3
    assert 0.05 < np.mean(first.depth("down") < 2.9) < 0.2


@pytest.mark.parametrize("height", [0.05, 2.0, 30.0])
@pytest.mark.parametrize("kind", ["box", "mesh"])
def test_a_floor_at_zero_hides_the_ground_and_a_later_one_hides_it(mesh, kind, height):
    def floor(colour):
        if kind == "box":
            return Obstacle(
                shape="box", position=(1, 2, -0.15), size=(400, 400, 0.3), colour=colour
            )
        # With a tall corner, so that the floor is not at a round distance from the mesh's centre.
        text = f"{SQUARE}v 1 1 0.1234567\nv 1 0.99 0\nf 1 2 3 4\nf 3 5 6\n"
        return mesh(text, scale=200, colour=colour)

    blue, red = floor((0, 0, 1)), floor((1, 0, 0))
    for floors, channel in (([blue], 2), ([blue, red], 0), ([red, blue], 2)):
        camera = camera_at((0.3, 0.1, height), *floors, orientation=turned(9, 14, 33).as_quat())
        assert np.all(camera.colour("down").argmax(axis=2) == channel)


def test_a_mesh_floor_shows_from_just_below_the_ground_and_no_deeper(mesh):
    for z, shows in ((-5e-4, True), (-3e-3, False)):
        floor = mesh(f"{SQUARE}f 1 2 3 4\n", position=(0, 0, z), colour=(0, 0, 1))
        assert (hue(from_above(floor)[120, 160]) == BLUE) == shows


def test_instances_share_their_meshs_tables_and_images(mesh, png):
    uv = "vt 0 0\nvt 1 0\nvt 1 1\nvt 0 1\nf 1/1 2/2 3/3 4/4\n"
    one = mesh(SQUARE + uv, texture=png(QUARTERS))
    many = [one] * 50 + [Obstacle(position=(0, 0, 1), texture=one.texture, **CUBE)]
    few, all_of_them = (looks_of(scenery_of(each), each) for each in ([one], many))
    assert len(all_of_them.faces) == len(few.faces) == 2
    assert len(all_of_them.mipmaps.texels) == len(few.mipmaps.texels) == 5


def test_a_texture_that_is_deleted_in_flight_is_a_notice(png, tmp_path):
    box = {"shape": "box", "position": [3, 0, 1], "size": [2, 2, 2], "texture": png(QUARTERS)}
    simulator, notices = Simulator(world={"obstacles": [box]}, position=(0, 0, 1)), []
    (tmp_path / "image.png").unlink()
    with notices_to(notices.append):
        assert np.ptp(simulator.image().colour[120, 160]) > 50
    assert len(notices) == 1 and "image.png" in notices[0]


@pytest.mark.parametrize("margin", [50, 0])
def test_opencv_places_a_marker_to_2_cm_from_2_m(png, margin):
    cv2 = pytest.importorskip("cv2")
    dictionary = cv2.aruco.getPredefinedDictionary(cv2.aruco.DICT_4X4_50)
    marker = np.pad(cv2.aruco.generateImageMarker(dictionary, 7, 200), margin, constant_values=255)
    side = 0.7 * len(marker) / 200
    pad = {"shape": "box", "position": [0, 0, 0], "size": [side, side, 0.002]}
    white = {"shape": "box", "position": [0, 0, -0.001], "size": [1.2, 1.2, 0.002]}
    obstacles = [white | {"colour": "#ffffff"}, pad | {"texture": png(marker)}]
    simulator = Simulator(world={"obstacles": obstacles})
    for x, y, *angles in [(0, 0, 0, 0, 0), (0.3, -0.2, 8, -5, 40), (-0.1, 0.35, -10, 6, 200)]:
        attitude = turned(*angles)
        simulator.reset(position=(x, y, 2), orientation=attitude.as_quat())
        number, place, turn = find_marker(simulator.image("down").colour, INTRINSICS, 0.7)
        optical = AXES["down"] @ attitude.inv().as_matrix()
        lens = (x, y, 2) + attitude.apply(simulator.vehicle.camera.position)
        assert number == 7 and np.linalg.norm(place - optical @ ((0, 0, 0.001) - lens)) < 0.02
        assert turn.as_matrix() == pytest.approx(optical, abs=0.06)
