"""Vehicles from SDF and URDF."""

import math

import numpy as np
import pytest
from scipy.spatial.transform import Rotation
from sdf_samples import (
    CORNERS,
    airframe,
    include,
    joint,
    link,
    motor,
    motors,
    plugin,
    quad,
    sdf,
    shape,
    tags,
    urdf,
)

from quadsim_ros import InputError, fly, load_vehicle
from quadsim_ros.formats.notices import notices_to
from quadsim_ros.simulation.setup.fleet import plan_fleet
from quadsim_ros.simulation.setup.request import Request
from quadsim_ros.specs.parameters import argument_layers
from quadsim_ros.stack.frames import fixed_frames
from quadsim_ros.stack.urdf import robot_description

QUARTER = math.pi / 2
PLACES = {f"prop{n}": f"{x} {y} 0" for n, (x, y, _) in enumerate(CORNERS)}


@pytest.fixture(autouse=True)
def notices():
    given = []
    with notices_to(given.append):
        yield given


@pytest.fixture
def load(write):
    return lambda text: load_vehicle(write("v.urdf" if "<robot" in text else "v.sdf", text))


def box(size, pose=""):
    return shape("collision", tags(box=tags(size=size)), pose)


def sensor(kind, **values):
    return f'<sensor name="my_{kind}" type="{kind}">{tags(**values)}</sensor>'


def noise(axes, **values):
    return tags(**dict.fromkeys(axes, tags(noise=tags(**values))))


def test_mass_and_inertia_are_summed_about_the_common_centre(load):
    pack = link("pack", f"0.2 0 0 0 0 {QUARTER}", 3, (0.01, 0.02, 0.025), at="0 0 -0.4 0 0 0")
    vehicle = load(quad(more=pack + tags(pose="5 5 5 0 0 1")))
    # Two masses d apart add m1 m2 / (m1 + m2) = 0.75 times (|d|^2 - d d), with d = (0.2, 0, -0.4).
    assert vehicle.mass == 4
    assert vehicle.inertia == pytest.approx(
        (0.04 + 0.75 * 0.16, 0.03 + 0.75 * 0.2, 0.055 + 0.75 * 0.04)
    )
    assert vehicle.inertia_products == pytest.approx((0, 0.75 * 0.08, 0))
    assert vehicle.rotors[0].position == pytest.approx((0.2 - 0.15, -0.2, 0.1 + 0.3))


def test_an_automatic_inertial_is_that_of_the_collision_shapes(load):
    drum = shape("collision", tags(cylinder=tags(radius=0.1, length=0.2)), inside=tags(density=500))
    vehicle = load(quad(more=f'<link name="drum"><inertial auto="true"/>{drum}</link>'))
    assert vehicle.mass == pytest.approx(1 + math.pi)
    across = math.pi * (3 * 0.1**2 + 0.2**2) / 12
    assert vehicle.inertia == pytest.approx(
        (0.02 + across, 0.02 + across, 0.03 + math.pi * 0.1**2 / 2)
    )


def test_what_gazebo_passes_over_in_an_inertial_gives_notices(load, notices):
    assert load(quad(more='<link name="bare"/>')).mass == 2
    assert "without an <inertial>: bare" in notices[0]
    vehicle = load(sdf(airframe(moments=(0.02, 0.03, 0.06)) + motors()))
    assert vehicle.inertia == pytest.approx((0.02, 0.03, 0.05))
    assert "no body has 0.06" in notices[-1]


@pytest.mark.parametrize(
    "library", ["libgazebo_motor_model.so", "ignition-gazebo-multicopter-motor-model-system"]
)
def test_motor_plugins_give_the_rotors_by_their_numbers(load, library):
    tilted = link("tilted", "0 0.3 0 0.3 0 0", moments=(1e-4, 1e-4, 2e-4))
    more = motor("tilted", "cw", 9, library, actuator_number=0, motorConstant=2e-5)
    more += "".join(motor(f"rotor_{n}", CORNERS[n][2], 4 - n, library) for n in range(4))
    more += motor("base", "cw", 5, library, motorType="position")
    vehicle = load(sdf(airframe(on_rotor=box("0.25 0.02 0.01")) + tilted + more))
    first, *others = vehicle.rotors
    assert [(*rotor.position[:2], rotor.spin) for rotor in others] == CORNERS[::-1]
    assert first.axis == pytest.approx((0, -math.sin(0.3), math.cos(0.3)))
    assert (first.kf, first.km, first.lags, first.max_speed) == (2e-5, 0.02, (0.02, 0.04), 900)
    assert first.inertia == pytest.approx(2e-5)
    assert (others[0].kf, others[0].diameter, vehicle.aerodynamics.kd) == (1e-5, 0.25, 5e-5)


def test_a_pusher_is_left_out_and_a_rotor_that_points_down_is_reversed(load, notices):
    more = link("pusher", f"0 0 0 0 {QUARTER} 0") + motor("pusher", "cw", 4)
    more += link("under", f"0 0 0 {math.pi} 0 0") + motor("under", "cw", 5)
    *_, under = rotors = load(quad(more=more)).rotors
    assert (len(rotors), under.axis, under.spin) == (5, (0, 0, 1), "cw")
    assert "in reverse (under)" in notices[0]
    assert "sideways (pusher)" in notices[1]


def test_a_drag_that_holds_the_vehicle_still_gives_a_notice(load, notices):
    load(sdf(airframe() + motors(rotorDragCoefficient=0.01)))  # 4 x 0.01 x 495 rad/s
    assert "drag at 1 m/s is 2.0 times the weight" in notices[0]


def test_blades_give_the_thrust_and_ardupilot_the_order(load, write):
    write("frame.sdf", sdf(airframe(), "frame"))
    content, controls = include("frame.sdf"), ""
    wing = {"a0": 0.25, "cla": 4, "area": 0.002, "air_density": 1.2}
    for n, (_, _, spin) in enumerate(CORNERS):
        for side in (1, -1):
            blade = {"cp": f"{side / 10} 0 0", "forward": f"0 {side if spin == 'ccw' else -side} 0"}
            blade["link_name"] = f"frame::rotor_{n}"
            content += plugin("gz-sim-lift-drag-system", **wing, **blade)
        control = tags(jointName=f"frame::rotor_{n}_joint", multiplier=-700)
        controls += f'<control channel="{3 - n}">{control}</control>'
    vehicle = load(sdf(f'{content}<plugin filename="ArduPilotPlugin">{controls}</plugin>'))
    assert [(*rotor.position[:2], rotor.spin) for rotor in vehicle.rotors] == CORNERS[::-1]
    assert vehicle.rotors[0].kf == pytest.approx(2 * 0.5 * 1.2 * 0.002 * 0.1**2)
    assert vehicle.rotors[0].max_speed == 700


def test_a_urdf_takes_plugins_and_sensors_from_its_gazebo_tags(load):
    more = "".join(tags(gazebo=motor(f"prop{n}", CORNERS[n][2], n)) for n in range(4))
    vehicle = load(urdf(PLACES, f'{more}<gazebo reference="prop2">{sensor("imu")}</gazebo>'))
    assert [(rotor.kf, rotor.spin) for rotor in vehicle.rotors] == [(1e-5, c[2]) for c in CORNERS]
    assert vehicle.sensors.imu.position == (0.2, 0.2, 0)


@pytest.mark.parametrize(("name", "first"), [("cf2", "ccw"), ("racer", "cw")])
def test_pybullet_properties_are_per_rpm(load, name, first):
    properties = '<properties kf="1e-7" km="2e-9" thrust2weight="2" drag_coeff_z="3e-5"/>'
    vehicle = load(urdf(PLACES, properties, name))
    rotor = vehicle.rotors[0]
    assert rotor.kf * (1000 * math.tau / 60) ** 2 == pytest.approx(0.1)
    assert (rotor.km, rotor.spin, vehicle.aerodynamics.kz) == (pytest.approx(0.02), first, 3e-5)
    assert vehicle.full_thrust == pytest.approx(2 * 9.8)


@pytest.mark.parametrize(("arms", "layers"), [(4, 1), (6, 1), (4, 2)])
def test_links_that_are_named_as_propellers_fly_on_assumed_constants(load, notices, arms, layers):
    angles = [(n + 0.5) * math.tau / arms for n in range(arms)] * layers
    places = {
        f"Propeller{n}": f"{math.cos(angle) / 4} {math.sin(angle) / 4} {n // arms / 10}"
        for n, angle in enumerate(angles)
    }
    vehicle = load(urdf({"prop_guard": "0 0 0"} | places))
    assert len(vehicle.rotors) == arms * layers
    assert vehicle.full_thrust == pytest.approx(2.5 * 9.81, rel=0.01)
    assert "constants, which the file lacks" in notices[0]
    assert fly("demo", vehicle=vehicle).outcome == "completed"


def test_a_name_gives_a_propellers_spin(load):
    spins = ["cw", "cw", "ccw", "ccw"]
    places = {f"{name}_{s}": xyz for (name, xyz), s in zip(PLACES.items(), spins, strict=True)}
    assert [rotor.spin for rotor in load(urdf(places)).rotors] == spins


@pytest.mark.parametrize("name", ["rp1", "coax_octo"])
def test_our_own_robot_description_loads_back(load, name):
    changes = {"inertia_products": [1e-4, 2e-4, 3e-4], "rotor0.axis": [0, 0.6, 0.8]}
    ours = load_vehicle(name, changes)
    back = load(robot_description(ours, fixed_frames(ours, "uav", "forward")))
    assert back.mass == ours.mass
    np.testing.assert_allclose(back.inertia_tensor, ours.inertia_tensor)
    for rotor, original in zip(back.rotors, ours.rotors, strict=True):
        assert (rotor.spin, rotor.diameter) == (original.spin, pytest.approx(original.diameter))
        assert rotor.position + rotor.axis == pytest.approx(original.position + original.axis)


SKIDS = "".join(box("0.4 0.02 0.02", f"0 {y} -0.2 0 0 0") for y in (0.1, -0.1))
BALL = tags(sphere=tags(radius=0.01))
TRIPOD = [(0.2, 0), (-0.1, 0.15), (-0.1, -0.15)]
SQUARE = [(x, y) for x in (1, -1) for y in (1, -1)]
ARM = math.hypot(0.2, 0.2)


@pytest.mark.parametrize(
    ("shapes", "feet"),
    [
        (box("1 1 0.1") + SKIDS, [(0.2 * x, 0.11 * y, -0.21) for x, y in SQUARE]),
        (
            "".join(shape("collision", BALL, f"{x} {y} -0.1 1 2 3") for x, y in TRIPOD),
            [(x, y, -0.11) for x, y in TRIPOD],
        ),
        (shape("collision", BALL), [(ARM / 2 * x, ARM / 2 * y, -0.01) for x, y in SQUARE]),
        ("", []),
    ],
    ids=["skids", "tripod", "ball", "nothing"],
)
def test_feet_are_where_the_collision_shapes_stand(load, shapes, feet):
    np.testing.assert_allclose(sorted(load(quad(shapes)).contact.feet), sorted(feet), atol=1e-8)


def test_a_collision_mesh_gives_feet(load, write):
    pytest.importorskip("trimesh")
    write("legs.obj", "".join(f"v {x} {y} -0.1\n" for x, y in TRIPOD) + "f 1 2 3\n")
    legs = shape("collision", tags(mesh=tags(uri="legs.obj", scale="1 1 2")))
    expected = sorted((x, y, -0.2) for x, y in TRIPOD)
    np.testing.assert_allclose(sorted(load(quad(legs)).contact.feet), expected, atol=1e-7)


def test_visual_meshes_are_taken_unless_the_hulls_is_missing(load, write, notices):
    red = tags(material=tags(diffuse="1 0 0 1"))
    hull = shape("visual", tags(mesh=tags(uri="hull.stl", scale="2 2 2")), f"0 0 1 0 0 {QUARTER}")
    text = quad(hull, on_rotor=shape("visual", tags(mesh=tags(uri="blade.stl")), inside=red))
    blade = write("blade.stl", "")
    assert load(text).mesh is None
    assert "(hull.stl)" in notices[-1]
    write("hull.stl", "")
    body, *rotors = load(text).mesh
    assert (body.position, body.rpy_deg, body.scale, body.rotor) == ((0, 0, 1), (0, 0, 90), 2, None)
    assert [mesh.rotor for mesh in rotors] == [0, 1, 2, 3]
    assert (rotors[1].file, rotors[1].colour) == (str(blade), (1, 0, 0))
    assert rotors[1].position == (-0.2, 0.2, 0.1)


def test_sensors_have_their_rates_noise_and_poses(load, notices):
    gyro = noise("xyz", stddev=math.radians(0.2), bias_stddev=math.radians(0.5))
    imu = tags(angular_velocity=gyro, linear_acceleration=noise("xyz", stddev=0.0980665))
    fan = tags(scan=tags(horizontal=tags(min_angle=-1, max_angle=1)))
    beam = tags(range=tags(min=0.2, max=12), noise=tags(stddev=0.03))
    fix = tags(position_sensing=noise(["horizontal"], stddev=1e-5))
    lens = tags(horizontal_fov=QUARTER / 2, image=tags(width=640, height=480))
    parts = [
        sensor("imu", update_rate=400, pose=f"0.1 0 0 0 0 {QUARTER}", imu=imu),
        sensor("air_pressure", update_rate=40, air_pressure=noise(["pressure"], stddev=3)),
        sensor("magnetometer", magnetometer=noise("xyz", stddev=2e-7)),
        sensor("navsat", update_rate=100, navsat=fix),
        sensor("ray", pose=f"0 0 0 0 {QUARTER} 0", ray=fan),
        sensor("lidar", lidar=beam),
        sensor("gpu_lidar", pose=f"0 0 -0.05 0 {QUARTER} 0", lidar=beam),
        sensor("camera", update_rate=15, pose=f"0.1 0 0 0 {QUARTER} 0", camera=lens),
    ]
    vehicle = load(quad("".join(parts)))
    has, camera = vehicle.sensors, vehicle.camera
    assert (has.imu.position, has.imu.rpy_deg) == ((0.1, 0, 0), (0, 0, 90))
    assert (has.imu.gyro_noise_dps_rthz, has.imu.gyro_bias_dps) == pytest.approx((0.2 / 20, 0.5))
    assert (has.imu.accel_noise_ug_rthz, has.imu.accel_bias_mg) == pytest.approx((10_000 / 20, 0))
    assert (has.barometer.rate, has.barometer.noise, has.magnetometer.noise_ut) == (40, 3, 0.2)
    assert (has.gnss.rate, has.gnss.noise) == (50, pytest.approx(1.11, rel=0.01))
    assert (has.range.position, has.range.max_range, has.range.noise) == ((0, 0, -0.05), 12, 0.03)
    assert (camera.width, camera.height, camera.fov_deg, camera.rate) == (640, 480, 45, 15)
    assert "gnss.rate of 50, the limit, for 100" in notices[0]
    assert "set camera.view to down; the sensors my_lidar (lidar)" in notices[1]


def test_a_fan_of_rays_becomes_the_lidar_with_the_same_beams(load):
    def scan(**fans):
        rays = tags(scan=tags(**fans), range=tags(min=0.2, max=30), noise=tags(stddev=0.02))
        return load(quad(sensor("gpu_lidar", update_rate=5, pose="0 0 0.1 0 0 0", lidar=rays)))

    level = tags(samples=4, min_angle=0, max_angle=QUARTER)
    planar = scan(horizontal=level).sensors.lidar
    assert (planar.model, planar.rate, planar.noise, planar.max_range) == ("planar", 5, 0.02, 30)
    rings = scan(horizontal=level, vertical=tags(samples=2, min_angle=-0.1, max_angle=0.3))
    lidar = rings.sensors.lidar
    x, y, z = Rotation.from_quat(lidar.mounting).apply(lidar.beams(0)["direction"]).T
    assert np.degrees(np.arctan2(y, x))[::2] == pytest.approx([90, 60, 30, 0], abs=1e-3)
    assert np.arcsin(z[:2]) == pytest.approx([-0.1, 0.3], abs=1e-5)
    assert load(quad()).sensors.lidar is None


def test_classic_plugins_give_sensors(load):
    more = plugin("libgazebo_imu_plugin.so", linkName="rotor_2", gyroscopeNoiseDensity=1e-3)
    more += plugin("libgazebo_magnetometer_plugin.so", pubRate=25, noiseDensity=4e-4)
    has = load(quad(more=more)).sensors
    assert has.imu.position == (0.2, 0.2, 0.1)
    assert has.imu.gyro_noise_dps_rthz == pytest.approx(math.degrees(1e-3))
    assert (has.magnetometer.noise_ut, has.barometer) == (pytest.approx(0.2), None)


PLANE = link("base", mass=1) + link("nose", f"1 0 0 0 {QUARTER} 0") + motor("nose", "cw", 0)
HEAP = dict.fromkeys(PLACES, "0 0 0")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (sdf(link("base") + link("wheel") + joint("wheel")), "no multirotor: it has no motor"),
        (sdf(PLANE), "no multirotor: 0 of its 1 rotors push upward"),
        (quad(more=plugin("gz-sim-hydrodynamics-system")), "it floats"),
        (quad(more=include("model://gimbal")), "model://gimbal is not found.*RESOURCE_PATH"),
        (quad(more=motor("rotr_1", "cw", 4)), 'v.sdf:16: <linkName>.*did you mean "rotor_1"'),
        (quad(more=motor("base", "left", 4)), "cw or ccw"),
        (quad(more=motor("base", "cw", 4, maxRotVelocity=0)), r"v.sdf:16: rotors\[4\].max_speed"),
        (quad(more=link("balloon", mass=-1)), "v.sdf:16: <mass>: -1 is out of range"),
        (urdf(HEAP), "all lie at one place"),
        (urdf(PLACES).replace('value="1"', 'value="0"'), "it has no mass"),
        ('<sdf version="1.9"><world name="w"/></sdf>', "give it as the world"),
    ],
)
def test_what_cannot_be_a_vehicle_is_refused_with_the_cause(load, text, message):
    with pytest.raises(InputError, match=message):
        load(text)


def test_a_world_gives_its_model_with_motors(load, write):
    write("frame.sdf", sdf(airframe(), "frame"))
    content = include("model://sun") + include("frame.sdf", tags(pose="9 9 1 0 0 2") + motors())
    vehicle = load(f'<sdf version="1.9"><world name="w">{content}</world></sdf>')
    assert (vehicle.name, vehicle.rotors[0].position) == ("frame", (0.2, -0.2, 0.1))


def test_a_vehicle_file_extends_a_model_and_flies_with_each_notice_once(write, tmp_path, notices):
    (tmp_path / "quad").mkdir()
    write("quad/model.sdf", quad(SKIDS, plugin("libmine.so")))
    path = write("mine.yaml", "format: 1\nextends: model://quad\nmass: 1.2\nrotor: {km: 0.03}")
    vehicle = load_vehicle(path)
    assert (vehicle.mass, vehicle.rotors[3].km, vehicle.rotors[3].kf) == (1.2, 0.03, 1e-5)
    assert fly("demo", vehicle=path).outcome == "completed"
    assert [notice.split(": ")[1] for notice in notices] == ["assumed", "ignored"]
    assert "the plugins mine" in notices[1]


def test_a_fleet_finds_models_beside_its_file_but_keeps_presets(write, tmp_path):
    (tmp_path / "x500").mkdir()
    write("x500/model.sdf", quad())
    entries = "[{vehicle: x500}, {vehicle: ./x500}, {vehicle: 'model://x500'}]"
    fleet = write("fleet.yaml", f"format: 1\nvehicles: {entries}")
    plans = plan_fleet(Request(layers=argument_layers({"vehicles": fleet}, "{}")))
    assert [plan.scene.vehicle.name for plan in plans.values()] == ["x500", "quad", "quad"]


def test_a_centred_submesh_is_centred_for_the_feet_and_the_drawing(load, write):
    pytest.importorskip("trimesh")
    write("parts.obj", "o leg\nv 4 -1 0\nv 6 -1 0\nv 5 1 2\nf 1 2 3\n")
    part = tags(mesh=tags(uri="parts.obj", submesh=tags(name="leg", center="true")))
    vehicle = load(quad(shape("collision", part) + shape("visual", part)))
    assert vehicle.mesh[0].position == (-5, 0, -1)
    assert {z for _, _, z in vehicle.contact.feet} == {-1}
