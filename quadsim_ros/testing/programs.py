"""Starts a stack and a user's programs for a test, and ends them after it."""

import contextlib
import json
import os
import signal
import subprocess
import sys
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from quadsim_ros.errors import InputError, suggest
from quadsim_ros.specs.parameters import ARGUMENTS
from quadsim_ros.specs.presets import FORMAT
from quadsim_ros.stack.signals import EXIT_BAD_INPUT
from quadsim_ros.startup import python_command

_OPTIONS = {"params_file": "--params", "namespace": "--namespace"}
_PATIENCE = 30.0  # s for a program to end; a stack gives each of its nodes 10
_SHOWN = 4000  # characters of a program's output, in an error


def as_parameter(name: str, value: Any, folder: Path) -> Any:
    """The value as a parameter can hold it. A mapping becomes a new file in `folder`."""
    if isinstance(value, Mapping):
        path = folder / f"{name.rpartition('.')[2]}_{len(list(folder.iterdir()))}.yaml"
        path.write_text(as_text({"format": FORMAT, **value}), encoding="utf-8")
        return str(path)
    plain = json.loads(as_text(value))
    if isinstance(plain, list) and any(isinstance(item, float) for item in plain):
        return [float(item) for item in plain]
    return "auto" if plain is None else plain


def as_text(value: Any) -> str:
    """JSON, which is YAML too, of Python's and NumPy's values and of paths."""

    def plain(item: Any) -> Any:
        return item.tolist() if hasattr(item, "tolist") else os.fspath(item)

    return json.dumps(value, default=plain, ensure_ascii=False)


def fly_command(arguments: Mapping[str, Any], folder: Path) -> list[str]:
    """`quadsim fly`, paused, with these launch arguments and `parameters`."""
    values = {"simulator.start_paused": True, **arguments.get("parameters", {})}
    options = ["--rviz"] * bool(arguments.get("rviz"))
    for name, value in arguments.items():
        if name not in (known := (*ARGUMENTS, *_OPTIONS, "parameters", "rviz")):
            raise InputError(f'there is no launch argument "{name}"; {suggest(name, known)}')
        if name in _OPTIONS and value:
            options.append(f"{_OPTIONS[name]}={value}")
        elif name in ARGUMENTS and value is not None:
            values[ARGUMENTS[name]] = value
    for name, value in values.items():
        options.append(f"--set={name}={as_text(as_parameter(name, value, folder))}")
    return python_command("quadsim_ros", "fly", *options)


class Programs:
    """The stack, and then the user's. What they write is kept in `folder`."""

    def __init__(self, folder: Path, has_stack: bool = True) -> None:
        self.folder, self._has_stack = folder, has_stack
        self._stack: subprocess.Popen[bytes] | None = None
        self._started: list[tuple[subprocess.Popen[bytes], Path]] = []

    @property
    def output(self) -> str:
        """All that they have written so far, program by program."""
        return "".join(path.read_text(errors="replace") for _, path in self._started)

    def start(self, command: Sequence[Any]) -> None:
        """A user's gets a process group of its own, since `ros2 run` passes no signal on."""
        is_the_stack = self._has_stack and not self._started
        path = self.folder / f"output_{len(self._started)}.txt"
        with path.open("wb") as output:
            process = subprocess.Popen(
                [str(part) for part in command],
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=subprocess.STDOUT,
                start_new_session=not is_the_stack,
            )
        self._started.append((process, path))
        self._stack = process if is_the_stack else self._stack

    def check(self) -> None:
        """Raise an error, with its output, if the stack has ended or another program has failed."""
        for process, path in self._started:
            is_the_stack, status = process is self._stack, process.poll()
            if status or (is_the_stack and status is not None):
                said = path.read_text(errors="replace")[-_SHOWN:].strip()
                if is_the_stack and status == EXIT_BAD_INPUT:
                    raise InputError(said)
                name = "the stack" if is_the_stack else process.args
                raise RuntimeError(f"{name!s} has ended, with status {status}:\n{said}")

    def stop(self) -> None:
        """End them, the stack first. Their output goes to ours, which pytest shows on a failure."""
        for process, _ in self._started:
            send = (
                process.send_signal if process is self._stack else partial(os.killpg, process.pid)
            )
            for number in (signal.SIGTERM, signal.SIGKILL):
                with contextlib.suppress(ProcessLookupError):
                    send(number)
                with contextlib.suppress(subprocess.TimeoutExpired):
                    process.wait(_PATIENCE)
        sys.stderr.write(self.output)
