import csv
import json
import shlex
import signal

import psutil
import pytest
from harness import wait_until

MISSION = """
import os, pathlib
from route import corners
HEIGHT = float((pathlib.Path(__file__).parent / "height.txt").read_text())

def step(robot):
    while os.path.exists(os.environ["TEST_SANDBOX"] + "/gate"):
        open(os.environ["TEST_SANDBOX"] + f"/held-{os.getppid()}", "w").close()
    print("noise")
    if robot.time > 1 and len(corners) > 1:
        corners.pop(0)
    robot.fly(armed=True, x=corners[0], y=0, altitude=HEIGHT)
"""
FILES = {
    "sweep.yaml": """
format: 1
params: tuning.yaml
set: {duration: 2, world: breeze.yaml, mission.step_timeout: 0}
grid:
  controller.source: ["", "control/follow.py:follow"]
  mission.mission: [demo, corners.csv, patrol.py]
  vehicle: [mine.yaml, x500]
random:
  simulator.overrides.mass: {uniform: [1.0, 1.3]}
samples: 2
files: ["*.txt"]
""",
    "tuning.yaml": "controller: {ros__parameters: {max_tilt_deg: 12}}",
    "breeze.yaml": "{format: 1, extends: windy}",
    "mine.yaml": "{format: 1, extends: parts/base.yaml, mass: 1.1}",
    "parts/base.yaml": "{format: 1, extends: rp1}",
    "corners.csv": "x,y,z\n0,0,1\n1,0,1\n",
    "patrol.py": MISSION,
    "route.py": "corners = [0, 1]",
    "height.txt": "1.5",
    "control/follow.py": "from quadsim_ros import Velocity\nfrom gains import GAIN\n"
    "def follow(now): return Velocity(GAIN * (now.setpoint.position - now.state.position))",
    "control/gains.py": "GAIN = 2",
}


@pytest.fixture
def study(tmp_path):
    for name, text in FILES.items():
        (tmp_path / "study" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "study" / name).write_text(text)
    return "study/sweep.yaml"


def rows_of(table):
    return list(csv.DictReader(table.read_text().splitlines()))


def test_it_resumes_after_a_kill_and_any_row_flies_again(sandbox, study, tab):
    folder = sandbox.folder
    whole = sandbox.quadsim("sweep", study, "-o", "whole", "-j", "1", "--json")
    assert whole.summary()["outcomes"] == {"completed": 24}
    rows = rows_of(folder / "whole/rows.csv")
    assert len({row["trace_sha256"] for row in rows}) == 24

    (folder / "gate").touch()
    table = folder / "sweep-sweep/rows.csv"
    for number, status in ((signal.SIGKILL, -9), (signal.SIGINT, 130)):
        held = sandbox.quadsim("sweep", study, "-j", "2")
        wait_until((folder / f"held-{held.process.pid}").exists)
        wait_until(lambda: len(rows_of(table)) >= 4)
        held.process.send_signal(number)
        assert held.status == status and "Traceback" not in held.output
        wait_until(lambda: not sandbox.survivors(), "the children to end")
    (folder / "gate").unlink()
    table.write_bytes(table.read_bytes()[:-20])
    resumed = sandbox.quadsim("sweep", study, "-j", "2")
    assert resumed.status == 0 and "resuming after 3 of 24" in resumed.output
    assert table.read_bytes() == (folder / "whole/rows.csv").read_bytes()

    again = sandbox.quadsim("sweep", study, "--row", "22", "--json")
    assert again.summary()["trace_sha256"] == rows[22]["trace_sha256"]
    command = shlex.split(again.output.split("row 22 is: quadsim fly")[1].splitlines()[0])
    alone = sandbox.fly("--direct", *command)
    assert alone.summary()["trace_sha256"] == rows[22]["trace_sha256"]

    page = tab.open_file(folder / "whole/summary.html")
    assert "24 of 24" in page.inner_text(".cards")
    assert page.locator(".plot .main-svg").count() and not tab.errors


def test_a_cluster_that_loses_a_worker_gives_the_same_rows(sandbox, study):
    pytest.importorskip("distributed")
    folder, quiet = sandbox.folder, ("--host", "127.0.0.1", "--no-dashboard")
    quiet += ("--dashboard-address", "127.0.0.1:0")
    local = sandbox.quadsim("sweep", study, "-o", "local", "-j", "1")
    sandbox.python("-m", "dask", "scheduler", *quiet, "--port", "0", "--scheduler-file", "s.json")
    found = folder / "s.json"
    wait_until(lambda: found.exists() and found.read_text().endswith("}"), "the scheduler")
    address = json.loads(found.read_text())["address"]
    # Elsewhere, so that the relative names of the files lead nowhere.
    (folder / "far").mkdir()
    dask = "import os; os.chdir('far'); from dask.__main__ import main; main()"
    options = ("worker", address, *quiet, "--nthreads", "1", "--no-nanny")
    workers = [sandbox.python("-c", dask, *options) for _ in range(2)]
    for worker in workers:
        worker.wait_for_text("Registered to")
    assert local.status == 0, local.output

    (folder / "gate").touch()
    remote = sandbox.quadsim("sweep", study, "-o", "remote", "--scheduler", address)
    held = wait_until(lambda: list(folder.glob("held-*")), "a flight")
    (folder / "study").rename(folder / "gone")
    psutil.Process(int(held[0].name.removeprefix("held-"))).kill()
    (folder / "gate").unlink()
    assert remote.status == 0, remote.output
    assert (folder / "remote/rows.csv").read_bytes() == (folder / "local/rows.csv").read_bytes()


def test_a_flight_that_goes_wrong_is_a_row(sandbox, write):
    write("raises.py", "def step(robot):\n    1 / 0\n")
    write("dies.py", "import os\ndef step(robot):\n    os._exit(7)\n")
    grid = "{mission: [hover, raises.py, dies.py], simulator.initial.charge: [1, 2]}"
    write("bad.yaml", f"{{format: 1, set: {{duration: 1}}, grid: {grid}}}")
    assert sandbox.quadsim("sweep", "bad.yaml", "--json").summary(1)["passed"] == 1
    rows = rows_of(sandbox.folder / "bad-sweep/rows.csv")
    assert rows[1]["outcome"] == "refused" and "out of range" in rows[1]["detail"]
    assert " ./raises.py:2: ZeroDivisionError" in rows[2]["detail"]
    assert rows[4]["outcome"] == "error" and "status 7" in rows[4]["detail"]


FRAGILE = """
import os, signal

def step(robot):
    if os.path.exists(os.environ["TEST_SANDBOX"] + "/broken"):
        %s
"""


def test_rows_whose_process_died_say_why_and_are_flown_again(sandbox, write):
    write("killed.py", FRAGILE % "os.kill(os.getpid(), signal.SIGKILL)")
    write("raises.py", FRAGILE % "raise BaseException('out of licences')")
    grid = "{mission: [hover, killed.py, raises.py]}"
    write("s.yaml", f"{{format: 1, set: {{duration: 0.1}}, grid: {grid}}}")
    broken, table = write("broken", ""), sandbox.folder / "s-sweep/rows.csv"
    first = sandbox.quadsim("sweep", "s.yaml", "-j", 2, "--json")
    assert first.summary(1)["outcomes"] == {"error": 2, "completed": 1}
    _, killed, raised = (row["detail"] for row in rows_of(table))
    assert "signal 9 (Killed" in killed and f"row 1: {killed}" in first.output
    assert raised.endswith("status 1; its last output was: BaseException: out of licences")
    broken.unlink()
    resumed = sandbox.quadsim("sweep", "s.yaml", "-j", 1, "--json")
    assert resumed.summary()["passed"] == 3 and "resuming after 1 of 3" in resumed.output
