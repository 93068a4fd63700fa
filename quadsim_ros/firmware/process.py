"""One run of a firmware, in a working folder of its own. Nothing of it outlives this process."""

import contextlib
import os
import shutil
import signal
import subprocess
import tempfile
from pathlib import Path

from quadsim_ros.errors import InputError
from quadsim_ros.firmware.dialect import Dialect, Launch
from quadsim_ros.formats.new_file import naming

# Its input closes when this process ends, even by SIGKILL. It takes a process group and a folder.
_GUARD = 'read -r _; kill -s KILL -- "-$0"; rm -rf -- "$1"'
_CONSOLE = "console.txt"
_TAIL = 4096  # bytes


class FirmwareProcess:
    """Started as it is made. Raises InputError if the binary cannot be run."""

    def __init__(self, dialect: Dialect, launch: Launch) -> None:
        self._dialect, self._instance = dialect, launch.instance
        self._folder = folder = Path(tempfile.mkdtemp(prefix="quadsim-firmware-"))
        try:
            command, variables = dialect.prepare(launch, folder)
            with (folder / _CONSOLE).open("wb") as console:
                self._process = subprocess.Popen(
                    command,
                    cwd=folder,
                    env=os.environ | variables,
                    stdin=subprocess.DEVNULL,
                    stdout=console,
                    stderr=subprocess.STDOUT,
                    start_new_session=True,  # Ctrl-C is for us, and it has children to end
                )
        except OSError as error:
            shutil.rmtree(folder, ignore_errors=True)
            raise InputError(f"firmware: {launch.binary} cannot be started: {error}") from None
        self.pid = self._process.pid
        self._guard = subprocess.Popen(
            ["/bin/sh", "-c", _GUARD, str(self.pid), str(folder)],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )

    def exit_cause(self) -> str:
        """How it ended, in words; empty while it runs."""
        if (status := self._process.poll()) is None:
            return ""
        if status < 0:
            return f"was ended by signal {-status} ({signal.strsignal(-status)})"
        return f"has ended with status {status}; {self.last_output()}"

    def last_lines(self) -> list[str]:
        """Of its console."""
        with (self._folder / _CONSOLE).open("rb") as console:
            console.seek(max(console.seek(0, os.SEEK_END) - _TAIL, 0))
            return console.read().decode(errors="backslashreplace").strip().splitlines()

    def last_output(self) -> str:
        """A clause with the last line on its console."""
        lines = self.last_lines()
        return f'its last output was "{lines[-1].strip()}"' if lines else "it has printed nothing"

    def stop(self, logs: Path | None) -> None:
        """Kill it, and move its logs into a new folder, if one is given. Raises OutputError.

        It cannot be asked to end, as that takes time on a clock which has stopped.
        """
        with contextlib.suppress(ProcessLookupError):
            os.killpg(self.pid, signal.SIGKILL)
        self._process.wait()
        self._guard.kill()
        self._guard.communicate()
        if not self._dialect.is_running(self._instance):
            for path in self._dialect.leftovers(self._instance):
                path.unlink(missing_ok=True)
        try:
            if logs:
                with naming(logs):
                    logs.mkdir(parents=True)
                    for path in (self._folder / _CONSOLE, *self._folder.glob(self._dialect.logs)):
                        shutil.move(path, logs)
        finally:
            shutil.rmtree(self._folder, ignore_errors=True)
