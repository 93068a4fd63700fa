"""The package as colcon installed it, started by the `ros2` command of the distribution at hand."""

import json
import os
from pathlib import Path

import pytest
import yaml
from harness import ROOT

from quadsim_ros import fly

PREFIXES = os.environ.get("AMENT_PREFIX_PATH", "").split(os.pathsep)
pytestmark = pytest.mark.skipif(
    not any(Path(prefix, "share/quadsim_ros").is_dir() for prefix in PREFIXES if prefix),
    reason="needs the package built with colcon, and its workspace sourced",
)

FULL_STACK = ("launch", "quadsim_ros", "full_stack.launch.py")


@pytest.fixture
def ros2(sandbox):
    """Runs the installed code, and not the clone's, to its end."""
    paths = sandbox.environment["PYTHONPATH"].split(os.pathsep)
    sandbox.environment["PYTHONPATH"] = os.pathsep.join(p for p in paths if p != str(ROOT))

    def run(*arguments):
        program = sandbox.start("env", "--default-signal=INT", "ros2", *arguments)
        assert program.status == 0, program.output
        return program.stdout

    return run


def trace_in(path):
    return json.loads(path.read_text())["trace_sha256"]


def test_ros2_run_finds_the_command(ros2):
    printed = ros2("run", "quadsim_ros", "quadsim", "fly", "--direct", "--json", "--duration", 0.2)
    assert json.loads(printed)["outcome"] == "completed"


@pytest.mark.parametrize("estimator", [False, True])
def test_the_launched_stack_flies_the_direct_flight_and_ends(ros2, sandbox, estimator):
    ros2(*FULL_STACK, "duration:=1", f"estimator:={estimator}", "summary:=s.json")
    assert trace_in(sandbox.folder / "s.json") == fly(duration=1, estimator=estimator).trace_sha256
    assert not sandbox.survivors()


def test_a_flight_is_recorded(ros2, sandbox):
    """By our recorder or, with only rosdep's dependencies, by `ros2 bag record`."""
    ros2(*FULL_STACK, "duration:=1", "record:=bag")
    metadata = yaml.safe_load((sandbox.folder / "bag/metadata.yaml").read_text())
    topics = metadata["rosbag2_bagfile_information"]["topics_with_message_count"]
    counts = {topic["topic_metadata"]["name"]: topic["message_count"] for topic in topics}
    assert counts["/odom"] > 1 / 0.004 and counts["/sim/summary"] == 1
