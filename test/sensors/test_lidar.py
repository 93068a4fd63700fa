"""The lidar, against the geometry of a room that is worked out here."""

import math
import pickle

import numpy as np
import pytest
from command import quadsim
from scipy.spatial.transform import Rotation, Slerp

from quadsim_ros import Batch, InputError, Simulator, fly, load_vehicle, load_world

LOW, HIGH = np.array([-4.0, -3.0, 0.0]), np.array([6.0, 5.0, 4.0])  # the room's inside
MOUNT = {"position": [0.1, -0.05, 0.08], "rpy_deg": [5, 20, -30]}
MOUNTING = Rotation.from_euler("xyz", MOUNT["rpy_deg"], degrees=True)
WALL = {"shape": "box", "position": [5.5, 0, 5], "size": [1, 100, 10]}  # its face is at x = 5
ONE_RAY = {"columns": 1, "directions_deg": [[0, 0]], "noise": 0}


def room():
    walls = []
    for axis, side in [(0, -1), (0, 1), (1, -1), (1, 1), (2, 1)]:
        position, size = (LOW + HIGH) / 2, np.full(3, 30.0)
        position[axis], size[axis] = (HIGH if side > 0 else LOW)[axis] + side / 2, 1
        walls.append({"shape": "box", "position": position.tolist(), "size": size.tolist()})
    return {"obstacles": walls}


def off_the_walls(points):
    return np.abs(np.minimum(points - LOW, HIGH - points).min(axis=1))


def with_lidar(**keys):
    return load_vehicle("rp1_ideal", {"sensors.ideal": False, "sensors.lidar": keys})


def floating(keys, obstacles=(WALL,), schedule=(), position=(0, 0, 2), **start):
    world = load_world({"gravity": 1e-9, "obstacles": obstacles, "schedule": schedule})
    return Simulator(with_lidar(**keys), world=world, position=position, **start)


def wait(simulator, seconds):
    for _ in range(round(seconds / 0.004)):
        simulator.step([0] * 4)
    return simulator


def xyz(points):
    return np.stack([points[key] for key in "xyz"], axis=1).astype(float)


def elevations(points):
    return np.degrees(np.arcsin(points[:, 2] / np.linalg.norm(points, axis=1)))


@pytest.mark.parametrize(
    ("model", "count", "rings", "lowest", "highest"),
    [
        ("vlp16", 30_000, 16, -15, 15),
        ("os1_64", 65_536, 64, -22.5, 22.5),
        ("mid360", 20_000, 4, -7, 52),
        ("planar", 720, 1, 0, 0),
    ],
)
def test_an_ideal_one_has_its_models_beams_and_they_end_on_the_walls(
    model, count, rings, lowest, highest
):
    turn, vehicle = (
        Rotation.from_rotvec([0.3, -0.2, 1]),
        with_lidar(model=model, ideal=True, **MOUNT),
    )
    start = {"position": (1, 1, 2), "orientation": turn.as_quat(), "body_rates": (0, 0, 6)}
    simulator = wait(Simulator(vehicle, world=room(), **start), 0.1)
    points, state = simulator.scan(fields=True), simulator.state
    in_body = MOUNTING.apply(simulator.scan()) + MOUNT["position"]
    in_world = Rotation.from_quat(state.orientation).apply(in_body) + state.position
    assert off_the_walls(in_world).max() < 1e-5
    assert (len(points), len(set(points["ring"])), points["time"].max()) == (count, rings, 0)
    found = elevations(xyz(points))
    assert (found.min(), found.max()) == pytest.approx((lowest, highest), abs=0.05)


@pytest.mark.parametrize("model", ["vlp16", "mid360"])
def test_a_bags_cloud_lies_on_the_walls_in_a_fast_turn_only_by_its_point_times(model, tmp_path):
    reader = pytest.importorskip("rosbags.highlevel").AnyReader
    start = {"position": [0, 0, 2], "velocity": [3, 1, 1], "body_rates": [1, 0, 8]}
    parameters = {f"simulator.initial.{key}": value for key, value in start.items()}
    vehicle = with_lidar(model=model, noise=0, rate=7, **MOUNT)
    options = {"world": room(), "duration": 0.5, "record": tmp_path / "bag"}
    fly("none", vehicle=vehicle, parameters=parameters, **options)
    heard = {"/tf": [], "/tf_static": [], "/lidar/points": []}
    with reader([tmp_path / "bag"]) as bag:
        for connection, _, data in bag.messages():
            if connection.topic in heard:
                heard[connection.topic].append(bag.deserialize(data, connection.msgtype))

    def seconds(message):
        return message.header.stamp.sec + message.header.stamp.nanosec / 1e9

    def pose(each):
        at, turn = each.transform.translation, each.transform.rotation
        return at.x, at.y, at.z, turn.x, turn.y, turn.z, turn.w

    moving = [message.transforms[0] for message in heard["/tf"]]
    times, poses = np.array([*map(seconds, moving)]), np.array([*map(pose, moving)])
    fixed = {each.child_frame_id: pose(each) for each in heard["/tf_static"][0].transforms}
    assert [*map(seconds, heard["/lidar/points"])] == pytest.approx([0, 1 / 7, 2 / 7])
    for cloud in heard["/lidar/points"]:
        formats = [{4: "<u2", 7: "<f4"}[each.datatype] for each in cloud.fields]
        names, offsets = zip(*((each.name, each.offset) for each in cloud.fields), strict=True)
        points = cloud.data.view({"names": names, "formats": formats, "offsets": offsets})
        mount = fixed[cloud.header.frame_id]
        in_body = Rotation.from_quat(mount[3:]).apply(xyz(points)) + mount[:3]
        errors = []
        for when in seconds(cloud) + points["time"].astype(float) * [[1], [0]]:
            place = np.stack([np.interp(when, times, axis) for axis in poses[:, :3].T], axis=1)
            turn = Slerp(times, Rotation.from_quat(poses[:, 3:]))(when)
            errors.append(off_the_walls(turn.apply(in_body) + place).max())
        assert names == ("x", "y", "z", "intensity", "ring", "time")
        assert errors[0] < 1e-3 and errors[1] > 1


def test_a_spinning_one_turns_clockwise_and_a_non_repeating_one_fills_its_gaps():
    spinning = wait(floating({"noise": 0}, room()["obstacles"]), 0.1).scan(fields=True)
    azimuths = np.unwrap(np.arctan2(spinning["y"], spinning["x"])[spinning["ring"] == 0])
    assert np.diff(azimuths) == pytest.approx(-math.tau / 1875, rel=1e-3)

    def cells_after(model, sweeps):
        simulator, cells = floating({"model": model}, room()["obstacles"]), set()
        for _ in range(sweeps):
            points = wait(simulator, 0.1).scan()
            azimuths = np.degrees(np.arctan2(points[:, 1], points[:, 0]))
            cells |= set(
                np.floor(azimuths + 0.013) % 360 * 1000 + np.floor(elevations(points) + 0.5)
            )
        return len(cells)

    assert cells_after("vlp16", 5) == cells_after("vlp16", 1) == 360 * 16
    one, five = (cells_after("mid360", sweeps) / (360 * 60) for sweeps in (1, 5))
    assert one < 0.8 and five > 0.95


def test_own_rings_and_own_directions_are_fired_as_given():
    rings = floating({"elevations_deg": [10, -4], "columns": 3, "fov_deg": 90, "noise": 0})
    points = rings.scan(fields=True)
    assert points["ring"].tolist() == [0, 1] * 3
    assert elevations(xyz(points)) == pytest.approx([-4, 10] * 3)
    assert xyz(points)[::2, :2] == pytest.approx(np.array([[5, 5], [5, 0], [5, -5]]), abs=1e-6)
    assert points["time"][::2] == pytest.approx([0, 0.0125, 0.025])

    listed = floating({"directions_deg": [[0, 0], [0, 10], [0, 20]], "columns": 2, "noise": 0})
    seen = [elevations(wait(listed, 0.1).scan()) for _ in range(3)]
    assert np.ravel(seen) == pytest.approx([0, 10, 20, 0, 10, 20])


def test_it_meets_a_moving_obstacle_where_that_is_at_each_points_time():
    coming = [WALL | {"velocity": [-4, 0, 0]}]
    points = wait(floating(ONE_RAY | {"columns": 50}, coming), 0.5).scan(fields=True)
    assert points["x"] == pytest.approx(5 - 4 * (0.4 + np.arange(50) / 500), abs=1e-5)


@pytest.mark.parametrize("shape", ["box", "cone"])
def test_the_intensity_follows_the_colour_and_the_slant(shape):
    target = WALL | {"rpy_deg": [0, 0, 60], "position": [9, 0, 2]}
    if shape == "cone":  # a mesh, whose side leans by 60 degrees
        target = {"shape": "cone", "position": [9, 0, 2], "radius": math.sqrt(3), "height": 1}
    light = [
        floating(ONE_RAY, [target | {"colour": [grey] * 3}]).scan(fields=True)["intensity"][0]
        for grey in (1, 0.2)
    ]
    assert light == pytest.approx([50, 10], rel=0.01)


def test_its_noise_goes_by_the_seed_and_the_sweep_and_not_by_earlier_scans():
    keys = ONE_RAY | {"columns": 4000, "noise": 0.03}
    watched, unwatched = floating(keys), floating(keys)
    first = wait(watched, 0.1).scan()
    second = wait(watched, 0.1).scan()
    assert (first[:, 0].mean(), first[:, 0].std()) == pytest.approx((5, 0.03), abs=0.002)
    assert abs(np.corrcoef(first[:, 0], second[:, 0])[0, 1]) < 0.06
    assert (wait(unwatched, 0.2).scan() == second).all()
    assert (wait(floating(keys, seed=1), 0.1).scan() != first).any()
    assert (pickle.loads(pickle.dumps(watched)).scan() == second).all()
    snapshot = watched.snapshot()
    wait(watched, 0.1).restore(snapshot)
    assert (watched.scan() == second).all()


@pytest.mark.parametrize(
    "keys", [{"max_range": 4.9}, {"min_range": 5.1}, {"position": [5.2, 0, 0]}]
)
def test_what_is_too_far_or_too_near_gives_no_point(keys):
    assert floating(ONE_RAY).scan().shape == (1, 3)
    assert floating(ONE_RAY | keys).scan().shape == (0, 3)


def test_a_schedule_strikes_it():
    def ranges(**fault):
        modes = {0.15: fault, 0.45: {"mode": "none"}}
        schedule = [{"time": t, "fault": {"sensor": "lidar", **m}} for t, m in modes.items()]
        simulator = floating(ONE_RAY, schedule=schedule, velocity=(1, 0, 0))
        return [x for _ in range(5) for x in wait(simulator, 0.1).scan()[:, 0]]

    assert ranges(mode="dropout") == pytest.approx([5, 4.6])
    assert ranges(mode="freeze") == pytest.approx([5, 5, 5, 5, 4.6])
    assert ranges(mode="drift", rate=2) == pytest.approx([5, 5, 5.1, 5.2, 4.6], abs=0.01)


def test_the_vehicles_of_a_batch_do_not_see_each_other():
    batch = Batch("rp1_ideal", 2, sensors=True)
    batch.reset(position=[[0, 0, 1], [0, 0, 2]])
    batch.step(np.zeros((2, 4)), 0.04)
    assert batch.sensors.range == pytest.approx([1, 2], abs=0.02)


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"model": "vlp32"}, 'model: "vlp32" is not known; did you mean "vlp16"'),
        ({"model": "planar", "elevations_deg": [1]}, "a planar lidar has one level ring"),
        ({"elevations_deg": [1], "directions_deg": [[0, 0]]}, "give only one of them"),
        ({"elevations_deg": []}, "elevations_deg: it is empty"),
        ({"directions_deg": [[0, 0, 0]]}, r"directions_deg\[0\]: expected 2 values"),
        ({"model": "mid360", "fov_deg": 90}, "fov_deg: only a spinning or a planar"),
        ({"columns": 100_000}, "a sweep would have 1600000 points"),
        ({"max_range": 0.4}, "max_range: min_range, 0.5 m, must be below max_range, 0.4 m"),
    ],
)
def test_bad_keys_are_refused_by_their_cause(keys, words):
    with pytest.raises(InputError, match=words):
        with_lidar(**keys)


def test_a_vehicle_has_none_unless_its_file_lists_one(write):
    with pytest.raises(InputError, match=r"scan needs the lidar.*sensors: \{lidar: \{\}\}"):
        Simulator().scan()
    file = write("v.yaml", "format: 1\nextends: rp1_ideal\nsensors: {lidar: {}}")
    assert "vlp16, 30000 points at 10 Hz" in quadsim("check", file).output
