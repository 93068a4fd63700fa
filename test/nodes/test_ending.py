import os
import signal

import psutil
import pytest
from harness import FAILS_AND_STAYS, LONG_TICK, LONG_TICKS, STAYS, wait_until

pytest.importorskip("rclpy")

from rosbags.rosbag2 import Reader

LOGGING_MISSION = """
log = open("log.txt", "w")
import atexit; atexit.register(log.write, "the end")

def step(robot):
    robot.fly(armed=True, x=0, y=0, altitude=1)
"""


def interrupted_summary(sandbox, stack, status, tick):
    """Checks that the stack has left a whole bag, and no orphans."""
    summary = stack.summary(status)
    assert summary["outcome"] == "interrupted"
    assert "Traceback" not in stack.output and not sandbox.survivors()
    with Reader(sandbox.folder / "bag") as bag:
        assert bag.topics["/odom"].msgcount == round(summary["sim_time"] / tick) + 1
        assert bag.topics["/sim/summary"].msgcount == 1
    return summary


def test_sigterm_ends_the_forked_nodes_in_order_and_a_python_mission_as_python_does(sandbox, write):
    stack = sandbox.fly(write("mine.py", LOGGING_MISSION), "--record", "bag", "--speed", "max")
    stack.wait_for_text("liftoff")
    assert stack.node("simulator").cmdline() == psutil.Process(stack.process.pid).cmdline()
    os.killpg(stack.process.pid, signal.SIGTERM)
    interrupted_summary(sandbox, stack, 143, 0.004)
    assert (sandbox.folder / "log.txt").read_text() == "the end"


def test_neither_a_second_simulator_nor_sigint_again_and_again_harms_a_flight(sandbox):
    first = sandbox.fly("hover", "--record", "bag", *LONG_TICKS)
    first.wait_for_text("liftoff")
    second = sandbox.fly("demo")
    assert second.status == 2
    assert "ROS_DOMAIN_ID" in second.output and "namespace:=" in second.output
    for _ in range(3):
        os.killpg(first.process.pid, signal.SIGINT)
        first.wait_for_text("interrupted")  # the first one is being acted on
    assert interrupted_summary(sandbox, first, 130, LONG_TICK)["tracking_max"] < 0.03


def test_a_signal_while_the_nodes_start_is_quiet(sandbox):
    stack = sandbox.fly("hover")
    stack.node("mission")
    stack.process.send_signal(signal.SIGINT)
    assert stack.status == 130
    assert "Traceback" not in stack.output and not sandbox.survivors()


@pytest.mark.parametrize("name", ["simulator", "controller"])
def test_the_stack_names_a_node_that_dies(sandbox, name):
    stack = sandbox.fly("hover", *("--record", "bag") * (name == "simulator"))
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


def test_a_stack_flies_from_a_starter_with_a_thread_and_where_ros_can_keep_no_log(sandbox, write):
    del sandbox.environment["ROS_LOG_DIR"]
    sandbox.environment["ROS_HOME"] = str(write("a file", ""))
    thread = (
        "import threading; threading.Thread(target=threading.Event().wait, daemon=True).start()"
    )
    command = f"{thread}; import quadsim_ros.__main__"
    stack = sandbox.python("-c", command, "fly", "--json", "--duration", 0.1)
    assert "quadsim_ros.nodes" in stack.node("simulator").cmdline()
    assert stack.summary()["outcome"] == "completed"
    assert stack.output.count("ROS keeps no log file") == 1 and "Traceback" not in stack.output


def test_a_node_that_does_not_close_is_ended_by_force_in_a_stack_and_alone(sandbox, write):
    stack = sandbox.fly(write("fails.py", FAILS_AND_STAYS), "--namespace", "other")
    write("stays.py", STAYS)
    simulator = sandbox.node("simulator", autopilot="external", publish_clock=False)
    alone = sandbox.node("mission", mission="stays.py")
    alone.wait_for_text("stepped")
    for program in (alone, simulator):
        program.process.terminate()
    assert alone.status == -signal.SIGALRM and "ended by force" in alone.output
    assert stack.status == 2 and "fails in its node" in stack.output, stack.output
    assert "node mission did not close in 4 s" in stack.output
    assert simulator.status == 0 and not sandbox.survivors()
