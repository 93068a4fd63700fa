import os
import re
import signal
from pathlib import Path

import pytest

pytest.importorskip("rclpy")

from diagnostic_msgs.msg import DiagnosticArray
from geometry_msgs.msg import Vector3Stamped, WrenchStamped
from harness import LONG_TICKS
from probe import HOVER, LATCHED, Autopilot, stamp_of, values_of, xyz
from sensor_msgs.msg import BatteryState, JointState
from visualization_msgs.msg import Marker, MarkerArray

from quadsim_ros import fly

ALOFT = {"vehicle": "rp1", "initial__position": [0, 0, 100], "initial__rotor_speed": HOVER}


def caught_up(probe, odom, *heard):
    probe.until(lambda: all(m and stamp_of(m[-1]) == stamp_of(odom) for m in heard))
    return [messages[-1] for messages in heard]


def test_telemetry_and_battery_carry_the_true_values(simulator, probe):
    simulator(**ALOFT, initial__charge=0.5)
    kinds = {
        "rotors/telemetry": DiagnosticArray,
        "battery_state": BatteryState,
        "rotors/state": JointState,
    }
    heard = [probe.collect(kind, topic) for topic, kind in kinds.items()]
    telemetry, battery, joints = caught_up(probe, Autopilot(probe).tick([HOVER] * 4, 20), *heard)
    rotor = {key: float(value) for key, value in values_of(telemetry.status[0]).items()}
    assert rotor["current_a"] * battery.voltage == pytest.approx(36.89, abs=0.005)
    assert (rotor["rpm"], rotor["thrust_n"]) == pytest.approx((15851.9, 2.4525), rel=1e-5)
    assert 25 < rotor["temperature_c"] < 25.1 and telemetry.status[0].message == "ok"
    assert battery.current == pytest.approx(-4 * rotor["current_a"] - 2.0 / battery.voltage)
    assert battery.voltage == pytest.approx(4 * 3.83 + 0.03 * battery.current, abs=1e-3)
    assert 0.499 < battery.percentage < 0.5 and battery.present
    assert battery.power_supply_technology == BatteryState.POWER_SUPPLY_TECHNOLOGY_LIPO
    assert battery.power_supply_status == BatteryState.POWER_SUPPLY_STATUS_DISCHARGING
    assert list(battery.cell_temperature) == [25] * len(battery.cell_voltage) == [25] * 4
    assert joints.effort[0] == pytest.approx(0.0188, abs=5e-5)


def test_a_throttle_command_follows_the_rail(simulator, probe):
    simulator(**ALOFT, initial__charge=0.2)
    heard = probe.collect(BatteryState, "battery_state"), probe.collect(JointState, "rotors/state")
    odom = Autopilot(probe, topic="command/motor_throttle").tick(count=100, effort=[0.5] * 4)
    battery, joints = caught_up(probe, odom, *heard)
    assert joints.velocity[0] == pytest.approx(0.5 * 3671.94 * battery.voltage / 16.8, rel=1e-4)


def test_conditions_change_in_flight_without_a_reset(simulator, probe):
    simulator(**ALOFT)
    kinds = {"wind": Vector3Stamped, "wrench": WrenchStamped, "rotors/telemetry": DiagnosticArray}
    heard = [probe.collect(kind, topic) for topic, kind in kinds.items()]
    pilot = Autopilot(probe)
    pilot.tick([HOVER] * 4, 9)
    assert probe.set_parameter("conditions.wind", [0, 3, 0]).successful
    assert probe.set_parameter("conditions.air_density", 1).successful
    assert probe.set_parameter("conditions.drag_area", 0.1).successful
    wind, wrench, _ = caught_up(probe, pilot.tick([HOVER] * 4), *heard)
    assert list(xyz(wind.vector)) == [0, 3, 0]
    drag = 0.5 * 0.1 * 9 + 4 * 4e-5 * HOVER * 3 / 1.225
    assert wrench.wrench.force.y == pytest.approx(drag, rel=0.01)

    refusal = probe.set_parameter("conditions.failed_rotor", 4)
    assert not refusal.successful and "0 to 3" in refusal.reason
    assert probe.set_parameter("conditions.failed_rotor", 2).successful
    *_, telemetry = caught_up(probe, pilot.tick([HOVER] * 4, 10), *heard)
    assert [(s.level, s.message) for s in telemetry.status[1:3]] == [
        (b"\0", "ok"),
        (b"\2", "failed"),
    ]
    assert probe.latched_json("sim/settings")["simulator"]["conditions"]["failed_rotor"] == 2


def test_a_windy_flight_with_faults_is_the_same_over_ros(sandbox, write):
    text = "format: 1\nextends: windy\nschedule: [{time: 2, damage: {rotor: 3, thrust_share: 0.8}}]"
    world = write("w.yaml", text)
    arguments = ("--vehicle", "hexa", "--world", world, "--seed", 5, "--duration", 3)
    summary = sandbox.fly(*arguments, "--speed", "max").summary()
    direct = fly(vehicle="hexa", world=world, seed=5, duration=3)
    assert (summary["trace_sha256"], summary["energy_wh"]) == (
        direct.trace_sha256,
        direct.energy_wh,
    )
    assert direct.trace_sha256 != fly(vehicle="hexa", world=world, seed=6, duration=3).trace_sha256


def test_markers_show_the_world_and_the_vehicle(simulator, probe):
    simulator(vehicle="hexa", world="course")
    heard = probe.collect(MarkerArray, "markers", LATCHED)
    markers = probe.until(lambda: heard)[0].markers
    wall = next(m for m in markers if m.ns == "world" and m.scale.x == 0.05)
    assert (wall.type, wall.header.frame_id, wall.pose.position.y) == (Marker.CUBE, "odom", 8)
    discs = [m for m in markers if m.ns == "vehicle" and m.type == Marker.CYLINDER]
    assert [(m.header.frame_id, m.frame_locked) for m in discs] == [("base_link", True)] * 6


def test_a_viewer_gets_simulation_time_and_closing_it_leaves_the_flight_running(sandbox, write):
    # RViz needs a screen. This stands in its place on the PATH, notes its arguments and fails.
    write("rviz2", '#!/bin/sh\necho "$@" > arguments\nexit 1\n').chmod(0o755)
    sandbox.environment["PATH"] = f"{sandbox.folder}{os.pathsep}{os.environ['PATH']}"
    stack = sandbox.fly("hover", "--rviz")
    stack.wait_for_text("liftoff")
    stack.process.send_signal(signal.SIGINT)
    assert stack.status == 130
    arguments = (sandbox.folder / "arguments").read_text()
    assert "quadsim.rviz" in arguments and "use_sim_time:=true" in arguments


@pytest.mark.parametrize("profile", ["", "mine.xml"], ids=["ours", "the user's"])
def test_fast_dds_looks_up_no_types_unless_the_user_has_a_profile(
    sandbox, simulator, probe, write, profile
):
    write("mine.xml", '<dds xmlns="http://www.eprosima.com"><profiles/></dds>')
    sandbox.environment["FASTDDS_DEFAULT_PROFILES_FILE"] = profile
    process = Path("/proc", str(simulator().process.pid))
    probe.latched_json("sim/settings")
    if "libfastdds.so.3" not in (process / "maps").read_text():
        pytest.skip("only Fast DDS 3 looks types up")
    threads = [name.read_text() for name in process.glob("task/*/comm")]
    assert any(name.startswith("dds.tls") for name in threads) == bool(profile)


def test_only_the_nodes_that_take_images_listen_on_shared_memory(sandbox):
    stack = sandbox.fly("hover", "--record", "bag", "--deck", "--set", "deck.port=0", *LONG_TICKS)
    stack.wait_for_text("liftoff")
    stack.wait_for_text("the deck is at")

    def holds_a_port(name):
        files = stack.node(name).open_files()
        return any(re.search(r"/fast\w+_port\d+_el$", file.path) for file in files)

    if "libfast" not in Path("/proc", str(stack.node("simulator").pid), "maps").read_text():
        pytest.skip("the middleware is not Fast DDS")
    names = ("simulator", "controller", "mission", "recorder", "deck")
    assert list(filter(holds_a_port, names)) == ["recorder", "deck"]
