"""Runs a stack as child processes, and ends them in order."""

import atexit
import contextlib
import gc
import multiprocessing
import os
import runpy
import selectors
import signal
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path

import yaml

from quadsim_ros.formats.new_file import naming
from quadsim_ros.stack.signals import EXIT_FAILED, STOP_SIGNALS
from quadsim_ros.stack.status_folder import ENDED_BY_ALARM, SLOW_TO_CLOSE, StatusFolder
from quadsim_ros.stack.watchdog import Watchdog
from quadsim_ros.stack.wiring import Member, Stack
from quadsim_ros.startup import python_command

_PATIENCE = 10.0  # s for a process to end after SIGTERM, before SIGKILL


def _write_parameters(member: Member, folder: Path) -> Path:
    parameters = folder / f"{member.name}.yaml"
    # ROS's parser reads a bare `1e3` or `on` as it likes, so all text is quoted.
    lines = ["/**:", "  ros__parameters:"]
    for name, value in member.parameters.items():
        style = '"' if isinstance(value[0] if isinstance(value, list) else value, str) else None
        written = yaml.safe_dump(
            [value], default_style=style, default_flow_style=True, allow_unicode=True, width=2**30
        )
        lines.append(f"    {name}: {written.strip()[1:-1]}")
    with naming(parameters):
        parameters.write_text("\n".join(lines) + "\n", encoding="utf-8")
    return parameters


def command_for(
    member: Member, namespace: str, folder: Path, program: str | None = None
) -> list[str]:
    """A member's command line. A node's parameters are written to a file in `folder`.

    `program` is the node's installed executable, to run in place of its module.
    """
    if member.command:
        return list(member.command)
    parameters = _write_parameters(member, folder)
    ros_arguments = ["--ros-args", "-r", f"__ns:=/{namespace}", "--params-file", str(parameters)]
    for topic, instead in member.remappings.items():
        ros_arguments += ["-r", f"{topic}:={instead}"]
    if program:
        return [program, *ros_arguments]
    return python_command("quadsim_ros.nodes", member.name, *ros_arguments)


def can_fork() -> bool:
    """Only on Linux, and with one thread: another's locks would stay held in the copy."""
    if sys.platform != "linux" or None in (sys.stdin, sys.stdout, sys.stderr):
        return False  # a pipe would take the number of a closed stream
    try:
        return len(list(Path("/proc/self/task").iterdir())) == 1
    except OSError:
        return False


class _Fork:
    """Like a Popen of a `python_command`, but a copy of this process, which spares it imports."""

    def __init__(self, name: str, command: list[str], environment: dict[str, str]) -> None:
        reading, writing = os.pipe()

        def run() -> None:
            os.close(reading)
            _detach(name, writing, environment)
            signal.pthread_sigmask(signal.SIG_SETMASK, mask)
            sys.argv = command[2:]
            runpy.run_module(command[2], run_name="__main__")

        signal.signal(signal.SIGCHLD, signal.SIG_DFL)  # if it were ignored, no status would be kept
        # Or the copy would take a signal with our handlers, and lose it.
        mask = signal.pthread_sigmask(signal.SIG_BLOCK, STOP_SIGNALS)
        gc.freeze()  # or a collection in the copy would make every page its own
        self._process = multiprocessing.get_context("fork").Process(target=run, name=name)
        self._process.start()
        signal.pthread_sigmask(signal.SIG_SETMASK, mask)
        os.close(writing)
        self.pid, self.stdout = self._process.pid or 0, os.fdopen(reading, "rb")
        atexit.register(self._end)

    def poll(self) -> int | None:
        return self._process.exitcode

    def wait(self) -> int:
        self._process.join()
        return self.poll() or 0

    def send_signal(self, number: int) -> None:
        if self.poll() is None:
            os.kill(self.pid, number)

    def _end(self) -> None:
        """At exit multiprocessing waits without limit for a child that an error left running."""
        self._process.terminate()
        self._process.join(_PATIENCE)
        self._process.kill()


def _detach(name: str, output: int, environment: dict[str, str]) -> None:
    os.setsid()
    os.environ.update(environment)
    for stream, source in enumerate((sys.stdin.fileno(), output, output)):
        os.dup2(source, stream)  # multiprocessing has opened the null device as sys.stdin
    os.close(output)
    sys.stdout = sys.stderr = os.fdopen(2, "w", buffering=1, errors="backslashreplace")
    for number in STOP_SIGNALS:
        if signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, signal.SIG_DFL)
    with contextlib.suppress(OSError):  # the name that `top` and `pgrep` go by
        Path("/proc/self/comm").write_text(name)


_Child = subprocess.Popen[bytes] | _Fork


def _start(member: Member, command: list[str], environment: dict[str, str]) -> _Child:
    """A session of its own keeps Ctrl-C from it, so that the simulator can be ended first."""
    if member.is_all_ours and can_fork():
        return _Fork(member.name, command, environment)
    return subprocess.Popen(
        command,
        env=environment,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        start_new_session=True,
    )


class Processes:
    """A stack's children. `show` gets each line that they write, and what is said of them."""

    def __init__(
        self, status_folder: StatusFolder, watchdog: Watchdog, show: Callable[[str], None]
    ) -> None:
        self._status_folder, self._watchdog, self._show = status_folder, watchdog, show
        self._children: dict[str, _Child] = {}
        self._essential: list[str] = []
        self._outputs = selectors.DefaultSelector()

    def start(self, stack: Stack) -> None:
        """Start every member, without waiting for any."""
        defaults = {"RCUTILS_CONSOLE_OUTPUT_FORMAT": "[{name}] {message}"}
        self._essential = [member.name for member in stack.members if member.essential]
        for member in stack.members:
            watched = self._watchdog.watch(member.name) if member.is_watched else {}
            child = self._children[member.name] = _start(
                member,
                command_for(member, stack.namespace, self._status_folder.folder),
                defaults | dict(os.environ) | self._status_folder.environment | watched,
            )
            assert child.stdout is not None
            self._outputs.register(child.stdout, selectors.EVENT_READ, bytearray())

    def verdict(self) -> tuple[int, str] | None:
        """The stack's exit status and what went wrong, once it is time to stop."""
        folder = self._status_folder
        for name, child in self._children.items():
            if (status := child.poll()) is not None and name in self._essential:
                return folder.verdict(name, folder.status_of(child.pid, status))
        for warning in self._watchdog.look():
            self._show(f"quadsim: {warning}")
        return (EXIT_FAILED, self._watchdog.problem) if self._watchdog.problem else None

    def relay_output(self, timeout: float) -> bool:
        """Show what the children wrote. False if there was nothing."""
        ready = self._outputs.select(timeout)
        for key, _ in ready:
            chunk = os.read(key.fd, 65536)
            *lines, rest = (key.data + chunk).split(b"\n")
            key.data[:] = rest
            if not chunk:
                self._outputs.unregister(key.fileobj)
                lines += [rest] if rest else []
            for line in lines:
                self._show(line.decode(errors="backslashreplace"))
        return bool(ready)

    def stop(self) -> list[str]:
        """End the simulator, so that the recorder gets its summary, then the rest.

        It shows which were ended by force, and returns a message for each of the rest that is
        essential and did not end cleanly.
        """
        children = list(self._children.items())
        running = [(name, child) for name, child in children[1:] if child.poll() is None]
        for group in (children[:1], running):
            self._end(dict(group))
        while self.relay_output(0):
            pass
        for name, child in children:
            if child.poll() == ENDED_BY_ALARM:
                self._show(f"quadsim: node {name} {SLOW_TO_CLOSE}")
            assert child.stdout is not None
            child.stdout.close()
        problems = []
        for name, child in running:
            status = self._status_folder.status_of(child.pid, child.wait())
            if name in self._essential and status not in (0, -signal.SIGTERM):
                problems.append(f"node {name} did not end cleanly (status {status})")
        return problems

    def _end(self, children: dict[str, _Child]) -> None:
        for child in children.values():
            child.send_signal(signal.SIGTERM)  # unlike SIGINT, it is quiet even while Python starts
            child.send_signal(signal.SIGCONT)
        deadline = time.monotonic() + _PATIENCE
        while any(c.poll() is None for c in children.values()) and time.monotonic() < deadline:
            self.relay_output(0.01)
        for name, child in children.items():
            if child.poll() is None:
                with contextlib.suppress(ProcessLookupError):
                    os.killpg(child.pid, signal.SIGKILL)
                child.wait()
                self._show(
                    f"quadsim: node {name} did not stop in {_PATIENCE:g} s, so it was ended by "
                    "force; what it was writing may be incomplete"
                )
