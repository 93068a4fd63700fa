"""A full disk or a signal leaves no partial output, names the file, and loses no result."""

import csv
import json
import os
import shutil
import signal
import subprocess
import sys

import pytest
from command import quadsim
from full_disk import files_up_to
from harness import ROOT

from quadsim_ros import fly
from quadsim_ros.specs.presets import presets

BAG = ROOT / "test/interface/stored/bag"
FLY = ("fly", "hover", "--direct", "--duration", 0.2, "--json")
FIT = ("fit", "stand.csv", "--vehicle", "rp1", "-o", "mine.yaml")


@pytest.fixture
def stand(write):
    rows = (f"{10 * w},{1e-6 * w**2},{1.5e-8 * w**2}" for w in range(500, 3000, 250))
    return write("stand.csv", "\n".join(["rpm,thrust (N),torque (N m)", *rows]))


@pytest.mark.parametrize(
    ("command", "room", "file"),
    [
        ((*FLY, "--summary", "s.json"), 100, "s.json"),
        ((*FLY, "--report"), 100, "hover.html"),
        (("report", BAG), 100, "bag.html"),
        (("export", BAG), 100, "bag_export/truth.tum"),
        (("export", BAG, "--topic", "odom"), 100, "bag_export/topics/odom.csv"),
        (FIT, 100, "mine.yaml"),
        (FIT, 10_000, "mine.html"),
    ],
    ids=["summary", "fly --report", "report", "export", "export --topic", "fit", "fit's plot"],
)
def test_a_full_disk_names_the_file_and_leaves_nothing(here, stand, command, room, file):
    with files_up_to(room):
        failed = quadsim(*command)
    assert failed.status == 1 and f" {file}: cannot be written: File too large" in failed.output
    assert list(here.iterdir()) == [stand]
    if command[0] == "fly":
        assert json.loads(failed.stdout)["outcome"] == "completed"
    assert quadsim(*command).status == 0 and (here / file).stat().st_size > room


def test_a_forced_fit_that_fails_keeps_both_old_files(here, stand, write):
    old = [write(name, "old") for name in ("mine.yaml", "mine.html")]
    with files_up_to(10_000):
        assert quadsim(*FIT, "--force").status == 1
    assert [path.read_text() for path in old] == ["old", "old"]


def test_a_fit_does_not_write_through_a_broken_link(here, stand):
    (here / "mine.yaml").symlink_to("elsewhere.yaml")
    assert quadsim(*FIT).status == 2 and not (here / "elsewhere.yaml").exists()


def test_a_fit_refuses_a_base_that_its_file_could_not_name(here, stand):
    base = shutil.copy(presets("vehicle")["rp1"], here / os.fsdecode(b"caf\xe9.yaml"))
    refused = quadsim("fit", stand, "--vehicle", base, "-o", "mine.yaml")
    assert refused.status == 2 and "not UTF-8" in refused.output
    assert not (here / "mine.yaml").exists()


def test_fly_returns_its_result_when_the_summary_cannot_be_written(here):
    with pytest.warns(UserWarning, match="s.json: cannot be written"), files_up_to(100):
        result = fly("hover", duration=0.2, parameters={"simulator.summary": "s.json"})
    assert result.outcome == "completed" and not list(here.iterdir())


def test_a_stack_whose_summary_cannot_be_written_still_tells_it(sandbox, write):
    pytest.importorskip("rclpy")
    write("taker.py", "def step(robot):\n    open('s.json', 'w').close()")
    stack = sandbox.fly("taker.py", "--duration", 0.1, "--summary", "s.json")
    assert stack.summary(1)["outcome"] == "completed" and "died" not in stack.output
    assert "s.json: cannot be written: it exists" in stack.output
    assert '"trace_sha256"' in stack.output.removeprefix(stack.stdout)  # for `ros2 launch`


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_an_export_that_is_stopped_leaves_no_folder(sandbox, number):
    program = (
        "import os, sys, numpy; save = numpy.savetxt\n"
        f"numpy.savetxt = lambda *a, **k: (save(*a, **k), os.kill(os.getpid(), {number:d}))\n"
        "import quadsim_ros.__main__"
    )
    export = sandbox.python("-c", program, "export", BAG, "-o", "out/here")
    assert export.status == (130 if number == signal.SIGINT else -9), export.output
    left = [path.name[0] for path in (sandbox.folder / "out").iterdir()]
    assert left == ([] if number == signal.SIGINT else ["."])


@pytest.mark.parametrize("unbuffered", ["", "1"])
def test_a_full_standard_output_is_named(tmp_path, monkeypatch, unbuffered):
    command = [sys.executable, "-m", "quadsim_ros", "check", presets("world")["empty"]]
    monkeypatch.setenv("PYTHONUNBUFFERED", unbuffered)
    with (tmp_path / "out").open("w") as out, files_up_to(0):
        run = subprocess.run(command, stdout=out, stderr=subprocess.PIPE, cwd=ROOT)
    assert run.stderr == b"quadsim: standard output: cannot be written: File too large\n"
    assert run.returncode == 1


def test_a_sweep_on_a_full_disk_keeps_whole_rows_and_tells_its_totals(here, write):
    write("s.yaml", "{format: 1, set: {duration: 0.1}, samples: 8}")
    command, table = ("sweep", "s.yaml", "-j", 1, "--json"), here / "s-sweep/rows.csv"
    with files_up_to(900):
        failed = quadsim(*command)
    assert failed.status == 1 and "s-sweep/rows.csv: cannot be written" in failed.output
    rows = list(csv.DictReader(table.read_text().splitlines()))
    assert rows and all(len(row["trace_sha256"] or "") == 64 for row in rows)
    with files_up_to(10_000):
        resumed = quadsim(*command)
    assert resumed.summary(1)["passed"] == 8 and "summary.html: cannot be written" in resumed.output
    assert sorted(path.name for path in table.parent.iterdir()) == ["rows.csv", "sweep.json"]
