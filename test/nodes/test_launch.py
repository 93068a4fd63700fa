"""The real colcon, ros2 launch and ros2 command line. Each test skips where its tool is missing."""

import json
import math
import os
import re
import shutil
import signal

import pytest
from harness import ROOT, wait_until

pytest.importorskip("launch_ros")
pytestmark = pytest.mark.skipif(
    not (shutil.which("ros2") and shutil.which("colcon")), reason="needs ros2 and colcon"
)

from firmware_peers import Ardupilot, Px4  # noqa: E402
from firmware_stand_in import install  # noqa: E402
from rosbags.rosbag2 import Reader  # noqa: E402
from std_msgs.msg import String  # noqa: E402

from quadsim_ros import fly  # noqa: E402
from quadsim_ros.specs.parameters import resolve_settings  # noqa: E402


def answer(program):
    assert program.status == 0, program.output
    return program.stdout


def test_the_full_stack_flies_demo_and_ends_by_itself(ros2, sandbox):
    launch = ros2("launch quadsim_ros full_stack.launch.py speed:=max summary:=s.json record:=bag")
    assert answer(launch).count("process has finished cleanly") == 4
    assert "ERROR" not in launch.output and not sandbox.survivors()
    summary = json.loads((sandbox.folder / "s.json").read_text())
    assert summary["trace_sha256"] == fly().trace_sha256
    with Reader(sandbox.folder / "bag") as bag:
        assert bag.topics["/odom"].msgcount == round(summary["sim_time"] / 0.004) + 1


def test_the_launch_wires_the_estimate_in_under_a_namespace(ros2, sandbox):
    arguments = "estimator:=true namespace:=uav speed:=max duration:=3 summary:=s.json"
    answer(ros2(f"launch quadsim_ros full_stack.launch.py {arguments}"))
    summary = json.loads((sandbox.folder / "s.json").read_text())
    assert summary["trace_sha256"] == fly(duration=3, estimator=True).trace_sha256


def test_the_launch_starts_a_fleet_and_the_deck(ros2, sandbox, write):
    file = write("any_port.yaml", "deck: {port: 0}")
    arguments = f"vehicles:=2 deck:=true params_file:={file} duration:=3 summary:=s.json"
    assert "the deck is at" in answer(ros2(f"launch quadsim_ros full_stack.launch.py {arguments}"))
    summary = json.loads((sandbox.folder / "s.json").read_text())
    assert summary["trace_sha256"] == fly(duration=3, vehicles=2).trace_sha256


INCLUDING = """from launch import LaunchDescription
from launch.actions import GroupAction, IncludeLaunchDescription
from launch_ros.actions import PushRosNamespace, SetParameter
from launch_ros.substitutions import FindPackageShare

def generate_launch_description():
    stack = [FindPackageShare("quadsim_ros"), "/launch/full_stack.launch.py"]
    group = [PushRosNamespace("lab"), SetParameter("use_sim_time", True)]
    return LaunchDescription([GroupAction([*group, IncludeLaunchDescription(stack)])])
"""


@pytest.mark.parametrize(
    ("argument", "topic"), [("namespace:=uav", "/lab/uav/odom"), ("vehicles:=2", "/lab/uav1/odom")]
)
def test_a_launch_file_that_includes_it_may_push_a_namespace(ros2, sandbox, write, argument, topic):
    file = write("mine.launch.py", INCLUDING)
    answer(ros2(f"launch {file} {argument} duration:=0.2 record:=bag"))
    with Reader(sandbox.folder / "bag") as bag:
        assert bag.topics[topic].msgcount == 51


def test_text_stays_text_and_a_mistyped_argument_is_named(ros2, sandbox):
    launch = ros2("launch quadsim_ros full_stack.launch.py duration:=0.2 record:=1e3 vehicel:=x500")
    assert "vehicel:= is ignored; did you mean vehicle:=?" in answer(launch)
    assert (sandbox.folder / "1e3" / "metadata.yaml").exists()


@pytest.mark.parametrize(("autopilot", "firmware"), [("px4", Px4), ("ardupilot", Ardupilot)])
def test_a_firmware_flies_through_its_bridge(ros2, sandbox, write, autopilot, firmware):
    file = write("any_port.yaml", f"{autopilot}: {{port: 0}}")
    arguments = f"autopilot:={autopilot} vehicle:=rp1_ideal speed:=max params_file:={file}"
    launch = ros2(f"launch quadsim_ros full_stack.launch.py {arguments} summary:=s.json")
    launch.wait_for_text("Let --firmware PATH start it")
    peer = firmware(int(re.search(r"127\.0\.0\.1:(\d+)", launch.output)[1]))
    peer.fly((0, 0, -1), math.pi / 2, seconds=1.5)
    os.killpg(launch.process.pid, signal.SIGINT)
    assert answer(launch).count("process has finished cleanly") == 3
    summary = json.loads((sandbox.folder / "s.json").read_text())
    assert summary["final_position"][2] == pytest.approx(1, abs=0.1)


def test_a_firmware_is_started_and_flies_the_mission(ros2, sandbox, write):
    write("hop.yaml", "format: 1\nsteps: [{takeoff: 0.6}, land]\n")
    file = write("own.yaml", f"px4: {{instance: {sandbox.mavlink_instance}}}")
    binary = install(sandbox.folder / "px4", "px4").relative_to(sandbox.folder)
    arguments = f"mission:=hop.yaml autopilot:=px4 firmware:={binary} params_file:={file}"
    launch = ros2(
        f"launch quadsim_ros full_stack.launch.py {arguments} vehicle:=rp1_ideal speed:=max"
    )
    assert "completed after" in answer(launch) and not sandbox.survivors()


def test_the_command_line_tools_work_against_it(ros2, sandbox, write):
    file = write("mine.yaml", "simulator:\n  ros__parameters:\n    seed: 4\n    tick: 1e-2\n")
    launch = ros2(
        f"launch quadsim_ros full_stack.launch.py mission:=hover namespace:=uav seed:=6 "
        f"params_file:={file}"
    )
    launch.wait_for_text("liftoff")

    def ask(verb, arguments):
        """Each command discovers the graph anew, which on a busy machine may outlast its wait."""

        def attempt():
            program = ros2(f"{verb} --no-daemon --spin-time 3 {arguments}")
            is_blind = program.status and re.search("Node not found|published yet", program.output)
            return None if is_blind else program

        return answer(wait_until(attempt, f"ros2 {verb} to find the simulator"))

    assert "uav/base_link" in ask("topic echo --once", "/uav/odom")
    assert "0.01" in ask("param get", "/uav/simulator tick")
    assert "is: 6" in ask("param get", "/uav/simulator seed")
    assert "successful" in ask("param set", "/uav/simulator real_time_factor 2")
    assert "successful" in ask("param set", "/uav/simulator conditions.gust 1")
    dumped = write("dumped.yaml", ask("param dump", "/uav/simulator"))
    saved = resolve_settings(dumped, namespace="uav").simulator
    assert (saved.conditions.gust, saved.seed, saved.tick) == (1, 6, 0.01)
    pause = ros2("service call /uav/sim/pause std_srvs/srv/SetBool '{data: true}'")
    assert "success=True" in answer(pause)
    os.killpg(launch.process.pid, signal.SIGINT)
    assert answer(launch).count("process has finished cleanly") == 3
    assert "Traceback" not in launch.output and not sandbox.survivors()


def test_a_node_that_dies_is_named_and_fails_the_launch(ros2, sandbox):
    launch = ros2("launch quadsim_ros full_stack.launch.py mission:=hover")
    launch.wait_for_text("liftoff")
    launch.node("controller").kill()
    assert launch.status == 1
    assert "node controller died" in launch.output and "Traceback" not in launch.output
    wait_until(lambda: not sandbox.survivors())


def test_a_simulator_that_hangs_is_named_and_fails_the_launch(ros2, sandbox, write):
    file = write("soon.yaml", "simulator: {stall_timeout: 3}")
    launch = ros2(f"launch quadsim_ros full_stack.launch.py mission:=hover params_file:={file}")
    launch.wait_for_text("liftoff")
    launch.node("simulator").suspend()
    assert launch.status == 1 and "node simulator has not run for 8 s, so" in launch.output
    assert not sandbox.survivors()


def test_sigterm_to_the_launch_leaves_no_strays(ros2, sandbox):
    launch = ros2("launch quadsim_ros full_stack.launch.py mission:=hover record:=bag")
    launch.wait_for_text("liftoff")
    launch.process.terminate()
    wait_until(lambda: not sandbox.survivors(), "the nodes to end")
    with Reader(sandbox.folder / "bag") as bag:
        assert bag.topics["/sim/summary"].msgcount == 1


def test_bad_input_is_refused_before_any_node_starts(ros2):
    launch = ros2("launch quadsim_ros full_stack.launch.py vehicle:=rp2")
    assert launch.status != 0
    assert 'did you mean "rp1"' in launch.output
    assert "process started" not in launch.output and "Traceback" not in launch.output


def test_the_simulator_alone_is_flown_by_the_example(ros2, sandbox):
    sandbox.python(ROOT / "examples" / "external_autopilot.py")
    arguments = "lockstep:=true speed:=max duration:=5 summary:=s.json"
    answer(ros2(f"launch quadsim_ros simulator.launch.py {arguments}"))
    summary = json.loads((sandbox.folder / "s.json").read_text())
    assert summary["final_position"] == pytest.approx([0, 0, 1], abs=0.02)


def test_ros2_run_finds_the_command(ros2):
    printed = answer(ros2("run quadsim_ros quadsim fly --direct --json"))
    assert json.loads(printed)["outcome"] == "completed"


def test_without_rosbags_ros2_bag_records_from_the_first_tick(ros2, sandbox):
    if ros2("bag record --help").status:
        pytest.skip("needs ros2 bag")
    sandbox.uninstall("rosbags")
    launch = ros2("launch quadsim_ros full_stack.launch.py duration:=2 record:=bag")
    assert "`ros2 bag record` records instead" in answer(launch)
    with Reader(sandbox.folder / "bag") as bag:
        first = next(bag.messages(bag.topics["/odom"].connections))
        assert first[1] == 4_000_000 and bag.end_time < 3 * 10**9
        assert bag.topics["/odom"].msgcount >= 501 and bag.topics["/tf"].msgcount >= 501
        assert bag.topics["/sim/settings"].msgcount == bag.topics["/sim/summary"].msgcount == 1


def test_ros2_bag_record_takes_the_users_topics_by_name_and_pattern(ros2, sandbox, probe, write):
    pytest.importorskip("ros2bag")
    sandbox.uninstall("rosbags")
    names = ("/site", "/uav/debug/error", "/uav/debug/deep/other")
    publishers = [probe.node.create_publisher(String, name, 1) for name in names]
    file = write("p.yaml", "recorder: {topics: [/site, debug/*], nodes: planner}")
    arguments = f"namespace:=uav duration:=1 record:=bag params_file:={file}"
    launch = ros2(f"launch quadsim_ros full_stack.launch.py {arguments}")
    probe.node.create_timer(0.05, lambda: [each.publish(String()) for each in publishers])
    probe.until(lambda: launch.process.poll() is not None)
    assert "recorder.nodes is ignored: rosbags is not installed" in answer(launch)
    with Reader(sandbox.folder / "bag") as bag:
        assert all(bag.topics[name].msgcount for name in ("/uav/odom", *names[:2]))
        assert names[2] not in bag.topics
