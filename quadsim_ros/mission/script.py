"""Loads and calls a Python mission, and turns whatever goes wrong in it into a message."""

import contextlib
import inspect
import signal
import sys
import threading
import types
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from quadsim_ros.errors import InputError
from quadsim_ros.formats.python_file import at_users_line, compile_file, run_file
from quadsim_ros.kernel import NANOSECONDS
from quadsim_ros.mission.robot import Robot, ScriptCommand
from quadsim_ros.physics.readings import Feedback

_LOADING_ALLOWANCE = 6  # times the step's, for slow imports


class ScriptError(Exception):
    """The user's `step` raised or hung. The message names their line."""


class _Hang(BaseException):
    """Not an Exception, so that the user's own `except Exception` does not swallow it."""


@contextlib.contextmanager
def _deadline(seconds: float, path: Path) -> Iterator[None]:
    """An alarm also breaks a sleep or a blocking call. Only the main thread can have one."""
    on_main_thread = threading.current_thread() is threading.main_thread()
    if not (seconds and on_main_thread and hasattr(signal, "setitimer")):
        yield
        return

    def raise_again(frame: types.FrameType, event: str, argument: Any) -> Any:
        if event == "line":
            raise _Hang(f"{seconds:g}")
        return raise_again

    def ring(number: int, frame: types.FrameType | None) -> None:
        # A bare `except:` would swallow it, so the user's next line raises it once more.
        while frame:
            if frame.f_code.co_filename == str(path):
                frame.f_trace = raise_again
            frame = frame.f_back
        sys.settrace(lambda *_: None)
        raise _Hang(f"{seconds:g}")

    tracer, handler = sys.gettrace(), signal.signal(signal.SIGALRM, ring)
    timer = signal.setitimer(signal.ITIMER_REAL, seconds, seconds)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, *timer)
        signal.signal(signal.SIGALRM, handler)
        sys.settrace(tracer)


def compile_script(path: Path) -> types.CodeType:
    """Check the file without running it."""
    code = compile_file(path)
    if "step" not in code.co_names:
        raise InputError(f"{path}: it has no `def step(robot):`")
    return code


class Script:
    """A Python mission, loaded. `timeout` is in s for each step; `offset` moves it in x and y."""

    def __init__(
        self, path: Path, rotor_count: int, timeout: float, offset: tuple[float, float]
    ) -> None:
        self._path, self._rotor_count, self._timeout = path, rotor_count, timeout
        self._offset = offset
        self._robot: Robot | None = None
        code = compile_script(path)
        try:
            with _deadline(timeout * _LOADING_ALLOWANCE, path):
                module = run_file(code, "quadsim_mission")
        except (Exception, SystemExit, _Hang) as error:
            raise InputError(self._describe(error)) from None
        if not callable(getattr(module, "step", None)):
            raise InputError(f"{path}: it has no `def step(robot):`")
        if inspect.isgeneratorfunction(module.step) or inspect.iscoroutinefunction(module.step):
            raise InputError(f"{path}: step must be a plain function, with no `yield` or `async`")
        self._step = module.step

    def step(self, time: int, feedback: Feedback) -> ScriptCommand:
        """What the user's `step` asks at a time in ns. ScriptError if it raises or hangs."""
        feedback = feedback.copy()  # a mission that was moved does not know it
        feedback["odometry"]["position"][:2] -= self._offset
        robot = self._robot = self._robot or Robot(feedback, self._rotor_count)
        robot.time, robot._feedback = time / NANOSECONDS, feedback
        try:
            with _deadline(self._timeout, self._path):
                self._step(robot)
        except (Exception, SystemExit, _Hang) as error:
            raise ScriptError(self._describe(error)) from None
        command = robot._command
        return replace(command, x=command.x + self._offset[0], y=command.y + self._offset[1])

    def _describe(self, error: BaseException) -> str:
        problem = f"{type(error).__name__}: {error}"
        if isinstance(error, _Hang):
            problem = f"it has not returned in {error} s (see mission.step_timeout)"
        return at_users_line(error, problem, self._path)
