"""Starts a module in a copy of this process, which spares it seconds of imports."""

import contextlib
import gc
import os
import runpy
import signal
import sys
import traceback
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NoReturn

from quadsim_ros.stack.signals import EXIT_FAILED, STOP_SIGNALS


def can_fork() -> bool:
    """Only on Linux, and with one thread: another's locks would stay held in the copy."""
    if sys.platform != "linux" or None in (sys.stdin, sys.stdout, sys.stderr):
        return False  # a pipe would take the number of a closed stream
    try:
        return len(list(Path("/proc/self/task").iterdir())) == 1
    except OSError:
        return False


class Fork:
    """Like a Popen of a `python_command` in a session of its own, with one pipe of output.

    It ends without Python's clean-up, which would undo the work of this process too.
    """

    def __init__(self, name: str, command: Sequence[str], environment: Mapping[str, str]) -> None:
        self.returncode: int | None = None
        reading, writing = os.pipe()
        signal.signal(signal.SIGCHLD, signal.SIG_DFL)  # if it were ignored, no status would be kept
        # Or the copy would take a signal with our handlers, and lose it.
        mask = signal.pthread_sigmask(signal.SIG_BLOCK, STOP_SIGNALS)
        gc.freeze()  # or a collection in the copy would make every page its own
        self.pid = os.fork()
        if self.pid == 0:
            status = EXIT_FAILED
            try:
                os.close(reading)
                _detach(name, writing, environment)
                signal.pthread_sigmask(signal.SIG_SETMASK, mask)
                status = _run_module(command[2:])
            finally:
                _end(status)
        signal.pthread_sigmask(signal.SIG_SETMASK, mask)
        os.close(writing)
        self.stdout = os.fdopen(reading, "rb")

    def poll(self) -> int | None:
        return self._reap(os.WNOHANG)

    def wait(self) -> int:
        status = self._reap(0)
        assert status is not None
        return status

    def send_signal(self, number: int) -> None:
        if self.poll() is None:
            os.kill(self.pid, number)

    def _reap(self, options: int) -> int | None:
        if self.returncode is None:
            pid, status = os.waitpid(self.pid, options)
            self.returncode = os.waitstatus_to_exitcode(status) if pid else None
        return self.returncode


def _detach(name: str, output: int, environment: Mapping[str, str]) -> None:
    os.setsid()
    os.environ.update(environment)
    nothing = os.open(os.devnull, os.O_RDONLY)
    for stream, source in enumerate((nothing, output, output)):
        os.dup2(source, stream)
    os.close(nothing)
    os.close(output)
    sys.stdout = sys.stderr = os.fdopen(2, "w", buffering=1, errors="backslashreplace")
    for number in STOP_SIGNALS:
        if signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, signal.SIG_DFL)
    with contextlib.suppress(OSError):  # the name that `top` and `pgrep` go by
        Path("/proc/self/comm").write_text(name)


def _run_module(arguments: Sequence[str]) -> int:
    sys.argv = list(arguments)
    try:
        runpy.run_module(arguments[0], run_name="__main__")
    except SystemExit as ending:
        return int(ending.code or 0)
    except BaseException:
        traceback.print_exc()
        return EXIT_FAILED
    return 0


def _end(status: int) -> NoReturn:
    with contextlib.suppress(OSError):
        sys.stderr.flush()
    os._exit(status)
