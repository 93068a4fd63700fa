import signal
import threading
import time
from concurrent.futures import Future

from harness import PATIENCE, wait_until

from quadsim_ros.analysis.sweeps.executors import _POLL_PERIOD, Executor


def test_a_signal_that_a_busy_machine_handles_late_still_stops_the_sweep():
    endless, heard = Future(), []

    def handle_late(*_):
        heard.append(time.monotonic())
        wait_until(lambda: time.monotonic() > heard[0] + _POLL_PERIOD)

    target = threading.get_ident(), signal.SIGUSR1
    interrupt = threading.Timer(_POLL_PERIOD / 2, signal.pthread_kill, target)
    give_up = threading.Timer(PATIENCE, endless.set_result, [{}])
    before = signal.signal(signal.SIGUSR1, handle_late)
    try:
        give_up.start()
        executor = Executor(lambda _: interrupt.start() or endless, lambda: 1)
        assert list(executor.fly([0], lambda: not heard)) == []
    finally:
        give_up.cancel()
        signal.signal(signal.SIGUSR1, before)
