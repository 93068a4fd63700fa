import json
import os
import pty
import signal
import subprocess
import sys

import pytest
from command import quadsim

from quadsim_ros import fly

FIELDS = """outcome sim_time wall_time real_time_factor final_position distance_flown tracking_rms
tracking_max max_tilt_deg touchdown_speed energy_wh battery_charge events trace_sha256
unscored_time"""


def test_direct_needs_no_ros_and_json_is_all_that_it_prints(sandbox):
    sandbox.uninstall("rclpy")
    summary = sandbox.fly("--direct", "--summary", "s.json").summary()
    assert list(summary) == FIELDS.split()
    assert summary["trace_sha256"] == fly().trace_sha256
    assert json.loads((sandbox.folder / "s.json").read_text()) == summary
    refused = sandbox.fly()
    assert refused.status == 2 and "--direct" in refused.output


def test_without_numba_the_same_source_flies_with_one_hint(sandbox):
    sandbox.uninstall("numba")
    command = sandbox.fly("--direct", "--duration", 2)
    assert command.summary()["final_position"] == pytest.approx(
        fly(duration=2).final_position, abs=1e-9
    )
    assert command.output.count("numba>=") == 1


def test_a_paced_fleet_flies_as_it_does_at_full_speed():
    """Its stretches of 3.33 s are no whole number of ticks, and two vehicles meet on the way."""
    listed = [{"mission": "hover", "start": [2, 0, 0]}, {"mission": "demo", "start": [0, 0, 0]}]
    arguments = ("--direct", "--json", "--speed", 33.333, "--vehicles", json.dumps(listed))
    paced, unpaced = quadsim("fly", *arguments).summary(), fly(vehicles=listed).summary()
    assert "collision" in [event["kind"] for event in paced["events"]]
    assert paced["real_time_factor"] < 33.34
    for name in ("sim_time", "events", "trace_sha256"):
        assert paced[name] == unpaced[name]


def test_a_flight_that_is_off_track_exits_with_1_and_says_why(write):
    gale = write("w.yaml", "format: 1\nschedule: [{time: 3, wind: [30, 0, 0]}]")
    command = quadsim("fly", "--direct", "hover", "--duration", 6, "--world", gale)
    lines = " ".join(command.stdout.split())
    assert command.status == 1 and "outcome off_track" in lines
    assert "off track at 3.7 s" in lines and "wind of 30 m/s" in lines


def test_a_crash_exits_with_1():
    arguments = [
        "--set",
        "simulator.initial.position=[0, 0, 5]",
        "--set",
        "simulator.overrides.mass=9",
    ]
    assert quadsim("fly", "--json", "--direct", *arguments).summary(1)["outcome"] == "crashed"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["dmeo"], 'did you mean "demo"?'),
        (["--vehicle", "none.yaml"], "none.yaml: no such vehicle file"),
        (
            ["--speed", "fast"],
            '--speed: simulator.real_time_factor: expected a finite number or "max"',
        ),
        (["--set", "simulator.overrides.mas=2"], 'did you mean "mass"?'),
        (["--namespace", "1 x"], "letters, digits and single underscores"),
        (["--direct", "--record", "."], "is never overwritten"),
        (["--direct", "--autopilot", "external"], "needs ROS"),
    ],
)
def test_bad_input_is_one_message_and_status_2(arguments, message):
    command = quadsim("fly", "--json", *arguments)
    assert command.status == 2 and command.stdout == ""
    assert message in command.output and command.output.count("\n") == 1


def test_a_terminal_shows_a_live_line_and_ctrl_c_a_summary(sandbox):
    screen, terminal = pty.openpty()
    command = [sys.executable, "-m", "quadsim_ros", "fly", "hover", "--direct"]
    environment = sandbox.environment | {"TERM": "xterm", "COLUMNS": "100"}
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=terminal, env=environment
    ) as flight:
        os.close(terminal)
        shown = b""
        while b"z  1.20 m" not in shown:
            shown += os.read(screen, 4096)
        flight.send_signal(signal.SIGINT)
        assert b"interrupted" in flight.communicate()[0]
    os.close(screen)
    assert flight.returncode == 130


@pytest.mark.parametrize("vehicles", [1, 2])
def test_a_crash_before_ctrl_c_is_a_crash(sandbox, vehicles):
    dropped = ("--set", "simulator.initial.position=[0, 0, 3]", "--vehicles", vehicles)
    flight = sandbox.fly("none", "--direct", "--speed", 20, *dropped)
    flight.wait_for_text("crash")
    flight.process.send_signal(signal.SIGINT)
    assert flight.summary(130)["outcome"] == "crashed"
