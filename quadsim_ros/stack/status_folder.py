"""A temporary folder through which the simulator tells whoever started it how the flight goes.

The starter needs no ROS node of its own that way. The folder's name also identifies the stack.
"""

import contextlib
import json
import os
import signal
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from quadsim_ros.formats.new_file import naming
from quadsim_ros.kernel.cache import cache_environment
from quadsim_ros.stack.distribution import discovery_environment
from quadsim_ros.stack.signals import EXIT_BAD_INPUT, EXIT_FAILED
from quadsim_ros.startup import python_path

_FOLDER_VARIABLE, _STARTER_VARIABLE = "QUADSIM_STACK_FOLDER", "QUADSIM_STACK_STARTER"
# A node that is ending sets an alarm, in case the middleware hangs as it closes.
CLOSING_PATIENCE = 4  # s; under the 5 s after which `ros2 launch` escalates
ENDED_BY_ALARM = -getattr(signal, "SIGALRM", 14)
SLOW_TO_CLOSE = f"did not close in {CLOSING_PATIENCE} s, so it was ended by force"


@dataclass(frozen=True)
class StatusFolder:
    """The folder as both sides see it. Each posted name is a small JSON file."""

    folder: Path
    starter: int  # its process id

    @classmethod
    def inherited(cls) -> "StatusFolder | None":
        """The folder that this process's starter named. None if it was started by hand."""
        if _FOLDER_VARIABLE not in os.environ:
            return None
        return cls(Path(os.environ[_FOLDER_VARIABLE]), int(os.environ[_STARTER_VARIABLE]))

    @property
    def environment(self) -> dict[str, str]:
        """The variables that the starter gives every process of the stack."""
        return {
            _FOLDER_VARIABLE: str(self.folder),
            _STARTER_VARIABLE: str(self.starter),
            **discovery_environment(),
            **python_path(),
            **cache_environment(),
            "PYTHONUNBUFFERED": "1",  # what a Python mission prints shows at once
        }

    @property
    def is_abandoned(self) -> bool:
        """Asked by a node: its starter is gone."""
        return os.getppid() != self.starter

    @property
    def is_ending(self) -> bool:
        """Asked by a node as it starts, when it may have missed the signal."""
        return (self.folder / "ending").exists()

    def announce_end(self) -> None:
        """Leave word for nodes that are still starting; see `is_ending`."""
        with contextlib.suppress(OSError):  # a later signal ends the nodes then
            (self.folder / "ending").touch()

    def post(self, name: str, content: dict[str, Any]) -> None:
        """Replace that file in one step. Raises OutputError, unless the folder is gone."""
        draft = self.folder / f"{name}.draft"
        with naming(self.folder / name), contextlib.suppress(FileNotFoundError):
            draft.write_text(json.dumps(content))
            draft.replace(self.folder / name)

    def read(self, name: str) -> dict[str, Any] | None:
        """What was last posted under that name, if anything."""
        try:
            content: dict[str, Any] = json.loads((self.folder / name).read_text())
        except FileNotFoundError:
            return None
        return content

    def post_failure(self, status: int) -> None:
        """Called by a node before it sets its alarm, which would hide this status."""
        self.post(f"failure-{os.getpid()}", {"status": status})

    def status_of(self, pid: int, returncode: int) -> int:
        """The status that a process would have ended with, but for its alarm."""
        if returncode != ENDED_BY_ALARM:
            return returncode
        return int(failure["status"]) if (failure := self.read(f"failure-{pid}")) else 0

    def verdict(self, first_to_end: str, status: int) -> tuple[int, str]:
        """The stack's exit status, and what went wrong, when one process has ended by itself."""
        summary = self.read("summary")
        if first_to_end == "simulator" and summary and summary["outcome"] != "interrupted":
            if summary["outcome"] != "completed":
                return EXIT_FAILED, f"the flight ended as {summary['outcome']}"
            if status == 0:
                return 0, ""
            if status == EXIT_FAILED:  # as when the summary cannot be written
                return status, "the flight was completed, but node simulator did not end cleanly"
        if first_to_end == "simulator" and status == 0 and self.read("quit") is not None:
            return 0, ""  # a client has asked for it
        if status == EXIT_BAD_INPUT:
            return status, f"node {first_to_end} refused to start"
        cause = f"signal {-status}" if status < 0 else f"exit status {status}"
        return EXIT_FAILED, f"node {first_to_end} died ({cause}), so the stack stops"
