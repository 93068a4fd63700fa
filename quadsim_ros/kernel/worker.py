"""A process that compiles into the cache for its parent, and never outlives it."""

import gc
import os
import subprocess
import sys
import threading
from collections.abc import Callable
from typing import NoReturn

from quadsim_ros.kernel.cache import cache_environment, is_all_saved
from quadsim_ros.startup import python_command, python_path


def start_worker(module: str, *arguments: str) -> "subprocess.Popen[bytes]":
    """Run a module of ours that calls `work`, with our cache. Closing its input ends it."""
    return subprocess.Popen(
        python_command(module, *arguments),
        env=os.environ | python_path(sys.path) | cache_environment(),
        stdin=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
    )


def work(job: Callable[[], None]) -> NoReturn:
    """Do the job and exit, with status 0 only if all that it compiled is in the cache."""
    gc.disable()
    threading.Thread(target=_end_when_input_closes, daemon=True).start()
    job()
    os._exit(0 if is_all_saved() else 1)


def _end_when_input_closes() -> None:
    os.read(sys.stdin.fileno(), 1)
    os._exit(1)
