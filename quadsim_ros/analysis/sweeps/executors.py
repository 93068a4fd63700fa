"""Where a sweep's rows are flown: in processes on this machine, or on a Dask cluster."""

import contextlib
import importlib.util
import itertools
import logging
import pickle
import queue
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError, ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

from quadsim_ros.analysis.sweeps import worker_pool
from quadsim_ros.analysis.sweeps.flying import Row
from quadsim_ros.analysis.sweeps.job import Job
from quadsim_ros.errors import InputError, install_hint
from quadsim_ros.simulation.warm_up import prepare_kernels

_POLL_PERIOD = 0.1  # s between looks at whether to stop
_CONNECT_TIMEOUT = 10  # s
_LOSSES = 5  # times that Dask may give up on one row


@dataclass(frozen=True)
class Executor:
    """Hands rows to workers, and collects their results."""

    submit: Callable[[int], Any]  # gives a future
    backlog: Callable[[], int]  # how many rows to hand out ahead
    lost: tuple[type[BaseException], ...] = ()  # the fault of the cluster, and not of the flight

    def fly(self, rows: Iterable[int], keep_going: Callable[[], bool]) -> Iterator[tuple[int, Row]]:
        """Yield each row's number and cells as its flight ends, for as long as `keep_going()`."""
        waiting, flying, losses = iter(rows), {}, Counter[int]()
        # A SimpleQueue would wait for ever after a signal that is handled past its timeout.
        ended: queue.Queue[int] = queue.Queue()

        def start(row: int) -> None:
            flying[row] = self.submit(row)
            flying[row].add_done_callback(lambda _: ended.put(row))

        while keep_going():
            for row in itertools.islice(waiting, max(self.backlog() - len(flying), 0)):
                start(row)
            if not flying:
                return
            try:
                row = ended.get(timeout=_POLL_PERIOD)
            except queue.Empty:
                continue
            try:
                yield row, flying.pop(row).result()
            except self.lost as error:
                losses[row] += 1
                if losses[row] >= _LOSSES:
                    raise ConnectionError(f"the cluster keeps losing row {row}: {error}") from None
                start(row)


@contextlib.contextmanager
def local_executor(job: Job, processes: int) -> Iterator[Executor]:
    """An executor with that many child processes, which end with the block."""
    prepare_kernels(job.estimator)
    pool, packed = worker_pool.WorkerPool(), pickle.dumps(job)
    with ThreadPoolExecutor(processes) as threads, contextlib.closing(pool):
        yield Executor(lambda row: threads.submit(pool.fly, packed, row), lambda: 2 * processes)


def require_dask() -> None:
    """Raise InputError, with how to install it, if Dask is missing."""
    if importlib.util.find_spec("distributed") is None:
        raise InputError(f"--scheduler: {install_hint('Dask', 'cluster')}")


@contextlib.contextmanager
def cluster_executor(job: Job, address: str, say: Callable[[str], None]) -> Iterator[Executor]:
    """An executor on the Dask scheduler at `address`. It waits for a worker, and tells `say`."""
    from distributed import Client, KilledWorker

    for logger in ("distributed", "distributed.client"):  # we report its errors, in one line
        logging.getLogger(logger).setLevel(logging.CRITICAL)
    try:
        client = Client(address, timeout=_CONNECT_TIMEOUT, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"--scheduler {address}: no Dask scheduler answers: {error}") from None
    needs = job.release, job.estimator
    gone = f"the scheduler at {address} is gone; run it again to resume"

    def submit(row: int) -> Any:
        return client.submit(worker_pool.fly_on_worker, packed, row, *needs, pure=False)

    def backlog() -> int:
        if client.status != "running":
            raise ConnectionError(gone)
        return 8 * max(threads, 8)

    try:
        if not client.nthreads():
            say(f"waiting for a worker to join {address}")
            client.wait_for_workers(1)
        workers = client.nthreads()
        threads = sum(workers.values())
        # One worker of each machine compiles, for all that share its cache.
        firsts = {worker.rpartition(":")[0]: worker for worker in workers}.values()
        options = {"allow_other_workers": True, "pure": False}
        prepare = worker_pool.prepare_worker
        client.gather([client.submit(prepare, *needs, workers=[w], **options) for w in firsts])
        # As a task and not scattered, so that the scheduler can give it out again after a loss.
        packed = client.submit(bytes, pickle.dumps(job), pure=False)
        yield Executor(submit, backlog, (KilledWorker, CancelledError))
    except Exception as error:
        if client.status == "running" or isinstance(error, InputError):
            raise
        raise ConnectionError(gone) from None
    finally:
        with contextlib.suppress(Exception):  # a worker that is gone has no children to end
            if client.status == "running":
                client.run(worker_pool.close_idle_on_worker, on_error="ignore")
        client.close()
