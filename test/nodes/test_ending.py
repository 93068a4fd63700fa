import os
import signal

import psutil
import pytest
from harness import FAILS_AND_STAYS, LONG_TICKS, STAYS, wait_until

pytest.importorskip("rclpy")

from rosbags.rosbag2 import Reader


@pytest.mark.parametrize(
    ("signals", "status"),
    [([signal.SIGINT], 130), ([signal.SIGINT] * 3, 130), ([signal.SIGTERM], 143)],
    ids=["SIGINT", "again and again", "SIGTERM"],
)
def test_a_signal_leaves_a_summary_a_whole_bag_and_no_orphans(sandbox, signals, status):
    stack = sandbox.fly("hover", "--record", "bag", "--speed", "max")
    stack.wait_for_text("liftoff")
    for count, number in enumerate(signals):
        if count:
            stack.wait_for_text("interrupted")  # the first one is being acted on
        os.killpg(stack.process.pid, number)
    summary = stack.summary(status)
    assert summary["outcome"] == "interrupted"
    assert "Traceback" not in stack.output and not sandbox.survivors()
    with Reader(sandbox.folder / "bag") as bag:
        assert bag.topics["/odom"].msgcount == round(summary["sim_time"] / 0.004) + 1
        assert bag.topics["/sim/summary"].msgcount == 1


def test_a_signal_while_the_nodes_start_is_quiet(sandbox):
    stack = sandbox.fly("hover")
    stack.node("mission")
    stack.process.send_signal(signal.SIGINT)
    assert stack.status == 130
    assert "Traceback" not in stack.output and not sandbox.survivors()


@pytest.mark.parametrize("name", ["simulator", "controller", "mission", "recorder"])
def test_the_stack_names_a_node_that_dies(sandbox, name):
    stack = sandbox.fly("hover", *("--record", "bag") * (name in ("simulator", "recorder")))
    stack.wait_for_text("liftoff")
    stack.node(name).kill()
    assert stack.status == 1
    assert f"node {name} died (signal 9)" in stack.output
    assert not sandbox.survivors()


def test_nodes_end_when_their_starter_is_killed(sandbox):
    stack = sandbox.fly("hover", "--record", "bag")
    stack.wait_for_text("liftoff")
    stack.process.kill()
    wait_until(lambda: not sandbox.survivors(), "the nodes to end")
    with Reader(sandbox.folder / "bag") as bag:
        assert bag.topics["/odom"].msgcount > 10


def test_a_second_simulator_refuses_to_start_and_harms_nothing(sandbox):
    first = sandbox.fly("hover", *LONG_TICKS)
    first.wait_for_text("liftoff")
    second = sandbox.fly("demo")
    assert second.status == 2
    assert "ROS_DOMAIN_ID" in second.output and "namespace:=" in second.output
    first.process.send_signal(signal.SIGINT)
    assert first.summary(130)["tracking_max"] < 0.03


LOGGING_MISSION = """
log = open("log.txt", "w")
import atexit; atexit.register(log.write, "the end")

def step(robot):
    robot.fly(armed=True, x=0, y=0, altitude=1)
"""


def test_nodes_are_forked_but_a_python_mission_ends_as_python_does(sandbox, write):
    stack = sandbox.fly(write("mine.py", LOGGING_MISSION), *LONG_TICKS)
    stack.wait_for_text("liftoff")
    assert stack.node("simulator").cmdline() == psutil.Process(stack.process.pid).cmdline()
    stack.process.terminate()
    assert stack.status == 143
    assert (sandbox.folder / "log.txt").read_text() == "the end"


def test_a_starter_with_a_thread_starts_its_nodes_afresh(sandbox):
    thread = (
        "import threading; threading.Thread(target=threading.Event().wait, daemon=True).start()"
    )
    command = f"{thread}; import quadsim_ros.__main__"
    stack = sandbox.python("-c", command, "fly", "--json", "--duration", 0.1)
    assert "quadsim_ros.nodes" in stack.node("simulator").cmdline()
    assert stack.summary()["outcome"] == "completed"


def test_a_failed_node_that_does_not_close_is_ended_by_force_with_its_own_status(sandbox, write):
    stack = sandbox.fly(write("stays.py", FAILS_AND_STAYS))
    assert stack.status == 2 and "fails in its node" in stack.output, stack.output
    assert "node mission did not close in 4 s" in stack.output and not sandbox.survivors()


def test_a_node_started_by_hand_says_that_it_is_ended_by_force(sandbox, write):
    write("stays.py", STAYS)
    sandbox.node("simulator", autopilot="external")
    mission = sandbox.node("mission", mission="stays.py")
    mission.wait_for_text("stepped")
    mission.process.terminate()
    assert mission.status == -signal.SIGALRM and "ended by force" in mission.output


def test_a_stack_flies_where_ros_can_keep_no_log(sandbox, write):
    del sandbox.environment["ROS_LOG_DIR"]
    sandbox.environment["ROS_HOME"] = str(write("a file", ""))
    stack = sandbox.fly("--duration", 0.1)
    assert stack.summary()["outcome"] == "completed"
    assert stack.output.count("ROS keeps no log file") == 1 and "Traceback" not in stack.output
