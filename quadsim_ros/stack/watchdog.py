"""Lets whoever started a stack notice a node that is alive, but stopped or hung."""

import contextlib
import os
import time
from dataclasses import dataclass
from pathlib import Path

_VARIABLE = "QUADSIM_HEARTBEAT"
_PERIOD = 0.5  # s of wall time, like all times here
_WARN_AFTER = 5.0
START_ALLOWANCE = 90.0  # a node's start may include compiling the camera, on a busy machine
_BUSY = 1.0  # as a heartbeat file's time: the node has announced slow work
_LONGEST_STEP = 1.0  # a longer gap means that the watcher was suspended too, as by Ctrl-Z


class Heartbeat:
    """A node's side: it touches a file, which needs no room on the disk."""

    def __init__(self) -> None:
        self._file, self._due = os.environ.get(_VARIABLE), 0.0

    def beat(self, now: float) -> None:
        """Touch the file, at most twice a second. Does nothing in an unwatched node."""
        if self._file and now >= self._due:
            self._due = now + _PERIOD
            with contextlib.suppress(OSError):  # the starter may be gone, and its folder with it
                os.utime(self._file)

    def allow_delay(self) -> None:
        """Call it before slow work. The next beat may then take as long as a node's start."""
        if self._file:
            self._due = 0.0
            with contextlib.suppress(OSError):
                os.utime(self._file, (_BUSY, _BUSY))


@dataclass
class _Watched:
    file: Path
    beat: float = 0.0  # the file's time, which is zero until the node runs
    silence: float = 0.0
    warned: bool = False


class Watchdog:
    """The starter's side. `patience` is `stall_timeout`; with 0 it only ever warns."""

    def __init__(self, folder: Path, patience: float) -> None:
        self._folder, self._patience = folder, patience
        self._watched: dict[str, _Watched] = {}
        self._looked_at: float | None = None
        self.problem = ""  # why the stack must stop

    def watch(self, node: str) -> dict[str, str]:
        """Begin to watch a node. Returns the environment for its process."""
        file = self._folder / f"heartbeat{len(self._watched)}"
        file.touch()
        os.utime(file, (0, 0))
        self._watched[node] = _Watched(file)
        return {_VARIABLE: str(file)}

    def look(self, now: float | None = None) -> list[str]:
        """Check the heartbeats, and set `problem`. Call it often. Returns new warnings."""
        now = time.monotonic() if now is None else now
        step = 0.0 if self._looked_at is None else min(now - self._looked_at, _LONGEST_STEP)
        self._looked_at, warnings = now, []
        for node, watched in self._watched.items():
            watched.silence += step
            with contextlib.suppress(OSError):
                if (beat := watched.file.stat().st_mtime) != watched.beat:
                    watched.beat, watched.silence, watched.warned = beat, 0.0, False
            overdue = watched.silence - (_WARN_AFTER if watched.beat > _BUSY else START_ALLOWANCE)
            if overdue < 0:
                continue
            what = f"node {node} has not {'run' if watched.beat else 'started'}"
            if not watched.warned:
                watched.warned = True
                warnings.append(f"{what} for {watched.silence:.0f} s; is it stopped, or hung?")
            if 0 < self._patience <= overdue:
                self.problem = f"{what} for {watched.silence:.0f} s, so the stack stops"
        return warnings
