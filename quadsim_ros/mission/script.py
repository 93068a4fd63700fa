"""Loads and calls a Python mission, and turns whatever goes wrong in it into a message."""

import contextlib
import inspect
import signal
import sys
import threading
import types
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from quadsim_ros.errors import InputError
from quadsim_ros.formats.callables import code_of, name_of, takes, unwrapped
from quadsim_ros.formats.python_file import at_users_line, compile_file, run_file
from quadsim_ros.kernel import NANOSECONDS
from quadsim_ros.mission.robot import Robot, ScriptCommand
from quadsim_ros.physics.readings import Feedback

_LOADING_ALLOWANCE = 6  # times the step's, for slow imports
_SUSPENDS = inspect.CO_GENERATOR | inspect.CO_COROUTINE | inspect.CO_ASYNC_GENERATOR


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
        # The code that called fly() may be in the same file, and must be left alone.
        while frame and frame.f_code.co_filename != __file__:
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
    """A Python mission, loaded. `timeout` is in s for each step; `offset` moves it in x and y.

    `function` is the step itself, or its class, and `path` then only says where it was written.
    """

    def __init__(
        self,
        path: Path,
        rotor_count: int,
        timeout: float,
        offset: tuple[float, float],
        function: Callable[..., Any] | None = None,
    ) -> None:
        self._path, self._rotor_count, self._timeout = path, rotor_count, timeout
        self._offset = offset
        self.commands: list[ScriptCommand] | None = None  # given a list, it adds each step's
        self._robot: Robot | None = None
        label = f"{path}: step" if function is None else f"mission {name_of(function)}"
        self._step = self._from_file() if function is None else self._from_object(function, label)
        if (code := code_of(self._step)) and code.co_flags & _SUSPENDS:
            raise InputError(f"{label} must be a plain function, with no `yield` or `async`")

    def _from_file(self) -> Any:
        module = self._load(run_file, compile_script(self._path), "quadsim_mission")
        if not callable(getattr(module, "step", None)):
            raise InputError(f"{self._path}: it has no `def step(robot):`")
        return module.step

    def _from_object(self, given: Any, label: str) -> Any:
        step = self._load(given) if inspect.isclass(unwrapped(given)) else given
        if not callable(step):
            raise InputError(f"{label} cannot be called; give it `def __call__(self, robot):`")
        if not takes(step, "robot"):
            raise InputError(f"{label} must take (robot), and no more")
        if code := code_of(step):
            self._path = Path(code.co_filename)
        return step

    def _load(self, make: Callable[..., Any], *arguments: Any) -> Any:
        try:
            with _deadline(self._timeout * _LOADING_ALLOWANCE, self._path):
                return make(*arguments)
        except (Exception, SystemExit, _Hang) as error:
            raise InputError(self._describe(error)) from None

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
        command = replace(command, x=command.x + self._offset[0], y=command.y + self._offset[1])
        if self.commands is not None:
            self.commands.append(command)
        return command

    def _describe(self, error: BaseException) -> str:
        problem = f"{type(error).__name__}: {error}"
        if isinstance(error, _Hang):
            problem = f"it has not returned in {error} s (see mission.step_timeout)"
        return at_users_line(error, problem, self._path)


class Playback:
    """A step that gives a Script's `commands` again, and then fails as that one must have."""

    def __init__(self, commands: Iterable[ScriptCommand]) -> None:
        self._commands = iter(commands)

    def __call__(self, robot: Robot) -> None:
        """They have been moved by their offset already."""
        robot._command = next(self._commands)
