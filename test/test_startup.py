"""The first instant of our programs: what they import, and Ctrl-C."""

import os
import shutil
import sys

import pytest
from harness import ROOT

from quadsim_ros import startup

TRAP = "open(__file__ + '.ran', 'w').close()\n"
# Python has not loaded these by the time that our code starts, and our programs need them.
TRAPS = ("queue", "random", "typing", "signal", "argparse", "json", "numpy", "yaml")
# As pip writes them.
SCRIPTS = {
    "quadsim": "import sys\nfrom quadsim_ros.cli.main import main\nsys.exit(main())",
    "controller": "import sys\nfrom quadsim_ros.nodes.main import controller as c\nsys.exit(c())",
}
# Sends SIGINT as our code first imports a module that is not ours.
INTERRUPTER = """
import os, sys

class Interrupter:
    def find_spec(self, name, path, target=None):
        if "quadsim_ros" in sys.modules and not name.startswith("quadsim_ros"):
            sys.meta_path.remove(self)
            os.kill(os.getpid(), 2)

import _signal
_signal.signal(2, _signal.default_int_handler)  # even if the tests run in the background
sys.meta_path.insert(0, Interrupter())
"""


@pytest.fixture
def scripts(sandbox):
    (folder := sandbox.folder / "bin").mkdir()
    for name, text in SCRIPTS.items():
        (folder / name).write_text(text)
    return folder


@pytest.fixture
def traps_run(sandbox):
    for name in TRAPS:
        (sandbox.folder / f"{name}.py").write_text(TRAP)
    return lambda: sorted(path.name for path in sandbox.folder.glob("*.ran"))


@pytest.mark.parametrize("entry", ["", "."])
def test_a_sweep_imports_nothing_from_the_working_folder(sandbox, scripts, traps_run, write, entry):
    """Its mission does, from beside it."""
    write("heights.py", "CRUISE = 1")
    write("up.py", "import heights\ndef step(r): r.fly(armed=True, altitude=heights.CRUISE)")
    write("s.yaml", "{format: 1, set: {duration: 0.1, mission: up.py}}")
    sandbox.environment["PYTHONPATH"] += os.pathsep + entry
    start = ("-m", "quadsim_ros") if entry else (scripts / "quadsim",)
    sweep = sandbox.python(*start, "sweep", "s.yaml", "-j", 1, "--json")
    assert (sweep.status, traps_run()) == (0, []), sweep.output


@pytest.mark.parametrize("vehicles", [1, 2])
def test_nodes_import_nothing_from_the_working_folder(sandbox, traps_run, write, vehicles):
    """The node of a Python mission is never forked."""
    pytest.importorskip("rclpy")
    write("heights.py", "CRUISE = 1")
    write("up.py", "import heights\ndef step(r): r.fly(armed=True, altitude=heights.CRUISE)")
    sandbox.environment["PYTHONPATH"] += os.pathsep
    flight = sandbox.fly("up.py", "--duration", 0.1, "--vehicles", vehicles)
    assert (flight.status, traps_run()) == (0, []), flight.output


def test_a_worker_gets_the_parents_package_but_not_its_working_folder(sandbox, traps_run):
    """The package lies in the working folder, as in a checkout that was never installed."""
    (package := sandbox.folder / "quadsim_ros").mkdir()
    for source in (ROOT / "quadsim_ros").glob("*.py"):
        shutil.copy(source, package)
    (package / "job.py").write_text("import queue, random; print(__file__)")
    program = (
        "import sys; here = sys.path.pop(0)\n"
        "import numpy, hashlib, importlib.metadata, subprocess\n"
        "sys.path.insert(0, here); from quadsim_ros.kernel.worker import start_worker\n"
        "sys.exit(start_worker('quadsim_ros.job').wait())"
    )
    parent = sandbox.python("-c", program)
    assert (parent.status, traps_run()) == (0, []), parent.output
    assert parent.stdout.strip() == str(package / "job.py")


def test_only_the_working_folder_leaves_the_path_and_not_if_named_in_full(here, monkeypatch):
    (here / "link").symlink_to(here)
    monkeypatch.setenv("PYTHONPATH", os.pathsep.join(["", ".", "link", "lib", "/opt"]))
    assert startup.python_path() == {"PYTHONPATH": f"{here / 'lib'}{os.pathsep}/opt"}
    monkeypatch.setenv("PYTHONPATH", str(here))
    assert startup.python_path() == {"PYTHONPATH": str(here)}


def test_a_project_that_is_installed_from_the_working_folder_stays_importable(here, monkeypatch):
    library = os.path.dirname(os.__file__)  # noqa: PTH120
    monkeypatch.setattr(sys, "path", [str(here), library, str(here)])
    startup.drop_working_folder()
    assert sys.path == [library, str(here)]


@pytest.mark.parametrize(
    ("command", "status"),
    [
        (("bin/quadsim", "verify"), 130),
        (("-m", "quadsim_ros", "verify"), 130),
        (("bin/controller",), 0),
        (("-m", "quadsim_ros.nodes", "controller"), 0),
    ],
)
def test_ctrl_c_in_the_first_instant_is_quiet(sandbox, scripts, command, status):
    (scripts / "sitecustomize.py").write_text(INTERRUPTER)
    sandbox.environment["PYTHONPATH"] += f"{os.pathsep}{scripts}"
    program = sandbox.python(*command)
    assert (program.status, program.output) == (status, "")
