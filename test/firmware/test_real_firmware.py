"""Set QUADSIM_PX4 and QUADSIM_ARDUPILOT to the paths of the SITL binaries.

Each flight has a network namespace of its own, since both firmwares listen on every interface.
"""

import json
import os
import re
import shlex
import signal
import sys
from pathlib import Path

import pytest
from harness import ROOT, wait_until

from quadsim_ros import load_vehicle
from quadsim_ros.autopilots import ardupilot_setup
from quadsim_ros.specs.world import Origin

pytestmark = pytest.mark.timeout(900)
VEHICLES = ("x500", "rp1", "racer", "hexa")
CANBERRA = "format: 1\norigin: {latitude_deg: -35.3633, longitude_deg: 149.1652, altitude: 584}\n"
QUADSIM = (sys.executable, "-m", "quadsim_ros")
HOVER = """
import sys, numpy as np, quadsim_ros
_, vehicle, kind, binary = sys.argv
flight = quadsim_ros.fly("hover.yaml", vehicle=vehicle, autopilot=kind, firmware=binary)
since = flight.trace.time - next(event.time for event in flight.events if event.kind == "liftoff")
rates = flight.trace.body_rates[(since > 8) & (since < 18)]
print(np.degrees(np.sqrt(np.mean(np.sum(rates**2, axis=1)))))
sys.exit(flight.outcome != "completed")
"""


@pytest.fixture
def binary(kind):
    if not (path := os.environ.get(variable := f"QUADSIM_{kind.upper()}")):
        pytest.skip(f"{variable} does not name a SITL binary")
    return Path(path).absolute()


@pytest.fixture
def isolated(sandbox):
    def start(*command, beside=":"):
        script = f'ip link set lo up || exit; ({beside}) & exec "$@"'
        return sandbox.start(
            "unshare", "--net", "--map-root-user", "sh", "-c", script, "-", *command
        )

    return start


@pytest.fixture
def fly(kind, binary, sandbox, isolated):
    def start(*arguments, **options):
        firmware = ("--autopilot", kind, "--firmware", binary, "--speed", "max", "--json")
        instance = f"--set={kind}.instance={sandbox.mavlink_instance}"  # PX4's lock is in /tmp
        return isolated(*QUADSIM, "fly", *arguments, *firmware, instance, **options)

    return start


def summary_of(program, status=0):
    assert program.process.wait() == status, program.output
    return json.loads(program.stdout.splitlines()[-1])


def kinds_in(summary):
    return [event["kind"] for event in summary["events"]]


def survey(write):
    """As QGroundControl saves one: camera commands, and neither a take-off nor a landing."""
    places = [(47.3983, 8.5455), (47.3983, 8.5461), (47.3981, 8.5461), (47.3981, 8.5455)]
    rows = [(530, 2, [0, 2, *[None] * 5]), (206, 2, [25, 0, 1, 0, 0, 0, 0])]
    rows += [(16, 3, [0, 0, 0, None, *place, 20]) for place in places]
    items = [{"command": c, "frame": frame, "params": params} for c, frame, params in rows]
    mission = {"plannedHomePosition": [47.398, 8.5452, 483], "items": items}
    return write("survey.plan", json.dumps({"fileType": "Plan", "mission": mission}))


@pytest.mark.parametrize("mission", ["square", "survey"])
@pytest.mark.parametrize(
    ("vehicle", "world"), [*((each, "empty") for each in VEHICLES), ("x500", "windy"), ("x500", "")]
)
def test_it_flies_a_mission(fly, write, mission, vehicle, world):
    source = survey(write) if mission == "survey" else mission
    world = world or write("canberra.yaml", CANBERRA)
    summary = summary_of(fly(source, "--vehicle", vehicle, "--world", world, "--direct"))
    assert summary["outcome"] == "completed" and "oscillation" not in kinds_in(summary)
    end, least = ((0, 0), 9) if mission == "square" else ((22.7, 11.1), 170)
    assert summary["final_position"][:2] == pytest.approx(end, abs=2.5)  # PX4's GNSS wanders
    assert summary["distance_flown"] > least and summary["tracking_rms"] < 1


@pytest.mark.parametrize("vehicle", VEHICLES)
def test_a_hover_is_calm(kind, binary, isolated, write, vehicle):
    write("hover.yaml", "format: 1\nsteps: [{takeoff: 2}, {hold: 20}, land]\n")
    flight = isolated(sys.executable, "-c", HOVER, vehicle, kind, binary)
    print("deg/s RMS:", rms := summary_of(flight))
    assert 0 < rms < 2


def test_the_firmwares_own_gains_make_the_racer_oscillate(kind, fly, write):
    gains = {"px4": "MC_ROLLRATE_K 2", "ardupilot": "ATC_RAT_RLL_P 0.135\nATC_RAT_RLL_D 0.0036"}
    options = ("--vehicle", "racer", "--firmware-parameters", write("mine.parm", gains[kind]))
    flight = fly("hover", *options, "--direct", "--duration", 60)
    flight.process.wait()
    assert "oscillation" in kinds_in(json.loads(flight.stdout)), flight.output


def test_the_arming_checks_are_on(kind, fly, write):
    broken = {
        "px4": "SYS_HAS_NUM_DIST 1",
        "ardupilot": "INS_ACCSCAL_X 0\nINS_ACCSCAL_Y 0\nSIM_MAG1_FAIL 1",
    }
    options = ("--direct", "--firmware-parameters", write("mine.parm", broken[kind]))
    summary = summary_of(fly("square", *options), status=1)
    assert summary["outcome"] == "not_flown" and "armed" not in kinds_in(summary)
    assert "It said: " in summary["events"][-1]["detail"]


def test_over_ros_its_log_is_beside_the_bag(kind, fly, sandbox):
    summary = summary_of(fly("square", "--vehicle", "x500", "--record", "bag"))
    assert summary["outcome"] == "completed" and not sandbox.survivors()
    (log,) = (sandbox.folder / "bag_firmware").glob("*.ulg" if kind == "px4" else "*.BIN")
    assert log.stat().st_size > 100_000


def test_a_node_flies_a_square_by_poses(fly, sandbox):
    node = [sys.executable, str(ROOT / "examples/pose_square.py")]
    node += ["--ros-args", "-r", "odom:=firmware/odometry"]
    stack = fly("none", "--vehicle", "x500", beside=shlex.join(node))
    for text in ("armed: ", "at 5, 0, 3 m", "at 5, 5, 3 m", "at 0, 5, 3 m", "disarmed: "):
        stack.wait_for_text(text)
    stack.process.send_signal(signal.SIGINT)
    summary = summary_of(stack, 130)
    assert summary["outcome"] == "interrupted" and 25 < summary["distance_flown"] < 35
    assert summary["final_position"] == pytest.approx([0, 0, 0.22], abs=2.5)


def test_a_kill_in_flight_gives_the_event_and_a_clean_end(fly, sandbox):
    stack = fly("hover", "--vehicle", "x500")
    stack.wait_for_text("liftoff")
    os.kill(int(re.search(r"process (\d+)", stack.output)[1]), signal.SIGKILL)
    summary = summary_of(stack, 1)
    assert summary["outcome"] == kinds_in(summary)[-1] == "firmware_lost"
    assert "Traceback" not in stack.output and not sandbox.survivors()


@pytest.mark.parametrize("kind", ["ardupilot"])
def test_the_printed_command_starts_it_and_its_end_is_seen(binary, isolated, sandbox):
    (sandbox.folder / "build/sitl/bin").mkdir(parents=True)
    (sandbox.folder / "build/sitl/bin/arducopter").symlink_to(binary)
    sandbox.environment["TMPDIR"] = str(sandbox.folder)
    printed = ardupilot_setup.instructions(load_vehicle("rp1"), 9.81, Origin(), 0, "127.0.0.1")
    station = (
        "from pymavlink.mavutil import mavlink_connection as connect\n"
        "link = connect('tcp:127.0.0.1:5760', retries=100); link.wait_heartbeat()\n"
        "while not link.motors_armed(): link.arducopter_arm(); link.wait_heartbeat()\n"
        "print('it has armed', flush=True)"
    )
    beside = f"{printed.splitlines()[-1]} & {shlex.join([sys.executable, '-c', station])}"
    stack = isolated(*QUADSIM, "fly", "--autopilot", "ardupilot", "--speed", "max", beside=beside)
    stack.wait_for_text("it has armed")
    wait_until(lambda: [each.kill() for each in sandbox.survivors() if each.name() == "arducopter"])
    stack.wait_for_text("firmware_lost")
