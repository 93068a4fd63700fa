"""The package as pip and rosdep see it. test/nodes/test_launch.py builds it with colcon."""

import ast
import importlib.util
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from harness import ROOT

from quadsim_ros import fly
from quadsim_ros.extras import REQUIREMENTS, pip_command

# What each library beyond apt's is imported as, with those that it brings.
OPTIONAL = {"numba", "rosbags", "lz4", "backports", "compression", "plotly", "viser", "trimesh"}
OPTIONAL |= {"websockets", "pymavlink", "pygeomag", "distributed", "mcap", "simulation_interfaces"}
OPTIONAL |= {"pytest", "gymnasium", "pandas", "matplotlib", "collada"}


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def files_in(folder):
    found = (path for path in folder.rglob("*") if "__pycache__" not in path.parts)
    return {path.relative_to(folder) for path in found if path.is_file()}


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    """Where a wheel is installed that was built from the source archive."""
    pytest.importorskip("build.env")
    folder = tmp_path_factory.mktemp("wheel")
    leave_out = shutil.ignore_patterns(".*", "build", "dist", "install", "log", "*.egg-info")
    source = shutil.copytree(ROOT, folder / "source", ignore=leave_out)
    run(sys.executable, "-m", "build", "--no-isolation", "--outdir", folder, source, cwd=folder)
    shutil.rmtree(source)
    pip = (sys.executable, "-m", "pip", "install", "--no-index", "--no-deps", "--no-compile")
    run(*pip, "--ignore-installed", "--prefix", folder / "prefix", next(folder.glob("*.whl")))
    return folder / "prefix"


def test_the_wheel_holds_every_file_and_one_program(prefix):
    assert files_in(next(prefix.glob("lib/*/*/quadsim_ros"))) == files_in(ROOT / "quadsim_ros")
    for folder in ("config", "launch", "examples"):
        assert files_in(prefix / "share/quadsim_ros" / folder) == files_in(ROOT / folder)
    assert [program.name for program in (prefix / "bin").iterdir()] == ["quadsim"]


def test_the_wheel_flies_and_reports_outside_the_checkout(prefix, sandbox):
    packages = str(next(prefix.glob("lib/*/*-packages")))
    paths = sandbox.environment["PYTHONPATH"].replace(str(ROOT), packages)
    sandbox.environment["PYTHONPATH"] = paths
    where = sandbox.python("-c", "from quadsim_ros.specs.presets import *; print(config_folder())")
    assert where.status == 0 and where.stdout.startswith(str(prefix))
    how = ("--record", "bag") if importlib.util.find_spec("rclpy") else ("--direct",)
    options = ("--duration", 1, "--speed", "max", "--report", "--json")
    summary = sandbox.start(prefix / "bin/quadsim", "fly", *how, *options).summary()
    assert summary["trace_sha256"] == fly(duration=1).trace_sha256
    assert list(sandbox.folder.glob("*.html"))


def test_a_first_flight_needs_no_extra(sandbox):
    """Only a first one imports every module that has compiled code, to name their cache."""
    sandbox.uninstall(*OPTIONAL - {"numba"}, "rclpy")
    program = "from quadsim_ros.kernel import cache; print(len(set(cache._fingerprints())))"
    first = sandbox.python("-c", program)
    assert first.status == 0 and int(first.stdout) > 20, first.output


def test_package_xml_lists_all_that_is_imported_and_not_optional():
    imported = set()
    for source in (ROOT / "quadsim_ros").rglob("*.py"):
        for node in ast.walk(ast.parse(source.read_bytes())):
            if isinstance(node, ast.Import | ast.ImportFrom):
                names = [getattr(node, "module", alias.name) for alias in node.names]
                imported |= {name.partition(".")[0] for name in names}
    keys = ElementTree.parse(ROOT / "package.xml").iter("exec_depend")
    listed = {key.text.replace("python3-pil", "PIL").removeprefix("python3-") for key in keys}
    assert "rclpy" in imported
    imported.remove("llvmlite")  # it comes with Numba, and is imported only beside it
    assert imported - listed - OPTIONAL - sys.stdlib_module_names == {"quadsim_ros"}


def test_an_install_hint_runs_in_a_shell_and_keeps_the_numpy_of_a_sourced_ros(monkeypatch):
    monkeypatch.setenv("AMENT_PREFIX_PATH", "/opt/ros/jazzy")
    printed = run(f"{pip_command('bags')} --no-index --dry-run", shell=True)
    assert "satisfied: rosbags<" in printed and "satisfied: numpy==" in printed


def test_the_docs_ask_pip_for_the_versions_that_setup_py_does():
    pages = (ROOT / "README.md").read_text() + (ROOT / "docs/install.md").read_text()
    wanted = {requirement for group in REQUIREMENTS.values() for requirement in group}
    assert {quoted for _, quoted in re.findall(r"(['\"])(\w+[<>].+?)\1", pages)} == wanted


def test_the_readmes_pip_line_keeps_whichever_numpy_is_there():
    (line,) = re.findall(r"^\S+ pip install (?:.*\\\n)*.*", (ROOT / "README.md").read_text(), re.M)
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    words = run(line.replace("pip install", "echo"), shell=True, env=os.environ | {"PATH": path})
    assert f"numpy=={np.__version__}" in words.split() and not re.search(r"numpy==\d", line)


def claim_numba_version(sandbox, write, version):
    (sandbox.folder / f"other/numba-{version}.dist-info").mkdir(parents=True)
    write(f"other/numba-{version}.dist-info/METADATA", f"Name: numba\nVersion: {version}\n")
    path = [str(sandbox.folder / "other"), sandbox.environment.get("PYTHONPATH", "")]
    sandbox.environment["PYTHONPATH"] = os.pathsep.join(filter(None, path))


@pytest.mark.parametrize(("version", "fault"), [("0.55.1", "old"), ("0.69.0rc1", "new")])
def test_a_numba_outside_the_range_is_passed_over_with_a_hint(sandbox, write, version, fault):
    """Ubuntu 22.04's ends in a traceback if it is given the kernels."""
    claim_numba_version(sandbox, write, version)
    command = sandbox.fly("--direct", "--duration", 0.02)
    assert command.summary()["outcome"] == "completed"
    (line,) = [line for line in command.output.splitlines() if "Numba" in line]
    assert f"Numba {version} is too {fault}" in line and "runs interpreted" in line
    assert "pip install" in line and REQUIREMENTS["numba"][0] in line


@pytest.mark.parametrize(("version", "used"), [("1.0.0", "1.0.0"), ("0.55.1", "None")])
def test_only_a_newer_numba_can_be_tried_anyway(sandbox, write, version, used):
    claim_numba_version(sandbox, write, version)
    sandbox.environment["QUADSIM_TRY_NEWER_NUMBA"] = "1"
    ask = "from quadsim_ros.kernel import numba_version; print(numba_version())"
    run = sandbox.python("-c", ask)
    assert run.status == 0 and run.stdout.strip() == used, run.output
