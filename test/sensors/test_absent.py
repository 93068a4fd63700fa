"""Sensors that a vehicle lacks, and sensors that are given as null."""

import re

import pytest
from command import quadsim

from quadsim_ros import Batch, InputError, Simulator, fly, load_vehicle, load_world
from quadsim_ros.stack.frames import fixed_frames

READINGS = {
    "imu": {"gyro", "accelerometer"},
    "magnetometer": {"magnetic_field"},
    "barometer": {"pressure"},
    "gnss": {"gnss"},
    "range": {"range"},
}


def without(*names):
    return load_vehicle("x500", {f"sensors.{name}.present": False for name in names})


def heard(vehicle):
    simulator, found = Simulator(vehicle), set()
    for _ in range(60):
        found |= {name for name, value in vars(simulator.sensors).items() if value is not None}
        simulator.step([0] * 4)
    return found


@pytest.mark.parametrize("name", READINGS)
def test_an_absent_sensor_alone_is_silent(name):
    assert heard("x500") - heard(without(name)) == READINGS[name]


@pytest.mark.parametrize("name", READINGS)
def test_null_is_still_a_perfect_sensor_and_gets_a_notice(here, write, name):
    file = write("v.yaml", f"format: 1\nextends: x500\nsensors: {{{name}: null}}")
    notice = f"v.yaml:3: sensors.{name} is null, which makes it perfect"
    with pytest.warns(UserWarning, match=rf"{notice}.*present: false"):
        assert READINGS[name] <= heard(file)
    assert notice in quadsim("check", file).stdout
    assert notice in quadsim("fly", "--direct", "--duration", 0.1, "--vehicle", file).output


@pytest.mark.parametrize("key", ["sensors", "sensors.gnss", "camera"])
def test_null_in_an_override_gets_the_notice_too(key):
    with pytest.warns(UserWarning, match=f"{key} is null"):
        fly(duration=0.1, parameters={f"simulator.overrides.{key}": None})


def test_false_is_refused_with_the_way_to_say_it():
    with pytest.raises(InputError, match=r"write \{present: false"):
        load_vehicle("x500", {"sensors.gnss": False})


@pytest.mark.parametrize("name", ["magnetometer", "barometer"])
def test_the_estimator_flies_as_if_it_had_dropped_out_but_does_not_miss_it(name):
    world = load_world({"schedule": [{"time": 0, "fault": {"sensor": name, "mode": "dropout"}}]})
    dropped = fly("hover", vehicle="x500", world=world, estimator=True, duration=4)
    absent = fly("hover", vehicle=without(name), estimator=True, duration=4)
    assert absent.trace_sha256 == dropped.trace_sha256
    missed = [any(e.kind == "aiding_lost" for e in each.events) for each in (absent, dropped)]
    assert missed == [False, True]


def test_without_a_source_of_position_the_estimator_is_refused(here, write):
    write("v.yaml", "format: 1\nextends: x500\nsensors: {gnss: {present: false}}")
    for vehicle in ("--vehicle v.yaml", "--set simulator.overrides.sensors.gnss.present=false"):
        command = quadsim("fly", "--estimator", *vehicle.split())
        assert command.status == 2 and "no source of position" in command.output
        assert "mocap: {}" in command.output and "estimator.external.required" in command.output


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("--direct --estimator", "the estimator needs the imu"),
        ("--autopilot ardupilot", "autopilot ardupilot needs the imu"),
        ("--autopilot betaflight", "autopilot betaflight needs the imu"),
        ("--feedback vio", "feedback.* needs the imu"),
        ("--direct --world w.yaml", "at 2 s: the fault needs the imu"),
    ],
)
def test_what_needs_the_imu_is_refused(here, write, words, message):
    write("w.yaml", "format: 1\nschedule: [{time: 2, fault: {sensor: gyro, mode: freeze}}]")
    write("v.yaml", "format: 1\nextends: x500\nsensors: {imu: {present: false}}")
    for vehicle in ("--vehicle v.yaml", "--set simulator.overrides.sensors.imu.present=false"):
        command = quadsim("fly", *words.split(), *vehicle.split())
        assert command.status == 2 and re.search(message, command.output), command.output


def test_a_firmware_is_told_how_to_do_without_an_aid(here, write):
    text = "simulator: {autopilot: ardupilot, overrides.sensors.gnss.present: false}"
    assert "turn that off in the firmware" in quadsim("check", write("p.yaml", text)).stdout


def test_a_batch_refuses_a_fault_of_an_absent_sensor():
    world = load_world({"schedule": [{"time": 1, "fault": {"sensor": "gnss", "mode": "freeze"}}]})
    with pytest.raises(InputError, match="the fault needs the gnss"):
        Batch(["x500", without("gnss")], world=world)


def test_absent_sensors_have_no_frame_and_an_absent_camera_draws_nothing():
    bare = load_vehicle(without("imu", "range"), {"camera.present": False})
    names = [frame.name for frame in fixed_frames(bare, "", "forward")]
    assert names == ["rotor0", "rotor1", "rotor2", "rotor3"]
    powers = []
    for simulator in (Simulator("x500"), Simulator(bare)):
        simulator.step([0] * 4)
        powers.append(simulator.power.voltage * simulator.power.current)
    assert powers[0] - powers[1] == pytest.approx(2)
    with pytest.raises(InputError, match="has no camera"):
        fly(vehicle=bare, parameters={"recorder.camera": True})
