"""The stack inside a user's launch file, under the real ros2 launch."""

import json
import os
import re
import shutil
import signal
import subprocess

import pytest
from harness import FAILS_AND_STAYS, STAYS, wait_until

pytest.importorskip("launch_ros")
pytestmark = pytest.mark.skipif(
    not (shutil.which("ros2") and shutil.which("colcon")), reason="needs ros2 and colcon"
)

from rosbags.rosbag2 import Reader  # noqa: E402
from rosgraph_msgs.msg import Clock  # noqa: E402

from quadsim_ros import fly  # noqa: E402

HEAD = """from launch import LaunchDescription
from launch.actions import *
from launch.substitutions import LaunchConfiguration
from launch_ros.actions import *
from launch_ros.substitutions import FindPackageShare
from quadsim_ros.actions import Stack

def include(**arguments):
    file = [FindPackageShare("quadsim_ros"), "/launch/full_stack.launch.py"]
    return IncludeLaunchDescription(file, launch_arguments=arguments.items())

MINE = ExecuteProcess(cmd=["sleep", "1000"])

def generate_launch_description():
    return LaunchDescription([%s])
"""
TWO_STACKS = """
    DeclareLaunchArgument("params_file", default_value="mine.yaml"),
    SetParameter("use_sim_time", True), SetParameter("robot_name", "r2"), MINE,
    SetRemap("odom", "truth"),
    *(GroupAction([PushRosNamespace(name), %s(
        estimator="true", speed="max", duration=duration, shutdown="false",
        summary=f"{name}.json", record=f"{name}_bag",
    )]) for name, duration in (("a", "1"), ("b", "3"))),
"""


@pytest.fixture
def launch(ros2, write):
    return lambda actions, more="": ros2(f"launch {write('my.launch.py', HEAD % actions)} {more}")


def summary_in(sandbox, name):
    return json.loads((sandbox.folder / name).read_text())


def only_mine_is_left(sandbox, program):
    def names():
        assert program.process.poll() is None, program.output
        return {each.name() for each in sandbox.survivors() if each.pid != program.process.pid}

    def running():
        """By launch's own count: it can lose an exit that it handles just as SIGINT comes."""
        ended = re.findall(r"process has (?:finished|died)", program.output)
        return program.output.count("process started") - len(ended)

    wait_until(lambda: names() == {"sleep"} and running() == 1, "the stacks to end")


def interrupt(program):
    os.killpg(program.process.pid, signal.SIGINT)
    return program.status


@pytest.mark.parametrize("action", ["Stack", "include"])
def test_two_stacks_fly_on_the_estimate_beside_the_users_own(launch, sandbox, probe, write, action):
    write("mine.yaml", "planner: {ros__parameters: {horizon: 3}}")
    clock = probe.collect(Clock, "/clock")
    program = launch(TWO_STACKS % action)
    files = [sandbox.folder / f"{name}.json" for name in "ab"]
    probe.until(lambda: all(file.exists() for file in files) or program.process.poll() is not None)
    only_mine_is_left(sandbox, program)
    assert interrupt(program) == 0 and "is ignored" not in program.output

    for name, duration in (("a", 1), ("b", 3)):
        on_the_estimate = fly(duration=duration, estimator=True).trace_sha256
        assert summary_in(sandbox, f"{name}.json")["trace_sha256"] == on_the_estimate
        with Reader(sandbox.folder / f"{name}_bag") as bag:
            assert f"/{name}/truth" in bag.topics and f"/{name}/odom" not in bag.topics
    times = [message.clock.sec + message.clock.nanosec / 1e9 for message in clock]
    assert times == sorted(times) and 0.5 < times[-1] <= 1


def test_included_flights_end_the_launch_only_after_the_last(launch, sandbox):
    program = launch("""
        DeclareLaunchArgument("namespace", default_value="uav"), MINE,
        GroupAction([include(namespace="other", duration="0.1", speed="max")]),
        GroupAction([PushRosNamespace(LaunchConfiguration("namespace")),
                     include(duration="2", record="bag", summary="s.json")]),
    """)
    assert program.status == 0 and not sandbox.survivors(), program.output
    assert summary_in(sandbox, "s.json")["outcome"] == "completed"
    with Reader(sandbox.folder / "bag") as bag:
        assert "/uav/odom" in bag.topics


def test_our_defaults_stay_out_of_the_including_file(launch):
    program = launch("""
        include(duration="0.1"), DeclareLaunchArgument("world", default_value="my_world"),
        LogInfo(msg=["it is ", LaunchConfiguration("world")]),
    """)
    assert program.status == 0 and "it is my_world" in program.output


def test_a_failed_flight_spares_the_users_process_and_fails_the_launch(launch, sandbox):
    program = launch("""
        MINE, Stack(simulator_only=True, speed="max", parameters=[{
            "simulator.initial.position": [0, 0, 9.5],
            "simulator": {"wait_for_autopilot": False, "end_on_crash": True},
        }]),
    """)
    program.wait_for_text("the flight ended as crashed")
    only_mine_is_left(sandbox, program)
    assert interrupt(program) == 1 and "Traceback" not in program.output


def test_one_flight_may_follow_another_and_the_launch_ends_when_idle(launch, sandbox):
    (sandbox.folder / "random.py").write_text("raise SystemExit('a file of the user ran')")
    program = launch("""GroupAction([
        PushRosNamespace("uav"), SetRemap("odom", "truth"),
        Stack(duration=0.1, on_exit=Stack(duration=0.2, record="bag")),
    ])""")
    assert program.status == 0, program.output
    with Reader(sandbox.folder / "bag") as bag:
        assert bag.topics["/uav/truth"].msgcount == 51


def test_a_fleet_may_be_a_list_in_python(launch, sandbox):
    program = launch('Stack(vehicles=[{"name": "a"}, {"name": "b"}], duration=0.1, record="bag")')
    assert program.status == 0, program.output
    with Reader(sandbox.folder / "bag") as bag:
        assert {"/a/odom", "/b/odom"} <= bag.topics.keys()


def test_an_error_names_the_arguments_that_may_be_the_including_files(launch):
    program = launch('DeclareLaunchArgument("world", default_value="house.sdf"), include()')
    assert program.status == 1 and "It was included, and got: world." in program.output


@pytest.mark.parametrize(
    ("rule", "alone"),
    [
        (("odometry/filtered", "odom"), False),
        (("odom", "odometry/filtered"), False),
        (("odom", "odometry/filtered"), True),
    ],
)
def test_no_remap_puts_the_truth_in_place_of_the_estimate(launch, rule, alone):
    program = launch(f"Stack(estimator=True, simulator_only={alone}, remappings=[{rule}])")
    assert program.status == 1 and "would not fly on the estimate" in program.output


@pytest.mark.parametrize(
    ("argument", "message"),
    [
        ('misson="hover"', 'did you mean "mission"'),
        ('remappings=[("odom", "my odom")]', "as names"),
    ],
)
def test_a_mistyped_argument_of_the_action_is_refused(launch, argument, message):
    program = launch(f"Stack({argument})")
    assert program.status == 1 and message in program.output and "Traceback" not in program.output


XML = """<launch>
  <arg name="world" default="not_ours"/> <arg name="time" default="0.2"/>
  <quadsim_stack vehicles="2" duration="$(var time)" record="1e3" estimator="true">
    <param name="simulator.tick" value="0.01"/> <remap from="odom" to="truth"/>
  </quadsim_stack>
  <quadsim_stack if="false" vehicle="none_such"/>
</launch>"""
YAML = """launch:
- arg: {name: world, default: not_ours}
- quadsim_stack:
    vehicles: 2
    duration: 0.2
    record: "1e3"
    estimator: true
    param: [{name: simulator.tick, value: 0.01}]
    remap: [{from: odom, to: truth}]
"""


@pytest.mark.parametrize(("name", "text"), [("my.launch.xml", XML), ("my.launch.yaml", YAML)])
def test_xml_and_yaml_start_a_fleet_with_a_parameter_and_a_remap(ros2, sandbox, write, name, text):
    program = ros2(f"launch {write(name, text)}")
    assert program.status == 0, program.output
    with Reader(sandbox.folder / "1e3") as bag:
        assert bag.topics["/uav0/truth"].msgcount == bag.topics["/uav1/truth"].msgcount == 21


def test_the_example_package_passes_its_own_test(sandbox, workspace):
    command = [
        "colcon",
        "test",
        "--packages-select",
        "timer_autopilot",
        "--return-code-on-test-failure",
    ]
    paths = {"PYTHONPATH": os.environ.get("PYTHONPATH", "")}
    run = subprocess.run(
        [*command, "--event-handlers", "console_direct+"],
        cwd=workspace,
        env=sandbox.environment | paths,
        capture_output=True,
        text=True,
    )
    assert run.returncode == 0 and "6 passed" in run.stdout, run.stdout + run.stderr


def test_a_test_takes_hold_of_a_stack_under_launch_testing(ros2, sandbox, workspace):
    pytest.importorskip("launch_testing")
    test = workspace / "src" / "timer_autopilot" / "test" / "launch_hover.py"
    script = f"source {workspace}/install/setup.bash && exec launch_test {test}"
    program = sandbox.start("env", "--default-signal=INT", "bash", "-c", script)
    assert program.status == 0 and "Ran 1 test" in program.output, program.output


def test_no_node_of_a_fleet_imports_from_the_working_folder(launch, sandbox, write):
    write("queue.py", "raise SystemExit('a file of the user ran')")
    path = "AppendEnvironmentVariable('PYTHONPATH', '.')"
    program = launch(f"{path}, Stack(vehicles=2, duration=0.1)")
    assert program.status == 0 and "a file of the user ran" not in program.output, program.output


def test_ctrl_c_while_python_starts_in_the_nodes_is_quiet(launch, sandbox):
    """Each node's interpreter is held in its start-up until the signal has been sent."""
    (slow := sandbox.folder / "slow").mkdir()
    (slow / "sitecustomize.py").write_text(
        "import os\nopen(f'held-{os.getpid()}', 'w').close()\n"
        "while not os.path.exists('sent'): pass"
    )
    program = launch(f"AppendEnvironmentVariable('PYTHONPATH', '{slow}', prepend=True), Stack()")
    wait_until(lambda: len(list(sandbox.folder.glob("held-*"))) == 3, "the nodes")
    os.killpg(program.process.pid, signal.SIGINT)
    (sandbox.folder / "sent").touch()
    assert program.status == 0 and "Traceback" not in program.output, program.output
    assert "liftoff" not in program.output and not sandbox.survivors()


def test_a_node_that_does_not_close_is_said_to_be_ended_by_force(launch, write):
    write("stays.py", STAYS)
    program = launch("Stack(mission='stays.py', duration=0.1)")
    assert program.status == 0 and "node mission did not close" in program.output, program.output


def test_a_failed_node_that_does_not_close_still_fails_the_launch(launch, write):
    write("stays.py", FAILS_AND_STAYS)
    program = launch("Stack(mission='stays.py')")
    assert program.status == 1 and "node mission refused to start" in program.output, program.output
    assert "node mission did not close" in program.output
