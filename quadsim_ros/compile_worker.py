"""A process that compiles into the cache for its parent, and never outlives it."""

import gc
import os
import subprocess
import sys
import threading
from collections.abc import Callable
from typing import NoReturn


def start_worker(module: str, *arguments: str) -> "subprocess.Popen[bytes]":
    """Closing its input ends it."""
    return subprocess.Popen(
        [sys.executable, "-m", module, *arguments],
        env=os.environ | {"PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))},
        stdin=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
    )


def work(job: Callable[[], None]) -> NoReturn:
    gc.disable()
    threading.Thread(target=_end_when_input_closes, daemon=True).start()
    job()
    os._exit(0)


def _end_when_input_closes() -> None:
    os.read(sys.stdin.fileno(), 1)
    os._exit(1)
