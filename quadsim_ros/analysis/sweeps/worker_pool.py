"""Flies rows in child processes, on this machine and on a Dask worker alike.

A child has a main thread, which the timeout of a Python mission needs, and its death costs one
flight. It ends when its standard input closes, so it never outlives its parent.
"""

import contextlib
import json
import os
import pickle
import queue
import signal
import subprocess
import sys
import threading
from typing import Any

from quadsim_ros.analysis.sweeps.flying import Row, measure, unflown
from quadsim_ros.analysis.sweeps.job import Job, release
from quadsim_ros.errors import InputError
from quadsim_ros.kernel import start_numba
from quadsim_ros.kernel.cache import cache_environment
from quadsim_ros.simulation.warm_up import prepare_kernels
from quadsim_ros.startup import python_command, python_path

# The hash seed is fixed because a Python mission may loop over a set.
_ENVIRONMENT = {"PYTHONHASHSEED": "0", "OPENBLAS_NUM_THREADS": "1"}
_ATTEMPTS = 3
_EXIT_TIMEOUT = 5.0  # s
_STDERR_TAIL = 16384  # bytes of its standard error that are kept


class _Child:
    def __init__(self) -> None:
        self._process = subprocess.Popen(
            python_command(__name__),
            env=os.environ | python_path(sys.path) | cache_environment() | _ENVIRONMENT,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            start_new_session=True,  # Ctrl-C is for the parent
        )
        assert self._process.stdin and self._process.stdout
        self._requests, self._replies = self._process.stdin, self._process.stdout
        self._job, self._stderr_tail = b"", b""
        self._stderr_reader = threading.Thread(target=self._read_stderr, daemon=True)
        self._stderr_reader.start()

    def fly(self, job: bytes, row: int) -> Row | None:
        """Have the child fly a row of a pickled job; None if it died."""
        if self._job:  # drop what an earlier row wrote
            self._stderr_tail = b""
        try:
            pickle.dump((None if job == self._job else job, row), self._requests)
            self._requests.flush()
            self._job = job
            answer: Row = json.loads(self._replies.readline())
        except (OSError, ValueError):
            return None
        return answer

    def kill(self) -> None:
        self._process.kill()

    def exit_cause(self) -> str:
        """Why the child died, in words. It gets time to exit, as a kill would hide its status."""
        try:
            status = self._process.wait(_EXIT_TIMEOUT)
        except subprocess.TimeoutExpired:
            return "no answer, so it was ended by force"
        self._stderr_reader.join(_EXIT_TIMEOUT)
        cause = f"status {status}"
        if status < 0:
            cause = f"signal {-status} ({signal.strsignal(-status)})"
            cause += ", as when memory runs out" if status == -signal.SIGKILL else ""
        lines = self._stderr_tail.decode(errors="backslashreplace").strip().splitlines()
        # Python's fault handler goes on to list every thread and module.
        told = [line for line in lines if line.startswith("Fatal Python error")] or lines
        return f"{cause}; its last output was: {told[-1]}" if told else cause

    def close(self) -> None:
        self.kill()
        for pipe in (self._requests, self._replies):
            with contextlib.suppress(OSError):
                pipe.close()
        self._process.wait()

    def _read_stderr(self) -> None:
        assert self._process.stderr
        with self._process.stderr as errors:
            while chunk := os.read(errors.fileno(), _STDERR_TAIL):
                self._stderr_tail = (self._stderr_tail + chunk)[-_STDERR_TAIL:]


class WorkerPool:
    """Child processes, as many as there are threads that call `fly` at once."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._idle: list[_Child] = []
        self._busy: set[_Child] = set()
        self._closed = False

    def fly(self, job: bytes, row: int) -> Row:
        """Fly a row of a pickled job. If child after child dies of it, its outcome is "error"."""
        for _ in range(_ATTEMPTS):
            with self._lock:
                if self._closed:
                    raise RuntimeError("the sweep has ended")
                child = self._idle.pop() if self._idle else _Child()
                self._busy.add(child)
            answer = child.fly(job, row)
            with self._lock:
                self._busy.remove(child)
                if answer and not self._closed:
                    self._idle.append(child)
                    return answer
            cause = "" if answer else child.exit_cause()
            child.close()
        return unflown("error", f"its process died {_ATTEMPTS} times, last with {cause}")

    def close_idle(self) -> None:
        """End the children that are not flying. The pool stays usable."""
        with self._lock:
            while self._idle:
                self._idle.pop().close()

    def close(self) -> None:
        """End every child, in mid-flight too, and refuse further rows."""
        with self._lock:
            self._closed = True
            for child in self._busy:
                child.kill()
        self.close_idle()


_worker_pool = WorkerPool()
_compiling = threading.Lock()


def prepare_worker(wanted: str, estimator: bool) -> None:
    """On a Dask worker: check that it has the `wanted` release, and compile the kernels."""
    if release() != wanted:
        raise InputError(
            "a worker has another version of quadsim_ros, and would give other rows; "
            "install the same on every machine"
        )
    with _compiling:
        prepare_kernels(estimator)


def fly_on_worker(job: bytes, row: int, wanted: str, estimator: bool) -> Row:
    """On a Dask worker: fly a row of a pickled job, in one of the worker's children."""
    prepare_worker(wanted, estimator)  # it may have joined late
    return _worker_pool.fly(job, row)


def close_idle_on_worker() -> None:
    """On a Dask worker: end the children that a finished sweep has left idle."""
    _worker_pool.close_idle()


def _serve() -> None:
    # A Python mission must not read the requests, or print among the replies.
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "w")
    for stream in (0, 1):
        os.dup2(os.open(os.devnull, os.O_RDWR), stream)
    waiting: queue.SimpleQueue[Any] = queue.SimpleQueue()

    def listen() -> None:
        try:
            while True:
                waiting.put(pickle.load(requests))
        finally:
            os._exit(0)

    threading.Thread(target=listen, daemon=True).start()
    start_numba()
    job: Job
    while True:
        new_job, row = waiting.get()
        if new_job:
            job = pickle.loads(new_job)
        try:
            print(json.dumps(measure(job, row)), file=replies, flush=True)
        except BrokenPipeError:
            os._exit(0)


if __name__ == "__main__":
    _serve()
