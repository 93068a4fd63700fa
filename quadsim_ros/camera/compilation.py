"""Compiles the camera on first use, in a process of its own, so that a flight goes on meanwhile."""

import subprocess
from collections.abc import Callable

from quadsim_ros.camera.renderer import Renderer
from quadsim_ros.extras import pip_command
from quadsim_ros.kernel import numba_version, start_numba
from quadsim_ros.kernel.cache import cache_folder, is_all_saved, is_complete, mark_complete
from quadsim_ros.kernel.worker import start_worker, work
from quadsim_ros.physics.starting import Start, started_plant
from quadsim_ros.specs.vehicle import load_vehicle
from quadsim_ros.specs.world import World


class Compilation:
    """The camera's compilation, begun on first use. `say` shows its notices to the user."""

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
        """End the compiling process, if there is one."""
        if self._worker:
            self._worker.communicate()  # closes its input, which ends it
            self._worker = None

    def _begin(self) -> None:
        if numba_version() is None:
            self._say(f"the camera publishes nothing without Numba; run: {pip_command('numba')}")
            return
        if is_complete("camera"):
            return
        self._say("compiling the camera, once; its frames start in a few seconds")
        if cache_folder():
            self._worker = start_worker(__name__)


def _compile() -> None:
    start_numba()
    vehicle = load_vehicle("rp1_ideal")
    Renderer(started_plant(vehicle, World(), Start(), 0.001), vehicle.camera, ()).compile()
    if is_all_saved():
        mark_complete("camera")


if __name__ == "__main__":
    work(_compile)
