import os
import shlex
import shutil
import subprocess

import pytest
from harness import ROOT


@pytest.fixture
def probe(sandbox):
    from probe import Probe

    node = Probe(sandbox.domain)
    yield node
    node.close()


@pytest.fixture
def simulator(sandbox):
    """Starts the ideal vehicle alone, in lockstep and at full speed, unless told otherwise."""

    def start(**parameters):
        defaults = {"vehicle": "rp1_ideal", "lockstep": True, "real_time_factor": 0}
        return sandbox.node("simulator", autopilot="external", **defaults | parameters)

    return start


@pytest.fixture(scope="session")
def workspace(tmp_path_factory):
    folder = tmp_path_factory.mktemp("workspace")
    leave_out = shutil.ignore_patterns(".*", "build", "install", "log", "*.egg-info")
    shutil.copytree(ROOT, folder / "src" / "quadsim_ros", ignore=leave_out)
    shutil.copytree(ROOT / "examples" / "timer_autopilot", folder / "src" / "timer_autopilot")
    subprocess.run(["colcon", "build"], cwd=folder, check=True, capture_output=True)
    return folder


@pytest.fixture
def ros2(sandbox, workspace):
    paths = sandbox.environment["PYTHONPATH"].split(os.pathsep)
    sandbox.environment["PYTHONPATH"] = os.pathsep.join(p for p in paths if p != str(ROOT))

    def start(line):
        script = f"source {shlex.quote(str(workspace))}/install/setup.bash && exec ros2 {line}"
        return sandbox.start("env", "--default-signal=INT", "bash", "-c", script)

    return start
