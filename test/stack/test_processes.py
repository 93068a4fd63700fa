"""How a stack's processes are ended, with plain programs in place of nodes."""

import os
import sys
from dataclasses import replace

import pytest
from harness import wait_until

from quadsim_ros.simulation.setup.request import Request
from quadsim_ros.specs.parameters import argument_layers
from quadsim_ros.stack import processes
from quadsim_ros.stack.fleet_wiring import wire_request
from quadsim_ros.stack.status_folder import StatusFolder
from quadsim_ros.stack.watchdog import Watchdog
from quadsim_ros.stack.wiring import Member, Stack


@pytest.fixture
def shown_for(tmp_path):
    """What is shown for a stack whose programs each run this line, and are then stopped."""

    def run(line, names=("simulator",)):
        code = f"import os, signal, time\n{line}\nprint('ready', flush=True)\ntime.sleep(600)"
        command, shown = (sys.executable, "-c", code), []
        members = [
            Member(name, command=command, essential=name != "deck", is_all_ours=False)
            for name in names
        ]
        folder = StatusFolder(tmp_path, os.getpid())
        stack = processes.Processes(folder, Watchdog(tmp_path, 0), shown.append)
        stack.start(Stack("", members, []))
        wait_until(lambda: shown.count("ready") == len(names), pause=lambda: stack.relay_output(1))
        stack.stop()
        return [text for text in shown if text != "ready"]

    return run


def test_every_node_that_is_killed_is_named(shown_for, monkeypatch):
    monkeypatch.setattr(processes, "_PATIENCE", 0.05)
    names = ["simulator", "recorder", "deck"]
    shown = shown_for("signal.signal(signal.SIGTERM, signal.SIG_IGN)", names)
    assert [text.split()[2] for text in shown if "ended by force" in text] == names


def test_a_node_that_its_own_alarm_ends_is_named(shown_for):
    (text,) = shown_for("signal.signal(signal.SIGTERM, lambda *_: os.kill(0, signal.SIGALRM))")
    assert "node simulator did not close" in text and "ended by force" in text


def test_a_node_that_stops_when_asked_is_not_mentioned_and_a_stray_byte_is_spelt_out(shown_for):
    assert shown_for(r"os.write(1, b'caf\xe9\n')") == [r"caf\xe9"]


@pytest.mark.parametrize("name", ["simulator", "controller", "mission", "recorder"])
def test_the_verdict_names_a_node_that_dies(tmp_path, name):
    wired = wire_request(Request(layers=argument_layers({"record": "a new bag"}, "{}")))
    scripts = {name: "kill -9 $$"}
    members = [
        replace(each, command=("sh", "-c", scripts.get(each.name, "exec sleep 600")))
        for each in wired.members
    ]
    stack = processes.Processes(StatusFolder(tmp_path, os.getpid()), Watchdog(tmp_path, 0), print)
    stack.start(Stack("", [replace(each, is_all_ours=False) for each in members], []))
    verdict = wait_until(stack.verdict)
    assert not stack.stop() and verdict == (1, f"node {name} died (signal 9), so the stack stops")


FORKED = """
import os, signal, sys, time
print(open("/proc/self/comm").read(), os.getsid(0) == os.getpid())
print(sys.argv[1:], repr(sys.stdin.read()))
signal.signal(signal.SIGTERM, signal.SIG_IGN)
print("ready", file=sys.stderr)
time.sleep(600)
"""
STARTER = """
import atexit, os, pathlib
from quadsim_ros.stack import processes as p
from quadsim_ros.stack.wiring import Member, Stack

atexit.register(print, "clean-up")
p._PATIENCE, here, shown = 0.05, pathlib.Path(), []
stack = p.Processes(p.StatusFolder(here, os.getpid()), p.Watchdog(here, 0), shown.append)
stack.start(Stack("", [Member("copy", command=("python", "startup", "forked", "word"))], []))
while "ready" not in shown and not stack.verdict():
    stack.relay_output(1)
print(*shown)
"""


@pytest.fixture
def starter(sandbox, write):
    """Forks a module with this source, and exits without stopping it."""

    def run(source):
        write("forked.py", source)
        sandbox.environment["OPENBLAS_NUM_THREADS"] = "1"
        program = sandbox.python("-c", STARTER)
        assert program.status == 0, program.output
        return program.stdout.split()

    return run


def test_a_fork_has_its_own_name_session_and_streams_and_cannot_hang_the_exit(sandbox, starter):
    assert starter(FORKED) == ["copy", "True", "['word']", "''", "ready", "clean-up"]
    assert not sandbox.survivors()


def test_a_fork_that_ends_does_not_run_its_starters_clean_up(starter):
    assert starter("pass") == ["clean-up"]
