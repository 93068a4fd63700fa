"""Named cameras from Python: pose, stereo, distortion, noise and points, against OpenCV."""

import numpy as np
import pytest
from camera_rig import camera_at, stereo_depth, turned

from quadsim_ros import InputError, Simulator, load_vehicle
from quadsim_ros.geometry.shapes import SHAPE, SPHERE
from quadsim_ros.specs.world import Obstacle

pytest.importorskip("numba")

WALL = {"shape": "box", "position": [3.5, 0, 10], "size": [1, 40, 20]}  # its face is at x = 3
BARREL, PINCUSHION = [-0.28, 0.07, 0.004, -0.003, 0.0], [0.15, 0.02, -0.005, 0.006, 0.01]


def simulator(cameras, *obstacles, position=(0, 0, 10), **start):
    vehicle = load_vehicle("rp1", {"cameras": cameras})
    return Simulator(vehicle, world={"obstacles": obstacles}, position=position, **start)


def ball(position, radius=0.06):
    return {"shape": "sphere", "position": list(position), "radius": radius, "colour": [1, 0, 0]}


def middle_of_the_ball(colour):
    """Its column and row."""
    return np.argwhere(colour[..., 0] > colour[..., 1:].max(axis=2).astype(int) + 40).mean(axis=0)[
        ::-1
    ]


def test_a_camera_at_any_pose_sees_along_its_links_x_axis():
    body, mount, lens = turned(10, -20, 50), turned(25, -40, 120), np.array([0.2, -0.1, 0.3])
    centre = (0, 0, 100) + body.apply(lens + mount.apply([2, -0.5, 0.25]))
    keys = {"position": lens, "rpy_deg": [25, -40, 120]}
    sim = simulator({"a": keys}, ball(centre), position=(0, 0, 100), orientation=body.as_quat())
    colour, depth = sim.image("a")
    assert middle_of_the_ball(colour) == pytest.approx((159.5 + 40, 119.5 - 20), abs=0.3)
    assert depth.min() == pytest.approx(2 - 0.06, abs=0.002)


def test_a_name_goes_before_a_view_and_stands_in_for_an_absent_main_camera():
    sim = simulator({"down": {"width": 32}, "gone": {"present": False}})
    assert [sim.image(name).depth.shape[1] for name in (None, "down", "rear")] == [320, 32, 320]
    alone = Simulator(load_vehicle(sim.vehicle, {"camera.present": False}))
    assert alone.image().depth.shape[1] == 32
    for name, complaint in {
        "gone": "cameras.gone.present is false",
        "rear": "vehicle's camera.present is false",
        "dwon": 'did you mean "down"',
    }.items():
        with pytest.raises(InputError, match=complaint):
            alone.image(name)


@pytest.mark.parametrize("matcher", ["StereoBM", "StereoSGBM"])
@pytest.mark.parametrize("distortion", [[], BARREL])
def test_opencv_recovers_a_depth_of_3_m_from_the_pair_and_its_camera_info(matcher, distortion):
    pytest.importorskip("cv2")
    keys = {"width": 640, "height": 480, "noise": 1, "distortion": distortion}
    pair = {name: keys | {"position": [0, y, 0]} for name, y in (("left", 0.06), ("right", -0.06))}
    depths = stereo_depth(simulator(pair, WALL), matcher)[40:-40, 80:-40]
    assert np.isfinite(depths).mean() > 0.9
    assert np.nanpercentile(np.abs(depths / 3 - 1), 95) < 0.05


@pytest.mark.parametrize(
    ("names", "keys", "shift"),
    [
        (("left", "right"), {}, -16),
        (("rear_left", "rear_right"), {}, -16),
        (("cam0", "cam1"), {"stereo_left": "cam0"}, -16),
        (("cam0", "cam1"), {}, 0),
        (("left", "right"), {"stereo_left": "none"}, 0),
        (("left", "right"), {"rpy_deg": [0, 0, -90]}, 0),
    ],
)
def test_only_the_right_camera_of_a_pair_has_the_baseline_in_p(names, keys, shift):
    mounts = [{"rpy_deg": [0, 0, 90], "position": [x, 0, 0]} for x in (-0.05, 0.05)]
    sim = simulator({names[0]: mounts[0], names[1]: mounts[1] | keys})
    assert sim.camera_info(names[0]).p[0, 3] == 0
    expected = [[160, 0, 159.5, shift], [0, 160, 119.5, 0], [0, 0, 1, 0]]
    assert sim.camera_info(names[1]).p == pytest.approx(np.array(expected))


@pytest.mark.parametrize("distortion", [BARREL, PINCUSHION])
@pytest.mark.parametrize("optical", [(1.5, -1.1, 2.0), (-1.6, 0.9, 2.0), (0.3, 0.2, 2.0)])
def test_a_ball_shows_where_opencv_projects_it(distortion, optical):
    cv2, (right, down, out) = pytest.importorskip("cv2"), optical
    keys = {"position": [0, 0, 0], "distortion": distortion, "width": 640, "height": 480}
    sim = simulator({"a": keys}, WALL | {"colour": [0, 0, 1]}, ball((out, -right, 10 - down), 0.03))
    info, colour = sim.camera_info("a"), sim.image("a").colour
    projected = cv2.projectPoints(np.array([optical]), np.zeros(3), np.zeros(3), info.k, info.d)[0]
    assert middle_of_the_ball(colour) == pytest.approx(projected.ravel(), abs=0.4)
    rectified = cv2.undistort(colour, info.k, info.d, None, info.p[:, :3])
    ideal = (319.5 + 320 * right / out, 239.5 + 320 * down / out)
    assert middle_of_the_ball(rectified) == pytest.approx(ideal, abs=0.4)


@pytest.mark.parametrize("distortion", [[], BARREL, PINCUSHION])
def test_points_lie_on_the_wall_and_project_onto_their_own_pixels(distortion):
    cv2, body = pytest.importorskip("cv2"), turned(10, 5, 12)
    keys = {"position": [0, 0, 0], "distortion": distortion}
    sim = simulator({"a": keys}, WALL, orientation=body.as_quat())
    points, info = sim.points("a").reshape(-1, 3)[::7].astype(float), sim.camera_info("a")
    assert np.abs(body.apply(points[:, [2, 0, 1]] * (1, -1, -1))[:, 0] - 3).max() < 1e-4
    pixels = cv2.projectPoints(points, np.zeros(3), np.zeros(3), info.k, info.d)[0][:, 0]
    assert np.abs(pixels - np.argwhere(np.ones((240, 320)))[::7, ::-1]).max() < 1e-3


def test_distortion_puts_no_point_between_two_surfaces():
    panel = {"shape": "box", "position": [2.95, 0, 10], "size": [0.1, 1, 1]}
    depth = simulator({"a": {"distortion": BARREL}}, WALL, panel).image("a").depth
    assert np.unique(depth.round(4)) == pytest.approx([2.9, 3.0])


def test_beyond_the_fold_of_a_distortion_there_is_no_image():
    sim = simulator({"a": {"distortion": [-0.2, 0, 0, 0], "noise": 5}}, WALL)
    colour, depth = sim.image("a")
    radius = np.hypot(*(np.indices(depth.shape) - np.array([119.5, 159.5])[:, None, None])) / 160
    fold = 2 / 3 / np.sqrt(3 * 0.2)  # the greatest r (1 - 0.2 r^2)
    assert np.all(depth[radius > fold] == -np.inf) and not colour[radius > fold].any()
    assert depth[radius < 0.999 * fold] == pytest.approx(3.0)
    assert np.isnan(sim.points("a")[radius > fold]).all()


def test_noise_has_its_stated_size_and_leaves_the_sky_infinite():
    low_wall = WALL | {"size": [1, 40, 2], "colour": [0.5, 0.5, 0.5]}
    sim = simulator({"clean": {}, "noisy": {"noise": 4, "depth_noise": 0.01}}, low_wall)
    clean, noisy = sim.image("clean"), sim.image("noisy")
    errors, on_wall = noisy.colour - clean.colour.astype(float), np.isclose(clean.depth, 3)
    assert (errors.mean(), errors.std()) == pytest.approx((0, 4), abs=0.05)
    assert (noisy.depth[on_wall] - 3).std() == pytest.approx(0.01 * 3**2, rel=0.02)
    assert np.array_equal(noisy.depth == np.inf, clean.depth == np.inf)
    assert np.array_equal(sim.points("noisy")[..., 2][on_wall], noisy.depth[on_wall])


def test_noise_goes_by_the_seed_the_camera_and_the_time_and_not_by_earlier_frames():
    keys = {"noise": 3, "depth_noise": 0.01, "width": 32, "height": 24, "rpy_deg": [0, 90, 0]}

    def frames(seed, names, times):
        sim, seen = simulator({"a": keys, "b": keys}, position=(0, 0, 0), seed=seed), {}
        for step in range(3):
            sim.step([0] * 4, 0.5)
            seen |= {(name, step): sim.image(name) for name in names if step in times}
        return {key: (colour.tobytes(), depth.tobytes()) for key, (colour, depth) in seen.items()}

    every = frames(1, "ba", range(3))
    assert frames(1, "a", [2])["a", 2] == every["a", 2]
    for part in zip(*every.values(), *frames(2, "a", [2]).values(), strict=True):
        assert len(set(part)) == 7


def test_other_vehicles_show_in_colour_and_depth_unless_they_are_hidden():
    others = np.zeros(2, SHAPE)
    others["kind"], others["visible"], others["half_size"] = SPHERE, True, 0.2
    others["position"], others["orientation"] = [(2, 0, 10), (5, 2, 10)], (0, 0, 0, 1)
    renderer = camera_at((0, 0, 10), Obstacle(**WALL))
    alone = renderer.colour("forward").copy()
    is_nearer = renderer.depth("forward", others) < 2.9
    assert renderer.depth("forward", others).min() == pytest.approx(1.8, abs=1e-3)
    assert is_nearer.sum() == pytest.approx(np.pi * (160 * 0.2) ** 2 / (4 - 0.04), rel=0.02)
    assert np.array_equal((renderer.colour("forward", others) != alone).any(axis=2), is_nearer)
    assert np.array_equal(renderer.colour("forward"), alone)


def faulty(*faults):
    schedule = [{"time": time, "fault": {"sensor": "camera", **keys}} for time, keys in faults]
    vehicle = load_vehicle("rp1_ideal", {"cameras.belly": {"rpy_deg": [0, 90, 0], "noise": 2}})
    return Simulator(vehicle, world={"schedule": schedule}, position=(0, 0, 20))


def test_a_frozen_camera_repeats_its_last_frame_and_one_that_drops_out_is_dark():
    modes = {0.25: "freeze", 0.45: "dropout", 0.55: "none"}
    sim = faulty(*((time, {"name": "belly", "mode": mode}) for time, mode in modes.items()))
    heights, depths, main = [], [], []
    for _ in range(6):
        sim.step([0] * 4, 0.1)
        heights.append(sim.state.position[2] + 0.02)
        depths.append(sim.image("belly").depth[0, 0])
        main.append(sim.image("down").depth[0, 0])
    assert depths == pytest.approx([*heights[:2], heights[1], heights[1], -np.inf, heights[5]])
    assert main == pytest.approx(heights)
    told = [f"camera belly {what}" for what in ("is frozen", "has dropped out", "works again")]
    assert [event.detail for event in sim.events] == told


@pytest.mark.parametrize(
    ("keys", "complaint"),
    [
        ({"name": "bely", "mode": "freeze"}, 'lacks; did you mean "belly"'),
        ({"mode": "drift", "rate": 1}, "does not drift"),
        ({"sensor": "imu", "name": "belly", "mode": "freeze"}, "only a camera has one"),
    ],
)
def test_a_fault_that_cannot_strike_a_camera_is_refused(keys, complaint):
    with pytest.raises(InputError, match=complaint):
        faulty((1, keys))
