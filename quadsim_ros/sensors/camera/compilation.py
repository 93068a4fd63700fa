"""Compiles the camera on first use, in a process of its own, so that a flight goes on meanwhile."""

import subprocess
from collections.abc import Callable

from quadsim_ros.compile_worker import start_worker, work
from quadsim_ros.kernel import cache_folder, numba_version, start_numba
from quadsim_ros.physics.plant import Plant, Start
from quadsim_ros.sensors.camera.renderer import Renderer
from quadsim_ros.specs.extras import pip_command
from quadsim_ros.specs.vehicle import load_vehicle
from quadsim_ros.specs.world import World

_DONE = "camera"  # a file in the cache


class Compilation:
    def __init__(self, say: Callable[[str], None]) -> None:
        self._say = say
        self._worker: subprocess.Popen[bytes] | None = None
        self._begun = False

    def is_ready(self, wait: bool = False) -> bool:
        """Whether a frame can be rendered. The first call starts whatever that needs."""
        if not self._begun:
            self._begun = True
            self._begin()
        # If the worker fails, the kernels compile with the first frame, and show their error.
        if self._worker and (self._worker.wait() if wait else self._worker.poll()) is not None:
            self.stop()
        return self._worker is None and numba_version() is not None

    def stop(self) -> None:
        if self._worker:
            self._worker.communicate()  # closes its input, which ends it
            self._worker = None

    def _begin(self) -> None:
        if numba_version() is None:
            self._say(f"the camera publishes nothing without Numba; run: {pip_command('numba')}")
            return
        folder = cache_folder()
        if folder and (folder / _DONE).exists():
            return
        self._say("compiling the camera, once; its frames start in a few seconds")
        if folder:
            self._worker = start_worker(__name__)


def _compile() -> None:
    start_numba()
    Renderer(Plant(load_vehicle("rp1_ideal"), World(), Start(), 0.001)).colour("forward")
    if cache := cache_folder():
        (cache / _DONE).touch()


if __name__ == "__main__":
    work(_compile)
