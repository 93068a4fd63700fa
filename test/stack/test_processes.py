"""How a stack's processes are ended, with plain programs in place of nodes."""

import os
import sys

import pytest
from harness import wait_until

from quadsim_ros.stack import processes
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
